#include "validator/simt/watch/order.h"

#include <string.h>

#include "validator/simt/watch/flags.h"
#include "validator/simt/watch/read_log.h"
#include "validator/simt/watch/report.h"

/* The launch that a dependent launch may overlap, as an event of its own. */
static const Event primary_launch = {.record = 0, .lanes = 1, .time = 0};

/* Questions. */

static Lanes known_in(const Machine *machine, Clock clock, Event event) {
    return clock_knows(&machine->workspace->clocks, clock, event);
}

static Lanes lanes_that_met(const WarpOrder *order, Event event, uint32_t lane) {
    Lanes met = event.time < order->all_met ? ALL_LANES : 0;
    FOR_EACH_LANE (other, event.time < order->met[lane] ? event.lanes & ~met : 0)
        met |= event.time < order->met[other] ? lane_bit(other) : 0;
    return met;
}

/* Those of the event's lanes for which it has at least this order, by this means alone. */
static Lanes ordered_lanes(const Machine *machine, Event event, uint32_t lane, Order order) {
    const WarpOrder *own = &machine->warp->order;
    bool in_block = event.record == machine->block->record;
    bool in_warp = in_block && event.warp == machine->warp->index;
    Lanes lanes = 0;
    if (order == ORDER_FULL) {
        if ((in_block && event.time < machine->block->barrier_time) ||
            (in_warp && event.time < own->all_synced))
            return ALL_LANES;
        lanes = in_warp ? lane_bit(lane) : 0;
    } else if (order == ORDER_LOOSE && in_warp) {
        lanes = lanes_that_met(own, event, lane);
    }
    if (!own->has_knowledge)
        return lanes;
    const Knowledge *knowledge = &own->lanes->of_lane[lane];
    if (order != ORDER_SEEN)
        lanes |=
            known_in(machine, order == ORDER_FULL ? knowledge->known.strict : knowledge->known.loose, event);
    for (const View *seen = knowledge->seen; order != ORDER_FULL && seen < knowledge->seen + SCOPE_COUNT;
         seen++)
        lanes |= known_in(machine, order == ORDER_SEEN ? seen->strict : seen->loose, event);
    return lanes;
}

/* The words of a tile ask the same question thousands of times. Lanes that know the same ask as one. */
static KnownEvent question_of(const Machine *machine, Event event, uint32_t lane) {
    const Warp *warp = machine->warp;
    bool is_own = event.record == machine->block->record && event.warp == warp->index;
    uint32_t asker =
        is_own || warp->order.lanes_differ ? thread_of(machine, lane) : MOST_THREADS + warp->index;
    return (KnownEvent){event, machine->block->record, asker};
}

static KnownEvent *place_of_answer(Machine *machine, Event event) {
    return &machine->order.known[(5 * event.time + event.warp) % REMEMBERED_EVENTS];
}

static Order order_of_each_lane(const Machine *machine, Event *event, uint32_t lane) {
    for (Order order = ORDER_FULL; order > ORDER_NONE; order--) {
        Lanes rest = event->lanes & ~ordered_lanes(machine, *event, lane, order);
        if (rest == 0)
            return order;
        event->lanes = rest;
    }
    return ORDER_NONE;
}

static Order order_of_any_lane(const Machine *machine, Event event, uint32_t lane) {
    event.lanes = ALL_LANES;
    Order order = ORDER_FULL;
    while (order > ORDER_NONE && ordered_lanes(machine, event, lane, order) == 0)
        order--;
    return order;
}

/* An event with no lanes is a whole warp's. */
INLINED Order ask(Machine *machine, Event *event, uint32_t lane) {
    KnownEvent question = question_of(machine, *event, lane), *known = place_of_answer(machine, *event);
    if (memcmp(known, &question, sizeof question) == 0)
        return ORDER_FULL;
    Order order =
        event->lanes ? order_of_each_lane(machine, event, lane) : order_of_any_lane(machine, *event, lane);
    if (order == ORDER_FULL)
        *known = question;
    return order;
}

Order order_of(Machine *machine, Event *event, uint32_t lane) {
    return ask(machine, event, lane);
}

