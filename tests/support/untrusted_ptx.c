#include "tests/support/untrusted_ptx.h"

#include <assert.h>
#include <string.h>

#include "validator/simt/simt.h"

enum {
    MEMORY_LIMIT = 32 << 20,
    STEP_LIMIT = 5000,
    DATA_BYTES = 4096,
    MOST_PARAMETERS = 8,
};

static void check_operand(const PtxFunction *function, const PtxOperand *operand) {
    assert(operand->kind != PTX_REGISTER || operand->index < function->register_count);
    assert(operand->kind != PTX_LABEL || operand->index <= function->instruction_count);
    assert(operand->kind != PTX_ADDRESS || operand->item_count > 0);
    if (operand->kind == PTX_VARIABLE && operand->variable->owner)
        assert(function->variables[operand->variable->index] == operand->variable);
    for (size_t i = 0; i < operand->item_count; i++)
        check_operand(function, &operand->items[i]);
}

static void check_function(Arena *arena, const PtxFunction *function) {
    assert(strlen(ptx_plain_name(arena, function->name)) > 0);
    for (size_t i = 0; i < function->instruction_count; i++) {
        const PtxInstruction *instruction = &function->instructions[i];
        for (size_t j = 0; j < instruction->operand_count; j++)
            check_operand(function, &instruction->operands[j]);
        AluOp op;
        if (alu_decode(arena, function, instruction, &op))
            assert(op.run && op.output_count <= ALU_MOST_OUTPUTS && op.input_count <= ALU_MOST_INPUTS);
    }
}

bool untrusted_ptx_parse(Text text) {
    SCOPED_ARENA(arena);
    Error error = {0};
    const PtxModule *module = ptx_parse(&arena, text, &error);
    assert(module || error.message[0]);
    for (size_t i = 0; module && i < module->function_count; i++)
        check_function(&arena, module->functions[i]);
    for (size_t i = 0; module && i < module->variable_count; i++) {
        const PtxVariable *variable = module->variables[i];
        assert(variable->initial.size <= variable->size);
        for (size_t j = 0; j < variable->relocation_count; j++)
            assert(variable->relocations[j].offset + sizeof(uint64_t) <= variable->size);
    }
    return module != NULL;
}

/* Every parameter points to the same written bytes. */
static bool run_kernel(SimtProgram *program, const PtxFunction *kernel, uint64_t data) {
    SCOPED_ARENA(arena);
    uint64_t parameters[MOST_PARAMETERS], steps = STEP_LIMIT;
    size_t size = ptx_parameter_offset(kernel, kernel->parameter_count);
    for (size_t i = 0; i < MOST_PARAMETERS; i++)
        parameters[i] = data;
    if (size > sizeof parameters)
        return false;
    SimtLaunch launch = {kernel, {2, 1, 1}, {64, 1, 1}, 64, .parameters = {(const char *)parameters, size}};
    SimtCounters counters = {0};
    Findings findings = {.arena = &arena};
    SimtStatus status = simt_launch(program, &launch, &steps, &counters, &findings);
    assert(steps <= STEP_LIMIT);
    assert(status == SIMT_FINISHED || status == SIMT_OUT_OF_STEPS || findings_stop(&findings));
    return status == SIMT_FINISHED;
}

bool untrusted_ptx_run(Text text) {
    static const char zeros[DATA_BYTES];
    SCOPED_ARENA(arena);
    Error error;
    const PtxModule *module = ptx_parse(&arena, text, &error);
    if (module == NULL)
        return false;
    SimtMemory *memory = simt_memory_new(SIMT_DEVICE_MEMORY, MEMORY_LIMIT);
    uint64_t data = simt_allocate(memory, &(SimtRegion){.name = "data", .size = DATA_BYTES});
    simt_write(memory, data, zeros, DATA_BYTES);
    SimtProgram *program = simt_program_new(module, memory, &error);
    bool has_finished = false;
    for (size_t i = 0; program && i < module->function_count; i++)
        if (module->functions[i]->is_kernel && module->functions[i]->is_defined)
            has_finished |= run_kernel(program, module->functions[i], data);
    simt_program_free(program);
    simt_memory_free(memory);
    return has_finished;
}
