/* From a request's addresses to its bytes. Lanes are taken a region or a variable at a time, and mostly all
 * lie in the first one's. */
#include "validator/simt/instructions/request.h"
#include "validator/simt/run/cluster.h"
#include "validator/simt/watch/read_log.h"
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
        uint64_t window = short_window(space);
        for (uint32_t lane = 0; lane < WARP_LANES; lane++)
            addresses[lane] = window + (uint32_t)(base->u32[lane] + (uint32_t)offset);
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

uint64_t request_address(Machine *machine, const Op *op, uint32_t lane, size_t input, int64_t offset,
                         PtxSpace space) {
    Request request;
    request_open(&request, op, lane_bit(lane), 1, false);
    request_aim(machine, &request, input, offset, space);
    return request.addresses[lane];
}

/* Lanes that are yet to be located, and the least and the greatest address of the whole request. */
typedef struct {
    Lanes lanes;
    uint64_t lowest, highest;
} Rest;

/* Those whose accesses lie in the `size` bytes at `start`. The first one's must. */
INLINED Lanes lanes_within(Machine *machine, const Request *request, Rest rest, uint64_t start,
                           uint64_t size) {
    uint64_t last = size - request->size;
    if (size >= request->size && rest.lowest - start <= last && rest.highest - start <= last)
        return rest.lanes;
    Lanes lanes = 0;
    FOR_EACH_LANE (lane, rest.lanes)
        lanes |= request->addresses[lane] - start <= last ? lane_bit(lane) : 0;
    if (size < request->size || !has_lane(lanes, lowest_lane(rest.lanes)))
        fail_out_of_bounds(machine, access_of(request, lowest_lane(rest.lanes)));
    return lanes;
}

/* Bytes that lie together in our memory too: a page, or a shared variable. */
typedef struct {
    uint64_t address;
    uint8_t *bytes;
    Mark *marks;
    History *history;
} Span;

INLINED void point_lane(Request *request, Span span, uint32_t lane, bool is_watched) {
    uint64_t offset = request->addresses[lane] - span.address;
    request->bytes[lane] = span.bytes + offset;
    request->marks[lane] = span.marks + offset;
    if (is_watched)
        request->histories[lane] = span.history + offset / WORD_BYTES;
}

/* Apart from its callers, in whose rarely taken branches it would not be vectorised. */
LANE_LOOPS static void point_all(Request *request, const Span *within, bool is_watched) {
    Span span = *within;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        point_lane(request, span, lane, false);
    if (!is_watched)
        return;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        request->histories[lane] = span.history + (request->addresses[lane] - span.address) / WORD_BYTES;
}

INLINED Span page_span(Machine *machine, Region *region, uint64_t address, bool is_watched) {
    Page *page = region_page(machine->memory, region, address - region->address);
    if (page == NULL ||
        (is_watched && page->history_launch != machine->memory->launches &&
         page_begin_history(machine->memory, region, address - region->address, page) == NULL))
        fail_out_of_memory(machine);
    return (Span){address - address % PAGE_BYTES, page->bytes, page->marks, page->history};
}

INLINED void point_into_pages(Machine *machine, Request *request, Region *region, Lanes lanes,
                              bool is_watched) {
    Span span = {0};
    FOR_EACH_LANE (lane, lanes) {
        if (request->addresses[lane] - span.address >= PAGE_BYTES)
            span = page_span(machine, region, request->addresses[lane], is_watched);
        point_lane(request, span, lane, is_watched);
    }
}

INLINED Lanes locate_in_region(Machine *machine, Request *request, Rest rest) {
    Region *region = region_near(machine->memory, request->addresses[lowest_lane(rest.lanes)]);
    if (region == NULL)
        fail_out_of_bounds(machine, access_of(request, lowest_lane(rest.lanes)));
    Lanes lanes = lanes_within(machine, request, rest, region->address, region->size);
    if (request->is_store && region->read_only && machine->launch)
        fail_read_only(machine, access_of(request, lowest_lane(rest.lanes)));
    bool is_watched = machine->watches && !region->read_only;
    if ((rest.lowest ^ rest.highest) < PAGE_BYTES) {
        Span span = page_span(machine, region, rest.lowest, is_watched);
        point_all(request, &span, is_watched);
    } else if (is_watched) {
        point_into_pages(machine, request, region, lanes, true);
    } else {
        point_into_pages(machine, request, region, lanes, false);
    }
    request->has_marks |= region->has_marks;
    request->watched |= is_watched ? lanes : 0;
    request->global |= region->read_only && region->owner ? 0 : lanes;
    if (machine->launch && machine->launch->after_sampling && !machine->launch->is_credulous &&
        region->is_partial)
        request->unknown |= lanes;
    if (machine->launch && request->is_store)
        region->is_partial |= machine->is_sampled || machine->launch->after_sampling;
    return lanes;
}

/* NULL when the slot is no other block's either. Makes it that block's own. */
static SharedArea *remote_area(Machine *machine, const Request *request, uint32_t lane, size_t *slot) {
    uint64_t address = request->addresses[lane];
    Block *owner = cluster_owner(machine, &address);
    if (owner == NULL)
        return NULL;
    if (owner != machine->block)
        cluster_note_visit(machine, owner, request->op->line, request->copy ? request->issuer : lane,
                           request->copy != 0);
    *slot = (uint32_t)address >> SHARED_SLOT_BITS;
    return shared_area(machine, owner, *slot);
}

