#include "validator/validator.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/json.h"
#include "sandbox/confine.h"
#include "validator/pipeline/validation.h"
#include "validator/pytorch/interpreter.h"
#include "validator/source/unit.h"

#define DEFAULT_TARGET "sm_120a"

enum {
    TASK_CODE_BYTES = 32 << 20,
    READING_BYTES = 8 << 20,
    EXAMINATION_BYTES = 48 << 20,
    MODULE_BYTES = 64 << 20,
    DEFAULT_TARGET_MAJOR = 12
};

/* The probe confines itself like any worker, so a sandbox that will not install stops the service here. */
static bool probe_machine(Validator *validator, EngineChoice engine, Error *error) {
    SCOPED_ARENA(arena);
    SCOPED_ERRAND(probe);
    Message answer;
    errand_start(&probe, &validator->crew, ROLE_PROBE, engine != ENGINE_CPU,
                 (Message){.body = json_object()});
    if (!errand_finish(&probe, &arena, &answer, NULL, error))
        return false;
    validator->machine = answer.body;
    if (engine != ENGINE_CPU)
        validator->cards = cards_new(&validator->crew, validator->machine, error);
    return engine != ENGINE_GPU || validator->cards != NULL || error_prefix(error, "--engine gpu");
}

static bool choose_target(Validator *validator, const char *name, Error *error) {
    const Target *card = validator->cards ? cards_kind(validator->cards) : NULL;
    if (name == NULL && card && card->major == DEFAULT_TARGET_MAJOR)
        name = card->name;
    validator->target = target_find(name ? name : DEFAULT_TARGET);
    if (validator->target)
        return true;
    SCOPED_BUFFER(names);
    for (size_t i = 0; i < target_count(); i++)
        buffer_format(&names, " %s", target_at(i)->name);
    return error_set(error, "unknown target \"%s\"; the targets are%s", name, buffer_text(&names).data);
}

/* A toolkit that cannot compile stops the service here too. */
static bool try_compiler(Validator *validator, Error *error) {
    SCOPED_ARENA(arena);
    SCOPED_ERRAND(errand);
    json_t *body =
        json_pack("{s:o, s:s}", "unit", unit_to_json(&(Unit){0}), "target", validator->target->name);
    errand_start(&errand, &validator->crew, ROLE_TRANSLATE, 0, (Message){.body = body});
    Message answer;
    if (!errand_finish(&errand, &arena, &answer, NULL, error))
        return false;
    snprintf(validator->nvrtc, sizeof validator->nvrtc, "%s", json_get_string(answer.body, "nvrtc", ""));
    json_decref(answer.body);
    return true;
}

/* An interpreter that was named starts at once, so that a wrong name stops the service. */
static bool open_python(Validator *validator, const ValidatorOptions *options, Error *error) {
    SCOPED_ARENA(arena);
    const char *interpreter = find_python(&arena, options->python);
    if (interpreter == NULL)
        return true;
    validator->python =
        python_new(&validator->crew, &validator->toolkit, interpreter, validator->cards, options->jobs);
    bool is_named = options->python && options->python[0] && strcmp(options->python, "auto") != 0;
    return !(is_named || options->starts_python) || python_start(validator->python, error);
}

static bool start(Validator *validator, const ValidatorOptions *options, Error *error) {
    if (!options->only_admits && !confine_has_seccomp())
        return error_set(error, "this kernel has no seccomp filters, and kassay runs nothing without them");
    if (!options->only_admits && !options->accepts_no_landlock && !confine_has_landlock())
        return error_set(
            error,
            "Landlock is not available, so a response could make the compiler print any file of this user. "
            "Use Linux 5.13 or later with Landlock enabled, or accept that with --allow-no-landlock");
    validator->policy = policy_new(options->policy_path, error);
    if (validator->policy == NULL)
        return false;
    validator->catalogue = catalogue_new(options->tasks_directory, error);
    if (options->only_admits)
        return validator->catalogue != NULL && choose_target(validator, options->target, error);
    if (validator->catalogue == NULL || !toolkit_find(options->cuda_root, &validator->toolkit, error))
        return false;
    toolkit_find_cutlass(&validator->toolkit);
    return crew_start_others(&validator->crew, &validator->toolkit, options->tasks_directory, error) &&
           probe_machine(validator, options->engine, error) &&
           choose_target(validator, options->target, error) &&
           crew_start_compilers(&validator->crew, &validator->toolkit, validator->target, error) &&
           try_compiler(validator, error) &&
           (validator->cards == NULL || cards_start(validator->cards, error)) &&
           open_python(validator, options, error);
}

