#include "validator/verdict/feedback.h"

#include "base/arena.h"
#include "base/json.h"

enum {
    MOST_LISTED = 3,
    LONGEST_MESSAGE = 800,
    LONGEST_HINT = 400
};

/* A line that does not fit is left out whole. */
static void add_line(Buffer *feedback, const char *line) {
    if (feedback->size + text_of(line).size + 1 <= FEEDBACK_MOST_BYTES)
        buffer_format(feedback, "%s%s", feedback->size ? "\n" : "", line);
}

static const char *describe(Arena *arena, const json_t *finding) {
    int64_t line = json_get_integer(finding, "line", 0);
    Text message = text_cut(json_get_text(finding, "message"), LONGEST_MESSAGE);
    Text hint = text_cut(json_get_text(finding, "hint"), LONGEST_HINT);
    return arena_format(arena, "- %s%s: %.*s%s%.*s", json_get_string(finding, "code", ""),
                        line > 0 ? arena_format(arena, " (line %lld)", (long long)line) : "",
                        TEXT_ARGS(message), hint.size ? "\n  Fix: " : "", TEXT_ARGS(hint));
}

static bool is_any_of(Text word, const char *const *words) {
    while (*words && !text_is(word, *words))
        words++;
    return *words != NULL;
}

/* What concerns the problem, the machine or the card's behaviour is for whoever runs the service. */
static bool is_for_operator(const json_t *finding) {
    static const char *const codes[] = {"constant_output", "hazards_unchecked", "needs_pytorch", NULL};
    static const char *const reasons[] = {"needs_python", "needs_toolchain", "no_engine_for_sizes",
                                          "no_task",      "reduced_sizes",   NULL};
    Text code = json_get_text(finding, "code");
    return text_ends_with(code, "_timing") || is_any_of(code, codes) ||
           is_any_of(json_get_text(finding, "reason"), reasons);
}

static bool has_failed(const json_t *result) {
    return json_is_false(json_object_get(result, "correct")) ||
           json_is_false(json_object_get(json_object_get(result, "provisional"), "correct"));
}

/* What present cards forgive is not why a kernel failed, and would lead the model astray. */
static bool is_distraction(const json_t *result, const json_t *finding) {
    return has_failed(result) && text_is(json_get_text(finding, "code"), "undefined_behaviour");
}

/* Adds the first findings whose member `key` is `value`. */
static void add_findings(Buffer *feedback, const json_t *result, const char *key, const char *value) {
    SCOPED_ARENA(arena);
    const json_t *findings = json_object_get(result, "findings");
    for (size_t i = 0, listed = 0; i < json_array_size(findings) && listed < MOST_LISTED; i++) {
        const json_t *finding = json_array_get(findings, i);
        if (!text_is(json_get_text(finding, key), value) || is_for_operator(finding) ||
            is_distraction(result, finding))
            continue;
        add_line(feedback, describe(&arena, finding));
        listed++;
    }
}

static void add_reasons(Buffer *feedback, const json_t *result) {
    static const char *const names[] = {"tiling", "launch_grid", "architecture"};
    SCOPED_ARENA(arena);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const json_t *details = json_object_get(json_object_get(result, "score_details"), names[i]);
        const json_t *reasons = json_object_get(details, "reasons");
        double score = json_get_double(json_object_get(result, "scores"), names[i], 1);
        for (size_t j = 0; score < 0.9 && j < json_array_size(reasons) && j < MOST_LISTED; j++) {
            Text reason = text_of(json_string_value(json_array_get(reasons, j)));
            add_line(feedback, arena_format(&arena, "- %s %.2f: %.*s", names[i], score, TEXT_ARGS(reason)));
        }
    }
}

static void add_speed(Buffer *feedback, const json_t *benchmark) {
    if (!json_is_object(benchmark))
        return;
    buffer_format(feedback, " It takes %.4g ms", json_get_double(benchmark, "median_ms", 0));
    if (json_is_number(json_object_get(benchmark, "speedup")))
        buffer_format(feedback, ", at %.2f times the baseline's speed",
                      json_get_double(benchmark, "speedup", 0));
    buffer_append_char(feedback, '.');
}

static void add_failure(Buffer *feedback, const json_t *result) {
    const json_t *coverage = json_object_get(result, "coverage");
    bool is_rejected = text_is(json_get_text(result, "tier"), "reject");
    buffer_append_string(feedback,
                         is_rejected ? "The response was rejected." : "The solution is not correct yet.");
    if (!is_rejected && json_get_integer(coverage, "passed", 0) > 0)
        buffer_format(feedback, " It passed %lld cases.", (long long)json_get_integer(coverage, "passed", 0));
    add_findings(feedback, result, "severity", "error");
    add_findings(feedback, result, "severity", "warning");
}

static void add_advice(Buffer *feedback, const json_t *result) {
    add_speed(feedback, json_object_get(result, "benchmark"));
    add_reasons(feedback, result);
    add_findings(feedback, result, "severity", "warning");
}

json_t *feedback_of(const json_t *result, const char *shortfall) {
    SCOPED_BUFFER(feedback);
    const json_t *correct = json_object_get(result, "correct");
    const json_t *provisionally_correct = json_object_get(json_object_get(result, "provisional"), "correct");
    if (has_failed(result)) {
        add_failure(&feedback, result);
    } else if (json_is_true(correct)) {
        buffer_format(&feedback, "The solution is correct%s%s.", shortfall ? ", but " : "",
                      shortfall ? shortfall : "");
        add_advice(&feedback, result);
    } else if (json_is_true(provisionally_correct)) {
        buffer_append_string(&feedback, "The solution is correct at reduced sizes.");
        add_advice(&feedback, result);
    } else {
        buffer_append_string(&feedback, "The solution could not be judged.");
        add_findings(&feedback, result, "code", "unsupported");
    }
    return json_from_text(buffer_text(&feedback));
}
