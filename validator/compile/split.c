/* Each part is the original text, less the functions and variables that its roots do not reach. */
#include "validator/compile/split.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "kernels/include/kassay_entry.h"

typedef struct {
    const PtxModule *module;
    bool enters_kernels;
    bool *has_function, *has_variable;
    int *first_use_lines; /* For each function, the line that led to it. */
    /* Reached, and not yet searched. */
    const PtxFunction **functions;
    const PtxVariable **variables;
    size_t function_count, variable_count;
} Reach;

/* A definition's place in the text. */
typedef struct {
    Text text;
    bool is_kept;
    const PtxFunction *emptied; /* A kernel that loses its body. */
} Piece;

static Reach reach_new(Arena *arena, const PtxModule *module, bool enters_kernels) {
    return (Reach){
        .module = module,
        .enters_kernels = enters_kernels,
        .has_function = ARENA_ARRAY(arena, bool, module->function_count),
        .has_variable = ARENA_ARRAY(arena, bool, module->variable_count),
        .first_use_lines = ARENA_ARRAY(arena, int, module->function_count),
        .functions = ARENA_ARRAY(arena, const PtxFunction *, module->function_count),
        .variables = ARENA_ARRAY(arena, const PtxVariable *, module->variable_count),
    };
}

static void reach_function(Reach *reach, const PtxFunction *function, int line) {
    if (!function || reach->has_function[function->index])
        return;
    reach->has_function[function->index] = true;
    reach->first_use_lines[function->index] = line;
    if (reach->enters_kernels || !function->is_kernel)
        reach->functions[reach->function_count++] = function;
}

static void reach_variable(Reach *reach, const PtxVariable *variable) {
    if (!variable || variable->owner || reach->has_variable[variable->index])
        return;
    reach->has_variable[variable->index] = true;
    reach->variables[reach->variable_count++] = variable;
}

/* The parser bounds the depth of operands. */
static void reach_operands(Reach *reach, const PtxOperand *operands, size_t count, int line) {
    for (size_t i = 0; i < count; i++) {
        reach_function(reach, operands[i].function, line);
        reach_variable(reach, operands[i].variable);
        reach_operands(reach, operands[i].items, operands[i].item_count, line);
    }
}

static void reach_all(Reach *reach) {
    while (reach->function_count > 0 || reach->variable_count > 0) {
        if (reach->variable_count > 0) {
            const PtxVariable *variable = reach->variables[--reach->variable_count];
            for (size_t i = 0; i < variable->relocation_count; i++) {
                reach_function(reach, variable->relocations[i].function, 0);
                reach_variable(reach, variable->relocations[i].variable);
            }
            continue;
        }
        const PtxFunction *function = reach->functions[--reach->function_count];
        for (size_t i = 0; i < function->instruction_count; i++) {
            const PtxInstruction *instruction = &function->instructions[i];
            int line = instruction->line ? instruction->line : reach->first_use_lines[function->index];
            reach_operands(reach, instruction->operands, instruction->operand_count, line);
        }
    }
}

static int compare_pieces(const void *left, const void *right) {
    const char *left_start = ((const Piece *)left)->text.data,
               *right_start = ((const Piece *)right)->text.data;
    return (left_start > right_start) - (left_start < right_start);
}

static Piece *find_pieces(Arena *arena, const Reach *reach, size_t *count) {
    const PtxModule *module = reach->module;
    Piece *pieces = ARENA_ARRAY(arena, Piece, module->function_count + module->variable_count);
    *count = 0;
    for (size_t i = 0; i < module->function_count; i++) {
        const PtxFunction *function = module->functions[i];
        if (function->is_defined)
            pieces[(*count)++] = (Piece){function->text, reach->has_function[i],
                                         function->is_kernel && !reach->enters_kernels ? function : NULL};
    }
    for (size_t i = 0; i < module->variable_count; i++)
        pieces[(*count)++] = (Piece){module->variables[i]->text, reach->has_variable[i], NULL};
    qsort(pieces, *count, sizeof *pieces, compare_pieces);
    return pieces;
}

/* The name in ".extern .func (.param .b32 result) NAME", or nothing when the line starts no prototype. */
static Text prototype_name(Text line) {
    if (!text_starts_with(line, ".") ||
        (text_find(line, 0, ".func ") == line.size && text_find(line, 0, ".entry ") == line.size))
        return (Text){0};
    size_t start = line.size;
    while (start > 0 && !isspace((unsigned char)line.data[start - 1]))
        start--;
    return text_slice(line, start, text_find(line, start, "("));
}

/* Copies what lies between definitions, less comments and the prototypes of functions that are left out. */
static void copy_between(Buffer *output, Text text, const json_t *kept_names) {
    bool is_skipping = false;
    Text line;
    while (text_next_line(&text, &line)) {
        Text name = prototype_name(line);
        is_skipping |= name.size > 0 && !json_object_getn(kept_names, name.data, name.size);
        if (!is_skipping && text_trim(line).size > 0 && !text_starts_with(text_trim(line), "//"))
            buffer_format(output, "%.*s\n", TEXT_ARGS(line));
        is_skipping &= !text_ends_with(line, ";");
    }
}

