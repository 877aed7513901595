#include "validator/simt/watch/races.h"

#include "validator/simt/watch/conflict.h"
#include "validator/simt/watch/footprints.h"
#include "validator/simt/watch/report.h"
#include "validator/simt/watch/taint.h"

/* The table in races.h: for each kind, the earlier ones that it must come after. */
static const Kinds rivals[ACCESS_KIND_COUNT] = {
    [ACCESS_READ] = KIND(STORE) | KIND(VOLATILE_STORE) | UPDATES,
    [ACCESS_WARP_READ] = KIND(STORE) | KIND(VOLATILE_STORE) | UPDATES,
    [ACCESS_VOLATILE_READ] = KIND(STORE) | KIND(VOLATILE_STORE) | UPDATES,
    [ACCESS_GUARD] = KIND(STORE) | KIND(VOLATILE_STORE) | KIND(SUM),
    [ACCESS_POLL] = KIND(STORE),
    [ACCESS_WAIT] = KIND(STORE),
    [ACCESS_SUM] = DATA_READS | KIND(GUARD) | STORES,
    [ACCESS_UPDATE] = DATA_READS | STORES,
    [ACCESS_STORE] = EVERY_KIND,
    [ACCESS_VOLATILE_STORE] = EVERY_KIND & ~POLLS,
    [ACCESS_REPEAT] = UPDATES,
};

static CrowdPool *crowds_of(const Machine *machine) {
    return &machine->workspace->crowds;
}

static History *history_of(const WordAccess *access) {
    return &access->request->histories[access->lane][access->word];
}

static bool is_shared(const WordAccess *access) {
    return has_lane(access->request->shared, access->lane);
}

/* No other block can reach it. */
static bool is_private(const Machine *machine, const WordAccess *access) {
    return is_shared(access) && machine->cluster_blocks == 1;
}

/* A bulk copy's lanes only carry its pieces: it acts for the lane that issued it. */
static uint32_t acting_lane(const WordAccess *access) {
    return stamp_thread(access->stamp) % WARP_LANES;
}

static bool is_copy(Stamp stamp) {
    return stamp.time >= FIRST_COPY_TIME;
}

static bool overlaps(Stamp left, Stamp right) {
    return left.tag & right.tag & TAG_BYTES;
}

/* Also says through `event` who made the earlier access. */
static Order order_before(Machine *machine, const WordAccess *access, const Member *member, Event *event) {
    Stamp earlier = member->stamp;
    if (is_copy(earlier)) {
        const BulkCopy *copy = order_copy(machine, earlier.time);
        Event done = copy->done;
        *event = copy->issue;
        if (earlier.time == access->stamp.time ||
            (is_private(machine, access) && event->time < machine->block->start_time))
            return ORDER_FULL;
        return done.lanes ? order_of(machine, &done, acting_lane(access)) : ORDER_NONE;
    }
    uint32_t record =
        is_private(machine, access) ? machine->block->record : order_record_at(machine, earlier.time);
    *event = (Event){record, stamp_thread(earlier) / WARP_LANES, member->lanes, earlier.time};
    if (stamp_kind(earlier) == ACCESS_WARP_READ)
        return order_of_collective(machine, *event, acting_lane(access));
    return order_of(machine, event, acting_lane(access));
}

/* Whether one of these lanes writes the same word in the same instruction, as in `counts[bin]++`. */
static bool writes_too(const WordAccess *access, Lanes lanes) {
    const Request *request = access->request;
    FOR_EACH_LANE (lane, request->is_store ? lanes & request->lanes : 0)
        if (request->addresses[lane] == request->addresses[access->lane])
            return true;
    return false;
}

/* The compiler keeps the order of volatile accesses and of a write after a read, and lanes mostly stay in
 * step.
 */
