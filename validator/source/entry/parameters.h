/* A function's parameters, as far as their spelling tells what they are. */
#pragma once

#include "validator/source/outline/outline.h"
#include "validator/task/task.h"

enum {
    MOST_PARAMETERS = 32
};

typedef enum {
    PARAMETER_POINTER,
    PARAMETER_TENSOR,
    PARAMETER_OPTIONAL,
    PARAMETER_INTEGER,
    PARAMETER_REAL,
    PARAMETER_NUMBER, /* Of a type that the source names itself. */
    PARAMETER_STREAM,
    PARAMETER_OTHER,
} ParameterKind;

typedef struct {
    ParameterKind kind;
    Text name;
    Text type_name;   /* The last word of its type: "half" for `const nv::half *`. */
    const char *type; /* Without qualifiers, stars and ampersands. */
    bool is_const, is_reference, has_default;
} Parameter;

typedef struct {
    Parameter items[MOST_PARAMETERS];
    size_t count;
    size_t required; /* Those before the first default. */
    bool has_tensors;
    bool has_too_many;
} Parameters;

Parameters parameters_of(Arena *arena, const Code *code, const Item *function);

typedef enum {
    POINTEE_DIFFERS,
    POINTEE_UNKNOWN, /* A template parameter, an alias, or void. */
    POINTEE_SAME,
    POINTEE_VECTOR, /* Such as float4 for float. */
} PointeeFit;

PointeeFit pointee_fit(const Parameter *pointer, ElementType element);

/* Whether a call gives the function all its template arguments without naming any. */
bool template_is_deduced(const Code *code, const Item *function);
