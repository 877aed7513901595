/* Turns the log of an nvcc that failed into findings. */
#pragma once

#include "validator/compile/draft.h"
#include "validator/compile/toolkit.h"
#include "validator/source/unit.h"
#include "validator/verdict/findings.h"

/* An error that may come from the stand-ins for PyTorch's headers. Only the real ones can settle it. */
typedef struct {
    bool is_raised;
    const char *name; /* When not NULL, the error stands if the real headers lack this word. */
} Doubt;

/* Adds nothing when the log holds no error. */
Doubt report_refusal(const Draft *draft, const Unit *unit, const Toolkit *toolkit, Text log,
                     Findings *findings);
