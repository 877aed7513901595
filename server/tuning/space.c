#include "server/tuning/space.h"

#include <ctype.h>
#include <string.h>

#include "base/json.h"
#include "base/random.h"
#include "validator/compile/defines.h"

enum {
    MOST_VALUES = 256,
    MOST_RESTRICTIONS = 64,
    MOST_COMBINATION_BITS = 48,
    /* Bounds the search for valid points: bytes of restrictions evaluated, with an allowance a point. */
    MOST_EFFORT = 1 << 28,
    EFFORT_OF_POINT = 64,
    MIXING_ROUNDS = 4
};

static bool read_values(const char *name, const json_t *values, Error *error) {
    if (json_array_size(values) == 0 || json_array_size(values) > MOST_VALUES)
        return error_set(error, "each of `parameters` must be a list of 1 to %d values", MOST_VALUES);
    for (size_t i = 0; i < json_array_size(values); i++) {
        if (!define_admit(name, json_array_get(values, i), error))
            return false;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (json_equal(json_array_get(values, earlier), json_array_get(values, i)))
                return error_set(error, "%s lists a value twice", name);
    }
    return true;
}

static bool read_parameters(Space *space, Error *error) {
    if (json_object_size(space->parameters) == 0 || json_object_size(space->parameters) > MOST_DEFINES)
        return error_set(error, "`parameters` must give 1 to %d macros, such as {\"TILE\": [16, 32]}",
                         MOST_DEFINES);
    const char *name;
    json_t *values;
    json_object_foreach(space->parameters, name, values) {
        if (!read_values(name, values, error))
            return false;
        space->combination_count *= json_array_size(values);
        if (space->combination_count >> MOST_COMBINATION_BITS)
            return error_set(error, "the parameters make 2^%d combinations or more", MOST_COMBINATION_BITS);
    }
    return true;
}

static bool read_restrictions(const json_t *restrictions, Error *error) {
    bool is_valid = restrictions == NULL || json_is_array(restrictions);
    for (size_t i = 0; i < json_array_size(restrictions); i++)
        is_valid &= json_is_string(json_array_get(restrictions, i)) && i < MOST_RESTRICTIONS;
    return is_valid ||
           error_set(error, "`restrictions` must be a list of at most %d strings", MOST_RESTRICTIONS);
}

static bool read_sizes(Space *space, const json_t *sizes, Error *error) {
    if (sizes == NULL)
        return true;
    space->size_count = json_array_size(sizes);
    if (space->size_count == 0 || space->size_count > SPACE_MOST_SIZES)
        return error_set(error, "`sizes` must be a list of 1 to %d objects", SPACE_MOST_SIZES);
    for (size_t i = 0; i < space->size_count; i++) {
        if (json_object_size(json_array_get(sizes, i)) == 0)
            return error_set(error, "each of `sizes` must be an object such as {\"n\": 1024}");
        if (!task_read_pinned(space->task, json_array_get(sizes, i), &space->pinned[i], error))
            return false;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (memcmp(&space->pinned[earlier], &space->pinned[i], sizeof(Sizes)) == 0)
                return error_set(error, "`sizes` lists a size twice");
    }
    return true;
}

bool space_read(Space *space, const json_t *tune, const Task *task, Error *error) {
    *space = (Space){
        .task = task,
        .parameters = json_object_get(tune, "parameters"),
        .restrictions = json_object_get(tune, "restrictions"),
        .size_count = 1,
        .combination_count = 1,
    };
    const json_t *sizes = json_object_get(tune, "sizes");
    size_t known_count = 1 + (size_t)(space->restrictions != NULL) + (size_t)(sizes != NULL);
    if (space->parameters == NULL || json_object_size(tune) != known_count)
        return error_set(error, "the record's `tune` must have `parameters`, such as {\"TILE\": [16, 32]}, "
                                "and may have `restrictions` and `sizes`");
    return (read_parameters(space, error) && read_restrictions(space->restrictions, error) &&
            read_sizes(space, sizes, error)) ||
           error_prefix(error, "`tune`");
}