static Cause cause_when_unordered(const Machine *machine, const WordAccess *access,
                                  const Conflict *conflict) {
    const Kinds volatiles = KIND(VOLATILE_READ) | KIND(POLL) | KIND(VOLATILE_STORE);
    AccessKind earlier = stamp_kind(conflict->earlier), later = stamp_kind(access->stamp);
    if (is_copy(conflict->earlier) || is_copy(access->stamp))
        return CAUSE_NO_ORDER;
    if (earlier == ACCESS_WAIT || later == ACCESS_WAIT)
        return CAUSE_PLAIN_FLAG;
    if (conflict->event.record != machine->block->record || conflict->event.warp != machine->warp->index)
        return CAUSE_NO_ORDER;
    if (writes_too(access, conflict->event.lanes))
        return CAUSE_MANY_WRITERS;
    return kind_is(earlier, READS | volatiles) || kind_is(later, volatiles) ? CAUSE_LANES_IN_STEP
                                                                            : CAUSE_NO_ORDER;
}

/* A store cannot overtake the read of the flag that it depends on, and a read that goes past the cache is as
 * good as fenced. */
static Cause cause_when_ordered(const Machine *machine, const WordAccess *access, const Conflict *conflict,
                                Order order) {
    const Request *request = access->request;
    bool is_cached_read =
        !request->is_store && !request->op->is_strong && request->op->cache != CACHE_BYPASSED;
    bool crosses_proxies = is_copy(access->stamp) && !request->is_store && !is_copy(conflict->earlier);
    if (crosses_proxies && !order_is_proxied(machine, conflict->event, acting_lane(access)))
        return is_shared(access) ? CAUSE_NO_PROXY_FENCE : CAUSE_NO_PROXY_FENCE_FORGIVEN;
    if (order == ORDER_LOOSE)
        return CAUSE_LANES_MET;
    return order == ORDER_SEEN && is_cached_read && !is_copy(access->stamp) ? CAUSE_NO_ACQUIRE : CAUSE_NONE;
}

static Conflict conflict_with(Machine *machine, const WordAccess *access, const Member *member) {
    AccessKind earlier = stamp_kind(member->stamp), later = stamp_kind(access->stamp);
    Conflict conflict = {CAUSE_NONE, member->stamp, {0}};
    bool is_rival = kind_is(earlier, rivals[later]);
    Order order = order_before(machine, access, member, &conflict.event);
    if (access->request->op->cache == CACHE_READ_ONLY)
        conflict.cause = CAUSE_READ_ONLY_CACHE;
    else if (order != ORDER_NONE)
        conflict.cause = is_rival ? cause_when_ordered(machine, access, &conflict, order) : CAUSE_NONE;
    else if (!is_rival)
        conflict.cause = conflict.event.record != machine->block->record ? CAUSE_NARROW_SCOPE : CAUSE_NONE;
    else
        conflict.cause = cause_when_unordered(machine, access, &conflict);
    return conflict;
}

/* The kinds that conflict with the access, among those of a set or of one stamp. */
static Kinds rival_kinds(const WordAccess *access, Kinds kinds) {
    AccessKind later = stamp_kind(access->stamp);
    Kinds wanted = rivals[later];
    if (access->request->op->cache == CACHE_READ_ONLY)
        wanted = STORES | UPDATES;
    if (access->request->op->waits)
        wanted &= ~(KIND(VOLATILE_STORE) | KIND(REPEAT));
    bool has_narrow = (kinds & NARROW_KINDS) || (access->stamp.tag & TAG_NARROW);
    if (has_narrow && !is_shared(access) && kind_is(later, STRONG_KINDS))
        wanted |= STRONG_KINDS & ~(kind_is(later, READS) ? READS : 0);
    return kinds & wanted;
}

/* The worst conflict with a set. */
static Conflict conflict_in(Machine *machine, const WordAccess *access, Stamp set) {
    const CrowdPool *pool = crowds_of(machine);
    Conflict worst = {.cause = CAUSE_NONE};
    Member single;
    if (rival_kinds(access, history_kinds(pool, set)) == 0)
        return worst;
    for (const Member *member = history_first(pool, set, &single); member && !cause_is_race(worst.cause);
         member = history_next(pool, member)) {
        if (!overlaps(member->stamp, access->stamp) || rival_kinds(access, stamp_kinds(member->stamp)) == 0)
            continue;
        Conflict conflict = conflict_with(machine, access, member);
        worst = conflict.cause < worst.cause ? conflict : worst;
    }
    return worst;
}

