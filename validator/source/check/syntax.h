/* The faults that tokens alone prove: `truncated` and `syntax_error`. Whatever an #if or a macro could excuse
 * is left to the compiler. */
#pragma once

#include "validator/source/outline/code.h"
#include "validator/verdict/findings.h"

/* Whether the code stops inside a bracket, a comment or a declaration. */
bool syntax_is_unfinished(const Code *code);

/* `ends_response` says that nothing follows the code in the response, not even a closing fence. */
void check_syntax(const Code *code, bool ends_response, Findings *findings);

void report_truncated(Findings *findings, int line, const char *where);
