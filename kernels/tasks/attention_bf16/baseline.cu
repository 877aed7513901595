#include <cuda_bf16.h>

constexpr bool CAUSAL = false;
using Element = __nv_bfloat16;

#include "families/attention_baseline.cuh"
