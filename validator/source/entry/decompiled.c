/* The kernel of a decompilation, launched exactly as its original is. */
#include "base/json.h"
#include "validator/source/entry/entry.h"
#include "validator/source/entry/writer.h"

/* The one with the original's name, or else the last. */
static const Item *decompiled_kernel(const Outline *outline, const Task *task) {
    const Item *kernel = outline_find(outline, ITEM_KERNEL, text_of(task->decompiles));
    for (size_t i = outline->count; kernel == NULL && i-- > 0;)
        if (outline->items[i].kind == ITEM_KERNEL)
            kernel = &outline->items[i];
    return kernel;
}

/* Links each parameter to the argument in its place. */
static bool fit_in_order(const Task *task, Fit *fit) {
    if (fit->parameters.count != task_kernel_argument_count(task))
        return false;
    for (size_t i = 0; i < fit->parameters.count; i++) {
        if ((fit->parameters.items[i].kind == PARAMETER_POINTER) != (task->arguments[i].rank > 0))
            return false;
        fit->links[i] = (Link){.takes = TAKES_ARGUMENT, .argument = i};
    }
    return true;
}

Entry launch_as_decompiled(const EntryRequest *request, Findings *findings) {
    const Task *task = request->task;
    const Code *code = &request->outline->code;
    const Item *kernel = decompiled_kernel(request->outline, task);
    if (kernel == NULL)
        return (Entry){0};
    Fit fit = {
        .function = kernel, .parameters = parameters_of(request->arena, code, kernel), .is_guess = true};
    if (!fit_in_order(task, &fit) || !template_is_deduced(code, kernel)) {
        findings_unsupported(
            findings, GAP_GUESS, kernel->line, "Keep the original's parameters, in their order.",
            "the parameters of %.*s are not those that the PTX seems to take", TEXT_ARGS(kernel->name));
        return (Entry){0};
    }
    EntryRequest as_original = *request;
    as_original.launch = json_object_get(task->definition, "launch");
    Entry entry = launch_as_recorded(&as_original, &fit, findings);
    SCOPED_BUFFER(statements);
    for (size_t i = 0; i < fit.parameters.count; i++) {
        size_t before = task_earlier_contents(task, i);
        if (before < task->argument_count)
            buffer_format(&statements, "KASSAY_COPY(%zu, %zu, %zu);\n", i, before,
                          element_size(task->arguments[i].type));
    }
    buffer_append(&statements, entry.statements);
    entry.statements = arena_text(request->arena, buffer_text(&statements));
    return entry;
}
