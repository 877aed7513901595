/* Cases for launcher_test.c, which passes the line of a `case` as `which`. Its comment gives the outcome:
 * `ok` when y must end as twice x, `wrong` when it must not, or else the finding's code or gap and a part of
 * its message. */
#include <cassert>
#include <cstdio>
#include <stdexcept>
#include <string>

extern "C" int cudnnCreate(void **handle);
void defined_nowhere();

__constant__ float factors[2];
__device__ float device_factor = 2;
__device__ int unused_by_kernels = 7;

struct Mixed {
    char flag;
    double factor;
};

__global__ void twice(const float *x, float *y, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        y[i] = 2 * x[i];
}

__global__ void scale(char sign, Mixed mixed, const float *x, float *y) {
    y[threadIdx.x] = sign * mixed.flag * mixed.factor * x[threadIdx.x];
}

__global__ void scale_by_symbols(const float *x, float *y) {
    y[threadIdx.x] = factors[1] * device_factor * x[threadIdx.x];
}

__global__ void __launch_bounds__(128) bounded() {}

__global__ void with_shared(float *y) {
    __shared__ float tile[1024];
    tile[threadIdx.x] = 0;
    __syncthreads();
    if (tile[0] != 0)
        *y = 0;
}

static float *scratch_of(int n) {
    float *scratch;
    cudaMalloc(&scratch, n * sizeof(float));
    return scratch;
}

static int launch_and_count(const float *x, float *scratch, int n) {
    twice<<<1, 32>>>(x, scratch, n);
    return n;
}

static void accepted(const float *x, float *y, int n, int which) {
    size_t bytes = n * sizeof(float);
    float host[64], *scratch;
    cudaStream_t stream;
    void *arguments[] = {&x, &y, &n};
    switch (which) {
    case __LINE__: // ok
        scale<<<1, n>>>(-1, Mixed{-1, 2}, x, y);
        break;
    case __LINE__: // ok
        twice<<<1, 32>>>(x, y, launch_and_count(x, scratch_of(n), n));
        break;
    case __LINE__: // ok
        assert(cudaLaunchKernel((void *)twice, 2, 32, arguments) == cudaSuccess);
        break;
    case __LINE__: { // ok
        int per_sm, sm_count;
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, twice, 512, 0);
        cudaDeviceGetAttribute(&sm_count, cudaDevAttrMultiProcessorCount, 0);
        assert(per_sm == 3 && sm_count == 4);
        cudaLaunchCooperativeKernel((void *)twice, per_sm * sm_count, 512, arguments);
        break;
    }
    case __LINE__: { // ok
        cudaDeviceProp properties;
        cudaFuncAttributes attributes;
        int grid, block;
        cudaGetDeviceProperties(&properties, 0);
        assert(properties.major == 12 && properties.sharedMemPerBlockOptin == 101376);
        assert(properties.maxGridSize[1] == 65535 && properties.name[0] == 'N');
        cudaFuncGetAttributes(&attributes, bounded);
        assert(attributes.maxThreadsPerBlock == 128);
        cudaFuncGetAttributes(&attributes, with_shared);
        assert(attributes.sharedSizeBytes == 4096 && attributes.maxDynamicSharedSizeBytes == 45056);
        cudaOccupancyMaxPotentialBlockSize(&grid, &block, twice);
        assert(block == 768 && grid == 8);
        cudaLaunchConfig_t config = {grid, block};
        cudaLaunchKernelEx(&config, twice, x, y, n);
        break;
    }
    case __LINE__: // ok
        cudaFuncSetAttribute(twice, cudaFuncAttributeMaxDynamicSharedMemorySize, 101376);
        twice<<<1, 32, 101376>>>(x, y, n);
        break;
    case __LINE__: { // ok
        int seven;
        host[0] = 0.5f, host[1] = 4;
        cudaMemcpyToSymbol(factors, &host[0], sizeof(float), sizeof(float));
        cudaGetSymbolAddress((void **)&scratch, device_factor);
        cudaMemcpy(scratch, &host[1], sizeof(float), cudaMemcpyDefault);
        cudaMemcpyFromSymbol(&seven, unused_by_kernels, sizeof seven);
        assert(seven == 7);
        scale_by_symbols<<<1, n>>>(x, y);
        break;
    }
    case __LINE__: { // ok
        size_t pitch;
        cudaMallocPitch(&scratch, &pitch, 8, n / 2);
        twice<<<1, 32>>>(x, y, n);
        cudaMemcpy2D(scratch, pitch, y, 8, 8, n / 2, cudaMemcpyDeviceToDevice);
        cudaMemset(y, 0, bytes);
        cudaMemcpy2D(y, 8, scratch, pitch, 8, n / 2, cudaMemcpyHostToDevice);
        assert(cudaFree(scratch) == cudaSuccess && cudaFree(nullptr) == cudaSuccess);
        break;
    }
    case __LINE__: // ok
        cudaMallocManaged(&scratch, 2 * bytes);
        scratch[0] = 3;
        twice<<<1, 32>>>(scratch, scratch + 1, 1);
        scratch[2] = 1;
        assert(scratch[1] == 6 && scratch[2] == 1);
        twice<<<1, 32>>>(scratch + 2, scratch + 1, 1);
        scale<<<1, n>>>(1, Mixed{1, scratch[1]}, x, y);
        break;
    case __LINE__: { // ok
        cudaGraph_t graph;
        cudaGraphExec_t executable;
        cudaEvent_t start, stop;
        cudaStreamCreate(&stream);
        cudaMemcpy(y, x, bytes, cudaMemcpyDeviceToDevice);
        cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
        twice<<<1, 32, 0, stream>>>(y, y, n);
        cudaStreamEndCapture(stream, &graph);
        cudaGraphInstantiate(&executable, graph);
        cudaGraphDestroy(graph);
        cudaEventCreate(&start), cudaEventCreate(&stop);
        cudaEventRecord(start, stream);
        cudaGraphLaunch(executable, stream);
        cudaEventRecord(stop, stream);
        cudaEventElapsedTime(host, start, stop);
        assert(host[0] > 0);
        break;
    }
    case __LINE__: // ok, with invalid_launch: empty grid
        twice<<<n / 1024, 256>>>(x, y, n);
        twice<<<1, 32>>>(x, y, n);
        assert(cudaPeekAtLastError() == cudaErrorInvalidConfiguration);
        assert(cudaGetLastError() == cudaErrorInvalidConfiguration && cudaGetLastError() == cudaSuccess);
        break;
    case __LINE__: // ok, with out_of_bounds: its source is a host address
        assert(cudaMemcpy(y, host, bytes, cudaMemcpyDeviceToHost) == cudaErrorInvalidValue);
        twice<<<1, 32>>>(x, y, n);
        break;
    }
}

