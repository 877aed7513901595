#include "validator/source/entry/entry.h"

#include "base/assets.h"
#include "validator/source/entry/exports.h"
#include "validator/source/entry/writer.h"

enum {
    MOST_CANDIDATES = 256 /* Functions that are tried, counted from the end. */
};

const char rename_main_option[] = "-Dmain=__kassay_main";

typedef struct {
    Fit fit;
    int merit;     /* 0 when nothing fits. */
    size_t rivals; /* Others of the same merit. */
} Choice;

static bool is_standard_name(Text name) {
    return word_is_any(name, "solve solution");
}

static bool is_exported(const Exports *exports, const Item *function) {
    for (size_t i = 0; i < exports->count; i++)
        if (text_equals(exports->items[i].function, function->name))
            return true;
    return false;
}

/* A function that launches nothing is a CPU reference, unless it is plainly offered as the entry. */
static int merit_of(const Code *code, const Exports *exports, const Item *function) {
    if (function->kind == ITEM_KERNEL)
        return 1 + is_standard_name(function->name);
    if (is_standard_name(function->name))
        return text_is(function->name, "solve") ? 9 : 8;
    if (is_exported(exports, function))
        return function->launches ? 7 : 4;
    if (function->launches)
        return function->is_used ? 3 : 5 + code_has(code, function->head, "extern Tensor");
    return code_has(code, function->head, "Tensor") && !function->is_used;
}

static Choice choose(const EntryRequest *request, ItemKind kind) {
    const Outline *outline = request->outline;
    Exports exports = exports_of(request->arena, &outline->code);
    Choice choice = {0};
    size_t tried = 0;
    for (size_t i = outline->count; i-- > 0 && tried < MOST_CANDIDATES;) {
        const Item *function = &outline->items[i];
        if (function->kind != kind)
            continue;
        tried++;
        int merit = merit_of(&outline->code, &exports, function);
        Fit fit;
        if (merit == 0 || merit < choice.merit || !template_is_deduced(&outline->code, function) ||
            !fit_function(request->arena, &outline->code, function, request->task, request->pinned, &fit))
            continue;
        if (merit > choice.merit)
            choice = (Choice){.fit = fit, .merit = merit};
        else
            choice.rivals += !text_equals(function->name, choice.fit.function->name);
    }
    return choice;
}

/* Such a launcher expects the host's arrays, and is given the device's. */
static bool copies_from_host(const Code *code, const Item *function) {
    return code_has(code, function->body, "cudaMemcpyHostToDevice") &&
           code_has(code, function->body, "cudaMemcpyDeviceToHost");
}

static Entry call_launcher(const EntryRequest *request, const Choice *choice, Findings *findings) {
    Arena *arena = request->arena;
    const Code *code = &request->outline->code;
    const Fit *fit = &choice->fit;
    const Item *function = fit->function;
    const char *call = arena_format(arena, "%s(%s)", spell_function(arena, function),
                                    spell_arguments(arena, request->task, fit));
    SCOPED_BUFFER(statements);
    bool is_extension = fit->parameters.has_tensors;
    bool delivers =
        is_extension && (code_has(code, function->head, "Tensor") || code_has(code, function->head, "auto"));
    if (is_extension) {
        write_tensors(&statements, request->task, ARGUMENT_INPUT);
        write_tensors(&statements, request->task, ARGUMENT_OUTPUT);
    }
    buffer_format(&statements, delivers ? "KASSAY_DELIVER(%s);" : "%s;", call);
    bool is_standard = is_standard_name(function->name);
    if (is_standard && fit->is_reordered)
        findings_warning(findings, "wrong_signature", function->line, task_signature(arena, request->task),
                         "the parameters are not in the task's order, and were matched by name");
    return (Entry){
        .kind = is_extension  ? "extension"
                : is_standard ? "solve"
                              : "launcher",
        .name = arena_string(arena, function->name),
        .statements = arena_text(arena, buffer_text(&statements)),
        .is_guess =
            fit->is_guess || choice->rivals > 0 ||
            (!is_standard && !is_extension && (function->is_used || copies_from_host(code, function))),
    };
}

static const Item *standard_entry(const Outline *outline) {
    const Item *solve = outline_find(outline, ITEM_HOST_FUNCTION, text_of("solve"));
    return solve ? solve : outline_find(outline, ITEM_HOST_FUNCTION, text_of("solution"));
}

static const Item *last_launcher(const Outline *outline) {
    for (size_t i = outline->count; i-- > 0;)
        if (outline->items[i].kind == ITEM_HOST_FUNCTION && outline->items[i].launches)
            return &outline->items[i];
    return NULL;
}

