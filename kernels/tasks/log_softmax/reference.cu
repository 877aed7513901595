#include "families/answers.cuh"
#include "families/softmax_reference.cuh"

__global__ void expect(const float *x, Answers y, int rows, int cols) {
    if (warp_index() >= rows || !is_wanted(warp_index() * cols, cols))
        return;
    int start = warp_index() * cols;
    x += start;
    SoftmaxRow row(x, cols);
    double shift = row.top + log(row.sum);
    expect_span(y, start, cols, [&](int col) { return Expected{x[col] - shift, row.log_error(x[col])}; });
}

extern "C" void reference(const float *x, Answers y, int rows, int cols) {
    expect<<<blocks_for_warps(rows), BLOCK>>>(x, y, rows, cols);
}