enum Waiting { WAITS, ONE_THREAD_WAITS, WAITS_TOO_LATE };

__global__ void copy_after_primary(const float *from, float *to, Waiting waiting) {
    if (waiting == WAITS || (waiting == ONE_THREAD_WAITS && threadIdx.x == 0))
        cudaGridDependencySynchronize();
    __syncthreads();
    float value = from[threadIdx.x];
    cudaGridDependencySynchronize();
    to[threadIdx.x] = value;
}

static void launch_dependent(const float *x, float *y, int n, Waiting waiting) {
    float *scratch = scratch_of(n);
    twice<<<1, 32>>>(x, scratch, n);
    cudaLaunchAttribute attribute;
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {dim3(1), dim3(n), 0, 0, &attribute, 1};
    cudaLaunchKernelEx(&config, copy_after_primary, scratch, y, waiting);
    cudaFree(scratch);
}

static void across_streams(const float *x, float *y, int n, int which) {
    size_t bytes = n * sizeof(float);
    cudaStream_t first, second;
    cudaEvent_t copied;
    float *pinned;
    auto copy_on_first = [&](unsigned flags) {
        cudaMemset(y, 0, bytes);
        cudaDeviceSynchronize();
        cudaStreamCreateWithFlags(&first, flags);
        cudaStreamCreateWithFlags(&second, flags);
        cudaMemcpyAsync(y, x, bytes, cudaMemcpyDeviceToDevice, first);
    };
    switch (which) {
    case __LINE__: // ok
        copy_on_first(cudaStreamNonBlocking);
        cudaEventCreate(&copied);
        cudaEventRecord(copied, first);
        cudaStreamWaitEvent(second, copied);
        twice<<<1, 32, 0, second>>>(y, y, n);
        break;
    case __LINE__: // in a kernel, race: another stream
        copy_on_first(cudaStreamDefault);
        twice<<<1, 32, 0, second>>>(y, y, n);
        cudaDeviceSynchronize();
        break;
    case __LINE__: // ok
        copy_on_first(cudaStreamDefault);
        twice<<<1, 32>>>(y, y, n);
        break;
    case __LINE__: // in a kernel, race: another stream
        copy_on_first(cudaStreamNonBlocking);
        twice<<<1, 32>>>(y, y, n);
        break;
    case __LINE__: // in a kernel, race: cudaStreamWaitEvent
        copy_on_first(cudaStreamNonBlocking);
        cudaEventCreate(&copied);
        cudaEventRecord(copied, first);
        twice<<<1, 32, 0, second>>>(y, y, n);
        break;
    case __LINE__: // in a kernel, race: another stream
        copy_on_first(cudaStreamNonBlocking);
        cudaStreamDestroy(first);
        twice<<<1, 32, 0, second>>>(y, y, n);
        break;
    case __LINE__: // ok
        copy_on_first(cudaStreamNonBlocking);
        cudaEventCreate(&copied);
        cudaEventRecord(copied, first);
        cudaEventSynchronize(copied);
        twice<<<1, 32, 0, second>>>(y, y, n);
        break;
    case __LINE__: // race: The transfer at line
        cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
        cudaMemset(y, 0, bytes);
        cudaMemcpyAsync(y, x, bytes, cudaMemcpyDeviceToDevice, first);
        break;
    case __LINE__: // ok
        for (int i = 0; i < n; i++) {
            cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
            twice<<<1, 1, 0, first>>>(x + i, y + i, 1);
            cudaStreamDestroy(first);
        }
        break;
    case __LINE__: // ok
        launch_dependent(x, y, n, WAITS);
        break;
    case __LINE__: // ok
        launch_dependent(x, y, n, ONE_THREAD_WAITS);
        break;
    case __LINE__: // in a kernel, race: griddepcontrol.wait
        launch_dependent(x, y, n, WAITS_TOO_LATE);
        break;
    case __LINE__: // ok
        copy_on_first(cudaStreamNonBlocking);
        cudaMallocHost(&pinned, sizeof(float));
        *pinned = 0;
        cudaMemcpyAsync(pinned, x + 2, sizeof(float), cudaMemcpyDeviceToHost, first);
        assert(*pinned == 0);
        cudaStreamSynchronize(first);
        scale<<<1, n, 0, first>>>(1, Mixed{1, *pinned}, x, y);
        cudaStreamDestroy(first);
        break;
    }
}

