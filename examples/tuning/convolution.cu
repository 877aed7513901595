// For the task conv2d. A thread computes one pixel of FILTERS output planes, so it reads its inputs once.
#define BLOCK_X 32
#define BLOCK_Y 4
#define FILTERS 4
#define UNROLL_CHANNELS 1

constexpr int UNROLL = UNROLL_CHANNELS; // Not every preprocessor expands a macro in a pragma.

__global__ void convolve(const float *__restrict__ x, const float *__restrict__ weights, float *y,
                         int channels, int filters, int height, int width, int window) {
    int rows = height - window + 1, cols = width - window + 1, groups = (filters + FILTERS - 1) / FILTERS;
    int row = blockIdx.y * BLOCK_Y + threadIdx.y, col = blockIdx.x * BLOCK_X + threadIdx.x;
    int image = blockIdx.z / groups, first = blockIdx.z % groups * FILTERS;
    if (row >= rows || col >= cols)
        return;
    float sums[FILTERS] = {};
#pragma unroll UNROLL
    for (int channel = 0; channel < channels; channel++)
        for (int u = 0; u < window; u++)
            for (int v = 0; v < window; v++) {
                float pixel = x[((image * channels + channel) * height + row + u) * width + col + v];
                for (int f = 0; f < FILTERS; f++) {
                    int filter = min(first + f, filters - 1);
                    sums[f] += pixel * weights[((filter * channels + channel) * window + u) * window + v];
                }
            }
    for (int f = 0; f < FILTERS; f++)
        if (first + f < filters)
            y[((image * filters + first + f) * rows + row) * cols + col] = sums[f];
}

extern "C" void solve(const float *x, const float *weights, float *y, int batch, int channels, int filters,
                      int height, int width, int window) {
    int rows = height - window + 1, cols = width - window + 1, groups = (filters + FILTERS - 1) / FILTERS;
    dim3 grid((cols + BLOCK_X - 1) / BLOCK_X, (rows + BLOCK_Y - 1) / BLOCK_Y, batch * groups);
    convolve<<<grid, dim3(BLOCK_X, BLOCK_Y)>>>(x, weights, y, channels, filters, height, width, window);
}
