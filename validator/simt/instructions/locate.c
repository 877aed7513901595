/* From a request's addresses to its bytes. Lanes are taken a region or a variable at a time, and mostly all
 * lie in the first one's. */
#include "validator/simt/instructions/request.h"
#include "validator/simt/watch/races.h"
#include "validator/simt/watch/report.h"
#include "validator/simt/watch/taint.h"

static Mark clean_marks[WIDEST_ACCESS];

static Access access_of(const Request *request, uint32_t lane) {
    return (Access){request->op->line, lane, request->addresses[lane], request->size, request->is_store};
}

LANE_LOOPS void request_aim(Machine *machine, Request *request, size_t input, int64_t offset,
                            PtxSpace space) {
    const Op *op = request->op;
    if (machine->warp->is_tainted) {
        Taint taint = taint_of(machine, op->inputs[input]);
        if (taint.lanes & request->lanes)
            taint_fail(machine, taint.mark, "decides an address", op->line);
    }
    const Row *restrict base = input_row(machine, op, input);
    uint64_t *restrict addresses = request->addresses;
    if (op->inputs[input].bits == 32) {
        for (uint32_t lane = 0; lane < WARP_LANES; lane++)
            addresses[lane] = SHARED_WINDOW + (uint32_t)(base->u32[lane] + (uint32_t)offset);
    } else if (space == PTX_SHARED) {
        for (uint32_t lane = 0; lane < WARP_LANES; lane++)
            addresses[lane] = SHARED_WINDOW + (uint32_t)(base->u64[lane] + (uint64_t)offset);
    } else {
        for (uint32_t lane = 0; lane < WARP_LANES; lane++)
            addresses[lane] = base->u64[lane] + (uint64_t)offset;
    }
    uint32_t first = lowest_lane(request->lanes);
    if (space == PTX_GLOBAL && addresses[first] - SHARED_WINDOW < PARAMETER_WINDOW - SHARED_WINDOW)
        fail(machine, "out_of_bounds", op->line,
             "__ldg and the source of cp.async need a pointer to global memory.",
             "%s uses %s as if it were global memory.", name_lane(machine, first),
             name_address(machine, addresses[first]));
}

/* The lanes of `rest` whose accesses lie in the `size` bytes at `start`. The first one's must. */
INLINED Lanes lanes_within(Machine *machine, const Request *request, Lanes rest, uint64_t start,
                           uint64_t size) {
    uint64_t lanes = 0, last = size - request->size;
    for (uint64_t lane = 0; lane < WARP_LANES; lane++)
        lanes |= (uint64_t)(request->addresses[lane] - start <= last) << lane;
    if (size < request->size || !has_lane((Lanes)lanes, lowest_lane(rest)))
        fail_out_of_bounds(machine, access_of(request, lowest_lane(rest)));
    return (Lanes)lanes & rest;
}

static Page *find_page(Machine *machine, Region *region, uint64_t offset, bool is_watched) {
    Page *page = region_page(machine->memory, region, offset);
    if (page == NULL || (is_watched && page->history_launch != machine->memory->launches &&
                         page_begin_history(machine->memory, page) == NULL))
        fail_out_of_memory(machine);
    return page;
}

INLINED void point_into_pages(Machine *machine, Request *request, Region *region, Lanes lanes,
                              bool is_watched) {
    const Page *page = NULL;
    uint64_t page_number = 0;
    FOR_EACH_LANE (lane, lanes) {
        uint64_t address = request->addresses[lane];
        if (page == NULL || address / PAGE_BYTES != page_number) {
            page = find_page(machine, region, address - region->address, is_watched);
            page_number = address / PAGE_BYTES;
        }
        request->bytes[lane] = page->bytes + address % PAGE_BYTES;
        request->marks[lane] = page->marks + address % PAGE_BYTES;
        if (is_watched)
            request->histories[lane] = page->history + address % PAGE_BYTES / WORD_BYTES;
    }
}