json_t *space_configuration(const Space *space, Point point) {
    json_t *configuration = json_object();
    uint64_t stride = space->combination_count;
    const char *name;
    json_t *values;
    json_object_foreach(space->parameters, name, values) {
        size_t count = json_array_size(values);
        stride /= count;
        json_object_set(configuration, name, json_array_get(values, point.combination / stride % count));
    }
    return configuration;
}

json_t *space_sizes(const Space *space, Point point) {
    json_auto_t *sizes = json_object();
    for (size_t i = 0; i < space->task->size_count; i++)
        if (space->pinned[point.size].of[i] != 0)
            json_object_set_new(sizes, space->task->sizes[i].name,
                                json_integer(space->pinned[point.size].of[i]));
    return json_object_size(sizes) > 0 ? json_incref(sizes) : NULL;
}

/* A restriction sees the integer and boolean parameters, and the sizes that will be timed. */
static bool is_allowed(const Space *space, Point point, bool *allowed, int64_t *effort, Error *error) {
    Binding bindings[MOST_DEFINES + TASK_MOST_SIZES];
    size_t count = 0;
    json_auto_t *configuration = space_configuration(space, point);
    const char *name;
    json_t *value;
    json_object_foreach(configuration, name, value) {
        if (json_is_integer(value) || json_is_boolean(value))
            bindings[count++] = (Binding){name, json_is_true(value) ? 1 : json_integer_value(value)};
    }
    for (size_t i = 0; i < space->task->size_count; i++) {
        int64_t pinned = space->pinned[point.size].of[i];
        bindings[count++] =
            (Binding){space->task->sizes[i].name, pinned ? pinned : space->task->benchmark_sizes.of[i]};
    }
    *effort += EFFORT_OF_POINT;
    int64_t holds = 1;
    for (size_t i = 0; holds && i < json_array_size(space->restrictions); i++) {
        Text restriction = text_of(json_string_value(json_array_get(space->restrictions, i)));
        *effort += (int64_t)restriction.size;
        if (!expression_evaluate(restriction, bindings, count, &holds, error))
            return error_prefix(error, "`tune`: restriction %zu", i + 1);
    }
    *allowed = holds != 0;
    return true;
}

/* A random permutation of [0, count) that needs no memory. Each round is a bijection on numbers of `bits`
 * bits, and one that lands past the count goes round again. */
static uint64_t shuffled(uint64_t index, uint64_t count, uint64_t seed) {
    int bits = 64 - __builtin_clzll(count);
    uint64_t mask = (UINT64_C(1) << bits) - 1;
    do {
        uint64_t state = seed;
        for (int round = 0; round < MIXING_ROUNDS; round++) {
            index = index * (random_next(&state) | 1) & mask;
            index = ((index ^ index >> (bits + 1) / 2) + random_next(&state)) & mask;
        }
    } while (index >= count);
    return index;
}

bool space_points(const Space *space, Sampling sampling, Arena *arena, Point **points, size_t *count,
                  Error *error) {
    *points = NULL;
    *count = 0;
    int64_t taken = 0, effort = 0;
    for (uint64_t i = 0; i < space->combination_count && (!sampling.budget || taken < sampling.budget); i++) {
        Point point = {sampling.budget ? shuffled(i, space->combination_count, sampling.seed) : i, 0};
        size_t count_before = *count;
        for (; point.size < space->size_count; point.size++) {
            bool allowed;
            if (!is_allowed(space, point, &allowed, &effort, error))
                return false;
            if (allowed)
                *ARENA_PUSH(arena, *points, *count) = point;
        }
        taken += *count > count_before;
        if (*count > SPACE_MOST_POINTS || effort > MOST_EFFORT)
            return error_set(error,
                             "the space is too large (a sweep has at most %d candidates): give a smaller "
                             "budget, or fewer values",
                             SPACE_MOST_POINTS);
    }
    return *count > 0 || error_set(error, "no configuration meets the restrictions");
}

