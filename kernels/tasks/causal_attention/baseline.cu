constexpr bool CAUSAL = true;

#include "families/attention_baseline.cuh"
