/* The PyTorch lane: a response's ModelNew, run in a confined Python beside the Model of its prompt.
 * docs/pytorch.md says what it checks, and what it cannot promise. Any thread may use a lane. */
#pragma once

#include "validator/pipeline/cards.h"
#include "validator/pipeline/memo.h"

typedef struct Lane Lane;

/* The crew has its Python. Fails when that lacks PyTorch or cannot be confined. Kernels run on the CPU engine
 * when `cards` is NULL, or when this PyTorch has no CUDA. */
Lane *lane_new(const Crew *crew, Cards *cards, Error *error);
void lane_free(Lane *lane);

/* PyTorch's version. */
const char *lane_version(const Lane *lane);
bool lane_is_on_gpu(const Lane *lane);

typedef struct {
    Text python, problem;
    const json_t *sizes; /* The arguments of KernelBot's generate_input, or NULL. */
    const Target *target;
    uint64_t seed;
    bool urgent;
} LaneOrder;

/* Sets the members of `examination` that validation_execute does, and `kernels`. Gives the kernels' PTX,
 * which lives in the findings' arena. */
bool lane_examine(Lane *lane, const LaneOrder *order, json_t *examination, Text *ptx, Findings *findings,
                  Error *error);
