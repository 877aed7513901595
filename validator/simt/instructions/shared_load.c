/* A quick way for plain loads from shared memory, which are half of a tiled kernel. It takes aligned loads of
 * trusted bytes within one variable that no write since the last barrier can race with, and leaves the rest
 * to `run_load`. */
#include <string.h>

#include "validator/simt/instructions/instructions.h"
#include "validator/simt/watch/counters.h"
#include "validator/simt/watch/races.h"
#include "validator/simt/watch/read_log.h"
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
    shape->log_serial = 0;
}

INLINED bool has_shape(const LoadShape *shape, const Row *base, int bits) {
    uint32_t changes = 0;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        changes |= ((uint32_t)row_get(base, bits, lane) ^ shape->bases[lane]) & -((shape->lanes >> lane) & 1);
    return changes == 0;
}

INLINED LoadShape *shape_of(Machine *machine, const Op *op, uint32_t size) {
    Slot slot = op->inputs[0];
    uint32_t owner = STORED_BANKS * slot.index + slot.bank;
    LoadShape *shape = &machine->workspace->shapes[owner % REMEMBERED_SHAPES];
    Lanes lanes = machine->lanes;
    bool may_fit = shape->lanes == lanes && shape->size == size;
    if (may_fit && op->repeats_base && shape->owner == owner)
        return shape;
    const Row *base = slot_row(machine, slot);
    if (!may_fit || !(slot.bits == 32 ? has_shape(shape, base, 32) : has_shape(shape, base, 64)))
        learn_shape(shape, base, slot.bits, lanes, size);
    shape->owner = owner;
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
    uint32_t highest = 0;
    for (size_t lane = 0; lane < HALF_WARP; lane++) {
        memcpy(&row->u32[lane], low + lane * WORD_BYTES, WORD_BYTES);
        memcpy(&row->u32[HALF_WARP + lane], high + lane * WORD_BYTES, WORD_BYTES);
        highest = row->u32[lane] > highest ? row->u32[lane] : highest;
        highest = row->u32[HALF_WARP + lane] > highest ? row->u32[HALF_WARP + lane] : highest;
    }
    return highest == UINT32_MAX;
}

__attribute__((noinline)) static bool has_marks(const SharedArea *area, const LoadShape *shape,
                                                uint32_t bias) {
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

INLINED void log_read(Machine *machine, const Op *op, SharedArea *area, LoadShape *shape, uint32_t bias) {
    Workspace *workspace = machine->workspace;
    if (machine->log_count == workspace->log_capacity)
        read_log_make_room(machine);
    if (machine->log_count == 0 || shape->log_serial != workspace->log_serial) {
        shape->logged_bases = read_log_keep_bases(machine, shape->bases);
        shape->log_serial = workspace->log_serial;
    }
    workspace->log[machine->log_count++] = (LoggedRead){
        area, shape->logged_bases, bias, stamp_now(machine, op, op->access), shape->lanes, shape->size};
}

INLINED bool load_quickly(Machine *machine, const Op *op, uint32_t elements, uint32_t element) {
    uint32_t size = elements * element;
    LoadShape *shape = shape_of(machine, op, size);
    size_t slot = (shape->lowest + (uint32_t)op->offset) >> SHARED_SLOT_BITS;
    uint32_t bias = (uint32_t)op->offset - shared_slot_address(slot), first = shape->lowest + bias;
    uint64_t last = (uint64_t)first + (shape->highest - shape->lowest);
    SharedArea *area = shared_area(machine, machine->block, slot);
    if (area == NULL || last + size > area->size || !shape->is_aligned || (first & (size - 1)) != 0)
        return false;
    uint64_t chunks = shared_chunks(area, first, (uint32_t)last);
    if (!read_log_takes(area, chunks) ||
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

INLINED void load(Machine *machine, const Op *op, uint32_t elements, uint32_t element) {
    if (machine->warp->is_tainted)
        taint_check(machine, op, op->inputs[0], "decides an address");
    if (!load_quickly(machine, op, elements, element)) {
        run_load(machine, op);
        return;
    }
    machine->warp->busy |= machine->lanes;
    if (machine->warp->is_tainted)
        taint_clear_outputs(machine, op);
}

LANE_LOOPS void run_shared_load(Machine *machine, const Op *op) {
    load(machine, op, op->elements, op->type.bits / 8);
}

LANE_LOOPS void run_shared_word_load(Machine *machine, const Op *op) {
    load(machine, op, 1, WORD_BYTES);
}
