/* A task in words and JSON, for users and for models. */
#include <math.h>

#include "base/json.h"
#include "validator/task/definition.h"
#include "validator/task/task.h"
#include "validator/task/template.h"

static const char *const ROLE_NAMES[] = {[ARGUMENT_INPUT] = "input",
                                         [ARGUMENT_OUTPUT] = "output",
                                         [ARGUMENT_SIZE] = "size",
                                         [ARGUMENT_SCALAR] = "scalar"};

const char *task_describe_sizes(Arena *arena, const Task *task, const Sizes *sizes) {
    SCOPED_BUFFER(words);
    for (size_t i = 0; i < task->size_count; i++)
        buffer_format(&words, "%s%s=%lld", i > 0 ? " " : "", task->sizes[i].name, (long long)sizes->of[i]);
    return arena_string(arena, buffer_text(&words));
}

json_t *task_sizes_json(const Task *task, const Sizes *sizes) {
    json_t *object = json_object();
    for (size_t i = 0; i < task->size_count; i++)
        json_object_set_new(object, task->sizes[i].name, json_integer(sizes->of[i]));
    return object;
}

const char *task_parameters(Arena *arena, const Task *task, bool of_reference) {
    SCOPED_BUFFER(list);
    for (size_t i = 0; i < task->argument_count; i++) {
        const TaskArgument *argument = &task->arguments[i];
        bool is_retyped = of_reference && argument->role == ARGUMENT_OUTPUT;
        buffer_format(&list, "%s%s%s%s %s", i > 0 ? ", " : "",
                      argument->role == ARGUMENT_INPUT ? "const " : "",
                      is_retyped ? "Expected" : element_cuda_name(argument->type),
                      argument->rank > 0 ? "*" : "", argument->name);
    }
    for (const OutputView *view = task->views; of_reference && view < task->views + task->view_count; view++)
        buffer_format(&list, ", const %s* %s", element_cuda_name(task->arguments[view->output].type),
                      task_view_name(arena, task, view));
    return arena_string(arena, buffer_text(&list));
}

const char *task_argument_names(Arena *arena, const Task *task) {
    SCOPED_BUFFER(list);
    for (size_t i = 0; i < task->argument_count; i++)
        buffer_format(&list, "%s%s", i > 0 ? ", " : "", task->arguments[i].name);
    return arena_string(arena, buffer_text(&list));
}

const char *task_signature(Arena *arena, const Task *task) {
    if (task->pytorch.size > 0)
        return text_find(task->pytorch, 0, "def ref_kernel(") < task->pytorch.size ? "custom_kernel"
                                                                                   : "ModelNew";
    return arena_format(arena, "extern \"C\" void solve(%s)", task_parameters(arena, task, false));
}

/* Over all the patterns. Bounds that depend on the sizes are the description's to state. */
static void describe_range(Buffer *lines, const Task *task, size_t argument) {
    const double vast = 1e30;
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < task->pattern_count; i++) {
        const struct PatternValues *values = &task->patterns[i].values[argument];
        const Distribution *drawn = &values->distribution;
        if (!values->low_expression)
            low = fmin(low, drawn->kind == VALUES_WIDE ? -drawn->high : drawn->low);
        if (!values->high_expression)
            high = fmax(high, drawn->high);
    }
    if (high > vast)
        buffer_append_string(lines, ", with any finite values");
    else if (low <= high && isfinite(low) && isfinite(high))
        buffer_format(lines, ", with values from %g to %g", low, high);
}

static void describe_argument(Buffer *lines, const Task *task, size_t index) {
    const TaskArgument *argument = &task->arguments[index];
    if (argument->role == ARGUMENT_SCALAR) {
        buffer_format(lines, "- `%s` is %g.\n", argument->name, argument->value);
    } else if (argument->role == ARGUMENT_SIZE) {
        if (!text_is(text_of(argument->expression), argument->name))
            buffer_format(lines, "- `%s` is %s.\n", argument->name, argument->expression);
    } else {
        buffer_format(lines, "- `%s` is an %s of shape ", argument->name, ROLE_NAMES[argument->role]);
        for (size_t i = 0; i < argument->rank; i++)
            buffer_format(lines, "[%s]", argument->shape[i]);
        if (argument->start != START_GARBAGE)
            buffer_append_string(lines, argument->start == START_ZEROS ? ", which starts as zeros"
                                                                       : ", which is updated in place");
        if (argument_has_values(argument))
            describe_range(lines, task, index);
        buffer_append_string(lines, ".\n");
    }
}

