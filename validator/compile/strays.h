/* What lies in the wrong execution space, whatever it is named, and so where spaces.h may miss it: a variable
 * of the device in a host function, and the host's code and variables in the kernels' PTX. */
#pragma once

#include "validator/verdict/findings.h"

/* `device_ptx` is the source's translation. */
void strays_report(Text source, Text device_ptx, Findings *findings);
