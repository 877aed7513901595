/* Follows the C++ of a real build. The linker sends the extension's own launches and allocations here, and no
 * library's. */
#include <cuda_runtime_api.h>

extern "C" {

__attribute__((visibility("default"))) int (*kassay_watcher)(size_t shared_bytes);
__attribute__((visibility("default"))) int (*kassay_has_room)(size_t bytes);

#define KASSAY_WATCH(shared_bytes, launch)                                                                   \
    return !kassay_watcher || kassay_watcher(shared_bytes) ? launch : cudaSuccess

#define KASSAY_WRAP(name)                                                                                    \
    cudaError_t __real_##name(const void *, dim3, dim3, void **, size_t, cudaStream_t);                      \
    cudaError_t __wrap_##name(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t bytes,     \
                              cudaStream_t stream) {                                                         \
        KASSAY_WATCH(bytes, __real_##name(kernel, grid, block, arguments, bytes, stream));                   \
    }

KASSAY_WRAP(__cudaLaunchKernel)
KASSAY_WRAP(cudaLaunchKernel)
KASSAY_WRAP(cudaLaunchCooperativeKernel)

cudaError_t __real_cudaLaunchKernelExC(const cudaLaunchConfig_t *, const void *, void **);
cudaError_t __wrap_cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *kernel, void **arguments) {
    KASSAY_WATCH(config->dynamicSmemBytes, __real_cudaLaunchKernelExC(config, kernel, arguments));
}

#define KASSAY_WRAP_ALLOCATION(name, parameters, arguments)                                                  \
    cudaError_t __real_##name parameters;                                                                    \
    cudaError_t __wrap_##name parameters {                                                                   \
        return !kassay_has_room || kassay_has_room(bytes) ? __real_##name arguments                          \
                                                          : cudaErrorMemoryAllocation;                       \
    }

KASSAY_WRAP_ALLOCATION(cudaMalloc, (void **to, size_t bytes), (to, bytes))
KASSAY_WRAP_ALLOCATION(cudaMallocManaged, (void **to, size_t bytes, unsigned flags), (to, bytes, flags))
KASSAY_WRAP_ALLOCATION(cudaMallocAsync, (void **to, size_t bytes, cudaStream_t stream), (to, bytes, stream))
}
