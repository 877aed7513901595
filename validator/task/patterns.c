/* A task's patterns. Each maps the names of inputs, or "*" for the rest, to "wide(0.01, 100)",
 * "uniform(-1, 1)" or "integer(0, bins - 1)". */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "validator/task/definition.h"

enum {
    MOST_PATTERNS = 16
};

static const char *const KIND_OPENINGS[] = {
    [VALUES_WIDE] = "wide(",     [VALUES_UNIFORM] = "uniform(", [VALUES_INTEGER] = "integer(",
    [VALUES_SPIKED] = "spiked(", [VALUES_PEAKED] = "peaked(",   [VALUES_RUNS] = "runs(",
    [VALUES_ENDS] = "ends("};

/* The narrow types get ranges in which products and their sums stay finite. */
static const Distribution DEFAULT_VALUES[ELEMENT_TYPE_COUNT] = {
    [ELEMENT_F32] = {VALUES_WIDE, 0.01, 100},    [ELEMENT_F64] = {VALUES_WIDE, 0.01, 100},
    [ELEMENT_F16] = {VALUES_WIDE, 0.01, 4},      [ELEMENT_BF16] = {VALUES_WIDE, 0.01, 4},
    [ELEMENT_E4M3] = {VALUES_WIDE, 0.125, 4},    [ELEMENT_E5M2] = {VALUES_WIDE, 0.125, 4},
    [ELEMENT_I8] = {VALUES_INTEGER, -128, 127},  [ELEMENT_U8] = {VALUES_INTEGER, 0, 255},
    [ELEMENT_I32] = {VALUES_INTEGER, -100, 100}, [ELEMENT_U32] = {VALUES_INTEGER, 0, 100},
    [ELEMENT_I64] = {VALUES_INTEGER, -100, 100},
};

static void read_bound(Arena *arena, Text text, double *number, const char **expression) {
    const char *string = arena_string(arena, text_trim(text));
    char *end = NULL;
    *number = strtod(string, &end);
    if (end == string || *end || !isfinite(*number))
        *expression = string;
}

/* The first comma outside parentheses, or text.size. */
static size_t find_comma(Text text) {
    int depth = 0;
    for (size_t i = 0; i < text.size; i++) {
        depth += (text.data[i] == '(') - (text.data[i] == ')');
        if (text.data[i] == ',' && depth == 0)
            return i;
    }
    return text.size;
}

static bool read_values(Arena *arena, Text text, struct PatternValues *values, Error *error) {
    for (size_t kind = 0; kind < COUNT_OF(KIND_OPENINGS); kind++) {
        if (!text_starts_with(text, KIND_OPENINGS[kind]) || !text_ends_with(text, ")"))
            continue;
        Text bounds = text_slice(text, strlen(KIND_OPENINGS[kind]), text.size - 1);
        size_t comma = find_comma(bounds);
        Distribution *distribution = &values->distribution;
        distribution->kind = (ValueKind)kind;
        read_bound(arena, text_slice(bounds, 0, comma), &distribution->low, &values->low_expression);
        read_bound(arena, text_slice(bounds, comma + 1, bounds.size), &distribution->high,
                   &values->high_expression);
        return true;
    }
    return error_set(
        error,
        "values must be \"KIND(LOW, HIGH)\", with wide, uniform, integer, spiked, peaked, runs or ends");
}

static bool read_pattern(const Definition *definition, const json_t *object, TaskPattern *pattern) {
    const Task *task = definition->task;
    pattern->exact = json_get_bool(object, "exact", false);
    pattern->values = ARENA_ARRAY(definition->arena, struct PatternValues, task->argument_count);
    const json_t *rest = json_object_get(object, "*");
    size_t members_used = (rest != NULL) + json_is_boolean(json_object_get(object, "exact"));
    for (size_t i = 0; i < task->argument_count; i++) {
        const TaskArgument *argument = &task->arguments[i];
        if (!argument_has_values(argument))
            continue;
        const json_t *own = json_object_get(object, argument->name);
        members_used += own != NULL;
        pattern->values[i].distribution = DEFAULT_VALUES[argument->type];
        if ((own || rest) && !read_values(definition->arena, text_of(json_string_value(own ? own : rest)),
                                          &pattern->values[i], definition->error))
            return false;
        pattern->marks_ends |= pattern->values[i].distribution.kind == VALUES_ENDS;
    }
    return members_used >= json_object_size(object) ||
           error_set(definition->error, "its members must be inputs, \"*\" or \"exact\"");
}

