/* What an at::Tensor points to. validator/launcher/ makes these, never changes them, and releases them once
 * no static can reach them. This file is both C and CUDA. */
#pragma once

enum {
    KASSAY_TENSOR_DIMENSIONS = 8
};

/* PyTorch's numbers. */
typedef enum {
    KASSAY_BYTE = 0,
    KASSAY_CHAR = 1,
    KASSAY_SHORT = 2,
    KASSAY_INT = 3,
    KASSAY_LONG = 4,
    KASSAY_HALF = 5,
    KASSAY_FLOAT = 6,
    KASSAY_DOUBLE = 7,
    KASSAY_BOOL = 11,
    KASSAY_BFLOAT16 = 15,
    KASSAY_FLOAT8_E5M2 = 23,
    KASSAY_FLOAT8_E4M3 = 24,
    KASSAY_UINT16 = 27,
    KASSAY_UINT32 = 28,
    KASSAY_UINT64 = 29,
    KASSAY_UNDEFINED = 46,
} KassayScalarType;

typedef struct {
    int type; /* A KassayScalarType. */
    int element_size;
    int is_cuda, is_contiguous;
    long rank, count;
    unsigned long data; /* The address of the first element. */
    long storage_offset;
    long sizes[KASSAY_TENSOR_DIMENSIONS], strides[KASSAY_TENSOR_DIMENSIONS]; /* Strides are in elements. */
} KassayTensor;

/* What a conversion must give, besides its type and device. */
enum {
    KASSAY_CONTIGUOUS = 1,
    KASSAY_COPY = 2,
};
