#include "validator/simt/program.h"

#include <stdlib.h>
#include <string.h>

#include "validator/simt/decode/decoder.h"

enum {
    FUNCTION_SPACING = 16,
    FRAME_ALIGNMENT = 256,
    LARGEST_FRAME = 1 << 30,
};

bool variable_is_in_frame(const PtxVariable *variable) {
    if (variable->owner == NULL)
        return false;
    if (variable->space != PTX_PARAM)
        return variable->space == PTX_LOCAL;
    const PtxFunction *owner = variable->owner;
    size_t index = variable->index - owner->result_count;
    return !(owner->is_kernel && index < owner->parameter_count && owner->parameters[index] == variable);
}

const PtxVariable *variadic_parameter(const PtxFunction *function) {
    const PtxVariable *last =
        function->parameter_count ? function->parameters[function->parameter_count - 1] : NULL;
    return last && last->size == 0 && function->is_defined && !function->is_kernel ? last : NULL;
}

uint64_t function_address(const PtxFunction *function) {
    return FUNCTION_WINDOW + function->index * FUNCTION_SPACING;
}

Code *program_code(SimtProgram *program, const PtxFunction *function) {
    FunctionState *state = &program->functions[function->index];
    if (state->code == NULL)
        state->code = decode_function(program, function);
    return state->code;
}

Row *program_new_rows(SimtProgram *program, size_t count) {
    char *bytes = arena_new(&program->arena, count * sizeof(Row) + _Alignof(Row), 1);
    return (Row *)(bytes + -(uintptr_t)bytes % _Alignof(Row));
}

static void fill_variable(void *context, uint64_t offset, void *bytes, size_t size) {
    const PtxVariable *variable = context;
    Text known = text_slice(variable->initial, offset, offset + size);
    memset(bytes, 0, size);
    if (known.size > 0)
        memcpy(bytes, known.data, known.size);
}

static bool place_in_region(SimtProgram *program, const PtxVariable *variable, uint64_t *address,
                            Error *error) {
    SimtRegion region = {
        .name = ptx_plain_name(&program->arena, variable->name),
        .size = variable->size,
        .read_only = variable->space == PTX_CONST,
        .fill = fill_variable,
        .fill_context = (void *)variable,
    };
    *address = simt_allocate(program->memory, &region);
    if (*address == 0)
        return error_set(error, "there is no room for the %zu bytes of %s", variable->size, region.name);
    region_near(program->memory, *address)->owner = variable;
    *ARENA_PUSH(&program->arena, program->regions, program->region_count) = *address;
    return true;
}

static bool place(SimtProgram *program, const PtxVariable *variable, uint64_t *address, Error *error) {
    if (variable->space != PTX_SHARED)
        return place_in_region(program, variable, address, error);
    if (variable->is_extern) {
        program->shared_variables[DYNAMIC_SHARED_SLOT] = variable;
        *address = shared_slot_address(DYNAMIC_SHARED_SLOT);
        return true;
    }
    if (program->is_host)
        return true;
    if (program->shared_slot_count == MOST_SHARED_SLOTS)
        return error_set(error, "the module has more than %d shared variables", MOST_SHARED_SLOTS);
    *address = shared_slot_address(program->shared_slot_count);
    *ARENA_PUSH(&program->arena, program->shared_variables, program->shared_slot_count) = variable;
    return true;
}

static void extend_frame(FunctionState *state, const PtxFunction *function, PtxSpace space) {
    for (size_t i = 0; i < function->variable_count; i++) {
        const PtxVariable *variable = function->variables[i];
        if (variable->space != space || !variable_is_in_frame(variable))
            continue;
        uint64_t alignment = variable->alignment < FRAME_ALIGNMENT ? variable->alignment : FRAME_ALIGNMENT;
        /* Arrays are cast to vectors on the strength of where ptxas happens to put them. */
        if (alignment < 16)
            alignment = 16;
        state->places[i] = (state->frame_bytes + alignment - 1) / alignment * alignment;
        state->frame_bytes =
            state->places[i] + (variable->size < LARGEST_FRAME ? variable->size : LARGEST_FRAME);
    }
}