static Entry report_misfit(const EntryRequest *request, const Item *function, Findings *findings) {
    const char *hint = arena_format(request->arena, "Define the entry as %s.",
                                    task_signature(request->arena, request->task));
    const char *task = request->task->name;
    const Outline *outline = request->outline;
    bool is_program = function && text_is(function->name, "main");
    if (is_program && outline_count(outline, ITEM_KERNEL) > 1)
        findings_unsupported(findings, GAP_FEATURE, function->line, hint,
                             "main launches several kernels, and no one of them takes the arguments of %s",
                             task);
    else if (function && !is_program)
        findings_error(findings, "wrong_signature", function->line, hint,
                       "the parameters of %.*s do not fit the task %s", TEXT_ARGS(function->name), task);
    else if (outline_count(outline, ITEM_KERNEL) == 0 && function == NULL)
        findings_error(findings, "no_launch", 0, hint, "the source has no kernel and no entry");
    else
        findings_error(findings, "wrong_signature", 0, hint,
                       "no launcher or kernel has parameters that fit the task %s", task);
    return (Entry){0};
}

/* As a product of square matrices does: the prompt may have asked for no more. */
static bool fits_one_shape(const EntryRequest *request) {
    Sizes equal;
    for (size_t i = 0; i < COUNT_OF(equal.of); i++)
        equal.of[i] = 1;
    EntryRequest pinned = *request;
    pinned.pinned = &equal;
    return choose(&pinned, ITEM_KERNEL).merit > 0 || choose(&pinned, ITEM_HOST_FUNCTION).merit > 0;
}

static Entry launch_kernel(const EntryRequest *request, Findings *findings) {
    Choice kernel = choose(request, ITEM_KERNEL);
    if (kernel.merit > 0 && request->launch)
        return launch_as_recorded(request, &kernel.fit, findings);
    Entry shown = launch_as_shown(request);
    if (shown.kind)
        return shown;
    if (kernel.merit > 0)
        return launch_as_inferred(request, &kernel.fit);
    if (fits_one_shape(request)) {
        findings_unsupported(
            findings, GAP_FEATURE, 0, "Pin the sizes with the record's `sizes`, or define solve.",
            "the code has fewer sizes than the task %s, and so serves only some of its shapes",
            request->task->name);
        return (Entry){0};
    }
    const Item *launcher = last_launcher(request->outline);
    for (size_t i = 0; i < request->outline->count && launcher == NULL; i++) {
        const Item *item = &request->outline->items[i];
        if (item->kind == ITEM_KERNEL && !template_is_deduced(&request->outline->code, item)) {
            findings_unsupported(findings, GAP_FEATURE, item->line, "Add a launcher.",
                                 "nothing shows the template arguments of %.*s", TEXT_ARGS(item->name));
            return (Entry){0};
        }
    }
    return report_misfit(request, launcher, findings);
}

/* A macro can define the entry where no outline sees it, and then the compiler is the judge. */
static bool hides_solve(const Outline *outline) {
    const Tokens *tokens = &outline->code.all;
    if (outline_find(outline, ITEM_KERNEL, text_of("solve")) ||
        outline_find(outline, ITEM_PROTOTYPE, text_of("solve")))
        return false;
    for (size_t i = 1; i < tokens->count; i++)
        if (token_is(&tokens->items[i], "solve") &&
            (token_is(&tokens->items[i - 1], "void") ||
             (i > 1 && names_find(&outline->code.macros, tokens->items[i - 2].text))))
            return true;
    return false;
}

Entry find_entry(const EntryRequest *request, Findings *findings) {
    const Item *standard = standard_entry(request->outline);
    Choice launcher = choose(request, ITEM_HOST_FUNCTION);
    if (standard && (launcher.merit == 0 || !is_standard_name(launcher.fit.function->name)))
        return report_misfit(request, standard, findings);
    if (standard == NULL && hides_solve(request->outline))
        return (Entry){.kind = "solve",
                       .name = "solve",
                       .statements = text_of(spell_task_call(request->arena, request->task, "solve", NULL))};
    if (launcher.merit > 0)
        return call_launcher(request, &launcher, findings);
    return launch_kernel(request, findings);
}

Entry entry_of_main(const Outline *outline) {
    const Item *main = outline_find(outline, ITEM_HOST_FUNCTION, text_of("main"));
    if (main == NULL)
        return (Entry){0};
    bool takes_arguments = code_has(&outline->code, main->parameters, ",");
    Text statements =
        takes_arguments ? asset_text("kernels/entries/main_with_arguments.inc") : text_of("::main();");
    return (Entry){.kind = "main", .name = "main", .statements = statements};
}
