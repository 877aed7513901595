/* Calls and returns. Arguments and results live on the stack, in the caller's frame and then the callee's. */
#include <string.h>

#include "validator/simt/instructions/instructions.h"
#include "validator/simt/instructions/outside.h"
#include "validator/simt/watch/report.h"
#include "validator/simt/watch/taint.h"

enum {
    ALLOCA_ALIGNMENT = 256
};

static StackRange range_of(const SimtProgram *program, const PtxVariable *variable) {
    return (StackRange){simt_variable_address(program, variable), variable->size};
}

static void copy_between_frames(Machine *machine, const Frame *target, StackRange to, const Frame *source,
                                StackRange from) {
    size_t size = to.size < from.size ? to.size : from.size;
    uint64_t written = target->stack_start + to.offset, read = source->stack_start + from.offset;
    machine_spend(machine, size / 64);
    if (machine->host) {
        if (!simt_copy(machine->memory, machine->stack_address + written, machine->stack_address + read,
                       size))
            fail_out_of_memory(machine);
        return;
    }
    FOR_EACH_LANE (lane, size > 0 ? machine->lanes : 0) {
        uint8_t *bytes = stack_of(machine->warp, lane), *marks = bytes + machine->warp->stack_capacity;
        memmove(bytes + written, bytes + read, size);
        memmove(marks + written, marks + read, size);
    }
}

/* For the running lanes. False when they are back already, from a function that the module does not define.
 */
static bool enter(Machine *machine, const Op *op, const PtxFunction *function) {
    const CallSite *site = op->detail;
    if (!function->is_defined) {
        call_outside(machine, op, function);
        return false;
    }
    if (function->is_kernel)
        fail_unsupported(machine, GAP_FEATURE, op->line, "A kernel is called like a function.");
    Frame *frame = frame_new(machine, function, machine->frame, machine->lanes);
    for (size_t i = 0; i < site->argument_count && i < function->parameter_count; i++) {
        StackRange parameter = range_of(machine->program, function->parameters[i]);
        if (function->parameters[i] == variadic_parameter(function)) {
            parameter.size = site->arguments[i].size;
            frame_extend(machine, frame, parameter.size);
        }
        copy_between_frames(machine, frame, parameter, machine->frame, site->arguments[i]);
    }
    warp_add_path(machine->warp, (Path){frame, frame->code->segments, machine->lanes, PATH_READY});
    return true;
}

static void run_call(Machine *machine, const Op *op) {
    if (enter(machine, op, ((const CallSite *)op->detail)->function))
        machine->lanes = 0;
}

static void run_indirect_call(Machine *machine, const Op *op) {
    taint_check(machine, op, op->inputs[0], "is called");
    Lanes rest = machine->lanes, staying = 0;
    while (rest != 0) {
        uint64_t address = input_value(machine, op, 0, lowest_lane(rest));
        const PtxFunction *function = simt_function_at(machine->program, address);
        if (function == NULL)
            fail(machine, "out_of_bounds", op->line,
                 "Check that the function pointer or the object is initialised.",
                 "%s calls through a pointer that names no function.", name_lane(machine, lowest_lane(rest)));
        machine->lanes = 0;
        FOR_EACH_LANE (lane, rest)
            machine->lanes |= input_value(machine, op, 0, lane) == address ? lane_bit(lane) : 0;
        rest &= ~machine->lanes;
        staying |= enter(machine, op, function) ? 0 : machine->lanes;
    }
    machine->lanes = staying;
}

static bool decode_ranges(Decoder *decoder, const PtxOperand *list, StackRange *ranges) {
    for (size_t i = 0; i < list->item_count; i++) {
        if (list->items[i].kind != PTX_VARIABLE || !variable_is_in_frame(list->items[i].variable))
            return false;
        ranges[i] = range_of(decoder->program, list->items[i].variable);
    }
    return true;
}