static bool place_owned(SimtProgram *program, const PtxFunction *function, Error *error) {
    FunctionState *state = &program->functions[function->index];
    state->places = ARENA_ARRAY(&program->arena, uint64_t, function->variable_count);
    /* Local arrays come last, so that running past them leaves the stack. */
    extend_frame(state, function, PTX_PARAM);
    extend_frame(state, function, PTX_LOCAL);
    const PtxVariable *rest = variadic_parameter(function);
    if (rest)
        state->places[rest->index] = state->frame_bytes = (state->frame_bytes + 15) / 16 * 16;
    size_t parameter = 0;
    for (size_t i = 0; i < function->variable_count; i++) {
        const PtxVariable *variable = function->variables[i];
        if (variable_is_in_frame(variable))
            continue;
        if (variable->space == PTX_PARAM)
            state->places[i] = PARAMETER_WINDOW + ptx_parameter_offset(function, parameter++);
        else if (!place(program, variable, &state->places[i], error))
            return false;
    }
    return true;
}

static bool relocate(SimtProgram *program, const PtxVariable *variable, Error *error) {
    for (size_t i = 0; i < variable->relocation_count; i++) {
        const PtxRelocation *relocation = &variable->relocations[i];
        uint64_t value = relocation->function ? function_address(relocation->function)
                                              : simt_variable_address(program, relocation->variable);
        value += (uint64_t)relocation->addend;
        uint64_t address = simt_variable_address(program, variable) + relocation->offset;
        if (!simt_write(program->memory, address, &value, sizeof value))
            return error_set(error, "there is no room for the value of %s", variable->name);
    }
    return true;
}

static bool place_all(SimtProgram *program, Error *error) {
    const PtxModule *module = program->module;
    for (size_t i = 0; i < module->variable_count; i++)
        if (!place(program, module->variables[i], &program->addresses[i], error))
            return false;
    for (size_t i = 0; i < module->function_count; i++)
        if (!place_owned(program, module->functions[i], error))
            return false;
    for (size_t i = 0; i < program->region_count; i++)
        if (!relocate(program, region_near(program->memory, program->regions[i])->owner, error))
            return false;
    return true;
}

SimtProgram *simt_program_new(const PtxModule *module, SimtMemory *memory, Error *error) {
    SimtProgram *program = memory_new(1, sizeof *program);
    program->module = module;
    program->memory = memory;
    program->is_host = memory->kind == SIMT_HOST_MEMORY;
    program->addresses = ARENA_ARRAY(&program->arena, uint64_t, module->variable_count);
    program->functions = ARENA_ARRAY(&program->arena, FunctionState, module->function_count);
    while (program->shared_slot_count < FIRST_STATIC_SHARED_SLOT)
        *ARENA_PUSH(&program->arena, program->shared_variables, program->shared_slot_count) = NULL;
    if (place_all(program, error))
        return program;
    simt_program_free(program);
    return NULL;
}

void simt_program_free(SimtProgram *program) {
    if (program == NULL)
        return;
    for (size_t i = 0; i < program->region_count; i++)
        simt_release(program->memory, program->regions[i]);
    for (size_t i = 0; i < program->heap_block_count; i++) {
        const Region *region = region_near(program->memory, program->heap_blocks[i]);
        if (region && region->heap == program)
            simt_release(program->memory, region->address);
    }
    program->memory->used -= program->charged;
    arena_free(&program->arena);
    free(program);
}

uint64_t simt_variable_address(const SimtProgram *program, const PtxVariable *variable) {
    if (variable->owner)
        return program->functions[variable->owner->index].places[variable->index];
    return program->addresses[variable->index];
}

const PtxVariable *simt_variable_at(const SimtProgram *program, uint64_t address, uint64_t *offset) {
    const Region *region = region_near(program->memory, address);
    if (region == NULL || region->owner == NULL)
        return NULL;
    *offset = address - region->address;
    return *offset == 0 || *offset < region->size ? region->owner : NULL;
}

const PtxFunction *simt_function_at(const SimtProgram *program, uint64_t address) {
    uint64_t index = (address - FUNCTION_WINDOW) / FUNCTION_SPACING;
    if (address % FUNCTION_SPACING != 0 || index >= program->module->function_count)
        return NULL;
    return program->module->functions[index];
}
