#include "validator/task/definition.h"

#include <ctype.h>
#include <math.h>
#include <nettle/sha2.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "validator/task/family.h"

enum {
    LONGEST_NAME = 64,
    LONGEST_LIST = 64
};

#define KIND(type) (1u << (type))

static const struct {
    const char *key;
    unsigned kinds;
    const char *wanted;
} MEMBERS[] = {
    {"name", KIND(JSON_STRING), "a string"},
    {"family", KIND(JSON_STRING), "a string"},
    {"title", KIND(JSON_STRING), "a string"},
    {"description", KIND(JSON_STRING), "a string"},
    {"aliases", KIND(JSON_ARRAY), "an array"},
    {"keywords", KIND(JSON_ARRAY), "an array"},
    {"constants", KIND(JSON_OBJECT), "an object"},
    {"sizes", KIND(JSON_OBJECT), "an object"},
    {"size_order", KIND(JSON_ARRAY), "an array"},
    {"constraints", KIND(JSON_ARRAY), "an array"},
    {"arguments", KIND(JSON_ARRAY), "an array"},
    {"patterns", KIND(JSON_OBJECT), "an object"},
    {"default_pattern", KIND(JSON_STRING), "a string"},
    {"small", KIND(JSON_ARRAY), "an array"},
    {"large", KIND(JSON_ARRAY), "an array"},
    {"repeat", KIND(JSON_ARRAY), "an array"},
    {"benchmark", KIND(JSON_ARRAY), "an array"},
    {"flops", KIND(JSON_STRING), "a string"},
    {"tensor_cores", KIND(JSON_TRUE) | KIND(JSON_FALSE), "true or false"},
    {"tolerance", KIND(JSON_OBJECT), "an object"},
    {"reference", KIND(JSON_STRING), "a string"},
    {"takes_answers", KIND(JSON_TRUE) | KIND(JSON_FALSE), "true or false"},
    {"checker", KIND(JSON_TRUE) | KIND(JSON_FALSE), "true or false"},
    {"reference_ptx", KIND(JSON_STRING), "a string"},
    {"reference_pytorch", KIND(JSON_STRING), "a string"},
    {"decompiles", KIND(JSON_STRING), "a string"},
    {"launch", KIND(JSON_OBJECT), "an object"},
    {"baseline", KIND(JSON_STRING), "a string"},
    {"honest", KIND(JSON_OBJECT), "an object"},
    {"meta", KIND(JSON_OBJECT), "an object"},
};

const json_t *definition_member(const Definition *definition, const char *key) {
    const json_t *own = json_object_get(definition->object, key);
    return own ? own : json_object_get(definition->family, key);
}

bool is_identifier(Text name) {
    for (size_t i = 0; i < name.size; i++)
        if (!isalnum((unsigned char)name.data[i]) && name.data[i] != '_')
            return false;
    return name.size > 0 && name.size <= LONGEST_NAME && !isdigit((unsigned char)name.data[0]);
}

int64_t whole_number(const json_t *value) {
    double number = json_number_value(value);
    return number == floor(number) && fabs(number) < 0x1p53 ? (int64_t)number : 0;
}

StringList keys_of(Arena *arena, const json_t *object) {
    StringList keys = {ARENA_ARRAY(arena, const char *, json_object_size(object) + 1), 0};
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)object, key, value) keys.items[keys.count++] = key;
    return keys;
}

static int compare_strings(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

StringList sorted_keys(Arena *arena, const json_t *object) {
    StringList keys = keys_of(arena, object);
    qsort(keys.items, keys.count, sizeof *keys.items, compare_strings);
    return keys;
}

bool has_sorted_keys(const json_t *object) {
    SCOPED_ARENA(arena);
    StringList keys = keys_of(&arena, object);
    for (size_t i = 1; i < keys.count; i++)
        if (strcmp(keys.items[i - 1], keys.items[i]) > 0)
            return false;
    return true;
}

/* An unknown member is refused, since a misspelt one would silently give way to a default. */
static bool check_member(const char *key, const json_t *value, Error *error) {
    for (size_t i = 0; i < COUNT_OF(MEMBERS); i++)
        if (strcmp(key, MEMBERS[i].key) == 0)
            return (MEMBERS[i].kinds & KIND(json_typeof(value))) ||
                   error_set(error, "\"%s\" must be %s", key, MEMBERS[i].wanted);
    return error_set(error, "unknown member \"%.64s\"", key);
}

static bool read_family(Definition *definition) {
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)definition->object, key, value) {
        if (!check_member(key, value, definition->error))
            return false;
    }
    const char *name = json_get_string(definition->object, "family", NULL);
    definition->family = name ? family_defaults(name) : NULL;
    return !name || definition->family || error_set(definition->error, "unknown family \"%.64s\"", name);
}

