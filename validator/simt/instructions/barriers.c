/* A block's barriers. A warp arrives once all its living lanes wait, and threads that have exited are not
 * waited for. Threads that meet at two different __syncthreads() are let through by today's GPUs, but the
 * behaviour is undefined, and it is nearly always a barrier inside a branch that they do not all take. */
#include "validator/simt/instructions/instructions.h"
#include "validator/simt/watch/order.h"
#include "validator/simt/watch/report.h"
#include "validator/simt/watch/taint.h"

typedef enum {
    COUNT,
    ALL,
    ANY,
    ARRIVE,
    WAIT
} Kind;

/* The op's inputs. A thread count of 0 means the whole block. */
enum {
    ID,
    THREADS,
    VOTE
};

static const char uniform_hint[] =
    "Move __syncthreads() out of branches and loops whose conditions differ between "
    "threads; guard the work instead, and let every thread reach the barrier.";

/* Marks, as an op's detail, a barrier that all threads must reach by the same instruction. */
static const bool is_aligned = true;

static void run_barrier(Machine *machine, const Op *op) {
    (void)op;
    warp_park(machine, PATH_AT_BARRIER);
}

/* The compiler may copy a barrier; the copies keep its line. */
static bool is_same_barrier(const Op *left, const Op *right) {
    return left == right || (left->line == right->line && left->line != 0);
}

static const Op *awaited_op(const Path *path) {
    const Op *op = path->segment->ops;
    while (path->state == PATH_AT_MATRIX && !op->needs_whole_warp)
        op++;
    return path->state == PATH_AT_MATRIX ? op : path->segment->last;
}

static _Noreturn void fail_split_warp(Machine *machine, const Path *stuck) {
    const Warp *warp = machine->warp;
    const Path *other = stuck == warp->paths ? &warp->paths[warp->path_count - 1] : warp->paths;
    const char *hint =
        "Every lane that the mask names must reach the call. Let the whole warp make it, with a neutral "
        "value in idle lanes, or name only the lanes that do.";
    if (stuck->state != PATH_AT_EXCHANGE)
        hint = stuck->state == PATH_AT_MATRIX ? "All 32 lanes must run a matrix instruction together."
                                              : uniform_hint;
    fail(machine, "barrier_divergence", awaited_op(stuck)->line, hint,
         "%s waits at `%s` for the rest of its warp, but %s waits at `%s` at line %d.",
         name_lane(machine, lowest_lane(stuck->lanes)), awaited_op(stuck)->instruction->mnemonic,
         name_lane(machine, lowest_lane(other->lanes)), awaited_op(other)->instruction->mnemonic,
         awaited_op(other)->line);
}

static void check_alignment(Machine *machine, Barrier *barrier, const Op *op) {
    uint32_t lane = lowest_lane(machine->lanes);
    if (op->detail == NULL || !machine->watches)
        return;
    if (barrier->first_op == NULL) {
        barrier->first_op = op;
        barrier->first_thread = thread_of(machine, lane);
    } else if (!is_same_barrier(barrier->first_op, op)) {
        fail(machine, "barrier_divergence", barrier->first_op->line, uniform_hint,
             "%s waits at the barrier at line %d while %s waits at another, at line %d.",
             name_thread(machine, machine->block->id, barrier->first_thread), barrier->first_op->line,
             name_lane(machine, lane), op->line);
    }
}

static void resume(Machine *machine, Warp *warp, const Barrier *barrier) {
    Path paths[WARP_LANES];
    size_t count = 0;
    while (warp->path_count > 0)
        paths[count++] = warp_take_path(warp, 0);
    machine->warp = warp;
    for (const Path *path = paths; path < paths + count; path++) {
        const Op *op = path->segment->last;
        if (op->output_count > 0) {
            const uint32_t results[] = {[COUNT] = barrier->votes,
                                        [ALL] = barrier->votes == barrier->threads,
                                        [ANY] = barrier->votes > 0};
            machine_enter(machine, path);
            FOR_EACH_LANE (lane, path->lanes)
                row_set(slot_row(machine, op->outputs[0]), op->outputs[0].bits, lane, results[op->variant]);
            taint_set(machine, op->outputs[0], barrier->taint);
        }
        warp_add_path(warp, (Path){path->frame, path->segment->next, path->lanes, PATH_READY});
    }
    warp->is_at_barrier = false;
}

static void release(Machine *machine, Barrier *barrier) {
    Block *block = machine->block;
    bool is_full = barrier->is_counted ? barrier->waiting == block->all_warps
                                       : (block->live_warps & ~barrier->waiting) == 0;
    order_complete_barrier(machine, (uint32_t)(barrier - block->barriers), barrier->waiting, is_full);
    FOR_EACH_LANE (index, barrier->waiting)
        resume(machine, block->warps[index], barrier);
    *barrier = (Barrier){0};
}

