#include "families/answers.cuh"

// A warp takes a stretch of one column of x, and the warps beside it share its cache lines.
__global__ void expect(const float *x, Answers y, int rows, int cols) {
    int col = warp_index(), first_row = blockIdx.y * ELEMENTS_FOR_EACH_WARP;
    if (col < cols && is_wanted(col * rows + first_row, min(ELEMENTS_FOR_EACH_WARP, rows - first_row)))
        expect_span(y, col * rows + first_row, min(ELEMENTS_FOR_EACH_WARP, rows - first_row),
                    [&](int i) { return exactly(x[(first_row + i) * cols + col]); });
}

extern "C" void reference(const float *x, Answers y, int rows, int cols) {
    dim3 grid(blocks_for_warps(cols), ceil_div(rows, ELEMENTS_FOR_EACH_WARP));
    expect<<<grid, BLOCK>>>(x, y, rows, cols);
}
