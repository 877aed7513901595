/* An extension that comes without Python, as the answer to a PyTorch problem. */
#pragma once

#include <jansson.h>

#include "validator/source/outline/outline.h"
#include "validator/verdict/findings.h"

typedef struct {
    Text source; /* With a module, if it had none. */
    /* `function`, and its `parameters`, each with `name`, `is_tensor` and `has_default`. The caller owns it.
     * NULL when a finding says why. */
    json_t *described;
} BareExtension;

BareExtension read_bare_extension(Arena *arena, const Outline *outline, Findings *findings);
