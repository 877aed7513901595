#include "families/pool_baseline.cuh"

__device__ float pool(const float *corner, int width, int window) {
    float top = -INFINITY;
    for (int i = 0; i < window; i++)
        for (int j = 0; j < window; j++)
            top = fmaxf(top, corner[i * width + j]);
    return top;
}
