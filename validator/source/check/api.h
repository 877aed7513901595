/* Checks a source against validator/data/api_rules.json. A rule fires only on whole tokens in code that is
 * sure to be compiled, and never on a name that the source declares itself. These rules give early and clear
 * findings; the sandbox, not they, is what keeps a response harmless. */
#pragma once

#include "validator/source/outline/outline.h"
#include "validator/task/target.h"
#include "validator/verdict/findings.h"

void check_api(const Outline *outline, const Target *target, Findings *findings);
