/* Decides whose fault a failed compile is. What nvcc would refuse too is the candidate's; what fails only
 * because a stand-in header or NVRTC lacks something is a gap. In doubt, it is a gap. */
#pragma once

#include "validator/compile/diagnostics.h"
#include "validator/compile/draft.h"
#include "validator/compile/headers.h"
#include "validator/verdict/findings.h"

/* Adds at least one finding. False when the diagnostics hold no error, so that there is nothing to report. */
bool blame_errors(const ToolkitHeaders *toolkit, const Draft *draft, const Diagnostics *diagnostics,
                  Findings *findings);

/* "message", then the line of the source that it is about. */
const char *with_source_line(const Draft *draft, int line, const char *message);
