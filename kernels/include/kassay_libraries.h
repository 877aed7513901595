/* Answers for the headers of cuBLAS, cuDNN, Thrust and the like, which responses often include and do not
 * use. It declares none of their names, so a source that uses one goes to nvcc. */
#pragma once

#include <cuda_bf16.h>

#include "std/all.h"

namespace cub {}
namespace cute {}
namespace cutlass {}
namespace thrust {}
