#include "server/commands/settings.h"

#include <sched.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/json.h"
#include "server/records/input.h"

enum {
    MOST_JOBS = 1024,
    MOST_TASK_MAP_BYTES = 256 << 20
};

const Option validator_settings[] = {
    {"engine", OPTION_CHOICE, "auto|gpu|cpu", "auto", "What runs the kernels", .is_setting = true},
    {"target", OPTION_STRING, "ARCH", NULL, "The GPU to judge for (default: sm_120a, or an SM12x card's own)",
     .is_setting = true},
    {"tasks", OPTION_STRING, "DIR", NULL, "A folder of your own tasks", .is_setting = true},
    {"policy", OPTION_STRING, "FILE", NULL, "JSON that overrides the tier and reward policy",
     .is_setting = true},
    {"cuda", OPTION_STRING, "DIR", NULL, "The CUDA toolkit (default: found)", .is_setting = true},
    {"python", OPTION_STRING, "auto|none|PATH", "auto", "The Python that has PyTorch", .is_setting = true},
    {"allow-no-landlock", OPTION_SWITCH, .help = "Start even where a response could read this user's files",
     .is_setting = true},
    {"jobs", OPTION_INTEGER, "N", NULL, "Records validated at once (default: the usable cores)",
     .is_setting = true},
    {0},
};

const Option broker_settings[] = {
    {"queue", OPTION_STRING, "URL,...", NULL,
     "A fleet's NATS broker: nats://[USER:PASSWORD@]HOST:PORT, or tls://", .is_setting = true},
    {"queue-credentials", OPTION_STRING, "FILE", NULL, "A NATS .creds file", .is_setting = true},
    {"queue-ca", OPTION_STRING, "FILE", NULL, "The PEM authority of the broker's certificate",
     .is_setting = true},
    {"queue-cert", OPTION_STRING, "FILE", NULL, "A PEM certificate to show the broker", .is_setting = true},
    {"queue-key", OPTION_STRING, "FILE", NULL, "That certificate's PEM key", .is_setting = true},
    {0},
};

const Option database_settings[] = {
    {"db", OPTION_STRING, "PATH", NULL, "The SQLite database", .is_setting = true, .is_required = true},
    {0},
};

const Option printer_options[] = {
    {"format", OPTION_CHOICE, "auto|table|jsonl|feedback", "auto", .help = "auto is a table for a terminal"},
    {0},
};

const Option record_options[] = {
    {"encoding", OPTION_STRING, "NAME", .help = "Of files that are not UTF-8, such as windows-1252"},
    {"map", OPTION_STRING, "FIELD=COLUMN",
     .help = "Read a field from another column or a dotted path; repeatable"},
    {"task-map", OPTION_STRING, "FILE",
     .help = "Tasks by prompt: what `kassay check --plan` prints, corrected"},
    {"task", OPTION_STRING, "NAME", .help = "The task of records that name none"},
    {"model", OPTION_STRING, "NAME", .help = "Likewise their model"},
    {"author", OPTION_STRING, "NAME", .help = "Likewise their author"},
    {"run", OPTION_STRING, "NAME", .help = "Likewise their run"},
    {0},
};

const Option filter_options[] = {
    {"where", OPTION_STRING, "NAME=VALUE",
     .help = "A filter of GET /v1/candidates, such as tier=gold; repeatable"},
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
        .python = argument_string(arguments, "python"),
        .accepts_no_landlock = argument_switch(arguments, "allow-no-landlock"),
        .jobs = (int)(jobs < MOST_JOBS ? jobs : MOST_JOBS),
    };
}

BrokerOptions settings_broker_options(const Arguments *arguments) {
    const char *urls = argument_string(arguments, "queue");
    return (BrokerOptions){
        .urls = urls && urls[0] ? urls : NULL,
        .credentials_path = argument_string(arguments, "queue-credentials"),
        .authority_path = argument_string(arguments, "queue-ca"),
        .certificate_path = argument_string(arguments, "queue-cert"),
        .key_path = argument_string(arguments, "queue-key"),
    };
}

/* --target is the validator's own default, and stays out of the records. */
static const char *default_of(const void *arguments, const char *name) {
    return text_is(text_of(name), "target") ? NULL : argument_string(arguments, name);
}

bool settings_shaping(const Arguments *arguments, Shaping *shaping, Error *error) {
    *shaping = (Shaping){0};
    shaping_add_defaults(shaping, default_of, arguments);
    const char *mapping;
    for (size_t i = 0; (mapping = argument_at(arguments, "map", i)); i++)
        if (!shaping_add_mapping(shaping, mapping, error))
            return error_prefix(error, "--map");
    const char *path = argument_string(arguments, "task-map");
    Text text;
    if (path == NULL)
        return true;
    if (!input_read_file(arguments->arena, path, MOST_TASK_MAP_BYTES, &text, error))
        return false;
    if ((shaping->plan = json_parse(text, error)) == NULL)
        return error_prefix(error, "%s", path);
    return json_is_object(shaping->plan) ||
           error_set(error, "%s: expected an object keyed by prompts' hashes", path);
}

bool settings_filter(const Arguments *arguments, Filter *filter, Error *error) {
    *filter = (Filter){.arena = arguments->arena};
    const char *term;
    for (size_t i = 0; (term = argument_at(arguments, "where", i)); i++) {
        Text text = text_of(term);
        size_t equals = text_find(text, 0, "=");
        if (equals == text.size)
            return error_set(error, "--where: \"%s\" is not NAME=VALUE", term);
        if (!filter_add(filter, arena_string(filter->arena, text_slice(text, 0, equals)), term + equals + 1,
                        error))
            return error_prefix(error, "--where");
    }
    return true;
}
