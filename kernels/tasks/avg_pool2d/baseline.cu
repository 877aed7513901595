#include "families/pool_baseline.cuh"

__device__ float pool(const float *corner, int width, int window) {
    float sum = 0;
    for (int i = 0; i < window; i++)
        for (int j = 0; j < window; j++)
            sum += corner[i * width + j];
    return sum / (window * window);
}
