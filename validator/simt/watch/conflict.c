#include "validator/simt/watch/conflict.h"

#include <stdio.h>

#include "validator/simt/watch/report.h"
#include "validator/simt/watch/taint.h"

/* The end of a sentence that names both accesses, and what mends it. */
typedef struct {
    const char *lack, *hint;
} Advice;

static const Advice no_syncwarp = {
    "with no __syncwarp() in between",
    "Lanes of a warp need not run in step. Put a __syncwarp() between the accesses, or exchange the values "
    "with __shfl_down_sync."};
static const Advice no_barrier = {
    "with no barrier in between",
    "Put a __syncthreads() between the two accesses, where every thread reaches it. A loop that reuses a "
    "shared tile needs one before it is read and one after."};
static const Advice no_handover = {
    "and no barrier, mbarrier or flag that this thread waited on was signalled after that",
    "The earlier thread must arrive or signal after its access, and the later one must wait for that very "
    "signal. A lane that signals for its warp needs a __syncwarp() first."};
static const Advice no_grid_order = {
    "with no synchronisation between the blocks",
    "Blocks run in no fixed order. Give each element one writer, use atomics, or split the work into two "
    "launches. To hand data over, call __threadfence() between writing it and raising a flag."};
static const Advice no_cluster_barrier = {
    "with no barrier of the cluster in between",
    "Put a cluster.sync() between the two accesses. A __syncthreads() orders only one block."};
static const Advice narrow_fence = {"and the only fence after that is for its own block",
                                    "__threadfence_block() orders nothing for other blocks. Call "
                                    "__threadfence() between writing the data and "
                                    "raising the flag."};
static const Advice wrong_flag = {
    "and this thread has waited on no flag that was raised after that access and a fence",
    "Write the data, call __threadfence(), and only then raise the flag. The other block must wait on that "
    "very "
    "flag, since blocks run in no fixed order."};
static const Advice unfinished_load = {
    "and this thread has not waited for that copy",
    "Wait on the copy's mbarrier, for the phase that it completes, and make expect_tx count all its bytes."};
static const Advice unfinished_store = {"and that copy may still be running",
                                        "Have the thread that issued it call cp.async.bulk.commit_group and "
                                        "cp.async.bulk.wait_group, and then put "
                                        "a barrier before the other threads go on."};

static const Advice by_cause[] = {
    [CAUSE_MANY_WRITERS] = {"and both write it with nothing to order them",
                            "Give each element one writer, or update it with an atomic such as atomicAdd."},
    [CAUSE_NARROW_SCOPE] = {"and one of the two is atomic only within its block",
                            "Use the atomics without _block, or the device's scope, on what blocks share."},
    [CAUSE_READ_ONLY_CACHE] = {"in the same launch, and the read-only cache need not see such a write",
                               "Read it with an ordinary load: no __ldg, and no const __restrict__ pointer."},
    [CAUSE_NO_PROXY_FENCE] =
        {"with no fence.proxy.async in between",
         "Have each thread that wrote call fence.proxy.async, and then put a barrier before "
         "the bulk copy."},
    [CAUSE_LANES_IN_STEP] = {"and that works only while the lanes of a warp run in step",
                             "Add __syncwarp();"},
    [CAUSE_LANES_MET] = {"with only a shuffle, a vote or a matrix instruction in between, and these order no "
                         "memory",
                         "Add __syncwarp();"},
    [CAUSE_NO_ACQUIRE] = {"with no fence after the flag was seen, so a cached value may be read",
                          "After the wait, add __threadfence();"},
    [CAUSE_PLAIN_FLAG] =
        {"and the flag's store is neither volatile nor atomic",
         "Write the flag with atomicExch or through a volatile pointer, and add __threadfence();"},
    [CAUSE_NO_PROXY_FENCE_FORGIVEN] = {"with no fence.proxy.async in between",
                                       "Add asm volatile(\"fence.proxy.async;\" ::: \"memory\");"},
};

