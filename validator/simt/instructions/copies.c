#include "validator/simt/instructions/copies.h"

#include "validator/simt/instructions/instructions.h"
#include "validator/simt/instructions/mbarrier.h"
#include "validator/simt/run/cluster.h"
#include "validator/simt/watch/counters.h"
#include "validator/simt/watch/order.h"

void copy_begin(Machine *machine, Copy *copy, const Op *op, uint32_t issuer) {
    *copy = (Copy){.machine = machine, .op = op, .issuer = issuer};
    if (!machine->watches)
        return;
    copy->reads = copy->writes = order_begin_copy(machine, issuer);
    if (op->space == PTX_SHARED)
        return;
    copy->writes = order_begin_copy(machine, issuer);
    bulk_group_add(machine, op, issuer, copy->reads, copy->writes);
}

static void open_side(Request *request, const Copy *copy, Lanes lanes, uint32_t size, bool is_store) {
    request_open(request, copy->op, lanes, size, is_store);
    request->kind = is_store ? request->kind : ACCESS_READ;
    request->copy = is_store ? copy->writes : copy->reads;
    request->issuer = copy->issuer;
}

static void aim_side(Request *request, const uint64_t addresses[WARP_LANES], uint32_t offset) {
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        request->addresses[lane] = addresses[lane] + offset;
}

/* Reads `size` bytes at `offset` of these lanes' pieces into the target's data at `place`. */
static void read_part(const Copy *copy, Request *target, Lanes lanes, uint32_t offset, uint32_t size,
                      uint32_t place) {
    Request source;
    open_side(&source, copy, lanes, size, false);
    aim_side(&source, copy->sources, offset);
    request_copy(copy->machine, &source, target, place);
    count_request(copy->machine, &source, false);
}

static void reduce_into(const Copy *copy, Request *target) {
    uint32_t size = copy->update->type.bits / 8;
    FOR_EACH_LANE (lane, target->lanes) {
        for (uint32_t offset = 0; offset < target->size; offset += size) {
            uint64_t old = 0, operand = 0;
            memcpy(&old, target->bytes[lane] + offset, size);
            memcpy(&operand, target->data[lane] + offset, size);
            uint64_t value =
                update_value(copy->machine, copy->update, old, operand, 0, has_lane(target->global, lane));
            memcpy(target->data[lane] + offset, &value, size);
            Mark mark =
                copy->machine->watches ? request_old_mark(copy->machine, target, lane, offset) : MARK_CLEAN;
            if (mark != MARK_CLEAN)
                request_taint(target, lane, offset, size, mark);
        }
    }
}

static void round_to_tf32(Request *target) {
    const uint32_t dropped = (1 << 13) - 1, exponent = 0x7F800000;
    FOR_EACH_LANE (lane, target->lanes) {
        uint32_t values[COPY_PIECE / sizeof(uint32_t)];
        memcpy(values, target->data[lane], sizeof values);
        for (uint32_t *value = values; value < values + COUNT_OF(values); value++)
            if ((*value & exponent) != exponent)
                *value = (*value + dropped / 2 + (*value >> 13 & 1)) & ~dropped;
        memcpy(target->data[lane], values, sizeof values);
    }
}

static void write_target(const Copy *copy, Request *target, uint32_t offset) {
    aim_side(target, copy->targets, offset);
    request_locate(copy->machine, target);
    if (copy->update)
        reduce_into(copy, target);
    request_write(copy->machine, target);
    count_request(copy->machine, target, copy->update != NULL);
}

static Lanes lanes_of_size(const Copy *copy, uint32_t least, uint32_t most) {
    Lanes lanes = 0;
    for (uint32_t lane = 0; lane < copy->count; lane++)
        lanes |= copy->sizes[lane] >= least && copy->sizes[lane] <= most ? lane_bit(lane) : 0;
    return lanes;
}

/* The widest access that all these partial pieces are made of, wherever they lie. */
static uint32_t common_unit(const Copy *copy, Lanes lanes) {
    uint32_t sizes = COPY_PIECE;
    FOR_EACH_LANE (lane, lanes)
        sizes |= copy->sizes[lane];
    return sizes & -sizes;
}

static void load_pieces(const Copy *copy, Lanes whole, Lanes partial) {
    Request target;
    open_side(&target, copy, ALL_LANES >> (WARP_LANES - copy->count), COPY_PIECE, true);
    FOR_EACH_LANE (lane, target.lanes & ~whole)
        for (size_t offset = 0; offset < COPY_PIECE; offset += sizeof copy->filling)
            memcpy(target.data[lane] + offset, &copy->filling, sizeof copy->filling);
    if (whole != 0)
        read_part(copy, &target, whole, 0, COPY_PIECE, 0);
    uint32_t unit = common_unit(copy, partial);
    for (uint32_t offset = 0; partial != 0;
         offset += unit, partial &= lanes_of_size(copy, offset + 1, COPY_PIECE))
        read_part(copy, &target, partial, offset, unit, offset);
    if (copy->rounds_to_tf32)
        round_to_tf32(&target);
    write_target(copy, &target, 0);
}

static void store_parts(const Copy *copy, Lanes lanes, uint32_t unit) {
    for (uint32_t offset = 0; lanes != 0;
         offset += unit, lanes &= lanes_of_size(copy, offset + 1, COPY_PIECE)) {
        Request target;
        open_side(&target, copy, lanes, unit, true);
        read_part(copy, &target, lanes, offset, unit, 0);
        write_target(copy, &target, offset);
    }
}

void copy_end(Copy *copy) {
    if (copy->count == 0)
        return;
    Machine *machine = copy->machine;
    Lanes whole = lanes_of_size(copy, COPY_PIECE, COPY_PIECE),
          partial = lanes_of_size(copy, 1, COPY_PIECE - 1);
    machine_spend(machine, 1);
    if (copy->op->space == PTX_SHARED) {
        load_pieces(copy, whole, partial);
    } else {
        store_parts(copy, whole, COPY_PIECE);
        store_parts(copy, partial, common_unit(copy, partial));
    }
    for (uint32_t lane = 0; machine->counters && lane < copy->count; lane++)
        machine->counters->async_bytes += copy->sizes[lane];
    copy->count = 0;
}

void copy_piece(Copy *copy, uint64_t target, uint64_t source, uint32_t size) {
    copy->targets[copy->count] = target;
    copy->sources[copy->count] = source;
    copy->sizes[copy->count] = (uint8_t)size;
    if (++copy->count == WARP_LANES)
        copy_end(copy);
}

void copy_from_registers(Machine *machine, Request *request, uint64_t barrier) {
    uint32_t lane = request->issuer = lowest_lane(request->lanes);
    request->copy = machine->watches ? order_begin_copy(machine, lane) : 0;
    request_locate(machine, request);
    request_write(machine, request);
    mbarrier_complete_copy(machine, request->op, lane, barrier, request->copy, request->size);
}

size_t copy_destinations(Machine *machine, const Op *op, uint32_t lane, Destination first, size_t multicast,
                         Destination destinations[MOST_CLUSTER_BLOCKS]) {
    destinations[0] = first;
    if (multicast == 0)
        return 1;
    size_t count = 0;
    FOR_EACH_LANE (rank, (uint16_t)input_value(machine, op, multicast, lane))
        destinations[count++] = (Destination){cluster_map_address(machine, op, first.target, rank),
                                              cluster_map_address(machine, op, first.barrier, rank)};
    return count;
}
