/* What NVRTC is given for a unit: its options, and a main file that includes the prelude, the source and the
 * entry.
 *
 * The main file starts with a bundle: a set of headers, named by bits, that one precompiled header can hold.
 */
#pragma once

#include "base/buffer.h"
#include "validator/compile/draft.h"
#include "validator/compile/headers.h"
#include "validator/source/unit.h"
#include "validator/task/target.h"

enum {
    BUNDLE_PRELUDE = 1, /* In every bundle, so that 0 is none. */
    BUNDLE_EXTENSION = 2,
    BUNDLE_FAST_MATH = 4, /* No header, but a precompiled one serves only the options that made it. */
    BUNDLE_BASICS = 7,
    BUNDLE_FIRST_HEADER = 8, /* This bit and those above follow `precompiled` in headers.json. */
};

/* 0 when the unit's options rule precompiled headers out. */
unsigned program_bundle(const Unit *unit, const Draft *draft);

/* Whether the number is a bundle at all. */
bool program_is_bundle(unsigned bundle);

/* `bundle` is program_bundle's, or a part of that with the same basics. */
NvrtcInput program_input(const ToolkitHeaders *toolkit, const Unit *unit, Draft *draft, const Target *target,
                         unsigned bundle);

/* The response's -maxrregcount, or 0. */
int program_register_limit(const Unit *unit);

/* An option of load_inline's that the fast path does not know to be harmless, or NULL. */
const char *program_unknown_option(const Unit *unit);

/* What nvcc is given for the unit, besides its files and its architecture. */
Strings program_nvcc_options(Arena *arena, const Unit *unit);

/* Sources rely on what one header includes of others, as with FLT_MAX after CUB. */
void program_write_implied_headers(Buffer *text, const Unit *unit, const Draft *draft);
