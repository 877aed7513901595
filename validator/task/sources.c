/* A task's CUDA: its reference, its baseline and its honest variants. */
#include "base/json.h"
#include "validator/task/definition.h"
#include "validator/task/family.h"
#include "validator/task/ptx_reference.h"
#include "validator/task/template.h"
#include "validator/task/wrap.h"

enum {
    MOST_VARIANTS = 16
};

static bool read_variants(const Definition *definition) {
    const json_t *sources = json_object_get(definition->object, "honest");
    Task *task = definition->task;
    if (json_object_size(sources) > MOST_VARIANTS)
        return error_set(definition->error, "it has more than %d honest variants", MOST_VARIANTS);
    task->variants = ARENA_ARRAY(definition->arena, TaskVariant, json_object_size(sources));
    const char *name = NULL;
    const json_t *source = NULL;
    json_object_foreach((json_t *)sources, name, source) {
        if (!json_is_string(source))
            return error_set(definition->error, "the honest variant \"%.64s\" must be a string", name);
        task->variants[task->variant_count++] = (TaskVariant){name, json_get_text(sources, name)};
    }
    return true;
}

static bool read_source(const Definition *definition, const char *key, Text *source) {
    return family_expand(definition->arena, json_get_text(definition->object, key), source,
                         definition->error) ||
           error_prefix(definition->error, "the %s", key);
}

/* A reference that is itself a `solve` comes with a tolerance, and also serves as the baseline. */
static bool wrap_plain_reference(const Definition *definition, const json_t *tolerance) {
    Task *task = definition->task;
    double absolute = json_get_double(tolerance, "absolute", -1);
    double relative = json_get_double(tolerance, "relative", -1);
    if (absolute < 0 || relative < 0)
        return error_set(definition->error,
                         "\"tolerance\" needs \"absolute\" and \"relative\", each 0 or more");
    if (task->baseline.size == 0)
        task->baseline = task->reference;
    const TemplateSlot slots[] = {{"absolute", arena_format(definition->arena, "%.17g", absolute)},
                                  {"relative", arena_format(definition->arena, "%.17g", relative)},
                                  {0}};
    Wrapping wrapping = {.source = task->reference,
                         .callee = "solve",
                         .entry = "reference",
                         .buffers = template_fill(definition->arena, "plain_reference.cuh.in", slots)};
    return task_wrap(definition->arena, task, &wrapping, &task->reference, definition->error);
}

static bool read_reference(const Definition *definition) {
    Task *task = definition->task;
    task->reference_ptx = json_get_text(definition->object, "reference_ptx");
    if (task->reference_ptx.size == 0)
        return read_source(definition, "reference", &task->reference);
    task->decompiles = json_get_string(definition->object, "decompiles", NULL);
    if (json_object_get(definition->object, "reference") || !definition_member(definition, "tolerance"))
        return error_set(definition->error,
                         "a reference in PTX needs a \"tolerance\", and no other reference");
    task->launch = definition_member(definition, "launch");
    const TemplateSlot slots[] = {{"include", PTX_REFERENCE_INCLUDE},
                                  {"parameters", task_parameters(definition->arena, task, false)},
                                  {"names", task_argument_names(definition->arena, task)},
                                  {0}};
    task->reference = template_fill(definition->arena, "ptx_solve.cu.in", slots);
    return true;
}

static bool read_marking(const Definition *definition) {
    Task *task = definition->task;
    task->marks_output = json_get_bool(definition->object, "takes_answers", false);
    size_t outputs = 0, floats = 0;
    for (const TaskArgument *item = task->arguments; item < task->arguments + task->argument_count; item++) {
        outputs += item->role == ARGUMENT_OUTPUT;
        floats += item->role == ARGUMENT_OUTPUT && item->type == ELEMENT_F32;
    }
    return !task->marks_output || (outputs == 1 && floats == 1) ||
           error_set(definition->error, "a reference that takes Answers needs one output, of floats");
}

bool definition_read_sources(const Definition *definition) {
    Task *task = definition->task;
    if (!read_reference(definition) || !read_source(definition, "baseline", &task->baseline) ||
        !read_variants(definition))
        return false;
    if (task->reference.size == 0)
        return error_set(definition->error, "it needs a \"reference\"");
    const json_t *tolerance = definition_member(definition, "tolerance");
    if (tolerance && task->is_checker)
        return error_set(definition->error,
                         "a checker states its own tolerances, so it has no \"tolerance\"");
    return tolerance ? wrap_plain_reference(definition, tolerance) : read_marking(definition);
}
