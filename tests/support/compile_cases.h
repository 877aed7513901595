/* The sources in tests/data/compile/, and the whole of the compile stage in one call. */
#pragma once

#include "validator/compile/assembler.h"
#include "validator/compile/compiler.h"
#include "validator/launcher/launcher.h"

typedef struct {
    const char *name;
    const char *expected; /* A finding's code, a gap's name, "doubted" or "none". */
    int line;             /* Of that finding; 0 when the case does not say. */
    Text source;
} CompileCase;

typedef struct {
    CompileCase *items;
    size_t count;
} CompileCases;

CompileCases compile_cases_read(Arena *arena, const char *file);

typedef struct {
    Toolkit toolkit;
    const Target *target;
    Compiler *compiler;
    char folder[32];
} CompileBench;

/* cmocka's group fixtures. The state is a CompileBench for sm_120a. */
int compile_bench_set_up(void **state);
int compile_bench_tear_down(void **state);

typedef struct {
    Findings findings;
    Translation translation;
    Text cubin;
    bool is_doubted; /* Only PyTorch's real headers could confirm the error. */
} Compiled;

/* Translates, checks spaces and assembles, up to the first finding. An Error fails the test. */
Compiled compile_bench_run(CompileBench *bench, Arena *arena, const Unit *unit);

/* The same, but nvcc decides about what NVRTC refuses. */
Compiled compile_bench_settle(CompileBench *bench, Arena *arena, const Unit *unit);

/* The same for the CPU engine, where a finding fails the test too. The caller owns `kernels`. */
LauncherProgram compile_bench_program(CompileBench *bench, Arena *arena, const Unit *unit);

/* The first finding, as a case's `expected`. */
const char *compiled_outcome(const Compiled *compiled);
