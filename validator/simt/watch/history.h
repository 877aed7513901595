/* What a word of memory remembers of the accesses to it, for finding races.
 *
 * A word has two sets of stamps: its stores, and its other accesses. An access leaves a set when a later one
 * stands for it, which is to say that whatever would race with it races with the later one too. So a set is
 * nearly always empty or a single stamp. A larger one is a crowd: a list in the launch's pool. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "validator/simt/run/lanes.h"

typedef struct Machine Machine;

enum {
    WORD_BYTES = 4
};

typedef enum {
    ACCESS_READ,
    ACCESS_GUARD,     /* A plain read whose value is never stored, such as one that spares an atomicMax. */
    ACCESS_WARP_READ, /* A matrix load, which all lanes make together. */
    ACCESS_VOLATILE_READ, /* Of data: a volatile or relaxed read whose value is stored. */
    ACCESS_POLL,          /* Such a read whose value is not; or an atomic that only looks. */
    ACCESS_WAIT,          /* A poll that a loop repeats until the value is right. */
    ACCESS_SUM,           /* An atomic addition. */
    ACCESS_UPDATE,        /* Any other atomic. */
    ACCESS_STORE,
    ACCESS_VOLATILE_STORE, /* Or a relaxed or releasing one. */
    ACCESS_REPEAT,         /* A store that agrees with one before it: see races.h. */
    ACCESS_KIND_COUNT,
} AccessKind;

/* Sets of kinds. */
typedef uint16_t Kinds;

#define KIND(name) (1 << ACCESS_##name)

enum {
    DATA_READS = KIND(READ) | KIND(WARP_READ) | KIND(VOLATILE_READ),
    POLLS = KIND(POLL) | KIND(WAIT),
    READS = DATA_READS | KIND(GUARD) | POLLS,
    UPDATES = KIND(SUM) | KIND(UPDATE),
    STORES = KIND(STORE) | KIND(VOLATILE_STORE) | KIND(REPEAT),
    STRONG_KINDS = KIND(VOLATILE_READ) | POLLS | UPDATES | KIND(VOLATILE_STORE),
    EVERY_KIND = READS | UPDATES | STORES,
    NARROW_KINDS = 1 << ACCESS_KIND_COUNT, /* Among a set's kinds: one of its stamps has TAG_NARROW. */
};

/* One thread's access. Time 0 is none. The tag is packed by hand, since bit fields made stores twice as slow.
 */
typedef struct {
    uint32_t time, tag;
} Stamp;

/* Logical times stay below these. A bulk copy's stamps have its number in place of a time, and a crowd has
 * the index of its first member in place of a tag. */
#define FIRST_COPY_TIME (UINT32_C(1) << 31)
#define CROWD_TIME UINT32_MAX

enum {
    TAG_THREAD = (1 << 10) - 1,
    TAG_BYTES_SHIFT = 10, /* One bit for each byte of the word. */
    TAG_BYTES = 0xF << TAG_BYTES_SHIFT,
    TAG_KIND_SHIFT = 14,
    TAG_KIND = 0xF << TAG_KIND_SHIFT,
    TAG_NARROW = 1 << 18, /* It is atomic only within its block. */
    TAG_LINE_SHIFT = 19,
    LATEST_TAGGED_LINE = (1 << 13) - 1,
};

typedef struct {
    Stamp stores, others;
} History;

/* One access, made by some lanes of a warp. */
typedef struct {
    Stamp stamp;
    Lanes lanes;
    uint32_t next;
    Kinds kinds; /* With the length, of the list from here on. */
    uint16_t length;
} Member;

/* A launch's members. They are reused by the next. */
typedef struct {
    Member *members;
    size_t count, capacity;
    uint32_t first_free;
} CrowdPool;

