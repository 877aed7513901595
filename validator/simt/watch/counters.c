#include "validator/simt/watch/counters.h"

#include <string.h>

enum {
    SECTOR_BYTES = 32,
    LINE_BYTES = 128,
    BANKS = 32,
    WIDE_BYTES = 16,
};

LANE_LOOPS void count_segment(SimtCounters *counters, const Segment *segment, Lanes lanes) {
    uint64_t instructions = segment->op_count + (segment->last != NULL), active = lane_count(lanes);
    counters->instructions += instructions;
    counters->active_lanes += instructions * active;
    for (size_t unit = 0; unit < ALU_CLASS_COUNT; unit++)
        counters->computed[unit] += segment->computed[unit];
    counters->flops += segment->flops * active;
    counters->tensor_flops += segment->tensor_flops * active;
}

void counters_add(SimtCounters *total, const SimtCounters *part) {
    uint64_t sums[sizeof *total / sizeof(uint64_t)], terms[COUNT_OF(sums)];
    memcpy(sums, total, sizeof sums);
    memcpy(terms, part, sizeof terms);
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        sums[i] += terms[i];
    memcpy(total, sums, sizeof sums);
    if (part->store_bytes > total->most_block_store_bytes)
        total->most_block_store_bytes = part->store_bytes;
}

/* The most distinct words that these lanes want from one bank. Wide accesses are aligned, so their first
 * words speak for the rest. */
static uint32_t bank_conflicts(const uint32_t *offsets, Lanes lanes) {
    uint32_t words[BANKS][WARP_LANES], most = 0;
    uint8_t counts[BANKS] = {0};
    FOR_EACH_LANE (lane, lanes) {
        uint32_t word = offsets[lane] / WORD_BYTES, bank = word % BANKS, seen = 0;
        while (seen < counts[bank] && words[bank][seen] != word)
            seen++;
        if (seen == counts[bank])
            words[bank][counts[bank]++] = word;
        most = counts[bank] > most ? counts[bank] : most;
    }
    return most;
}

/* Shared memory serves 128 bytes at a time: a whole warp, or for wide accesses a half or a quarter of one. */
static void measure_pattern(BankPattern *pattern, const uint32_t *offsets, Lanes lanes, uint32_t size) {
    uint32_t phase_lanes = size <= WORD_BYTES ? WARP_LANES : LINE_BYTES / size;
    pattern->wavefronts = pattern->needed = 0;
    for (uint32_t first = 0; first < WARP_LANES; first += phase_lanes) {
        Lanes phase = lanes & (ALL_LANES >> (WARP_LANES - phase_lanes) << first);
        pattern->wavefronts += bank_conflicts(offsets, phase);
        pattern->needed += phase != 0;
    }
}

/* Conflicts depend only on how the lanes' words lie to each other, and a kernel has few such patterns. */
LANE_LOOPS BankPattern bank_pattern(Machine *machine, const uint32_t *offsets, Lanes lanes, uint32_t size) {
    Workspace *workspace = machine->workspace;
    if (workspace->patterns == NULL)
        workspace->patterns = machine_allocate(machine, REMEMBERED_PATTERNS, sizeof(BankPattern));
    uint32_t hash = size, first = offsets[0] / WORD_BYTES;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++) {
        uint32_t term = (offsets[lane] / WORD_BYTES - first + (lane << 24)) * UINT32_C(0x9E3779B1);
        hash += (term ^ (term >> 15)) * UINT32_C(0x85EBCA6B);
    }
    uint64_t key = (uint64_t)lanes << 32 | hash;
    BankPattern *pattern =
        &workspace->patterns[(key * UINT64_C(0x9E3779B97F4A7C15) >> 40) % REMEMBERED_PATTERNS];
    if (pattern->key != key) {
        pattern->key = key;
        measure_pattern(pattern, offsets, lanes, size);
    }
    return *pattern;
}

typedef struct {
    uint64_t addresses, sectors, lines, new_sectors;
} Footprint;

/* What a request touches of one page. */
typedef struct {
    uint64_t address;
    uint32_t sectors;
    uint32_t
        starts[PAGE_BYTES / SECTOR_BYTES]; /* In each of those sectors, the bytes at which accesses start. */
} PageUse;

