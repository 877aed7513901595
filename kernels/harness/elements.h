/* The element types and input distributions of tasks. This file is both C and CUDA. */
#pragma once

typedef enum {
    ELEMENT_F32,
    ELEMENT_F64,
    ELEMENT_F16,
    ELEMENT_BF16,
    ELEMENT_E4M3,
    ELEMENT_E5M2,
    ELEMENT_I8,
    ELEMENT_U8, /* Also two packed float4 values. */
    ELEMENT_I32,
    ELEMENT_U32,
    ELEMENT_I64,
    ELEMENT_TYPE_COUNT,
} ElementType;

typedef enum {
    VALUES_WIDE,    /* Either sign, with magnitudes spread evenly over the decades from low to high. */
    VALUES_UNIFORM, /* Evenly over [low, high). */
    VALUES_INTEGER, /* Whole numbers, evenly over [low, high]. */
    VALUES_SPIKED,  /* In the lowest sixteenth of [low, high), but one in 256 in the highest. */
    /* The rest depend on an element's place in its row. */
    VALUES_PEAKED, /* In the lower half, but one is `high`: in the last column, then the first, and so on. */
    VALUES_RUNS,   /* Short runs: of zeros with the row's sign, constant, rising, falling and random. */
    VALUES_ENDS,   /* `high` in the first and the last column, and `low` between. */
} ValueKind;

typedef struct {
    ValueKind kind;
    double low, high;
} Distribution;
