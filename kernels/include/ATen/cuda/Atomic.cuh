/* Atomic addition for the types of tensors. */
#pragma once

#include <torch/extension.h>

template <class Native>
__device__ c10::Float16<Native> atomicAdd(c10::Float16<Native> *address, decltype(-*address) value) {
    for (unsigned short seen = address->x;;) {
        c10::Float16<Native> old(seen, value.from_bits());
        seen = atomicCAS(&address->x, old.x, (old + value).x);
        if (seen == old.x)
            return old;
    }
}

__device__ inline int64_t atomicAdd(int64_t *address, int64_t value) {
    return atomicAdd((unsigned long long *)address, (unsigned long long)value);
}

template <class T>
__device__ T gpuAtomicAdd(T *address, std::remove_cv_t<T> value) {
    return atomicAdd(address, value);
}

template <class T>
__device__ void gpuAtomicAddNoReturn(T *address, std::remove_cv_t<T> value) {
    atomicAdd(address, value);
}
