/* PyTorch's grid-stride loop. */
#pragma once

#include "kassay_torch_rest.h"

/* It counts in 64 bits, so that the last step cannot overflow the index. */
#define CUDA_KERNEL_LOOP_TYPE(index, count, Index)                                                           \
    int64_t __wide_index = threadIdx.x + int64_t(blockIdx.x) * blockDim.x;                                   \
    for (Index index = __wide_index; __wide_index < (count); index = __wide_index += gridDim.x * blockDim.x)

#define CUDA_KERNEL_LOOP(index, count) CUDA_KERNEL_LOOP_TYPE(index, count, int)

namespace at::cuda::detail {

constexpr int CUDA_NUM_THREADS = 1024;

inline int GET_BLOCKS(int64_t count, int64_t threads = CUDA_NUM_THREADS) {
    TORCH_CHECK(count > 0, "GET_BLOCKS needs a positive count");
    return int(ceil_div(count, threads));
}

} // namespace at::cuda::detail
