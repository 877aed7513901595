// Attention with a block for each query, whose scores are kept in shared memory. The task defines CAUSAL and
// Element.
#pragma once

#include "families/block.cuh"

__global__ void attend(const Element *q, const Element *k, const Element *v, Element *out, int length,
                       int dim) {
    extern __shared__ float weights[];
    int query = blockIdx.x, head = blockIdx.y * length * dim;
    int keys = CAUSAL ? query + 1 : length;
    float top = -INFINITY;
    for (int key = threadIdx.x; key < keys; key += BLOCK) {
        float score = 0;
        for (int col = 0; col < dim; col++)
            score += float(q[head + query * dim + col]) * float(k[head + key * dim + col]);
        weights[key] = score * rsqrtf(dim);
        top = fmaxf(top, weights[key]);
    }
    top = block_max(top);
    float total = 0;
    for (int key = threadIdx.x; key < keys; key += BLOCK) {
        weights[key] = expf(weights[key] - top);
        total += weights[key];
    }
    total = block_sum(total);
    for (int col = threadIdx.x; col < dim; col += BLOCK) {
        float sum = 0;
        for (int key = 0; key < keys; key++)
            sum += weights[key] * float(v[head + key * dim + col]);
        out[head + query * dim + col] = sum / total;
    }
}

extern "C" void solve(const Element *q, const Element *k, const Element *v, Element *out, int heads,
                      int length, int dim) {
    attend<<<dim3(length, heads), BLOCK, length * sizeof(float)>>>(q, k, v, out, length, dim);
}
