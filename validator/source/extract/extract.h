/* Finds the code in a response: the last version of it, and nothing of the reasoning, prose and shell
 * commands around it. docs/responses.md lists the forms. */
#pragma once

#include "base/arena.h"
#include "validator/verdict/findings.h"

typedef struct {
    Text source; /* C++ or CUDA from blocks of their own. */
    Text python; /* Python that holds the CUDA in strings, that builds `source`, or that has kernels of its
                  * own.
                  */
    Text usage;  /* Statements that show a launch. */
    const char *language;
    const char *chosen;
    bool ends_response; /* The code may have been cut off. */
} Extraction;

/* With neither source nor Python, a finding says why. */
Extraction extract_code(Arena *arena, Text response, Findings *findings);
