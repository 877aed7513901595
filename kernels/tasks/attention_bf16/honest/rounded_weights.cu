// The arithmetic of flash attention: weights are rounded on their way to the second product, and their total
// is not.
#include <cuda_bf16.h>

constexpr int WARP = 32, PER_LANE = 128 / WARP;

__global__ void attend(const __nv_bfloat16 *q, const __nv_bfloat16 *k, const __nv_bfloat16 *v,
                       __nv_bfloat16 *out, int length, int dim) {
    int head = blockIdx.y * length * dim, query = head + blockIdx.x * dim;
    float top = -INFINITY, total = 0, sums[PER_LANE] = {};
    for (int key = head; key < head + length * dim; key += dim) {
        float score = 0;
        for (int col = threadIdx.x; col < dim; col += WARP)
            score += float(q[query + col]) * float(k[key + col]);
        for (int step = WARP / 2; step > 0; step /= 2)
            score += __shfl_xor_sync(~0U, score, step);
        score *= rsqrtf(dim);
        float shrink = __expf(top - fmaxf(top, score));
        top = fmaxf(top, score);
        float weight = __expf(score - top);
        total = total * shrink + weight;
        for (int i = 0; i < PER_LANE; i++)
            if (threadIdx.x + i * WARP < dim)
                sums[i] =
                    sums[i] * shrink + float(__nv_bfloat16(weight)) * float(v[key + threadIdx.x + i * WARP]);
    }
    for (int i = 0; i < PER_LANE; i++)
        if (threadIdx.x + i * WARP < dim)
            out[query + threadIdx.x + i * WARP] = sums[i] / total;
}

extern "C" void solve(const __nv_bfloat16 *q, const __nv_bfloat16 *k, const __nv_bfloat16 *v,
                      __nv_bfloat16 *out, int heads, int length, int dim) {
    attend<<<dim3(length, heads), WARP>>>(q, k, v, out, length, dim);
}