INLINED Lanes locate_shared(Machine *machine, Request *request, Rest rest) {
    size_t slot = (uint32_t)request->addresses[lowest_lane(rest.lanes)] >> SHARED_SLOT_BITS;
    uint64_t start = SHARED_WINDOW + shared_slot_address(slot);
    SharedArea *area = shared_area(machine, machine->block, slot);
    if (area == NULL)
        area = remote_area(machine, request, lowest_lane(rest.lanes), &slot);
    Lanes lanes = lanes_within(machine, request, rest, start, area ? area->size : 0);
    Span span = {start, area->bytes, area->marks, area->history};
    bool has_all = lanes == request->lanes;
    if (has_all)
        point_all(request, &span, true);
    FOR_EACH_LANE (lane, has_all ? 0 : lanes)
        point_lane(request, span, lane, true);
    request->has_marks = true;
    request->shared |= lanes;
    if (!machine->watches || slot == RESERVED_SHARED_SLOT)
        return lanes;
    request->watched |= lanes;
    uint64_t chunks = UINT64_MAX;
    if (has_all) {
        request->area = area;
        chunks = request->chunks =
            shared_chunks(area, (uint32_t)(rest.lowest - start), (uint32_t)(rest.highest - start));
    }
    if (request->is_store) {
        area->written_chunks |= chunks;
        area->copied_chunks |= request->copy ? chunks : 0;
        if (area->logged_chunks & chunks)
            read_log_flush(machine);
    }
    return lanes;
}

/* In a recursion, the array is that of the innermost call that starts at or before the address. */
bool find_local_range(const Machine *machine, uint64_t address, LocalRange *range) {
    uint64_t number =
        (address - LOCAL_WINDOW + (UINT64_C(1) << (LOCAL_ARRAY_SHIFT - 1))) >> LOCAL_ARRAY_SHIFT;
    if (machine->host || number > machine->program->local_array_count)
        return false;
    uint64_t origin = LOCAL_WINDOW + (number << LOCAL_ARRAY_SHIFT);
    *range = (LocalRange){origin, machine->frame->stack_end};
    if (number == 0)
        return true;
    const LocalArray *array = &machine->program->local_arrays[number - 1];
    for (const Frame *frame = machine->frame; frame; frame = frame->caller) {
        if (frame->code->function != array->function)
            continue;
        *range = (LocalRange){origin + frame->stack_start + array->start, array->size};
        if (address >= range->start)
            break;
    }
    return true;
}

INLINED Lanes locate_local(Machine *machine, Request *request, Rest rest) {
    LocalRange range = {0};
    find_local_range(machine, request->addresses[lowest_lane(rest.lanes)], &range);
    Lanes lanes = lanes_within(machine, request, rest, range.start, range.size);
    FOR_EACH_LANE (lane, lanes) {
        request->bytes[lane] = stack_of(machine->warp, lane) + (uint32_t)request->addresses[lane];
        request->marks[lane] = request->bytes[lane] + machine->warp->stack_capacity;
    }
    request->local |= lanes;
    request->has_marks = true;
    return lanes;
}

INLINED Lanes locate_parameter(Machine *machine, Request *request, Rest rest) {
    Text parameters = machine->launch->parameters;
    Lanes lanes = lanes_within(machine, request, rest, PARAMETER_WINDOW, parameters.size);
    if (request->is_store)
        fail_read_only(machine, access_of(request, lowest_lane(rest.lanes)));
    FOR_EACH_LANE (lane, lanes) {
        request->bytes[lane] = (uint8_t *)parameters.data + (request->addresses[lane] - PARAMETER_WINDOW);
        request->marks[lane] = clean_marks;
    }
    return lanes;
}

/* Idle lanes get a running lane's address, so that loops over the warp need no mask. */
INLINED Rest survey(Machine *machine, Request *request) {
    uint64_t *addresses = request->addresses, lanes = request->lanes,
             spare = addresses[lowest_lane(request->lanes)];
    for (uint64_t lane = 0; lanes != ALL_LANES && lane < WARP_LANES; lane++)
        addresses[lane] = spare ^ ((spare ^ addresses[lane]) & -((lanes >> lane) & 1));
    uint64_t lowest = UINT64_MAX, highest = 0, any_bits = 0;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++) {
        lowest = addresses[lane] < lowest ? addresses[lane] : lowest;
        highest = addresses[lane] > highest ? addresses[lane] : highest;
        any_bits |= addresses[lane];
    }
    FOR_EACH_LANE (lane, any_bits & (request->size - 1) ? request->lanes : 0)
        if (addresses[lane] & (request->size - 1))
            fail_misaligned(machine, access_of(request, lane));
    return (Rest){request->lanes, lowest, highest};
}

LANE_LOOPS void request_locate(Machine *machine, Request *request) {
    request->global = request->shared = request->local = request->watched = request->unknown = 0;
    request->has_marks = false;
    request->area = NULL;
    for (Rest rest = survey(machine, request); rest.lanes != 0;) {
        uint64_t window =
            machine->host ? HOST_WINDOW : window_of(request->addresses[lowest_lane(rest.lanes)]);
        if (window == SHARED_WINDOW)
            rest.lanes &= ~locate_shared(machine, request, rest);
        else if (window == LOCAL_WINDOW)
            rest.lanes &= ~locate_local(machine, request, rest);
        else if (window == PARAMETER_WINDOW)
            rest.lanes &= ~locate_parameter(machine, request, rest);
        else
            rest.lanes &= ~locate_in_region(machine, request, rest);
    }
    machine->warp->busy |= (request->global | request->shared) & machine->lanes;
}
