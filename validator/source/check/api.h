/* Checks a source against validator/data/api_rules.json. A rule fires only on whole tokens in code that is
 * sure to be compiled, and never on a name that the source declares itself. These rules give early and clear
 * findings; the sandbox, not they, is what keeps a response harmless.
 *
 *   code        the finding's; `unsupported` is for a library
 *   names       identifiers; "cublas*" stands for every name whose first word is cublas
 *   match       call, name, namespace, template, instruction (inline PTX), or reserved (even the source's
 * own) within      the namespace that must qualify the name needs       the target's feature that makes it
 * legal says, hint  the message after the name, and the fix */
#pragma once

#include "validator/source/outline/outline.h"
#include "validator/task/target.h"
#include "validator/verdict/findings.h"

void check_api(const Outline *outline, const Target *target, Findings *findings);