static bool has_everyone(const Block *block, const Barrier *barrier) {
    return barrier->waiting != 0 && (block->live_warps & ~barrier->waiting) == 0;
}

/* Gives the barrier, and through `threads` the count that the paths name. */
static Barrier *join(Machine *machine, uint32_t *threads) {
    const Warp *warp = machine->warp;
    Barrier *barrier = NULL;
    for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (path->state != PATH_AT_BARRIER)
            fail_split_warp(machine, path);
    for (const Path *path = warp->paths; barrier == NULL || path < warp->paths + warp->path_count; path++) {
        const Op *op = path->segment->last;
        machine_enter(machine, path);
        Barrier *named =
            &machine->block->barriers[input_value(machine, op, ID, lowest_lane(path->lanes)) % BARRIER_COUNT];
        if (barrier && barrier != named)
            fail_split_warp(machine, path);
        barrier = named;
        *threads = (uint32_t)input_value(machine, op, THREADS, lowest_lane(path->lanes));
        check_alignment(machine, barrier, op);
        if (op->variant >= ARRIVE)
            continue;
        barrier->threads += lane_count(path->lanes);
        barrier->votes += lane_count(path->lanes & predicate_lanes(machine, op->inputs[VOTE]));
        Taint taint = taint_of(machine, op->inputs[VOTE]);
        if (taint.lanes & path->lanes)
            barrier->taint = (Taint){ALL_LANES, taint.mark};
    }
    return barrier;
}

void barrier_arrive(Machine *machine) {
    Warp *warp = machine->warp;
    uint32_t threads;
    Barrier *barrier = join(machine, &threads);
    barrier->arrivals++;
    if (machine->counters)
        machine->counters->barriers++;
    const Op *op = warp->paths[0].segment->last;
    barrier->is_counted |= threads != 0;
    if (threads != 0)
        order_arrive(machine, op, (uint32_t)(barrier - machine->block->barriers), op->variant != ARRIVE);
    if (op->variant == ARRIVE) {
        resume(machine, warp, barrier);
    } else {
        barrier->waiting |= UINT32_C(1) << warp->index;
        warp->is_at_barrier = true;
    }
    if (has_everyone(machine->block, barrier) || (threads != 0 && barrier->arrivals * WARP_LANES >= threads))
        release(machine, barrier);
}

void barrier_notice_exit(Machine *machine) {
    Block *block = machine->block;
    for (Barrier *barrier = block->barriers;
         block->live_warps != 0 && barrier < block->barriers + BARRIER_COUNT; barrier++)
        if (has_everyone(block, barrier))
            release(machine, barrier);
}

void fail_barrier_deadlock(Machine *machine) {
    const Block *block = machine->block;
    machine->warp = block->warps[lowest_lane(block->live_warps)];
    const Path *path = machine->warp->paths;
    fail(machine, "barrier_divergence", path->segment->last->line,
         "Check each barrier's number, and its thread count against the warps that arrive at it.",
         "%s waits at a barrier for threads that are waiting at others.",
         name_lane(machine, lowest_lane(path->lanes)));
}

/* [result,] id [, threads] [, vote] */
bool decode_barrier(Decoder *decoder, Op *op) {
    static const char *const kinds[] = {"popc", "and", "or", "arrive", "sync"};
    if (has_modifier(decoder, "cluster"))
        return decode_cluster_barrier(decoder, op);
    if (decoder->instruction->operand_count == 0)
        return false;
    if (has_modifier(decoder, "warp"))
        return decode_warp_sync(decoder, op);
    const PtxInstruction *instruction = decoder->instruction;
    int kind = find_modifier(decoder, kinds, COUNT_OF(kinds));
    bool reduces = kind < ARRIVE;
    if (kind < 0 || decoder->program->is_host || (reduces && instruction->operand_count < 3))
        return false;
    const PtxOperand *id = &instruction->operands[reduces];
    bool has_threads = instruction->operand_count > (reduces ? 3 : 1);
    op->run = run_barrier;
    op->variant = (uint8_t)kind;
    op->ends_segment = true;
    if (!has_threads && (has_modifier(decoder, "aligned") || text_is(text_of(instruction->opcode), "bar")))
        op->detail = &is_aligned;
    if (!add_input(decoder, op, id, TYPE_U32) ||
        !(has_threads ? add_input(decoder, op, id + 1, TYPE_U32) : add_constant(decoder, op, 0, 32)))
        return false;
    return !reduces ||
           (add_output(decoder, op, &instruction->operands[0]) &&
            add_input(decoder, op, id + 1 + has_threads, TYPE_PREDICATE) && decoder->inputs[VOTE].bits == 1);
}