/* Its first line stays, which tells the source's own kernels from a header's. */
static void copy_emptied(Buffer *output, const PtxFunction *kernel) {
    Text head = text_slice(kernel->text, 0, text_find(kernel->text, 0, "{"));
    int line = kernel->instruction_count > 0 ? kernel->instructions[0].line : 0;
    buffer_format(output, "%.*s{\n\t.loc\t1 %d 0\n\tret;\n}\n", TEXT_ARGS(head), line);
}

static void copy_reached(Buffer *output, Text ptx, const Reach *reach) {
    SCOPED_ARENA(arena);
    json_t *kept_names = json_object();
    for (size_t i = 0; i < reach->module->function_count; i++)
        if (reach->has_function[i])
            json_object_set_new_nocheck(kept_names, reach->module->functions[i]->name, json_true());

    size_t count = 0, copied = 0;
    const Piece *pieces = find_pieces(&arena, reach, &count);
    for (size_t i = 0; i < count; i++) {
        Text text = pieces[i].text;
        size_t start = (size_t)(text.data - ptx.data);
        if (start < copied)
            continue;
        copy_between(output, text_slice(ptx, copied, start), kept_names);
        if (pieces[i].is_kept && pieces[i].emptied)
            copy_emptied(output, pieces[i].emptied);
        else if (pieces[i].is_kept)
            buffer_format(output, "%.*s\n", TEXT_ARGS(text));
        copied = start + text.size;
    }
    copy_between(output, text_slice(ptx, copied, ptx.size), kept_names);
    json_decref(kept_names);
}

Text split_host_ptx(Arena *arena, Text ptx, const PtxModule *module) {
    Reach reach = reach_new(arena, module, false);
    reach_function(&reach, ptx_find_function(module, KASSAY_ENTRY_SYMBOL), 0);
    reach_all(&reach);
    SCOPED_BUFFER(output);
    copy_reached(&output, ptx, &reach);
    return arena_text(arena, buffer_text(&output));
}

Text split_outline_ptx(Arena *arena, Text ptx, const PtxModule *module) {
    Reach reach = reach_new(arena, module, false);
    for (size_t i = 0; i < module->function_count; i++)
        if (module->functions[i]->is_kernel)
            reach_function(&reach, module->functions[i], 0);
    for (size_t i = 0; i < module->variable_count; i++)
        reach_variable(&reach, module->variables[i]);
    reach_all(&reach);
    SCOPED_BUFFER(output);
    copy_reached(&output, ptx, &reach);
    return arena_text(arena, buffer_text(&output));
}

/* ptxas supplies a few functions, and refuses the undefined ones that are not named here. */
static void check_external_call(Arena *arena, const PtxFunction *function, int line, Findings *findings) {
    Text name = text_of(function->name);
    if (text_starts_with(name, "__cudaCDP") || text_is(name, "cudaGraphLaunch"))
        findings_unsupported(findings, GAP_FEATURE, line,
                             "Launch every kernel, and call the runtime, from host code.",
                             "device code launches a kernel or calls the CUDA runtime (dynamic parallelism)");
    else if (text_starts_with(name, "cudaCG") || text_starts_with(name, "cudaGraph") ||
             text_is(name, "__kassay_unsupported"))
        findings_unsupported(findings, GAP_FEATURE, line, NULL, "device code calls %s, which kassay lacks",
                             function->name);
    else if (text_starts_with(name, "__kassay_") || text_starts_with(name, "cuda"))
        findings_error(findings, "compile_error", line, "Do this in the launcher.",
                       "device code calls a function that only host code has (%s)",
                       text_starts_with(name, "__kassay_") ? function->name + strlen("__kassay_")
                                                           : ptx_plain_name(arena, function->name));
}

Text split_device_ptx(Arena *arena, Text ptx, const PtxModule *module, int register_limit,
                      Findings *findings) {
    Reach reach = reach_new(arena, module, true);
    for (size_t i = 0; i < module->function_count; i++)
        if (module->functions[i]->is_kernel && module->functions[i]->is_defined)
            reach_function(&reach, module->functions[i], 0);
    /* A launcher may copy to constant memory that no kernel reads. */
    for (size_t i = 0; i < module->variable_count; i++)
        if (module->variables[i]->space == PTX_CONST)
            reach_variable(&reach, module->variables[i]);
    reach_all(&reach);

    for (size_t i = 0; i < module->function_count; i++)
        if (reach.has_function[i] && !module->functions[i]->is_defined)
            check_external_call(arena, module->functions[i], reach.first_use_lines[i], findings);

    SCOPED_BUFFER(output);
    if (register_limit > 0)
        buffer_format(&output, PTX_REGISTER_LIMIT_COMMENT "%d\n", register_limit);
    copy_reached(&output, ptx, &reach);
    return arena_text(arena, buffer_text(&output));
}
