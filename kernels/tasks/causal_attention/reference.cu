constexpr bool CAUSAL = true;
using Element = float;

#include "families/attention_reference.cuh"
