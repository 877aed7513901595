#include "families/answers.cuh"

__global__ void expect(const float *x, const float *gamma, const float *beta, Answers y, int rows, int cols,
                       float eps) {
    if (warp_index() >= rows || !is_wanted(warp_index() * cols, cols))
        return;
    int start = warp_index() * cols;
    x += start;
    Terms terms = add_run(x, cols);
    Expected mean = terms.mean(cols);
    double deviations = 0;
#pragma unroll 16
    for (int col = lane_index(); col < cols; col += WARP)
        deviations += (x[col] - mean.value) * (x[col] - mean.value);
    double scale = rsqrt(warp_sum(deviations) / cols + eps);

    // A kernel may take the variance as the mean square less the squared mean, so its error scales with
    // those.
    double variance_error =
        terms.squares / cols * positive_sum_error(cols) + 2 * fabs(mean.value) * mean.tolerance;
    double scale_error = variance_error * scale * scale / 2;
    expect_span(y, start, cols, [&](int col) {
        double centred = x[col] - mean.value, gain = scale * gamma[col];
        double largest_term = (fabsf(x[col]) + fabs(mean.value)) * fabs(gain) + fabsf(beta[col]);
        Expected expected = formula(centred * gain + beta[col], largest_term);
        expected.tolerance += fabs(gain) * (mean.tolerance + fabs(centred) * scale_error);
        return expected;
    });
}

extern "C" void reference(const float *x, const float *gamma, const float *beta, Answers y, int rows,
                          int cols, float eps) {
    expect<<<blocks_for_warps(rows), BLOCK>>>(x, gamma, beta, y, rows, cols, eps);
}
