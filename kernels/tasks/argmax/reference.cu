#include "families/row_reduction_reference.cuh"

__device__ Expected reduce_row(const float *row, int cols) {
    float top = run_max(row, cols);
    for (int start = 0; start < cols; start += WARP) {
        int col = start + lane_index();
        unsigned lanes_at_top = __ballot_sync(ALL_LANES, col < cols && row[col] == top);
        if (lanes_at_top != 0)
            return exactly(start + __ffs(lanes_at_top) - 1);
    }
    return exactly(0);
}
