/* The two sides of a PTX and CUDA pair, each without what the other cannot explain. */
#pragma once

#include "base/arena.h"

typedef struct {
    Text kernels; /* Their names, with commas between. Empty when there are none. */
    Text cuda;    /* Without the host's functions. */
    Text ptx;     /* Without the source's line numbers. */
} DeviceCode;

DeviceCode device_code(Arena *arena, Text source, Text ptx);
