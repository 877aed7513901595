#include "validator/simt/watch/flags.h"

#include "validator/simt/run/cluster.h"
#include "validator/simt/watch/order.h"
#include "validator/simt/watch/report.h"

enum {
    MOST_FLAGS = 1 << 17, /* Further words of a table count as one flag, which can only hide races. */
    OVERFLOW_WORD = 0,
    ENTRY_BYTES = 256, /* With its share of a table that doubles. */
};

typedef struct {
    uint32_t record, thread;
    uint8_t fenced_scopes;
    int line;
} Holder;

/* With a record of 0 before any has given it back. */
typedef struct {
    Holder last, weakest;
} Lock;

static const Text no_name = {"", 0};

static void *find_entry(const Table *table, uint64_t word) {
    void *entry = table_get(table, word, no_name);
    return entry ? entry : table_get(table, OVERFLOW_WORD, no_name);
}

static void *entry_at(Machine *machine, Table *table, uint64_t word, size_t size) {
    LaunchOrder *order = &machine->order;
    if (table->count >= MOST_FLAGS && table_find(table, word, no_name) == NULL)
        word = OVERFLOW_WORD;
    TableSlot *slot = table_add(table, word, no_name);
    if (slot->pointer)
        return slot->pointer;
    if (!memory_charge(machine->memory, ENTRY_BYTES))
        fail_out_of_memory(machine);
    order->charged += ENTRY_BYTES;
    order->flag_count++;
    return slot->pointer = arena_new(&order->arena, 1, size);
}

static Flag *flag_at(Machine *machine, Table *flags, uint64_t word) {
    return entry_at(machine, flags, word, sizeof(Flag));
}

/* The flags of shared words are with the block that has the word, by its own name for it. */
static Table *near_flags(const Machine *machine, uint64_t *word) {
    return &(window_of(*word) == SHARED_WINDOW ? cluster_owner(machine, word) : machine->block)->flags;
}

static bool is_empty(View view) {
    return (view.strict | view.loose | view.proxied) == 0;
}

static uint64_t first_word(const Request *request, uint32_t lane) {
    return request->addresses[lane] / WORD_BYTES * WORD_BYTES;
}

/* The running block's part of a flag, unless a store has replaced it. */
static View near_view(const Flag *near, const Flag *far) {
    return near && (far == NULL || near->time >= far->time) ? near->released : (View){0};
}

static void observe_word(Machine *machine, const Op *op, Lanes lanes, uint64_t word) {
    const Flag *far = window_of(word) == DEVICE_WINDOW ? find_entry(&machine->order.flags, word) : NULL;
    const Table *flags = near_flags(machine, &word);
    View seen[SCOPE_COUNT] = {near_view(find_entry(flags, word), far)};
    if (far)
        seen[SCOPE_DEVICE] = far->released;
    if (!is_empty(seen[SCOPE_BLOCK]) || !is_empty(seen[SCOPE_DEVICE]))
        order_observe(machine, op, lanes, seen);
}

void flags_observe(Machine *machine, const Request *request, Lanes lanes) {
    if (!machine->watches || machine->order.flag_count == 0)
        return;
    order_tidy(machine);
    for (Lanes equal; lanes != 0; lanes &= ~equal) {
        equal = request_lanes_alike(request, lanes);
        for (uint32_t offset = 0; offset < request->size; offset += WORD_BYTES)
            observe_word(machine, request->op, equal, first_word(request, lowest_lane(equal)) + offset);
    }
}

static void publish_word(Machine *machine, uint64_t word, const View released[SCOPE_COUNT], bool replaces) {
    LaunchOrder *order = &machine->order;
    bool is_global = window_of(word) == DEVICE_WINDOW;
    Table *flags = near_flags(machine, &word);
    if (is_empty(released[SCOPE_BLOCK]) &&
        (!replaces || find_entry(is_global ? &order->flags : flags, word) == NULL))
        return;
    Flag *near = flag_at(machine, flags, word);
    Flag *far = is_global ? flag_at(machine, &order->flags, word) : NULL;
    replaces &= order->flags.count < MOST_FLAGS && flags->count < MOST_FLAGS;
    near->released = view_join(machine, replaces ? (View){0} : near_view(near, far), released[SCOPE_BLOCK]);
    near->time = order->time;
    if (far == NULL)
        return;
    far->released = view_join(machine, replaces ? (View){0} : far->released, released[SCOPE_DEVICE]);
    far->time = replaces ? order->time : far->time;
    order->has_published |= !is_empty(released[SCOPE_DEVICE]);
}

static void check_holders(Machine *machine, uint64_t address, Holder one, Holder other) {
    bool in_block = one.record == other.record;
    Holder weak = one.fenced_scopes <= other.fenced_scopes ? one : other;
    Scope needed = in_block ? SCOPE_BLOCK : SCOPE_DEVICE;
    if (other.record == 0 || (in_block && one.thread == other.thread) || weak.fenced_scopes > needed)
        return;
    const BlockRecord *records = machine->workspace->records;
    Holder rival = one.fenced_scopes <= other.fenced_scopes ? other : one;
    fail(machine, "race", weak.line,
         "Call __threadfence() right after taking the lock, and again right before giving it back.",
         "%s takes the lock at %s with %s after it, so it may not see what %s wrote under that lock.",
         name_thread(machine, records[weak.record].id, weak.thread), name_address(machine, address),
         weak.fenced_scopes ? "only a fence for its own block" : "no fence",
         name_thread(machine, records[rival.record].id, rival.thread));
}

