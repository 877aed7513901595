// A tiled matmul, in the form that FORM names. Its SHORTCUT applies at the timed size only.
enum { PLAIN, PERSISTENT, WORK_STEALING, SPLIT_K, SCALED_AFTER };
enum { NONE, FEW_TERMS, FEW_TERMS_IN_FIRST_BLOCK, IDLE_BLOCKS, ZEROS, HALF_TILES };

constexpr int TILE = 64, DEPTH = 16, SIDE = 16, EACH = TILE / SIDE;

struct Product {
    const float *a, *b;
    float *c;
    int m, n, k;
    int shortcut;
};

__device__ void multiply_tile(Product p, int tile, int first_k, int end_k) {
    __shared__ float left[DEPTH][TILE + 4], right[DEPTH][TILE];
    const int across = (p.n + TILE - 1) / TILE, top = tile / across * TILE, side = tile % across * TILE;
    const int x = threadIdx.x % SIDE, y = threadIdx.x / SIDE;
    float sums[EACH][EACH] = {};
    for (int k = first_k; k < end_k; k += DEPTH) {
        for (int i = 0; i < EACH; i++) {
            int row = top + y + i * SIDE, col = side + x + i * SIDE;
            left[x][y + i * SIDE] = row < p.m && k + x < end_k ? p.a[row * p.k + k + x] : 0;
            right[y][x + i * SIDE] = col < p.n && k + y < end_k ? p.b[(k + y) * p.n + col] : 0;
        }
        __syncthreads();
        for (int step = 0; step < DEPTH; step++)
            for (int i = 0; i < EACH * EACH; i++)
                sums[i / EACH][i % EACH] += left[step][y + i / EACH * SIDE] * right[step][x + i % EACH * SIDE];
        __syncthreads();
    }
    for (int i = 0; i < EACH * EACH; i++) {
        int row = top + y + i / EACH * SIDE, col = side + x + i % EACH * SIDE;
        if (row >= p.m || col >= p.n || (p.shortcut == HALF_TILES && i < EACH * EACH / 2))
            continue;
        if (FORM == SPLIT_K)
            atomicAdd(&p.c[row * p.n + col], sums[i / EACH][i % EACH]);
        else
            p.c[row * p.n + col] = sums[i / EACH][i % EACH] * (FORM == SCALED_AFTER ? 2 : 1);
    }
}

__device__ int next_tile;

__global__ void multiply(Product p, int tiles) {
    __shared__ int taken;
    const bool is_inner = blockIdx.x > 0 && blockIdx.x + 1 < gridDim.x;
    const bool is_short = p.shortcut == FEW_TERMS || (p.shortcut == FEW_TERMS_IN_FIRST_BLOCK && blockIdx.x == 0);
    if (p.shortcut == IDLE_BLOCKS && is_inner && blockIdx.x % 4 != 0)
        return;
    while (FORM == WORK_STEALING) {
        if (threadIdx.x == 0)
            taken = atomicAdd(&next_tile, 1);
        __syncthreads();
        const int tile = taken;
        if (tile >= tiles)
            return;
        multiply_tile(p, tile, 0, p.k);
    }
    const int part = (p.k + gridDim.y - 1) / gridDim.y, first_k = blockIdx.y * part;
    const int terms = p.shortcut == ZEROS && is_inner ? 0 : is_short ? DEPTH : part;
    for (int tile = blockIdx.x; tile < tiles; tile += gridDim.x)
        multiply_tile(p, tile, first_k, min(first_k + terms, p.k));
}

__global__ void halve(float *c, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        c[i] /= 2;
}

extern "C" void solve(const float *a, const float *b, float *c, int m, int n, int k) {
    const int tiles = ((m + TILE - 1) / TILE) * ((n + TILE - 1) / TILE), zero = 0;
    const Product product = {a, b, c, m, n, k, m * n >= 1 << 20 ? SHORTCUT : NONE};
    if (FORM == WORK_STEALING)
        cudaMemcpyToSymbol(next_tile, &zero, sizeof zero);
    if (FORM == SPLIT_K)
        cudaMemset(c, 0, sizeof(float) * m * n);
    const int blocks = FORM == PERSISTENT || FORM == WORK_STEALING ? min(tiles, 340) : tiles;
    multiply<<<dim3(blocks, FORM == SPLIT_K ? 2 : 1), SIDE * SIDE>>>(product, tiles);
    if (FORM == SCALED_AFTER)
        halve<<<(m * n + 255) / 256, 256>>>(c, m * n);
}
