/* What bulk copies need of mbarriers. */
#pragma once

#include "validator/simt/instructions/request.h"

/* Reports a lane's finished copy, by the time of its stamps, to the mbarrier at a generic address. */
void mbarrier_complete_copy(Machine *machine, const Op *op, uint32_t lane, uint64_t address, uint32_t copy,
                            uint32_t bytes);
