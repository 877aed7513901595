/* What a launch would cost a GPU, as far as its instructions and addresses show. */
#pragma once

#include "validator/simt/instructions/request.h"

void count_segment(SimtCounters *counters, const Segment *segment, Lanes lanes);

/* Of a located request. */
void count_request(Machine *machine, const Request *request, bool is_atomic);

/* The offsets of idle lanes should repeat a running one, or each request looks new. */
BankPattern bank_pattern(Machine *machine, const uint32_t *offsets, Lanes lanes, uint32_t size);

INLINED void count_shared(SimtCounters *counters, BankPattern pattern, Lanes lanes, uint32_t size) {
    counters->shared_requests++;
    counters->shared_bytes += lane_count(lanes) * size;
    counters->shared_wavefronts += pattern.wavefronts;
    counters->needed_shared_wavefronts += pattern.needed;
}

void counters_add(SimtCounters *total, const SimtCounters *part);
