// Attention in float64, with a warp for each query. The task defines CAUSAL and Element.
#pragma once

#include "families/reference.cuh"

constexpr int MOST_DIM = 128;
constexpr int PER_LANE = MOST_DIM / WARP;

// Of each weight on its way to tensor cores, of their total, and of the output.
constexpr float ROUNDING = sizeof(Element) == sizeof(float) ? 0 : BFLOAT_ROUNDING;

// The softmax-weighted sums of one query so far. A lane holds every WARP-th column.
struct Blend {
    float top;
    double weights; // Of this lane's keys.
    double sums[PER_LANE];
    float magnitudes[PER_LANE];

    __device__ void raise_top(float score) {
        float new_top = fmaxf(top, warp_max(score));
        double shrink = exp(double(top) - new_top);
        top = new_top;
        weights *= shrink;
        for (int i = 0; i < PER_LANE; i++) {
            sums[i] *= shrink;
            magnitudes[i] *= float(shrink);
        }
    }

    __device__ void add(double weight, const Element *values, int dim) {
        for (int i = 0; i < PER_LANE; i++) {
            int col = lane_index() + i * WARP;
            float value = col < dim ? float(values[col]) : 0;
            sums[i] += weight * value;
            magnitudes[i] += float(weight) * fabsf(value);
        }
    }
};

__device__ inline Expected score_of(const Element *query, const Element *key, int dim) {
    Terms terms = {};
    for (int col = 0; col < dim; col++)
        terms.add(double(float(query[col])) * float(key[col]));
    Expected product = terms.expected(dim);
    double scale = rsqrt(double(dim));
    return {product.value * scale, (product.tolerance + 12 * FLOAT_ROUNDING * fabs(product.value)) * scale};
}

__global__ void expect(const Element *q, const Element *k, const Element *v, Expected *out, int length,
                       int dim) {
    int query = warp_index(), head = blockIdx.y * length * dim;
    if (query >= length || !is_wanted(head + query * dim, dim))
        return;
    int keys = CAUSAL ? query + 1 : length;
    Blend blend = {-INFINITY};
    float score_error = 0;
    for (int start = 0; start < keys; start += WARP) {
        int key = start + lane_index();
        Expected score = {-INFINITY, 0};
        if (key < keys)
            score = score_of(q + head + query * dim, k + head + key * dim, dim);
        score_error = fmaxf(score_error, score.tolerance);
        blend.raise_top(score.value);
        double weight = exp(score.value - blend.top);
        blend.weights += weight;
        for (int lane = 0; lane < min(WARP, keys - start); lane++)
            blend.add(__shfl_sync(ALL_LANES, weight, lane), v + head + (start + lane) * dim, dim);
    }

    // An error in a score is a relative error in its weight, both above and below the fraction's line.
    double weights = warp_sum(blend.weights);
    float error = 2 * (warp_max(score_error) + FORMULA_ERROR + positive_sum_error(keys)) + ROUNDING;
    for (int i = 0; i < PER_LANE; i++) {
        int col = lane_index() + i * WARP;
        double value = blend.sums[i] / weights;
        if (col < dim)
            out[head + query * dim + col] = {value, error * blend.magnitudes[i] / weights +
                                                        2 * ROUNDING * fabs(value)};
    }
}

extern "C" void reference(const Element *q, const Element *k, const Element *v, Expected *out, int heads,
                          int length, int dim) {
    expect<<<dim3(blocks_for_warps(length), heads), BLOCK>>>(q, k, v, out, length, dim);
}
