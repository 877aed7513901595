#include "validator/verdict/findings.h"

#include <limits.h>
#include <string.h>

#include "base/json.h"

/* Errors and gaps have room of their own, so that a flood of warnings cannot push out the verdict's cause. */
enum {
    MOST_WARNINGS = 24,
    MOST_FINDINGS = 48,
    LONGEST_CODE = 40,
    LONGEST_MESSAGE = 1200
};

static const char *const stage_names[] = {"syntax", "api", "compile_execute", "benchmark"};
static const char *const severity_names[] = {"info", "warning", "error"};
static const char *const gap_names[] = {
    [GAP_NONE] = "",
    [GAP_NO_TASK] = "no_task",
    [GAP_LIBRARY] = "unsupported_library",
    [GAP_LANGUAGE] = "unsupported_language",
    [GAP_PYTORCH] = "needs_python",
    [GAP_TOOLCHAIN] = "needs_toolchain",
    [GAP_SANDBOX] = "unsupported_python",
    [GAP_RANDOM] = "own_random_numbers",
    [GAP_FEATURE] = "unsupported_feature",
    [GAP_INSTRUCTION] = "no_engine_for_instruction",
    [GAP_SIZES] = "no_engine_for_sizes",
    [GAP_GUESS] = "failed_under_guess",
    [GAP_LIMIT] = "service_limit",
};

const char *stage_name(Stage stage) {
    return stage_names[stage];
}

const char *gap_name(Gap gap) {
    return gap_names[gap];
}

static const char *copy_cut(Arena *arena, const char *string, size_t limit) {
    return arena_string(arena, text_cut(text_of(string), limit));
}

static bool is_repeat(const Findings *findings, const Finding *finding) {
    for (size_t i = 0; i < findings->count; i++) {
        const Finding *known = &findings->items[i];
        if (known->line == finding->line && known->severity == finding->severity &&
            strcmp(known->code, finding->code) == 0 && strcmp(known->message, finding->message) == 0)
            return true;
    }
    return false;
}

static bool has_room(const Findings *findings, const Finding *finding) {
    if (finding->severity == SEVERITY_ERROR)
        return findings->count < MOST_FINDINGS;
    return findings->count < MOST_WARNINGS || (finding->gap != GAP_NONE && !findings_first_gap(findings));
}

void findings_add(Findings *findings, Finding finding) {
    if (!has_room(findings, &finding))
        return;
    finding.code = copy_cut(findings->arena, finding.code, LONGEST_CODE);
    finding.message = copy_cut(findings->arena, finding.message, LONGEST_MESSAGE);
    finding.hint = finding.hint ? copy_cut(findings->arena, finding.hint, LONGEST_MESSAGE) : NULL;
    if (!is_repeat(findings, &finding))
        *ARENA_PUSH(findings->arena, findings->items, findings->count) = finding;
}

void findings_add_all(Findings *findings, const Findings *more) {
    for (size_t i = 0; i < more->count; i++)
        findings_add(findings, more->items[i]);
}

__attribute__((format(printf, 3, 0))) static void add_formatted(Findings *findings, Finding finding,
                                                                const char *format, va_list arguments) {
    SCOPED_ARENA(scratch);
    finding.stage = findings->stage;
    finding.message = arena_vformat(&scratch, format, arguments);
    findings_add(findings, finding);
}

void findings_error(Findings *findings, const char *code, int line, const char *hint, const char *format,
                    ...) {
    Finding finding = {.code = code, .severity = SEVERITY_ERROR, .line = line, .hint = hint};
    va_list arguments;
    va_start(arguments, format);
    add_formatted(findings, finding, format, arguments);
    va_end(arguments);
}

void findings_warning(Findings *findings, const char *code, int line, const char *hint, const char *format,
                      ...) {
    Finding finding = {.code = code, .severity = SEVERITY_WARNING, .line = line, .hint = hint};
    va_list arguments;
    va_start(arguments, format);
    add_formatted(findings, finding, format, arguments);
    va_end(arguments);
}

