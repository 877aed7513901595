/* From a unit to a native program and its kernels' PTX, through nvcc. Only workers call this.
 *
 * nvcc has the last word on whatever NVRTC and the stand-in headers cannot build or serve. It sees the real
 * headers of CUDA, the standard library and CUTLASS; only PyTorch's are still stand-ins. The program is
 * static, and each CUDA call in it is a message to the launcher (kernels/native/). */
#pragma once

#include "validator/compile/refusal.h"
#include "validator/compile/toolkit.h"
#include "validator/task/target.h"

typedef struct {
    Text program;     /* Empty when a finding says why. */
    Text outline_ptx; /* The kernels' parameters and the device's variables. */
    Text device_ptx;
    Doubt doubt;
} NativeBuild;

/* Works in the current folder, which must be empty. False for a fault of ours. */
bool nvcc_build(Arena *arena, const Toolkit *toolkit, const Unit *unit, const Target *target,
                NativeBuild *build, Findings *findings, Error *error);
