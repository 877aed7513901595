/* Code in the wrong execution space that no name gives away, and that spaces.h therefore misses: a variable
 * of the device in a host function, and host code that ended up in a kernel, as a lambda's may. */
#pragma once

#include "validator/verdict/findings.h"

/* `device_ptx` is the source's translation. */
void strays_report(Text source, Text device_ptx, Findings *findings);
