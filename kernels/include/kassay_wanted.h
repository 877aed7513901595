/* How the judge tells a reference that only some of its output is wanted. This file is both C and CUDA. */
#pragma once

#define KASSAY_WANTED_SYMBOL "kassay_wanted"

enum {
    KASSAY_WANTED_CHUNK = 256 /* Elements. */
};

#ifdef __CUDACC__

/* A flag for each chunk of the task's one output, or null when all of it is wanted. */
__device__ const unsigned char *kassay_wanted;

/* Whether any of these elements is wanted. A reference may leave the others out. */
__device__ inline bool is_wanted(int first, int count = 1) {
    if (kassay_wanted == nullptr)
        return true;
    unsigned char any = 0;
    for (unsigned chunk = unsigned(first) / KASSAY_WANTED_CHUNK;
         chunk <= unsigned(first + count - 1) / KASSAY_WANTED_CHUNK; chunk++)
        any |= kassay_wanted[chunk];
    return any;
}

#endif
