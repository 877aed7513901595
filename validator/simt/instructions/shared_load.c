/* A quick way for plain loads from shared memory, which are half of a tiled kernel. It takes aligned loads of
 * trusted bytes within one variable that no write since the last barrier can race with, and leaves the rest
 * to `run_load`. */
#include <string.h>

#include "validator/simt/instructions/instructions.h"
#include "validator/simt/watch/counters.h"
#include "validator/simt/watch/races.h"
#include "validator/simt/watch/taint.h"

LANE_LOOPS static void learn_shape(LoadShape *restrict shape, const Row *restrict base, int bits, Lanes lanes,
                                   uint32_t size) {
    uint32_t *bases = shape->bases, spare = (uint32_t)row_get(base, bits, lowest_lane(lanes));
    if (bits == 32) {
        memcpy(bases, base->u32, sizeof base->u32);
    } else {
        for (uint32_t lane = 0; lane < WARP_LANES; lane++)
            bases[lane] = (uint32_t)base->u64[lane];
    }
    uint32_t lowest = UINT32_MAX, highest = 0, differences = 0;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++) {
        bases[lane] = spare ^ ((spare ^ bases[lane]) & -((lanes >> lane) & 1));
        lowest = bases[lane] < lowest ? bases[lane] : lowest;
        highest = bases[lane] > highest ? bases[lane] : highest;
        differences |= bases[lane] ^ spare;
    }
    uint32_t uneven = 0, uncounted = 0;
    for (uint32_t lane = 0; lane < HALF_WARP; lane++) {
        uint32_t low = bases[lane] - bases[0], high = bases[HALF_WARP + lane] - bases[HALF_WARP];
        uneven |= low | high;
        uncounted |= (low ^ lane * WORD_BYTES) | (high ^ lane * WORD_BYTES);
    }
    shape->lanes = lanes;
    shape->size = size;
    shape->lowest = lowest;
    shape->highest = highest;
    shape->is_aligned = (differences & (size - 1)) == 0;
    shape->halves_agree = uneven == 0;
    shape->halves_count = uncounted == 0 && size == WORD_BYTES;
    shape->pattern.key = 0;
}

INLINED bool has_shape(const LoadShape *shape, const Row *base, int bits) {
    uint32_t changes = 0;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        changes |= ((uint32_t)row_get(base, bits, lane) ^ shape->bases[lane]) & -((shape->lanes >> lane) & 1);
    return changes == 0;
}

INLINED LoadShape *shape_of(Machine *machine, Slot slot, uint32_t size) {
    LoadShape *shape = &machine->workspace->shapes[(2 * slot.index + slot.bank) % REMEMBERED_SHAPES];
    const Row *base = slot_row(machine, slot);
    Lanes lanes = machine->lanes;
    if (shape->lanes != lanes || shape->size != size ||
        !(slot.bits == 32 ? has_shape(shape, base, 32) : has_shape(shape, base, 64)))
        learn_shape(shape, base, slot.bits, lanes, size);
    return shape;
}

/* Gives whether a value may be all poison: adding 1 to one that is carries out of its bits. */
INLINED bool gather(Row *restrict row, const uint8_t *restrict bytes, const LoadShape *restrict shape,
                    uint32_t bias, uint32_t size) {
    const int bits = size == 8 ? 64 : 32;
    uint64_t value = 0, carries = 0;
    if (shape->halves_agree) {
        for (uint32_t first = 0; first < WARP_LANES; first += HALF_WARP) {
            memcpy(&value, bytes + (uint32_t)(shape->bases[first] + bias), size);
            for (uint32_t lane = 0; lane < HALF_WARP; lane++)
                row_set(row, bits, first + lane, value);
            carries |= value + 1;
        }
    } else {
#pragma GCC unroll 32
        for (uint32_t lane = 0; lane < WARP_LANES; lane++) {
            memcpy(&value, bytes + (uint32_t)(shape->bases[lane] + bias), size);
            row_set(row, bits, lane, value);
            carries |= value + 1;
        }
    }
    return size == 8 || carries > widen(UINT64_MAX, 8 * (int)size, false);
}

INLINED bool copy_words(Row *restrict row, const uint8_t *restrict bytes, const LoadShape *shape,
                        uint32_t bias) {
    const uint8_t *low = bytes + (uint32_t)(shape->bases[0] + bias),
                  *high = bytes + (uint32_t)(shape->bases[HALF_WARP] + bias);
    uint32_t poisoned = 0;
    for (size_t lane = 0; lane < HALF_WARP; lane++) {
        memcpy(&row->u32[lane], low + lane * WORD_BYTES, WORD_BYTES);
        memcpy(&row->u32[HALF_WARP + lane], high + lane * WORD_BYTES, WORD_BYTES);
        poisoned |= (row->u32[lane] == UINT32_MAX) | (row->u32[HALF_WARP + lane] == UINT32_MAX);
    }
    return poisoned != 0;
}

