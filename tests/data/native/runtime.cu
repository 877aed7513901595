// A ReLU that goes through the part of the runtime that `n` chooses. test_native.py has the numbers.
#include <cstdio>
#include <cstdlib>
#include <cuda.h>

#define CHECK(call) ((call) == 0 ? (void)0 : (void)(puts(#call), exit(1)))

__managed__ float floor_value = -1, last_result;
__constant__ float factor = 3;

__global__ void relu(const float *x, float *y, int n, float least) {
    int i = threadIdx.x;
    if (i < n)
        y[i] = fmaxf(x[i], least);
}

__global__ void relu_by_variables(const float *x, float *y, int n, const float *offset) {
    int i = threadIdx.x;
    if (i < n)
        y[i] = factor * fmaxf(x[i], floor_value) + *offset;
    if (i == 0)
        last_result = n;
}

__global__ void multiply(const float *left, const float *right, float *y, int n) {
    int i = threadIdx.x;
    if (i < n)
        y[i] = left[i] * right[i];
}

static float *allocate(int n) {
    float *memory;
    CHECK(cudaMalloc(&memory, n * sizeof(float)));
    return memory;
}

static void by_graph(const float *x, float *y, int n, bool has_edge) {
    float *rectified = allocate(n), *ones = allocate(n), least = 5;
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    cudaGraphNode_t first, fill, last;
    void *relu_arguments[] = {&x, &rectified, &n, &least}, *product_arguments[] = {&rectified, &ones, &y, &n};
    cudaKernelNodeParams rectify = {(void *)relu, dim3(1), dim3(256), 0, relu_arguments};
    cudaKernelNodeParams product = {(void *)multiply, dim3(1), dim3(256), 0, product_arguments};
    cudaMemsetParams set = {ones, 0, 0x3F800000, 4, size_t(n), 1};
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphAddKernelNode(&first, graph, nullptr, 0, &rectify));
    CHECK(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &set));
    CHECK(cudaGraphAddKernelNode(&last, graph, &fill, 1, &product));
    if (has_edge)
        CHECK(cudaGraphAddDependencies(graph, &first, &last, nullptr, 1));
    CHECK(cudaGraphInstantiate(&instance, graph, 0));
    least = 0;
    CHECK(cudaGraphExecKernelNodeSetParams(instance, first, &rectify));
    CHECK(cudaGraphLaunch(instance, 0));
}

// n is 2 x 3 x 4.
static void by_volumes(const float *x, float *y, int n) {
    cudaExtent extent = make_cudaExtent(4 * sizeof(float), 3, 2);
    cudaPitchedPtr padded;
    float *back = allocate(n);
    CHECK(cudaMalloc3D(&padded, extent));
    CHECK(cudaMemset3D(padded, 0, extent));
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = make_cudaPitchedPtr((void *)x, extent.width, 4, 3);
    copy.dstPtr = padded;
    copy.extent = extent;
    copy.kind = cudaMemcpyDeviceToDevice;
    CHECK(cudaMemcpy3D(&copy));
    copy.srcPtr = padded;
    copy.dstPtr = make_cudaPitchedPtr(back, extent.width, 4, 3);
    CHECK(cudaMemcpy3D(&copy));
    relu<<<1, 256>>>(back, y, n, 0);
}

static void by_managed_memory(const float *x, float *y, int n) {
    float *offset, one = 1;
    CHECK(cudaMallocManaged(&offset, sizeof *offset));
    CHECK(cudaMemcpyToSymbol(factor, &one, sizeof one));
    *offset = 0;
    floor_value = 0;
    last_result = 0;
    relu_by_variables<<<1, 256>>>(x, y, n, offset);
    CHECK(cudaDeviceSynchronize());
    CHECK(last_result != n);
    CHECK(cudaFree(offset));
}

static void by_driver(const float *x, float *y, int n) {
    CUdeviceptr copy, ones;
    int most_threads = 0;
    CHECK(cuInit(0));
    CHECK(cuDeviceGetAttribute(&most_threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0));
    CHECK(cuMemAlloc(&copy, n * sizeof(float)));
    CHECK(cuMemAlloc(&ones, n * sizeof(float)));
    CHECK(cuMemcpyDtoD(copy, (CUdeviceptr)x, n * sizeof(float)));
    CHECK(cuMemsetD32(ones, 0x3F800000, n));
    relu<<<1, most_threads>>>((float *)copy, (float *)copy, n, 0);
    multiply<<<1, most_threads>>>((float *)copy, (float *)ones, y, n);
    CHECK(cuCtxSynchronize());
    CHECK(cuMemFree(copy));
}

// Scratch that is leaked is collected, and scratch that a static keeps is not.
static void by_leaking(const float *x, float *y, int n) {
    static float **kept = new float *(allocate(n));
    for (int i = 0; i < 300; i++)
        allocate(n);
    relu<<<1, 256>>>(x, *kept, n, 0);
    CHECK(cudaMemcpy(y, *kept, n * sizeof(float), cudaMemcpyDeviceToDevice));
}

extern "C" void solve(const float *x, float *y, int n) {
    if (n == 20 || n == 21)
        by_graph(x, y, n, n == 20);
    else if (n == 24)
        by_volumes(x, y, n);
    else if (n == 25)
        by_managed_memory(x, y, n);
    else if (n == 26)
        by_driver(x, y, n);
    else
        by_leaking(x, y, n);
}
