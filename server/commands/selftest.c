/* `kassay selftest`: the bundled labelled responses, on this machine's own engines. Those in
 * validator/data/selftest/ are about what differs between machines. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/assets.h"
#include "base/clock.h"
#include "base/json.h"
#include "server/commands/commands.h"
#include "server/commands/settings.h"
#include "validator/task/family.h"

typedef struct {
    Validator *validator;
    const json_t *card; /* Its entry in the health, or NULL. */
    json_t **cases;
    size_t count;
    atomic_size_t taken, passed, failed, skipped;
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

/* Cheats among the labelled responses may have one. */
static bool has_impossible_time(const json_t *result, const json_t *label) {
    const json_t *findings = json_object_get(result, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (text_is(json_get_text(json_array_get(findings, i), "code"), "impossible_timing"))
            return json_get_bool(label, "correct", false);
    return false;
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
        has_finding(verdict.result, json_object_get(label, "codes")) &&
        !has_impossible_time(verdict.result, label);
    error_format(error, "%s\n  kassay said: %s", json_get_string(label, "why", ""),
                 json_get_string(verdict.result, "feedback", ""));
    verdict_free(&verdict);
    return is_right;
}

/* `needs` names an engine, or something that is true of the card. */
static bool applies(const Selftest *test, const json_t *labelled) {
    const char *needs = json_get_string(json_object_get(labelled, "expect"), "needs", "any");
    if (strcmp(needs, "any") == 0 || strcmp(needs, "cpu") == 0)
        return true;
    return strcmp(needs, "gpu") == 0 ? test->card != NULL : json_get_bool(test->card, needs, false);
}

static size_t count_applying(const Selftest *test) {
    size_t count = 0;
    for (size_t i = 0; i < test->count; i++)
        count += applies(test, test->cases[i]);
    return count;
}

static void *work(void *context) {
    Selftest *test = context;
    for (size_t index; (index = test->taken++) < test->count;) {
        const json_t *labelled = test->cases[index];
        Error error;
        bool is_skipped = !applies(test, labelled);
        if (is_skipped || agrees(test->validator, labelled, &is_skipped, &error) || is_skipped) {
            test->skipped += is_skipped;
            test->passed += !is_skipped;
            continue;
        }
        test->failed++;
        printf("%s: %s\n", json_get_string(labelled, "id", ""), error.message);
    }
    return NULL;
}

/* On SM12x mma.sync reaches the full rate, so a measurement far below the rating means that one is wrong. */
static void check_rates(Selftest *test) {
    const double least_share = 0.8;
    bool is_sm12x = text_starts_with(json_get_text(test->card, "arch"), "sm_12");
    const char *type;
    json_t *measured;
    json_object_foreach(json_object_get(test->card, "measured_tflops"), type, measured) {
        double peak = json_get_double(json_object_get(test->card, "peak_tflops"), type, 0);
        bool is_low = is_sm12x && json_number_value(measured) < least_share * peak;
        printf("  %-8s measured %7.1f TFLOPS, and %7.1f is taken as the peak%s\n", type,
               json_number_value(measured), peak, is_low ? ": too far apart" : "");
        test->failed += is_low;
    }
}

static void describe_card(Selftest *test) {
    const json_t *card = test->card;
    printf("The %s reads %.0f GB/s, and has %.0f GiB of memory%s and %.0f GiB of addresses for buffers.%s\n",
           json_get_string(card, "name", "GPU"), json_get_double(card, "gb_per_s", 0),
           json_get_double(card, "memory_bytes", 0) / (1 << 30),
           json_get_bool(card, "shares_host_memory", false) ? " from the host" : "",
           json_get_double(card, "address_bytes", 0) / (1 << 30),
           json_get_bool(card, "has_watchdog", false) ? " It has a watchdog." : "");
    check_rates(test);
}

/* Those about the machine go first, since they take longest. */
static bool load_cases(Selftest *test, Arena *arena, Error *error) {
    json_auto_t *of_machine = asset_json("validator/data/selftest/cases.json");
    for (size_t i = 0; i < json_array_size(of_machine); i++) {
        json_t *labelled = *ARENA_PUSH(arena, test->cases, test->count) =
            json_incref(json_array_get(of_machine, i));
        Text source;
        if (!family_expand(arena, asset_text(json_get_string(labelled, "file", "")), &source, error))
            return false;
        json_object_set_new(labelled, "response", json_from_text(source));
    }
    Text rest = asset_text("tests/data/labelled.jsonl");
    for (Text line; text_next_line(&rest, &line);)
        *ARENA_PUSH(arena, test->cases, test->count) = json_parse(line, error);
    return true;
}

static void free_cases(Selftest *test) {
    for (size_t i = 0; i < test->count; i++)
        json_decref(test->cases[i]);
}

static int run(const Arguments *arguments, Error *error) {
    Arena *arena = arguments->arena;
    ValidatorOptions options = settings_validator_options(arguments);
    Selftest test = {0};
    test.validator = load_cases(&test, arena, error) ? validator_new(&options, error) : NULL;
    if (test.validator == NULL) {
        free_cases(&test);
        return EXIT_FAILURE;
    }
    json_auto_t *health = validator_health(test.validator);
    test.card = json_array_get(json_object_get(health, "devices"), 0);
    if (test.card)
        describe_card(&test);
    printf("Judging the %zu of %zu labelled responses that suit %s\n", count_applying(&test), test.count,
           test.card ? "this card" : "the CPU engine");
    fflush(stdout);

    double start_ms = clock_ms();
    pthread_t *threads = ARENA_ARRAY(arena, pthread_t, options.jobs);
    int started = 0;
    while (started < options.jobs - 1 && pthread_create(&threads[started], NULL, work, &test) == 0)
        started++;
    work(&test);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    printf("%zu passed, %zu failed, %zu skipped, in %.1f s\n", (size_t)test.passed, (size_t)test.failed,
           (size_t)test.skipped, (clock_ms() - start_ms) / 1e3);

    free_cases(&test);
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
