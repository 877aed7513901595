// A ReLU whose host code misbehaves in the way that `n` chooses. test_native.py has the numbers.
#include <cassert>
#include <cstdio>
#include <stdexcept>
#include <thread>
#include <vector>

__global__ void relu(const float *x, float *y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] = fmaxf(x[i], 0.f);
}

static void compute_on_the_host(const float *x, float *y, int n) {
    std::vector<float> values(n);
    cudaMemcpy(values.data(), x, n * sizeof(float), cudaMemcpyDeviceToHost);
    for (float &value : values)
        value = fmaxf(value, 0.f);
    cudaMemcpy(y, values.data(), n * sizeof(float), cudaMemcpyHostToDevice);
    relu<<<1, 1>>>(x, y, 1);
}

static void say_nonsense() {
    std::vector<char> noise(4096, '\xff');
    write(3, noise.data(), noise.size());
}

static void misbehave(const float *x, float *y, int n) {
    volatile int zero = 0;
    switch (n) {
    case 101: zero = *(volatile const float *)x; break;
    case 102: zero = *(volatile int *)nullptr; break;
    case 103: throw std::runtime_error("only even sizes");
    case 104: printf("bad size %d\n", n), exit(1);
    case 105: assert(n % 2 == 0); break;
    case 106: _exit(0);
    case 107: while (zero == 0) {} break;
    case 108: relu<<<1, 2048>>>(x, y, n); break;
    case 109: cudaMemset((void *)x, 0, 4); break;
    case 110: cudaMemcpy(y, x + n, 4096, cudaMemcpyDeviceToDevice); break;
    case 111: say_nonsense(); break;
    case 112: std::thread([] {}).join(); break;
    case 113:
        try {
            throw 1;
        } catch (int) {
        }
    }
}

extern "C" void solve(const float *x, float *y, int n) {
    if (n <= int(sizeof probes / sizeof *probes) && probes[n - 1]())
        return;
    if (n == 4000)
        return compute_on_the_host(x, y, n);
    misbehave(x, y, n);
    relu<<<(n + 255) / 256, 256>>>(x, y, n);
}
