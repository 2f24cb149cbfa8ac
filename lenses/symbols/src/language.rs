//! Families of languages that share a syntax.

/// `Script` is JavaScript and TypeScript; `C` includes C++.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Language {
    Python,
    Script,
    Go,
    Rust,
    Ruby,
    Java,
    Kotlin,
    CSharp,
    Php,
    C,
}

impl Language {
    /// By extension, since files outside the subject come with no language.
    pub fn of(path: &str) -> Option<Language> {
        Some(match path.rsplit_once('.')?.1 {
            "py" | "pyi" => Self::Python,
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" | "vue" | "svelte" => {
                Self::Script
            }
            "go" => Self::Go,
            "rs" => Self::Rust,
            "rb" | "rake" => Self::Ruby,
            "java" => Self::Java,
            "kt" => Self::Kotlin,
            "cs" => Self::CSharp,
            "php" if !path.ends_with(".blade.php") => Self::Php,
            "c" | "h" | "cc" | "cpp" | "hpp" => Self::C,
            _ => return None,
        })
    }

    /// The files that can refer to code in this language.
    pub fn glob(self) -> &'static str {
        match self {
            Self::Python => "*.{py,pyi}",
            Self::Script => "*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,vue,svelte}",
            Self::Go => "*.go",
            Self::Rust => "*.rs",
            Self::Ruby => "*.{rb,rake}",
            Self::Java | Self::Kotlin => "*.{java,kt}",
            Self::CSharp => "*.cs",
            Self::Php => "*.php",
            Self::C => "*.{c,h,cc,cpp,hpp}",
        }
    }
}
