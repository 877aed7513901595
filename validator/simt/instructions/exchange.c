/* What lanes of a warp do together under a member mask: shuffles, votes, matches, reductions and plain syncs.
 * The lanes that a mask names may come at different times and at different instructions of one kind, so each
 * op's operands are collected into one exchange, and its results handed back. */
#include "validator/simt/instructions/instructions.h"
#include "validator/simt/watch/order.h"
#include "validator/simt/watch/report.h"
#include "validator/simt/watch/taint.h"

typedef enum {
    SHUFFLE_UP,
    SHUFFLE_DOWN,
    SHUFFLE_BUTTERFLY,
    SHUFFLE_INDEX,
    VOTE_ALL,
    VOTE_ANY,
    VOTE_UNIFORM,
    VOTE_BALLOT,
    MATCH_ANY,
    MATCH_ALL,
    REDUCE_ADD,
    REDUCE_MIN,
    REDUCE_MAX,
    REDUCE_AND,
    REDUCE_OR,
    REDUCE_XOR,
    ELECT,
    SYNC,
} Kind;

/* The op's inputs, in this order. */
enum {
    MEMBERS,
    VALUE,
    SOURCE,
    CLAMP,
    INPUT_COUNT
};

typedef struct {
    const Op *op; /* Any of them. */
    Lanes lanes;
    const Row *inputs[INPUT_COUNT];
    Lanes votes;
    Taint taint; /* Of the values, and then of the results. */
    Row result;
    Lanes predicate;
} Exchange;

INLINED Lanes named_lanes(const Row *members, Lanes lanes) {
    Lanes named = 0;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        named |= members->u32[lane] & -((lanes >> lane) & 1);
    return named;
}

/* Adds the running lanes. Those of a single op are used where they are. */
static void collect(Machine *machine, const Op *op, Exchange *exchange, bool is_alone) {
    exchange->op = op;
    exchange->lanes |= machine->lanes;
    for (size_t i = 0; i < INPUT_COUNT; i++) {
        Row *spare = &machine->workspace->spare_outputs[i];
        exchange->inputs[i] = spare;
        if (i < op->input_count && is_alone)
            exchange->inputs[i] = input_row(machine, op, i);
        else if (i < op->input_count)
            row_blend(spare, input_row(machine, op, i), op->inputs[i].bits, machine->lanes);
    }
    if (op->inputs[VALUE].bits == 1)
        exchange->votes |= predicate_lanes(machine, op->inputs[VALUE]) & machine->lanes;
    if (machine->warp->is_tainted && op->input_count > VALUE) {
        Taint taint = taint_of(machine, op->inputs[VALUE]);
        exchange->taint = taint_merge(exchange->taint, (Taint){taint.lanes & machine->lanes, taint.mark});
    }
}

static void taint_absent_sources(Machine *machine, Exchange *exchange, Lanes readers,
                                 const uint32_t *sources) {
    Mark mark;
    uint32_t lane = lowest_lane(readers);
    if (!origin_find(machine, false, exchange->op->line, &mark))
        origin_describe(
            machine, mark,
            "Keep every lane of the warp in the shuffle, with a neutral value for those that have none, "
            "and make the block a multiple of 32 threads.",
            "%s shuffles from lane %u, which has exited or takes no part, so it gets garbage",
            name_lane(machine, lane), sources[lane]);
    exchange->taint = taint_merge(exchange->taint, (Taint){readers, mark});
}

INLINED void choose_sources(Exchange *exchange, uint32_t *restrict sources, Kind kind) {
    const Row *wanted = exchange->inputs[SOURCE], *clamps = exchange->inputs[CLAMP];
    Lanes valid = 0;
    for (int32_t lane = 0; lane < WARP_LANES; lane++) {
        int32_t offset = wanted->i32[lane] & 31, group = (clamps->i32[lane] >> 8) & 31;
        int32_t bound = (lane & group) | (clamps->i32[lane] & 31 & ~group),
                source = (lane & group) | (offset & ~group);
        if (kind != SHUFFLE_INDEX)
            source =
                kind == SHUFFLE_UP ? lane - offset : (kind == SHUFFLE_DOWN ? lane + offset : lane ^ offset);
        bool is_valid = kind == SHUFFLE_UP ? source >= bound : source <= bound;
        sources[lane] = (uint32_t)(is_valid ? source : lane);
        valid |= (Lanes)is_valid << lane;
    }
    exchange->predicate = valid;
}

