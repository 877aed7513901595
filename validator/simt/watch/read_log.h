/* Most reads of shared memory meet no write before the next barrier. So a read of chunks that nothing has
 * written since the last one waits in a log, which the barrier discards. Only a write to a logged chunk, or
 * another block's turn, moves the log into the words' histories. */
#pragma once

#include "validator/simt/instructions/request.h"

void read_log_flush(Machine *machine);

/* Comes before each addition, and before its bases are kept, since it may empty the log. */
void read_log_make_room(Machine *machine);

/* Gives their index, which holds as long as the workspace's `log_serial` does and the log is not empty. */
uint32_t read_log_keep_bases(Machine *machine, const uint32_t bases[WARP_LANES]);

INLINED bool read_log_takes(const SharedArea *area, uint64_t chunks) {
    return ((area->written_chunks | area->copied_chunks) & chunks) == 0;
}

/* For a located request whose chunks it takes. */
void read_log_add_request(Machine *machine, const Request *request, Stamp stamp);
