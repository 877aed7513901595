/* What the reading of a response hands to the compiler. */
#pragma once

#include <jansson.h>

#include "base/arena.h"

typedef struct {
    Text source; /* Its lines are the lines of all findings. */
    /* Follows the source, and defines the entry of kernels/include/kassay_entry.h. Empty when there is
     * nothing to call. An error in it is a `wrong_signature`. */
    Text entry;
    bool is_extension;    /* Built as PyTorch builds one: with torch/extension.h and PyTorch's definitions. */
    bool is_inline;       /* Python asked for it, and nvcc would get all of its options. */
    const char **options; /* The response's own compiler options, such as --use_fast_math and -DTILE=32. */
    size_t option_count;
} Unit;

json_t *unit_to_json(const Unit *unit);

/* The unit borrows from `object`. */
Unit unit_from_json(Arena *arena, const json_t *object);
