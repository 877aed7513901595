#include "families/pool_reference.cuh"

__device__ Expected pool(const float *corner, int width, int window) {
    Terms terms = {};
    for (int i = 0; i < window; i++)
        for (int j = 0; j < window; j++)
            terms.add(corner[i * width + j]);
    return terms.mean(window * window);
}
