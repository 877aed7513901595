#include "validator/simt/watch/read_log.h"

enum {
    LONGEST_LOG = 8192
};

void read_log_flush(Machine *machine) {
    for (size_t i = 0; i < machine->log_count; i++) {
        const LoggedRead *read = &machine->workspace->log[i];
        Horizon horizon = {.barrier_time = read->area->epoch};
        read->area->logged_chunks = 0;
        FOR_EACH_LANE (lane, read->lanes) {
            uint32_t offset = machine->workspace->log_bases[read->bases].of_lane[lane] + read->bias;
            Stamp stamp = {read->stamp.time, read->stamp.tag | lane | tag_of_bytes(offset, read->size)};
            History *history = &read->area->history[offset / WORD_BYTES];
            for (uint32_t word = 0; word * WORD_BYTES < read->size; word++)
                history_add(machine, &history[word].others, stamp, horizon);
        }
    }
    machine->log_count = 0;
}

void read_log_make_room(Machine *machine) {
    Workspace *workspace = machine->workspace;
    if (machine->log_count < workspace->log_capacity)
        return;
    if (workspace->log_capacity >= LONGEST_LOG)
        read_log_flush(machine);
    else
        workspace->log = machine_grow(machine, workspace->log, &workspace->log_capacity, sizeof(LoggedRead));
}

uint32_t read_log_keep_bases(Machine *machine, const uint32_t bases[WARP_LANES]) {
    Workspace *workspace = machine->workspace;
    if (machine->log_count == 0) {
        workspace->log_serial++;
        machine->log_bases_count = 0;
    }
    if (machine->log_bases_count == workspace->log_bases_capacity)
        workspace->log_bases =
            machine_grow(machine, workspace->log_bases, &workspace->log_bases_capacity, sizeof(LoggedBases));
    memcpy(workspace->log_bases[machine->log_bases_count].of_lane, bases, sizeof(LoggedBases));
    return (uint32_t)machine->log_bases_count++;
}

void read_log_add_request(Machine *machine, const Request *request, Stamp stamp) {
    uint32_t offsets[WARP_LANES];
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        offsets[lane] = (uint32_t)(request->bytes[lane] - request->area->bytes);
    read_log_make_room(machine);
    uint32_t bases = read_log_keep_bases(machine, offsets);
    machine->workspace->log[machine->log_count++] =
        (LoggedRead){request->area, bases, 0, stamp, request->lanes, request->size};
    request->area->logged_chunks |= request->chunks;
}
