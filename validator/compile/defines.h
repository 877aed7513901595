/* A record's `defines`: macros that are defined before its source, as nvcc's -D would. */
#pragma once

#include "base/error.h"
#include "validator/source/unit.h"

enum {
    MOST_DEFINES = 32
};

/* A name is an identifier. A value is a number, a boolean, or a few plain words such as "unsigned int". */
bool define_admit(const char *name, const json_t *value, Error *error);
bool defines_admit(const json_t *defines, Error *error);

/* The value as C++ spells it. */
const char *define_text(Arena *arena, const json_t *value);

/* They come after the response's own options, and so win. */
void defines_apply(Arena *arena, const json_t *defines, Unit *unit);
