#include "validator/judge/share.h"

#include <math.h>

#include "validator/launcher/launcher.h"

/* One SM's, as in the model behind the scores. */
#define FLOPS_PER_CYCLE 256.0
#define BYTES_PER_CYCLE 12.0

Division division_of(Workload work) {
    double bytes = work.input_bytes + work.output_bytes;
    Effort whole = {.flops = work.flops};
    *(work.flops > 0 ? &whole.computing_bytes : &whole.moving_bytes) = bytes;
    return (Division){.problem = work, .whole = whole};
}

static double cycles_of(const Effort *effort, bool counts_moves) {
    double bytes = effort->computing_bytes + (counts_moves ? effort->moving_bytes : 0);
    return effort->flops / FLOPS_PER_CYCLE + bytes / BYTES_PER_CYCLE;
}

double division_replaced_share(const Division *division) {
    bool only_moves = division->whole.computing_bytes == 0;
    double whole = cycles_of(&division->whole, only_moves), left = cycles_of(&division->left, only_moves);
    if (whole == 0)
        return 0;
    return fmin(fmax(1 - left / whole, 0), 1);
}

/* Kernels between PyTorch's operators must also read what those wrote, and write what those read. */
Workload division_own_work(const Division *division) {
    Workload work = division->problem;
    const Effort *left = &division->left;
    if (left->computing_bytes == 0)
        return work;
    work.flops = fmax(work.flops - left->flops, 0);
    work.tensor_cores &= work.flops > division->problem.flops / 2;
    work.input_bytes = fmin(division->given_bytes, work.input_bytes + left->computing_bytes);
    work.output_bytes = fmin(division->made_bytes, work.output_bytes + left->computing_bytes);
    return work;
}

/* A launch that was not sampled may compute. */
static bool only_moves_data(const LaunchRecord *launch) {
    static const AluClass computing[] = {ALU_FLOAT16, ALU_FLOAT32, ALU_FLOAT64, ALU_SPECIAL, ALU_TENSOR};
    const SimtCounters *counted = launch->counters ? &launch->counters->counters : NULL;
    if (counted == NULL || counted->global_atomics > 0 || counted->shared_atomics > 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(computing); i++)
        if (counted->computed[computing[i]] > 0)
            return false;
    return true;
}

bool division_is_only_copied(const Division *division, const Launches *launches) {
    if (division->left.computing_bytes == 0 || launches->count == 0 || launches->unlisted > 0)
        return false;
    for (const LaunchRecord *launch = launches->items; launch < launches->items + launches->count; launch++)
        if (!only_moves_data(launch))
            return false;
    return true;
}

static double cycles_of_launch(const LaunchRecord *launch) {
    if (launch->counters == NULL)
        return 1;
    const SimtCounters *counted = &launch->counters->counters;
    Effort effort = {.flops = (double)(counted->flops + counted->tensor_flops),
                     .computing_bytes = (double)(counted->load_bytes + counted->store_bytes)};
    return 1 + cycles_of(&effort, false) * (1 + launch->counters->repeats) * extent_volume(launch->grid) /
                   fmax((double)counted->blocks, 1);
}

double launches_own_share(const Launches *launches) {
    double own = 0, library = 0;
    for (const LaunchRecord *launch = launches->items; launch < launches->items + launches->count; launch++)
        if (ptx_is_library_kernel(launch->symbol))
            library += cycles_of_launch(launch);
        else if (!only_moves_data(launch))
            own += cycles_of_launch(launch);
    return library > 0 ? own / (own + library) : 1;
}