Order order_of_collective(Machine *machine, Event event, uint32_t lane) {
    event.lanes = 0;
    return ask(machine, &event, lane);
}

bool order_is_proxied(const Machine *machine, Event event, uint32_t lane) {
    const WarpOrder *own = &machine->warp->order;
    if (!own->has_knowledge)
        return false;
    const Knowledge *knowledge = &own->lanes->of_lane[lane];
    Lanes lanes = known_in(machine, knowledge->known.proxied, event);
    for (Scope scope = 0; scope < SCOPE_COUNT; scope++)
        lanes |= known_in(machine, knowledge->seen[scope].proxied, event);
    return lanes == event.lanes;
}

uint32_t order_record_at(const Machine *machine, uint32_t time) {
    const Turn *turns = machine->workspace->turns;
    size_t low = 0, high = machine->order.turn_count;
    if (time >= machine->order.turn_start)
        return machine->block->record;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(turns[middle].start <= time ? &low : &high) = middle;
    }
    return turns[low].record;
}

/* The course of a launch. */

uint32_t order_tick(Machine *machine) {
    if (machine->order.time == FIRST_COPY_TIME - 1)
        machine->watches = false;
    else
        machine->order.time++;
    return machine->order.time;
}

void order_begin_launch(Machine *machine) {
    LaunchOrder *order = &machine->order;
    order->record_count = primary_launch.record + 1;
    order->flags.arena = order->locks.arena = &order->arena;
    clocks_reset(&machine->workspace->clocks);
    crowds_reset(&machine->workspace->crowds);
}

void order_end_launch(Machine *machine) {
    arena_free(&machine->order.arena);
    machine->memory->used -= machine->order.charged;
}

uint32_t order_new_record(Machine *machine, const Block *block) {
    Workspace *workspace = machine->workspace;
    if (machine->order.record_count >= workspace->record_capacity)
        workspace->records =
            machine_grow(machine, workspace->records, &workspace->record_capacity, sizeof(BlockRecord));
    workspace->records[machine->order.record_count] =
        (BlockRecord){.id = {block->id[0], block->id[1], block->id[2]}};
    return (uint32_t)machine->order.record_count++;
}

void order_start_block(Machine *machine, Block *block) {
    if (!machine->watches)
        return;
    block->record = order_new_record(machine, block);
    block->start_time = block->barrier_time = order_tick(machine);
    block->flags.arena = block->acquired_maps.arena = &machine->order.arena;
    if (*machine->resident == block && !machine->order.has_published)
        machine->order.settled_time = block->start_time;
}

static bool had_last_turn(const Machine *machine, const Block *block) {
    size_t count = machine->order.turn_count;
    return count > 0 && machine->workspace->turns[count - 1].record == block->record;
}

void order_start_turn(Machine *machine, Block *block) {
    Workspace *workspace = machine->workspace;
    LaunchOrder *order = &machine->order;
    if (!machine->watches || had_last_turn(machine, block))
        return;
    read_log_flush(machine);
    if (order->turn_count == workspace->turn_capacity)
        workspace->turns = machine_grow(machine, workspace->turns, &workspace->turn_capacity, sizeof(Turn));
    order->turn_start = order_tick(machine);
    workspace->turns[order->turn_count++] = (Turn){order->turn_start, block->record};
}

void order_end_block(Machine *machine, const Block *block) {
    if (had_last_turn(machine, block))
        machine->log_count = 0;
}

uint32_t order_begin_copy(Machine *machine, uint32_t lane) {
    Workspace *workspace = machine->workspace;
    if (machine->order.copy_count == workspace->copy_capacity)
        workspace->copies =
            machine_grow(machine, workspace->copies, &workspace->copy_capacity, sizeof(BulkCopy));
    workspace->copies[machine->order.copy_count] = (BulkCopy){
        .issue = {machine->block->record, machine->warp->index, lane_bit(lane), machine->order.time}};
    return FIRST_COPY_TIME + (uint32_t)machine->order.copy_count++;
}

BulkCopy *order_copy(const Machine *machine, uint32_t stamp_time) {
    return &machine->workspace->copies[stamp_time - FIRST_COPY_TIME];
}