INLINED void add_page(Machine *machine, Footprint *footprint, const PageUse *use, bool is_store) {
    Region *region = region_near(machine->memory, use->address);
    Page *page = region_page(machine->memory, region, use->address - region->address);
    if (page->counted_block != machine->block->serial) {
        page->counted_block = machine->block->serial;
        page->loaded_sectors = page->stored_sectors = 0;
    }
    uint32_t *seen = is_store ? &page->stored_sectors : &page->loaded_sectors;
    uint32_t pairs = use->sectors | use->sectors >> 1, lines = (pairs | pairs >> 2) & 0x11111111;
    footprint->sectors += lane_count(use->sectors);
    footprint->lines += lane_count(lines);
    footprint->new_sectors += lane_count(use->sectors & ~*seen);
    *seen |= use->sectors;
}

/* Gives the page's use among the first `*count`, or a new one. Addresses mostly rise with the lane. */
INLINED PageUse *find_use(PageUse *uses, size_t *count, uint64_t *highest, uint64_t page) {
    for (size_t i = *count; page <= *highest && i-- > 0;)
        if (uses[i].address == page)
            return &uses[i];
    *highest = page > *highest ? page : *highest;
    uses[*count].address = page;
    uses[*count].sectors = 0;
    return &uses[(*count)++];
}

LANE_LOOPS static Footprint measure_footprint(Machine *machine, const Request *request, Lanes lanes) {
    PageUse uses[WARP_LANES];
    size_t count = 0;
    uint64_t highest = 0, previous = 0;
    Footprint footprint = {0};
    PageUse *use = uses;
    FOR_EACH_LANE (lane, lanes) {
        uint64_t address = request->addresses[lane];
        if (address == previous)
            continue;
        if (count == 0 || (address ^ previous) >= PAGE_BYTES)
            use = find_use(uses, &count, &highest, address - address % PAGE_BYTES);
        previous = address;
        uint32_t sector = address % PAGE_BYTES / SECTOR_BYTES, start = UINT32_C(1)
                                                                       << (address % SECTOR_BYTES);
        uint32_t starts = has_lane(use->sectors, sector) ? use->starts[sector] : 0;
        footprint.addresses += (starts & start) == 0;
        use->starts[sector] = starts | start;
        use->sectors |= UINT32_C(1) << sector;
    }
    for (size_t i = 0; i < count; i++)
        add_page(machine, &footprint, &uses[i], request->is_store);
    return footprint;
}

static void count_global(Machine *machine, const Request *request, bool is_atomic) {
    SimtCounters *counters = machine->counters;
    Footprint footprint = measure_footprint(machine, request, request->global);
    uint64_t lanes = lane_count(request->global), bytes = lanes * request->size;
    uint64_t needed = (footprint.addresses * request->size + SECTOR_BYTES - 1) / SECTOR_BYTES;
    if (is_atomic) {
        counters->global_atomics++;
        counters->global_atomic_lanes += lanes;
        counters->global_atomic_addresses += footprint.addresses;
        return;
    }
    counters->wide_bytes += request->size >= WIDE_BYTES ? bytes : 0;
    if (request->is_store) {
        counters->store_requests++;
        counters->store_bytes += bytes;
        counters->store_sectors += footprint.sectors;
        counters->store_lines += footprint.lines;
        counters->needed_store_sectors += needed;
        counters->block_store_sectors += footprint.new_sectors;
    } else {
        counters->load_requests++;
        counters->load_bytes += bytes;
        counters->load_sectors += footprint.sectors;
        counters->load_lines += footprint.lines;
        counters->needed_load_sectors += needed;
        counters->block_load_sectors += footprint.new_sectors;
    }
}

LANE_LOOPS static void count_shared_request(Machine *machine, const Request *request) {
    uint32_t offsets[WARP_LANES];
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        offsets[lane] = (uint32_t)request->addresses[lane];
    count_shared(machine->counters, bank_pattern(machine, offsets, request->shared, request->size),
                 request->shared, request->size);
}

void count_request(Machine *machine, const Request *request, bool is_atomic) {
    if (machine->counters == NULL)
        return;
    if (request->global != 0)
        count_global(machine, request, is_atomic);
    if (request->shared != 0) {
        count_shared_request(machine, request);
        machine->counters->shared_atomics += is_atomic;
    }
    machine->counters->local_requests += request->local != 0 && request->op->space != PTX_PARAM;
}
