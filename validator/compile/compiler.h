/* From a unit to PTX, launcher included, through NVRTC. Only workers call this.
 *
 * A compiler is made once, in a process that sees no candidate. Each candidate is then compiled in a confined
 * fork of that process, which can start nothing, write no file, and read only the toolkit's headers and
 * libraries and the compiler's folder. A function returns false for a fault of ours; what is wrong with the
 * candidate is a finding. */
#pragma once

#include "validator/compile/toolkit.h"
#include "validator/source/unit.h"
#include "validator/task/target.h"
#include "validator/verdict/findings.h"

typedef struct Compiler Compiler;

/* Loads NVRTC and warms it. `folder` is empty, private and writable, for precompiled headers; whoever made it
 * removes it. */
Compiler *compiler_new(const Toolkit *toolkit, const Target *usual_target, const char *folder, Error *error);
void compiler_free(Compiler *compiler);

/* "13.0" */
const char *compiler_version(const Compiler *compiler);

typedef struct {
    Text host_ptx;   /* The entry and all that it reaches. Kernels need only their parameters here. */
    Text device_ptx; /* The kernels and all that they reach, with source lines: what ptxas assembles. */
    unsigned wanted_bundle; /* For compiler_precompile, when that would have saved time; otherwise 0. */
} Translation;

/* Precompiles a set of headers for the forks that come after, which takes from 0.1 to 4 s. Call it in the
 * process that made the compiler. Any number is safe: it holds no text of a candidate, and one that is no
 * bundle, is done already, or is past the limit on their count does nothing. */
void compiler_precompile(Compiler *compiler, unsigned bundle);

/* The bundle that would serve the unit best, or 0. */
unsigned compiler_bundle_of(const Unit *unit);

bool compiler_translate(Compiler *compiler, Arena *arena, const Unit *unit, const Target *target,
                        Translation *translation, Findings *findings, Error *error);

/* Finds what nvcc may refuse and the translation accepts, such as a kernel that calls a host function. It
 * does not depend on the translation, so the two can run side by side; its findings count when that one
 * succeeds.
 */
bool compiler_check_spaces(Compiler *compiler, Arena *arena, const Unit *unit, const Target *target,
                           Findings *findings, Error *error);
