/* An extension that running Python asks for, as the unit that serves it without a real build. */
#pragma once

#include "validator/compile/unit.h"
#include "validator/task/target.h"
#include "validator/verdict/findings.h"

typedef struct {
    Unit unit;
    /* The lines that come from cuda_sources. PyTorch compiles the rest apart, so an error there may be ours.
     */
    int cuda_lines;
    bool uses_current_stream; /* Otherwise its work goes to the default stream, whatever Python chose. */
} InlineBuild;

/* `request` has load_inline's `cpp_sources` and `cuda_sources` as one string each, its `functions`, its
 * `extra_cuda_cflags` and `is_python_module`. A gap says that only a real build will do. */
InlineBuild read_inline_build(Arena *arena, const json_t *request, const Target *target, Findings *findings);
