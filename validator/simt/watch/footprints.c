#include "validator/simt/watch/footprints.h"

#include <stdlib.h>

#include "base/memory.h"

enum {
    FOOTPRINTS_ON_A_PAGE = 4
};

const char stream_hint[] = "Put both on one stream, or call cudaEventRecord after the first and "
                           "cudaStreamWaitEvent on the other's stream before the second.";

void footprints_begin_work(SimtMemory *memory, const WorkOrder *order) {
    memory->calls += order->begins_call;
}

/* The range's bits in one word of a footprint's bitmap. */
static uint64_t bits_in_word(PageRange range, uint32_t word) {
    uint32_t first = 64 * word, last = range.start + range.size - 1;
    uint64_t from_start = range.start > first ? UINT64_MAX << (range.start - first) : UINT64_MAX;
    return last - first < 63 ? from_start & (UINT64_MAX >> (63 - (last - first))) : from_start;
}

bool footprint_covers(const Footprint *footprint, PageRange range, Touch touch) {
    for (uint32_t word = range.start / 64; 64 * word < range.start + range.size; word++)
        if (footprint->bytes[touch][word] & bits_in_word(range, word))
            return true;
    return false;
}

/* Those of earlier calls count as the oldest. */
static uint32_t age_rank(const SimtMemory *memory, const Footprint *footprint) {
    return footprint->call == memory->calls ? footprint->serial : 0;
}

static Footprint *own_footprint(SimtMemory *memory, const WorkOrder *order, Page *page) {
    Footprint *oldest = NULL;
    size_t count = 0;
    for (Footprint *footprint = page->footprints; footprint; footprint = footprint->next, count++) {
        if (age_rank(memory, footprint) == order->serial)
            return footprint;
        if (oldest == NULL || age_rank(memory, footprint) < age_rank(memory, oldest))
            oldest = footprint;
    }
    if (oldest == NULL || (count < FOOTPRINTS_ON_A_PAGE && age_rank(memory, oldest) != 0)) {
        if (!memory_charge(memory, sizeof(Footprint)))
            return NULL;
        oldest = memory_new(1, sizeof(Footprint));
        oldest->next = page->footprints;
        page->footprints = oldest;
    }
    *oldest = (Footprint){.next = oldest->next,
                          .call = memory->calls,
                          .stream = order->stream,
                          .serial = order->serial,
                          .line = order->line};
    return oldest;
}

bool footprints_add(SimtMemory *memory, const WorkOrder *order, PageRange range, Touch touch) {
    Footprint *footprint = own_footprint(memory, order, range.page);
    for (uint32_t word = range.start / 64; footprint && 64 * word < range.start + range.size; word++)
        footprint->bytes[touch][word] |= bits_in_word(range, word);
    return footprint != NULL;
}

static bool conflicts(const Footprint *footprint, PageRange range, Touch touch) {
    for (Touch other = 0; other < TOUCH_COUNT; other++)
        if ((other != touch || touch == TOUCH_WRITE) && footprint_covers(footprint, range, other))
            return true;
    return false;
}

const Footprint *footprints_rival(const SimtMemory *memory, const WorkOrder *order, uint32_t unfinished,
                                  PageRange range, Touch touch) {
    for (const Footprint *footprint = range.page->footprints; footprint; footprint = footprint->next) {
        bool is_complete = footprint->stream == order->stream ||
                           footprint->serial <= order->after.completed[footprint->stream];
        if (footprint->call == memory->calls && (!is_complete || footprint->serial == unfinished) &&
            conflicts(footprint, range, touch))
            return footprint;
    }
    return NULL;
}

void footprints_free(SimtMemory *memory, Page *page) {
    while (page->footprints) {
        Footprint *footprint = page->footprints;
        page->footprints = footprint->next;
        memory->used -= sizeof *footprint;
        free(footprint);
    }
}

bool simt_order_transfer(SimtMemory *memory, const WorkOrder *order, uint64_t address, uint64_t size,
                         bool is_written, Findings *findings) {
    Region *region = region_holding(memory, address, size);
    Touch touch = is_written ? TOUCH_WRITE : TOUCH_READ;
    footprints_begin_work(memory, order);
    if (order->serial == 0 || region == NULL || region_is_input(region))
        return true;
    for (uint64_t at = address - region->address, end = at + size; at < end;) {
        uint32_t start = at % PAGE_BYTES, room = PAGE_BYTES - start;
        PageRange range = {region_page(memory, region, at), start, end - at < room ? end - at : room};
        if (range.page == NULL || !footprints_add(memory, order, range, touch))
            return true; /* The transfer itself will find the memory spent. */
        const Footprint *rival = footprints_rival(memory, order, 0, range, touch);
        if (rival) {
            findings_error(findings, "race", order->line, stream_hint,
                           "The transfer at line %d %s %s, and nothing orders it with the work at line %d "
                           "on another stream, which uses the same bytes.",
                           order->line, is_written ? "writes" : "reads", region->name, rival->line);
            return false;
        }
        at += range.size;
    }
    return true;
}
