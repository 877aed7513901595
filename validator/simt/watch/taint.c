#include "validator/simt/watch/taint.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "validator/simt/watch/report.h"

enum {
    MOST_ORIGINS = MARK_UNKNOWN - 1,
    LONGEST_PRIVATE_BRANCH = 1024, /* In ops. */
};

bool origin_find(Machine *machine, bool is_race, int line, Mark *mark) {
    SimtMemory *memory = machine->memory;
    if (memory->origins == NULL)
        memory->origins = memory_new(MOST_ORIGINS + 1, sizeof(Origin));
    size_t index = 1;
    while (index <= memory->origin_count &&
           (memory->origins[index].line != line || memory->origins[index].is_race != is_race))
        index++;
    bool is_known = index <= memory->origin_count;
    if (index > MOST_ORIGINS)
        index = memory->recycled_origin = (Mark)(memory->recycled_origin % MOST_ORIGINS + 1);
    else if (!is_known)
        memory->origin_count++;
    *mark = (Mark)index;
    Origin *origin = &memory->origins[index];
    is_known &= origin->launch == memory->launches;
    origin->is_race = is_race;
    origin->line = line;
    origin->launch = memory->launches;
    return is_known;
}

void origin_describe(Machine *machine, Mark mark, const char *hint, const char *format, ...) {
    Origin *origin = &machine->memory->origins[mark];
    origin->hint = hint;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(origin->description, sizeof origin->description, format, arguments);
    va_end(arguments);
}

static Taint *taint_place(const Machine *machine, Slot slot) {
    if (slot.bank == BANK_FRAME)
        return &machine->frame->taints[slot.index];
    return slot.bank == BANK_SCRATCH ? &machine->workspace->scratch_taints[slot.index] : NULL;
}

Taint taint_of(const Machine *machine, Slot slot) {
    const Taint *place = taint_place(machine, slot);
    return machine->warp->is_tainted && place ? *place : (Taint){0};
}

static Taint steering_taint(const Machine *machine) {
    const Steering *steering = &machine->warp->steering;
    uint32_t rank = machine->segment->rank;
    bool is_inside =
        steering->frame == machine->frame && rank > steering->branch_rank && rank < steering->join_rank;
    return is_inside ? steering->taint : (Taint){0};
}

void taint_set(Machine *machine, Slot slot, Taint taint) {
    if (machine->warp->steering.frame && slot.bank == BANK_FRAME)
        taint = taint_merge(taint, steering_taint(machine));
    taint.lanes &= machine->lanes;
    if (!machine->warp->is_tainted) {
        if (taint.lanes == 0)
            return;
        machine->warp->is_tainted = true;
        machine->needed_shortcut = SHORTCUT_UNREACHABLE;
        memset(machine->workspace->scratch_taints, 0, sizeof machine->workspace->scratch_taints);
    }
    Taint *place = taint_place(machine, slot);
    Lanes kept = slot.bank == BANK_FRAME ? place->lanes & ~machine->lanes : 0;
    *place = taint_merge(taint, (Taint){kept, place->mark});
}

void taint_clear_outputs(Machine *machine, const Op *op) {
    for (size_t i = 0; machine->warp->is_tainted && i < op->output_count; i++)
        taint_set(machine, op->outputs[i], (Taint){0});
}

void taint_fail(Machine *machine, Mark mark, const char *use, int line) {
    if (mark == MARK_UNKNOWN && machine->launch->is_credulous)
        return;
    if (mark == MARK_UNKNOWN)
        machine_halt(machine, SIMT_FINISHED);
    const Origin *origin = &machine->memory->origins[mark];
    fail(machine, origin->is_race ? "race" : "uninitialized_read", origin->line, origin->hint,
         "%s. The value %s at line %d.", origin->description, use, line);
}

void taint_check(Machine *machine, const Op *op, Slot slot, const char *use) {
    Taint taint = taint_of(machine, slot);
    if (taint.lanes & machine->lanes)
        taint_fail(machine, taint.mark, use, op->line);
}

/* Widens `*join` to where the segment may lead. False when that is back at or before `first`, or out. */
static bool stays_after(const Segment *segment, uint32_t first, uint32_t *join) {
    if (segment->last && !segment->ends_in_branch)
        return false;
    const Segment *ways[] = {segment->next, segment->last ? segment->targets[0] : NULL};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        if (ways[i] && ways[i]->rank <= first)
            return false;
        if (ways[i] && ways[i]->rank > *join)
            *join = ways[i]->rank;
    }
    return true;
}

/* The rank at which the two ways from a branch join, if they only compute until then, like those inside tanhf
 * or powf; otherwise 0. Idle threads run such code on garbage, and do no harm. */
static uint32_t private_join(const Code *code, const Segment *branch) {
    uint32_t join = 0;
    size_t length = 0;
    if (!stays_after(branch, branch->rank, &join))
        return 0;
    for (uint32_t rank = branch->rank + 1; rank < join; rank++) {
        const Segment *segment = code->by_rank[rank];
        length += segment->op_count + 1;
        if (length > LONGEST_PRIVATE_BRANCH || !stays_after(segment, branch->rank, &join))
            return 0;
        for (size_t i = 0; i < segment->op_count; i++)
            if (!segment->ops[i].is_private)
                return 0;
    }
    return join;
}

static void taint_lasting_outputs(Machine *machine, const Op *op, Taint taint) {
    for (size_t i = 0; i < op->output_count; i++) {
        Taint *place = op->outputs[i].bank == BANK_FRAME ? taint_place(machine, op->outputs[i]) : NULL;
        if (place)
            *place = taint_merge(*place, taint);
    }
}