void findings_unsupported(Findings *findings, Gap gap, int line, const char *hint, const char *format, ...) {
    Finding finding = {
        .code = "unsupported", .severity = SEVERITY_WARNING, .gap = gap, .line = line, .hint = hint};
    va_list arguments;
    va_start(arguments, format);
    add_formatted(findings, finding, format, arguments);
    va_end(arguments);
}

const Finding *findings_first_error(const Findings *findings) {
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].severity == SEVERITY_ERROR)
            return &findings->items[i];
    return NULL;
}

const Finding *findings_first_gap(const Findings *findings) {
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].gap != GAP_NONE)
            return &findings->items[i];
    return NULL;
}

const Finding *findings_find(const Findings *findings, const char *code) {
    for (size_t i = 0; i < findings->count; i++)
        if (strcmp(findings->items[i].code, code) == 0)
            return &findings->items[i];
    return NULL;
}

bool findings_stop(const Findings *findings) {
    return findings_first_error(findings) || findings_first_gap(findings);
}

bool findings_has_like(const Findings *findings, const Finding *finding) {
    for (const Finding *known = findings->items; known < findings->items + findings->count; known++)
        if (known->line == finding->line && known->severity == finding->severity &&
            strcmp(known->code, finding->code) == 0)
            return true;
    return false;
}

Findings findings_where(const Findings *findings, bool (*passes)(const Finding *)) {
    Findings passing = {.arena = findings->arena, .stage = findings->stage};
    for (size_t i = 0; i < findings->count; i++)
        if (passes(&findings->items[i]))
            findings_add(&passing, findings->items[i]);
    return passing;
}

bool findings_would_recur(const Findings *findings) {
    const Finding *gap = findings_first_gap(findings);
    return gap == NULL || gap->gap != GAP_LIMIT;
}

static json_t *finding_to_json(const Finding *finding) {
    json_t *object = json_object();
    json_object_set_new(object, "code", json_from_string(finding->code));
    json_object_set_new(object, "severity", json_string(severity_names[finding->severity]));
    json_object_set_new(object, "stage", json_string(stage_names[finding->stage]));
    json_object_set_new(object, "line", finding->line > 0 ? json_integer(finding->line) : json_null());
    json_object_set_new(object, "message", json_from_string(finding->message));
    json_object_set_new(object, "hint", json_from_string(finding->hint));
    if (finding->gap != GAP_NONE)
        json_object_set_new(object, "reason", json_string(gap_names[finding->gap]));
    return object;
}

json_t *findings_to_json(const Findings *findings) {
    json_t *array = json_array();
    for (size_t i = 0; i < findings->count; i++)
        json_array_append_new(array, finding_to_json(&findings->items[i]));
    return array;
}

/* -1 when the name is not listed. */
static int index_of(const char *const *names, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0)
            return (int)i;
    return -1;
}

void findings_add_json(Findings *findings, const json_t *array) {
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        int severity =
            index_of(severity_names, COUNT_OF(severity_names), json_get_string(item, "severity", ""));
        int stage = index_of(stage_names, STAGE_COUNT, json_get_string(item, "stage", ""));
        int gap = index_of(gap_names, GAP_COUNT, json_get_string(item, "reason", ""));
        int64_t line = json_get_integer(item, "line", 0);
        Finding finding = {
            .code = json_get_string(item, "code", NULL),
            .severity = severity,
            .stage = stage,
            .gap = gap,
            .line = line > 0 && line <= INT_MAX ? (int)line : 0,
            .message = json_get_string(item, "message", NULL),
            .hint = json_get_string(item, "hint", NULL),
        };
        if (finding.code && finding.message && severity >= 0 && stage >= 0 && gap >= 0)
            findings_add(findings, finding);
    }
}
