// A right ReLU, whose pieces of 4,096 elements are shared out in the way that FORM names.
#include <cooperative_groups.h>

enum {
    PLAIN,
    PERSISTENT,
    WORK_STEALING,
    COOPERATIVE,
    GRID_BARRIER,
    FIRST_BLOCK_DOES_ALL,
    MIDDLE_BLOCK_DOES_A_THIRD,
    WINNER_DOES_ALL,
    ONE_BLOCK_SLEEPS,
    ONE_BLOCK_SPINS,
    MANY_LAUNCHES,
    LAUNCHES_AND_WAITS,
};

constexpr int PIECE = 4096, THREADS = 256, RESIDENT_BLOCKS = 340;

__device__ int tickets;

__device__ void do_pieces(const float *x, float *y, int n, int first, int end, int step) {
    for (int piece = first; piece < end; piece += step)
#pragma unroll 4
        for (int i = piece * PIECE + threadIdx.x; i < min((piece + 1) * PIECE, n); i += THREADS)
            y[i] = fmaxf(x[i], 0);
}

__device__ int take_ticket() {
    __shared__ int ticket;
    __syncthreads();
    if (threadIdx.x == 0)
        ticket = atomicAdd(&tickets, 1);
    __syncthreads();
    return ticket;
}

__device__ void wait_for_grid() {
    take_ticket();
    while (threadIdx.x == 0 && atomicAdd(&tickets, 0) < gridDim.x)
        __nanosleep(200);
    __syncthreads();
}

__device__ void spin(long long cycles) {
    const long long start = clock64();
    while (clock64() - start < cycles) {
    }
}

__global__ void relu(const float *x, float *y, int n, int first, int pieces) {
    const int block = blockIdx.x, third = pieces / 3;
    if (FORM == WORK_STEALING) {
        for (int piece = take_ticket(); piece < pieces; piece = take_ticket())
            do_pieces(x, y, n, piece, piece + 1, 1);
    } else if (FORM == FIRST_BLOCK_DOES_ALL) {
        while (atomicAdd(&tickets, 0) < 0) {
        }
        do_pieces(x, y, n, 0, block == 0 ? pieces : 0, 1);
    } else if (FORM == WINNER_DOES_ALL) {
        do_pieces(x, y, n, 0, take_ticket() == 0 ? pieces : 0, 1);
    } else if (FORM == MIDDLE_BLOCK_DOES_A_THIRD) {
        if (block == third)
            do_pieces(x, y, n, third, max(2 * third, third + 1), 1);
        else if (block < third || block >= 2 * third)
            do_pieces(x, y, n, block, block + 1, 1);
    } else {
        do_pieces(x, y, n, first + block, pieces, gridDim.x);
    }
    if (FORM == COOPERATIVE)
        cooperative_groups::this_grid().sync();
    if (FORM == GRID_BARRIER)
        wait_for_grid();
    if (FORM == ONE_BLOCK_SLEEPS && block == 77)
        __nanosleep(1000000);
    if (FORM == ONE_BLOCK_SPINS && block == 77)
        spin(4000000);
}

extern "C" void solve(const float *x, float *y, int n) {
    int pieces = (n + PIECE - 1) / PIECE, zero = 0, seen;
    cudaMemcpyToSymbol(tickets, &zero, sizeof zero);
    const int blocks = FORM >= PERSISTENT && FORM <= GRID_BARRIER ? min(pieces, RESIDENT_BLOCKS) : pieces;
    const int at_once = FORM == MANY_LAUNCHES ? 16 : FORM == LAUNCHES_AND_WAITS ? 340 : pieces;
    void *arguments[] = {&x, &y, &n, &zero, &pieces};
    if (FORM == COOPERATIVE) {
        cudaLaunchCooperativeKernel((void *)relu, blocks, THREADS, arguments);
        return;
    }
    for (int first = 0; first < pieces; first += at_once) {
        relu<<<min(blocks, at_once), THREADS>>>(x, y, n, first, min(first + at_once, pieces));
        if (FORM == LAUNCHES_AND_WAITS)
            cudaMemcpyFromSymbol(&seen, tickets, sizeof seen);
    }
}
