/* Turns a call of a CUDA function into a KassayCall. */
#pragma once

#include <string.h>

#include "kassay_native.h"

uint64_t kassay_send(const KassayCall &call);

template <class... Values>
uint64_t kassay_forward(const char *name, const Values &...values) {
    KassayCall call = {};
    strncpy(call.name, name, sizeof call.name - 1);
    int count = 0;
    [[maybe_unused]] auto add = [&](const void *value, size_t size) {
        if (count < KASSAY_CALL_ARGUMENTS && size <= KASSAY_ARGUMENT_BYTES)
            memcpy(call.arguments[count], value, call.sizes[count] = size);
        count++;
    };
    (add(&values, sizeof values), ...);
    return kassay_send(call);
}
