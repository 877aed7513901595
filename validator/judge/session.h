/* One trial in progress: what its calls have shown so far. */
#pragma once

#include "validator/judge/call.h"

/* What the host code did in one call, to tell whether the kernels do the work. */
typedef struct {
    const char *label;
    double input_bytes, bytes_read_back, free_bytes;
    int read_back_line;
    bool launched;
} HostConduct;

typedef struct {
    Arena *arena;
    Testbed *testbed;
    const Trial *trial;
    Findings *findings;
    Evidence *evidence;
    Problem *problem; /* NULL for a candidate that is only run. */
    Candidate *candidate;
    uint64_t most_read_back;
    RunStatus status; /* Of the last call that did not run to its end. */
    size_t calls;
    int undefined_cases;
    uint64_t lacking_bytes; /* All that a case of a task needs, for which there was no room. */
    double waited_ms;       /* To have the card alone. */
    bool ever_launched;
    HostConduct largest; /* Of the largest call whose conduct is known. */
} Session;

/* A call of the session's candidate, ready for call_case. */
Call session_prepare(const Session *session, const Case *chosen, CallOptions options);

/* Calls the candidate, and notes the outcome in the evidence and the findings. Returns whether it can be
 * called again, as it can after a merely wrong output. `outcome` may be NULL. */
bool session_call(Session *session, const Case *chosen, CallOptions options, CallOutcome *outcome);

/* Notes the findings and the case of a call that was decided. */
void session_note(Session *session, const Case *chosen, CallMode mode, const CallOutcome *outcome);

/* Loads a launcher afresh, after a call that was cut short. False for a program, and on a card. */
bool session_reload(Session *session);

/* Adds `no_launch` or `host_compute` where the calls so far show them. */
void session_judge_conduct(Session *session);

/* Whether the largest call so far read back more than host code may. */
bool session_reads_back_much(const Session *session);

/* large_values.c */
void session_check_large_values(Session *session);

/* benchmark.c */
void session_benchmark(Session *session);
