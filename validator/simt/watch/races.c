#include "validator/simt/watch/races.h"

#include <stdio.h>
#include <string.h>

#include "validator/simt/watch/report.h"
#include "validator/simt/watch/taint.h"

enum {
    LONGEST_LOG = 8192
};

static const char barrier_hint[] =
    "Put a __syncthreads() between the two accesses, where every thread reaches it. A "
    "loop that reuses a shared tile needs one before it is read and one after.";
static const char warp_hint[] =
    "Lanes of a warp need not run in step. Put a __syncwarp() between the accesses, or "
    "exchange the values with __shfl_down_sync.";
static const char grid_hint[] =
    "Blocks run in no fixed order. Give each element one writer, use atomics, or split "
    "the work into two launches.";
static const char writers_hint[] =
    "Give each element one writer, or update it with an atomic such as atomicAdd.";

/* Two accesses to a word: an earlier one, and one by a running lane. */
typedef struct {
    const Request *request;
    uint32_t lane;
    uint64_t address;
    Stamp earlier;
    bool later_is_write;
    uint32_t record; /* Of the earlier one's block. */
    bool in_block, in_warp;
} Pair;

static uint32_t tick(Machine *machine) {
    if (machine->time == UINT32_MAX)
        machine->watches = false;
    else
        machine->time++;
    return machine->time;
}

void races_start_block(Machine *machine, Block *block) {
    if (!machine->watches)
        return;
    Workspace *workspace = machine->workspace;
    if (machine->record_count == workspace->record_capacity)
        workspace->records =
            machine_grow(machine, workspace->records, &workspace->record_capacity, sizeof(BlockRecord));
    block->record = (uint32_t)machine->record_count++;
    workspace->records[block->record] = (BlockRecord){.id = {block->id[0], block->id[1], block->id[2]}};
    block->barrier_time = tick(machine);
}

void races_start_turn(Machine *machine, Block *block) {
    Workspace *workspace = machine->workspace;
    if (!machine->watches ||
        (machine->turn_count > 0 && workspace->turns[machine->turn_count - 1].record == block->record))
        return;
    races_flush_log(machine);
    if (machine->turn_count == workspace->turn_capacity)
        workspace->turns = machine_grow(machine, workspace->turns, &workspace->turn_capacity, sizeof(Turn));
    machine->turn_start = tick(machine);
    workspace->turns[machine->turn_count++] = (Turn){machine->turn_start, block->record};
}

void races_end_block(Machine *machine, const Block *block) {
    if (machine->turn_count > 0 && machine->workspace->turns[machine->turn_count - 1].record == block->record)
        machine->log_count = 0;
}

void races_full_barrier(Machine *machine) {
    machine->block->barrier_time = tick(machine);
    machine->log_count = 0;
}

void races_sync_lanes(Machine *machine, Lanes lanes) {
    Warp *warp = machine->warp;
    uint32_t now = tick(machine);
    if ((warp->live & ~lanes) == 0) {
        warp->all_synced = now;
        return;
    }
    FOR_EACH_LANE (lane, lanes)
        warp->synced[lane] = now;
}

static Handover *block_handover(const Machine *machine) {
    return &machine->workspace->records[machine->block->record].handover;
}

void races_fence(Machine *machine, Warp *warp) {
    if (machine->watches)
        block_handover(machine)->fenced = warp->handover.fenced = tick(machine);
}

void races_signal(Machine *machine) {
    if (machine->watches)
        block_handover(machine)->signalled = machine->warp->handover.signalled = tick(machine);
}

void races_observe(Machine *machine, Warp *warp) {
    if (machine->watches)
        block_handover(machine)->observed = warp->handover.observed = tick(machine);
}

void races_make_room_in_log(Machine *machine) {
    Workspace *workspace = machine->workspace;
    if (workspace->log_capacity >= LONGEST_LOG)
        races_flush_log(machine);
    else
        workspace->log = machine_grow(machine, workspace->log, &workspace->log_capacity, sizeof(LoggedRead));
}

