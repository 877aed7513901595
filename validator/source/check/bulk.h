/* Refuses at once what a compiler would choke on only after a long time: brackets that nest without end, and
 * macros that multiply. What slips past this meets the compiler's own limits
 * (validator/workers/exhaustion.h). */
#pragma once

#include "validator/source/outline/code.h"
#include "validator/verdict/findings.h"

void check_bulk(const Code *code, Findings *findings);
