// The read-only view of what is under review.

#include <stdlib.h>
#include <string.h>

#include "internal.h"

prism_lens_host_borrow_subject_t prism_subject_handle;

// One side of one file, and where each of its lines starts.
typedef struct known_text {
    const char *path;
    prism_side side;
    const char *text; // NULL if it cannot be read
    const char **starts;
    uint32_t lines;
    struct known_text *next;
} known_text;

static prism_file from_file(prism_lens_types_file_t raw) {
    prism_file file = {
        .path = prism_from_string(raw.path),
        .previous_path =
            raw.previous_path.is_some ? prism_from_string(raw.previous_path.val) : NULL,
        .status = raw.status,
        .language = raw.language.is_some ? prism_from_string(raw.language.val) : NULL,
        .kinds = prism_from_strings(raw.kinds),
        .changed = {prism_allocate(raw.changed.len, sizeof(prism_span)), raw.changed.len},
    };
    for (size_t i = 0; i < raw.changed.len; i++) {
        file.changed.items[i] = prism_from_span(raw.changed.ptr[i]);
    }
    return file;
}

prism_file_list prism_files(void) {
    static prism_file_list files;
    if (!files.items) {
        prism_lens_host_list_file_t raw;
        prism_lens_host_method_subject_files(prism_subject_handle, &raw);
        files = (prism_file_list){prism_allocate(raw.len, sizeof(prism_file)), raw.len};
        for (size_t i = 0; i < raw.len; i++) files.items[i] = from_file(raw.ptr[i]);
    }
    return files;
}

static int by_path(const void *path, const void *file) {
    return strcmp(path, ((const prism_file *)file)->path);
}

const prism_file *prism_file_at(const char *path) {
    prism_file_list files = prism_files();
    return bsearch(path, files.items, files.len, sizeof(prism_file), by_path);
}

bool prism_is(const prism_file *file, const char *kind) {
    for (size_t i = 0; i < file->kinds.len; i++) {
        if (strcmp(file->kinds.items[i], kind) == 0) return true;
    }
    return false;
}

// A bare diff's file cannot be read, but its hunks can be searched.
static const char *hunk_lines(const char *path, prism_side side) {
    if (!prism_file_at(path)) return "";
    prism_buffer glob = {0};
    prism_push_string(&glob, "/");
    for (; *path; path++) {
        if (strchr("\\*?[]{}", *path)) prism_push_string(&glob, "\\");
        prism_push(&glob, path, 1);
    }
    prism_scope scope = side == PRISM_AFTER ? PRISM_WHOLE_AFTER : PRISM_WHOLE_BEFORE;
    prism_search whole = {.scope = scope, .globs = PRISM_GLOBS(glob.bytes)};
    prism_hits hits = prism_regex(whole, "^.+$");
    free(glob.bytes);
    prism_buffer text = {0};
    prism_push_string(&text, "");
    uint32_t line = 1;
    for (size_t i = 0; i < hits.len; i++) {
        for (; line < hits.items[i].at.first_line; line++) prism_push_string(&text, "\n");
        prism_push_string(&text, hits.items[i].text);
    }
    return text.bytes;
}

static void index_lines(known_text *known, const char *text) {
    size_t breaks = 0;
    for (const char *at = text; *at; at++) breaks += *at == '\n';
    known->starts = prism_allocate(breaks + 2, sizeof *known->starts);
    while (*text) {
        known->starts[known->lines++] = text;
        text += strcspn(text, "\n");
        text += *text == '\n';
    }
    known->starts[known->lines] = text;
}

static const known_text *load(const char *path, prism_side side) {
    // Newest first: hits come sorted by path, so the text that is wanted is usually at the head.
    static known_text *texts;
    for (const known_text *known = texts; known; known = known->next) {
        if (known->side == side && strcmp(known->path, path) == 0) return known;
    }
    wit_string_t name = prism_to_string(path);
    wit_string_t text;
    prism_lens_host_failure_t failure;
    bool is_read =
        prism_lens_host_method_subject_read(prism_subject_handle, &name, side, &text, &failure);
    known_text *known = prism_allocate(1, sizeof *known);
    known->path = prism_format("%s", path);
    known->side = side;
    known->text = is_read ? prism_from_string(text) : NULL;
    index_lines(known, is_read ? known->text : hunk_lines(path, side));
    known->next = texts;
    texts = known;
    return known;
}

const char *prism_text(const char *path, prism_side side) { return load(path, side)->text; }

const char *prism_slice(prism_span at, size_t *len) {
    const known_text *known = load(at.path, at.side);
    uint32_t last = at.last_line < known->lines ? at.last_line : known->lines;
    *len = 0;
    if (at.first_line == 0 || at.first_line > last) return "";
    const char *start = known->starts[at.first_line - 1];
    *len = (size_t)(known->starts[last] - start);
    if (*len > 0 && start[*len - 1] == '\n') --*len;
    return start;
}

const char *prism_lines(prism_span at) {
    size_t len;
    const char *start = prism_slice(at, &len);
    return memcpy(prism_allocate(len + 1, 1), start, len);
}

bool prism_paths(const char *glob, prism_strings *paths) {
    wit_string_t pattern = prism_to_string(glob);
    wit_list_string_t found;
    prism_lens_host_failure_t failure;
    *paths = (prism_strings){0};
    if (prism_lens_host_method_subject_paths(prism_subject_handle, &pattern, &found, &failure)) {
        *paths = prism_from_strings(found);
        return true;
    }
    if (failure.tag != PRISM_LENS_TYPES_FAILURE_UNAVAILABLE) prism_refused(&failure);
    return false;
}

bool prism_age_days(const char *path, uint32_t *days) {
    wit_string_t name = prism_to_string(path);
    prism_lens_host_failure_t failure;
    return prism_lens_host_method_subject_age_days(prism_subject_handle, &name, days, &failure);
}
