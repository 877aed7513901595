/* A Python value, as it passes between validator/launcher/ and an extension's host code. This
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
    KASSAY_VALUE_OPTIONS, /* `integer` is a type or -1, and `address` is not 0 for the GPU. */
} KassayValueKind;

typedef struct {
    long kind;
    long integer; /* Also the length of a list. */
    double real;
    /* A string's bytes or a tensor's description. For a list from Python, the number of its first item, and
     * for one to an operator, the address of its items. */
    unsigned long address;
} KassayValue;
