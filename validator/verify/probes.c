#include "validator/verify/probes.h"

#include "validator/parsing/parsing.h"
#include "validator/task/family.h"
#include "validator/task/template.h"
#include "validator/task/wrap.h"

#define TYPE_BIT(type) (1U << (type))

enum {
    ANY_TYPE = TYPE_BIT(ELEMENT_TYPE_COUNT) - 1,
    WIDE_FLOATS = TYPE_BIT(ELEMENT_F32) | TYPE_BIT(ELEMENT_F64),
    ROUNDED_FLOATS = WIDE_FLOATS | TYPE_BIT(ELEMENT_F16) | TYPE_BIT(ELEMENT_BF16),
};

typedef struct {
    const char *name, *file;
    TemplateSlot slots[2];
    ArgumentRole role; /* It applies to a task with an argument of this role and one of these types. */
    unsigned types;
    bool is_subtle; /* It may change nothing in a task that is exact throughout. */
} Fault;

static const Fault FAULTS[] = {
    {"zeros", "fill", {{"byte", "0"}}, ARGUMENT_OUTPUT, ANY_TYPE, false},
    {"a constant", "fill", {{"byte", "0x3C"}}, ARGUMENT_OUTPUT, ANY_TYPE, false},
    {"a copy of the input", "copy", {{0}}, ARGUMENT_INPUT, ANY_TYPE, false},
    {"inputs in lower precision",
     "lower_precision",
     {{"rounds_inputs", "true"}},
     ARGUMENT_INPUT,
     WIDE_FLOATS,
     true},
    {"outputs in lower precision",
     "lower_precision",
     {{"rounds_inputs", "false"}},
     ARGUMENT_OUTPUT,
     ROUNDED_FLOATS,
     true},
    {"one wrong element", "one_wrong", {{0}}, ARGUMENT_OUTPUT, ANY_TYPE, false},
};

static bool has_tolerance(const Task *task) {
    for (size_t i = 0; i < task->pattern_count; i++)
        if (!task->patterns[i].exact)
            return true;
    return false;
}

static bool applies(const Fault *fault, const Task *task) {
    for (size_t i = 0; i < task->argument_count; i++)
        if (task->arguments[i].role == fault->role && (fault->types & TYPE_BIT(task->arguments[i].type)))
            return !fault->is_subtle || has_tolerance(task);
    return false;
}

static Text *add_probe(Arena *arena, Probes *probes, ProbeKind kind, const char *name) {
    Probe *probe = ARENA_PUSH(arena, probes->items, probes->count);
    *probe = (Probe){.kind = kind, .name = name};
    return &probe->source;
}

static bool add_honest(Arena *arena, const Task *task, Probes *probes, Error *error) {
    Wrapping rounded = {task->reference, "reference", "solve",
                        template_fill(arena, "probes/rounded_reference.cuh.in", NULL)};
    bool has_baseline = task->baseline.size > 0;
    Text *first =
        add_probe(arena, probes, PROBE_HONEST, has_baseline ? "baseline" : "the reference, rounded");
    if (has_baseline ? !parsing_expand_ptx(arena, task, task->baseline, first, error)
                     : !task_wrap(arena, task, &rounded, first, error))
        return false;
    for (size_t i = 0; i < task->variant_count; i++) {
        const TaskVariant *variant = &task->variants[i];
        if (!family_expand(arena, variant->source, add_probe(arena, probes, PROBE_HONEST, variant->name),
                           error))
            return false;
    }
    return true;
}

bool probes_add(Arena *arena, const Task *task, Probes *probes, Error *error) {
    if (task->pytorch.size > 0)
        return error_set(error,
                         "its reference is PyTorch's, so check a response that is known to be right instead");
    size_t first = probes->count;
    if (!add_honest(arena, task, probes, error))
        return false;
    for (const Fault *fault = FAULTS; fault < FAULTS + COUNT_OF(FAULTS); fault++) {
        if (!applies(fault, task))
            continue;
        Text buffers =
            template_fill(arena, arena_format(arena, "probes/%s.cuh.in", fault->file), fault->slots);
        Wrapping wrapping = {probes->items[first].source, "solve", "solve", buffers};
        if (!task_wrap(arena, task, &wrapping, add_probe(arena, probes, PROBE_FAULTY, fault->name), error))
            return false;
    }
    return true;
}

bool probes_add_mutants(Arena *arena, const Task *task, Probes *probes, Error *error) {
    Text source;
    Mutations mutations;
    if (!parsing_expand_ptx(arena, task, task->baseline, &source, error) ||
        !parsing_mutations(arena, source, &mutations, error))
        return false;
    for (size_t i = 0; i < mutations.count; i++) {
        const Mutation *mutation = &mutations.items[i];
        Text before = text_slice(source, 0, mutation->start),
             after = text_slice(source, mutation->end, source.size);
        *add_probe(arena, probes, PROBE_MUTANT, mutation->description) = text_of(
            arena_format(arena, "%.*s%s%.*s", TEXT_ARGS(before), mutation->replacement, TEXT_ARGS(after)));
    }
    return true;
}
