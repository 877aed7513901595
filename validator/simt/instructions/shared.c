/* A block's shared variables, and a quick way to load from them: such loads are half of a tiled kernel. */
#include <string.h>

#include "validator/simt/instructions/instructions.h"
#include "validator/simt/watch/counters.h"
#include "validator/simt/watch/races.h"
#include "validator/simt/watch/report.h"
#include "validator/simt/watch/taint.h"

enum {
    RESERVED_SHARED_BYTES = 1024,
    FEWEST_CHUNK_BITS = 5, /* No access is wider, so none spans two chunks. */
    BYTES_CLEARED_IN_A_STEP = 1024,
};

uint32_t shared_slot_size(const Machine *machine, size_t slot) {
    if (slot == DYNAMIC_SHARED_SLOT)
        return machine->launch->shared_bytes;
    if (slot == RESERVED_SHARED_SLOT)
        return RESERVED_SHARED_BYTES;
    const PtxVariable *variable = machine->program->shared_variables[slot];
    if (variable == NULL)
        return 0;
    return variable->size < LARGEST_SHARED_VARIABLE ? (uint32_t)variable->size : LARGEST_SHARED_VARIABLE;
}

/* Stamps of an earlier block of the launch are older than this one's start, so they can stay. */
void shared_area_renew(Machine *machine, size_t slot) {
    SharedArea *area = &machine->block->shared[slot];
    uint32_t size = shared_slot_size(machine, slot);
    if (size > area->capacity || area->bytes == NULL) {
        uint32_t capacity = size > 2 * area->capacity ? size : 2 * area->capacity;
        area->bytes = machine_allocate(machine, capacity, 1);
        area->marks =
            machine_allocate(machine, capacity + sizeof(uint64_t), 1); /* They are read 8 at a time. */
        area->history = machine_allocate(machine, capacity / WORD_BYTES + 1, sizeof(History));
        area->capacity = capacity;
    } else if (area->launch != machine->memory->launches && machine->watches) {
        memset(area->history, 0, (size / WORD_BYTES + 1) * sizeof(History));
    }
    machine_spend(machine, size / BYTES_CLEARED_IN_A_STEP);
    memset(area->bytes, slot == RESERVED_SHARED_SLOT ? 0 : SIMT_POISON, size);
    memset(area->marks, slot == RESERVED_SHARED_SLOT ? MARK_CLEAN : MARK_UNWRITTEN, size);
    area->size = size;
    area->block = machine->block->serial;
    area->launch = machine->memory->launches;
    area->written_chunks = area->logged_chunks = area->suspect_chunks = 0;
    for (area->chunk_bits = FEWEST_CHUNK_BITS; size > (uint32_t)SHARED_CHUNKS << area->chunk_bits;)
        area->chunk_bits++;
}

void shared_area_suspect(Machine *machine, uint64_t address) {
    size_t slot = (uint32_t)address >> SHARED_SLOT_BITS;
    SharedArea *area = &machine->block->shared[slot];
    uint32_t offset = (uint32_t)address - shared_slot_address(slot);
    area->suspect_chunks |= shared_chunks(area, offset, offset);
}

/* Where each lane reads, within one variable. Idle lanes repeat the first running one. */
typedef struct {
    uint32_t *offsets;
    uint32_t first, last, any_bits;
} Spread;

INLINED void spread_lanes(Spread *spread, const Row *restrict base, int bits, uint32_t bias, Lanes lanes) {
    uint32_t *restrict offsets = spread->offsets;
    uint32_t spare = (uint32_t)row_get(base, bits, lowest_lane(lanes)), first = UINT32_MAX, last = 0,
             any_bits = 0;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++) {
        uint32_t own = (uint32_t)row_get(base, bits, lane);
        uint32_t offset = (spare ^ ((spare ^ own) & -((lanes >> lane) & 1))) + bias;
        offsets[lane] = offset;
        first = offset < first ? offset : first;
        last = offset > last ? offset : last;
        any_bits |= offset;
    }
    spread->first = first;
    spread->last = last;
    spread->any_bits = any_bits;
}

