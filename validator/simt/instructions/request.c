/* Reads and writes of a located request. The loops are compiled once for each size, so that they move and
 * compare whole values; anything unusual leaves them for a function that takes its time. */
#include "validator/simt/instructions/request.h"

#include <string.h>

#include "validator/simt/watch/flags.h"
#include "validator/simt/watch/races.h"
#include "validator/simt/watch/read_log.h"
#include "validator/simt/watch/report.h"
#include "validator/simt/watch/taint.h"

#define CALL_WITH_SIZE(function, machine, request)                                                           \
    switch ((request)->size) {                                                                               \
    case 2:                                                                                                  \
        function(machine, request, 2);                                                                       \
        break;                                                                                               \
    case 4:                                                                                                  \
        function(machine, request, 4);                                                                       \
        break;                                                                                               \
    case 8:                                                                                                  \
        function(machine, request, 8);                                                                       \
        break;                                                                                               \
    case 16:                                                                                                 \
        function(machine, request, 16);                                                                      \
        break;                                                                                               \
    default:                                                                                                 \
        function(machine, request, (request)->size);                                                         \
    }

INLINED bool is_marked(const Mark *marks, uint32_t size) {
    uint64_t any = 0;
    for (uint32_t done = 0; done < size; done += sizeof any) {
        uint64_t part = 0;
        memcpy(&part, marks + done, size < sizeof part ? size : sizeof part);
        any |= part;
    }
    return any != 0;
}

Lanes request_lanes_alike(const Request *request, Lanes lanes) {
    Lanes alike = 0;
    FOR_EACH_LANE (lane, lanes)
        alike |= request->addresses[lane] == request->addresses[lowest_lane(lanes)] ? lane_bit(lane) : 0;
    return alike;
}

void request_taint(Request *request, uint32_t lane, uint32_t offset, uint32_t size, Mark mark) {
    if (!has_lane(request->tainted, lane))
        memset(request->carried[lane], MARK_CLEAN, WIDEST_ACCESS);
    request->tainted |= lane_bit(lane);
    memset(request->carried[lane] + offset, mark, size);
}

Mark request_mark(const Request *request, uint32_t lane, uint32_t offset, uint32_t size) {
    if (!has_lane(request->tainted, lane))
        return MARK_CLEAN;
    const Mark *marks = request->carried[lane] + offset;
    return memchr(marks, MARK_CLEAN, size) ? MARK_CLEAN : marks[0];
}

/* The mark of a lane's read of a byte that nothing wrote. */
static Mark request_unwritten(Machine *machine, const Request *request, uint32_t lane) {
    if (has_lane(request->global, lane) && (machine->is_sampled || machine->launch->after_sampling))
        return machine->launch->is_credulous ? MARK_CLEAN : MARK_UNKNOWN;
    Mark mark;
    if (origin_find(machine, false, request->op->line, &mark))
        return mark;
    const char *hint = "Give the array its values before reading it.";
    if (has_lane(request->shared, lane))
        hint = "Shared memory starts as garbage. Write every element that is read, zeros for those past the "
               "edge, "
               "and then call __syncthreads().";
    else if (has_lane(request->global, lane))
        hint = "Outputs and new allocations start as garbage. Write or clear them before reading or adding "
               "to them.";
    origin_describe(machine, mark, hint, "%s reads %s, which nothing has written", name_lane(machine, lane),
                    name_address(machine, request->addresses[lane]));
    return mark;
}

Mark request_old_mark(Machine *machine, const Request *request, uint32_t lane, uint32_t offset) {
    Mark mark = has_lane(request->unknown, lane) ? MARK_UNKNOWN : request->marks[lane][offset];
    return mark == MARK_UNWRITTEN ? request_unwritten(machine, request, lane) : mark;
}

static void carry_marks(Machine *machine, Request *request, Lanes lanes) {
    Mark unwritten = MARK_CLEAN;
    FOR_EACH_LANE (lane, lanes) {
        Mark *carried = memcpy(request->carried[lane], request->marks[lane], request->size);
        for (uint32_t i = 0; i < request->size; i++) {
            if (carried[i] == MARK_UNWRITTEN && unwritten == MARK_CLEAN)
                unwritten = request_unwritten(machine, request, lane);
            if (carried[i] == MARK_UNWRITTEN)
                carried[i] = unwritten;
        }
    }
    request->tainted = lanes;
    FOR_EACH_LANE (lane, request->unknown)
        request_taint(request, lane, 0, request->size, MARK_UNKNOWN);
}

