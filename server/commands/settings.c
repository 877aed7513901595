#include "server/commands/settings.h"

#include <sched.h>
#include <stdlib.h>

#include "base/file.h"

enum {
    MOST_JOBS = 1024
};

const Option validator_settings[] = {
    {"engine", OPTION_CHOICE, "auto|gpu|cpu", "auto", "What runs the kernels", .is_setting = true},
    {"target", OPTION_STRING, "ARCH", NULL, "The GPU to judge for (default: sm_120a, or an SM12x card's own)",
     .is_setting = true},
    {"tasks", OPTION_STRING, "DIR", NULL, "A folder of your own tasks", .is_setting = true},
    {"policy", OPTION_STRING, "FILE", NULL, "JSON that overrides the tier and reward policy",
     .is_setting = true},
    {"cuda", OPTION_STRING, "DIR", NULL, "The CUDA toolkit (default: found)", .is_setting = true},
    {"jobs", OPTION_INTEGER, "N", NULL, "Records validated at once (default: the usable cores)",
     .is_setting = true},
    {0},
};

/* A container's CPU quota in whole cores, or 0 when there is none. */
static long quota_cores(void) {
    SCOPED_ARENA(arena);
    Text limit;
    Error ignored;
    if (!file_read(&arena, "/sys/fs/cgroup/cpu.max", 64, &limit, &ignored))
        return 0;
    char *rest;
    long quota_us = strtol(limit.data, &rest, 10);
    long period_us = strtol(rest, NULL, 10);
    return quota_us > 0 && period_us > 0 ? (quota_us + period_us - 1) / period_us : 0;
}

static long usable_cores(void) {
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    long quota = quota_cores();
    return quota > 0 && quota < cores ? quota : cores;
}

ValidatorOptions settings_validator_options(const Arguments *arguments) {
    Text engine = text_of(argument_string(arguments, "engine"));
    int64_t jobs = argument_integer(arguments, "jobs");
    if (jobs == 0)
        jobs = usable_cores();
    return (ValidatorOptions){
        .engine = text_is(engine, "gpu")   ? ENGINE_GPU
                  : text_is(engine, "cpu") ? ENGINE_CPU
                                           : ENGINE_AUTO,
        .target = argument_string(arguments, "target"),
        .tasks_directory = argument_string(arguments, "tasks"),
        .policy_path = argument_string(arguments, "policy"),
        .cuda_root = argument_string(arguments, "cuda"),
        .jobs = (int)(jobs < MOST_JOBS ? jobs : MOST_JOBS),
    };
}