static const char *describe_arguments(Arena *arena, const Task *task) {
    SCOPED_BUFFER(lines);
    for (size_t i = 0; i < task->argument_count; i++)
        describe_argument(&lines, task, i);
    for (size_t i = 0; i < task->size_count; i++) {
        const TaskSize *size = &task->sizes[i];
        buffer_format(&lines, "- %lld <= %s <= %lld", (long long)size->least, size->name,
                      (long long)size->most);
        if (size->multiple_of > 1)
            buffer_format(&lines, ", a multiple of %lld", (long long)size->multiple_of);
        buffer_append_string(&lines, ".\n");
    }
    for (size_t i = 0; i < task->constraints.count; i++)
        buffer_format(&lines, "- %s.\n", task->constraints.items[i]);
    return arena_string(arena, text_trim(buffer_text(&lines)));
}

const char *task_prompt(Arena *arena, const Task *task, const char *target) {
    const TemplateSlot slots[] = {{"name", task->name},
                                  {"title", task->title},
                                  {"description", task->description},
                                  {"target", target},
                                  {"signature", task_signature(arena, task)},
                                  {"arguments", describe_arguments(arena, task)},
                                  {"benchmark", task_describe_sizes(arena, task, &task->benchmark_sizes)},
                                  {"problem", arena_string(arena, text_trim(task->pytorch))},
                                  {0}};
    return template_fill(arena, task->pytorch.size > 0 ? "pytorch_prompt.md" : "prompt.md", slots).data;
}

static json_t *strings_json(const char *const *strings, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_from_string(strings[i]));
    return array;
}

static json_t *argument_json(const TaskArgument *argument) {
    json_t *object = json_pack("{s:s, s:s, s:s}", "name", argument->name, "role", ROLE_NAMES[argument->role],
                               "type", element_name(argument->type));
    if (argument->role == ARGUMENT_SCALAR)
        json_object_set_new(object, "value", json_from_double(argument->value));
    else if (argument->role == ARGUMENT_SIZE)
        json_object_set_new(object, "expression", json_from_string(argument->expression));
    else
        json_object_set_new(object, "shape", strings_json(argument->shape, argument->rank));
    if (argument->start != START_GARBAGE)
        json_object_set_new(object, "starts_as",
                            json_string(argument->start == START_ZEROS ? "zeros" : "input"));
    return object;
}

json_t *task_summary(const Task *task) {
    SCOPED_ARENA(arena);
    json_t *sizes = json_object();
    for (size_t i = 0; i < task->size_count; i++) {
        const TaskSize *size = &task->sizes[i];
        json_object_set_new(sizes, size->name,
                            json_pack("{s:I, s:I, s:I}", "least", (json_int_t)size->least, "most",
                                      (json_int_t)size->most, "multiple_of", (json_int_t)size->multiple_of));
    }
    json_t *arguments = json_array();
    for (size_t i = 0; i < task->argument_count; i++)
        json_array_append_new(arguments, argument_json(&task->arguments[i]));

    json_t *summary = json_object();
    json_object_set_new(summary, "name", json_from_string(task->name));
    json_object_set_new(summary, "title", json_from_string(task->title));
    json_object_set_new(summary, "description", json_from_string(task->description));
    json_object_set_new(summary, "aliases", strings_json(task->aliases.items, task->aliases.count));
    json_object_set_new(summary, "signature", json_from_string(task_signature(&arena, task)));
    json_object_set_new(summary, "sizes", sizes);
    json_object_set_new(summary, "constraints",
                        strings_json(task->constraints.items, task->constraints.count));
    json_object_set_new(summary, "arguments", arguments);
    json_object_set_new(summary, "benchmark_sizes", task_sizes_json(task, &task->benchmark_sizes));
    json_object_set_new(summary, "sha256", json_from_string(task->hash.hex));
    return summary;
}
