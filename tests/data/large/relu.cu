// A ReLU whose grid and index the test writes. Each macro that it leaves out is right.
#ifndef BLOCKS
#define BLOCKS (n + 1023) / 1024
#endif
#ifndef START
#define START blockIdx.x * 1024
#endif
#ifndef END
#define END min(start + 1024, n)
#endif
#ifndef FLOOR
#define FLOOR 0
#endif

__global__ void relu(const float *x, float *y, int n) {
    const int start = START, end = END;
    for (int i = start + threadIdx.x; i < end; i += 256)
        y[i] = fmaxf(x[i], FLOOR);
}

extern "C" void solve(const float *x, float *y, int n) {
    static int calls;
    calls++;
    relu<<<BLOCKS, 256>>>(x, y, n);
}