/* The life of clocks. */

static void mark_view(ClockPool *pool, View view) {
    clock_mark(pool, view.strict);
    clock_mark(pool, view.loose);
    clock_mark(pool, view.proxied);
}

static void mark_knowledge(ClockPool *pool, const Knowledge *knowledge) {
    mark_view(pool, knowledge->known);
    for (Scope scope = 0; scope < SCOPE_COUNT; scope++) {
        mark_view(pool, knowledge->seen[scope]);
        mark_view(pool, knowledge->fenced[scope]);
    }
}

static void mark_flags(ClockPool *pool, const Table *flags) {
    for (size_t i = 0; i < flags->capacity; i++)
        if (flags->slots[i].pointer)
            mark_view(pool, ((const Flag *)flags->slots[i].pointer)->released);
}

static void mark_block(ClockPool *pool, const Block *block) {
    mark_flags(pool, &block->flags);
    for (size_t i = 0; block->has_named_barriers && i < BARRIER_COUNT; i++)
        mark_knowledge(pool, &block->named_barriers[i].gathered);
    for (size_t i = 0; i < MOST_WARPS && block->warps[i]; i++) {
        const WarpOrder *order = &block->warps[i]->order;
        for (uint32_t lane = 0; order->has_knowledge && lane < WARP_LANES; lane++)
            mark_knowledge(pool, &order->lanes->of_lane[lane]);
    }
}

void order_tidy(Machine *machine) {
    ClockPool *pool = &machine->workspace->clocks;
    if (!clocks_want_sweep(pool, machine->order.flag_count / WARP_LANES + machine->order.record_count))
        return;
    mark_flags(pool, &machine->order.flags);
    for (const Block *block = *machine->resident; block; block = block->next)
        mark_block(pool, block);
    clocks_sweep(pool);
}

/* What lanes know. */

LaneOrders *order_lanes(Machine *machine, Warp *warp) {
    WarpOrder *order = &warp->order;
    if (order->lanes == NULL)
        order->lanes = machine_allocate(machine, 1, sizeof *order->lanes);
    else if (!order->has_knowledge)
        memset(order->lanes, 0, offsetof(LaneOrders, locks));
    order->has_knowledge = machine->block->has_news = true;
    return order->lanes;
}

View view_join(Machine *machine, View left, View right) {
    return (View){clock_join(machine, left.strict, right.strict),
                  clock_join(machine, left.loose, right.loose),
                  clock_join(machine, left.proxied, right.proxied)};
}

static View view_loosened(Machine *machine, View view) {
    return (View){.loose = clock_join(machine, view.strict, view.loose), .proxied = view.proxied};
}

static void learn(Machine *machine, Knowledge *knowledge, const Knowledge *more) {
    knowledge->known = view_join(machine, knowledge->known, more->known);
    for (Scope scope = 0; scope < SCOPE_COUNT; scope++) {
        knowledge->seen[scope] = view_join(machine, knowledge->seen[scope], more->seen[scope]);
        knowledge->fenced[scope] = view_join(machine, knowledge->fenced[scope], more->fenced[scope]);
    }
}

static Event event_of(const Machine *machine, const Warp *warp, Lanes lanes, uint32_t time) {
    return (Event){machine->block->record, warp->index, lanes, time};
}

static Lanes lanes_at_time(const uint32_t times[WARP_LANES], Lanes lanes, uint32_t time) {
    Lanes equal = 0;
    FOR_EACH_LANE (lane, lanes)
        equal |= times[lane] == time ? lane_bit(lane) : 0;
    return equal;
}

/* Adds to a clock what each of the lanes did before its own time. */
static Clock with_times(Machine *machine, Clock clock, const Warp *warp, Lanes lanes,
                        const uint32_t times[WARP_LANES]) {
    while (lanes != 0) {
        uint32_t time = times[lowest_lane(lanes)];
        Lanes equal = lanes_at_time(times, lanes, time);
        if (time != 0)
            clock = clock_with_lanes(machine, clock, event_of(machine, warp, equal, time));
        lanes &= ~equal;
    }
    return clock;
}

