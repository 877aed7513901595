constexpr bool CAUSAL = true;

#include "families/attention_reference.cuh"
