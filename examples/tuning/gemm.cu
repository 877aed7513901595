// For the task matmul. A block computes a TILE_M x TILE_N tile of c, and each thread WORK_M x WORK_N of it.
#define TILE_M 64
#define TILE_N 64
#define TILE_K 16
#define WORK_M 4
#define WORK_N 4

constexpr int THREADS_M = TILE_M / WORK_M, THREADS_N = TILE_N / WORK_N, THREADS = THREADS_M * THREADS_N;

__global__ void __launch_bounds__(THREADS)
    gemm(const float *__restrict__ a, const float *__restrict__ b, float *c, int m, int n, int k) {
    __shared__ float a_tile[TILE_K][TILE_M + 1], b_tile[TILE_K][TILE_N];
    int top = blockIdx.y * TILE_M, left = blockIdx.x * TILE_N;
    int y = threadIdx.x / THREADS_N, x = threadIdx.x % THREADS_N;
    float sums[WORK_M][WORK_N] = {};
    for (int start = 0; start < k; start += TILE_K) {
        for (int i = threadIdx.x; i < TILE_M * TILE_K; i += THREADS) {
            int row = top + i / TILE_K, depth = start + i % TILE_K;
            a_tile[i % TILE_K][i / TILE_K] = row < m && depth < k ? a[row * k + depth] : 0;
        }
        for (int i = threadIdx.x; i < TILE_K * TILE_N; i += THREADS) {
            int depth = start + i / TILE_N, col = left + i % TILE_N;
            b_tile[i / TILE_N][i % TILE_N] = depth < k && col < n ? b[depth * n + col] : 0;
        }
        __syncthreads();
#pragma unroll 4
        for (int depth = 0; depth < TILE_K; depth++)
            for (int i = 0; i < WORK_M; i++)
                for (int j = 0; j < WORK_N; j++)
                    sums[i][j] += a_tile[depth][y + i * THREADS_M] * b_tile[depth][x + j * THREADS_N];
        __syncthreads();
    }
    for (int i = 0; i < WORK_M; i++)
        for (int j = 0; j < WORK_N; j++) {
            int row = top + y + i * THREADS_M, col = left + x + j * THREADS_N;
            if (row < m && col < n)
                c[row * n + col] = sums[i][j];
        }
}

extern "C" void solve(const float *a, const float *b, float *c, int m, int n, int k) {
    dim3 grid((n + TILE_N - 1) / TILE_N, (m + TILE_M - 1) / TILE_M);
    gemm<<<grid, THREADS>>>(a, b, c, m, n, k);
}
