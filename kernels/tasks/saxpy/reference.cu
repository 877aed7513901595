#include "families/answers.cuh"

extern "C" void reference(const float *x, const float *y, Answers out, int n, float alpha) {
    expect_each(out, n, [=] __device__(int i) {
        double scaled = double(alpha) * x[i];
        return formula(scaled + y[i], fabs(scaled) + fabsf(y[i]));
    });
}
