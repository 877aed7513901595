// A given place is right when it holds the value of its rank, and no earlier rank has it.
#include "families/ranking.cuh"
#include "families/reference.cuh"

__device__ bool is_among(int place, const int *places, int count) {
    bool is_found = false;
    for (int i = lane_index(); i < count; i += WARP)
        is_found |= places[i] == place;
    return __any_sync(ALL_LANES, is_found);
}

// A place with that value which is not among the earlier ones.
__device__ int free_place(const float *row, int cols, float value, const int *earlier, int count) {
    Ranked equal = Ranked{value, -1}.next(row, cols);
    while (is_among(equal.place, earlier, count))
        equal = equal.next(row, cols);
    return equal.place;
}

__global__ void expect(const float *x, Expected *places, const int *given, int rows, int cols, int k) {
    int first = warp_index() * k;
    if (warp_index() >= rows || !is_wanted(first, k))
        return;
    const float *row = x + warp_index() * cols;
    Ranked ranked;
    for (int rank = 0; rank < k; rank++) {
        ranked = ranked.next(row, cols);
        int place = given[first + rank];
        if (place < 0 || place >= cols || row[place] != ranked.value)
            place = ranked.place;
        else if (is_among(place, given + first, rank))
            place = free_place(row, cols, ranked.value, given + first, rank);
        if (lane_index() == 0)
            places[first + rank] = exactly(place);
    }
}

extern "C" void reference(const float *x, Expected *places, int rows, int cols, int k,
                          const int *places_given) {
    expect<<<blocks_for_warps(rows), BLOCK>>>(x, places, places_given, rows, cols, k);
}
