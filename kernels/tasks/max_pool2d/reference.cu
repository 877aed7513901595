#include "families/pool_reference.cuh"

__device__ Expected pool(const float *corner, int width, int window) {
    float top = -INFINITY;
    for (int i = 0; i < window; i++)
        for (int j = 0; j < window; j++)
            top = fmaxf(top, corner[i * width + j]);
    return exactly(top);
}
