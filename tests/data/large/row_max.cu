// The maximum of each row, by a warp. Each macro that the test leaves out is right.
#include <cstdlib>

#ifndef LEAST
#define LEAST -INFINITY
#endif
#ifndef END
#define END cols
#endif
#ifndef TAKES
#define TAKES true
#endif
#ifndef RESULT
#define RESULT top
#endif
#ifndef BEFORE
#define BEFORE
#endif

__global__ void row_max(const float *x, float *y, int cols) {
    x += blockIdx.x * cols;
    float top = LEAST;
    for (int col = threadIdx.x; col < (END); col += 32)
        top = TAKES ? fmaxf(top, x[col]) : top;
    for (int step = 16; step > 0; step /= 2)
        top = fmaxf(top, __shfl_xor_sync(~0u, top, step));
    if (threadIdx.x == 0)
        y[blockIdx.x] = RESULT;
}

extern "C" void solve(const float *x, float *y, int rows, int cols) {
    BEFORE;
    row_max<<<rows, 32>>>(x, y, cols);
}
