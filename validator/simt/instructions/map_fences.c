#include "validator/simt/instructions/map_fences.h"

#include "validator/simt/instructions/request.h"
#include "validator/simt/tensor_map.h"
#include "validator/simt/watch/order.h"
#include "validator/simt/watch/report.h"

enum {
    ACQUIRED_MAP_BYTES = 3 * TENSOR_MAP_BYTES /* With its share of a table that doubles. */
};

static const Text no_name = {"", 0};

void map_note_release(Machine *machine) {
    if (machine->watches)
        machine->order.maps_released_at = order_tick(machine);
}

static void run_release(Machine *machine, const Op *op) {
    (void)op;
    map_note_release(machine);
}

/* The block keeps the map as it is now, so that a later change needs another fence. */
static void acquire(Machine *machine, uint64_t address) {
    TableSlot *slot = table_add(&machine->block->acquired_maps, address, no_name);
    if (slot->pointer == NULL) {
        if (!memory_charge(machine->memory, ACQUIRED_MAP_BYTES))
            fail_out_of_memory(machine);
        machine->order.charged += ACQUIRED_MAP_BYTES;
        slot->pointer = arena_new(&machine->order.arena, 1, TENSOR_MAP_BYTES);
    }
    simt_read(machine->memory, address, slot->pointer, TENSOR_MAP_BYTES);
}

static void run_acquire(Machine *machine, const Op *op) {
    FOR_EACH_LANE (lane, machine->watches ? machine->lanes : 0)
        acquire(machine, request_address(machine, op, lane, 0, op->offset, PTX_GENERIC));
}

/* An acquire has [map], 128. */
bool decode_map_fence(Decoder *decoder, Op *op) {
    const PtxInstruction *instruction = decoder->instruction;
    op->run = has_modifier(decoder, "acquire") ? run_acquire : run_release;
    return op->run == run_release ||
           (instruction->operand_count > 0 &&
            add_address(decoder, op, instruction->operands, PTX_GENERIC, &op->offset));
}

static bool is_in_global_memory(const Machine *machine, uint64_t address) {
    const Region *region = region_near(machine->memory, address);
    const PtxVariable *variable = region ? region->owner : NULL;
    return region && (variable == NULL || variable->space == PTX_GLOBAL);
}

void map_check_fences(Machine *machine, const Op *op, uint32_t lane, uint64_t address, const uint8_t *bytes,
                      uint32_t written_at) {
    if (!machine->watches || !is_in_global_memory(machine, address))
        return;
    const uint8_t *acquired = table_get(&machine->block->acquired_maps, address, no_name);
    if (written_at != 0 && written_at >= machine->order.maps_released_at)
        warn_undefined(machine, op->line,
                       "Add fence.proxy.tensormap::generic.release.gpu after writing the map.",
                       "%s copies through a tensor map that this launch wrote and did not release.",
                       name_lane(machine, lane));
    else if (acquired == NULL || memcmp(acquired, bytes, TENSOR_MAP_BYTES) != 0)
        warn_undefined(
            machine, op->line,
            "Add fence.proxy.tensormap::generic.acquire.gpu [map], 128 before the copy, or pass the "
            "map as a `const __grid_constant__` parameter.",
            "%s copies through a tensor map in global memory that its block has not acquired since "
            "it was written.",
            name_lane(machine, lane));
}
