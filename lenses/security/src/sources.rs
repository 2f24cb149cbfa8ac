//! Where request data enters a program, framework by framework.

use crate::flow::Origin::{self, *};
use crate::tokens::Dialect::{self, *};
use crate::words::{has_fragment, has_word, listed};

/// How far an access path, such as `["request", "args"]`, is a read of the request, and what it gives.
pub fn read(names: &[&str], dialect: Dialect, path: &str) -> Option<(usize, Origin)> {
    let start = usize::from(
        names.len() > 1 && listed("self this $this flask window document HttpContext", names[0]),
    );
    let name = |index: usize| names.get(start + index).copied().unwrap_or("");
    let (root, member) = (name(0), name(1));
    let is = |roots, members| listed(roots, root) && listed(members, member);
    let (length, origin) = match dialect {
        Python
            if is(
                "request req",
                "args form values json get_json data get_data body cookies headers GET POST COOKIES query_params query",
            ) =>
        {
            (2, Request)
        }
        Python if is("request", "files path_params match_info") => (2, Doubtful),
        Script if is("req request", "query body params cookies headers") => (2, Request),
        Script if is("req request", "json text formData") => (2, Request),
        Script if is("ctx", "query params") || is("location", "hash search") => (2, Request),
        Script if is("ctx c", "request req") && listed("body query param json", name(2)) => {
            (3, Request)
        }
        Script if is("event", "queryStringParameters pathParameters") => (2, Request),
        Script => {
            return names
                .iter()
                .position(|name| *name == "searchParams")
                .map(|at| (at + 1, Request));
        }
        Go if is("r req request", "FormValue PostFormValue Form PostForm Header") => (2, Request),
        Go if is("r req request", "URL") && name(2) == "Query" => (3, Request),
        Go if is("c ctx", "Query DefaultQuery QueryParam PostForm FormValue GetHeader") => {
            (2, Request)
        }
        Go if is("c ctx r req mux chi", "Param Params PathParam PathValue Vars URLParam") => {
            (2, Segment)
        }
        // Outside a controller, `params` is an ordinary name.
        Ruby if listed("params cookies", root) => {
            (1, if has_fragment(path, "controller app.rb routes/") { Request } else { Doubtful })
        }
        Ruby if is("request", "params body raw_post headers") => (2, Request),
        Php if listed("$_GET $_POST $_REQUEST $_COOKIE", root) => (1, Request),
        Php if is("$request request Request", "input query get post cookie header getContent") => {
            (2, Request)
        }
        Php if root == "request" && member.is_empty() => (1, Request),
        Php if root == "$request" && !listed("user validated route file ip", member) => {
            (1, Doubtful)
        }
        Java | Kotlin
            if is("request req", "getParameter getHeader getQueryString getInputStream") =>
        {
            (2, Request)
        }
        Kotlin if is("call", "parameters") => (2, Request),
        CSharp if is("Request", "Query QueryString Form Headers Cookies Params Body") => {
            (2, Request)
        }
        _ => return None,
    };
    Some((start + length, origin))
}

const NOT_TEXT: &str = "int Int Integer long Long float Float double Double decimal Decimal number \
    bool boolean Boolean UUID Uuid Guid date Date datetime DateTime int32 int64 uint uint64 i32 i64 \
    u32 u64 usize Literal";

/// What a function's parameter holds, from its declaration and the function's decorators.
pub fn parameter(name: &str, declaration: &str, decorators: &str) -> Origin {
    let routed_as =
        |forms: &[&str]| forms.iter().any(|form| decorators.contains(&form.replace('*', name)));
    if has_word(declaration, NOT_TEXT) || routed_as(&["<int:*>", "<uuid:*>", "<float:*>"]) {
        return Fixed;
    }
    let plain_text = has_word(declaration, "str string String")
        && !has_fragment(declaration, "depends pattern regex pipe valid fromservices");
    let handler = has_fragment(decorators, ".get( .post( .put( .patch( .delete( [http");
    let bound = has_word(
        declaration,
        "RequestParam RequestHeader RequestBody QueryParam FormParam CookieValue FromQuery FromForm FromBody FromHeader",
    ) || has_fragment(declaration, "@query( @body( @param( @headers(");
    if routed_as(&["<path:*>", "{*:path}"]) {
        Request
    } else if routed_as(&["<*>", "<string:*>"])
        || (plain_text
            && (routed_as(&["{*}"])
                || has_word(declaration, "PathVariable PathParam FromRoute")
                || declaration.contains("Path<")))
    {
        Segment
    } else if plain_text && (bound || handler) {
        Request
    } else if bound || has_fragment(declaration, "query< form< json<") {
        Doubtful
    } else {
        Caller
    }
}
