#include "validator/simt/run/lanes.h"

LANE_LOOPS void row_fill(Row *row, int bits, uint64_t value) {
    if (bits == 32) {
        for (uint32_t lane = 0; lane < WARP_LANES; lane++)
            row->u32[lane] = (uint32_t)value;
    } else {
        for (uint32_t lane = 0; lane < WARP_LANES; lane++)
            row->u64[lane] = value;
    }
}

LANE_LOOPS void row_blend(Row *restrict to, const Row *restrict from, int bits, Lanes lanes) {
    if (bits == 1) {
        to->predicate = (to->predicate & ~lanes) | (from->predicate & lanes);
    } else if (bits == 32) {
        for (uint32_t lane = 0; lane < WARP_LANES; lane++)
            to->u32[lane] ^= (to->u32[lane] ^ from->u32[lane]) & -((lanes >> lane) & 1);
    } else {
        for (uint64_t lane = 0; lane < WARP_LANES; lane++)
            to->u64[lane] ^= (to->u64[lane] ^ from->u64[lane]) & -(((uint64_t)lanes >> lane) & 1);
    }
}