static const char *read_string(const Definition *definition, const char *key, const char *fallback) {
    const char *string = json_string_value(definition_member(definition, key));
    return string ? string : fallback;
}

bool definition_read_list(const Definition *definition, const char *key, StringList *list) {
    const json_t *array = definition_member(definition, key);
    list->count = json_array_size(array);
    if (list->count > LONGEST_LIST)
        return error_set(definition->error, "\"%s\" has more than %d items", key, LONGEST_LIST);
    list->items = ARENA_ARRAY(definition->arena, const char *, list->count);
    for (size_t i = 0; i < list->count; i++) {
        list->items[i] = json_string_value(json_array_get(array, i));
        if (!list->items[i])
            return error_set(definition->error, "\"%s\" must hold only strings", key);
    }
    return true;
}

static bool read_words(const Definition *definition) {
    Task *task = definition->task;
    if (!is_identifier(text_of(task->name)))
        return error_set(definition->error, "\"name\" must be an identifier of at most %d characters",
                         LONGEST_NAME);
    task->title = read_string(definition, "title", task->name);
    task->description = read_string(definition, "description", "");
    task->flops = read_string(definition, "flops", "0");
    task->tensor_cores = json_is_true(definition_member(definition, "tensor_cores"));
    return definition_read_list(definition, "aliases", &task->aliases) &&
           definition_read_list(definition, "keywords", &task->keywords) &&
           definition_read_list(definition, "constraints", &task->constraints);
}

static void hash_text(struct sha256_ctx *context, Text text) {
    sha256_update(context, text.size, (const uint8_t *)text.data);
    sha256_update(context, 1, (const uint8_t *)"");
}

/* Stored results name their task by its hash, so an order that the keys already show adds nothing to it. */
static void append_order(const Definition *definition, Buffer *members) {
    const Task *task = definition->task;
    StringList sizes = keys_of(definition->arena, definition_member(definition, "sizes"));
    StringList patterns = keys_of(definition->arena, definition_member(definition, "patterns"));
    for (size_t i = 0; i < sizes.count; i++)
        if (strcmp(sizes.items[i], task->sizes[i].name) != 0)
            buffer_format(members, " size %zu %s", i, task->sizes[i].name);
    if (patterns.count > 0 && strcmp(patterns.items[0], task->patterns[0].name) != 0)
        buffer_format(members, " pattern %s", task->patterns[0].name);
}

/* Of what bears on a verdict, in a fixed order. The sources count as expanded. */
static Sha256 hash_definition(const Definition *definition) {
    static const char *const keys[] = {"decompiles", "name",         "sizes",    "constraints", "arguments",
                                       "patterns",   "small",        "large",    "repeat",      "benchmark",
                                       "flops",      "tensor_cores", "constants"};
    const Task *task = definition->task;
    if (task->pytorch.size > 0)
        return sha256_of(task->pytorch);
    SCOPED_BUFFER(members);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const json_t *member = definition_member(definition, keys[i]);
        json_append(&members, member ? member : json_null());
    }
    append_order(definition, &members);
    buffer_append_string(&members, task->marks_output ? " takes answers" : "");
    buffer_append_string(&members, task->is_checker ? " checker" : "");
    if (task->reference_ptx.size > 0) {
        json_append(&members, task->launch ? task->launch : json_null());
        buffer_append(&members, task->reference_ptx);
    }
    struct sha256_ctx context;
    sha256_init(&context);
    hash_text(&context, buffer_text(&members));
    hash_text(&context, text_of(task->description));
    hash_text(&context, task->reference);
    hash_text(&context, task->baseline);
    return sha256_finish(&context);
}

/* A PyTorch problem has its own sizes, inputs and baseline. */
static bool read_problem(const Definition *definition) {
    definition->task->pytorch = json_get_text(definition->object, "reference_pytorch");
    if (definition->task->pytorch.size > 0)
        return !(definition_member(definition, "arguments") ||
                 json_object_get(definition->object, "reference")) ||
               error_set(definition->error,
                         "a reference in PyTorch takes no \"arguments\", and no other reference");
    return definition_read_arguments(definition) && definition_read_sizes(definition) &&
           definition_read_patterns(definition) && definition_read_cases(definition) &&
           definition_read_sources(definition);
}

const Task *task_parse(Arena *arena, const json_t *definition, Error *error) {
    if (!json_is_object(definition)) {
        error_format(error, "a task must be a JSON object");
        return NULL;
    }
    Task *task = ARENA_NEW(arena, Task);
    task->definition = definition;
    task->name = json_get_string(definition, "name", "inline");
    Definition reading = {.arena = arena, .object = definition, .task = task, .error = error};
    if (!read_family(&reading) || !read_words(&reading) || !read_problem(&reading)) {
        error_format_context(error, "task \"%.64s\"", task->name);
        return NULL;
    }
    task->hash = hash_definition(&reading);
    return task;
}
