/* Tells waiting from working, so that a spinning thread lets the others run, and proves that a run is endless
 * when it comes back to an earlier state. Nothing here looks at the real clock. */
#include "validator/simt/run/machine.h"
#include "validator/simt/watch/report.h"

/* About five seconds of a GPU's clock. */
#define LONGEST_WAIT_CYCLES UINT64_C(10000000000)

enum {
    LAPS_IN_A_SLICE = 1024,
    PASSES_BETWEEN_CHECKS = 4,
    PASSES_BEFORE_SKIPPING = 64,
};

static uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ (hash >> 29);
}

void note_poll(Machine *machine, uint64_t address, uint64_t value) {
    Spin *spin = &machine->warp->spin;
    spin->polled = mix(mix(spin->polled, address), value) | 1;
    spin->polled_global |= window_of(address) == DEVICE_WINDOW;
}

/* A warp spins when a lap polls what the last one did and changes nothing. One that polls in a more involved
 * way is found out when its slice ends. */
LapVerdict end_lap(Machine *machine) {
    Spin *spin = &machine->warp->spin;
    bool is_spinning = false;
    if (spin->polled != 0) {
        is_spinning = spin->polled == spin->polled_before && spin->changes_before == machine->changes;
        spin->polled_before = spin->polled;
        spin->changes_before = machine->changes;
        spin->polled = 0;
        spin->polled_in_slice = true;
    }
    bool ends_slice = ++spin->laps % LAPS_IN_A_SLICE == 0;
    if (!is_spinning && !ends_slice)
        return LAP_GO_ON;
    const Segment *segment = machine->segment;
    machine->lap_line = segment->last ? segment->last->line : segment->ops->line;
    machine->turn_is_over |= ends_slice || spin->polled_global || machine->cluster_blocks > 1;
    machine->awaits_others |= spin->polled_global;
    LapVerdict verdict = spin->polled_in_slice ? LAP_DEFER : LAP_END_TURN;
    spin->polled_global = spin->polled_in_slice = false;
    return verdict;
}

static uint64_t hash_path(const Path *path, int width) {
    uint64_t hash =
        mix(mix((uint64_t)(path->segment - path->frame->code->segments), path->lanes), path->state);
    for (const Frame *frame = path->frame; frame; frame = frame->caller) {
        hash = mix(mix(hash, frame->code->function->index), frame->stack_end);
        if (frame->caller)
            hash = mix(hash, frame->call_site->rank);
        for (size_t row = 0; row < frame->code->frame_rows; row++)
            for (int lane = 0; lane < width; lane++)
                hash = mix(hash, frame->rows[row].u64[lane]);
    }
    return hash;
}

static uint64_t hash_state(const Machine *machine, const Block *blocks) {
    uint64_t hash = 0;
    for (const Block *block = blocks; block; block = block->next) {
        FOR_EACH_LANE (index, block->live_warps) {
            const Warp *warp = block->warps[index];
            uint64_t paths = warp->is_at_barrier;
            for (size_t i = 0; i < warp->path_count; i++)
                paths += hash_path(&warp->paths[i], machine->width);
            hash = mix(hash, paths);
        }
    }
    return hash;
}

/* Threads that only watch the clock see it run ever faster, so a short delay ends soon and a long one is
 * known for what it is. */
static bool outwaits_clock(Machine *machine, Stall *stall) {
    uint64_t skip = stall->idle_passes > PASSES_BEFORE_SKIPPING ? stall->skipped_cycles / 16 + 1024 : 0;
    stall->skipped_cycles += skip;
    machine->skipped_cycles += skip;
    return stall->skipped_cycles > LONGEST_WAIT_CYCLES;
}

bool is_endless(Machine *machine, Stall *stall, const Block *blocks) {
    bool read_clock = machine->read_clock;
    machine->read_clock = false;
    if (stall->changes != machine->changes) {
        *stall = (Stall){.changes = machine->changes};
        return false;
    }
    stall->idle_passes++;
    if (read_clock)
        return outwaits_clock(machine, stall);
    if (stall->idle_passes % PASSES_BETWEEN_CHECKS != 0)
        return false;
    uint64_t state = hash_state(machine, blocks);
    if (stall->next_save != 0 && state == stall->state)
        return true;
    if (stall->idle_passes >= stall->next_save) {
        stall->state = state;
        stall->next_save = 2 * stall->idle_passes;
    }
    return false;
}

void fail_endless(Machine *machine, const Stall *stall) {
    const char *who = machine->host ? "The launcher" : name_kernel(machine);
    const char *hint = "Check that each lap of the loop brings its exit condition closer.";
    const char *what = "repeats a loop that changes nothing, and will never leave it";
    if (machine->awaits_others && machine->has_waiting_blocks && machine->launch->resident_blocks != 0) {
        findings_error(
            machine->findings, "timeout", machine->lap_line,
            "Launch no more blocks than cudaOccupancyMaxActiveBlocksPerMultiprocessor times the SM "
            "count, or synchronise the grid with a second launch.",
            "%s waits for blocks that cannot start: the target holds %u at once, and all of those wait.", who,
            machine->launch->resident_blocks);
        machine_halt(machine, SIMT_ENDLESS);
    }
    if (machine->awaits_others) {
        hint = "Check the count or the flag that it waits for. Blocks can wait for each other only if all of "
               "them "
               "are resident at once; a second kernel launch is the safe way to synchronise a grid.";
        what = "waits in a loop for a value that no running thread will write";
    } else if (machine->awaits_mbarrier) {
        hint = "Check the mbarrier's count against its arrivals, expect_tx against the bytes that are "
               "copied, and the "
               "parity of each wait.";
        what = "waits on an mbarrier for a phase that will never complete";
    } else if (stall->skipped_cycles > LONGEST_WAIT_CYCLES) {
        what = "spins on the clock for more than five seconds";
    }
    findings_error(machine->findings, "timeout", machine->lap_line, hint, "%s %s.", who, what);
    machine_halt(machine, SIMT_ENDLESS);
}
