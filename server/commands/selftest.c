/* `kassay selftest`: the bundled labelled responses, on this machine's own engines. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/assets.h"
#include "base/clock.h"
#include "base/json.h"
#include "server/commands/commands.h"
#include "server/commands/settings.h"

typedef struct {
    Validator *validator;
    bool has_gpu;
    json_t **cases;
    size_t count;
    atomic_size_t taken, passed, failed;
} Selftest;

static bool has_finding(const json_t *result, const json_t *codes) {
    const json_t *findings = json_object_get(result, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        bool counts =
            text_is(json_get_text(finding, "severity"), "error") || json_object_get(finding, "reason");
        for (size_t j = 0; counts && j < json_array_size(codes); j++)
            if (json_equal(json_array_get(codes, j), json_object_get(finding, "code")))
                return true;
    }
    return json_array_size(codes) == 0;
}

static bool agrees(Validator *validator, const json_t *labelled, bool *is_skipped, Error *error) {
    const json_t *label = json_object_get(labelled, "expect");
    /* The labels are for this target: two of the faults are no faults on a card with more shared memory. */
    const char *target = text_starts_with(text_of(validator_target(validator)), "sm_12") ? NULL : "sm_120a";
    json_auto_t *record = json_pack("{s:O, s:O, s:s*}", "task", json_object_get(labelled, "task"), "response",
                                    json_object_get(labelled, "response"), "target", target);
    Verdict verdict;
    if (!validator_run(validator, record, RUN_AFRESH, &verdict, error))
        return false;
    *is_skipped = text_is(json_get_text(verdict.result, "unverified_reason"), "needs_python");
    bool is_right =
        json_equal(json_object_get(verdict.result, "correct"), json_object_get(label, "correct")) &&
        has_finding(verdict.result, json_object_get(label, "codes"));
    error_format(error, "%s\n  kassay said: %s", json_get_string(label, "why", ""),
                 json_get_string(verdict.result, "feedback", ""));
    verdict_free(&verdict);
    return is_right;
}

static void *work(void *context) {
    Selftest *test = context;
    for (size_t index; (index = test->taken++) < test->count;) {
        const json_t *labelled = test->cases[index];
        Error error;
        if (!test->has_gpu && text_is(json_get_text(json_object_get(labelled, "expect"), "needs"), "gpu"))
            continue;
        bool is_skipped = false;
        if (agrees(test->validator, labelled, &is_skipped, &error) || is_skipped) {
            test->passed += !is_skipped;
            continue;
        }
        test->failed++;
        printf("%s: %s\n", json_get_string(labelled, "id", ""), error.message);
    }
    return NULL;
}

static void describe_engine(Selftest *test) {
    json_auto_t *health = validator_health(test->validator);
    const json_t *card = json_array_get(json_object_get(health, "devices"), 0);
    test->has_gpu = card != NULL;
    printf("Judging %zu labelled responses on the %s\n", test->count,
           card ? json_get_string(card, "name", "GPU") : "CPU engine; those that need a GPU are skipped");
    fflush(stdout);
}

static int run(const Arguments *arguments, Error *error) {
    Arena *arena = arguments->arena;
    ValidatorOptions options = settings_validator_options(arguments);
    Selftest test = {.validator = validator_new(&options, error)};
    if (test.validator == NULL)
        return EXIT_FAILURE;
    Text rest = asset_text("tests/data/labelled.jsonl");
    for (Text line; text_next_line(&rest, &line);)
        *ARENA_PUSH(arena, test.cases, test.count) = json_parse(line, error);
    describe_engine(&test);

    double start_ms = clock_ms();
    pthread_t *threads = ARENA_ARRAY(arena, pthread_t, options.jobs);
    int started = 0;
    while (started < options.jobs - 1 && pthread_create(&threads[started], NULL, work, &test) == 0)
        started++;
    work(&test);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    printf("%zu passed, %zu failed, %zu skipped, in %.1f s\n", (size_t)test.passed, (size_t)test.failed,
           test.count - test.passed - test.failed, (clock_ms() - start_ms) / 1e3);

    for (size_t i = 0; i < test.count; i++)
        json_decref(test.cases[i]);
    validator_free(test.validator);
    return test.failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command selftest_command = {
    .name = "selftest",
    .summary = "Check this machine's verdicts against bundled labelled responses",
    .examples = "kassay selftest\nkassay selftest --engine gpu\n",
    .options = {validator_settings},
    .run = run,
};
