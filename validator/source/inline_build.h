/* An extension that running Python asks for, as the unit that serves it without a real build. */
#pragma once

#include "base/buffer.h"
#include "base/codec.h"
#include "validator/source/unit.h"
#include "validator/task/target.h"
#include "validator/verdict/findings.h"

/* The arguments of load_inline, with each list of sources as one string. */
typedef struct {
    const char *name, *cpp_sources, *cuda_sources;
    bool has_functions, is_python_module;
    const char **functions, **extra_cflags, **extra_cuda_cflags, **extra_ldflags;
    size_t function_count, cflag_count, cuda_cflag_count, ldflag_count;
} InlineRequest;

extern const Field inline_request_fields[];

typedef struct {
    Unit unit;
    const Target *built_for; /* The target, or a narrower architecture of its cards. */
    /* The lines that come from cuda_sources. PyTorch compiles the rest apart, so an error there may be ours.
     */
    int cuda_lines;
    bool uses_current_stream; /* Otherwise its work goes to the default stream, whatever Python chose. */
} InlineBuild;

/* A gap says that only a real build will do. */
InlineBuild read_inline_build(Arena *arena, const InlineRequest *request, const Target *target,
                              Findings *findings);

/* The module that load_inline writes for its `functions`. */
void append_module(Buffer *source, const char *const *functions, size_t count);