/* Such builds get half of the machine's memory, and half of the jobs. */
static unsigned heavy_build_turns(int jobs) {
    const double bytes_of_build = 6e9;
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return (unsigned)fmax(fmin(bytes / bytes_of_build, jobs) / 2, 1);
}

Validator *validator_new(const ValidatorOptions *options, Error *error) {
    Validator *validator = memory_new(1, sizeof *validator);
    validator->task_code = memo_new(TASK_CODE_BYTES);
    validator->readings = memo_new(READING_BYTES);
    validator->examinations = memo_new(EXAMINATION_BYTES);
    validator->modules = memo_new(MODULE_BYTES);
    sem_init(&validator->heavy_builds, 0, heavy_build_turns(options->jobs));
    if (start(validator, options, error))
        return validator;
    validator_free(validator);
    return NULL;
}

void validator_free(Validator *validator) {
    if (validator == NULL)
        return;
    python_free(validator->python);
    cards_free(validator->cards);
    crew_stop(&validator->crew);
    json_decref(validator->machine);
    catalogue_free(validator->catalogue);
    policy_free(validator->policy);
    memo_free(validator->task_code);
    memo_free(validator->readings);
    memo_free(validator->examinations);
    memo_free(validator->modules);
    free(validator);
}

bool validator_admits(Validator *validator, const json_t *record, Error *error) {
    SCOPED_ARENA(arena);
    return validation_admit(&(Validation){.validator = validator, .arena = &arena, .record = record}, error);
}

bool validator_run(Validator *validator, const json_t *record, unsigned manner, Verdict *verdict,
                   Error *error) {
    SCOPED_ARENA(arena);
    Validation validation = {
        .validator = validator,
        .arena = &arena,
        .record = record,
        .urgent = (manner & RUN_URGENTLY) != 0,
        .findings = {.arena = &arena, .stage = STAGE_SYNTAX},
    };
    *verdict = (Verdict){0};
    if (validator->delegate)
        return validator->delegate(validator->delegate_context, record, manner, verdict, error);
    validation.held = json_array();
    bool validated = validation_admit(&validation, error) && validation_read(&validation, error) &&
                     validation_examine(&validation, (manner & RUN_AFRESH) != 0, error);
    if (validated) {
        verdict->result = validation_result(&validation);
        buffer_append(&verdict->source, json_get_text(json_object_get(validation.reading, "unit"), "source"));
        buffer_append(&verdict->ptx, validation.ptx);
    }
    json_decref(validation.reading);
    json_decref(validation.held);
    return validated;
}

void verdict_free(Verdict *verdict) {
    json_decref(verdict->result);
    buffer_free(&verdict->source);
    buffer_free(&verdict->ptx);
    *verdict = (Verdict){0};
}

void validator_delegate(Validator *validator, RunFunction *run, void *context) {
    validator->delegate = run;
    validator->delegate_context = context;
}

void validator_watch_builds(Validator *validator, LongBuildFunction *note, void *context) {
    validator->long_build = note;
    validator->long_build_context = context;
}

bool validator_ready(Validator *validator) {
    return validator->cards == NULL || cards_ready(validator->cards);
}

json_t *validator_health(Validator *validator) {
    json_t *health =
        json_pack("{s:b, s:s, s:s, s:[], s:i}", "ready", true, "engine", validator->cards ? "gpu" : "cpu",
                  "target", validator->target->name, "devices", "worker_restarts", 0);
    if (validator->delegate)
        return health;
    json_object_set_new(health, "sandbox",
                        json_pack("{s:b, s:b, s:b}", "seccomp", true, "landlock", confine_has_landlock(),
                                  "no_new_privs", true));
    json_object_set_new(health, "toolkit",
                        json_pack("{s:o, s:o}", "nvrtc", json_from_string(validator->nvrtc), "driver",
                                  json_from_string(json_get_string(validator->machine, "driver", NULL))));
    if (validator->python)
        json_object_set_new(health, "pytorch", python_describe(validator->python));
    if (validator->cards)
        cards_describe(validator->cards, health);
    return health;
}

Catalogue *validator_catalogue(Validator *validator) {
    return validator->catalogue;
}

const Policy *validator_policy(const Validator *validator) {
    return validator->policy;
}

const char *validator_target(const Validator *validator) {
    return validator->target->name;
}
