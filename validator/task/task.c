/* A task at particular sizes. */
#include "validator/task/task.h"

#include <string.h>

#include "base/json.h"

bool task_evaluate(const Task *task, const char *expression, const Sizes *sizes, int64_t *value,
                   Error *error) {
    Binding bindings[TASK_MOST_SIZES];
    for (size_t i = 0; i < task->size_count; i++)
        bindings[i] = (Binding){task->sizes[i].name, sizes->of[i]};
    return expression_evaluate(text_of(expression), bindings, task->size_count, value, error);
}

static bool check_size(const TaskSize *size, int64_t value, Error *error) {
    if (value < size->least || value > size->most)
        return error_set(error, "%s must be from %lld to %lld", size->name, (long long)size->least,
                         (long long)size->most);
    if (value % size->multiple_of != 0)
        return error_set(error, "%s must be a multiple of %lld", size->name, (long long)size->multiple_of);
    return true;
}

bool task_accepts(const Task *task, const Sizes *sizes, Error *error) {
    for (size_t i = 0; i < task->size_count; i++)
        if (!check_size(&task->sizes[i], sizes->of[i], error))
            return false;
    for (size_t i = 0; i < task->constraints.count; i++) {
        int64_t holds = 0;
        if (!task_evaluate(task, task->constraints.items[i], sizes, &holds, error))
            return false;
        if (!holds)
            return error_set(error, "the sizes must have %s", task->constraints.items[i]);
    }
    return true;
}

bool task_shape(const Task *task, size_t argument, const Sizes *sizes, int64_t shape[TASK_MOST_DIMENSIONS],
                int64_t *elements, Error *error) {
    const TaskArgument *buffer = &task->arguments[argument];
    *elements = 1;
    for (size_t i = 0; i < buffer->rank; i++) {
        if (!task_evaluate(task, buffer->shape[i], sizes, &shape[i], error))
            return error_prefix(error, "the shape of %s", buffer->name);
        if (shape[i] < 1)
            return error_set(error, "%s would be empty", buffer->name);
        if (__builtin_mul_overflow(*elements, shape[i], elements))
            return error_set(error, "%s would be too large", buffer->name);
    }
    return true;
}

static bool pin_size(const Task *task, const json_t *object, const char *name, Sizes *pinned, Error *error) {
    for (size_t i = 0; i < task->size_count; i++) {
        if (strcmp(task->sizes[i].name, name) != 0)
            continue;
        pinned->of[i] = json_get_integer(object, name, 0);
        if (!json_is_number(json_object_get(object, name)) ||
            json_get_double(object, name, 0) != (double)pinned->of[i])
            return error_set(error, "%s must be a whole number", name);
        return check_size(&task->sizes[i], pinned->of[i], error);
    }
    return error_set(error, "the task %s has no size \"%.64s\"", task->name, name);
}

bool task_read_pinned(const Task *task, const json_t *object, Sizes *pinned, Error *error) {
    *pinned = (Sizes){0};
    if (!object || json_is_null(object))
        return true;
    if (!json_is_object(object))
        return error_set(error, "\"sizes\" must be an object");
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)object, name, value) {
        if (!pin_size(task, object, name, pinned, error))
            return error_prefix(error, "\"sizes\"");
    }
    bool all_pinned = json_object_size(object) == task->size_count;
    return !all_pinned || task_accepts(task, pinned, error) || error_prefix(error, "\"sizes\"");
}
