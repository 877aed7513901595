// A block computes EDGE x EDGE outputs, and each thread ROWS x COLUMNS of them in registers.
constexpr int DEPTH = 16;
constexpr int ACROSS = EDGE / COLUMNS;
constexpr int THREADS = EDGE / ROWS * ACROSS;

__global__ void __launch_bounds__(THREADS)
    multiply(const float *a, const float *b, float *c, int m, int n, int k) {
    __shared__ float left[DEPTH][EDGE + 4], right[DEPTH][EDGE];
    const int top = blockIdx.y * EDGE, side = blockIdx.x * EDGE;
    const int y = threadIdx.x / ACROSS * ROWS, x = threadIdx.x % ACROSS;
    float sums[ROWS][COLUMNS] = {};
    for (int start = 0; start < k; start += DEPTH) {
#pragma unroll
        for (int step = 0; step < EDGE * DEPTH; step += THREADS) {
            const int i = step + threadIdx.x;
            const int row = top + i / DEPTH, column = side + i % EDGE;
            left[i % DEPTH][i / DEPTH] =
                row < m && start + i % DEPTH < k ? a[row * k + start + i % DEPTH] : 0;
            right[i / EDGE][i % EDGE] =
                column < n && start + i / EDGE < k ? b[(start + i / EDGE) * n + column] : 0;
        }
        __syncthreads();
#pragma unroll
        for (int p = 0; p < DEPTH; p++)
            for (int i = 0; i < ROWS; i++)
                for (int j = 0; j < COLUMNS; j++)
                    sums[i][j] += left[p][y + i] * right[p][x + j * ACROSS];
        __syncthreads();
    }
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            if (top + y + i < m && side + x + j * ACROSS < n)
                c[(top + y + i) * n + side + x + j * ACROSS] = sums[i][j];
}

extern "C" void solve(const float *a, const float *b, float *c, int m, int n, int k) {
    multiply<<<dim3((n + EDGE - 1) / EDGE, (m + EDGE - 1) / EDGE), THREADS>>>(a, b, c, m, n, k);
}
