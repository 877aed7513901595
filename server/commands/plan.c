#include "server/commands/plan.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "validator/source/recognise.h"

enum {
    EXCERPT_BYTES = 100
};

typedef struct {
    const char *hash;
    json_t *step;
} Step;

/* The prompts of one data set tend to start alike, so the end is shown too. */
static json_t *excerpt(Text prompt) {
    if (prompt.size <= 3 * EXCERPT_BYTES)
        return json_from_text(prompt);
    size_t tail = text_cut(prompt, prompt.size - 2 * EXCERPT_BYTES).size;
    return json_sprintf("%.*s … %.*s", TEXT_ARGS(text_cut(prompt, EXCERPT_BYTES)),
                        TEXT_ARGS(text_slice(prompt, tail, prompt.size)));
}

static json_t *new_step(Catalogue *catalogue, const json_t *record) {
    SCOPED_ARENA(arena);
    Text prompt = json_get_text(record, "prompt");
    TaskGuess guess = guess_task(&arena, catalogue, prompt);
    return json_pack("{si ss? ss? so}", "count", 0, "task", guess.task ? guess.task->name : NULL, "found_by",
                     guess.task ? guess.found_by : NULL, "prompt", excerpt(prompt));
}

static void count_record(json_t *plan, Catalogue *catalogue, const Record *record) {
    if (record->prompt.hex[0] == '\0' || record_has_problem(record->fields))
        return;
    if (json_object_get(plan, record->prompt.hex) == NULL)
        json_object_set_new(plan, record->prompt.hex, new_step(catalogue, record->fields));
    json_t *count = json_object_get(json_object_get(plan, record->prompt.hex), "count");
    json_integer_set(count, json_integer_value(count) + 1);
}

static int compare_steps(const void *left_pointer, const void *right_pointer) {
    const Step *left = left_pointer, *right = right_pointer;
    int64_t difference = json_get_integer(right->step, "count", 0) - json_get_integer(left->step, "count", 0);
    return difference ? (difference > 0) - (difference < 0) : strcmp(left->hash, right->hash);
}

static void print_sorted(json_t *plan) {
    SCOPED_ARENA(arena);
    Step *steps = ARENA_ARRAY(&arena, Step, json_object_size(plan) + 1);
    size_t count = 0;
    const char *hash;
    json_t *step;
    json_object_foreach(plan, hash, step) {
        steps[count++] = (Step){hash, step};
    }
    qsort(steps, count, sizeof *steps, compare_steps);
    json_auto_t *sorted = json_object();
    for (size_t i = 0; i < count; i++)
        json_object_set(sorted, steps[i].hash, steps[i].step);
    json_dumpf(sorted, stdout, JSON_INDENT(2));
    putchar('\n');
}

bool print_plan(RecordReader *reader, const char *tasks_directory, Error *error) {
    Catalogue *catalogue = catalogue_new(tasks_directory, error);
    if (catalogue == NULL)
        return false;
    json_auto_t *plan = json_object();
    int64_t invalid_count = 0;
    for (Entry entry = {0}; reader_next(reader, &entry); entry_free(&entry)) {
        if (entry.record_count == 0 && invalid_count++ == 0)
            error_format(error, "line %" PRId64 ": %s", entry.line, entry.problem.message);
        for (size_t i = 0; i < entry.record_count; i++)
            count_record(plan, catalogue, &entry.records[i]);
    }
    catalogue_free(catalogue);
    print_sorted(plan);
    return invalid_count == 0 ||
           error_prefix(error, "%" PRId64 " records were left out; the first", invalid_count);
}
