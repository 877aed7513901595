// What mutant_card.py needs of the CUDA runtime, which is linked into the library that it loads.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

extern "C" void *allocate(size_t bytes) {
    void *memory = nullptr;
    cudaMallocManaged(&memory, bytes);
    return memory;
}

// The CUDA error that stays with the process, or 0. A launch that was refused shows in the output.
extern "C" int finish() {
    cudaGetLastError();
    return cudaDeviceSynchronize();
}