/* Gives whether a value may be all poison: adding 1 to one that is carries out of its bits. */
INLINED bool gather(Row *restrict row, const uint8_t *restrict bytes, const Spread *spread, uint32_t size) {
    const uint32_t *restrict offsets = spread->offsets;
    const uint64_t poison = UINT64_MAX >> (64 - 8 * size);
    const int bits = size == 8 ? 64 : 32;
    uint64_t value = 0;
    if (spread->first == spread->last) {
        memcpy(&value, bytes + spread->first, size);
        for (uint32_t lane = 0; lane < WARP_LANES; lane++)
            row_set(row, bits, lane, value);
        return value == poison;
    }
    uint64_t carries = 0;
#pragma GCC unroll 32
    for (uint32_t lane = 0; lane < WARP_LANES; lane++) {
        memcpy(&value, bytes + offsets[lane], size);
        row_set(row, bits, lane, value);
        carries |= value + 1;
    }
    return (carries & ~poison) != 0 || size == 8;
}

INLINED bool has_marks(const SharedArea *area, const Spread *spread, uint32_t size) {
    uint64_t any = 0;
    for (uint32_t skip = 0; skip < size; skip += 8) {
        for (uint32_t lane = 0; lane < WARP_LANES; lane++) {
            uint64_t marks;
            memcpy(&marks, area->marks + spread->offsets[lane] + skip, sizeof marks);
            any |= marks;
        }
    }
    return (size < 8 ? widen(any, 8 * (int)size, false) : any) != 0;
}

/* Unwritten bytes hold poison, so the marks need a look only if a value does, or the chunk is suspect. */
INLINED bool gather_outputs(Machine *machine, const Op *op, const SharedArea *area, const Spread *spread,
                            bool is_suspect) {
    uint32_t element = op->type.bits / 8;
    Row *rows[WIDEST_ACCESS / WORD_BYTES];
    for (uint32_t i = 0; i < op->elements; i++) {
        Slot slot = op->outputs[i];
        rows[i] = slot.bank == BANK_SCRATCH ? slot_row(machine, slot) : &machine->workspace->spare_outputs[i];
        const uint8_t *bytes = area->bytes + i * element;
        if (element == 4)
            is_suspect |= gather(rows[i], bytes, spread, 4);
        else
            is_suspect |=
                element == 8 ? gather(rows[i], bytes, spread, 8) : gather(rows[i], bytes, spread, 2);
    }
    if (is_suspect && machine->watches && has_marks(area, spread, op->elements * element))
        return false;
    for (uint32_t i = 0; i < op->elements; i++)
        output_finish(machine, op, i, rows[i]);
    return true;
}

/* False, with nothing done that matters, for all but an aligned load within one variable, of trusted bytes,
 * that no write since the last barrier can race with. */
INLINED bool load_quickly(Machine *machine, const Op *op) {
    const Row *base = slot_row(machine, op->inputs[0]);
    uint32_t size = op->elements * op->type.bits / 8;
    uint32_t address =
        (uint32_t)row_get(base, op->inputs[0].bits, lowest_lane(machine->lanes)) + (uint32_t)op->offset;
    SharedArea *area = shared_area(machine, address >> SHARED_SLOT_BITS);
    if (area == NULL || area->size < size)
        return false;
    Workspace *workspace = machine->workspace;
    LoggedRead *read = machine->log_count < workspace->log_capacity ? &workspace->log[machine->log_count]
                                                                    : races_grow_log(machine);
    Spread spread = {.offsets = read->offsets};
    uint32_t bias = (uint32_t)op->offset - shared_slot_address(address >> SHARED_SLOT_BITS);
    if (op->inputs[0].bits == 32)
        spread_lanes(&spread, base, 32, bias, machine->lanes);
    else
        spread_lanes(&spread, base, 64, bias, machine->lanes);
    if ((spread.any_bits & (size - 1)) != 0 || spread.last > area->size - size)
        return false;
    uint64_t chunks = shared_chunks(area, spread.first, spread.last);
    if ((area->written_chunks & chunks) != 0 ||
        !gather_outputs(machine, op, area, &spread, area->suspect_chunks & chunks))
        return false;
    read->area = area;
    read->stamp = stamp_now(machine, op, false);
    read->lanes = machine->lanes;
    read->size = size;
    area->logged_chunks |= chunks;
    machine->log_count += machine->watches;
    if (machine->counters)
        count_shared(machine, read->offsets, machine->lanes, size);
    return true;
}

LANE_LOOPS void run_shared_load(Machine *machine, const Op *op) {
    if (machine->warp->is_tainted)
        taint_check(machine, op, op->inputs[0], "decides an address");
    if (!load_quickly(machine, op)) {
        run_load(machine, op);
        return;
    }
    machine->warp->busy |= machine->lanes;
    if (machine->warp->is_tainted)
        taint_clear_outputs(machine, op);
}