/* The lanes whose source is one of `lanes`. */
INLINED Lanes readers_of(Lanes lanes, const uint32_t *sources) {
    Lanes readers = 0;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        readers |= ((lanes >> sources[lane]) & 1) << lane;
    return readers;
}

LANE_LOOPS static void shuffle(Machine *machine, Exchange *exchange) {
    uint32_t sources[WARP_LANES];
    if (exchange->op->variant == SHUFFLE_DOWN)
        choose_sources(exchange, sources, SHUFFLE_DOWN);
    else if (exchange->op->variant == SHUFFLE_BUTTERFLY)
        choose_sources(exchange, sources, SHUFFLE_BUTTERFLY);
    else
        choose_sources(exchange, sources, exchange->op->variant);
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        exchange->result.u32[lane] = exchange->inputs[VALUE]->u32[sources[lane]];
    if (exchange->taint.lanes != 0)
        exchange->taint.lanes = readers_of(exchange->taint.lanes, sources);
    Lanes stranded =
        exchange->lanes == ALL_LANES ? 0 : readers_of(~exchange->lanes, sources) & exchange->lanes;
    FOR_EACH_LANE (lane, stranded)
        exchange->result.u32[lane] = 0;
    if (stranded != 0 && machine->watches)
        taint_absent_sources(machine, exchange, stranded, sources);
}

static uint32_t reduce(const Exchange *exchange, Lanes members) {
    const uint32_t *values = exchange->inputs[VALUE]->u32;
    uint32_t total = values[lowest_lane(members)],
             sign = exchange->op->type.kind == 's' ? UINT32_C(1) << 31 : 0;
    FOR_EACH_LANE (lane, members & (members - 1)) {
        uint32_t value = values[lane];
        bool is_less = (value ^ sign) < (total ^ sign);
        const uint32_t results[] = {total + value, is_less ? value : total, is_less ? total : value,
                                    total & value, total | value,           total ^ value};
        total = results[exchange->op->variant - REDUCE_ADD];
    }
    return total;
}

static Lanes matching(const Exchange *exchange, Lanes members, uint32_t lane) {
    const Row *values = exchange->inputs[VALUE];
    int bits = exchange->op->inputs[VALUE].bits;
    Lanes equal = 0;
    FOR_EACH_LANE (other, members)
        equal |= row_get(values, bits, other) == row_get(values, bits, lane) ? lane_bit(other) : 0;
    return equal;
}

/* One lane's result, and through `holds` its predicate. */
static uint32_t combine(const Exchange *exchange, Lanes members, uint32_t lane, bool *holds) {
    Lanes votes = exchange->votes & members;
    Kind kind = exchange->op->variant;
    switch (kind) {
    case VOTE_ALL ... VOTE_BALLOT:
        *holds = kind == VOTE_ANY ? votes != 0 : votes == members || (kind == VOTE_UNIFORM && votes == 0);
        return votes;
    case MATCH_ANY:
        return matching(exchange, members, lane);
    case MATCH_ALL:
        *holds = matching(exchange, members, lane) == members;
        return *holds ? members : 0;
    case ELECT:
        *holds = lane == lowest_lane(members);
        return lowest_lane(members);
    default:
        return reduce(exchange, members);
    }
}

/* Lanes of one group mostly get one result, which is then worked out once. */
static void combine_lanes(Exchange *exchange) {
    Kind kind = exchange->op->variant;
    Lanes tainted = 0, known_members = 0;
    uint32_t result = 0;
    bool holds = false;
    FOR_EACH_LANE (lane, exchange->lanes) {
        Lanes members = (exchange->inputs[MEMBERS]->u32[lane] & exchange->lanes) | lane_bit(lane);
        if (members != known_members || kind == MATCH_ANY || kind == ELECT)
            result = combine(exchange, members, lane, &holds);
        known_members = members;
        exchange->result.u32[lane] = result;
        exchange->predicate |= holds ? lane_bit(lane) : 0;
        tainted |= exchange->taint.lanes & members ? lane_bit(lane) : 0;
    }
    exchange->taint.lanes = tainted;
}

