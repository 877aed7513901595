/* Follows the C++ of a real build. The linker sends the extension's own launches here, and no library's. */
#include <cuda_runtime_api.h>

extern "C" {

__attribute__((visibility("default"))) int (*kassay_watcher)(size_t shared_bytes);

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
}