INLINED Lanes locate_in_region(Machine *machine, Request *request, Lanes rest) {
    Region *region = region_near(machine->memory, request->addresses[lowest_lane(rest)]);
    if (region == NULL)
        fail_out_of_bounds(machine, access_of(request, lowest_lane(rest)));
    Lanes lanes = lanes_within(machine, request, rest, region->address, region->size);
    if (request->is_store && region->read_only && machine->launch)
        fail_read_only(machine, access_of(request, lowest_lane(rest)));
    bool is_watched = machine->watches && !region->read_only;
    point_into_pages(machine, request, region, lanes, is_watched);
    request->watched |= is_watched ? lanes : 0;
    request->global |= region->read_only && region->owner ? 0 : lanes;
    if (machine->launch && machine->launch->after_sampling && region->is_partial)
        request->unknown |= lanes;
    if (machine->launch && request->is_store)
        region->is_partial |= machine->is_sampled || machine->launch->after_sampling;
    return lanes;
}

INLINED Lanes locate_shared(Machine *machine, Request *request, Lanes rest) {
    size_t slot = (uint32_t)request->addresses[lowest_lane(rest)] >> SHARED_SLOT_BITS;
    SharedArea *area = shared_area(machine, slot);
    uint64_t start = SHARED_WINDOW + shared_slot_address(slot);
    Lanes lanes = lanes_within(machine, request, rest, start, area ? area->size : 0);
    uint32_t first = UINT32_MAX, last = 0;
    FOR_EACH_LANE (lane, lanes) {
        uint32_t offset = (uint32_t)(request->addresses[lane] - start);
        first = offset < first ? offset : first;
        last = offset > last ? offset : last;
        request->bytes[lane] = area->bytes + offset;
        request->marks[lane] = area->marks + offset;
        request->histories[lane] = area->history + offset / WORD_BYTES;
    }
    request->shared |= lanes;
    if (!machine->watches || slot == RESERVED_SHARED_SLOT)
        return lanes;
    request->watched |= lanes;
    if (request->is_store) {
        uint64_t chunks = shared_chunks(area, first, last);
        area->written_chunks |= chunks;
        if (area->logged_chunks & chunks)
            races_flush_log(machine);
    }
    return lanes;
}

INLINED Lanes locate_local(Machine *machine, Request *request, Lanes rest) {
    Lanes lanes = lanes_within(machine, request, rest, LOCAL_WINDOW, machine->frame->stack_end);
    FOR_EACH_LANE (lane, lanes) {
        request->bytes[lane] = stack_of(machine->warp, lane) + (request->addresses[lane] - LOCAL_WINDOW);
        request->marks[lane] = request->bytes[lane] + machine->warp->stack_capacity;
    }
    request->local |= lanes;
    return lanes;
}

INLINED Lanes locate_parameter(Machine *machine, Request *request, Lanes rest) {
    Text parameters = machine->launch->parameters;
    Lanes lanes = lanes_within(machine, request, rest, PARAMETER_WINDOW, parameters.size);
    if (request->is_store)
        fail_read_only(machine, access_of(request, lowest_lane(rest)));
    FOR_EACH_LANE (lane, lanes) {
        request->bytes[lane] = (uint8_t *)parameters.data + (request->addresses[lane] - PARAMETER_WINDOW);
        request->marks[lane] = clean_marks;
    }
    return lanes;
}

LANE_LOOPS void request_locate(Machine *machine, Request *request) {
    uint64_t misaligned = 0, low_bits = request->size - 1;
    for (uint64_t lane = 0; lane < WARP_LANES; lane++)
        misaligned |= (uint64_t)((request->addresses[lane] & low_bits) != 0) << lane;
    if (misaligned & request->lanes)
        fail_misaligned(machine, access_of(request, lowest_lane((Lanes)misaligned & request->lanes)));
    request->global = request->shared = request->local = request->watched = request->unknown = 0;
    for (Lanes rest = request->lanes; rest != 0;) {
        uint64_t window =
            machine->host ? HOST_WINDOW : request->addresses[lowest_lane(rest)] >> WINDOW_BITS << WINDOW_BITS;
        if (window == SHARED_WINDOW)
            rest &= ~locate_shared(machine, request, rest);
        else if (window == LOCAL_WINDOW)
            rest &= ~locate_local(machine, request, rest);
        else if (window == PARAMETER_WINDOW)
            rest &= ~locate_parameter(machine, request, rest);
        else
            rest &= ~locate_in_region(machine, request, rest);
    }
    machine->warp->busy |= request->global | request->shared;
}
