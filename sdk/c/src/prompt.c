// The `prompt` export, and the standard shape of a prompt. Every SDK builds the same text.

#include "internal.h"

enum { MOST_LISTED = 20 };

// The text of prompt.md, which `prism lens build` compiles in.
extern const char prism_role[];

static prism_lens_host_borrow_assignment_t handle;
static bool is_prompting;

static void read_findings(prism_assignment *assignment) {
    prism_lens_host_list_finding_t all;
    prism_lens_host_method_assignment_findings(handle, &all);
    assignment->findings.items = prism_allocate(all.len, sizeof(prism_finding));
    assignment->findings.len = all.len;
    for (size_t i = 0; i < all.len; i++) {
        prism_lens_host_finding_t raw = all.ptr[i];
        assignment->findings.items[i] = (prism_finding){
            .rule = prism_from_string(raw.rule),
            .severity = raw.severity,
            .at = prism_from_span(raw.at),
            .cause = raw.cause.is_some ? prism_from_span(raw.cause.val) : (prism_span){0},
            .title = prism_from_string(raw.title),
            .detail = prism_from_string(raw.detail),
            .fix = prism_from_string(raw.fix),
            .replacement = raw.replacement.is_some ? prism_from_string(raw.replacement.val) : NULL,
        };
    }
}

static void read_leads(prism_assignment *assignment) {
    prism_lens_host_list_lead_t all;
    prism_lens_host_method_assignment_leads(handle, &all);
    assignment->leads.items = prism_allocate(all.len, sizeof(prism_lead));
    assignment->leads.len = all.len;
    for (size_t i = 0; i < all.len; i++) {
        assignment->leads.items[i] =
            (prism_lead){prism_from_span(all.ptr[i].at), prism_from_string(all.ptr[i].note)};
    }
}

static void read_prior(prism_assignment *assignment) {
    prism_lens_host_list_prior_finding_t all;
    prism_lens_host_method_assignment_prior(handle, &all);
    assignment->prior.items = prism_allocate(all.len, sizeof(prism_prior_finding));
    assignment->prior.len = all.len;
    for (size_t i = 0; i < all.len; i++) {
        prism_lens_host_prior_finding_t raw = all.ptr[i];
        assignment->prior.items[i] = (prism_prior_finding){
            .id = prism_from_string(raw.id),
            .severity = raw.severity,
            .at = raw.at.is_some ? prism_from_span(raw.at.val) : (prism_span){0},
            .times_flagged = raw.times_flagged,
        };
    }
}

static prism_strings read_strings(void (*method)(prism_lens_host_borrow_assignment_t,
                                                 wit_list_string_t *)) {
    wit_list_string_t all;
    method(handle, &all);
    return prism_from_strings(all);
}

bool exports_prism_lens_reviewer_prompt(exports_prism_lens_reviewer_borrow_subject_t subject,
                                        exports_prism_lens_reviewer_borrow_assignment_t given,
                                        wit_option_string_t *ret, wit_string_t *err) {
    (void)err;
    prism_subject_handle = subject;
    handle = given;
    is_prompting = true;
    wit_string_t intent;
    bool has_intent = prism_lens_host_method_assignment_intent(handle, &intent);
    prism_assignment assignment = {
        .questions = read_strings(prism_lens_host_method_assignment_questions),
        .red_lines = read_strings(prism_lens_host_method_assignment_red_lines),
        .intent = has_intent ? prism_from_string(intent) : NULL,
        .paths = read_strings(prism_lens_host_method_assignment_paths),
    };
    read_findings(&assignment);
    read_leads(&assignment);
    read_prior(&assignment);

    const char *text = prism_prompt(&assignment, prism_role);
    prism_flush_output();
    ret->is_some = text != NULL;
    // The bindings free the result, and the lens may have returned a literal.
    if (text) wit_string_dup(&ret->val, text);
    return true;
}

__attribute__((weak)) const char *prism_prompt(const prism_assignment *assignment,
                                               const char *role) {
    return prism_compose(role, assignment);
}

void prism_attach(prism_span at) {
    if (!is_prompting) prism_fail("only prism_prompt can attach lines");
    prism_lens_host_span_t raw = prism_to_span(at);
    prism_lens_host_failure_t failure;
    if (!prism_lens_host_method_assignment_attach(handle, &raw, &failure)) prism_refused(&failure);
}

static void push_item(prism_buffer *prompt, const char *heading, size_t index, const char *item) {
    if (index == 0) prism_push_string(prompt, prism_format("\n\n%s:", heading));
    prism_push_string(prompt, "\n- ");
    prism_push_string(prompt, item);
}

static const char *note(prism_span at, const char *text) {
    const char *side = at.side == PRISM_BEFORE ? " (before)" : "";
    return prism_format("%s:%u%s: %s", at.path, at.first_line, side, text);
}

static const char *reported(const prism_finding *finding) {
    static const char *const severities[] = {"info", "minor", "major", "critical"};
    return note(finding->at, prism_format("%s: %s", severities[finding->severity], finding->title));
}

const char *prism_compose(const char *role, const prism_assignment *assignment) {
    role = prism_skip_space(role);
    const char *end = role;
    for (const char *at = role; *at; at = prism_skip_space(at)) end = ++at;
    prism_buffer prompt = {0};
    prism_push(&prompt, role, (size_t)(end - role));

    if (assignment->intent) push_item(&prompt, "The author's stated intent", 0, assignment->intent);
    for (size_t i = 0; i < assignment->questions.len; i++) {
        push_item(&prompt, "Questions", i, assignment->questions.items[i]);
    }
    for (size_t i = 0; i < assignment->red_lines.len; i++) {
        push_item(&prompt, "Red lines", i, assignment->red_lines.items[i]);
    }
    for (size_t i = 0; i < assignment->findings.len && i < MOST_LISTED; i++) {
        const prism_finding *finding = &assignment->findings.items[i];
        push_item(&prompt, "Already reported by pre-checks", i, reported(finding));
    }
    for (size_t i = 0; i < assignment->leads.len && i < MOST_LISTED; i++) {
        const prism_lead *lead = &assignment->leads.items[i];
        push_item(&prompt, "Leads to confirm or drop", i, note(lead->at, lead->note));
    }
    return prompt.bytes;
}