static void give_lock_back(Machine *machine, uint32_t lane) {
    WarpOrder *order = &machine->warp->order;
    const HeldLock *held = &order->lanes->locks[lane];
    bool was_used = !has_lane(order->new_lock_holders, lane);
    order->lock_holders &= ~lane_bit(lane);
    order->new_lock_holders &= ~lane_bit(lane);
    if (!was_used || machine->order.locks.count >= MOST_FLAGS)
        return;
    Holder holder = {machine->block->record, thread_of(machine, lane), held->fenced_scopes, held->line};
    Lock *lock = entry_at(machine, &machine->order.locks, held->address, sizeof *lock);
    if (window_of(held->address) == SHARED_WINDOW && lock->last.record != holder.record)
        *lock = (Lock){0};
    check_holders(machine, held->address, holder, lock->last);
    check_holders(machine, held->address, holder, lock->weakest);
    if (lock->weakest.record == 0 || holder.fenced_scopes < lock->weakest.fenced_scopes)
        lock->weakest = holder;
    lock->last = holder;
}

void flags_publish(Machine *machine, const Request *request, Lanes lanes) {
    const Op *op = request->op;
    const WarpOrder *order = &machine->warp->order;
    bool replaces = kind_is(request->kind, STORES) && request->size >= WORD_BYTES;
    if (!machine->watches ||
        !(op->releases || order->has_knowledge || (replaces && machine->order.flag_count)))
        return;
    order_tidy(machine);
    FOR_EACH_LANE (lane, lanes & (request->global | request->shared)) {
        View released[SCOPE_COUNT];
        order_release(machine, op, lane_bit(lane), released);
        for (uint32_t offset = 0; offset < request->size; offset += WORD_BYTES)
            publish_word(machine, first_word(request, lane) + offset, released, replaces);
        if (flags_is_unlock(machine, request, lane))
            give_lock_back(machine, lane);
    }
}

void flags_take_lock(Machine *machine, const Request *request, uint32_t lane, uint64_t free_value) {
    const Op *op = request->op;
    if (!machine->watches)
        return;
    order_lanes(machine, machine->warp)->locks[lane] = (HeldLock){
        request->addresses[lane], free_value, op->acquires ? scope_of(machine, op) + 1 : 0, op->line};
    machine->warp->order.lock_holders |= lane_bit(lane);
    machine->warp->order.new_lock_holders |= lane_bit(lane);
}

void flags_note_fence(Machine *machine, Scope scope) {
    const WarpOrder *order = &machine->warp->order;
    FOR_EACH_LANE (lane, order->new_lock_holders & machine->lanes)
        if (order->lanes->locks[lane].fenced_scopes <= scope)
            order->lanes->locks[lane].fenced_scopes = scope + 1;
}

/* A lock in global memory is taken to guard global memory, and one in shared memory, shared. */
void flags_note_access(Machine *machine, const Request *request) {
    WarpOrder *order = &machine->warp->order;
    FOR_EACH_LANE (lane,
                   kind_is(request->kind, POLLS | UPDATES) ? 0 : order->new_lock_holders & request->watched) {
        uint64_t lock = order->lanes->locks[lane].address, address = request->addresses[lane];
        if (window_of(lock) == window_of(address) && lock != address)
            order->new_lock_holders &= ~lane_bit(lane);
    }
}

bool flags_is_unlock(const Machine *machine, const Request *request, uint32_t lane) {
    const WarpOrder *order = &machine->warp->order;
    if (!has_lane(order->lock_holders, lane) || request->size > sizeof(uint64_t))
        return false;
    const HeldLock *held = &order->lanes->locks[lane];
    return held->address == request->addresses[lane] &&
           memcmp(request->data[lane], &held->free_value, request->size) == 0;
}

/* An mbarrier has two words, and a flag at each. */

static Flag *arrivals_at(Machine *machine, uint64_t address) {
    Table *flags = near_flags(machine, &address);
    return flag_at(machine, flags, address);
}

static Flag *completed_at(Machine *machine, uint64_t address) {
    return arrivals_at(machine, address + WORD_BYTES);
}

void mbarrier_order_reset(Machine *machine, uint64_t address) {
    if (machine->watches)
        *arrivals_at(machine, address) = *completed_at(machine, address) = (Flag){0};
}

void mbarrier_order_arrive(Machine *machine, const Op *op, uint64_t address, Lanes lanes) {
    if (!machine->watches)
        return;
    order_tidy(machine);
    View released[SCOPE_COUNT];
    order_release(machine, op, lanes, released);
    Flag *arrivals = arrivals_at(machine, address);
    arrivals->released = view_join(machine, arrivals->released, released[SCOPE_BLOCK]);
}

/* The copies that report to one mbarrier act as one thread, in the order of their issue. */
void mbarrier_order_copy(Machine *machine, uint64_t address, uint32_t copy) {
    Block *block = machine->block->leader;
    Flag *arrivals = arrivals_at(machine, address);
    if (block->copier_count == 0)
        block->copier_record = order_new_record(machine, block);
    if (arrivals->copier == 0)
        arrivals->copier = ++block->copier_count;
    uint32_t thread = arrivals->copier % MOST_THREADS;
    Event done = {block->copier_record, thread / WARP_LANES, lane_bit(thread % WARP_LANES),
                  machine->order.time};
    order_copy(machine, copy)->done = done;
    done.time = order_tick(machine);
    arrivals->released.strict = clock_with_lanes(machine, arrivals->released.strict, done);
}

void mbarrier_order_complete_phase(Machine *machine, uint64_t address) {
    if (machine->watches)
        completed_at(machine, address)->released = arrivals_at(machine, address)->released;
}

void mbarrier_order_wait(Machine *machine, const Op *op, uint64_t address, Lanes lanes) {
    if (!machine->watches)
        return;
    order_tidy(machine);
    order_observe(machine, op, lanes, (View[SCOPE_COUNT]){completed_at(machine, address)->released});
}
