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
    int merit;             /* 0 when nothing fits. */
    size_t rivals;         /* Others of the same merit. */
    const Item *near_miss; /* It takes the task's arrays, and other numbers than the task has. */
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
        if (merit == 0 || merit < choice.merit || !template_is_deduced(&outline->code, function))
            continue;
        Fit fit;
        bool fits =
            fit_function(request->arena, &outline->code, function, request->task, request->pinned, &fit);
        if (fits && merit > choice.merit)
            choice = (Choice){.fit = fit, .merit = merit};
        else if (fits)
            choice.rivals += !text_equals(function->name, choice.fit.function->name);
        else if (fit.takes_buffers && choice.near_miss == NULL)
            choice.near_miss = function;
    }
    return choice;
}

/* Such a launcher expects the host's arrays, and is given the device's. */
static bool copies_from_host(const Code *code, const Item *function) {
    return code_has(code, function->body, "cudaMemcpyHostToDevice") &&
           code_has(code, function->body, "cudaMemcpyDeviceToHost");
}

bool wants_matrix(const EntryRequest *request, Span code) {
    for (size_t i = 0; i < request->task->argument_count; i++)
        if (request->task->arguments[i].rank > 1)
            return false;
    for (size_t i = code.first; i + 4 < code.end; i++) {
        const Token *token = &request->outline->code.tokens[i];
        if (!token_is(token - 1, ".") || !token_is(token + 1, "("))
            continue;
        if ((token_is(token, "size") && token_is(token + 2, "1")) ||
            (token_is_any(token, "dim ndimension") && token_is_any(token + 3, "== != >= <") &&
             token_is(token + 4, "2")))
            return true;
    }
    return false;
}

static void write_reshaping(Buffer *statements, const EntryRequest *request) {
    for (size_t i = 0; i < request->task->argument_count; i++) {
        const char *tensor = spell_tensor(request->arena, i);
        if (request->task->arguments[i].rank == 1)
            buffer_format(statements, "%s = KASSAY_RESHAPE(%s, {1, -1});\n", tensor, tensor);
    }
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
    bool is_reshaped = is_extension && wants_matrix(request, function->body);
    if (is_reshaped)
        write_reshaping(&statements, request);
    buffer_format(&statements, delivers ? "KASSAY_DELIVER(%s);" : "%s;", call);
    bool is_standard = is_standard_name(function->name);
    if (is_standard && fit->is_reordered)
        findings_warning(findings, "wrong_signature", function->line, task_signature(arena, request->task),
                         "the parameters' names are not in the task's order, and they were matched by %s",
                         text_is(function->name, "solve") ? "position" : "name");
    return (Entry){
        .kind = is_extension  ? "extension"
                : is_standard ? "solve"
                              : "launcher",
        .name = arena_string(arena, function->name),
        .statements = arena_text(arena, buffer_text(&statements)),
        .is_guess =
            fit->is_guess || choice->rivals > 0 || is_reshaped ||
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

static bool hides_kernels(const Outline *outline) {
    size_t count = 0;
    for (size_t i = 0; i < outline->code.all.count; i++)
        count += token_is(&outline->code.all.items[i], "__global__");
    return count > 0 && outline_count(outline, ITEM_KERNEL) == 0;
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
    else if (function == NULL && hides_kernels(outline))
        findings_unsupported(findings, GAP_FEATURE, 0, hint, "no entry was found; a macro may hide it");
    else if (outline_count(outline, ITEM_KERNEL) == 0 && function == NULL)
        findings_error(findings, "no_launch", 0, hint, "the source has no kernel and no entry");
    else
        findings_error(findings, "wrong_signature", 0, hint,
                       "no launcher or kernel has parameters that fit the task %s", task);
    return (Entry){0};
}

/* The prompt may have asked for just this: square matrices, one fixed size, or a slope as a parameter. */
static Entry report_near_miss(const EntryRequest *request, const Item *function, Findings *findings) {
    findings_unsupported(findings, GAP_FEATURE, function->line,
                         "Define solve with the task's signature, so that it serves every size.",
                         "%.*s takes the arrays of the task %s, but not its sizes and constants",
                         TEXT_ARGS(function->name), request->task->name);
    return (Entry){0};
}

static const Item *first_open_template(const Outline *outline) {
    for (size_t i = 0; i < outline->count; i++)
        if (outline->items[i].kind == ITEM_KERNEL && !template_is_deduced(&outline->code, &outline->items[i]))
            return &outline->items[i];
    return NULL;
}

/* A geometry of ours never stands in for a launcher's, whose faults it would hide. */
static Entry launch_kernel(const EntryRequest *request, const Item *near_miss, Findings *findings) {
    Choice kernel = choose(request, ITEM_KERNEL);
    if (kernel.merit > 0 && request->launch)
        return launch_as_recorded(request, &kernel.fit, findings);
    Entry shown = launch_as_shown(request);
    if (shown.kind)
        return shown;
    const Item *launcher = last_launcher(request->outline);
    bool is_bare = launcher == NULL || (text_is(launcher->name, "main") && near_miss == NULL);
    if (kernel.merit > 0 && is_bare)
        return launch_as_inferred(request, &kernel.fit);
    if (near_miss || (is_bare && kernel.near_miss))
        return report_near_miss(request, near_miss ? near_miss : kernel.near_miss, findings);
    const Item *template = is_bare ? first_open_template(request->outline) : NULL;
    if (template == NULL)
        return report_misfit(request, launcher, findings);
    findings_unsupported(findings, GAP_FEATURE, template->line, "Add a launcher.",
                         "nothing shows the template arguments of %.*s", TEXT_ARGS(template->name));
    return (Entry){0};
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
    if (request->task->decompiles && outline_count(request->outline, ITEM_KERNEL) > 0)
        return launch_as_decompiled(request, findings);
    const Item *standard = standard_entry(request->outline);
    Choice launcher = choose(request, ITEM_HOST_FUNCTION);
    if (standard && (launcher.merit == 0 || !is_standard_name(launcher.fit.function->name)))
        return report_misfit(request, standard, findings);
    if (standard == NULL && hides_solve(request->outline))
        return (Entry){.kind = "solve",
                       .name = "solve",
                       .statements = text_of(spell_task_call(request->arena, request->task, "solve"))};
    if (launcher.merit > 0)
        return call_launcher(request, &launcher, findings);
    return launch_kernel(request, launcher.near_miss, findings);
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