static size_t skip_blanks(Text text, size_t at) {
    while (at < text.size && (text.data[at] == ' ' || text.data[at] == '\t'))
        at++;
    return at;
}

static Text word_at(Text text, size_t start) {
    size_t end = start;
    while (end < text.size && (isalnum((unsigned char)text.data[end]) || text.data[end] == '_'))
        end++;
    return text_slice(text, start, end);
}

/* The value for a line `#define NAME ...` of a tuned macro, and where the name ends. NULL for other lines,
 * and for a definition that has parameters or may go on past its line. */
static const json_t *redefined_by(Text line, const json_t *configuration, size_t *name_end) {
    size_t at = skip_blanks(line, 0);
    if (at == line.size || line.data[at] != '#')
        return NULL;
    at = skip_blanks(line, at + 1);
    if (!text_is(word_at(line, at), "define"))
        return NULL;
    at = skip_blanks(line, at + strlen("define"));
    Text name = word_at(line, at);
    *name_end = at + name.size;
    Text rest = text_slice(line, *name_end, line.size);
    bool opens_comment = text_find(rest, 0, "/*") < rest.size && text_find(rest, 0, "*/") == rest.size;
    if (text_starts_with(rest, "(") || text_find(rest, 0, "\\") < rest.size || opens_comment)
        return NULL;
    return json_object_getn(configuration, name.data, name.size);
}

static json_t *configured_response(Text response, const json_t *configuration) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(text);
    Text line;
    for (Text rest = response; text_next_line(&rest, &line);) {
        size_t name_end;
        const json_t *value = redefined_by(line, configuration, &name_end);
        buffer_append(&text, value ? text_slice(line, 0, name_end) : line);
        if (value)
            buffer_format(&text, " %s", define_text(&arena, value));
        buffer_append(&text, text_slice(response, (size_t)(line.data - response.data) + line.size,
                                        response.size - rest.size));
    }
    return json_from_text(buffer_text(&text));
}

static json_t *configured_expression(json_t *expression, const json_t *configuration) {
    if (!json_is_string(expression))
        return json_incref(expression);
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(text);
    Text source = text_of(json_string_value(expression));
    for (size_t at = 0; at < source.size;) {
        Text word = word_at(source, at);
        word.size += word.size == 0;
        const json_t *value = json_object_getn(configuration, word.data, word.size);
        buffer_append(&text, value ? text_of(define_text(&arena, value)) : word);
        at += word.size;
    }
    return json_from_text(buffer_text(&text));
}

static json_t *configured_launch(json_t *launch, const json_t *configuration) {
    json_t *configured = json_object();
    const char *name;
    json_t *member;
    json_object_foreach(launch, name, member) {
        json_t *copy = json_is_array(member) ? json_array() : configured_expression(member, configuration);
        for (size_t i = 0; i < json_array_size(member); i++)
            json_array_append_new(copy, configured_expression(json_array_get(member, i), configuration));
        json_object_set_new(configured, name, copy);
    }
    return configured;
}

json_t *space_record(const Space *space, Point point, const json_t *record) {
    json_t *configured = json_copy((json_t *)record);
    json_auto_t *configuration = space_configuration(space, point);
    json_t *defines = json_object();
    json_object_update(defines, json_object_get(record, "defines"));
    json_object_update(defines, configuration);
    json_object_set_new(configured, "defines", defines);
    json_object_set_new(configured, "sizes", space_sizes(space, point));
    json_object_set_new(configured, "response",
                        configured_response(json_get_text(record, "response"), configuration));
    if (json_is_object(json_object_get(record, "launch")))
        json_object_set_new(configured, "launch",
                            configured_launch(json_object_get(record, "launch"), configuration));
    return configured;
}
