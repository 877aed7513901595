/* Reads and writes of a located request. The loops are compiled once for each size, so that they move and
 * compare whole values; anything unusual leaves them for a function that takes its time. */
#include "validator/simt/instructions/request.h"

#include <string.h>

#include "validator/simt/watch/races.h"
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

Mark request_unwritten(Machine *machine, const Request *request, uint32_t lane) {
    if (has_lane(request->global, lane) && (machine->is_sampled || machine->launch->after_sampling))
        return MARK_UNKNOWN;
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
    uint32_t turn_start, barrier_time;
    Lanes shared;
} Moment;

INLINED Moment moment_of(const Machine *machine, const Request *request) {
    return (Moment){stamp_now(machine, request->op, request->is_store), machine->turn_start,
                    machine->block->barrier_time, request->shared};
}

INLINED uint32_t own_since(Moment moment, uint32_t lane) {
    return has_lane(moment.shared, lane) ? 0 : moment.turn_start;
}

static void check_read(Machine *machine, Request *request, uint32_t lane, uint32_t word) {
    Mark mark = races_read_conflict(machine, request, lane, word);
    if (mark != MARK_CLEAN)
        request_taint(request, lane, word * WORD_BYTES,
                      request->size < WORD_BYTES ? request->size : WORD_BYTES, mark);
}

INLINED void read_sized(Machine *machine, Request *request, uint32_t size) {
    Lanes marked = 0;
    FOR_EACH_LANE (lane, request->lanes)
        if (__builtin_expect(is_marked(request->marks[lane], size), false))
            marked |= lane_bit(lane);
    if (marked | request->unknown)
        carry_marks(machine, request, marked);
    Moment moment = moment_of(machine, request);
    FOR_EACH_LANE (lane, request->watched) {
        Stamp stamp = stamp_for_lane(moment.now, lane, request->addresses[lane], size);
        uint32_t since = own_since(moment, lane);
        History *history = request->histories[lane];
        for (uint32_t word = 0; word * WORD_BYTES < size; word++, history++) {
            if (!is_plainly_ordered(history->write, stamp_thread(stamp), since, moment.barrier_time))
                check_read(machine, request, lane, word);
            remember_read(history, stamp, since, moment.barrier_time);
        }
    }
}

LANE_LOOPS void request_read(Machine *machine, Request *request) {
    if (machine->watches && request->has_marks)
        CALL_WITH_SIZE(read_sized, machine, request)
}

/* Values that a sample cannot know might have been equal. */
static void check_write(Machine *machine, Request *request, uint32_t lane, uint32_t word) {
    uint32_t offset = word * WORD_BYTES, size = request->size < WORD_BYTES ? request->size : WORD_BYTES;
    if (request->marks[lane][offset] == MARK_UNKNOWN ||
        request_mark(request, lane, offset, size) == MARK_UNKNOWN)
        return;
    Mark mark = races_write_conflict(machine, request, lane, word);
    if (mark != MARK_CLEAN)
        request_taint(request, lane, offset, size, mark);
}

INLINED void watch_write(Machine *machine, Request *request, uint32_t lane, uint32_t size, Moment moment) {
    Stamp stamp = stamp_for_lane(moment.now, lane, request->addresses[lane], size);
    uint32_t since = own_since(moment, lane), word_size = size < WORD_BYTES ? size : WORD_BYTES;
    const uint8_t *bytes = request->bytes[lane];
    const Mark *marks = request->marks[lane];
    History *history = request->histories[lane];
    for (uint32_t offset = 0; offset < size; offset += WORD_BYTES, history++) {
        Stamp last = history->write;
        bool is_atomic = stamp_kind(stamp) >= ACCESS_ACCUMULATE;
        bool is_unchanged = memcmp(bytes + offset, request->data[lane] + offset, word_size) == 0 &&
                            marks[offset] != MARK_UNWRITTEN;
        bool is_in_order = (is_plainly_ordered(last, stamp_thread(stamp), since, moment.barrier_time) ||
                            (is_atomic && stamp_kind(last) != ACCESS_PLAIN)) &&
                           is_plainly_ordered(history->read, stamp_thread(stamp), since, moment.barrier_time);
        if (__builtin_expect(!is_in_order && !is_unchanged, false))
            check_write(machine, request, lane, offset / WORD_BYTES);
        if (is_atomic && stamp_is_write(last) && stamp_kind(last) == ACCESS_PLAIN)
            history->read = last;
        history->write = (Stamp){stamp.time, stamp.tag | (is_unchanged ? TAG_LEFT_UNCHANGED : 0)};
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
        request_taint(target, lane, offset, source->size, request_mark(source, lane, 0, source->size));
}
