/* The judge: calls a candidate on many cases on one engine, holds each output against the task's reference,
 * and times it. Only workers call this. docs/judging.md gives the method. */
#pragma once

#include "validator/engine/testbed.h"
#include "validator/launcher/launcher.h"
#include "validator/task/task.h"

typedef enum {
    JUDGE_SMALL = 1 << 0,     /* The cases that the CPU engine can run in full. */
    JUDGE_REPEATS = 1 << 1,   /* One size again and again, for cached answers. */
    JUDGE_LARGE = 1 << 2,     /* In full on a GPU, and sampled on the CPU. */
    JUDGE_BENCHMARK = 1 << 3, /* GPU only. */
    JUDGE_PROFILE = 1 << 4,   /* Sampled blocks at the benchmark size, with counters. CPU only. */
} JudgePart;

typedef struct {
    const Task *task; /* NULL for a whole program, which is run once for its faults. */
    Sizes pinned;     /* 0 for a size that is free. */
    uint64_t seed;
    unsigned parts; /* A set of JudgePart. */
    bool decides;   /* Whether this engine is the last to see the candidate. */
    LauncherProgram candidate, reference;
    LauncherProgram baseline; /* Timed when it has host_ptx and baseline_ms is 0. */
    double baseline_ms;
} Trial;

/* NULL for a fault of ours. Otherwise what was seen, which is about the candidate only when `findings`
 * agrees:
 *
 *   cases      as in a result, each with `credit` from 0 to 1
 *   planned    how many cases were to be run in full
 *   sampled    how many were sampled
 *   launches   as in a result, when the benchmark size was called; with `complete` beside any `counters`
 *   work       `flops`, `input_bytes` and `output_bytes` that the task needs at the benchmark size
 *   gpu_ms     the time of all the candidate's own work on the card
 *   benchmark  as in a result, and `benchmark_ms` for how long that stage took */
json_t *judge(Testbed *testbed, const Trial *trial, Findings *findings, Error *error);