/* call (result), function, (arguments), prototype; all but the function may be absent. */
bool decode_call(Decoder *decoder, Op *op) {
    const PtxOperand *operand = decoder->instruction->operands,
                     *end = operand + decoder->instruction->operand_count;
    CallSite *site = ARENA_NEW(decoder->arena, CallSite);
    if (operand->kind == PTX_LIST) {
        if (operand->item_count > 1 || !decode_ranges(decoder, operand, &site->result) || ++operand == end)
            return false;
    }
    const PtxOperand *callee = operand++;
    if (operand < end && operand->kind == PTX_LIST) {
        site->argument_count = operand->item_count;
        site->arguments = ARENA_ARRAY(decoder->arena, StackRange, operand->item_count);
        if (!decode_ranges(decoder, operand, site->arguments))
            return false;
    }
    site->function = callee->kind == PTX_FUNCTION ? callee->function : NULL;
    op->detail = site;
    op->ends_segment = true;
    op->run = site->function ? run_call : run_indirect_call;
    return site->function || add_input(decoder, op, callee, TYPE_U64);
}

static void run_exit(Machine *machine, const Op *op) {
    (void)op;
    for (Frame *frame = machine->frame; frame; frame = frame->caller)
        frame_leave(frame, machine->lanes);
    machine->warp->live &= ~machine->lanes;
    machine->lanes = 0;
}

static void run_return(Machine *machine, const Op *op) {
    Frame *frame = machine->frame;
    if (frame->caller == NULL) {
        run_exit(machine, op);
        return;
    }
    const PtxFunction *function = frame->code->function;
    const CallSite *site = frame->call_site->last->detail;
    if (function->result_count > 0)
        copy_between_frames(machine, frame->caller, site->result, frame,
                            range_of(machine->program, function->results[0]));
    warp_add_path(machine->warp, (Path){frame->caller, frame->call_site->next, machine->lanes, PATH_READY});
    frame_leave(frame, machine->lanes);
    machine->lanes = 0;
}

bool decode_return(Decoder *decoder, Op *op) {
    (void)decoder;
    op->run = run_return;
    op->ends_segment = op->leaves_function = true;
    return true;
}

bool decode_exit(Decoder *decoder, Op *op) {
    decode_return(decoder, op);
    op->run = run_exit;
    return true;
}

static void give_stack_address(Machine *machine, const Op *op, uint64_t offset) {
    FOR_EACH_LANE (lane, machine->lanes)
        row_set(slot_row(machine, op->outputs[0]), op->outputs[0].bits, lane,
                machine->stack_address + offset);
    taint_clear_outputs(machine, op);
}

/* A frame's lanes have one stack pointer, so each gets what the neediest asks for. */
static void run_alloca(Machine *machine, const Op *op) {
    taint_check(machine, op, op->inputs[0], "is an array's size");
    uint64_t size = 0;
    FOR_EACH_LANE (lane, machine->lanes) {
        uint64_t wanted = input_value(machine, op, 0, lane);
        size = wanted > size ? wanted : size;
    }
    frame_extend(machine, machine->frame, -machine->frame->stack_end % (uint64_t)op->offset);
    uint64_t start = machine->frame->stack_end;
    frame_extend(machine, machine->frame, size);
    give_stack_address(machine, op, start);
}

bool decode_alloca(Decoder *decoder, Op *op) {
    const PtxInstruction *instruction = decoder->instruction;
    uint64_t alignment = instruction->operand_count > 2 ? instruction->operands[2].bits : 0;
    op->offset = alignment <= 16 ? 16 : ALLOCA_ALIGNMENT;
    op->run = run_alloca;
    return op->type.bits == 64 && add_output(decoder, op, &instruction->operands[0]) &&
           add_input(decoder, op, &instruction->operands[1], TYPE_U64);
}

static void run_stack_save(Machine *machine, const Op *op) {
    give_stack_address(machine, op, machine->frame->stack_end);
}

bool decode_stack_save(Decoder *decoder, Op *op) {
    op->run = run_stack_save;
    return op->type.bits == 64 && add_output(decoder, op, &decoder->instruction->operands[0]);
}

/* While some lanes are elsewhere, the space stays theirs. */
static void run_stack_restore(Machine *machine, const Op *op) {
    Frame *frame = machine->frame;
    uint64_t end = input_value(machine, op, 0, lowest_lane(machine->lanes)) - machine->stack_address;
    if (machine->lanes == frame->lanes && end >= frame->stack_start + frame->code->frame_bytes &&
        end <= frame->stack_end)
        frame->stack_end = end;
}

bool decode_stack_restore(Decoder *decoder, Op *op) {
    op->run = run_stack_restore;
    return op->type.bits == 64 && add_input(decoder, op, &decoder->instruction->operands[0], TYPE_U64);
}
