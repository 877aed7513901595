constexpr bool CAUSAL = false;
using Element = float;

#include "families/attention_reference.cuh"
