/* One trial in progress: what its calls have shown so far. */
#pragma once

#include "validator/judge/call.h"

/* What the host code did in one call, to tell whether the kernels do the work. */
typedef struct {
    const char *sizes;
    double input_bytes, bytes_read_back;
    int read_back_line;
    bool launched;
} HostConduct;

typedef struct {
    Arena *arena;
    const Trial *trial;
    Findings *findings;
    Plan plan;
    Bench bench;
    Launcher *candidate;
    json_t *report;
    RunStatus status; /* Of the last call that did not run to its end. */
    size_t sampled;
    double gpu_ms;
    bool ever_launched;
    HostConduct largest; /* Of the largest call whose conduct is known. */
} Session;

/* Calls the candidate, and notes the outcome in the report and the findings. Returns whether the launcher can
 * be called again, as it can after a merely wrong output. `outcome` may be NULL. */
bool session_call(Session *session, const Case *chosen, CallOptions options, CallOutcome *outcome);

/* Adds `no_launch` or `host_compute` where the calls so far show them. */
void session_judge_conduct(Session *session);

/* Whether the largest call so far read back more than a launcher may. */
bool session_reads_back_much(const Session *session);

/* benchmark.c */
void session_benchmark(Session *session);