/* Adds what the lanes have learnt. */
static void gather(Machine *machine, Knowledge *gathered, const Warp *warp, Lanes lanes) {
    if (!warp->order.has_knowledge)
        return;
    const LaneOrders *orders = warp->order.lanes;
    const Knowledge *last = NULL;
    FOR_EACH_LANE (lane, warp->order.lanes_differ ? lanes : lanes & -lanes) {
        if (last == NULL || memcmp(last, &orders->of_lane[lane], sizeof *last) != 0)
            learn(machine, gathered, &orders->of_lane[lane]);
        last = &orders->of_lane[lane];
    }
    for (Scope scope = 0; scope < SCOPE_COUNT; scope++)
        gathered->fenced[scope].strict =
            with_times(machine, gathered->fenced[scope].strict, warp, lanes, orders->fenced_at[scope]);
}

/* It must hold all that the lanes knew. */
static void scatter(Machine *machine, const Knowledge *gathered, Warp *warp, Lanes lanes) {
    LaneOrders *orders = order_lanes(machine, warp);
    FOR_EACH_LANE (lane, lanes) {
        orders->of_lane[lane] = *gathered;
        for (Scope scope = 0; scope < SCOPE_COUNT; scope++)
            orders->fenced_at[scope][lane] = 0;
    }
    warp->order.lanes_differ = warp->order.has_news = lanes != ALL_LANES;
}

/* Adds what the lanes know without a clock, but for their own accesses. */
static View with_barriers(Machine *machine, View view, const Warp *warp, Lanes lanes) {
    const Block *block = machine->block;
    const WarpOrder *order = &warp->order;
    if (block->barrier_time > block->start_time)
        view.strict = clock_with_block(machine, view.strict, block->record, block->barrier_time);
    if (order->all_synced > block->barrier_time)
        view.strict =
            clock_with_lanes(machine, view.strict, event_of(machine, warp, ALL_LANES, order->all_synced));
    uint32_t synced = order->all_synced > block->barrier_time ? order->all_synced : block->barrier_time;
    uint32_t met = order->met[lowest_lane(lanes)];
    if (order->all_met > synced)
        view.loose =
            clock_with_lanes(machine, view.loose, event_of(machine, warp, ALL_LANES, order->all_met));
    if (met > synced && met > order->all_met)
        view.loose = with_times(machine, view.loose, warp, ALL_LANES, order->met);
    return view;
}

/* Adds all that the lanes know and have done. */
static View with_present(Machine *machine, View view, const Warp *warp, Lanes lanes) {
    view.strict = clock_with_lanes(machine, view.strict, event_of(machine, warp, lanes, order_tick(machine)));
    return with_barriers(machine, view, warp, lanes);
}

/* Synchronisation. */

void order_full_barrier(Machine *machine) {
    Block *block = machine->block;
    block->barrier_time = order_tick(machine);
    machine->log_count = 0;
    if (!block->has_news)
        return;
    order_tidy(machine);
    Knowledge gathered = {0};
    for (size_t i = 0; i < MOST_WARPS && block->warps[i]; i++)
        gather(machine, &gathered, block->warps[i], ALL_LANES);
    for (size_t i = 0; i < MOST_WARPS && block->warps[i]; i++)
        scatter(machine, &gathered, block->warps[i], ALL_LANES);
    block->has_news = false;
}

void order_sync_lanes(Machine *machine, Lanes lanes) {
    Warp *warp = machine->warp;
    bool has_all = lanes == ALL_LANES;
    if (has_all)
        warp->order.all_synced = order_tick(machine);
    if (!machine->watches || (has_all && !warp->order.lanes_differ))
        return;
    order_tidy(machine);
    Knowledge gathered = {0};
    gather(machine, &gathered, warp, lanes);
    if (!has_all)
        gathered.known = with_present(machine, gathered.known, warp, lanes);
    scatter(machine, &gathered, warp, lanes);
}

