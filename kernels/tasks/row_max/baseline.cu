#include "families/row_reduction_baseline.cuh"

__device__ float reduce_row(const float *row, int cols) {
    return run_max(row, cols);
}
