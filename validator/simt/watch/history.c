#include "validator/simt/watch/history.h"

#include "validator/simt/run/machine.h"

enum {
    LARGEST_CROWD = 40, /* A block's warps, and some to spare. */
    MOST_MEMBERS = 1 << 19,
};

static Member member_of(Stamp stamp) {
    return (Member){stamp, lane_bit(stamp_thread(stamp) % WARP_LANES), 0, stamp_kinds(stamp), 1};
}

const Member *history_first(const CrowdPool *pool, Stamp set, Member *single) {
    if (set.time == CROWD_TIME)
        return &pool->members[set.tag];
    *single = member_of(set);
    return set.time == 0 ? NULL : single;
}

void crowds_reset(CrowdPool *pool) {
    pool->count = 1;
    pool->first_free = 0;
}

bool history_may_forget(const CrowdPool *pool, Stamp set) {
    return pool->count == MOST_MEMBERS ||
           (set.time == CROWD_TIME && pool->members[set.tag].length == LARGEST_CROWD);
}

/* Makes `next` follow the member, and gives the member. */
static uint32_t link_member(CrowdPool *pool, uint32_t index, uint32_t next) {
    Member *member = &pool->members[index];
    member->next = next;
    member->kinds = stamp_kinds(member->stamp) | (next ? pool->members[next].kinds : 0);
    member->length = 1 + (next ? pool->members[next].length : 0);
    return index;
}

/* Gives `next`, which takes its place. */
static uint32_t free_member(CrowdPool *pool, uint32_t index, uint32_t next) {
    pool->members[index].next = pool->first_free;
    pool->first_free = index;
    return next;
}

/* Gives the longer list, or the same when the pool is spent. It may move all the members. */
static uint32_t push(Machine *machine, uint32_t list, Stamp stamp) {
    CrowdPool *pool = &machine->workspace->crowds;
    uint32_t index = pool->first_free;
    if (index != 0) {
        pool->first_free = pool->members[index].next;
    } else if (pool->count == MOST_MEMBERS) {
        return list;
    } else {
        if (pool->count >= pool->capacity)
            pool->members = machine_grow(machine, pool->members, &pool->capacity, sizeof(Member));
        index = (uint32_t)pool->count++;
    }
    pool->members[index] = member_of(stamp);
    return link_member(pool, index, list);
}

/* A list of one lane's access becomes a single stamp again. */
static Stamp set_of(CrowdPool *pool, uint32_t list) {
    if (list == 0)
        return (Stamp){0};
    Member first = pool->members[list];
    if (first.next != 0 || (first.lanes & (first.lanes - 1)) != 0)
        return (Stamp){CROWD_TIME, list};
    free_member(pool, list, 0);
    return (Stamp){first.stamp.time, (first.stamp.tag & -WARP_LANES) | lowest_lane(first.lanes)};
}

static bool in_one_warp(Stamp left, Stamp right) {
    return stamp_thread(left) / WARP_LANES == stamp_thread(right) / WARP_LANES;
}

/* Takes out what `stamp` stands for, as do the members like it that are later. `lanes` are theirs. */
static uint32_t prune(CrowdPool *pool, uint32_t index, Stamp stamp, Lanes lanes, Horizon horizon) {
    if (index == 0 || pool->members[index].stamp.time < horizon.own_since)
        return index;
    Member *member = &pool->members[index];
    bool is_covered = stamp_covers(stamp, member->stamp) && member->stamp.time <= stamp.time;
    bool is_shared = horizon.own_since == 0;
    if (member->stamp.time < horizon.barrier_time && (is_shared || is_covered)) {
        member->lanes = 0;
    } else if (is_covered && in_one_warp(stamp, member->stamp) && stamp.time < FIRST_COPY_TIME) {
        member->lanes &= ~lanes;
        lanes |= stamp_covers(member->stamp, stamp) ? member->lanes : 0;
    }
    uint32_t next = prune(pool, member->next, stamp, lanes, horizon);
    return member->lanes ? link_member(pool, index, next) : free_member(pool, index, next);
}

/* Whether the lane could join the first member, or adds nothing to it. */
static bool joins_first(Member *first, Stamp stamp, Horizon horizon) {
    if (first->stamp.time == stamp.time && (first->stamp.tag ^ stamp.tag) < WARP_LANES) {
        first->lanes |= lane_bit(stamp_thread(stamp) % WARP_LANES);
        return true;
    }
    return first->stamp.time < horizon.settled_time && stamp_covers(first->stamp, stamp);
}

void history_add_slowly(Machine *machine, Stamp *set, Stamp stamp, Horizon horizon) {
    CrowdPool *pool = &machine->workspace->crowds;
    if (set->time == CROWD_TIME && joins_first(&pool->members[set->tag], stamp, horizon))
        return;
    uint32_t list = set->time == CROWD_TIME ? set->tag : push(machine, 0, *set);
    if (list == 0)
        return;
    if (set->time != CROWD_TIME && joins_first(&pool->members[list], stamp, horizon)) {
        *set = set_of(pool, list);
        return;
    }
    list = prune(pool, list, stamp, member_of(stamp).lanes, horizon);
    if (list != 0 && pool->members[list].length == LARGEST_CROWD)
        list = free_member(pool, list, pool->members[list].next);
    *set = set_of(pool, push(machine, list, stamp));
}

static bool is_dropped(Stamp stamp, Kinds kinds, uint32_t bytes) {
    return kind_is(stamp_kind(stamp), kinds) && (stamp.tag & TAG_BYTES & ~bytes) == 0;
}

static uint32_t drop_members(CrowdPool *pool, uint32_t index, Kinds kinds, uint32_t bytes) {
    if (index == 0 || (pool->members[index].kinds & kinds) == 0)
        return index;
    uint32_t next = drop_members(pool, pool->members[index].next, kinds, bytes);
    return is_dropped(pool->members[index].stamp, kinds, bytes) ? free_member(pool, index, next)
                                                                : link_member(pool, index, next);
}

void history_drop(CrowdPool *pool, Stamp *set, Kinds kinds, uint32_t bytes) {
    if (set->time == CROWD_TIME)
        *set = set_of(pool, drop_members(pool, set->tag, kinds, bytes));
    else if (is_dropped(*set, kinds, bytes))
        *set = (Stamp){0};
}