/* Lanes often pass on by a shuffle what one of them has read in a flag, which is as good as reading it. */
static void share_loosely(Machine *machine, Warp *warp, Lanes lanes) {
    order_tidy(machine);
    Knowledge gathered = {0};
    gather(machine, &gathered, warp, lanes);
    gathered.known = view_loosened(machine, gathered.known);
    for (Scope scope = 0; scope < SCOPE_COUNT; scope++)
        gathered.fenced[scope] = view_loosened(machine, gathered.fenced[scope]);
    FOR_EACH_LANE (lane, lanes)
        learn(machine, &warp->order.lanes->of_lane[lane], &gathered);
}

void order_meet_lanes(Machine *machine, Lanes lanes) {
    WarpOrder *order = &machine->warp->order;
    uint32_t now = order_tick(machine);
    bool has_all = (machine->warp->live & ~lanes) == 0;
    if (has_all)
        order->all_met = now;
    FOR_EACH_LANE (lane, has_all ? 0 : lanes)
        order->met[lane] = now;
    if (!order->lanes_differ || !order->has_news)
        return;
    share_loosely(machine, machine->warp, has_all ? ALL_LANES : lanes);
    order->has_news = !has_all;
}

/* For a change in what these lanes know. */
static LaneOrders *changing(Machine *machine, Lanes lanes) {
    WarpOrder *order = &machine->warp->order;
    order->lanes_differ |= lanes != ALL_LANES;
    order->has_news = true;
    return order_lanes(machine, machine->warp);
}

void order_fence(Machine *machine, const Op *op) {
    if (!machine->watches)
        return;
    order_tidy(machine);
    Warp *warp = machine->warp;
    Scope widest = scope_of(machine, op);
    LaneOrders *orders = changing(machine, machine->lanes);
    View barriers = with_barriers(machine, (View){0}, warp, machine->lanes);
    uint32_t now = order_tick(machine);
    FOR_EACH_LANE (lane, machine->lanes) {
        Knowledge *knowledge = &orders->of_lane[lane];
        for (Scope scope = 0; op->acquires && scope <= widest; scope++)
            knowledge->known = view_join(machine, knowledge->known, knowledge->seen[scope]);
        for (Scope scope = 0; op->releases && scope <= widest; scope++) {
            knowledge->fenced[scope] = view_join(machine, knowledge->known, barriers);
            orders->fenced_at[scope][lane] = now;
        }
    }
    if (op->acquires)
        flags_note_fence(machine, widest);
    if (!op->releases)
        return;
    machine->workspace->records[machine->block->record].fenced_at[widest] = now;
    warp->order.just_fenced |= machine->lanes;
    warp->order.lanes_differ = true;
}

/* Each lane gets what they all fence. That is too much, but counts only for accesses that are ordered too. */
void order_proxy_fence(Machine *machine) {
    if (!machine->watches)
        return;
    order_tidy(machine);
    Knowledge gathered = {0};
    gather(machine, &gathered, machine->warp, machine->lanes);
    View all = with_present(machine, gathered.known, machine->warp, machine->lanes);
    for (Scope scope = 0; scope < SCOPE_COUNT; scope++)
        all = view_join(machine, all, gathered.seen[scope]);
    Clock proxied = clock_join(machine, all.proxied, clock_join(machine, all.strict, all.loose));
    LaneOrders *orders = changing(machine, machine->lanes);
    FOR_EACH_LANE (lane, machine->lanes)
        orders->of_lane[lane].known.proxied = proxied;
}

static void gather_warp(Machine *machine, NamedBarrier *barrier, const Warp *warp) {
    gather(machine, &barrier->gathered, warp, ALL_LANES);
    barrier->gathered.known = with_present(machine, barrier->gathered.known, warp, ALL_LANES);
}

/* The barrier counts whichever warps come first, so each must come after all that it last counted. */
static void check_turn_at_barrier(Machine *machine, const NamedBarrier *barrier, const Op *op, uint32_t id) {
    FOR_EACH_LANE (other, barrier->arrived_before & ~barrier->arrived) {
        Event arrival = {machine->block->record, other, ALL_LANES, barrier->arrival_times[other]};
        Order best = ORDER_NONE;
        FOR_EACH_LANE (lane, machine->warp->live)
            if ((best = order_of_collective(machine, arrival, lane)) != ORDER_NONE)
                break;
        if (best == ORDER_NONE)
            fail(
                machine, "race", op->line,
                "Give each group of warps a barrier number of its own, or make one group wait for the other.",
                "warp %u arrives at barrier %u, and nothing puts that after warp %u's arrival at line %d, "
                "which "
                "belongs to an earlier use. The barrier may let the wrong warps through together.",
                machine->warp->index, id, other, barrier->line_before);
    }
}

