#include "validator/simt/watch/clocks.h"

#include <string.h>

#include "validator/simt/run/machine.h"

enum {
    WAY_BITS = 5,
    BLOCK_HEIGHT = 2, /* Of the lowest nodes whose ways are whole blocks. */
    FEWEST_NODES_TO_SWEEP = 2048,
};

static uint32_t later(uint32_t left, uint32_t right) {
    return left > right ? left : right;
}

static ClockPool *pool_of(Machine *machine) {
    return &machine->workspace->clocks;
}

void clocks_reset(ClockPool *pool) {
    if (pool->count > 1)
        memset(pool->joins, 0, sizeof pool->joins);
    pool->count = 1;
    pool->first_free = 0;
    pool->made = pool->kept = 0;
}

/* It may move all the nodes. */
static Clock keep(Machine *machine, const ClockNode *node) {
    ClockPool *pool = pool_of(machine);
    Clock clock = pool->first_free;
    if (clock != 0) {
        pool->first_free = pool->nodes[clock].latest;
    } else {
        if (pool->count >= pool->capacity)
            pool->nodes = machine_grow(machine, pool->nodes, &pool->capacity, sizeof *node);
        clock = (Clock)pool->count++;
    }
    pool->made++;
    pool->nodes[clock] = *node;
    return clock;
}

/* A root covers the keys from 0, so a lower one becomes the first way of a higher. */
static Clock lift(Machine *machine, Clock clock, uint8_t height) {
    while (clock != 0 && pool_of(machine)->nodes[clock].height < height) {
        const ClockNode *root = &pool_of(machine)->nodes[clock];
        clock =
            keep(machine,
                 &(ClockNode){.ways[0].below = clock, .latest = root->latest, .height = root->height + 1});
    }
    return clock;
}

/* The two are of one height. Gives one of them when the other adds nothing. */
static Clock join_nodes(Machine *machine, Clock left, Clock right) {
    if (left == right || right == 0 || left == 0)
        return left ? left : right;
    const ClockPool *pool = pool_of(machine);
    ClockNode joined = pool->nodes[left], other = pool->nodes[right];
    bool is_left = true, is_right = true;
    for (size_t way = 0; way < CLOCK_WAYS; way++) {
        uint32_t time = later(joined.ways[way].time, other.ways[way].time);
        Clock below = join_nodes(machine, joined.ways[way].below, other.ways[way].below);
        if (below != 0 && pool->nodes[below].latest <= time)
            below = 0;
        is_left &= time == joined.ways[way].time && below == joined.ways[way].below;
        is_right &= time == other.ways[way].time && below == other.ways[way].below;
        joined.ways[way].time = time;
        joined.ways[way].below = below;
    }
    if (is_left || is_right)
        return is_left ? left : right;
    joined.latest = later(joined.latest, other.latest);
    return keep(machine, &joined);
}

Clock clock_join(Machine *machine, Clock left, Clock right) {
    if (left == right || right == 0 || left == 0)
        return left ? left : right;
    ClockPool *pool = pool_of(machine);
    size_t place = (31 * left + right) % REMEMBERED_JOINS;
    if (pool->joins[place].left == left && pool->joins[place].right == right)
        return pool->joins[place].joined;
    uint8_t height = (uint8_t)later(pool->nodes[left].height, pool->nodes[right].height);
    Clock joined = join_nodes(machine, lift(machine, left, height), lift(machine, right, height));
    pool->joins[place].left = left;
    pool->joins[place].right = right;
    return pool->joins[place].joined = joined;
}

/* A time for some ways of the node at `height` that lies over `key`. */
typedef struct {
    uint64_t key;
    uint8_t height;
    Lanes ways;
    uint32_t time;
} Advance;

static uint64_t key_of(uint32_t record, uint32_t warp) {
    return ((uint64_t)record * MOST_WARPS + warp) * WARP_LANES;
}

