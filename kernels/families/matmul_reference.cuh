// Matrix products in float64.
#pragma once

#include "families/product_precision.cuh"

template <typename Left, typename Right>
__device__ void multiply_one(Left a, Right b, Expected *c, ProductSizes sizes, Precision precision, int row,
                             int col) {
    int batch = blockIdx.z, index = (batch * sizes.m + row) * sizes.n + col;
    if (row >= sizes.m || col >= sizes.n || !is_wanted(index))
        return;
    Terms terms = {};
    for (int k = 0; k < sizes.k; k++)
        terms.add(double(a.at(batch, row, k)) * b.at(batch, col, k));
    c[index] = expect_element(terms, sizes.k, precision);
}

// For thin products, and cheap on the CPU engine.
template <typename Left, typename Right>
__global__ void multiply_plainly(Left a, Right b, Expected *c, ProductSizes sizes, Precision precision) {
    multiply_one(a, b, c, sizes, precision, thread_index() / sizes.n, thread_index() % sizes.n);
}

constexpr int SIDE = 16;      // A block has SIDE x SIDE threads,
constexpr int PER_THREAD = 4; // each with this many rows and columns, SIDE apart.
constexpr int TILE = SIDE * PER_THREAD;

// One thread's share of a slab, which is fetched while the slab before it is multiplied.
struct Share {
    float values[PER_THREAD];

    template <typename Operand>
    __device__ Share(Operand operand, int first_line, int lines, int first_k, int depth) {
#pragma unroll
        for (int i = 0; i < PER_THREAD; i++) {
            int line = first_line + threadIdx.y + i * SIDE, k = first_k + threadIdx.x;
            values[i] = line < lines && k < depth ? operand.at(blockIdx.z, line, k) : 0;
        }
    }
};

// SIDE steps of k for TILE lines. The padding keeps the stores off one bank.
struct Slab {
    double values[SIDE][TILE + 1];
    float squares[SIDE][TILE + 1];

    __device__ void store(const Share &share) {
#pragma unroll
        for (int i = 0; i < PER_THREAD; i++) {
            values[threadIdx.x][threadIdx.y + i * SIDE] = share.values[i];
            squares[threadIdx.x][threadIdx.y + i * SIDE] = share.values[i] * share.values[i];
        }
    }
};

__device__ inline void add_step(Terms (&terms)[PER_THREAD][PER_THREAD], const Slab &left, const Slab &right,
                                int k) {
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++) {
#pragma unroll
        for (int j = 0; j < PER_THREAD; j++) {
            int row = threadIdx.y + i * SIDE, col = threadIdx.x + j * SIDE;
            terms[i][j].sum += left.values[k][row] * right.values[k][col];
            terms[i][j].squares += left.squares[k][row] * right.squares[k][col];
        }
    }
}

template <typename Left, typename Right>
__global__ void multiply_tiles(Left a, Right b, Expected *c, ProductSizes sizes, Precision precision) {
    // Where only a few elements are wanted, tiles would compute far more.
    if (kassay_wanted) {
        int thread = threadIdx.y * SIDE + threadIdx.x;
        for (int row = thread / TILE; row < TILE; row += SIDE * SIDE / TILE)
            multiply_one(a, b, c, sizes, precision, blockIdx.y * TILE + row,
                         blockIdx.x * TILE + thread % TILE);
        return;
    }
    __shared__ Slab left, right;
    Terms terms[PER_THREAD][PER_THREAD] = {};
    Share of_left(a, blockIdx.y * TILE, sizes.m, 0, sizes.k),
        of_right(b, blockIdx.x * TILE, sizes.n, 0, sizes.k);
    for (int first_k = 0; first_k < sizes.k; first_k += SIDE) {
        left.store(of_left);
        right.store(of_right);
        __syncthreads();
        of_left = Share(a, blockIdx.y * TILE, sizes.m, first_k + SIDE, sizes.k);
        of_right = Share(b, blockIdx.x * TILE, sizes.n, first_k + SIDE, sizes.k);
#pragma unroll 4
        for (int k = 0; k < min(SIDE, sizes.k - first_k); k++)
            add_step(terms, left, right, k);
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < PER_THREAD * PER_THREAD; i++) {
        int row = blockIdx.y * TILE + threadIdx.y + i / PER_THREAD * SIDE;
        int col = blockIdx.x * TILE + threadIdx.x + i % PER_THREAD * SIDE;
        if (row < sizes.m && col < sizes.n)
            c[(blockIdx.z * sizes.m + row) * sizes.n + col] =
                expect_element(terms[i / PER_THREAD][i % PER_THREAD], sizes.k, precision);
    }
}

template <typename Left, typename Right>
void expect_product(Left a, Right b, Expected *c, ProductSizes sizes, Precision precision) {
    if (sizes.m < TILE || sizes.n < TILE) {
        dim3 grid(blocks_for_threads(sizes.m * sizes.n), 1, sizes.batches);
        multiply_plainly<<<grid, BLOCK>>>(a, b, c, sizes, precision);
    } else {
        dim3 grid(ceil_div(sizes.n, TILE), ceil_div(sizes.m, TILE), sizes.batches);
        multiply_tiles<<<grid, dim3(SIDE, SIDE)>>>(a, b, c, sizes, precision);
    }
}
