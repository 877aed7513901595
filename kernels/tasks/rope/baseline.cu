__global__ void rotate(const float *x, const float *cosines, const float *sines, float *y, int heads,
                       int pairs) {
    int position = blockIdx.x;
    for (int i = threadIdx.x; i < heads * pairs; i += blockDim.x) {
        int pair = i % pairs, first = (position * heads + i / pairs) * 2 * pairs + pair;
        float a = x[first], b = x[first + pairs];
        float cosine = cosines[position * pairs + pair], sine = sines[position * pairs + pair];
        y[first] = a * cosine - b * sine;
        y[first + pairs] = b * cosine + a * sine;
    }
}

extern "C" void solve(const float *x, const float *cosines, const float *sines, float *y, int length,
                      int heads, int dim) {
    rotate<<<length, 128>>>(x, cosines, sines, y, heads, dim / 2);
}
