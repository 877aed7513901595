constexpr bool CAUSAL = false;

#include "families/attention_baseline.cuh"