void races_flush_log(Machine *machine) {
    for (size_t i = 0; i < machine->log_count; i++) {
        const LoggedRead *read = &machine->workspace->log[i];
        read->area->logged_chunks = 0;
        FOR_EACH_LANE (lane, read->lanes) {
            uint32_t offset = machine->workspace->log_bases[read->bases].of_lane[lane] + read->bias;
            Stamp stamp = stamp_for_lane(read->stamp, lane, offset, read->size);
            History *history = &read->area->history[offset / WORD_BYTES];
            for (uint32_t word = 0; word * WORD_BYTES < read->size; word++)
                remember_read(&history[word], stamp, 0, read->area->epoch);
        }
    }
    machine->log_count = 0;
}

static uint32_t record_at(const Machine *machine, uint32_t time) {
    const Turn *turns = machine->workspace->turns;
    size_t low = 0, high = machine->turn_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(turns[middle].start <= time ? &low : &high) = middle;
    }
    return turns[low].record;
}

static Pair make_pair(const Machine *machine, const Request *request, uint32_t lane, uint32_t word,
                      Stamp earlier) {
    Pair pair = {
        .request = request,
        .lane = lane,
        .address = request->addresses[lane] + word * WORD_BYTES,
        .earlier = earlier,
        .later_is_write = request->is_store,
        .record = machine->block->record,
    };
    if (!has_lane(request->shared, lane) && earlier.time != 0 && earlier.time < machine->turn_start)
        pair.record = record_at(machine, pair.earlier.time);
    pair.in_block = pair.record == machine->block->record;
    pair.in_warp = pair.in_block && stamp_thread(pair.earlier) / WARP_LANES == machine->warp->index;
    return pair;
}

static bool is_synchronised(const Machine *machine, const Pair *pair) {
    const Warp *warp = machine->warp;
    uint32_t time = pair->earlier.time, other = stamp_thread(pair->earlier) % WARP_LANES;
    if (pair->in_block && time < machine->block->barrier_time)
        return true;
    return pair->in_warp && (other == pair->lane || time < warp->all_synced ||
                             (time < warp->synced[other] && time < warp->synced[pair->lane]));
}

/* Data needs a fence before the flag that announces it. A read, or an atomic, is done with by the time its
 * thread signals. A plain store after a fence may itself be the flag. */
static bool is_handed_over(const Machine *machine, const Pair *pair) {
    Stamp earlier = pair->earlier;
    const Handover *giver = pair->in_block
                                ? &machine->block->warps[stamp_thread(earlier) / WARP_LANES]->handover
                                : &machine->workspace->records[pair->record].handover;
    const Handover *taker = pair->in_block ? &machine->warp->handover : block_handover(machine);
    bool is_plain_write = stamp_is_write(pair->earlier) && stamp_kind(earlier) == ACCESS_PLAIN;
    bool needs_fence = pair->in_warp || (is_plain_write && !pair->later_is_write);
    bool is_given = giver->fenced > earlier.time || (!needs_fence && giver->signalled > earlier.time);
    if (is_given && taker->observed > earlier.time)
        return true;
    if (pair->request->op->access != ACCESS_PLAIN)
        return is_plain_write && giver->fenced != 0;
    return pair->later_is_write && stamp_kind(earlier) != ACCESS_PLAIN && taker->fenced != 0 &&
           taker->observed != 0;
}

static void describe(Machine *machine, const Pair *pair, char *text, size_t size) {
    const char *earlier_verb = stamp_is_write(pair->earlier) ? "wrote" : "read";
    if (stamp_is_write(pair->earlier) && stamp_kind(pair->earlier) >= ACCESS_ACCUMULATE)
        earlier_verb = "updated";
    snprintf(text, size, "%s %s %s, which %s %s at line %d with %s in between",
             name_lane(machine, pair->lane), pair->later_is_write ? "writes" : "reads",
             name_address(machine, pair->address),
             name_thread(machine, machine->workspace->records[pair->record].id, stamp_thread(pair->earlier)),
             earlier_verb, stamp_line(pair->earlier), pair->in_block ? "no barrier" : "no synchronisation");
}

