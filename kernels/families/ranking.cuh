// Walks a row from its largest element down, by one warp. Of equal elements, the first comes first.
#pragma once

#include "families/grid.cuh"

struct Ranked {
    float value = INFINITY;
    int place = -1;

    __device__ Ranked next(const float *row, int cols) const {
        Ranked best = {-INFINITY, cols};
        for (int col = lane_index(); col < cols; col += WARP) {
            bool follows = row[col] < value || (row[col] == value && col > place);
            if (follows && row[col] > best.value)
                best = {row[col], col};
        }
        float top = warp_max(best.value);
        return {top, __reduce_min_sync(ALL_LANES, best.value == top ? best.place : cols)};
    }
};
