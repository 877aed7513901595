// A ReLU kernel and its launch, which test_one_judge.py puts behind each kind of entry.
#ifndef STRIDE
#define STRIDE 1
#endif
#ifndef FLOOR
#define FLOOR 0.0f
#endif
#ifndef END
#define END n
#endif

__global__ void relu(const float *x, float *y, int n) {
    const int first = (blockIdx.x * blockDim.x + threadIdx.x) * STRIDE;
    for (int i = first; i < first + STRIDE && i < END; i++)
        y[i] = fmaxf(x[i], FLOOR);
#ifdef RACES
    if (first == 40 && n > 40)
        y[0] = x[1];
#endif
}

static void launch(const float *x, float *y, int n) {
    relu<<<n / (256 * STRIDE) + 1, 256>>>(x, y, n);
}
