/* Follows values that cannot be trusted, because nothing had written them or a race could have changed them.
 *
 * Correct kernels read such values all the time and throw them away, so the read is only noted, as an Origin.
 * It becomes a finding when the value decides an address or a branch with visible effects, or reaches an
 * output. Until a warp holds one, none of this runs. */
#pragma once

#include "validator/simt/run/machine.h"

/* The mark for an origin at this line. When the launch already has one, the description is not made again. */
bool origin_find(Machine *machine, bool is_race, int line, Mark *mark);
void origin_describe(Machine *machine, Mark mark, const char *hint, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

INLINED bool mark_is_race(const Machine *machine, Mark mark) {
    return mark != MARK_CLEAN && mark < MARK_UNKNOWN && machine->memory->origins[mark].is_race;
}

/* Of all the row's lanes, running or not. */
Taint taint_of(const Machine *machine, Slot slot);

/* Of the running lanes. */
void taint_set(Machine *machine, Slot slot, Taint taint);
void taint_clear_outputs(Machine *machine, const Op *op);

INLINED Taint taint_merge(Taint left, Taint right) {
    bool keeps_left = right.lanes == 0 || (left.lanes != 0 && right.mark != MARK_UNKNOWN);
    return (Taint){left.lanes | right.lanes, keeps_left ? left.mark : right.mark};
}

/* Reports a value that has come to matter, or drops the block if only sampling made it unknown. */
void taint_fail(Machine *machine, Mark mark, const char *use, int line);

/* Fails when a running lane of the slot is tainted. */
void taint_check(Machine *machine, const Op *op, Slot slot, const char *use);
void taint_check_guard(Machine *machine, const Op *op);

/* After a guarded op: what a racing value chose to compute, or not to, races too. */
void taint_follow_guard(Machine *machine, const Op *op);

/* What an arithmetic op's outputs inherit: worked out before it runs, and applied after. */
Taint taint_flow(Machine *machine, const Op *op, const Row *const *inputs);
void taint_apply(Machine *machine, const Op *op, Taint taint);

/* How an arithmetic op passes taint on, where the ALU's flow would accuse too much. It is the op's variant.
 */
typedef enum {
    INHERIT_ANY,
    INHERIT_ALL,         /* It packs its inputs, and the trusted part may be all that is used. */
    INHERIT_UNLESS_ZERO, /* A trusted zero or false decides the result alone. */
    INHERIT_UNLESS_TRUE,
} Inheritance;

Inheritance taint_inheritance(const PtxInstruction *instruction, const AluOp *alu);
