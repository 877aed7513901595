#include "validator/engine/gpu/window.h"

#include <stdint.h>

#define BY_DESCRIPTOR CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR

/* The mapping keeps the memory alive, so the handle is released. */
static CUresult map(const Driver *driver, CUdevice device, size_t bytes, CUmemGenericAllocationHandle handle,
                    CUdeviceptr *address) {
    CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE, device}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUresult result = driver->cuMemAddressReserve(address, bytes, 0, 0, 0);
    if (result == CUDA_SUCCESS)
        result = driver->cuMemMap(*address, bytes, 0, handle, 0);
    if (result == CUDA_SUCCESS)
        result = driver->cuMemSetAccess(*address, bytes, &access, 1);
    driver->cuMemRelease(handle);
    return result;
}

CUresult window_make(const Driver *driver, CUdevice device, size_t bytes, CUdeviceptr *address,
                     int *descriptor) {
    CUmemAllocationProp memory = {
        .type = CU_MEM_ALLOCATION_TYPE_PINNED,
        .requestedHandleTypes = BY_DESCRIPTOR,
        .location = {CU_MEM_LOCATION_TYPE_DEVICE, device},
    };
    CUmemGenericAllocationHandle handle = 0;
    CUresult result = driver->cuMemCreate(&handle, bytes, &memory, 0);
    if (result == CUDA_SUCCESS)
        result = driver->cuMemExportToShareableHandle(descriptor, handle, BY_DESCRIPTOR, 0);
    return result == CUDA_SUCCESS ? map(driver, device, bytes, handle, address) : result;
}

CUresult window_open(const Driver *driver, CUdevice device, size_t bytes, int descriptor,
                     CUdeviceptr *address) {
    CUmemGenericAllocationHandle handle = 0;
    /* The driver takes the descriptor in a pointer's place. NOLINTNEXTLINE(performance-no-int-to-ptr) */
    void *shared = (void *)(intptr_t)descriptor;
    CUresult result = driver->cuMemImportFromShareableHandle(&handle, shared, BY_DESCRIPTOR);
    return result == CUDA_SUCCESS ? map(driver, device, bytes, handle, address) : result;
}

void window_close(const Driver *driver, CUdeviceptr address, size_t bytes) {
    driver->cuMemUnmap(address, bytes);
    driver->cuMemAddressFree(address, bytes);
}
