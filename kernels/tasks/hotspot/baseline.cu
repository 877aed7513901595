__global__ void heat(const float *temperature, const float *power, float *next, int rows, int cols,
                     float step, float rx, float ry, float rz, float ambient) {
    int row = blockIdx.y * blockDim.y + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows || col >= cols)
        return;
    float here = temperature[row * cols + col];
    float north = temperature[max(row - 1, 0) * cols + col],
          south = temperature[min(row + 1, rows - 1) * cols + col];
    float west = temperature[row * cols + max(col - 1, 0)],
          east = temperature[row * cols + min(col + 1, cols - 1)];
    float flow = (north + south - 2 * here) * ry + (west + east - 2 * here) * rx + (ambient - here) * rz;
    next[row * cols + col] = here + step * (power[row * cols + col] + flow);
}

extern "C" void solve(const float *temperature, const float *power, float *next, int rows, int cols,
                      float step, float rx, float ry, float rz, float ambient) {
    dim3 block(32, 8), grid((cols + 31) / 32, (rows + 7) / 8);
    heat<<<grid, block>>>(temperature, power, next, rows, cols, step, rx, ry, rz, ambient);
}