INLINED Lanes lanes_with_mask(const Row *members, Lanes mask) {
    Lanes lanes = 0;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        lanes |= (Lanes)(members->u32[lane] == mask) << lane;
    return lanes;
}

/* Lanes that give one mask are a group. Only __syncwarp orders a group's memory. */
LANE_LOOPS static void order_groups(Machine *machine, const Exchange *exchange) {
    const Op *op = exchange->op;
    for (Lanes rest = exchange->lanes; rest != 0;) {
        Lanes mask = exchange->inputs[MEMBERS]->u32[lowest_lane(rest)];
        Lanes group = lanes_with_mask(exchange->inputs[MEMBERS], mask) & rest;
        if (group & ~mask)
            warn_undefined(machine, op->line,
                           "Name every lane that makes the call in its mask: 0xffffffff for a whole warp.",
                           "%s runs `%s` with the mask 0x%08x, which leaves out its own lane.",
                           name_lane(machine, lowest_lane(group & ~mask)), op->instruction->mnemonic, mask);
        if (op->variant == SYNC)
            order_sync_lanes(machine, group | (mask & (exchange->lanes | ~machine->warp->live)));
        else
            order_meet_lanes(machine, group | (mask & exchange->lanes));
        rest &= ~group;
    }
}

static void perform(Machine *machine, Exchange *exchange) {
    Kind kind = exchange->op->variant;
    if (kind <= SHUFFLE_INDEX)
        shuffle(machine, exchange);
    else if (kind != SYNC)
        combine_lanes(exchange);
    if (machine->watches)
        order_groups(machine, exchange);
    if (machine->counters && kind != SYNC)
        machine->counters->shuffles++;
}

static void hand_back(Machine *machine, const Op *op, const Exchange *exchange) {
    for (size_t i = 0; i < op->output_count; i++) {
        Slot slot = op->outputs[i];
        Row *row = slot_row(machine, slot);
        if (slot.bits == 1)
            row->predicate = (row->predicate & ~machine->lanes) | (exchange->predicate & machine->lanes);
        else
            row_blend(row, &exchange->result, 32, machine->lanes);
        taint_set(machine, slot,
                  slot.bits == 1 && op->variant <= SHUFFLE_INDEX ? (Taint){0} : exchange->taint);
    }
}

/* Those of the lanes whose groups are whole: every living lane that they name is there with the same mask. */
static Lanes whole_groups(const Row *members, Lanes lanes, Lanes live) {
    Lanes whole = 0;
    for (Lanes rest = lanes, group; rest != 0; rest &= ~group) {
        Lanes mask = members->u32[lowest_lane(rest)];
        group = lanes_with_mask(members, mask) & rest;
        whole |= mask & live & ~group ? 0 : group;
    }
    return whole;
}

LANE_LOOPS static void run_exchange(Machine *machine, const Op *op) {
    const Row *members = input_row(machine, op, MEMBERS);
    Lanes live = machine->warp->live, absent = live & ~machine->lanes;
    if ((absent != 0 && (named_lanes(members, machine->lanes) & absent) != 0) ||
        (op->variant == SYNC && whole_groups(members, machine->lanes, live) != machine->lanes)) {
        warp_park(machine, PATH_AT_EXCHANGE);
        return;
    }
    Exchange exchange = {0};
    collect(machine, op, &exchange, true);
    perform(machine, &exchange);
    hand_back(machine, op, &exchange);
}

static bool waits_at(const Path *path, Kind kind) {
    return path->state == PATH_AT_EXCHANGE && path->segment->last->variant == kind;
}

/* Those that wait at an exchange of this kind, with all the lanes that they name. Lanes whose masks disagree
 * go on only when nothing else can. */
static Lanes ready_lanes(Machine *machine, Kind kind) {
    const Warp *warp = machine->warp;
    Row members = {0};
    Lanes waiting = 0;
    bool others_can_run = false;
    for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        others_can_run |= path->state == PATH_DEFERRED;
        if (!waits_at(path, kind))
            continue;
        machine_enter(machine, path);
        row_blend(&members, input_row(machine, path->segment->last, MEMBERS), 32, path->lanes);
        waiting |= path->lanes;
    }
    Lanes ready = whole_groups(&members, waiting, warp->live);
    FOR_EACH_LANE (lane, ready != 0 || others_can_run ? 0 : waiting)
        ready |= members.u32[lane] & warp->live & ~waiting ? 0 : lane_bit(lane);
    return ready;
}