/* What can be told of an earlier stamp of some word from its time alone. */
typedef struct {
    uint32_t own_since;    /* From this time on, it is the running block's. */
    uint32_t barrier_time; /* Before this, such a one is ordered for all that block's threads. */
    uint32_t settled_time; /* Before this, it is a finished block's that handed nothing over. */
} Horizon;

INLINED uint32_t stamp_thread(Stamp stamp) {
    return stamp.tag & TAG_THREAD;
}

INLINED AccessKind stamp_kind(Stamp stamp) {
    return (stamp.tag & TAG_KIND) >> TAG_KIND_SHIFT;
}

INLINED bool kind_is(AccessKind kind, Kinds kinds) {
    return (kinds >> kind) & 1;
}

INLINED int stamp_line(Stamp stamp) {
    return (int)(stamp.tag >> TAG_LINE_SHIFT);
}

INLINED Kinds stamp_kinds(Stamp stamp) {
    return (Kinds)(1 << stamp_kind(stamp) | (stamp.tag & TAG_NARROW ? NARROW_KINDS : 0));
}

/* The bits of a tag for the bytes that an access covers in each of its words. */
INLINED uint32_t tag_of_bytes(uint64_t address, uint32_t size) {
    return (size < WORD_BYTES ? ((1U << size) - 1) << (address % WORD_BYTES) : 0xFU) << TAG_BYTES_SHIFT;
}

/* Whether program order or a barrier puts the whole set before this thread. False may only mean unknown. */
INLINED bool is_plainly_ordered(Stamp set, uint32_t thread, Horizon horizon) {
    return set.time == 0 ||
           (set.time >= horizon.own_since &&
            (set.time < horizon.barrier_time || (stamp_thread(set) == thread && set.time < FIRST_COPY_TIME)));
}

/* Lanes that take the parts of a word in one instruction are remembered by the last of them. */
INLINED bool is_other_part(Stamp set, Stamp stamp) {
    uint32_t differences = (set.tag ^ stamp.tag) & ~(uint32_t)(TAG_BYTES | (WARP_LANES - 1));
    return set.time == stamp.time && differences == 0 && (set.tag & stamp.tag & TAG_BYTES) == 0;
}

/* Whether a stamp conflicts with all that the other does. */
INLINED bool stamp_covers(Stamp stamp, Stamp other) {
    return ((stamp.tag ^ other.tag) & (TAG_KIND | TAG_NARROW)) == 0 &&
           (other.tag & ~stamp.tag & TAG_BYTES) == 0;
}

INLINED Kinds history_kinds(const CrowdPool *pool, Stamp set) {
    if (set.time == CROWD_TIME)
        return pool->members[set.tag].kinds;
    return set.time == 0 ? 0 : stamp_kinds(set);
}

/* For a walk over a set's members, the latest first, during which no set changes. `single` is room for one.
 */
const Member *history_first(const CrowdPool *pool, Stamp set, Member *single);

INLINED const Member *history_next(const CrowdPool *pool, const Member *member) {
    return member->next ? &pool->members[member->next] : NULL;
}

void crowds_reset(CrowdPool *pool);

/* A set that grows too large forgets some of its members, and races with those are missed. */
bool history_may_forget(const CrowdPool *pool, Stamp set);

void history_add_slowly(Machine *machine, Stamp *set, Stamp stamp, Horizon horizon);

INLINED void history_add(Machine *machine, Stamp *set, Stamp stamp, Horizon horizon) {
    bool is_covered = set->time <= stamp.time && stamp_covers(stamp, *set) &&
                      is_plainly_ordered(*set, stamp_thread(stamp), horizon);
    if (set->time == 0 || is_covered || is_other_part(*set, stamp))
        *set = stamp;
    else if (set->time >= horizon.settled_time || !stamp_covers(*set, stamp))
        history_add_slowly(machine, set, stamp, horizon);
}

/* Takes out the accesses of these kinds that lie within these bytes of a tag. */
void history_drop(CrowdPool *pool, Stamp *set, Kinds kinds, uint32_t bytes);
