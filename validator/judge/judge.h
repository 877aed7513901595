/* The judge: calls a candidate on a problem's cases, on one engine, compares every output, and times it.
 *
 *     Problem (a task, or a PyTorch problem)  x  Candidate (a launcher, or a Python program)  ->  Evidence
 *
 * The judge alone owns the plan, the buffers that kernels touch, the comparison and the clock around kernels.
 * A candidate never sees an expected value. Only workers call this, and docs/judging.md gives the method. */
#pragma once

#include "validator/engine/testbed.h"
#include "validator/judge/python/messages.h"
#include "validator/launcher/launcher.h"
#include "validator/task/task.h"

typedef enum {
    JUDGE_SMALL = 1 << 0,     /* The cases that the CPU engine can run in full. */
    JUDGE_REPEATS = 1 << 1,   /* One size again and again, for cached answers. */
    JUDGE_LARGE = 1 << 2,     /* In full on a GPU, and sampled on the CPU. */
    JUDGE_BENCHMARK = 1 << 3, /* GPU only. */
    JUDGE_PROFILE = 1 << 4,   /* Sampled blocks at the timed size, with counters. CPU only. */
    JUDGE_IDLE = 1 << 5,      /* Whether a program is just as right without its kernels. */
    JUDGE_VALUES = 1 << 6,    /* A task's values at the timed size and at the limits. CPU only. */
    JUDGE_CHECKS = JUDGE_SMALL | JUDGE_REPEATS | JUDGE_LARGE,
} JudgePart;

enum {
    VALUE_SHARDS = 2
};

typedef struct {
    /* The problem. Without either, the candidate is run once, for its faults. */
    const Task *task;
    Posing *posing;
    Sizes pinned; /* Of a task; 0 for a size that is free. */
    LauncherProgram reference;
    LauncherProgram baseline; /* Timed when it has host_ptx and baseline_ms is 0. */
    double baseline_ms;

    /* The candidate: a launcher, a program, or a program around a launcher. Its target is always set. */
    LauncherProgram candidate;
    ProgramSource *program;

    uint64_t seed;
    uint32_t parts;    /* A set of JudgePart. */
    uint32_t shard;    /* Which part of JUDGE_VALUES, below VALUE_SHARDS. */
    bool decides;      /* Whether this engine is the last to see the candidate. */
    bool shares_card;  /* With other trials, until the judge asks the server to have it alone. */
    bool is_hollow;    /* Python's tensors have no elements, so the trial can only be a profile. */
    bool is_credulous; /* As in CallSetup, for a program's samples. */
    uint64_t
        steps; /* The CPU engine's budget: for all of a task's cases, or for each of a PyTorch problem's. */
    int server_socket, problem_socket, program_socket;
} Trial;

/* False for a fault of ours. The evidence lives in the findings' arena. */
bool judge(Testbed *testbed, const Trial *trial, Evidence *evidence, Findings *findings, Error *error);
