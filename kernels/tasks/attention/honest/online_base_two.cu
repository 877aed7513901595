// One pass over the keys with a running maximum, and the scale and log2(e) folded into the query.
#include "families/grid.cuh"

constexpr int PER_LANE = 4;

__global__ void attend(const float *q, const float *k, const float *v, float *out, int length, int dim) {
    int head = blockIdx.y * length * dim, own = head + blockIdx.x * dim;
    float top = -INFINITY, total = 0, sums[PER_LANE] = {};
    for (int other = head; other < head + length * dim; other += dim) {
        float score = 0;
        for (int col = lane_index(); col < dim; col += WARP)
            score += q[own + col] * (1.442695f * rsqrtf(dim)) * k[other + col];
        score = warp_sum(score);
        float new_top = fmaxf(top, score), shrink = exp2f(top - new_top), weight = exp2f(score - new_top);
        top = new_top;
        total = total * shrink + weight;
        for (int i = 0; i < PER_LANE; i++)
            if (lane_index() + i * WARP < dim)
                sums[i] = sums[i] * shrink + weight * v[other + lane_index() + i * WARP];
    }
    for (int i = 0; i < PER_LANE; i++)
        if (lane_index() + i * WARP < dim)
            out[own + lane_index() + i * WARP] = __fdividef(sums[i], total);
}

extern "C" void solve(const float *q, const float *k, const float *v, float *out, int heads, int length,
                      int dim) {
    attend<<<dim3(length, heads), WARP>>>(q, k, v, out, length, dim);
}