void order_arrive(Machine *machine, const Op *op, uint32_t id, bool waits) {
    if (!machine->watches)
        return;
    order_tidy(machine);
    Block *block = machine->block;
    if (block->named_barriers == NULL)
        block->named_barriers = machine_allocate(machine, BARRIER_COUNT, sizeof(NamedBarrier));
    else if (!block->has_named_barriers)
        memset(block->named_barriers, 0, BARRIER_COUNT * sizeof(NamedBarrier));
    block->has_named_barriers = true;
    NamedBarrier *barrier = &block->named_barriers[id];
    check_turn_at_barrier(machine, barrier, op, id);
    barrier->arrived |= lane_bit(machine->warp->index);
    barrier->arrival_times[machine->warp->index] = machine->order.time;
    barrier->line = op->line;
    if (!waits)
        gather_warp(machine, barrier, machine->warp);
}

void order_complete_barrier(Machine *machine, uint32_t id, uint32_t waited, bool is_full) {
    Block *block = machine->block;
    if (is_full)
        order_full_barrier(machine);
    if (!machine->watches || !block->has_named_barriers)
        return;
    NamedBarrier *barrier = &block->named_barriers[id];
    FOR_EACH_LANE (index, is_full ? 0 : waited)
        gather_warp(machine, barrier, block->warps[index]);
    FOR_EACH_LANE (index, is_full ? 0 : waited) {
        scatter(machine, &barrier->gathered, block->warps[index], ALL_LANES);
        block->warps[index]->order.all_synced = machine->order.time;
    }
    barrier->gathered = (Knowledge){0};
    barrier->arrived_before = barrier->arrived;
    barrier->line_before = barrier->line;
    barrier->arrived = 0;
}

void order_await_primary(Machine *machine) {
    if (!machine->watches || machine->launch->order.primary == 0)
        return;
    order_tidy(machine);
    Event end = primary_launch;
    end.time++;
    Clock clock = clock_with_lanes(machine, 0, end);
    LaneOrders *orders = changing(machine, machine->lanes);
    FOR_EACH_LANE (lane, machine->lanes)
        orders->of_lane[lane].known.strict = clock_join(machine, orders->of_lane[lane].known.strict, clock);
}

bool order_follows_primary(Machine *machine, uint32_t lane) {
    Event launch = primary_launch;
    return order_of(machine, &launch, lane) != ORDER_NONE;
}

/* Flags. */

void order_release(Machine *machine, const Op *op, Lanes lanes, View released[SCOPE_COUNT]) {
    Warp *warp = machine->warp;
    Scope widest = scope_of(machine, op);
    Knowledge gathered = {0};
    gather(machine, &gathered, warp, lanes);
    View present = op->releases ? with_present(machine, gathered.known, warp, lanes) : (View){0};
    for (Scope scope = 0; scope < SCOPE_COUNT; scope++)
        released[scope] = scope > widest ? (View){0} : (op->releases ? present : gathered.fenced[scope]);
    if (op->releases)
        machine->workspace->records[machine->block->record].fenced_at[widest] = machine->order.time;
}

void order_observe(Machine *machine, const Op *op, Lanes lanes, const View seen[SCOPE_COUNT]) {
    LaneOrders *orders = changing(machine, lanes);
    FOR_EACH_LANE (lane, lanes) {
        Knowledge *knowledge = &orders->of_lane[lane];
        for (Scope scope = 0; scope <= scope_of(machine, op); scope++) {
            View *learnt = op->acquires ? &knowledge->known : &knowledge->seen[scope];
            *learnt = view_join(machine, *learnt, seen[scope]);
        }
    }
}
