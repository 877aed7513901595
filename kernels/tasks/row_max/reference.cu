#include "families/row_reduction_reference.cuh"

__device__ Expected reduce_row(const float *row, int cols) {
    return exactly(run_max(row, cols));
}
