//! Globs for families of files, and language names for syntax search.

/// Python sources.
pub const PYTHON: &[&str] = &["*.py"];
/// JavaScript and TypeScript, single-file components included.
pub const SCRIPT: &[&str] = &["*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,vue,svelte}"];
/// Go sources.
pub const GO: &[&str] = &["*.go"];
/// Rust sources.
pub const RUST: &[&str] = &["*.rs"];
/// Ruby sources.
pub const RUBY: &[&str] = &["*.{rb,rake}"];
/// Java and Kotlin sources.
pub const JVM: &[&str] = &["*.{java,kt}"];
/// C# sources.
pub const CSHARP: &[&str] = &["*.cs"];
/// PHP sources.
pub const PHP: &[&str] = &["*.php"];
/// Shell scripts.
pub const SHELL: &[&str] = &["*.{sh,bash}"];
/// Whatever holds HTML tags: pages, components and server templates.
pub const MARKUP: &[&str] = &[
    "*.{html,htm,jsx,tsx,vue,svelte,astro,erb,jinja,jinja2,j2,njk,twig,hbs,ejs,liquid,tmpl,gohtml,cshtml,jsp,blade.php}",
];
/// GitHub workflows and composite actions.
pub const WORKFLOWS: &[&str] = &[".github/workflows/*.{yml,yaml}", "action.{yml,yaml}"];
/// The three grammars that JavaScript patterns usually apply to.
pub const SCRIPT_LANGUAGES: &[&str] = &["javascript", "typescript", "tsx"];

/// The glob that matches this one path.
pub fn literal(path: &str) -> String {
    let mut glob = String::from("/");
    for c in path.chars() {
        if "\\*?[]{}".contains(c) {
            glob.push('\\');
        }
        glob.push(c);
    }
    glob
}