static uint32_t way_of(uint64_t key, uint8_t height) {
    return (key >> (WAY_BITS * height)) % CLOCK_WAYS;
}

static bool covers(uint8_t height, uint64_t key) {
    return key >> (WAY_BITS * (height + 1)) == 0;
}

static Clock raise_node(Machine *machine, Clock clock, uint8_t height, const Advance *advance) {
    const ClockPool *pool = pool_of(machine);
    ClockNode node = clock ? pool->nodes[clock] : (ClockNode){.height = height};
    bool changes = false;
    FOR_EACH_LANE (way, height == advance->height ? advance->ways : lane_bit(way_of(advance->key, height))) {
        Clock below = node.ways[way].below;
        if (node.ways[way].time >= advance->time)
            continue;
        if (height > advance->height) {
            node.ways[way].below = raise_node(machine, below, height - 1, advance);
            changes = node.ways[way].below != below;
            continue;
        }
        node.ways[way].time = advance->time;
        if (below != 0 && pool->nodes[below].latest <= advance->time)
            node.ways[way].below = 0;
        changes = true;
    }
    node.latest = later(node.latest, advance->time);
    return changes ? keep(machine, &node) : clock;
}

static Clock raise_root(Machine *machine, Clock clock, Advance advance) {
    uint8_t height = clock ? pool_of(machine)->nodes[clock].height : BLOCK_HEIGHT;
    while (!covers(height, advance.key))
        height++;
    return raise_node(machine, lift(machine, clock, height), height, &advance);
}

Clock clock_with_lanes(Machine *machine, Clock clock, Event until) {
    Advance advance = {key_of(until.record, until.warp), 0, until.lanes, until.time};
    if (until.lanes == ALL_LANES)
        advance = (Advance){advance.key, 1, lane_bit(until.warp), until.time};
    return raise_root(machine, clock, advance);
}

Clock clock_with_block(Machine *machine, Clock clock, uint32_t record, uint32_t until) {
    return raise_root(machine, clock,
                      (Advance){key_of(record, 0), BLOCK_HEIGHT, lane_bit(record % CLOCK_WAYS), until});
}

Lanes clock_knows(const ClockPool *pool, Clock clock, Event event) {
    uint64_t key = key_of(event.record, event.warp);
    if (clock == 0 || !covers(pool->nodes[clock].height, key))
        return 0;
    const ClockNode *node = &pool->nodes[clock];
    while (node->height > 0) {
        uint32_t way = way_of(key, node->height);
        if (node->ways[way].time > event.time)
            return event.lanes;
        if (node->ways[way].below == 0)
            return 0;
        node = &pool->nodes[node->ways[way].below];
    }
    Lanes known = 0;
    FOR_EACH_LANE (lane, event.lanes)
        known |= node->ways[lane].time > event.time ? lane_bit(lane) : 0;
    return known;
}

bool clocks_want_sweep(const ClockPool *pool, size_t holders) {
    return pool->made > pool->kept + holders + FEWEST_NODES_TO_SWEEP;
}

void clock_mark(ClockPool *pool, Clock clock) {
    if (clock == 0 || pool->nodes[clock].is_marked)
        return;
    ClockNode *node = &pool->nodes[clock];
    node->is_marked = true;
    for (size_t way = 0; way < CLOCK_WAYS; way++)
        if (node->ways[way].below != 0)
            clock_mark(pool, node->ways[way].below);
}

void clocks_sweep(ClockPool *pool) {
    pool->first_free = 0;
    pool->kept = 0;
    for (Clock clock = 1; clock < pool->count; clock++) {
        ClockNode *node = &pool->nodes[clock];
        if (!node->is_marked) {
            node->latest = pool->first_free;
            pool->first_free = clock;
        }
        pool->kept += node->is_marked;
        node->is_marked = false;
    }
    pool->made = 0;
    memset(pool->joins, 0, sizeof pool->joins);
}
