/* Runs a launcher: one lane, whose stack is a region so that the server of its calls can reach it. */
#include <assert.h>

#include "validator/simt/run/machine.h"
#include "validator/simt/watch/report.h"

enum {
    HOST_STACK_BYTES = 64 * 1024 * 1024
};

static void pass_arguments(Machine *machine, const PtxFunction *function, const uint64_t *arguments,
                           size_t count) {
    for (size_t i = 0; i < function->parameter_count && i < count; i++) {
        const PtxVariable *parameter = function->parameters[i];
        uint64_t address = machine->stack_address + simt_variable_address(machine->program, parameter);
        size_t size = parameter->size < sizeof *arguments ? parameter->size : sizeof *arguments;
        if (!simt_write(machine->memory, address, &arguments[i], size))
            fail_out_of_memory(machine);
    }
}

/* Apart from its caller, so that what a halt leaves in the machine is well defined. */
__attribute__((noinline)) static void run_launcher(Machine *machine, const PtxFunction *function,
                                                   const uint64_t *arguments, size_t argument_count) {
    if (setjmp(machine->halt) != 0)
        return;
    if (machine->stack_address == 0)
        fail_out_of_memory(machine);
    if (!function->is_defined || function->is_kernel)
        fail_unsupported(machine, GAP_FEATURE, 0, "%s is not a host function that the source defines.",
                         function->name);
    Warp *warp = machine->block->warps[0];
    warp_start(machine, warp, function, lane_bit(0));
    pass_arguments(machine, function, arguments, argument_count);
    Stall stall = {0};
    for (warp_run(machine, warp); warp->live != 0; warp_run(machine, warp))
        if (is_endless(machine, &stall, machine->block))
            fail_endless(machine, &stall);
}

/* The last call's stack serves again, since its pages are there already. A call within a call gets its own.
 */
static uint64_t take_stack(Machine *machine) {
    uint64_t stack = machine->workspace->host_stack;
    machine->workspace->host_stack = 0;
    if (region_holding(machine->memory, stack, HOST_STACK_BYTES))
        return stack;
    stack = simt_allocate(machine->memory, &(SimtRegion){.name = "the stack", .size = HOST_STACK_BYTES});
    SimtProgram *program = machine->program;
    *ARENA_PUSH(&program->arena, program->regions, program->region_count) = stack;
    return stack;
}

SimtStatus simt_call(SimtProgram *program, const PtxFunction *function, const uint64_t *arguments,
                     size_t argument_count, const SimtHost *host, uint64_t *steps, Findings *findings) {
    assert(program->is_host);
    Warp warp = {0};
    Block block = {.warps = {&warp}, .live_warps = 1};
    Machine machine;
    machine_begin(&machine, program, *steps, findings);
    machine.host = host;
    machine.width = 1;
    machine.block = &block;
    machine.stack_address = take_stack(&machine);
    run_launcher(&machine, function, arguments, argument_count);
    warp_abandon(&warp);
    machine.workspace->host_stack = machine.stack_address;
    *steps = machine.steps;
    return machine.status;
}