/* Whether a store that agrees with the others comes before the read. */
static bool follows_repeat(Machine *machine, const WordAccess *access, Stamp stores) {
    const CrowdPool *pool = crowds_of(machine);
    if ((history_kinds(pool, stores) & KIND(REPEAT)) && history_may_forget(pool, stores))
        return true;
    Member single;
    for (const Member *member = history_first(pool, stores, &single); member;
         member = history_next(pool, member)) {
        if (stamp_kind(member->stamp) != ACCESS_REPEAT || !overlaps(member->stamp, access->stamp))
            continue;
        Event event;
        if (order_before(machine, access, member, &event) != ORDER_NONE || event.lanes != member->lanes)
            return true;
    }
    return false;
}

static void report(Machine *machine, const WordAccess *access, const Conflict *conflict, bool can_wait) {
    if (conflict->cause == CAUSE_NONE)
        return;
    if (!cause_is_race(conflict->cause))
        conflict_warn(machine, access, conflict);
    else if (can_wait)
        conflict_taint(machine, access, conflict);
    else
        conflict_fail(machine, access, conflict);
}

static void forget_observed(Machine *machine, const WordAccess *access) {
    const Op *op = access->request->op;
    History *history = history_of(access);
    uint32_t bytes = access->stamp.tag & TAG_BYTES;
    bool is_atomic = kind_is(op->access, UPDATES) && op->result_is_read;
    if (is_atomic || op->waits)
        history_drop(crowds_of(machine), &history->others, is_atomic ? UPDATES | POLLS : UPDATES, bytes);
    if (op->waits)
        history_drop(crowds_of(machine), &history->stores, STORES & ~KIND(STORE), bytes);
}

void races_check_read(Machine *machine, Request *request, uint32_t lane, uint32_t word, Stamp stamp) {
    WordAccess access = {request, lane, word, stamp};
    History *history = history_of(&access);
    Conflict conflict = conflict_in(machine, &access, history->stores);
    if (conflict.cause != CAUSE_NONE && conflict.cause != CAUSE_READ_ONLY_CACHE &&
        conflict.cause != CAUSE_NO_PROXY_FENCE && follows_repeat(machine, &access, history->stores))
        conflict.cause = CAUSE_NONE;
    Conflict with_updates = conflict_in(machine, &access, history->others);
    report(machine, &access, with_updates.cause < conflict.cause ? &with_updates : &conflict, true);
    forget_observed(machine, &access);
    history_add(machine, &history->others, stamp, horizon_of(machine, is_shared(&access)));
}

static uint32_t bytes_in_word(const Request *request) {
    return request->size < WORD_BYTES ? request->size : WORD_BYTES;
}

static bool is_unknown(const WordAccess *access) {
    const Request *request = access->request;
    uint32_t offset = access->word * WORD_BYTES;
    return request->marks[access->lane][offset] == MARK_UNKNOWN ||
           request_mark(request, access->lane, offset, bytes_in_word(request)) == MARK_UNKNOWN;
}

static bool is_repeat(Machine *machine, const WordAccess *access) {
    const Request *request = access->request;
    uint32_t offset = access->word * WORD_BYTES;
    if (request->marks[access->lane][offset] == MARK_UNWRITTEN ||
        memcmp(request->bytes[access->lane] + offset, request->data[access->lane] + offset,
               bytes_in_word(request)))
        return false;
    const CrowdPool *pool = crowds_of(machine);
    Member single;
    for (const Member *member = history_first(pool, history_of(access)->stores, &single); member;
         member = history_next(pool, member)) {
        if (!overlaps(member->stamp, access->stamp))
            continue;
        Event event;
        bool is_ordered = order_before(machine, access, member, &event) >= ORDER_SEEN;
        bool is_alike = stamp_line(member->stamp) == stamp_line(access->stamp);
        bool has_copy = is_copy(access->stamp) || is_copy(member->stamp);
        if (has_copy ? is_alike && !is_ordered : is_alike || !is_ordered)
            return true;
    }
    return false;
}

