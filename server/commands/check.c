/* `kassay check`: JSON Lines in, results out in the same order. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/json.h"
#include "server/commands/commands.h"
#include "server/commands/settings.h"

typedef struct {
    Validator *validator;
    Text *lines;
    size_t count, taken, printed;
    json_t **results;
    bool failed;
    pthread_mutex_t lock;
} Check;

static json_t *judge(Check *check, Text line) {
    Error error;
    Verdict verdict = {0};
    json_auto_t *record = json_parse(line, &error);
    if (record == NULL || !validator_admits(check->validator, record, &error))
        return json_pack("{ss so}", "status", "invalid", "error", json_from_string(error.message));
    json_t *result = json_pack("{sO? ss}", "record_id", json_object_get(record, "id"), "status", "done");
    if (validator_run(check->validator, record, false, &verdict, &error))
        json_object_update(result, verdict.result);
    else
        json_object_update_new(
            result, json_pack("{ss so}", "status", "error", "error", json_from_string(error.message)));
    verdict_free(&verdict);
    return result;
}

static void *work(void *context) {
    Check *check = context;
    pthread_mutex_lock(&check->lock);
    while (check->taken < check->count) {
        size_t index = check->taken++;
        pthread_mutex_unlock(&check->lock);
        json_t *result = judge(check, check->lines[index]);
        pthread_mutex_lock(&check->lock);
        check->results[index] = result;
        while (check->printed < check->count && check->results[check->printed]) {
            json_auto_t *next = check->results[check->printed++];
            check->failed |= !text_is(json_get_text(next, "status"), "done");
            SCOPED_BUFFER(line);
            json_append(&line, next);
            puts(line.data);
            fflush(stdout);
        }
    }
    pthread_mutex_unlock(&check->lock);
    return NULL;
}

static int run(const Arguments *arguments, Error *error) {
    Arena *arena = arguments->arena;
    Check check = {.lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i == 0 || i < arguments->operand_count; i++) {
        Text rest, line;
        if (!file_read(arena, arguments->operand_count ? arguments->operands[i] : "/dev/stdin", 1U << 30,
                       &rest, error))
            return EXIT_FAILURE;
        while (text_next_line(&rest, &line))
            if (text_trim(line).size > 0)
                *ARENA_PUSH(arena, check.lines, check.count) = line;
    }
    ValidatorOptions options = settings_validator_options(arguments);
    if ((check.validator = validator_new(&options, error)) == NULL)
        return EXIT_FAILURE;
    check.results = ARENA_ARRAY(arena, json_t *, check.count);
    pthread_t *threads = ARENA_ARRAY(arena, pthread_t, options.jobs);
    for (int i = 0; i < options.jobs; i++)
        pthread_create(&threads[i], NULL, work, &check);
    for (int i = 0; i < options.jobs; i++)
        pthread_join(threads[i], NULL);
    validator_free(check.validator);
    return check.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

const Command check_command = {
    .name = "check",
    .summary = "Validate records, with no server",
    .operands = "[FILE...]",
    .examples = "kassay check responses.jsonl\n",
    .options = {validator_settings},
    .run = run,
};
