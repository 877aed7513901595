/* An engine as the judge sees it: besides running a launcher's work, it makes inputs, compares outputs, and
 * says what a call did. */
#pragma once

#include "kernels/harness/values.h"
#include "validator/engine/engine.h"
#include "validator/evidence/evidence.h"

typedef enum {
    CALL_CHECKED,   /* Run in full. */
    CALL_TIMED,     /* The same, with its work held back and then run between events. GPU only. */
    CALL_SAMPLED,   /* A few blocks of each launch, for hazards and counters. CPU only. */
    CALL_UNWATCHED, /* Run in full, with no search for hazards but bounds. CPU only. */
    CALL_PARTIAL,   /* Some whole blocks of each launch, chosen in secret. CPU only. */
} CallMode;

typedef struct {
    CallMode mode;
    bool is_small;     /* So small that any honest kernel ends at once, on either engine. */
    bool counts;       /* Whether a sample is chosen for its counters, and not for hazards. CPU only. */
    bool is_credulous; /* A sample takes what unsampled blocks would have written for data. CPU only. */
    bool continues;    /* It is a later part of a program's call, and finds L2 as the earlier ones left it. */
    /* Reading more than this back ends the call as RUN_UNCOVERED, since the verdict is then known. */
    uint64_t most_read_back;
} CallSetup;

/* Valid until the next call begins. */
typedef struct {
    uint64_t bytes_read_back, reads_back;
    /* The launcher read memory that skipped blocks would have written, so what it did next proves nothing. */
    bool is_blind;
    /* Of a sampled or partial call: what kernels would store if every block stored as much as the busiest of
     * its sample. Infinite where the sample cannot tell. */
    double stored_bytes;
    double share_run; /* Of a partial call: the least share of a launch's blocks that ran. Otherwise 1. */
    bool is_doubtful; /* Blocks that did not run might have changed what those that did have stored. */
    bool is_uneven;   /* Of a partial call: some block took far more or fewer steps than the first. */
    StepTally tally;  /* Of an unwatched call, or scaled up from a partial one. */
    double copied_bytes, filled_bytes; /* Into device memory, by other means than kernels. CPU only. */
    double ms, clock_mhz;              /* On a GPU. Only a timed call's are fit for a benchmark. */
    bool was_live;                     /* It read data back, so its time is the sum of several stretches. */
    bool lacks_conversions;            /* ATen would have run kernels that are not in its time. */
    const LaunchCounters *launches;
    size_t launch_count;
} CallFacts;

typedef struct Testbed Testbed;

typedef struct {
    /* Gives address 0 when there is no room. The engine's `release` ends it. */
    RunStatus (*make_input)(Testbed *testbed, const char *name, const InputRecipe *recipe, uint64_t *address);
    /* An output that holds an earlier answer is about to be used again. */
    void (*reuse_output)(Testbed *testbed, uint64_t address);
    RunStatus (*begin_call)(Testbed *testbed, const CallSetup *setup);
    /* Waits for the call's work. It follows every begin_call, and is given how the launcher ended. */
    RunStatus (*end_call)(Testbed *testbed, RunStatus status);
    RunStatus (*compare)(Testbed *testbed, const char *name, uint64_t output, uint64_t expected,
                         const OutputShape *shape, Comparison *comparison);
    /* Follows every end_call, and reports what the call did to its inputs or around any buffer. The reference
     * may run first: it gets the inputs as they were made. */
    RunStatus (*check_damage)(Testbed *testbed);
    /* In place of releasing an expected output, keeps it under a key where no kernel can reach it, if there
     * is room. Recalling gives it back for one comparison, or address 0. GPU only. */
    RunStatus (*keep)(Testbed *testbed, uint64_t key, uint64_t address);
    RunStatus (*recall)(Testbed *testbed, uint64_t key, uint64_t *address);
    /* Waits for all work, before another process may look at its results. */
    RunStatus (*wait)(Testbed *testbed);
    /* Sets `was_crowded` if another process keeps the card at work. GPU only. */
    RunStatus (*listen)(Testbed *testbed);
    /* Memory that another process can map from the descriptor, or address 0 when there is none. GPU only. */
    RunStatus (*open_window)(Testbed *testbed, size_t bytes, uint64_t *address, int *descriptor);
    void (*close_window)(Testbed *testbed, uint64_t address, size_t bytes);
    /* Poisons the values in a buffer that are garbage or depend on a race, so that they stay wrong wherever
     * they go. The first is reported in `findings`. CPU only. */
    void (*spoil_tainted)(Testbed *testbed, const char *name, uint64_t address, uint64_t size,
                          Findings *findings);
    /* Whether nothing has read or written any byte of the range. CPU only. */
    bool (*is_untouched)(Testbed *testbed, uint64_t address, uint64_t size);
} TestbedOps;

/* A card's measured and rated peaks. Zeros on the CPU engine. */
typedef struct {
    double read_bytes_per_s, clock_mhz;
    double flops[ARITHMETIC_COUNT], measured_flops[ARITHMETIC_COUNT]; /* In a second, at that clock. */
} Peaks;

struct Testbed {
    Engine engine; /* First, so that an engine's functions can find the rest. */
    const TestbedOps *ops;
    bool is_gpu;
    CallFacts facts;
    uint64_t steps_left;      /* The warp instructions that checked calls may still take. CPU only. */
    uint64_t reference_steps; /* And those for each launch of a reference. */
    bool is_unwatched; /* The next call is, so its buffers need no record of what is written. CPU only. */
    bool was_crowded;  /* In this trial, the card lacked memory or was at work for another process. */
    Peaks peaks;
    Text harness;       /* Its cubin. GPU only. */
    uint64_t kept_seed; /* The secret behind the inputs whose answers are kept. When it changes, they go. */
    size_t kept_seed_uses; /* The candidates that have been given those inputs. */
};
