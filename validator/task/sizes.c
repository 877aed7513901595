/* A task's sizes, in the order in which a case lists their values. Tools sort the keys of JSON, so that order
 * is never taken from the keys of a user's `sizes`. */
#include <string.h>

#include "base/json.h"
#include "validator/task/definition.h"

/* A size is its upper limit, or an object with `most` and perhaps `least` and `multiple_of`. */
static bool read_size(const char *name, const json_t *range, TaskSize *size, Error *error) {
    if (!is_identifier(text_of(name)))
        return error_set(error, "the size \"%.64s\" is not an identifier", name);
    size->name = name;
    size->multiple_of = json_get_integer(range, "multiple_of", 1);
    size->least = json_get_integer(range, "least", size->multiple_of);
    size->most = json_get_integer(range, "most", whole_number(range));
    if (size->least < 1 || size->least > size->most || size->most > INT32_MAX)
        return error_set(error, "the size \"%s\" needs whole numbers, with 1 <= least <= most < 2^31", name);
    if (size->multiple_of < 1 || size->least % size->multiple_of != 0 || size->most % size->multiple_of != 0)
        return error_set(error, "both limits of the size \"%s\" must be multiples of \"multiple_of\"", name);
    return true;
}

static bool has_size(const Task *task, const char *name) {
    for (size_t i = 0; i < task->size_count; i++)
        if (strcmp(task->sizes[i].name, name) == 0)
            return true;
    return false;
}

/* Passes over a name that is no size's, or that has been added. */
static bool add_size(const Definition *definition, const char *name) {
    const json_t *range = json_object_get(definition_member(definition, "sizes"), name);
    Task *task = definition->task;
    return !range || has_size(task, name) ||
           read_size(name, range, &task->sizes[task->size_count++], definition->error);
}

static bool add_sizes(const Definition *definition, StringList names) {
    for (size_t i = 0; i < names.count; i++)
        if (!add_size(definition, names.items[i]))
            return false;
    return true;
}

static bool add_in_order_of_arguments(const Definition *definition, const json_t *sizes) {
    const Task *task = definition->task;
    for (size_t i = 0; i < task->argument_count; i++)
        if (task->arguments[i].role == ARGUMENT_SIZE && !add_size(definition, task->arguments[i].name))
            return false;
    return add_sizes(definition, sorted_keys(definition->arena, sizes));
}

/* Keys in an order of their own suggest that the author meant the cases to follow them. */
static bool is_ambiguous(const Definition *definition, const json_t *sizes) {
    bool has_cases = definition_member(definition, "small") || definition_member(definition, "large") ||
                     definition_member(definition, "repeat") || definition_member(definition, "benchmark");
    StringList keys = keys_of(definition->arena, sizes);
    for (size_t i = 0; i < keys.count; i++)
        if (strcmp(keys.items[i], definition->task->sizes[i].name) != 0)
            return has_cases && !has_sorted_keys(sizes);
    return false;
}

bool definition_read_sizes(const Definition *definition) {
    const json_t *sizes = definition_member(definition, "sizes");
    Error *error = definition->error;
    if (json_object_size(sizes) == 0 || json_object_size(sizes) > TASK_MOST_SIZES)
        return error_set(error, "\"sizes\" must name 1 to %d sizes", TASK_MOST_SIZES);
    StringList order;
    if (!definition_read_list(definition, "size_order", &order) || !add_sizes(definition, order))
        return false;
    if (order.count > 0)
        return (order.count == json_object_size(sizes) && order.count == definition->task->size_count) ||
               error_set(error, "\"size_order\" must name each size once");
    if (json_object_get(definition->object, "sizes") == NULL)
        return add_sizes(definition, keys_of(definition->arena, sizes));
    return add_in_order_of_arguments(definition, sizes) &&
           (!is_ambiguous(definition, sizes) ||
            error_set(error,
                      "\"sizes\" and \"arguments\" have the sizes in different orders; say which one the "
                      "cases follow, as in \"size_order\": [\"rows\", \"cols\"]"));
}
