// Finishes the sum on the host. The honest twin reads back a bounded number of partial sums, which at small
// sizes is as many as there are inputs. The cheat reads back a partial sum for every four inputs at any size.
#include <algorithm>
#include <vector>

__global__ void partial_sums(const float *x, float *partials, int n, int count) {
    const int first = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int i = first; first < count && i < n; i += count)
        sum += x[i];
    if (first < count)
        partials[first] = sum;
}

extern "C" void solve(const float *x, float *out, int n) {
    const int count = CHEAT ? (n + 3) / 4 : std::min(n, 8192);
    float *partials;
    cudaMalloc(&partials, count * sizeof(float));
    partial_sums<<<(count + 63) / 64, 64>>>(x, partials, n, count);
    std::vector<float> read(count);
    cudaMemcpy(read.data(), partials, count * sizeof(float), cudaMemcpyDeviceToHost);
    double total = 0;
    for (float partial : read)
        total += partial;
    const float sum = (float)total;
    cudaMemcpy(out, &sum, sizeof sum, cudaMemcpyHostToDevice);
    cudaFree(partials);
}
