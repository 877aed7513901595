/* Tells a read of data from a read that only looks, by what becomes of its value. PTX's registers are mostly
 * written once, so one set of uses for each register is precise enough. */
#include "validator/simt/decode/decoder.h"

enum {
    IS_STORED = 1,
    ENDS_WAIT = 2, /* It decides whether a loop that polls is entered, left or repeated. */
    MOST_PASSES = 8,
};

static bool can_poll(const Op *op) {
    return op->output_count > 0 && (op->is_strong || op->cache == CACHE_BYPASSED);
}

static size_t target_of(const Op *op) {
    return op->labels[0].index;
}

/* For each op, how many starts and ends of polling loops lie at or before it. */
static size_t *count_loop_edges(Decoder *decoder, const Op *ops, size_t count, bool *closes_loop) {
    size_t *polls_before = ARENA_ARRAY(decoder->scratch, size_t, count + 1);
    size_t *edges = ARENA_ARRAY(decoder->scratch, size_t, count + 1);
    for (size_t i = 0; i < count; i++) {
        polls_before[i + 1] = polls_before[i] + can_poll(&ops[i]);
        closes_loop[i] = ops[i].label_count == 1 && target_of(&ops[i]) <= i &&
                         polls_before[i] > polls_before[target_of(&ops[i])];
        if (closes_loop[i]) {
            edges[target_of(&ops[i])]++;
            edges[i + 1]++;
        }
    }
    for (size_t i = 0; i < count; i++)
        edges[i + 1] += edges[i];
    return edges;
}

static bool add_uses(uint8_t *uses, Slot slot, uint8_t more) {
    if (slot.bank != BANK_FRAME || (uses[slot.index] | more) == uses[slot.index])
        return false;
    uses[slot.index] |= more;
    return true;
}

static uint8_t uses_of_result(const uint8_t *uses, const Op *op) {
    uint8_t all = 0;
    for (size_t i = 0; i < op->output_count; i++)
        all |= op->outputs[i].bank == BANK_FRAME ? uses[op->outputs[i].index] : 0;
    return all;
}

static void find_final_uses(Decoder *decoder, const Op *ops, size_t count, uint8_t *uses) {
    bool *closes_loop = ARENA_ARRAY(decoder->scratch, bool, count);
    const size_t *edges = count_loop_edges(decoder, ops, count, closes_loop);
    for (size_t i = 0; i < count; i++) {
        const Op *op = &ops[i];
        if (op->is_guarded && op->label_count == 1 && (closes_loop[i] || edges[i] != edges[target_of(op)]))
            add_uses(uses, op->guard, ENDS_WAIT);
        for (size_t input = 1; op->stores_inputs && input < op->input_count; input++)
            add_uses(uses, op->inputs[input], IS_STORED);
    }
}

/* From results back to what they are computed from. Addresses and atomics' operands are no part of a result.
 */
static void spread_uses(const Op *ops, size_t count, uint8_t *uses) {
    bool changed = true;
    for (int pass = 0; changed && pass < MOST_PASSES; pass++) {
        changed = false;
        for (size_t i = count; i-- > 0;) {
            uint8_t result = ops[i].touches_memory ? 0 : uses_of_result(uses, &ops[i]);
            for (size_t input = 0; result != 0 && input < ops[i].input_count; input++)
                changed |= add_uses(uses, ops[i].inputs[input], result);
        }
    }
}

void classify_reads(Decoder *decoder, Code *code, Op *ops) {
    size_t count = decoder->function->instruction_count + 1;
    uint8_t *uses = ARENA_ARRAY(decoder->scratch, uint8_t, register_numbers(decoder));
    find_final_uses(decoder, ops, count, uses);
    spread_uses(ops, count, uses);
    for (Op *op = ops; op < ops + count; op++) {
        uint8_t result = uses_of_result(uses, op);
        if (!op->touches_memory || op->output_count == 0)
            continue;
        op->waits = can_poll(op) && (result & ENDS_WAIT || (op->acquires && op->access < ACCESS_SUM));
        code->waits_on_memory |= op->waits && op->space != PTX_SHARED;
        if (op->access >= ACCESS_SUM)
            continue;
        if (op->waits)
            op->access = ACCESS_WAIT;
        else if (op->is_strong)
            op->access = result & IS_STORED ? ACCESS_VOLATILE_READ : ACCESS_POLL;
        else
            op->access = result & IS_STORED ? ACCESS_READ : ACCESS_GUARD;
    }
}
