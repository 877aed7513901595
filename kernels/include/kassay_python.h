/* A Python value, as it passes between validator/launcher/python_calls.c and kernels/entries/python.cuh. This
 * file is both C and CUDA. */
#pragma once

typedef enum {
    KASSAY_VALUE_NONE,
    KASSAY_VALUE_BOOL,
    KASSAY_VALUE_INTEGER,
    KASSAY_VALUE_REAL,
    KASSAY_VALUE_STRING,
    KASSAY_VALUE_TENSOR,
    KASSAY_VALUE_LIST,
    KASSAY_VALUE_TUPLE,
    KASSAY_VALUE_OTHER,
} KassayValueKind;

typedef struct {
    long kind;
    long integer; /* Also the length of a list. */
    double real;
    /* A string's bytes or a tensor's description. For a list, the number of its first item. */
    unsigned long address;
} KassayValue;
