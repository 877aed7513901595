/* A stretch of a card's memory that two processes both map, through which tensors pass between the judge and
 * a Python worker. The judge makes it, and the worker opens it from a descriptor. Both need a current
 * context.
 */
#pragma once

#include "validator/engine/gpu/driver.h"

CUresult window_make(const Driver *driver, CUdevice device, size_t bytes, CUdeviceptr *address,
                     int *descriptor);
CUresult window_open(const Driver *driver, CUdevice device, size_t bytes, int descriptor,
                     CUdeviceptr *address);
void window_close(const Driver *driver, CUdeviceptr address, size_t bytes);
