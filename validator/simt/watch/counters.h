/* What a launch would cost a GPU, as far as its instructions and addresses show. */
#pragma once

#include "validator/simt/instructions/request.h"

void count_segment(SimtCounters *counters, const Segment *segment, Lanes lanes);

/* Of a located request. */
void count_request(Machine *machine, const Request *request, bool is_atomic);

/* Each of the 32 offsets is one that a lane in `lanes` uses. */
void count_shared(Machine *machine, const uint32_t *offsets, Lanes lanes, uint32_t size);

void counters_add(SimtCounters *total, const SimtCounters *part);