/* Values that a sample cannot know might have been equal. */
void races_check_write(Machine *machine, Request *request, uint32_t lane, uint32_t word, Stamp stamp) {
    WordAccess access = {request, lane, word, stamp};
    History *history = history_of(&access);
    Horizon horizon = horizon_of(machine, is_shared(&access));
    bool is_store = kind_is(request->kind, STORES), repeats = is_store && is_repeat(machine, &access);
    if (repeats) {
        access.stamp = stamp_as_repeat(stamp);
        horizon.settled_time = 0; /* This block's reads will need it. */
    }
    if (!is_unknown(&access)) {
        Conflict with_stores = conflict_in(machine, &access, history->stores);
        Conflict with_others = conflict_in(machine, &access, history->others);
        bool is_atomic_or_copy = !is_store || is_copy(stamp) || is_copy(with_stores.earlier);
        report(machine, &access, &with_stores, is_shared(&access) && !is_atomic_or_copy);
        report(machine, &access, &with_others, false);
    }
    if (!is_store) {
        forget_observed(machine, &access);
    } else if (!repeats) {
        history_drop(crowds_of(machine), &history->stores, STORES, stamp.tag & TAG_BYTES);
        history_drop(crowds_of(machine), &history->others, EVERY_KIND, stamp.tag & TAG_BYTES);
    }
    history_add(machine, is_store ? &history->stores : &history->others, access.stamp, horizon);
}

bool races_follows_copy(Machine *machine, uint32_t copy, uint32_t lane) {
    Event done = order_copy(machine, copy)->done;
    return done.lanes != 0 && order_of(machine, &done, lane) == ORDER_FULL;
}

static void report_other_work(Machine *machine, Request *request, uint32_t lane, const Footprint *rival) {
    bool is_primary = rival->serial == machine->launch->order.primary;
    const char *hint = is_primary
                           ? "Call cudaGridDependencySynchronize() before the first access to anything that "
                             "the previous kernel writes or reads."
                           : stream_hint;
    Mark mark;
    if (!origin_find(machine, true, request->op->line, &mark))
        origin_describe(machine, mark, hint, "%s %s %s, which the work launched at line %d also uses, %s",
                        name_lane(machine, lane), request->is_store ? "writes" : "reads",
                        name_address(machine, request->addresses[lane]), rival->line,
                        is_primary ? "before it has waited for that kernel with griddepcontrol.wait"
                                   : "on another stream and with no event or synchronisation in between");
    if (request->is_store)
        fail(machine, "race", request->op->line, hint, "%s.", machine->memory->origins[mark].description);
    request_taint(request, lane, 0, request->size, mark);
}

void races_check_other_work(Machine *machine, Request *request) {
    const WorkOrder *order = &machine->launch->order;
    Touch touch = request->is_store ? TOUCH_WRITE : TOUCH_READ;
    if (kind_is(request->kind, UPDATES | POLLS))
        touch = TOUCH_UPDATE;
    FOR_EACH_LANE (lane, request->watched & request->global & request->lanes) {
        uint64_t address = request->addresses[lane];
        Region *region = region_near(machine->memory, address);
        PageRange range = {region_page(machine->memory, region, address - region->address),
                           address % PAGE_BYTES, request->size};
        uint32_t acting = request->copy ? request->issuer : lane;
        uint32_t unfinished = order->primary && !order_follows_primary(machine, acting) ? order->primary : 0;
        const Footprint *rival = footprints_rival(machine->memory, order, unfinished, range, touch);
        if (rival)
            report_other_work(machine, request, lane, rival);
        if (!footprints_add(machine->memory, order, range, touch))
            fail_out_of_memory(machine);
    }
}
