/* The default stream stands for all of PyTorch's, which gives one of the orders that they allow. */
#pragma once

#include <c10/cuda/CUDAException.h>

namespace c10::cuda {

struct CUDAStream {
    cudaStream_t stream() const {
        return nullptr;
    }
    operator cudaStream_t() const {
        return stream();
    }
    void synchronize() const {
        cudaStreamSynchronize(stream());
    }
    bool query() const {
        return true;
    }
    DeviceIndex device_index() const {
        return 0;
    }
    Device device() const {
        return kCUDA;
    }
};

inline CUDAStream getCurrentCUDAStream(DeviceIndex = -1) {
    return {};
}
inline CUDAStream getDefaultCUDAStream(DeviceIndex = -1) {
    return {};
}
inline CUDAStream getStreamFromPool(bool = false, DeviceIndex = -1) {
    return {};
}
inline void setCurrentCUDAStream(CUDAStream) {}
inline DeviceIndex current_device() {
    return 0;
}
inline DeviceIndex device_count() {
    return 1;
}
inline void set_device(DeviceIndex) {}
inline void device_synchronize() {
    cudaDeviceSynchronize();
}

} // namespace c10::cuda

namespace at::cuda {
using namespace c10::cuda;
}
