#include "validator/task/wrap.h"

#include <ctype.h>
#include <string.h>

#include "base/buffer.h"
#include "validator/task/template.h"

/* 0 for the integers. */
static const int FRACTION_BITS[ELEMENT_TYPE_COUNT] = {
    [ELEMENT_F32] = 23, [ELEMENT_F64] = 52, [ELEMENT_F16] = 10,
    [ELEMENT_BF16] = 7, [ELEMENT_E4M3] = 3, [ELEMENT_E5M2] = 2};

static bool is_name_byte(Text source, size_t at) {
    return at < source.size && (isalnum((unsigned char)source.data[at]) || source.data[at] == '_');
}

/* The word is renamed in comments and strings too, which does no harm and needs no lexer. */
static bool rename_callee(const Wrapping *wrapping, Buffer *renamed, Error *error) {
    Text source = wrapping->source;
    size_t copied = 0, size = strlen(wrapping->callee);
    for (size_t at = 0; (at = text_find(source, at, wrapping->callee)) < source.size; at += size) {
        if ((at > 0 && is_name_byte(source, at - 1)) || is_name_byte(source, at + size))
            continue;
        buffer_append(renamed, text_slice(source, copied, at));
        buffer_format(renamed, "wrapped_%s", wrapping->callee);
        copied = at + size;
    }
    buffer_append(renamed, text_slice(source, copied, source.size));
    return copied > 0 || error_set(error, "its source must define `%s`", wrapping->callee);
}

static bool is_passed(const Task *task, const char *size) {
    for (size_t i = 0; i < task->argument_count; i++) {
        const TaskArgument *argument = &task->arguments[i];
        if (argument->role == ARGUMENT_SIZE && strcmp(argument->name, size) == 0)
            return strcmp(argument->expression, size) == 0;
    }
    return false;
}

/* A size that has only one value need not be passed: it becomes a parameter with a default. */
static bool list_fixed_sizes(const Task *task, Buffer *parameters, Error *error) {
    for (size_t i = 0; i < task->size_count; i++) {
        const TaskSize *size = &task->sizes[i];
        if (is_passed(task, size->name))
            continue;
        if (size->least != size->most)
            return error_set(error, "its arguments must include \"int %s\"", size->name);
        buffer_format(parameters, ", int %s = %lld", size->name, (long long)size->most);
    }
    return true;
}

static void append_wrapped(Buffer *list, const TaskArgument *argument) {
    if (argument->rank == 0) {
        buffer_append_string(list, argument->name);
        return;
    }
    buffer_format(list, "%s<%s, %d>(%s, 1LL", argument->role == ARGUMENT_INPUT ? "Input" : "Output",
                  element_cuda_name(argument->type), FRACTION_BITS[argument->type], argument->name);
    for (size_t i = 0; i < argument->rank; i++)
        buffer_format(list, " * (%s)", argument->shape[i]);
    buffer_append_char(list, ')');
}

/* A plain reference writes to scratch, which must start as the output would. */
static void append_start(Buffer *list, const TaskArgument *argument) {
    if (argument->start == START_ZEROS)
        buffer_append_string(list, ".zeroed()");
    if (argument->start == START_VALUES)
        buffer_format(list, ".starting_as(%s_before)", argument->name);
}

bool task_wrap(Arena *arena, const Task *task, const Wrapping *wrapping, Text *wrapped, Error *error) {
    SCOPED_ARENA(scratch);
    SCOPED_BUFFER(source);
    SCOPED_BUFFER(fixed_sizes);
    if (!rename_callee(wrapping, &source, error) || !list_fixed_sizes(task, &fixed_sizes, error))
        return false;
    bool is_reference = strcmp(wrapping->entry, "reference") == 0;
    SCOPED_BUFFER(arguments);
    SCOPED_BUFFER(names);
    for (size_t i = 0; i < task->argument_count; i++) {
        buffer_append_string(&arguments, i > 0 ? ", " : "");
        append_wrapped(&arguments, &task->arguments[i]);
        if (is_reference)
            append_start(&arguments, &task->arguments[i]);
    }
    buffer_append_string(&names, task_argument_names(&scratch, task));
    for (const OutputView *view = task->views; view < task->views + task->view_count; view++) {
        if (is_reference)
            buffer_format(&names, ", %s", task_view_name(&scratch, task, view));
        /* A reference that stands in for a `solve` sees the output as it starts. */
        if (strcmp(wrapping->callee, "reference") == 0)
            buffer_format(&arguments, ", %s", task->arguments[view->output].name);
    }
    const TemplateSlot slots[] = {{"source", buffer_text(&source).data},
                                  {"callee", wrapping->callee},
                                  {"buffers", wrapping->buffers.data},
                                  {"parameters", task_parameters(&scratch, task, is_reference)},
                                  {"fixed_sizes", buffer_text(&fixed_sizes).data},
                                  {"arguments", arguments.data},
                                  {"entry", wrapping->entry},
                                  {"names", names.data},
                                  {0}};
    *wrapped = template_fill(arena, "wrapper.cuh.in", slots);
    return true;
}
