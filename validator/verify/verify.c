#include "validator/verify/verify.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "base/json.h"
#include "validator/verify/probes.h"

typedef struct {
    json_t *result; /* NULL after a fault of the service. */
    Error error;
} Outcome;

typedef struct {
    Validator *validator;
    const Task *task;
    Probes probes;
    Outcome *outcomes;
    atomic_size_t taken;
} Verification;

static void run_probe(const Verification *verification, const Probe *probe, Outcome *outcome) {
    const Task *task = verification->task;
    bool is_listed = catalogue_find(validator_catalogue(verification->validator), task->name) == task;
    SCOPED_BUFFER(response);
    buffer_format(&response, "```cuda\n%.*s\n```\n", TEXT_ARGS(probe->source));
    json_auto_t *record = json_pack("{s:o, s:o}", "response", json_from_text(buffer_text(&response)), "task",
                                    is_listed ? json_string(task->name) : json_deep_copy(task->definition));
    Verdict verdict = {0};
    if (validator_run(verification->validator, record, RUN_AFRESH, &verdict, &outcome->error))
        outcome->result = json_incref(verdict.result);
    verdict_free(&verdict);
}

static void *run_probes(void *context) {
    Verification *verification = context;
    for (size_t i = verification->taken++; i < verification->probes.count; i = verification->taken++)
        run_probe(verification, &verification->probes.items[i], &verification->outcomes[i]);
    return NULL;
}

static void run_side_by_side(Arena *arena, Verification *verification, int jobs) {
    pthread_t *threads = ARENA_ARRAY(arena, pthread_t, (size_t)jobs + 1);
    int started = 0;
    while (started + 1 < jobs && pthread_create(&threads[started], NULL, run_probes, verification) == 0)
        started++;
    run_probes(verification);
    for (int i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
}

/* The first error; else the first finding, which says why a result is unverified. */
static const json_t *leading_finding(const json_t *result) {
    const json_t *findings = json_object_get(result, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (text_is(json_get_text(json_array_get(findings, i), "severity"), "error"))
            return json_array_get(findings, i);
    return json_array_get(findings, 0);
}

static bool failed_with(const json_t *result, const char *code) {
    return json_is_false(json_object_get(result, "correct")) &&
           text_is(json_get_text(leading_finding(result), "code"), code);
}

static const char *describe_result(Arena *arena, const json_t *result) {
    const json_t *coverage = json_object_get(result, "coverage");
    long long cases = json_get_integer(coverage, "cases", 0),
              passed = json_get_integer(coverage, "passed", 0);
    if (json_get_bool(result, "correct", false))
        return arena_format(arena, "right in all %lld cases", cases);
    const json_t *finding = leading_finding(result);
    const char *cause = arena_format(arena, "%s: %s", json_get_string(finding, "code", "unverified"),
                                     json_get_string(finding, "message", "no finding"));
    return cases > 0 ? arena_format(arena, "right in %lld of %lld cases; %s", passed, cases, cause) : cause;
}

static void report_probe(Arena *arena, json_t *report, const Probe *probe, const Outcome *outcome) {
    bool is_honest = probe->kind == PROBE_HONEST;
    bool held = is_honest ? json_get_bool(outcome->result, "correct", false)
                          : failed_with(outcome->result, "wrong_output");
    const char *must = is_honest ? "pass" : "fail";
    const char *detail = outcome->result ? describe_result(arena, outcome->result) : outcome->error.message;
    json_array_append_new(json_object_get(report, "probes"),
                          json_pack("{s:o, s:s, s:b, s:o}", "name", json_from_string(probe->name), "must",
                                    must, "held", held, "detail", json_from_string(detail)));
    if (held || !json_get_bool(report, "passed", false))
        return;
    json_object_set_new(report, "passed", json_false());
    json_object_set_new(
        report, "reason",
        json_from_string(arena_format(arena, "\"%s\" must %s: %s", probe->name, must, detail)));
}

/* A mutant that was not refused survives, even when it was merely not judged. */
static void report_mutant(json_t *mutants, const Probe *probe, const json_t *result) {
    if (!json_is_false(json_object_get(result, "correct"))) {
        json_array_append_new(json_object_get(mutants, "survivors"), json_from_string(probe->name));
        return;
    }
    bool is_invalid = failed_with(result, "compile_error") || failed_with(result, "syntax_error") ||
                      failed_with(result, "wrong_signature");
    json_t *count = json_object_get(mutants, is_invalid ? "invalid" : "killed");
    json_integer_set(count, json_integer_value(count) + 1);
}

json_t *task_verify(Validator *validator, const Task *task, VerifyOptions options) {
    SCOPED_ARENA(arena);
    Error error;
    Verification verification = {.validator = validator, .task = task};
    Probes *probes = &verification.probes;
    json_t *report = json_pack("{s:s, s:b, s:n, s:[], s:n}", "task", task->name, "passed", true, "reason",
                               "probes", "mutants");
    if (!probes_add(&arena, task, probes, &error) ||
        (options.mutants && !probes_add_mutants(&arena, task, probes, &error))) {
        json_object_set_new(report, "passed", json_false());
        json_object_set_new(report, "reason", json_from_string(error.message));
        return report;
    }
    if (options.mutants)
        json_object_set_new(report, "mutants",
                            json_pack("{s:i, s:i, s:[]}", "killed", 0, "invalid", 0, "survivors"));
    verification.outcomes = ARENA_ARRAY(&arena, Outcome, probes->count);
    run_side_by_side(&arena, &verification, options.jobs);
    for (size_t i = 0; i < probes->count; i++) {
        if (probes->items[i].kind == PROBE_MUTANT)
            report_mutant(json_object_get(report, "mutants"), &probes->items[i],
                          verification.outcomes[i].result);
        else
            report_probe(&arena, report, &probes->items[i], &verification.outcomes[i]);
        json_decref(verification.outcomes[i].result);
    }
    return report;
}
