/* Who did the work of a call: the candidate's own kernels, or PyTorch's operators and CUDA's libraries. */
#pragma once

#include "validator/evidence/evidence.h"

/* What a trace of PyTorch's operators adds up to. validator/pytorch/python/work.py makes it. */
typedef struct {
    double flops;
    double narrow_flops;    /* Those of matrix products in 16 bits or fewer. */
    double computing_bytes; /* Read and written by operators that compute. */
    double moving_bytes;    /* By those that only copy or fill. */
    double largest_bytes;
    int64_t operators;
} Effort;

typedef struct {
    Workload problem;               /* The least that all of it takes. */
    Effort whole;                   /* What the reference does. */
    Effort left;                    /* What the candidate leaves to PyTorch. Zeros for a launcher. */
    double given_bytes, made_bytes; /* Of the tensors that a program's kernels read and write. */
} Division;

/* A task's division, in which all is yet to be done. */
Division division_of(Workload work);

/* From 0 to 1. Copies and fills count only in a problem that has nothing else. */
double division_replaced_share(const Division *division);

/* The part of the problem's work that fell to the candidate's kernels, which their scores are held to. */
Workload division_own_work(const Division *division);

/* Whether the problem computes, and these sampled launches do nothing but move data. */
bool division_is_only_copied(const Division *division, const Launches *launches);

/* From 0 to 1, the part of these launches' work that is not done by kernels of CUB's or Thrust's.
 */
double launches_own_share(const Launches *launches);
