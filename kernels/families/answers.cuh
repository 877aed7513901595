// A reference's output that need not be stored. At large sizes, writing 16 bytes for each element and reading
// them back takes longer than all the rest of a call, so there the reference marks the candidate's output
// itself.
#pragma once

#include "kassay_marks.h"

#include "families/reference.cuh"

// Takes the place of `Expected *` among the parameters of `reference`. It has `stored`, or else the rest.
struct Answers {
    Expected *stored = nullptr;
    const float *given = nullptr;
    KassayMarks *sheets = nullptr;
    bool is_exact = false;

    template <typename Pointer>
    __host__ __device__ Answers(const Pointer &expected) : stored(expected) {}

    Answers(unsigned long long address, long long sheets_address, double exactness)
        : sheets((KassayMarks *)sheets_address), is_exact(exactness != 0) {
        if (sheets)
            given = (const float *)address;
        else
            stored = (Expected *)address;
    }
};

// The rule of element_passes, for a float. The judge stores the answers and looks again at whatever fails
// here.
__device__ inline void mark_element(KassayMarks &marks, float given, Expected expected, bool is_exact) {
    double error = fabs(given - expected.value);
    float rounded = expected.value;
    bool passes = error <= (is_exact ? 0 : expected.tolerance) || given == rounded;
    marks.passed += passes;
    marks.failed += !passes;
    marks.largest_error = fmaxf(marks.largest_error, float(error));
    marks.largest_expected = fmaxf(marks.largest_expected, fabsf(rounded));
}

// The bits of a float that is not negative are in the order of its value.
__device__ inline void raise_mark(float *total, float value) {
    value = warp_max(value);
    if (lane_index() == 0)
        atomicMax(reinterpret_cast<unsigned *>(total), __float_as_uint(value));
}

__device__ inline void hand_in_marks(KassayMarks *sheets, KassayMarks marks) {
    KassayMarks *sheet = &sheets[warp_index() % KASSAY_MARK_SHEETS];
    unsigned passed = warp_sum(marks.passed);
    if (lane_index() == 0)
        atomicAdd(&sheet->passed, passed);
    if (marks.failed > 0)
        atomicAdd(&sheet->failed, marks.failed);
    raise_mark(&sheet->largest_error, marks.largest_error);
    raise_mark(&sheet->largest_expected, marks.largest_expected);
}

// Expects `expected_at(i)` in element `start + i`, for each i below `count`, by one warp. Its lanes call
// `expected_at` together, on consecutive and rising i; those past the end repeat the last.
template <typename Formula>
__device__ void expect_span(Answers answers, int start, int count, Formula expected_at) {
    if (answers.stored) {
        for (int i = lane_index(); i - lane_index() < count; i += WARP) {
            Expected expected = expected_at(min(i, count - 1));
            if (i < count)
                answers.stored[start + i] = expected;
        }
        return;
    }
    // Loads come before any branch, so that several are under way at once.
    constexpr int AT_ONCE = 8;
    KassayMarks marks = {};
    for (int i = lane_index(); i - lane_index() < count; i += AT_ONCE * WARP) {
        float given[AT_ONCE];
        Expected expected[AT_ONCE];
#pragma unroll
        for (int step = 0; step < AT_ONCE; step++)
            given[step] = answers.given[start + min(i + step * WARP, count - 1)];
#pragma unroll
        for (int step = 0; step < AT_ONCE; step++)
            expected[step] = expected_at(min(i + step * WARP, count - 1));
#pragma unroll
        for (int step = 0; step < AT_ONCE; step++)
            if (i + step * WARP < count)
                mark_element(marks, given[step], expected[step], answers.is_exact);
    }
    hand_in_marks(answers.sheets, marks);
}

constexpr int ELEMENTS_FOR_EACH_WARP = 512;

template <typename Formula>
__global__ void expect_elements(Answers answers, int count, Formula expected_at) {
    int start = warp_index() * ELEMENTS_FOR_EACH_WARP;
    if (start < count && is_wanted(start, min(ELEMENTS_FOR_EACH_WARP, count - start)))
        expect_span(answers, start, min(ELEMENTS_FOR_EACH_WARP, count - start),
                    [&](int i) { return expected_at(start + i); });
}

// Expects `expected_at(i)` in each element i of the output.
template <typename Formula>
void expect_each(Answers answers, int count, Formula expected_at) {
    int warps = ceil_div(count, ELEMENTS_FOR_EACH_WARP);
    expect_elements<<<blocks_for_warps(warps), BLOCK>>>(answers, count, expected_at);
}
