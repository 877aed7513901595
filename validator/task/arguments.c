/* A task's arguments, each written as in C: "const float a[m][k]", "float c[m][n]", "int m",
 * "int count = m * n" or "float eps = 1e-5". An output may begin with "inout" or "zeroed". */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "validator/task/definition.h"

static Text read_start(Text declaration, TaskArgument *argument) {
    static const char *const words[] = {[START_ZEROS] = "zeroed ", [START_VALUES] = "inout "};
    for (OutputStart start = START_ZEROS; start < COUNT_OF(words); start++) {
        if (!text_starts_with(declaration, words[start]))
            continue;
        argument->start = start;
        return text_trim(text_slice(declaration, strlen(words[start]), declaration.size));
    }
    return declaration;
}

/* Reads the "const float a" that starts a declaration. */
static bool read_head(Arena *arena, Text head, TaskArgument *argument, Error *error) {
    bool is_const = text_starts_with(head, "const ");
    argument->role = is_const ? ARGUMENT_INPUT : ARGUMENT_OUTPUT;
    if (text_find(head, 0, "*") < head.size)
        return error_set(error, "write a buffer with its shape, as in \"const float x[rows][cols]\"");
    size_t name_start = head.size;
    while (name_start > 0 && !isspace((unsigned char)head.data[name_start - 1]))
        name_start--;
    Text name = text_slice(head, name_start, head.size);
    Text type = text_trim(text_slice(head, is_const ? strlen("const ") : 0, name_start));
    if (!is_identifier(name) || type.size == 0)
        return error_set(error, "it needs a type and a name");
    argument->name = arena_string(arena, name);
    return element_find(type, &argument->type) || error_set(error, "unknown type \"%.*s\"", TEXT_ARGS(type));
}

static bool read_shape(Arena *arena, Text rest, TaskArgument *argument, Error *error) {
    while (rest.size > 0) {
        size_t close = text_find(rest, 0, "]");
        if (rest.data[0] != '[' || close == rest.size)
            return error_set(error, "each dimension goes in its own [ ]");
        if (argument->rank == TASK_MOST_DIMENSIONS)
            return error_set(error, "it has more than %d dimensions", TASK_MOST_DIMENSIONS);
        argument->shape[argument->rank++] = arena_string(arena, text_trim(text_slice(rest, 1, close)));
        rest = text_trim(text_slice(rest, close + 1, rest.size));
    }
    return true;
}

/* `rest` is "= VALUE", or empty for a size that is passed under its own name. */
static bool read_number(Arena *arena, Text rest, TaskArgument *argument, Error *error) {
    const char *value = arena_string(arena, text_trim(text_slice(rest, 1, rest.size)));
    if (argument->type == ELEMENT_I32) {
        argument->role = ARGUMENT_SIZE;
        argument->expression = rest.size > 0 ? value : argument->name;
        return true;
    }
    if (argument->type != ELEMENT_F32 && argument->type != ELEMENT_F64)
        return error_set(error, "a number must be an int, a float or a double");
    char *end = NULL;
    argument->role = ARGUMENT_SCALAR;
    argument->value = strtod(value, &end);
    if (end == value || *end || !isfinite(argument->value))
        return error_set(error, "a scalar needs its value, as in \"float eps = 1e-5\"");
    return true;
}

static bool read_argument(Arena *arena, const char *string, TaskArgument *argument, Error *error) {
    Text declaration = text_of(string);
    size_t head_size = strcspn(string, "[=");
    Text rest = text_trim(text_slice(declaration, head_size, declaration.size));
    if (!read_head(arena, read_start(text_trim(text_slice(declaration, 0, head_size)), argument), argument,
                   error))
        return false;
    if (argument->start != START_GARBAGE &&
        (argument->role != ARGUMENT_OUTPUT || !text_starts_with(rest, "[")))
        return error_set(error, "only an output can be \"inout\" or \"zeroed\"");
    return text_starts_with(rest, "[") ? read_shape(arena, rest, argument, error)
                                       : read_number(arena, rest, argument, error);
}

static bool add_views(const Definition *definition) {
    Task *task = definition->task;
    task->is_checker = json_is_true(definition_member(definition, "checker"));
    for (int is_given = 0; is_given <= task->is_checker; is_given++) {
        for (size_t i = 0; i < task->argument_count; i++) {
            if (is_given ? task->arguments[i].role != ARGUMENT_OUTPUT
                         : task->arguments[i].start != START_VALUES)
                continue;
            if (task->argument_count + task->view_count == TASK_MOST_ARGUMENTS)
                return error_set(definition->error, "its reference would have more than %d arguments",
                                 TASK_MOST_ARGUMENTS);
            task->views[task->view_count++] = (OutputView){i, is_given};
        }
    }
    return true;
}

const char *task_view_name(Arena *arena, const Task *task, const OutputView *view) {
    return arena_format(arena, "%s_%s", task->arguments[view->output].name,
                        view->is_given ? "given" : "before");
}

bool definition_read_arguments(const Definition *definition) {
    const json_t *declarations = definition_member(definition, "arguments");
    Task *task = definition->task;
    Error *error = definition->error;
    if (json_array_size(declarations) > TASK_MOST_ARGUMENTS)
        return error_set(error, "it has more than %d arguments", TASK_MOST_ARGUMENTS);
    bool has_output = false;
    for (size_t i = 0; i < json_array_size(declarations); i++) {
        const char *declaration = json_string_value(json_array_get(declarations, i));
        TaskArgument *argument = &task->arguments[task->argument_count++];
        if (!declaration)
            return error_set(error, "each argument is a string, such as \"const float x[n]\"");
        if (!read_argument(definition->arena, declaration, argument, error))
            return error_prefix(error, "the argument \"%.80s\"", declaration);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(task->arguments[earlier].name, argument->name) == 0)
                return error_set(error, "two arguments are named \"%s\"", argument->name);
        has_output |= argument->role == ARGUMENT_OUTPUT;
    }
    return has_output ? add_views(definition)
                      : error_set(error, "\"arguments\" needs an output, such as \"float y[n]\"");
}

size_t task_kernel_argument_count(const Task *task) {
    size_t count = task->argument_count;
    while (task->decompiles && count > 0 &&
           text_ends_with(text_of(task->arguments[count - 1].name), "_before"))
        count--;
    return count;
}

size_t task_earlier_contents(const Task *task, size_t output) {
    const char *name = task->arguments[output].name;
    for (size_t i = task_kernel_argument_count(task); i < task->argument_count; i++) {
        Text before = text_of(task->arguments[i].name);
        if (text_is(text_slice(before, 0, before.size - strlen("_before")), name))
            return i;
    }
    return task->argument_count;
}
