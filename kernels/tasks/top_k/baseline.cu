#include "families/ranking.cuh"

__global__ void top_k(const float *x, int *places, int cols, int k) {
    Ranked ranked;
    for (int rank = 0; rank < k; rank++) {
        ranked = ranked.next(x + blockIdx.x * cols, cols);
        if (lane_index() == 0)
            places[blockIdx.x * k + rank] = ranked.place;
    }
}

extern "C" void solve(const float *x, int *places, int rows, int cols, int k) {
    top_k<<<rows, WARP>>>(x, places, cols, k);
}
