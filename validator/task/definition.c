#include "validator/task/definition.h"

#include <ctype.h>
#include <nettle/sha2.h>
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
    {"torch", KIND(JSON_ARRAY), "an array"},
    {"constants", KIND(JSON_OBJECT), "an object"},
    {"sizes", KIND(JSON_OBJECT), "an object"},
    {"constraints", KIND(JSON_ARRAY), "an array"},
    {"arguments", KIND(JSON_ARRAY), "an array"},
    {"patterns", KIND(JSON_OBJECT), "an object"},
    {"small", KIND(JSON_ARRAY), "an array"},
    {"large", KIND(JSON_ARRAY), "an array"},
    {"repeat", KIND(JSON_ARRAY), "an array"},
    {"benchmark", KIND(JSON_ARRAY), "an array"},
    {"flops", KIND(JSON_STRING), "a string"},
    {"tensor_cores", KIND(JSON_TRUE) | KIND(JSON_FALSE), "true or false"},
    {"tolerance", KIND(JSON_OBJECT), "an object"},
    {"reference", KIND(JSON_STRING), "a string"},
    {"reference_ptx", KIND(JSON_STRING), "a string"},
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

static bool read_list(const Definition *definition, const char *key, StringList *list) {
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
    return read_list(definition, "aliases", &task->aliases) &&
           read_list(definition, "keywords", &task->keywords) &&
           read_list(definition, "constraints", &task->constraints);
}

/* A size is its upper limit, or an object with `most` and perhaps `least` and `multiple_of`. */
static bool read_size(const char *name, const json_t *range, TaskSize *size, Error *error) {
    if (!is_identifier(text_of(name)))
        return error_set(error, "the size \"%.64s\" is not an identifier", name);
    size->name = name;
    size->multiple_of = json_get_integer(range, "multiple_of", 1);
    size->least = json_get_integer(range, "least", size->multiple_of);
    size->most = json_get_integer(range, "most", json_integer_value(range));
    if (size->least < 1 || size->least > size->most || size->most > INT32_MAX)
        return error_set(error, "the size \"%s\" needs 1 <= least <= most < 2^31", name);
    if (size->multiple_of < 1 || size->least % size->multiple_of != 0 || size->most % size->multiple_of != 0)
        return error_set(error, "both limits of the size \"%s\" must be multiples of \"multiple_of\"", name);
    return true;
}

static bool read_sizes(const Definition *definition) {
    const json_t *sizes = definition_member(definition, "sizes");
    if (json_object_size(sizes) == 0 || json_object_size(sizes) > TASK_MOST_SIZES)
        return error_set(definition->error, "\"sizes\" must name 1 to %d sizes", TASK_MOST_SIZES);
    Task *task = definition->task;
    const char *name = NULL;
    const json_t *range = NULL;
    json_object_foreach((json_t *)sizes, name, range) {
        if (!read_size(name, range, &task->sizes[task->size_count++], definition->error))
            return false;
    }
    return true;
}

static void hash_text(struct sha256_ctx *context, Text text) {
    sha256_update(context, text.size, (const uint8_t *)text.data);
    sha256_update(context, 1, (const uint8_t *)"");
}

/* Of what bears on a verdict, in a fixed order. The sources count as expanded. */
static Sha256 hash_definition(const Definition *definition) {
    static const char *const keys[] = {"decompiles", "name",         "sizes",    "constraints", "arguments",
                                       "patterns",   "small",        "large",    "repeat",      "benchmark",
                                       "flops",      "tensor_cores", "constants"};
    SCOPED_BUFFER(members);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const json_t *member = definition_member(definition, keys[i]);
        json_append(&members, member ? member : json_null());
    }
    struct sha256_ctx context;
    sha256_init(&context);
    hash_text(&context, buffer_text(&members));
    hash_text(&context, text_of(definition->task->description));
    hash_text(&context, definition->task->reference);
    hash_text(&context, definition->task->baseline);
    return sha256_finish(&context);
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
    if (!read_family(&reading) || !read_words(&reading) || !read_sizes(&reading) ||
        !definition_read_arguments(&reading) || !definition_read_patterns(&reading) ||
        !definition_read_cases(&reading) || !definition_read_sources(&reading)) {
        error_format_context(error, "task \"%.64s\"", task->name);
        return NULL;
    }
    task->hash = hash_definition(&reading);
    return task;
}
