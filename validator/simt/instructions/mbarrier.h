/* What bulk copies need of mbarriers. */
#pragma once

#include "validator/simt/instructions/request.h"

/* Opens and locates a request for the running lanes' mbarriers, whose addresses are an input of the op. */
void mbarrier_locate(Machine *machine, Request *request, const Op *op, size_t input, int64_t offset);

/* Reports a finished copy, by the time of its stamps, to a lane's mbarrier. */
void mbarrier_complete_copy(Machine *machine, Request *request, uint32_t lane, uint32_t copy, uint32_t bytes);
