/* Questions about a parsed module. */
#include "validator/ptx/ptx.h"

#include <string.h>

const PtxFunction *ptx_find_function(const PtxModule *module, const char *name) {
    for (size_t i = 0; i < module->function_count; i++) {
        const PtxFunction *function = module->functions[i];
        if (strcmp(function->name, name) == 0)
            return function->aliased ? function->aliased : function;
    }
    return NULL;
}

bool ptx_has_modifier(const PtxInstruction *instruction, const char *modifier) {
    for (size_t i = 0; i < instruction->modifier_count; i++)
        if (strcmp(instruction->modifiers[i], modifier) == 0)
            return true;
    return false;
}

size_t ptx_parameter_offset(const PtxFunction *kernel, size_t parameter) {
    size_t offset = 0;
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const PtxVariable *variable = kernel->parameters[i];
        offset = (offset + variable->alignment - 1) & ~(variable->alignment - 1);
        if (i == parameter)
            break;
        offset += variable->size;
    }
    return offset;
}

uint64_t ptx_constant_bits(const PtxOperand *constant, bool is_float, int bits) {
    union {
        uint64_t bits;
        float single;
        double real;
    } from = {constant->bits}, to = {0};
    bool is_integer = constant->kind == PTX_INTEGER;
    if (bits == 32 && (constant->kind == PTX_FLOAT64 || (is_float && is_integer)))
        to.single = is_integer ? (float)(int64_t)from.bits : (float)from.real;
    else if (bits == 64 && is_float && is_integer)
        to.real = (double)(int64_t)from.bits;
    else
        to = from;
    return to.bits;
}

bool ptx_has_opcode(const PtxFunction *function, const char *opcode) {
    for (size_t i = 0; i < function->instruction_count; i++)
        if (strcmp(function->instructions[i].opcode, opcode) == 0)
            return true;
    return false;
}

static bool is_atomic(const PtxInstruction *instruction) {
    Text opcode = text_of(instruction->opcode);
    return text_is(opcode, "atom") || text_is(opcode, "red") || text_is(opcode, "sured") ||
           (text_is(opcode, "cp") && ptx_has_modifier(instruction, "reduce")) ||
           (text_is(opcode, "multimem") && ptx_has_modifier(instruction, "red"));
}

bool ptx_has_atomics(const PtxModule *module) {
    for (size_t i = 0; i < module->function_count; i++)
        for (size_t j = 0; j < module->functions[i]->instruction_count; j++)
            if (is_atomic(&module->functions[i]->instructions[j]))
                return true;
    return false;
}
