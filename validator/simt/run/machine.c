#include "validator/simt/run/machine.h"

#include <string.h>

#include "validator/simt/watch/report.h"

enum {
    DEEPEST_CALL = 20000,
    LARGEST_THREAD_STACK = 512 * 1024,
    STACK_ALIGNMENT = 32,
    BYTES_CLEARED_IN_A_STEP = 1024,
};

static Workspace *workspace_new(SimtProgram *program) {
    Workspace *workspace = ARENA_NEW(&program->arena, Workspace);
    workspace->scratch = program_new_rows(program, SCRATCH_ROWS);
    workspace->spare_inputs = program_new_rows(program, MOST_OPERANDS);
    workspace->spare_outputs = program_new_rows(program, MOST_OPERANDS);
    for (size_t axis = 0; axis < 3; axis++)
        workspace->thread_ids[axis] = program_new_rows(program, MOST_WARPS);
    return workspace;
}

void machine_begin(Machine *machine, SimtProgram *program, uint64_t steps, Findings *findings) {
    if (program->workspace == NULL)
        program->workspace = workspace_new(program);
    *machine = (Machine){
        .banks[BANK_SCRATCH] = program->workspace->scratch,
        .width = WARP_LANES,
        .program = program,
        .memory = program->memory,
        .workspace = program->workspace,
        .findings = findings,
        .stack_address = LOCAL_WINDOW,
        .steps = steps,
        .first_steps = steps,
    };
}

void machine_halt(Machine *machine, SimtStatus status) {
    machine->status = status;
    longjmp(machine->halt, 1);
}

void machine_spend(Machine *machine, uint64_t steps) {
    if (machine->steps < steps) {
        machine->steps = 0;
        machine_halt(machine, SIMT_OUT_OF_STEPS);
    }
    machine->steps -= steps;
}

static void charge(Machine *machine, uint64_t bytes) {
    if (!memory_charge(machine->memory, bytes))
        fail_out_of_memory(machine);
    machine->program->charged += bytes;
}

void *machine_allocate(Machine *machine, size_t count, size_t item_size) {
    charge(machine, count * item_size);
    return arena_new(&machine->program->arena, count, item_size);
}

void *machine_grow(Machine *machine, void *items, size_t *capacity, size_t item_size) {
    size_t larger = *capacity ? 2 * *capacity : 16;
    void *grown = machine_allocate(machine, larger, item_size);
    if (*capacity > 0)
        memcpy(grown, items, *capacity * item_size);
    *capacity = larger;
    return grown;
}

static void grow_stack(Machine *machine, Warp *warp, uint64_t needed) {
    uint64_t old_capacity = warp->stack_capacity, capacity = old_capacity ? old_capacity : STACK_ALIGNMENT;
    while (capacity < needed)
        capacity *= 2;
    uint8_t *stack = machine_allocate(machine, 2 * WARP_LANES, capacity);
    for (size_t part = 0; old_capacity > 0 && part < 2 * WARP_LANES; part++)
        memcpy(stack + part * capacity, warp->stack + part * old_capacity, old_capacity);
    warp->stack = stack;
    warp->stack_capacity = capacity;
}

void frame_extend(Machine *machine, Frame *frame, uint64_t bytes) {
    uint64_t limit =
        machine->host ? region_near(machine->memory, machine->stack_address)->size : LARGEST_THREAD_STACK;
    uint64_t start = frame->stack_end;
    if (start > limit || bytes > limit - start)
        fail_unsupported(machine, GAP_LIMIT, 0, "A thread needs more than %d KiB of stack.",
                         (int)(limit / 1024));
    frame->stack_end += bytes;
    if (machine->host || bytes == 0)
        return;
    Warp *warp = machine->warp;
    if (frame->stack_end > warp->stack_capacity)
        grow_stack(machine, warp, frame->stack_end);
    machine_spend(machine, bytes * lane_count(frame->lanes) / BYTES_CLEARED_IN_A_STEP);
    FOR_EACH_LANE (lane, machine->lanes) {
        memset(stack_of(warp, lane) + start, SIMT_POISON, bytes);
        memset(stack_of(warp, lane) + warp->stack_capacity + start, MARK_UNWRITTEN, bytes);
    }
}

static Frame *take_frame(Machine *machine, Code *code) {
    Frame *frame = code->spare_frames;
    if (frame) {
        code->spare_frames = frame->next_spare;
        memset(frame->taints, 0, code->frame_rows * sizeof(Taint));
        return frame;
    }
    charge(machine, code->frame_rows * sizeof(Row));
    frame = machine_allocate(machine, 1, sizeof *frame);
    frame->code = code;
    frame->rows = program_new_rows(machine->program, code->frame_rows);
    frame->taints = machine_allocate(machine, code->frame_rows, sizeof(Taint));
    return frame;
}

Frame *frame_new(Machine *machine, const PtxFunction *function, Frame *caller, Lanes lanes) {
    if (caller && caller->depth == DEEPEST_CALL)
        fail_unsupported(machine, GAP_LIMIT, 0, "Calls are nested more than %d deep.", DEEPEST_CALL);
    Frame *frame = take_frame(machine, program_code(machine->program, function));
    frame->lanes = lanes;
    frame->caller = caller;
    frame->call_site = machine->segment;
    frame->depth = caller ? caller->depth + 1 : 0;
    frame->stack_start =
        caller ? (caller->stack_end + STACK_ALIGNMENT - 1) / STACK_ALIGNMENT * STACK_ALIGNMENT : 0;
    frame->stack_end = frame->stack_start;
    frame_extend(machine, frame, frame->code->frame_bytes);
    return frame;
}

void frame_leave(Frame *frame, Lanes lanes) {
    frame->lanes &= ~lanes;
    if (frame->lanes != 0)
        return;
    frame->next_spare = frame->code->spare_frames;
    frame->code->spare_frames = frame;
}
