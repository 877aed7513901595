/* The compiler packs a function's local arrays into one variable, and takes each one's address by adding its
 * offset to %SP or %SPL. Those additions give the arrays' bounds. Each is made to add its array's number to
 * the high bits too, so that every pointer into the stack remembers which array it came from. */
#include <stdlib.h>
#include <string.h>

#include "validator/simt/decode/decoder.h"

static const PtxVariable *depot_of(const PtxFunction *function) {
    for (size_t i = 0; i < function->variable_count; i++)
        if (function->variables[i]->space == PTX_LOCAL &&
            text_starts_with(text_of(function->variables[i]->name), "__local_depot"))
            return function->variables[i];
    return NULL;
}

static bool takes_array_address(const PtxFunction *function, const PtxInstruction *instruction, size_t size) {
    const PtxOperand *operands = instruction->operands;
    if (strcmp(instruction->mnemonic, "add.u64") != 0 || instruction->operand_count != 3 ||
        operands[1].kind != PTX_REGISTER || operands[2].kind != PTX_INTEGER || operands[2].bits >= size)
        return false;
    const char *base = function->registers[operands[1].index].name;
    return strcmp(base, "%SP") == 0 || strcmp(base, "%SPL") == 0;
}

static int compare_starts(const void *left, const void *right) {
    uint64_t first = *(const uint64_t *)left, second = *(const uint64_t *)right;
    return (first > second) - (first < second);
}

/* Sorted, each once. */
static size_t find_starts(Decoder *decoder, const PtxVariable *depot, uint64_t **starts) {
    const PtxFunction *function = decoder->function;
    size_t count = 0, distinct = 0;
    for (size_t i = 0; i < function->instruction_count; i++)
        if (takes_array_address(function, &function->instructions[i], depot->size))
            *ARENA_PUSH(decoder->scratch, *starts, count) = function->instructions[i].operands[2].bits;
    if (count > 0)
        qsort(*starts, count, sizeof **starts, compare_starts);
    for (size_t i = 0; i < count; i++)
        if (distinct == 0 || (*starts)[i] != (*starts)[distinct - 1])
            (*starts)[distinct++] = (*starts)[i];
    return distinct;
}

const PtxInstruction *number_local_arrays(Decoder *decoder) {
    SimtProgram *program = decoder->program;
    const PtxFunction *function = decoder->function;
    const PtxVariable *depot = program->is_host ? NULL : depot_of(function);
    uint64_t *starts = NULL;
    size_t count = depot ? find_starts(decoder, depot, &starts) : 0, first = program->local_array_count;
    if (count < 2 || first + count >= MOST_LOCAL_ARRAYS)
        return function->instructions;
    for (size_t i = 0; i < count; i++)
        *ARENA_PUSH(decoder->arena, program->local_arrays, program->local_array_count) =
            (LocalArray){function, simt_variable_address(program, depot) + starts[i],
                         (i + 1 < count ? starts[i + 1] : depot->size) - starts[i]};
    PtxInstruction *numbered = ARENA_ARRAY(decoder->arena, PtxInstruction, function->instruction_count);
    memcpy(numbered, function->instructions, function->instruction_count * sizeof *numbered);
    for (PtxInstruction *add = numbered; add < numbered + function->instruction_count; add++) {
        if (!takes_array_address(function, add, depot->size))
            continue;
        const uint64_t *start =
            bsearch(&add->operands[2].bits, starts, count, sizeof *starts, compare_starts);
        add->operands =
            memcpy(ARENA_ARRAY(decoder->arena, PtxOperand, 3), add->operands, 3 * sizeof(PtxOperand));
        add->operands[2].bits += (uint64_t)(first + (size_t)(start - starts) + 1) << LOCAL_ARRAY_SHIFT;
    }
    return numbered;
}
