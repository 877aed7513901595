/* From a record to a reading of its response. */
#include "validator/pipeline/validation.h"

#include "base/clock.h"
#include "base/json.h"
#include "validator/compile/defines.h"
#include "validator/source/extract/answer.h"

enum {
    MOST_RESPONSE_BYTES = 8 << 20,
    LONGEST_QUOTED_NAME = 80
};

/* Writers of tables put null or nothing in the columns that they do not use. */
static const json_t *given(const json_t *record, const char *key) {
    const json_t *value = json_object_get(record, key);
    return json_is_null(value) || (json_is_string(value) && json_string_length(value) == 0) ? NULL : value;
}

static Text quoted(const json_t *string) {
    return text_cut(text_of(json_string_value(string)), LONGEST_QUOTED_NAME);
}

static bool admit_task(Validation *validation, Error *error) {
    const json_t *task = given(validation->record, "task");
    if (task == NULL)
        return true;
    if (json_is_object(task)) {
        validation->task = task_parse(validation->arena, task, error);
        return validation->task != NULL || error_prefix(error, "`task`");
    }
    if (!json_is_string(task))
        return error_set(error, "`task` must be a task's name or a task object");
    validation->task = catalogue_find(validation->validator->catalogue, json_string_value(task));
    return validation->task != NULL ||
           error_set(error, "unknown task \"%.*s\": `kassay task list` and GET /v1/tasks name the tasks",
                     TEXT_ARGS(quoted(task)));
}

static bool admit_target(Validation *validation, Error *error) {
    const json_t *target = given(validation->record, "target");
    if (target && !json_is_string(target))
        return error_set(error, "`target` must be a name such as \"sm_120a\"");
    validation->target = target ? target_find(json_string_value(target)) : validation->validator->target;
    return validation->target != NULL ||
           error_set(error, "unknown target \"%.*s\"", TEXT_ARGS(quoted(target)));
}

static bool admit_sizes(Validation *validation, Error *error) {
    const json_t *sizes = given(validation->record, "sizes");
    if (sizes && !json_is_object(sizes))
        return error_set(error, "`sizes` must be an object such as {\"n\": 1024}");
    return !sizes || !validation->task || validation->task->pytorch.size > 0 ||
           task_read_pinned(validation->task, sizes, &validation->pinned, error);
}

static bool admit_precision(const json_t *record, Error *error) {
    const json_t *given_precision = given(record, "precision");
    Text precision = json_get_text(record, "precision");
    return !given_precision || text_is(precision, "fp32") || text_is(precision, "tf32") ||
           text_is(precision, "fp16") || text_is(precision, "bf16") ||
           error_set(error, "`precision` must be \"fp32\", \"tf32\", \"fp16\" or \"bf16\"");
}

bool validation_admit(Validation *validation, Error *error) {
    const json_t *record = validation->record;
    if (!json_is_object(record))
        return error_set(error, "a record must be a JSON object");
    const json_t *response = json_object_get(record, "response");
    if (!json_is_string(response))
        return error_set(error, response ? "`response` must be a string" : "the record has no `response`");
    if (json_string_length(response) > MOST_RESPONSE_BYTES ||
        json_get_text(record, "prompt").size > MOST_RESPONSE_BYTES ||
        json_get_text(record, "reference").size > MOST_RESPONSE_BYTES)
        return error_set(error,
                         "the `response`, `prompt` or `reference` is larger than the limit of %d bytes",
                         MOST_RESPONSE_BYTES);
    const json_t *launch = given(record, "launch");
    if (launch && !json_is_object(launch))
        return error_set(error, "`launch` must be an object with `grid` and `block`");
    validation->defines = given(record, "defines");
    if (validation->defines && !defines_admit(validation->defines, error))
        return false;
    return admit_precision(record, error) && admit_task(validation, error) &&
           admit_target(validation, error) && admit_sizes(validation, error);
}

static void adopt_found_task(Validation *validation) {
    const char *name = json_get_string(validation->reading, "task", NULL);
    if (validation->task == NULL && name)
        validation->task = catalogue_find(validation->validator->catalogue, name);
    Error cause;
    if (!admit_sizes(validation, &cause))
        findings_unsupported(&validation->findings, GAP_SIZES, 0, NULL, "%s", cause.message);
}

static Sha256 reading_key(const Validation *validation, const Message *request) {
    return validation_key(validation, "reading",
                          json_pack("[O, s, s]", request->body, sha256_of(request->blobs[0]).hex,
                                    sha256_of(request->blobs[1]).hex));
}

/* Takes over the request's body. A reader's answer depends on the request alone, and asking one is half of
 * what a repeated record costs. A reader that was late gives no answer, so nothing is kept. */
static bool read_or_recall(Validation *validation, Message request, Message *answer, Error *error) {
    Memo *memo = validation->validator->readings;
    Sha256 key = reading_key(validation, &request);
    if (memo_peek(memo, &key, validation->arena, answer)) {
        json_decref(request.body);
        findings_add_json(&validation->findings, json_object_get(answer->body, "findings"));
        return true;
    }
    SCOPED_ERRAND(errand);
    errand_start(&errand, &validation->validator->crew, ROLE_READ, 0, request);
    if (!errand_finish(&errand, validation->arena, answer, &validation->findings, error))
        return false;
    if (answer->body)
        memo_put(memo, &key, answer);
    return true;
}

bool validation_read(Validation *validation, Error *error) {
    double start_ms = clock_ms();
    const json_t *record = validation->record;
    Text reference = json_get_text(record, "reference");
    Text opening =
        json_get_text(record, "reasoning").size > 0 ? text_of("") : json_get_text(record, "prompt");
    Message request = {
        .body = json_pack("{s:O?, s:s, s:o, s:O*, s:O*, s:b}", "task",
                          validation->task ? validation->task->definition : NULL, "target",
                          validation->target->name, "pinned", sizes_to_json(&validation->pinned), "launch",
                          given(record, "launch"), "defines", validation->defines, "is_reference",
                          reference.size > 0),
        .blobs = {answer_whole_turn(validation->arena, opening, json_get_text(record, "response")),
                  reference.size > 0 ? reference : json_get_text(record, "prompt")},
    };
    Message answer;
    if (!read_or_recall(validation, request, &answer, error))
        return false;
    validation->reading = answer.body;
    validation->read_ms = clock_ms() - start_ms;
    adopt_found_task(validation);
    return true;
}

bool validation_has_program(const Validation *validation) {
    return json_get_text(validation->reading, "program").size > 0;
}

bool validation_has_problem(const Validation *validation) {
    return validation->task || json_get_text(validation->reading, "problem").size > 0;
}

const char *validation_precision(const Validation *validation) {
    const json_t *stated = given(validation->record, "precision");
    return stated ? json_string_value(stated) : json_get_string(validation->reading, "precision", NULL);
}