static void exchange_between_paths(Machine *machine, Lanes ready) {
    Warp *warp = machine->warp;
    Path parts[WARP_LANES];
    size_t count = 0;
    Exchange exchange = {0};
    for (size_t i = warp->path_count; i-- > 0;) {
        if ((warp->paths[i].lanes & ready) == 0)
            continue;
        Path *part = &parts[count++];
        *part = warp->paths[i];
        part->lanes &= ready;
        warp->paths[i].lanes &= ~ready;
        if (warp->paths[i].lanes == 0)
            warp_take_path(warp, i);
        machine_enter(machine, part);
        collect(machine, part->segment->last, &exchange, false);
    }
    if (count > 0)
        perform(machine, &exchange);
    for (const Path *part = parts; part < parts + count; part++) {
        machine_enter(machine, part);
        hand_back(machine, part->segment->last, &exchange);
        warp_add_path(warp, (Path){part->frame, part->segment->next, part->lanes, PATH_READY});
    }
}

bool exchange_resolve(Machine *machine) {
    const Warp *warp = machine->warp;
    for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        Lanes ready =
            path->state == PATH_AT_EXCHANGE ? ready_lanes(machine, path->segment->last->variant) : 0;
        if (ready != 0) {
            exchange_between_paths(machine, ready);
            return true;
        }
    }
    return false;
}

/* The result comes first, the member mask last, and `values` operands between them. */
static bool decode_exchange(Decoder *decoder, Op *op, int kind, size_t values) {
    const PtxOperand *operands = decoder->instruction->operands;
    size_t first = kind == SYNC ? 0 : 1;
    op->run = run_exchange;
    op->variant = (uint8_t)kind;
    op->ends_segment = true;
    if (!has_modifier(decoder, "sync") || (first == 1 && !add_output(decoder, op, &operands[0])) ||
        !add_input(decoder, op, &operands[first + values], TYPE_U32))
        return false;
    bool is_vote = kind >= VOTE_ALL && kind <= VOTE_BALLOT;
    for (size_t i = 0; i < values; i++)
        if (!add_input(decoder, op, &operands[first + i], is_vote ? TYPE_PREDICATE : op->type))
            return false;
    return op->input_count == 1 + values && op->type.kind != 'f';
}

bool decode_shuffle(Decoder *decoder, Op *op) {
    int mode = find_modifier(decoder, (const char *[]){"up", "down", "bfly", "idx"}, 4);
    return mode >= 0 && op->type.bits == 32 && decode_exchange(decoder, op, SHUFFLE_UP + mode, 3);
}

bool decode_vote(Decoder *decoder, Op *op) {
    int mode = find_modifier(decoder, (const char *[]){"all", "any", "uni", "ballot"}, 4);
    return mode >= 0 && decode_exchange(decoder, op, VOTE_ALL + mode, 1);
}

bool decode_match(Decoder *decoder, Op *op) {
    return op->type.bits >= 32 &&
           decode_exchange(decoder, op, has_modifier(decoder, "all") ? MATCH_ALL : MATCH_ANY, 1);
}

bool decode_warp_reduce(Decoder *decoder, Op *op) {
    int mode = find_modifier(decoder, (const char *[]){"add", "min", "max", "and", "or", "xor"}, 6);
    return mode >= 0 && op->type.bits == 32 && decode_exchange(decoder, op, REDUCE_ADD + mode, 1);
}

bool decode_elect(Decoder *decoder, Op *op) {
    return decode_exchange(decoder, op, ELECT, 0);
}

bool decode_warp_sync(Decoder *decoder, Op *op) {
    return decode_exchange(decoder, op, SYNC, 0);
}

static void run_active_mask(Machine *machine, const Op *op) {
    FOR_EACH_LANE (lane, machine->lanes)
        row_set(slot_row(machine, op->outputs[0]), 32, lane, machine->lanes);
    taint_clear_outputs(machine, op);
}

bool decode_active_mask(Decoder *decoder, Op *op) {
    op->run = run_active_mask;
    return add_output(decoder, op, &decoder->instruction->operands[0]);
}