/* Whatever either way may write depends on the value, in the way that is taken and in the one that is not. */
static void steer(Machine *machine, Taint taint, uint32_t join) {
    const Segment *branch = machine->segment;
    for (uint32_t rank = branch->rank + 1; rank < join; rank++) {
        const Segment *segment = machine->frame->code->by_rank[rank];
        for (size_t i = 0; i < segment->op_count; i++)
            taint_lasting_outputs(machine, &segment->ops[i], taint);
    }
    if (steering_taint(machine).lanes == 0)
        machine->warp->steering = (Steering){taint, machine->frame, branch->rank, join};
}

static Taint guard_taint(const Machine *machine, const Op *op) {
    Taint taint = taint_of(machine, op->guard);
    return (Taint){taint.lanes & machine->lanes, taint.mark};
}

void taint_check_guard(Machine *machine, const Op *op) {
    Steering *steering = &machine->warp->steering;
    if (op->ends_segment && machine->segment->rank == steering->branch_rank)
        steering->frame = NULL;
    Taint taint = guard_taint(machine, op);
    if (taint.lanes == 0)
        return;
    uint32_t join = op->ends_segment ? private_join(machine->frame->code, machine->segment) : 0;
    if (!op->is_private && join == 0)
        taint_fail(machine, taint.mark, "decides a branch", op->line);
    if (join != 0 && mark_is_race(machine, taint.mark))
        steer(machine, taint, join);
    machine->block->is_guessing |= taint.mark == MARK_UNKNOWN;
}

void taint_follow_guard(Machine *machine, const Op *op) {
    Taint taint = guard_taint(machine, op);
    if (taint.lanes != 0 && mark_is_race(machine, taint.mark))
        taint_lasting_outputs(machine, op, taint);
}

Inheritance taint_inheritance(const PtxInstruction *instruction, const AluOp *alu) {
    const char *opcode = instruction->opcode;
    bool is_conversion = strcmp(opcode, "cvt") == 0;
    if (alu->input_count > 1 && (strcmp(opcode, "mov") == 0 || strcmp(opcode, "prmt") == 0 || is_conversion))
        return INHERIT_ALL;
    if (strcmp(opcode, "and") == 0 || (strcmp(opcode, "mul") == 0 && alu->unit == ALU_INTEGER))
        return INHERIT_UNLESS_ZERO;
    return strcmp(opcode, "or") == 0 && alu->inputs[0].bits == 1 ? INHERIT_UNLESS_TRUE : INHERIT_ANY;
}

static Lanes true_lanes(const Op *op, const Row *const *inputs, size_t index) {
    int bits = op->alu->inputs[index].bits;
    if (bits == 1)
        return inputs[index]->predicate ^ (op->inputs[index].negated ? ALL_LANES : 0);
    Lanes lanes = 0;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        lanes |= row_get(inputs[index], bits, lane) ? lane_bit(lane) : 0;
    return lanes;
}

static Lanes excused_lanes(Machine *machine, const Op *op, const Row *const *inputs) {
    if (op->alu->flow == ALU_FLOW_SELECT) {
        Lanes first = true_lanes(op, inputs, 2);
        return ~((taint_of(machine, op->inputs[0]).lanes & first) |
                 (taint_of(machine, op->inputs[1]).lanes & ~first) | taint_of(machine, op->inputs[2]).lanes);
    }
    Lanes excused = 0;
    for (size_t i = 0; op->variant != INHERIT_ANY && i < op->input_count; i++) {
        Lanes trusted = ~taint_of(machine, op->inputs[i]).lanes;
        if (op->variant == INHERIT_ALL)
            excused |= op->inputs[i].bank == BANK_CONSTANT ? 0 : trusted;
        else
            excused |=
                trusted & (true_lanes(op, inputs, i) ^ (op->variant == INHERIT_UNLESS_ZERO ? ALL_LANES : 0));
    }
    return excused;
}

Taint taint_flow(Machine *machine, const Op *op, const Row *const *inputs) {
    Taint taint = {0};
    for (size_t i = 0; i < op->input_count; i++) {
        Taint input = taint_of(machine, op->inputs[i]);
        input.lanes &= machine->lanes;
        taint = taint_merge(taint, input);
    }
    if (taint.lanes != 0)
        taint.lanes &= ~excused_lanes(machine, op, inputs);
    return taint;
}

/* A pair of halves whose upper one is poison reads as a NaN too; the lower one may be good. */
static Lanes poisoned_lanes(const Row *row, int bits, bool is_pair) {
    Lanes lanes = 0;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++) {
        bool is_poison = bits == 64 ? isnan(row->f64[lane]) : isnan(row->f32[lane]);
        if (is_poison && (!is_pair || (row->u32[lane] & 0x7FFF) > 0x7C00))
            lanes |= lane_bit(lane);
    }
    return lanes;
}

/* In a matrix product, garbage in some rows spoils only some results. Unwritten memory holds NaNs, so the
 * results themselves say which. */
void taint_apply(Machine *machine, const Op *op, Taint taint) {
    bool mixes_lanes = op->alu->flow == ALU_FLOW_WARP && taint.lanes != 0;
    for (size_t i = 0; i < op->output_count; i++) {
        Slot slot = op->outputs[i];
        if (mixes_lanes && (taint.mark == MARK_UNKNOWN || mark_is_race(machine, taint.mark)))
            taint.lanes = ALL_LANES;
        else if (mixes_lanes && op->type.kind == 'f')
            taint.lanes = poisoned_lanes(slot_row(machine, slot), slot.bits, op->type.bits == 16);
        else if (mixes_lanes)
            taint.lanes = 0;
        taint_set(machine, slot, taint);
    }
}