/* NULL when only the order of the keys could tell, and a tool may have sorted them. */
static const char *default_pattern(const Definition *definition, const json_t *patterns) {
    StringList names = keys_of(definition->arena, patterns);
    const char *inexact = NULL;
    size_t inexact_count = 0;
    for (size_t i = 0; i < names.count; i++) {
        if (!json_get_bool(json_object_get(patterns, names.items[i]), "exact", false)) {
            inexact = names.items[i];
            inexact_count++;
        }
    }
    const char *first = names.count == 1 || !has_sorted_keys(patterns) ? names.items[0] : NULL;
    return json_get_string(definition->object, "default_pattern", inexact_count == 1 ? inexact : first);
}

static bool add_pattern(const Definition *definition, const json_t *patterns, const char *name) {
    const json_t *object = json_object_get(patterns, name);
    TaskPattern *pattern = &definition->task->patterns[definition->task->pattern_count++];
    pattern->name = name;
    if (!json_is_object(object))
        return error_set(definition->error, "the pattern \"%.64s\" must be an object in \"patterns\"", name);
    return read_pattern(definition, object, pattern) ||
           error_prefix(definition->error, "the pattern \"%.64s\"", name);
}

bool definition_read_patterns(const Definition *definition) {
    const json_t *patterns = definition_member(definition, "patterns");
    Task *task = definition->task;
    if (json_object_size(patterns) > MOST_PATTERNS)
        return error_set(definition->error, "it has more than %d patterns", MOST_PATTERNS);
    task->patterns = ARENA_ARRAY(definition->arena, TaskPattern, json_object_size(patterns) + 1);
    if (json_object_size(patterns) == 0) {
        task->patterns[task->pattern_count++].name = "wide";
        return read_pattern(definition, NULL, &task->patterns[0]);
    }
    const char *first = default_pattern(definition, patterns);
    if (first == NULL)
        return error_set(definition->error,
                         "name the pattern that is timed in \"default_pattern\": the keys of "
                         "\"patterns\" are sorted, so the first may not be the one you mean");
    if (!add_pattern(definition, patterns, first))
        return false;
    StringList names = sorted_keys(definition->arena, patterns);
    for (size_t i = 0; i < names.count; i++)
        if (strcmp(names.items[i], first) != 0 && !add_pattern(definition, patterns, names.items[i]))
            return false;
    return true;
}

static bool evaluate_bound(const Task *task, const char *expression, const Sizes *sizes, double *bound,
                           Error *error) {
    int64_t value = 0;
    if (!expression)
        return true;
    if (!task_evaluate(task, expression, sizes, &value, error))
        return false;
    *bound = (double)value;
    return true;
}

bool task_distribution(const Task *task, size_t pattern, size_t argument, const Sizes *sizes,
                       Distribution *distribution, Error *error) {
    const struct PatternValues *values = &task->patterns[pattern].values[argument];
    const char *name = task->arguments[argument].name;
    *distribution = values->distribution;
    if (!evaluate_bound(task, values->low_expression, sizes, &distribution->low, error) ||
        !evaluate_bound(task, values->high_expression, sizes, &distribution->high, error))
        return error_prefix(error, "the values of %s", name);
    if (distribution->low > distribution->high)
        return error_set(error, "the values of %s have an empty range", name);
    if (distribution->kind == VALUES_WIDE && distribution->low <= 0)
        return error_set(error, "the values of %s are wide, which takes magnitudes above 0", name);
    return true;
}
