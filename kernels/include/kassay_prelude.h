/* Comes before every source, and declares what nvcc declares without an #include.
 *
 * Host code is compiled as device code too, to be interpreted. So the headers here carry no execution spaces,
 * and use no exceptions and no variables with dynamic initialisers. */
#pragma once

#undef __host__
#define __host__

#include "kassay_host.h"

#include "std/builtins.h"
#include "std/climits.h"
#include "std/cmath.h"
#include "std/cstdlib.h"
#include "std/cstring.h"
#include "std/ctime.h"
#include "std/limits.h"
#include "std/type_traits.h"
#include "std/utility.h"

/* With --extended-lambda, nvcc includes this too, and so vectors, tuples and the algorithms. */
#include "std/functional.h"

#include "kassay_entry.h"
#include "kassay_rewrites.h"
#include "kassay_runtime.h"

/* The optimiser drops whatever neither this nor a kernel reaches. */
extern "C" __attribute__((used)) void __kassay_entry(const KassayArgument *);