/* What stays the same for all lanes, where stores to bytes cannot make the compiler read it again. */
typedef struct {
    Stamp now;
    Horizon of_global, of_shared;
    Lanes shared;
    bool is_plain; /* The quick tests will do for it. */
} Moment;

INLINED Moment moment_of(const Machine *machine, const Request *request) {
    const Op *op = request->op;
    Moment moment = {stamp_now(machine, op, request->kind), horizon_of(machine, false),
                     horizon_of(machine, true), request->shared,
                     request->copy == 0 && !op->waits && op->cache != CACHE_READ_ONLY};
    moment.is_plain &= !(moment.now.tag & TAG_NARROW) || request->global == 0;
    if (request->copy)
        moment.now.time = request->copy;
    return moment;
}

INLINED Horizon horizon_for(Moment moment, uint32_t lane) {
    return has_lane(moment.shared, lane) ? moment.of_shared : moment.of_global;
}

INLINED Stamp stamp_for(const Request *request, Moment moment, uint32_t lane, uint32_t size) {
    uint32_t actor = moment.now.time < FIRST_COPY_TIME ? lane : request->issuer;
    return stamp_for_lane(moment.now, actor, request->addresses[lane], size);
}

/* What concerns a request as a whole. */
INLINED void watch_request(Machine *machine, Request *request) {
    if (machine->warp->order.new_lock_holders & request->watched)
        flags_note_access(machine, request);
    if ((request->watched & request->global) && machine->launch->order.serial != 0)
        races_check_other_work(machine, request);
}

INLINED void watch_read(Machine *machine, Request *request, uint32_t lane, uint32_t size, Moment moment) {
    Stamp stamp = stamp_for(request, moment, lane, size);
    Horizon horizon = horizon_for(moment, lane);
    History *history = request->histories[lane];
    uint32_t first = history->stores.time;
    bool follows_copy = first >= FIRST_COPY_TIME && first != CROWD_TIME && moment.is_plain &&
                        races_follows_copy(machine, first, lane);
    for (uint32_t word = 0; word * WORD_BYTES < size; word++, history++) {
        bool is_clear =
            history->stores.time == 0 || (follows_copy && history->stores.time == first) ||
            (moment.is_plain && is_plainly_ordered(history->stores, stamp_thread(stamp), horizon));
        if (is_clear && (history_kinds(&machine->workspace->crowds, history->others) & UPDATES) == 0)
            history_add(machine, &history->others, stamp, horizon);
        else
            races_check_read(machine, request, lane, word, stamp);
    }
}

INLINED void read_sized(Machine *machine, Request *request, uint32_t size) {
    Lanes marked = 0;
    FOR_EACH_LANE (lane, request->lanes)
        if (__builtin_expect(is_marked(request->marks[lane], size), false))
            marked |= lane_bit(lane);
    if (marked | request->unknown)
        carry_marks(machine, request, marked);
    watch_request(machine, request);
    Moment moment = moment_of(machine, request);
    if (request->area && moment.is_plain && read_log_takes(request->area, request->chunks)) {
        read_log_add_request(machine, request, moment.now);
        return;
    }
    FOR_EACH_LANE (lane, request->watched & request->lanes)
        watch_read(machine, request, lane, size, moment);
}

LANE_LOOPS void request_read(Machine *machine, Request *request) {
    if (machine->watches && request->has_marks)
        CALL_WITH_SIZE(read_sized, machine, request)
}

/* Whether a store can simply take the place of all that the word remembers. */
INLINED bool supersedes(const History *history, Stamp stamp, Horizon horizon, bool is_unchanged) {
    bool follows_stores =
        history->stores.time == 0 || is_other_part(history->stores, stamp) ||
        (!is_unchanged && is_plainly_ordered(history->stores, stamp_thread(stamp), horizon));
    return follows_stores && is_plainly_ordered(history->others, stamp_thread(stamp), horizon);
}

