/* The CUDA driver, loaded at run time so that one binary serves machines with and without a GPU. */
#pragma once

#include <cuda.h>

#include "base/error.h"

/* cuda.h renames many of these to their current versions, in the members and the looked-up names alike. */
#define DRIVER_FUNCTIONS(X)                                                                                  \
    X(cuInit)                                                                                                \
    X(cuDriverGetVersion)                                                                                    \
    X(cuGetErrorName)                                                                                        \
    X(cuDeviceGetCount)                                                                                      \
    X(cuDeviceGet)                                                                                           \
    X(cuDeviceGetName)                                                                                       \
    X(cuDeviceGetAttribute)                                                                                  \
    X(cuDeviceTotalMem)                                                                                      \
    X(cuDevicePrimaryCtxRetain)                                                                              \
    X(cuCtxSetCurrent)                                                                                       \
    X(cuStreamCreate)                                                                                        \
    X(cuStreamQuery)                                                                                         \
    X(cuEventCreate)                                                                                         \
    X(cuEventQuery)                                                                                          \
    X(cuEventRecord)                                                                                         \
    X(cuEventElapsedTime)                                                                                    \
    X(cuModuleLoadData)                                                                                      \
    X(cuModuleUnload)                                                                                        \
    X(cuModuleGetFunction)                                                                                   \
    X(cuModuleGetGlobal)                                                                                     \
    X(cuFuncGetAttribute)                                                                                    \
    X(cuFuncSetAttribute)                                                                                    \
    X(cuLaunchKernelEx)                                                                                      \
    X(cuTensorMapEncodeTiled)                                                                                \
    X(cuTexObjectCreate)                                                                                     \
    X(cuTexObjectDestroy)                                                                                    \
    X(cuMemAlloc)                                                                                            \
    X(cuMemAllocHost)                                                                                        \
    X(cuMemGetAllocationGranularity)                                                                         \
    X(cuMemAddressReserve)                                                                                   \
    X(cuMemAddressFree)                                                                                      \
    X(cuMemExportToShareableHandle)                                                                          \
    X(cuMemImportFromShareableHandle)                                                                        \
    X(cuMemCreate)                                                                                           \
    X(cuMemRelease)                                                                                          \
    X(cuMemMap)                                                                                              \
    X(cuMemUnmap)                                                                                            \
    X(cuMemSetAccess)                                                                                        \
    X(cuMemcpyHtoDAsync)                                                                                     \
    X(cuMemcpyDtoHAsync)                                                                                     \
    X(cuMemcpyDtoDAsync)                                                                                     \
    X(cuMemsetD8Async)                                                                                       \
    X(cuMemsetD16Async)                                                                                      \
    X(cuMemsetD32Async)

#define DRIVER_MEMBER(name) __typeof__(name) *(name);

typedef struct {
    DRIVER_FUNCTIONS(DRIVER_MEMBER)
} Driver;

/* Loading makes no thread and opens no device, so it can precede a worker's confinement. */
bool driver_load(Driver *driver, Error *error);

const char *driver_error_name(const Driver *driver, CUresult result);

/* 0 when the driver does not know. */
int driver_attribute(const Driver *driver, CUdevice device, CUdevice_attribute attribute);