static const char *hint_for(const Pair *pair) {
    if (!pair->in_block)
        return grid_hint;
    if (stamp_is_write(pair->earlier) && pair->later_is_write &&
        stamp_line(pair->earlier) == pair->request->op->line)
        return writers_hint;
    return pair->in_warp ? warp_hint : barrier_hint;
}

static void note_lockstep(Machine *machine, const Pair *pair) {
    Origin *lockstep = &machine->lockstep;
    if (lockstep->is_race || machine->block->is_guessing)
        return;
    lockstep->is_race = true;
    lockstep->line = pair->request->op->line;
    describe(machine, pair, lockstep->description, sizeof lockstep->description);
}

void races_warn(Machine *machine) {
    if (machine->lockstep.is_race && findings_find(machine->findings, "race") == NULL)
        findings_warning(
            machine->findings, "race", machine->lockstep.line, warp_hint,
            "In %s, %s. This works only while the lanes of a warp run in step, which is not guaranteed.",
            name_kernel(machine), machine->lockstep.description);
}

/* Lanes that rely on running in step get a warning where the compiler keeps their order, as it does for
 * volatile accesses and for a write after a read. */
static bool is_race(Machine *machine, const Pair *pair) {
    const Request *request = pair->request;
    AccessKind earlier = stamp_kind(pair->earlier), later = request->op->access;
    if ((pair->earlier.tag & tag_of_bytes(pair->address, request->size)) == 0)
        return false;
    bool is_volatile = earlier == ACCESS_VOLATILE || later == ACCESS_VOLATILE;
    bool both_strong = earlier != ACCESS_PLAIN && later != ACCESS_PLAIN;
    if (both_strong && !(pair->in_warp && earlier == later && is_volatile))
        return false;
    bool is_peek = stamp_is_write(pair->earlier) ? earlier == ACCESS_ATOMIC && !pair->later_is_write
                                                 : later == ACCESS_ATOMIC;
    if (is_peek || is_synchronised(machine, pair) || is_handed_over(machine, pair))
        return false;
    if (!pair->in_warp || !(is_volatile || !stamp_is_write(pair->earlier)))
        return true;
    note_lockstep(machine, pair);
    return false;
}

static Mark note_race(Machine *machine, const Pair *pair) {
    Mark mark;
    if (!origin_find(machine, true, pair->request->op->line, &mark)) {
        Origin *origin = &machine->memory->origins[mark];
        describe(machine, pair, origin->description, sizeof origin->description);
        origin->hint = hint_for(pair);
    }
    return mark;
}

static _Noreturn void fail_race(Machine *machine, const Pair *pair) {
    char text[sizeof((Origin *)NULL)->description];
    describe(machine, pair, text, sizeof text);
    fail(machine, "race", pair->request->op->line, hint_for(pair), "%s.", text);
}

Mark races_read_conflict(Machine *machine, const Request *request, uint32_t lane, uint32_t word) {
    Stamp write = request->histories[lane][word].write;
    if (write.tag & TAG_LEFT_UNCHANGED)
        return MARK_CLEAN;
    Pair pair = make_pair(machine, request, lane, word, write);
    return is_race(machine, &pair) ? note_race(machine, &pair) : MARK_CLEAN;
}

/* Shared memory that several threads write at once may be a place for what nobody wants, so that is a fault
 * only if it is read. */
Mark races_write_conflict(Machine *machine, const Request *request, uint32_t lane, uint32_t word) {
    Pair after_write = make_pair(machine, request, lane, word, request->histories[lane][word].write);
    Pair after_read = make_pair(machine, request, lane, word, request->histories[lane][word].read);
    bool writers_race = is_race(machine, &after_write);
    if (writers_race && !has_lane(request->shared, lane))
        fail_race(machine, &after_write);
    if (is_race(machine, &after_read))
        fail_race(machine, &after_read);
    return writers_race ? note_race(machine, &after_write) : MARK_CLEAN;
}
