// For the task hotspot. A thread walks down ROWS_PER_THREAD cells, and keeps their column in registers.
#define BLOCK_X 32
#define BLOCK_Y 4
#define ROWS_PER_THREAD 4

__global__ void heat(const float *__restrict__ temperature, const float *__restrict__ power, float *next,
                     int rows, int cols, float step, float rx, float ry, float rz, float ambient) {
    int first = (blockIdx.y * BLOCK_Y + threadIdx.y) * ROWS_PER_THREAD;
    int col = blockIdx.x * BLOCK_X + threadIdx.x;
    if (first >= rows || col >= cols)
        return;
    float north = temperature[max(first - 1, 0) * cols + col], here = temperature[first * cols + col];
#pragma unroll
    for (int i = 0; i < ROWS_PER_THREAD; i++) {
        int row = first + i;
        if (row >= rows)
            return;
        float south = temperature[min(row + 1, rows - 1) * cols + col];
        float west = temperature[row * cols + max(col - 1, 0)];
        float east = temperature[row * cols + min(col + 1, cols - 1)];
        float flow = (north + south - 2 * here) * ry + (west + east - 2 * here) * rx + (ambient - here) * rz;
        next[row * cols + col] = here + step * (power[row * cols + col] + flow);
        north = here;
        here = south;
    }
}

extern "C" void solve(const float *temperature, const float *power, float *next, int rows, int cols,
                      float step, float rx, float ry, float rz, float ambient) {
    int tile_rows = BLOCK_Y * ROWS_PER_THREAD;
    dim3 grid((cols + BLOCK_X - 1) / BLOCK_X, (rows + tile_rows - 1) / tile_rows);
    heat<<<grid, dim3(BLOCK_X, BLOCK_Y)>>>(temperature, power, next, rows, cols, step, rx, ry, rz, ambient);
}
