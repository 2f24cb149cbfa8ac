//! What names say about ownership, in any naming style.

const OWNERS: &str = "user owner account tenant org organization organisation project team \
    workspace customer company author creator member merchant shop buyer seller";
const AFTER_OWNER: &[&str] = &["id", "ids", "uuid", "pk", "in", "and", "order", "or"];
const SCOPES: &[&str] = &["owned", "accessible", "createdby", "visibleto", "policyscope"];

/// Whether `word` is in a list separated by spaces.
pub fn among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Each ASCII identifier, with its offset.
pub fn names(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let pieces = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let offset = move |piece: &str| piece.as_ptr().addr() - text.as_ptr().addr();
    pieces.filter(|piece| !piece.is_empty()).map(move |piece| (offset(piece), piece))
}

/// `findByUserID` and `find_by_user_id` have the same words.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for c in name.chars() {
        if c.is_ascii_uppercase() && after_lower {
            spaced.push('_');
        }
        after_lower = c.is_ascii_lowercase() || c.is_ascii_digit();
        spaced.push(c.to_ascii_lowercase());
    }
    spaced.split('_').filter(|word| !word.is_empty()).map(String::from).collect()
}

/// True of `user`, `tenantId` and `owned_by`, but not of `user_agent` or `userRepository`.
pub fn is_owner(name: &str) -> bool {
    let words = words(name);
    let joined = words.concat();
    SCOPES.iter().any(|scope| joined.starts_with(scope))
        || words.iter().enumerate().any(|(index, word)| {
            among(OWNERS, word.strip_suffix("id").unwrap_or(word))
                && words.get(index + 1).is_none_or(|next| AFTER_OWNER.contains(&next.as_str()))
        })
}

/// Whether a name stands for a permission check. Signing in is not one.
pub fn is_guard(name: &str) -> bool {
    const GUARDS: &str = "authorize authorise authorized policy gate owns ownership belongs \
        perm permission permissions enforce accessible admin admins superuser staff";
    let words = words(name);
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    match words.as_slice() {
        ["can" | "cannot", ..] => true,
        ["is" | "has" | "check" | "verify" | "ensure" | "assert" | "require", rest @ ..]
            if rest.iter().any(|word| among("owner member membership access", word)) =>
        {
            true
        }
        // ASP.NET's `[Authorize]` only asks for a signed-in user.
        _ => name != "Authorize" && words.iter().any(|word| among(GUARDS, word)),
    }
}

/// Whether a line is a condition that compares an owner with something other than null.
pub fn compares_owner(line: &str) -> bool {
    let has = |list: &str| names(line).any(|(_, name)| among(list, name));
    has("if unless elif abort_if abort_unless assert")
        && ["==", "!=", "quals(", " is not ", "->is"].iter().any(|sign| line.contains(sign))
        && names(line).filter(|(_, name)| is_owner(name)).count()
            > usize::from(has("nil null None undefined"))
}

/// Whether any line checks a permission or compares an owner.
pub fn is_guarded(text: &str) -> bool {
    let calls_guard = |line: &str| {
        names(line).any(|(at, name)| is_guard(name) && !line[..at].ends_with(['/', '"', '\'']))
    };
    text.lines().any(|line| compares_owner(line) || calls_guard(line))
}

/// The text with its comment lines emptied, so that commenting a condition out removes it.
pub fn uncommented(text: &str) -> String {
    let is_comment = |line: &str| {
        let line = line.trim_start();
        ["//", "# ", "/*", "* ", "-- "].iter().any(|mark| line.starts_with(mark))
    };
    text.lines().map(|line| if is_comment(line) { "" } else { line }).collect::<Vec<_>>().join("\n")
}
