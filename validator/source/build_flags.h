/* What the flags that a response gives to load_inline ask of the build. */
#pragma once

#include "validator/source/inline_build.h"

/* Sets the unit's options, one word each, and the architecture that PyTorch would build for. */
void read_build_flags(Arena *arena, const InlineRequest *request, const Target *target, InlineBuild *build,
                      Findings *findings);
