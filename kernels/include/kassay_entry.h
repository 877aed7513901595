/* How kassay calls a candidate. Code that follows the source defines
 *
 *     extern "C" void __kassay_entry(const KassayArgument *arguments);
 *
 * which is given the task's arguments in the task's order, and calls the candidate's own entry with them.
 * This file is both C and CUDA. */
#pragma once

#define KASSAY_ENTRY_SYMBOL "__kassay_entry"

enum {
    KASSAY_MOST_DIMENSIONS = 6
};

typedef struct {
    unsigned long long address; /* Of a buffer, on the device. */
    long long integer;          /* A size or a scalar, as both types. */
    double real;
    int type; /* An ElementType. */
    int rank;
    long long shape[KASSAY_MOST_DIMENSIONS];
} KassayArgument;

/* For an extension, torch/extension.h adds:
 *
 *     at::Tensor kassay::tensor(const KassayArgument &buffer);
 *     void kassay::deliver(const T &returned);  // a Tensor, or a vector, tuple or pair of them
 *
 * The delivered tensors are the task's outputs, in order. Without a delivery, the output buffers are. */
