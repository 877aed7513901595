/* The four scores, from what executed: the cases, the launches with their counters, and the assembler's
 * figures. Neither the source's text nor any timing goes in. docs/scores.md gives the model. */
#pragma once

#include <jansson.h>

#include "validator/evidence/evidence.h"
#include "validator/task/target.h"

/* Reads the result's `correct`. Sets its `scores`, but for the total, and its `score_details`. `kernels` are
 * the assembler's figures. */
void scores_measure(json_t *result, const Evidence *evidence, const json_t *kernels, const Target *target);
