constexpr bool CAUSAL = false;

#include "families/attention_reference.cuh"
