//! The calls that give text power. Each pattern ends where the dangerous argument starts.

use prism_lens::globs;

use crate::tokens::Dialect;

#[derive(Clone, Copy, PartialEq)]
pub enum Sink {
    /// A name such as `query`, which takes SQL only if the text reads like SQL.
    Query,
    /// A builder's method, which takes SQL if it is given a built string.
    Clause,
    Sql,
    Shell,
    Code,
    Deserializer,
    /// A response body, which is HTML if the text has tags.
    Body,
    /// What a Flask view returns, which is served as HTML.
    Page,
    Html,
    Path,
    Header,
    Redirect,
    Fetch,
}
use Sink::*;

type Patterns = &'static [(Sink, &'static str)];

pub const LANGUAGES: &[(&[Dialect], &[&str], Patterns)] = &[
    (&[Dialect::Python], globs::PYTHON, PYTHON),
    (&[Dialect::Script], globs::SCRIPT, SCRIPT),
    (&[Dialect::Go], globs::GO, GO),
    (&[Dialect::Ruby], globs::RUBY, RUBY),
    (&[Dialect::Php], globs::PHP, PHP),
    (&[Dialect::Java, Dialect::Kotlin], globs::JVM, JVM),
    (&[Dialect::CSharp], globs::CSHARP, CSHARP),
    (&[Dialect::Rust], globs::RUST, RUST),
];

const DISPOSITION: &str = r#"Content-Disposition["']\]?\s*[,=:]"#;

const PYTHON: Patterns = &[
    (
        Query,
        r"\.(?:execute|executemany|executescript|exec_driver_sql|raw|fetch|fetchrow|fetch_all|read_sql|read_sql_query)\(",
    ),
    (Sql, r"\bRawSQL\("),
    (
        Shell,
        r"\b(?:os\.system|os\.popen|subprocess\.(?:run|call|check_call|check_output|Popen|getoutput)|create_subprocess_shell)\(",
    ),
    (Code, r"(?:^|[ (=])(?:eval|exec|render_template_string|jinja2\.Template)\("),
    (
        Deserializer,
        r"\b(?:(?:pickle|dill|marshal)\.loads?|jsonpickle\.decode|yaml\.(?:unsafe_)?load)\(",
    ),
    (Body, r"\b(?:HttpResponse|HTMLResponse|make_response)\("),
    (Page, r"\breturn "),
    (Html, r"\b(?:mark_safe|Markup)\("),
    (Path, r"(?:^|[ (=])(?:open|send_file|FileResponse|os\.remove|os\.unlink|shutil\.rmtree)\("),
    (Header, DISPOSITION),
    (Redirect, r"\b(?:redirect|HttpResponseRedirect|RedirectResponse)\("),
    (Fetch, r"\b(?:(?:requests|httpx)\.(?:get|post|put|head|delete)|urlopen)\("),
];

const SCRIPT: Patterns = &[
    (Query, r"\.(?:query|execute|exec|prepare|all|run|raw)(?:<[\w\[\]]+>)?\("),
    (Clause, r"\.(?:where|andWhere|orWhere)\("),
    (
        Sql,
        r"(?:\.(?:where|orderBy|having|join)Raw|RawUnsafe(?:<[\w\[\]]+>)?|\.unsafe|[sS]equelize\.literal|\bsql\.raw)\(",
    ),
    (Shell, r"(?:^|[ (=]|child_process\.|cp\.)exec(?:Sync|Async)?\("),
    (
        Code,
        r"(?:(?:^|[ (=])eval|new Function|\bvm\.runIn\w+|\bejs\.render|\b(?:pug|Handlebars)\.compile)\(",
    ),
    (Deserializer, r"\bunserialize\("),
    (Body, r"\b(?:res|reply|response)(?:\.status\(\d+\))?\.(?:send|write|end)\("),
    (
        Html,
        r"\.(?:inner|outer)HTML \+?= |\b__html: |\bdocument\.write\(|\binsertAdjacentHTML\([^,\n]+,|\bbypassSecurityTrustHtml\(",
    ),
    (
        Path,
        r"\b(?:readFile|writeFile|createReadStream|createWriteStream|unlink|sendFile|res\.download)(?:Sync)?\(",
    ),
    (Header, DISPOSITION),
    (Redirect, r"\bredirect\((?:30\d,)?|\blocation\.href = "),
    (Fetch, r"(?:(?:^|[ (=])(?:fetch|got|axios)|\b(?:axios|got|https?)\.(?:get|post|put))\("),
];

