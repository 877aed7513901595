/* Changes that let NVRTC compile host code. Each puts a macro of kernels/include/kassay_rewrites.h in place
 * of C++ that device code lacks. */
#pragma once

#include "validator/compile/diagnostics.h"
#include "validator/compile/draft.h"
#include "validator/verdict/findings.h"

/* The changes that tokens alone call for. False, with a finding, when the source must not be compiled. */
bool rewrite_source(Draft *draft, Findings *findings);

/* Removes #line, so that findings and PTX keep the lines of the text as it is. */
void rewrite_drop_line_marks(Draft *draft);

/* Hides __CUDA_ARCH__ from host functions, or from all code as nvcc's pass over the host code does. */
void rewrite_hide_arch(Draft *draft, bool everywhere);

/* Whether __CUDA_ARCH__ decides something that host and device code share, so that each needs its own pass.
 */
bool rewrite_needs_host_pass(const Draft *draft);

/* The changes that only NVRTC's errors can place (repair.c). True when compiling again is worth it. */
bool repair_source(Draft *draft, const Diagnostics *diagnostics);

/* The header that an error reports for a computed #include, or NULL for any other error. */
const char *computed_include_of(Arena *arena, const Diagnostic *diagnostic);

void report_escaping_include(Findings *findings, int line);
