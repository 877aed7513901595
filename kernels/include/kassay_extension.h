/* Comes before the source of a PyTorch extension, as PyTorch's headers do when it builds one. */
#pragma once

#include "std/all.h"

#include <torch/extension.h>

/* These exist without their own headers, so an error names the member that is missing. */
namespace at::cuda {}
namespace c10::cuda {}
