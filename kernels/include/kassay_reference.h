/* What a task's reference.cu includes.
 *
 * It defines `extern "C" void reference(...)`, a launcher with the arguments of `solve`, except that each
 * output is an array of Expected. An output element passes when it lies within `tolerance` of `value`, or is
 * `value` rounded to the output's type. On inputs that the task calls exact, only the latter passes.
 *
 * A reference that leaves out what `is_wanted` does not ask for lets the CPU engine check large sizes. */
#pragma once

#include "kassay_wanted.h"

struct alignas(16) Expected {
    double value;
    double tolerance;
};
