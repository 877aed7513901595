/* Tells which language a block is in. Its text counts for more than its label, which models often get wrong.
 */
#pragma once

#include "validator/source/extract/blocks.h"

typedef enum {
    FAMILY_CPP,
    FAMILY_PYTHON,
    FAMILY_OTHER,
} Family;

Family family_of(const Block *block);

/* "triton", "opencl" and so on for a GPU kernel that is not CUDA C++; otherwise NULL. */
const char *foreign_language_of(Text code, Family family);
const char *language_of_label(Text label);