static bool has_marks(const SharedArea *area, const LoadShape *shape, uint32_t bias) {
    uint64_t any = 0;
    for (uint32_t skip = 0; skip < shape->size; skip += sizeof any) {
        for (uint32_t lane = 0; lane < WARP_LANES; lane++) {
            uint64_t marks;
            memcpy(&marks, area->marks + (uint32_t)(shape->bases[lane] + bias) + skip, sizeof marks);
            any |= marks;
        }
    }
    return (shape->size < sizeof any ? widen(any, 8 * (int)shape->size, false) : any) != 0;
}

/* Unwritten bytes hold poison, so the marks need a look only if a value does, or the chunk is suspect. */
INLINED bool gather_outputs(Machine *machine, const Op *op, const SharedArea *area, const LoadShape *shape,
                            uint32_t bias, bool is_suspect, uint32_t elements, uint32_t element) {
    Row *rows[WIDEST_ACCESS / WORD_BYTES];
    for (uint32_t i = 0; i < elements; i++) {
        Slot slot = op->outputs[i];
        rows[i] = slot.bank == BANK_SCRATCH ? slot_row(machine, slot) : &machine->workspace->spare_outputs[i];
        const uint8_t *bytes = area->bytes + i * element;
        if (element == WORD_BYTES)
            is_suspect |= shape->halves_count ? copy_words(rows[i], bytes, shape, bias)
                                              : gather(rows[i], bytes, shape, bias, WORD_BYTES);
        else
            is_suspect |= element == 8 ? gather(rows[i], bytes, shape, bias, 8)
                                       : gather(rows[i], bytes, shape, bias, 2);
    }
    if (is_suspect && machine->watches && has_marks(area, shape, bias))
        return false;
    for (uint32_t i = 0; i < elements; i++)
        if (op->outputs[i].bank != BANK_SCRATCH)
            output_finish(machine, op, i, rows[i]);
    return true;
}

INLINED void log_read(Machine *machine, const Op *op, SharedArea *area, const LoadShape *restrict shape,
                      uint32_t bias) {
    Workspace *workspace = machine->workspace;
    if (machine->log_count == workspace->log_capacity)
        races_make_room_in_log(machine);
    LoggedRead *restrict read = &workspace->log[machine->log_count++];
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        read->offsets[lane] = shape->bases[lane] + bias;
    read->area = area;
    read->stamp = stamp_now(machine, op, false);
    read->lanes = shape->lanes;
    read->size = shape->size;
}

INLINED bool load_quickly(Machine *machine, const Op *op, uint32_t elements, uint32_t element) {
    uint32_t size = elements * element;
    LoadShape *shape = shape_of(machine, op->inputs[0], size);
    size_t slot = (shape->lowest + (uint32_t)op->offset) >> SHARED_SLOT_BITS;
    uint32_t bias = (uint32_t)op->offset - shared_slot_address(slot), first = shape->lowest + bias;
    uint64_t last = (uint64_t)first + (shape->highest - shape->lowest);
    SharedArea *area = shared_area(machine, slot);
    if (area == NULL || last + size > area->size || !shape->is_aligned || (first & (size - 1)) != 0)
        return false;
    uint64_t chunks = shared_chunks(area, first, (uint32_t)last);
    if ((area->written_chunks & chunks) != 0 ||
        !gather_outputs(machine, op, area, shape, bias, area->suspect_chunks & chunks, elements, element))
        return false;
    if (machine->watches) {
        log_read(machine, op, area, shape, bias);
        area->logged_chunks |= chunks;
    }
    if (machine->counters) {
        if (shape->pattern.key == 0)
            shape->pattern = bank_pattern(machine, shape->bases, shape->lanes, size);
        count_shared(machine->counters, shape->pattern, shape->lanes, size);
    }
    return true;
}

LANE_LOOPS void run_shared_load(Machine *machine, const Op *op) {
    if (machine->warp->is_tainted)
        taint_check(machine, op, op->inputs[0], "decides an address");
    bool is_one_word = op->elements == 1 && op->type.bits == 32;
    if (!(is_one_word ? load_quickly(machine, op, 1, WORD_BYTES)
                      : load_quickly(machine, op, op->elements, op->type.bits / 8))) {
        run_load(machine, op);
        return;
    }
    machine->warp->busy |= machine->lanes;
    if (machine->warp->is_tainted)
        taint_clear_outputs(machine, op);
}