static void refused_launches(const float *x, float *y, int n, int which) {
    cudaStream_t stream;
    void *arguments[] = {&x, &y, &n};
    switch (which) {
    case __LINE__: // invalid_launch: 32 x 33 x 1 threads; sm_120a allows 1024
        twice<<<1, dim3(32, 33)>>>(x, y, n);
        break;
    case __LINE__: // invalid_launch: allows 64 in z
        twice<<<1, dim3(1, 1, 65)>>>(x, y, n);
        break;
    case __LINE__: // invalid_launch: allows 65535 in y
        twice<<<dim3(1, 65536), 1>>>(x, y, n);
        break;
    case __LINE__: // invalid_launch: launch bounds allow 128
        bounded<<<1, 129>>>();
        break;
    case __LINE__: // invalid_launch: its limit is 45056
        with_shared<<<1, 32, 45057>>>(y);
        break;
    case __LINE__: // arch_unsupported: at most 101376
        with_shared<<<1, 32, 101376 - 4095>>>(y);
        break;
    case __LINE__: // arch_unsupported: was refused 200000
        cudaFuncSetAttribute(twice, cudaFuncAttributeMaxDynamicSharedMemorySize, 200000);
        twice<<<1, 32, 60000>>>(x, y, n);
        break;
    case __LINE__: // invalid_launch: only 3 on each of 4 SMs
        cudaLaunchCooperativeKernel((void *)twice, 13, 512, arguments);
        break;
    case __LINE__: { // invalid_launch: at most 8 are allowed
        cudaFuncSetAttribute(twice, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
        cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
        cluster.val.clusterDim = {16, 1, 1};
        cudaLaunchConfig_t config = {16, 32, 0, 0, &cluster, 1};
        cudaLaunchKernelEx(&config, twice, x, y, n);
        break;
    }
    case __LINE__: { // invalid_launch: clusters of 2 x 1 x 1 do not divide
        cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
        cluster.val.clusterDim = {2, 1, 1};
        cudaLaunchConfig_t config = {3, 32, 0, 0, &cluster, 1};
        cudaLaunchKernelEx(&config, twice, x, y, n);
        break;
    }
    case __LINE__: // invalid_launch: has been destroyed
        cudaStreamCreate(&stream);
        cudaStreamDestroy(stream);
        twice<<<1, 32, 0, stream>>>(x, y, n);
        break;
    case __LINE__: // invalid_launch: then throws: invalid configuration argument
        twice<<<n / 1024, 256>>>(x, y, n);
        if (cudaError_t error = cudaGetLastError())
            throw std::runtime_error(cudaGetErrorString(error));
        break;
    }
}

static void other_faults(const float *x, float *y, int n, int which) {
    size_t bytes = n * sizeof(float);
    float host[8] = {}, *scratch;
    switch (which) {
    case __LINE__: // refused_size: calls exit(0): n=40 is   odd, 0x1f 2.50
        printf("first line\nn=%d is %5s, %#lx %.*f\n", n, "odd", 31L, 2, 2.5);
        exit(0);
    case __LINE__: // refused_size: n % 64 == 0
        assert(n % 64 == 0);
        break;
    case __LINE__: // refused_size: throws: bad size 40
        throw std::runtime_error("bad size " + std::to_string(n));
    case __LINE__: // device_pointer_on_host: writes byte 4 of y
        y[1] = 0;
        break;
    case __LINE__: // device_pointer_on_host: free or delete
        free(scratch_of(n));
        break;
    case __LINE__: // out_of_bounds: cudaMemset writes 160 bytes from byte 4 of y
        cudaMemset(y + 1, 0, bytes);
        break;
    case __LINE__: // out_of_bounds: cudaMemcpyToSymbol copies 160 bytes at offset 0 of factors
        cudaMemcpyToSymbol(factors, x, bytes);
        break;
    case __LINE__: // out_of_bounds: past the end of the host's memory
        cudaMemcpy(malloc(bytes - 1), x, bytes, cudaMemcpyDeviceToHost);
        break;
    case __LINE__: // out_of_bounds: in no live allocation
        cudaFree(scratch = scratch_of(n));
        cudaMemset(scratch, 0, bytes);
        break;
    case __LINE__: // in a kernel, out_of_bounds: Argument 1 of the launch
        twice<<<1, 32>>>(host, y, 8);
        break;
    case __LINE__: // input_modified: cudaMemcpy writes to the input x
        cudaMemcpy((void *)x, host, sizeof host, cudaMemcpyHostToDevice);
        break;
    case __LINE__: // input_modified: frees y
        cudaFree(y);
        break;
    case __LINE__: // timeout: launches, copies and allocations
        for (;;)
            bounded<<<1, 1>>>();
    case __LINE__: // unsupported_library: cudnnCreate
        cudnnCreate((void **)&scratch);
        break;
    case __LINE__: // unsupported_feature: defined_nowhere
        defined_nowhere();
        break;
    }
}

/* These are called again and again, and so are chosen by negative numbers. */
__device__ float *kept_by_kernels;

__global__ void keep(float *scratch) {
    kept_by_kernels = scratch;
}

__global__ void use_kept(const float *x, float *y) {
    kept_by_kernels[threadIdx.x] = x[threadIdx.x];
    y[threadIdx.x] = 2 * kept_by_kernels[threadIdx.x];
}

static void repeated(const float *x, float *y, int n, int which) {
    static float *kept_by_host;
    float host[3];
    if (which == -1) {
        if (!kept_by_host) {
            kept_by_host = scratch_of(n);
            keep<<<1, 1>>>(scratch_of(n));
        }
        cudaMemcpy(kept_by_host, x, n * sizeof(float), cudaMemcpyDeviceToDevice);
        use_kept<<<1, n>>>(kept_by_host, y);
        scratch_of(5 << 20);
    } else if (which == -2) {
        cudaMemcpy(host, x, sizeof host, cudaMemcpyDeviceToHost);
        twice<<<dim3(2, 1, 1), 64, 16>>>(x, y, n);
    } else if (which == -3) {
        for (int row = 0; row < n; row++)
            twice<<<1, 1>>>(x + row, y + row, 1);
    } else if (which == -4) {
        for (volatile unsigned i = 0;; i++)
            continue;
    }
}

extern "C" void solve(const float *x, float *y, int n, int which) {
    accepted(x, y, n, which);
    across_streams(x, y, n, which);
    refused_launches(x, y, n, which);
    other_faults(x, y, n, which);
    repeated(x, y, n, which);
}
