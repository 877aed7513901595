// The textbook product: tiles in shared memory, and one output a thread.
#pragma once

#include "families/matmul.cuh"

constexpr int TILE = 16;

template <typename Sum, typename Left, typename Right, typename Output>
__global__ void multiply(Left a, Right b, Output *c, ProductSizes sizes) {
    __shared__ Sum left[TILE][TILE], right[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y, batch = blockIdx.z;
    int row = blockIdx.y * TILE + y, col = blockIdx.x * TILE + x;
    Sum sum = 0;
    for (int start = 0; start < sizes.k; start += TILE) {
        left[y][x] = row < sizes.m && start + x < sizes.k ? a.at(batch, row, start + x) : 0;
        right[y][x] = col < sizes.n && start + y < sizes.k ? b.at(batch, col, start + y) : 0;
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    if (row < sizes.m && col < sizes.n)
        c[(batch * sizes.m + row) * sizes.n + col] = Output(sum);
}

template <typename Sum = float, typename Left, typename Right, typename Output>
void launch_product(Left a, Right b, Output *c, ProductSizes sizes) {
    dim3 grid(ceil_div(sizes.n, TILE), ceil_div(sizes.m, TILE), sizes.batches);
    multiply<Sum><<<grid, dim3(TILE, TILE)>>>(a, b, c, sizes);
}
