/* Calls of functions that the module only declares: a launcher's go to its host, and a kernel's to the few
 * that the driver provides. */
#pragma once

#include "validator/simt/run/machine.h"

/* Part of a frame. */
typedef struct {
    uint64_t offset, size;
} StackRange;

/* The detail of a call's op. */
typedef struct {
    const PtxFunction *function; /* NULL when it is called through a pointer. */
    StackRange result;
    StackRange *arguments;
    size_t argument_count;
} CallSite;

void call_outside(Machine *machine, const Op *op, const PtxFunction *function);
