/* Vector clocks over a whole grid, cheap enough to copy at every barrier and flag.
 *
 * A clock gives each thread a time, and says that the thread's accesses before that time are known. It is a
 * trie of 32 ways over the thread's key: block, warp, lane. A branch has one time for all the threads under
 * it, so that what a barrier teaches takes one entry. Nodes never change, so clocks share them, and a join
 * visits only what differs. Nodes that no clock holds are found by marking. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "validator/simt/run/lanes.h"

typedef struct Machine Machine;

/* The index of a root. 0 knows nothing. */
typedef uint32_t Clock;

enum {
    CLOCK_WAYS = WARP_LANES,
    REMEMBERED_JOINS = 256,
};

typedef struct {
    struct {
        uint32_t time;
        Clock below;
    } ways[CLOCK_WAYS];
    uint32_t latest; /* Of all its times. In a free node, the next free one. */
    uint8_t height;  /* 0 when its ways are lanes, 1 for warps, and more for blocks. */
    bool is_marked;
} ClockNode;

/* A launch's nodes. They are reused by the next. */
typedef struct {
    ClockNode *nodes;
    size_t count, capacity;
    Clock first_free;
    size_t made, kept; /* Since the last sweep, and by it. */
    struct {
        Clock left, right, joined;
    } joins[REMEMBERED_JOINS];
} ClockPool;

/* Some lanes of a warp, at a time. `record` numbers the launch's blocks, and whatever else acts by itself. */
typedef struct {
    uint32_t record, warp;
    Lanes lanes;
    uint32_t time;
} Event;

void clocks_reset(ClockPool *pool);

Clock clock_join(Machine *machine, Clock left, Clock right);

/* Each gives a clock that also knows what some threads did before a time. */
Clock clock_with_lanes(Machine *machine, Clock clock, Event until);
Clock clock_with_block(Machine *machine, Clock clock, uint32_t record, uint32_t until);

/* Those of the event's lanes for which the clock knows it. */
Lanes clock_knows(const ClockPool *pool, Clock clock, Event event);

/* When a sweep is due, the owner marks every clock that it holds and then sweeps. The more `holders` there
 * are to visit, the rarer that is. */
bool clocks_want_sweep(const ClockPool *pool, size_t holders);
void clock_mark(ClockPool *pool, Clock clock);
void clocks_sweep(ClockPool *pool);
