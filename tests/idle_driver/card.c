/* The functions that must answer something. Parameters have the names that cuda.h gives them. */
#include "tests/idle_driver/idle_driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

CUresult card_status(void) {
    return access("lost", F_OK) == 0 ? CUDA_ERROR_DEVICE_UNAVAILABLE : CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *driverVersion) {
    *driverVersion = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **pStr) {
    (void)error;
    *pStr = "CUDA_ERROR_DEVICE_UNAVAILABLE";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
    *count = 1;
    return card_status();
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev) {
    snprintf(name, (size_t)len, "Idle card %d", dev);
    return card_status();
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev) {
    (void)dev;
    *pi = attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 12
                                                                 : attrib != CU_DEVICE_ATTRIBUTE_INTEGRATED;
    return card_status();
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice dev) {
    (void)dev;
    *bytes = 8ULL << 30;
    return card_status();
}

CUresult cuMemGetAllocationGranularity(size_t *granularity, const CUmemAllocationProp *prop,
                                       CUmemAllocationGranularity_flags option) {
    (void)prop;
    (void)option;
    *granularity = 2 << 20;
    return card_status();
}

CUresult cuMemAllocHost(void **pp, size_t bytesize) {
    *pp = calloc(1, bytesize);
    return card_status();
}
