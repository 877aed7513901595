#include "families/row_reduction_baseline.cuh"

__device__ float reduce_row(const float *row, int cols) {
    float sum = 0;
    for (int col = lane_index(); col < cols; col += WARP)
        sum += row[col];
    return warp_sum(sum);
}
