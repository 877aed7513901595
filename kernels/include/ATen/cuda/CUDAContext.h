#pragma once

#include <c10/cuda/CUDAStream.h>

#define AT_CUDA_CHECK(call) C10_CUDA_CHECK(call)

/* cuBLAS takes long to parse, so nvcc is told when a source names it. */
#ifdef KASSAY_NAMES_CUBLAS
#include <cublas_v2.h>

#define TORCH_CUDABLAS_CHECK(call) TORCH_CHECK((call) == CUBLAS_STATUS_SUCCESS)

namespace at::cuda {
inline cublasHandle_t getCurrentCUDABlasHandle() {
    return nullptr;
}
} // namespace at::cuda
#endif

namespace at::cuda {

template <class Properties = cudaDeviceProp>
Properties *getCurrentDeviceProperties() {
    static Properties properties;
    if (properties.warpSize == 0)
        cudaGetDeviceProperties(&properties, 0);
    return &properties;
}

template <class Properties = cudaDeviceProp>
Properties *getDeviceProperties(DeviceIndex) {
    return getCurrentDeviceProperties<Properties>();
}

inline int warp_size() {
    return 32;
}
inline int64_t getNumGPUs() {
    return 1;
}
inline bool is_available() {
    return true;
}

} // namespace at::cuda