const GO: Patterns = &[
    (
        Query,
        r"\.(?:Query|QueryRow|Queryx|Exec|MustExec|Prepare|Raw)(?:Context)?\((?:\s*(?:ctx|\w+\.Context\(\)),)?",
    ),
    (Clause, r"\.(?:Where|Order|Having|Joins)\("),
    (Shell, r#"\bexec\.Command(?:Context)?\((?:\w+, )?"(?:/bin/)?(?:ba)?sh", "-c","#),
    (Body, r"\b(?:fmt\.Fprintf?|io\.WriteString)\(w,"),
    (Html, r"\btemplate\.(?:HTML|JS)\("),
    (
        Path,
        r"\b(?:os|ioutil)\.(?:Open|OpenFile|ReadFile|WriteFile|Create|Remove|RemoveAll)\(|\bhttp\.ServeFile\(\w+, \w+,",
    ),
    (Header, DISPOSITION),
    (Redirect, r"\.Redirect\((?:\w+, \w+,|http\.Status\w+,|30\d,)"),
    (
        Fetch,
        r#"\bhttp\.(?:(?:Get|Post|Head)\(|NewRequest\([\w."]+,|NewRequestWithContext\([\w.()]+, [\w."]+,)"#,
    ),
];

const RUBY: Patterns = &[
    (Query, r"\.(?:execute|exec_query|select_all|select_value|query)[( ]"),
    (Clause, r"\b(?:where|having|joins|order|find_by|update_all|delete_by)\("),
    (Sql, r"\b(?:find_by_sql|count_by_sql|Arel\.sql)[( ]"),
    (Shell, r"(?:^|[ (=])(?:system|exec|IO\.popen|Open3\.(?:capture|popen)\w+)[( ]"),
    (Code, r"\b(?:eval|instance_eval|class_eval|ERB\.new)\(|\brender inline: "),
    (Deserializer, r"\b(?:Marshal\.load|YAML\.unsafe_load)\("),
    (Html, r"(?:^|[ (=])raw\("),
    (Path, r"\b(?:File\.(?:read|open|write|delete|binread)|send_file)[( ]"),
    (Header, DISPOSITION),
    (Redirect, r"\bredirect_to[( ]"),
    (
        Fetch,
        r"\b(?:URI\.open|(?:Net::HTTP|HTTParty|Faraday|RestClient)\.(?:get|post|get_response))\(",
    ),
];

const PHP: Patterns = &[
    (
        Query,
        r"(?:->(?:query|exec|prepare|executeQuery|createQuery|get_results)|DB::(?:select|statement|insert|update|delete|unprepared)|\bmysql_query)\(|\b(?:mysqli|pg)_query\(\$\w+,",
    ),
    (Sql, r"(?:\b(?:where|orWhere|orderBy|select|having|groupBy)Raw|DB::raw)\("),
    (Shell, r"(?:^|[ (=@])(?:system|exec|shell_exec|passthru|popen|proc_open)\("),
    (Code, r"(?:^|[ (=@])(?:eval|Blade::render)\("),
    (Deserializer, r"(?:^|[ (=@])unserialize\("),
    (Html, r"\becho |<\?= "),
    (
        Path,
        r"\b(?:file_get_contents|file_put_contents|readfile|fopen|unlink)\(|^[ \t]*(?:include|require)(?:_once)?[( ]",
    ),
    (Redirect, r"(?:\bredirect|->away)\("),
    (Header, r"(?:^|[ \t])header\("),
    (Fetch, r"\b(?:Http::(?:get|post)|curl_init)\(|CURLOPT_URL,"),
];

const JVM: Patterns = &[
    (
        Query,
        r"\.(?:execute|executeQuery|executeUpdate|prepareStatement|createQuery|createNativeQuery|query|queryFor\w+|update|rawQuery|execSQL)\(",
    ),
    (Shell, r#"getRuntime\(\)\.exec\(|ProcessBuilder\("(?:/bin/)?(?:ba)?sh", "-c","#),
    (Code, r"\.parseExpression\(|[eE]ngine\.eval\("),
    (Deserializer, r"\b(?:ObjectInputStream|XMLDecoder)\("),
    (Body, r"getWriter\(\)\.(?:write|print|println)\("),
    (
        Path,
        r"\b(?:File(?:InputStream|OutputStream|Reader|SystemResource)|Files\.(?:read\w+|write\w*|delete|newInputStream))\(",
    ),
    (Header, DISPOSITION),
    (Redirect, r"\b(?:sendRedirect|RedirectView)\("),
    (Fetch, r"[tT]emplate\.(?:getFor\w+|postFor\w+|exchange)\(|\bJsoup\.connect\("),
];

const CSHARP: Patterns = &[
    (
        Query,
        r"\b(?:Sql|Npgsql|MySql|Sqlite)Command\(|\.CommandText = |\.(?:Query|QueryFirst|QuerySingle|Execute)(?:Async)?(?:<\w+>)?\(",
    ),
    (Sql, r"\.(?:FromSqlRaw|ExecuteSqlRaw|ExecuteSqlRawAsync)\("),
    (Shell, r#"Process\.Start\("(?:cmd|cmd\.exe|powershell|(?:/bin/)?(?:ba)?sh)","#),
    (Deserializer, r"BinaryFormatter\(\)\.Deserialize\("),
    (Html, r"\bnew HtmlString\(|\bResponse\.Write\("),
    (Path, r"\b(?:File\.(?:ReadAll\w+|WriteAll\w+|OpenRead|Delete)|PhysicalFile|new FileStream)\("),
    (Redirect, r"\bRedirect\("),
    (Fetch, r"[cC]lient\.(?:GetAsync|GetStringAsync|PostAsync)\("),
];

const RUST: Patterns = &[
    (
        Query,
        r"(?:\bsqlx::query\w*(?:::<[^(\n]+>)?|\bsql_query|\.(?:execute|query|query_one|prepare))\(",
    ),
    (Shell, r#"Command::new\("(?:ba)?sh"\)\s*\.arg\("-c"\)\s*\.arg\("#),
    (Body, r"\bHtml\("),
    (Path, r"\b(?:fs::(?:read|read_to_string|write|remove_file)|File::open)\("),
    (Redirect, r"\bRedirect::(?:to|temporary)\("),
    (Fetch, r"\breqwest::get\("),
];
