// Finds HTTP requests that can hang or fail unseen.

#include <string.h>

#include "prism_lens.h"

static const prism_rule no_timeout = {
    .id = "no-timeout",
    .severity = PRISM_MAJOR,
    .title = "`requests.{METHOD}` has no timeout",
    .detail = "If the server never answers, this call waits for ever.",
    .fix = "Pass `timeout=`, in seconds.",
};

static const prism_rule status_check_removed = {
    .id = "status-check-removed",
    .severity = PRISM_MAJOR,
    .title = "The status of `{key}` is no longer checked",
    .detail = "An error page will be read as if it were the answer.",
    .fix = "Call `{key}.raise_for_status()` again.",
};

static bool is_verb(const char *method) {
    static const char *const verbs[] = {"get", "post", "put", "patch", "delete"};
    for (size_t i = 0; i < sizeof verbs / sizeof *verbs; i++) {
        if (strcmp(method, verbs[i]) == 0) return true;
    }
    return false;
}

void prism_check(void) {
    prism_search added = {.scope = PRISM_ADDED, .globs = PRISM_GLOBS("*.py"), .production = true};

    prism_hits calls = prism_syntax(added, "python", "requests.$METHOD($$$)");
    for (size_t i = 0; i < calls.len; i++) {
        const prism_hit *call = &calls.items[i];
        const char *lines = prism_lines(call->at);
        if (is_verb(prism_get(call, "METHOD")) && !strstr(lines, "timeout") &&
            !strstr(lines, "**")) {
            prism_add(prism_finding_at(&no_timeout, call));
        }
    }

    prism_search code = added;
    code.uncommented = true;
    prism_report(&status_check_removed, prism_lost(code, "(?P<key>\\w+)\\.raise_for_status\\(\\)"));

    // A lead points the model at a place. It is never reported on its own.
    prism_hits writes = prism_regex(code, "\\brequests\\.(?P<verb>post|patch)\\(");
    prism_add_leads("Is it safe if this {verb} is sent twice?", writes);
}
