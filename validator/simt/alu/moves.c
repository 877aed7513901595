/* Copying, packing and selecting. */
#include "validator/simt/alu/lanes.h"

LANEWISE(move_32, u32, A(u32))
LANEWISE(move_64, u64, A(u64))
LANEWISE(pack_2x8, u32, (A(u32) & 0xFF) | B(u32) << 8)
LANEWISE(pack_4x8, u32, (A(u32) & 0xFF) | (B(u32) & 0xFF) << 8 | (C(u32) & 0xFF) << 16 | D(u32) << 24)
LANEWISE(pack_2x16, u32, (A(u32) & 0xFFFF) | B(u32) << 16)
LANEWISE(pack_4x16, u64,
         ((A(u32) & 0xFFFF) | B(u32) << 16) | (uint64_t)((C(u32) & 0xFFFF) | D(u32) << 16) << 32)
LANEWISE(pack_2x32, u64, A(u32) | (uint64_t)B(u32) << 32)

WARP_FUNCTION(move_predicate) {
    outputs[0]->predicate = predicate_input(op, inputs, 0);
}

WARP_FUNCTION(unpack_32) {
    uint32_t whole[WARP_LANES];
    memcpy(whole, inputs[0]->u32, sizeof whole);
    int part_bits = mode_of(op)->output_types[0]->bits;
    for (int part = 0; part < (int)op->output_count; part++) {
        Row *output = outputs[part];
        EACH_LANE {
            output->u32[lane] = whole[lane] >> (part * part_bits);
        }
    }
}

WARP_FUNCTION(unpack_64) {
    Row whole = *inputs[0];
    int part_bits = mode_of(op)->output_types[0]->bits;
    for (int part = 0; part < (int)op->output_count; part++) {
        Row *output = outputs[part];
        EACH_LANE {
            output->u32[lane] = (uint32_t)(whole.u64[lane] >> (part * part_bits));
        }
    }
}

LANE_INLINE uint64_t choose_64(bool condition, uint64_t if_true, uint64_t if_false) {
    return condition ? if_true : if_false;
}

/* The decoder has swapped the operands of a negated predicate. */
LANEWISE(select_32, u32, choose(inputs[2]->predicate &LANE_BIT[lane], A(u32), B(u32)))
LANEWISE(select_64, u64, choose_64(inputs[2]->predicate &(uint64_t)LANE_BIT[lane], A(u64), B(u64)))

static uint64_t select_by_sign(AluLane *lane) {
    const AluType *type = lane->mode->types[1];
    bool is_first = type->format ? alu_float_input(lane, type, lane->c, 0) >= 0 : (int64_t)lane->c >= 0;
    return is_first ? lane->a : lane->b;
}

#define UP_TO_32_BITS "b32|u32|s32|f32|b16|u16|s16"
#define ALL_64_BITS "b64|u64|s64|f64"

const AluForm alu_move_forms[] = {
    {"mov", UP_TO_32_BITS, "T = T", COST_MOVE, WARP(move_32)},
    {"mov", ALL_64_BITS, "T = T", COST_MOVE, WARP(move_64)},
    {"mov", "pred", "p = p", COST_MOVE, WARP(move_predicate)},
    {"mov", "b16", "T = 2H", COST_MOVE, WARP(pack_2x8)},
    {"mov", "b32", "T = 4Q", COST_MOVE, WARP(pack_4x8)},
    {"mov", "b32", "T = 2H", COST_MOVE, WARP(pack_2x16)},
    {"mov", "b64", "T = 4Q", COST_MOVE, WARP(pack_4x16)},
    {"mov", "b64", "T = 2H", COST_MOVE, WARP(pack_2x32)},
    {"mov", "b16|b32", "2H = T", COST_MOVE, WARP(unpack_32)},
    {"mov", "b32", "4Q = T", COST_MOVE, WARP(unpack_32)},
    {"mov", "b64", "2H = T", COST_MOVE, WARP(unpack_64)},
    {"mov", "b64", "4Q = T", COST_MOVE, WARP(unpack_64)},
    {"selp", UP_TO_32_BITS, "T = T T p", COST_MOVE, WARP(select_32)},
    {"selp", ALL_64_BITS, "T = T T p", COST_MOVE, WARP(select_64)},
    {"slct", UP_TO_32_BITS "|" ALL_64_BITS " s32", "T = T T S", COST_MOVE, LANE(select_by_sign)},
    {"slct", "ftz? " UP_TO_32_BITS "|" ALL_64_BITS " f32", "T = T T S", COST_MOVE, LANE(select_by_sign)},
    {0},
};
