/* Finds uses across execution spaces, which nvcc refuses and NVRTC cannot see once all code is device code.
 * Each is only a doubt, which nvcc settles, so a false one costs time and no verdict.
 *
 * Tokens show which names are suspect. The draft is then marked so that NVRTC, which resolves macros, scopes
 * and overloads, reports each real use: a suspect declaration becomes deprecated, and a suspect use of a
 * library name becomes undefined. */
#pragma once

#include "validator/compile/diagnostics.h"
#include "validator/compile/draft.h"
#include "validator/verdict/findings.h"

/* False when nothing is suspect, and so there is no need to compile. */
bool spaces_mark_suspects(Draft *draft);

/* Reports the first use that a compile of the marked draft confirms. */
void spaces_report(const Draft *draft, const Diagnostics *diagnostics, Findings *findings);

void spaces_doubt(int line, Findings *findings);
