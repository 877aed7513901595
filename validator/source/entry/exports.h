/* The functions that an extension offers to Python with m.def. */
#pragma once

#include "validator/source/outline/code.h"

typedef struct {
    Text name;     /* In Python. */
    Text function; /* The last part of its name in C++; empty for a lambda. */
    bool is_qualified;
} Export;

typedef struct {
    Export *items;
    size_t count;
    size_t module_count; /* How many times PYBIND11_MODULE occurs. */
} Exports;

Exports exports_of(Arena *arena, const Code *code);