/* Whether it rewrites what the same line left in shared memory before the last barrier, as padding is. */
INLINED bool repeats_plainly(const History *history, Stamp stamp, Horizon horizon) {
    return horizon.own_since == 0 && history->stores.time < horizon.barrier_time &&
           history->others.time < horizon.barrier_time && stamp_line(history->stores) == stamp_line(stamp) &&
           stamp.time < FIRST_COPY_TIME;
}

/* Whether an atomic whose result is not used meets only its like. */
INLINED bool joins_updates(const Machine *machine, const History *history, Stamp stamp, Horizon horizon) {
    return is_plainly_ordered(history->stores, stamp_thread(stamp), horizon) &&
           (history_kinds(&machine->workspace->crowds, history->others) & ~UPDATES) == 0;
}

INLINED void watch_write(Machine *machine, Request *request, uint32_t lane, uint32_t size, Moment moment) {
    Stamp stamp = stamp_for(request, moment, lane, size);
    Horizon horizon = horizon_for(moment, lane);
    bool is_store = kind_is(stamp_kind(stamp), STORES);
    History *history = request->histories[lane];
    for (uint32_t offset = 0; offset < size; offset += WORD_BYTES, history++) {
        bool is_unchanged = memcmp(request->bytes[lane] + offset, request->data[lane] + offset,
                                   size < WORD_BYTES ? size : WORD_BYTES) == 0;
        if (is_store && supersedes(history, stamp, horizon, is_unchanged))
            *history = (History){stamp, size < WORD_BYTES ? history->others : (Stamp){0}};
        else if (is_store && repeats_plainly(history, stamp, horizon) &&
                 request->marks[lane][offset] == MARK_CLEAN)
            history->stores = stamp_as_repeat(stamp);
        else if (!is_store && moment.is_plain && !request->op->result_is_read &&
                 joins_updates(machine, history, stamp, horizon))
            history_add(machine, &history->others, stamp, horizon);
        else
            races_check_write(machine, request, lane, offset / WORD_BYTES, stamp);
    }
}

/* A race has done its harm once its value leaves the block. Garbage may yet be overwritten, or be scratch. */
static void store_marks(Machine *machine, const Request *request, uint32_t lane) {
    if (has_lane(request->shared, lane))
        shared_area_suspect(machine, request->addresses[lane]);
    for (uint32_t i = 0; has_lane(request->global, lane) && i < request->size; i++)
        if (mark_is_race(machine, request->carried[lane][i]))
            taint_fail(machine, request->carried[lane][i], "is stored to global memory", request->op->line);
    memcpy(request->marks[lane], request->carried[lane], request->size);
}

INLINED void write_sized(Machine *machine, Request *request, uint32_t size) {
    watch_request(machine, request);
    Moment moment = moment_of(machine, request);
    Lanes watched = request->watched;
    bool changes = false, has_marks = request->has_marks;
    FOR_EACH_LANE (lane, request->lanes) {
        if (has_lane(watched, lane))
            watch_write(machine, request, lane, size, moment);
        uint8_t *bytes = request->bytes[lane];
        changes = changes || memcmp(bytes, request->data[lane], size) != 0;
        memcpy(bytes, request->data[lane], size);
        if (__builtin_expect(has_lane(request->tainted, lane), false))
            store_marks(machine, request, lane);
        else if (has_marks)
            memset(request->marks[lane], MARK_CLEAN, size);
    }
    machine->changes += changes;
}

LANE_LOOPS void request_write(Machine *machine, Request *request) {
    CALL_WITH_SIZE(write_sized, machine, request)
}

void request_copy(Machine *machine, Request *source, Request *target, uint32_t offset) {
    request_locate(machine, source);
    request_read(machine, source);
    FOR_EACH_LANE (lane, source->lanes)
        memcpy(target->data[lane] + offset, source->bytes[lane], source->size);
    FOR_EACH_LANE (lane, source->tainted)
        for (uint32_t i = 0; i < source->size; i++)
            request_taint(target, lane, offset + i, 1, source->carried[lane][i]);
}
