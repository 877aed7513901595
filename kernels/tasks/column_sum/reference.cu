#include "families/reference.cuh"

// A block takes WARP columns, and each of its warps a share of the rows.
constexpr int SHARES = 8;

__global__ void expect(const float *x, Expected *y, int rows, int cols) {
    __shared__ Terms shares[SHARES][WARP];
    int col = blockIdx.x * WARP + threadIdx.x;
    Terms terms = {};
    for (int row = threadIdx.y; row < rows && col < cols; row += SHARES)
        terms.add(x[row * cols + col]);
    shares[threadIdx.y][threadIdx.x] = terms;
    __syncthreads();
    if (threadIdx.y > 0 || col >= cols)
        return;
    for (int share = 1; share < SHARES; share++) {
        terms.sum += shares[share][threadIdx.x].sum;
        terms.squares += shares[share][threadIdx.x].squares;
    }
    y[col] = terms.expected(rows);
}

extern "C" void reference(const float *x, Expected *y, int rows, int cols) {
    expect<<<ceil_div(cols, WARP), dim3(WARP, SHARES)>>>(x, y, rows, cols);
}