static Advice advise_on_order(const Machine *machine, const WordAccess *access, const Conflict *conflict) {
    Event event = conflict->event;
    if (conflict->earlier.time >= FIRST_COPY_TIME) {
        Event done = order_copy(machine, conflict->earlier.time)->done;
        return done.lanes != 0 && done.record != event.record ? unfinished_load : unfinished_store;
    }
    if (event.record != machine->block->record && has_lane(access->request->shared, access->lane))
        return no_cluster_barrier;
    if (event.record != machine->block->record) {
        const uint32_t *fenced_at = machine->workspace->records[event.record].fenced_at;
        if (fenced_at[SCOPE_DEVICE] > event.time)
            return wrong_flag;
        return fenced_at[SCOPE_BLOCK] > event.time ? narrow_fence : no_grid_order;
    }
    if (kind_is(stamp_kind(conflict->earlier), STORES) && access->request->is_store &&
        stamp_line(conflict->earlier) == access->request->op->line)
        return by_cause[CAUSE_MANY_WRITERS];
    if (event.warp == machine->warp->index)
        return no_syncwarp;
    return machine->block->flags.count > 0 || machine->block->has_named_barriers ? no_handover : no_barrier;
}

static const char *name_actor(Machine *machine, Stamp stamp, Event event, char text[static 200]) {
    const char *thread = name_thread(machine, machine->workspace->records[event.record].id,
                                     event.warp * WARP_LANES + lowest_lane(event.lanes));
    snprintf(text, 200, "%s%s", stamp.time >= FIRST_COPY_TIME ? "a bulk copy by " : "", thread);
    return text;
}

static const char *verb_of(Stamp stamp, bool is_past) {
    if (kind_is(stamp_kind(stamp), UPDATES))
        return is_past ? "updated" : "updates";
    if (kind_is(stamp_kind(stamp), STORES))
        return is_past ? "wrote" : "writes";
    return is_past ? "read" : "reads";
}

/* Gives the hint. */
static const char *describe(Machine *machine, const WordAccess *access, const Conflict *conflict,
                            char text[static LONGEST_DESCRIPTION]) {
    Advice advice = by_cause[conflict->cause];
    if (conflict->cause == CAUSE_NO_ORDER)
        advice = advise_on_order(machine, access, conflict);
    Event now = {machine->block->record, machine->warp->index,
                 lane_bit(stamp_thread(access->stamp) % WARP_LANES), 0};
    char later[200], earlier[200];
    snprintf(text, LONGEST_DESCRIPTION, "%.120s %s %s, which %.120s %s at line %d, %s",
             name_actor(machine, access->stamp, now, later), verb_of(access->stamp, false),
             name_address(machine, access->request->addresses[access->lane] + access->word * WORD_BYTES),
             name_actor(machine, conflict->earlier, conflict->event, earlier),
             verb_of(conflict->earlier, true), stamp_line(conflict->earlier), advice.lack);
    return advice.hint;
}

void conflict_taint(Machine *machine, const WordAccess *access, const Conflict *conflict) {
    Request *request = access->request;
    Mark mark;
    if (!origin_find(machine, true, request->op->line, &mark)) {
        Origin *origin = &machine->memory->origins[mark];
        origin->hint = describe(machine, access, conflict, origin->description);
    }
    request_taint(request, access->lane, access->word * WORD_BYTES,
                  request->size < WORD_BYTES ? request->size : WORD_BYTES, mark);
}

void conflict_fail(Machine *machine, const WordAccess *access, const Conflict *conflict) {
    char text[LONGEST_DESCRIPTION];
    const char *hint = describe(machine, access, conflict, text);
    fail(machine, "race", access->request->op->line, hint, "%s.", text);
}

void conflict_warn(Machine *machine, const WordAccess *access, const Conflict *conflict) {
    int line = access->request->op->line;
    if (!wants_warning(machine, line))
        return;
    char text[LONGEST_DESCRIPTION], hint[LONGEST_HINT];
    const char *addition = describe(machine, access, conflict, text);
    bool mends_earlier = conflict->cause == CAUSE_PLAIN_FLAG && !access->request->is_store;
    bool in_other_warp =
        conflict->event.record != machine->block->record || conflict->event.warp != machine->warp->index;
    if (conflict->cause == CAUSE_LANES_MET && in_other_warp)
        snprintf(hint, sizeof hint,
                 "%s between the warp's accesses and the one lane that signals or waits for it.", addition);
    else
        snprintf(hint, sizeof hint, "%s before line %d.", addition,
                 mends_earlier ? stamp_line(conflict->earlier) : line);
    warn_undefined(machine, line, hint, "%s.", text);
}
