#include "families/row_reduction_reference.cuh"

__device__ Expected reduce_row(const float *row, int cols) {
    return add_run(row, cols).expected(cols);
}
