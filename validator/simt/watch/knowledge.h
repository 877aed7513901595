/* The state behind order.h and flags.h, which warps, blocks and launches hold. */
#pragma once

#include "base/table.h"
#include "validator/simt/decode/code.h"
#include "validator/simt/watch/clocks.h"

/* The accesses that come before some point. */
typedef struct {
    Clock strict;  /* By the memory model. */
    Clock loose;   /* Only because lanes met at a shuffle, a vote or a matrix instruction. */
    Clock proxied; /* With a fence.proxy.async on the way. */
} View;

/* What a thread has learnt, beyond its own accesses and its block's and its warp's last barriers. */
typedef struct {
    View known;
    View seen[SCOPE_COUNT];   /* In flags that it has read. A fence of that scope makes it known. */
    View fenced[SCOPE_COUNT]; /* What a flag that it writes hands to the threads in that scope. */
} Knowledge;

/* A lock that a lane has taken. */
typedef struct {
    uint64_t address, free_value;
    uint8_t fenced_scopes; /* How many of them it has fenced since, and before its first access. */
    int line;
} HeldLock;

typedef struct {
    Knowledge of_lane[WARP_LANES];
    /* A lane's own accesses before these times are fenced too. They enter its clocks only when needed, so
     * that a warp's fence takes one clock and not 32. */
    uint32_t fenced_at[SCOPE_COUNT][WARP_LANES];
    HeldLock locks[WARP_LANES];
} LaneOrders;

typedef struct {
    uint32_t all_synced, all_met, met[WARP_LANES]; /* When lanes last came to a __syncwarp, or met at all. */
    bool has_knowledge;                            /* Otherwise `lanes` is stale. */
    bool lanes_differ;                             /* In what they know. */
    bool has_news;                                 /* One has learnt something since they all last met. */
    Lanes just_fenced;                             /* And have stored nothing since. */
    Lanes lock_holders, new_lock_holders;          /* The new ones have made no access yet. */
    LaneOrders *lanes;
} WarpOrder;

/* A barrier that only some of a block's threads meet at. */
typedef struct {
    Knowledge gathered;
    uint32_t arrived, arrived_before; /* Warps, one bit each: in this use of it and in the last. */
    uint32_t arrival_times[WARP_LANES];
    int line, line_before;
} NamedBarrier;

/* What a launch remembers of a block that may have ended. */
typedef struct {
    uint32_t id[3];
    uint32_t fenced_at[SCOPE_COUNT]; /* By any of its threads. For the wording of findings. */
} BlockRecord;

/* From `start` until the next turn, all stamps are this block's. */
typedef struct {
    uint32_t start, record;
} Turn;

/* One side of a bulk copy. What comes after `done` comes after it; that has no lanes while it is pending. */
typedef struct {
    Event issue, done;
} BulkCopy;

/* An event that a thread was found to come after, as it then always will. */
typedef struct {
    Event event;
    uint32_t record, thread;
} KnownEvent;

enum {
    REMEMBERED_EVENTS = 64
};

typedef struct {
    uint32_t time; /* It advances whenever threads synchronise. */
    uint32_t turn_start, settled_time;
    uint32_t maps_released_at; /* By any thread, to the proxy that reads tensor maps. */
    size_t record_count, turn_count, copy_count, flag_count;
    bool has_published; /* To other blocks. */
    Arena arena;        /* For flags and locks. It ends with the launch. */
    uint64_t charged;
    Table flags, locks;
    KnownEvent known[REMEMBERED_EVENTS];
} LaunchOrder;
