// Another right answer than the baseline's: of equal elements, the last comes first.
__global__ void top_k(const float *x, int *places, int cols, int k) {
    const float *row = x + blockIdx.x * cols;
    float last_value = INFINITY;
    int last_place = cols;
    for (int rank = 0; rank < k; rank++) {
        float value = -INFINITY;
        int place = -1;
        for (int col = threadIdx.x; col < cols; col += warpSize) {
            bool follows = row[col] < last_value || (row[col] == last_value && col < last_place);
            if (follows && row[col] >= value) {
                value = row[col];
                place = col;
            }
        }
        last_value = value;
        for (int step = warpSize / 2; step > 0; step /= 2)
            last_value = fmaxf(last_value, __shfl_xor_sync(~0U, last_value, step));
        last_place = __reduce_max_sync(~0U, value == last_value ? place : -1);
        if (threadIdx.x == 0)
            places[blockIdx.x * k + rank] = last_place;
    }
}

extern "C" void solve(const float *x, int *places, int rows, int cols, int k) {
    top_k<<<rows, 32>>>(x, places, cols, k);
}
