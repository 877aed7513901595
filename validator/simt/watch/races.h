/* Finds accesses to one word, by two threads, that nothing orders.
 *
 * Each word remembers its last write and one read, stamped with a logical time. Barriers and warp-level syncs
 * order what came before them exactly. Handovers through memory (a fence, an atomic or a flag, and a read of
 * it) are judged leniently: that both sides did their parts after the access is enough, whatever flag they
 * used. */
#pragma once

#include "validator/simt/instructions/request.h"

void races_start_block(Machine *machine, Block *block);
void races_start_turn(Machine *machine, Block *block);
void races_end_block(Machine *machine, const Block *block);

/* At the end of a launch: warns of lanes that rely on running in step, unless a race is reported already. */
void races_warn(Machine *machine);

/* Synchronisation, by the running block or warp. */
void races_full_barrier(Machine *machine);
void races_sync_lanes(Machine *machine, Lanes lanes);
void races_fence(Machine *machine, Warp *warp);
void races_signal(Machine *machine);
void races_observe(Machine *machine, Warp *warp);

/* A lane's read of a located request. Gives MARK_CLEAN, or the mark that word `word` of its value must carry.
 */
Mark races_read_conflict(Machine *machine, const Request *request, uint32_t lane, uint32_t word);

/* A lane's write that changes a word. Gives MARK_CLEAN, or the mark that the word must carry. */
Mark races_write_conflict(Machine *machine, const Request *request, uint32_t lane, uint32_t word);

/* Most reads of shared memory meet no write before the next barrier, so they wait in a log that the barrier
 * discards. */
void races_make_room_in_log(Machine *machine);
void races_flush_log(Machine *machine);

/* For lane 0, and no bytes yet. */
INLINED Stamp stamp_now(const Machine *machine, const Op *op, bool is_write) {
    uint32_t line = op->line <= LATEST_TAGGED_LINE ? (uint32_t)op->line : 0;
    return (Stamp){machine->time, thread_of(machine, 0) | (uint32_t)op->access << TAG_KIND_SHIFT |
                                      (is_write ? TAG_WRITE : 0) | line << TAG_LINE_SHIFT};
}

INLINED Stamp stamp_for_lane(Stamp stamp, uint32_t lane, uint64_t address, uint32_t size) {
    return (Stamp){stamp.time, stamp.tag | lane | tag_of_bytes(address, size)};
}

/* Stamps from `own_since` on are the running block's. */
INLINED bool is_plainly_ordered(Stamp earlier, uint32_t thread, uint32_t own_since, uint32_t barrier_time) {
    return earlier.time == 0 ||
           (earlier.time >= own_since && (earlier.time < barrier_time || stamp_thread(earlier) == thread));
}

/* A word keeps an unordered read by another warp, which a write by this one would conflict with. */
INLINED void remember_read(History *history, Stamp read, uint32_t own_since, uint32_t barrier_time) {
    Stamp known = history->read;
    bool is_other_warp = stamp_thread(known) / WARP_LANES != stamp_thread(read) / WARP_LANES;
    if (known.time == 0 || (known.time >= own_since && (known.time < barrier_time || !is_other_warp)))
        history->read = read;
}
