/* POST /evaluate, GET /status/ID and GET /results/ID, as KernelGYM's server has them. An evaluation is a
 * record of the run "kernelgym" whose own id is the `task_id`. */
#include <ctype.h>
#include <math.h>

#include "base/clock.h"
#include "base/json.h"
#include "server/http/routes.h"
#include "server/http/trainers.h"
#include "server/log.h"
#include "server/store/query.h"

#define RUN "kernelgym"

enum {
    DEFAULT_TIMEOUT_SECONDS = 300,
    MOST_TIMEOUT_SECONDS = 3600
};

static bool is_identifier(const char *name) {
    const char *end = name;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    return end > name && *end == '\0';
}

/* The classes are ENTRY and ENTRYNew, where the validator looks for Model and ModelNew. */
static json_t *with_model_class(Text source, const char *entry_point, const char *suffix) {
    SCOPED_BUFFER(whole);
    buffer_append(&whole, source);
    if (!text_is(text_of(entry_point), "Model"))
        buffer_format(&whole, "\n\n\nclass Model%s(%s%s):\n    pass\n", suffix, entry_point, suffix);
    return json_from_text(buffer_text(&whole));
}

static bool read_entry(Request *request, const json_t *body, Entry *entry, Error *error) {
    const char *entry_point = json_get_string(body, "entry_point", "Model");
    Text task_id = json_get_text(body, "task_id"), reference = json_get_text(body, "reference_code");
    if (task_id.size == 0 || reference.size == 0 || !json_is_string(json_object_get(body, "kernel_code")))
        return error_set(error, "\"task_id\", \"reference_code\" and \"kernel_code\" must be strings");
    if (!is_identifier(entry_point))
        return error_set(error, "\"entry_point\" must be the name of a class");
    json_auto_t *record = json_pack("{so ss so so}", "id", json_from_text(task_id), "run", RUN, "reference",
                                    with_model_class(reference, entry_point, ""), "response",
                                    with_model_class(json_get_text(body, "kernel_code"), entry_point, "New"));
    if (shape_records(&(Shaping){0}, record, false, entry) && service_admit(request->service, entry))
        return true;
    *error = entry->problem;
    return false;
}

/* The number of the latest evaluation with this id, or 0. */
static bool find_evaluation(Request *request, const char *task_id, int64_t *number, Error *error) {
    Filter filter = {.arena = &request->arena};
    if (!filter_add(&filter, "record_id", task_id, error) || !filter_add(&filter, "run", RUN, error))
        return false;
    Selection selection = {
        .store = request->service->store, .filter = &filter, .is_newest_first = true, .wanted = 1};
    if (!selection_next(&selection, number, error))
        *number = 0;
    return !selection.failed;
}

/* The same evaluation again is a retry, which joins the first attempt. */
static Reply place_entry(Request *request, Entry *entry, bool forces_refresh, double deadline_ms) {
    Service *service = request->service;
    Record *record = &entry->records[0];
    Error error;
    if (!find_evaluation(request, json_get_string(record->fields, "id", ""), &record->number, &error))
        return reply_fault(request, &error);
    if (record->number && !forces_refresh) {
        json_auto_t *earlier = store_part_json(service->store, record->number, PART_RECORD, &error);
        if (json_equal(earlier, record->fields))
            return (Reply){0};
    }
    Reply refusal = trainer_await_room(request, deadline_ms);
    if (refusal.response == NULL &&
        (!queue_add(service->queue, entry, 1, &(Placement){.is_urgent = true}, &error) ||
         !store_flush(service->store, &error)))
        return reply_fault(request, &error);
    return refusal;
}

/* What the finding that failed a response is to KernelGYM. */
typedef struct {
    const char *finding, *status, *error_code;
    bool is_compiled, is_decoy;
} Failure;

static const Failure failures[] = {
    {"no_code", "failed", "COMPILATION_ERROR", false, false},
    {"truncated", "failed", "COMPILATION_ERROR", false, false},
    {"syntax_error", "failed", "COMPILATION_ERROR", false, false},
    {"compile_error", "failed", "COMPILATION_ERROR", false, false},
    {"removed_api", "failed", "COMPILATION_ERROR", false, false},
    {"arch_unsupported", "failed", "COMPILATION_ERROR", false, false},
    {"wrong_signature", "failed", "VALIDATION_ERROR", false, false},
    {"forbidden_api", "failed", "VALIDATION_ERROR", false, false},
    {"unsupported", "failed", "VALIDATION_ERROR", false, false},
    {"timeout", "timeout", "TIMEOUT_ERROR", true, false},
    {"no_launch", "completed", "CORRECTNESS_ERROR", true, true},
    {"host_compute", "completed", "CORRECTNESS_ERROR", true, true},
    {"wrong_output", "completed", "CORRECTNESS_ERROR", true, false},
    {"wrong_when_timed", "completed", "CORRECTNESS_ERROR", true, false},
};
static const Failure runtime_failure = {"", "completed", "RUNTIME_ERROR", true, false};
static const Failure no_verdict = {"", "failed", "SYSTEM_ERROR", false, false};
static const Failure no_failure = {"", "completed", NULL, true, false};

/* Without an error, the response's own code kept it from being judged. */
static Text first_error_code(const json_t *result) {
    const json_t *findings = json_object_get(result, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (text_is(json_get_text(json_array_get(findings, i), "severity"), "error"))
            return json_get_text(json_array_get(findings, i), "code");
    return text_of("unsupported");
}

static const Failure *failure_of(const json_t *result) {
    const json_t *verdict = trainer_verdict(result);
    if (json_get_bool(verdict, "correct", false))
        return &no_failure;
    if (!json_is_number(json_object_get(verdict, "reward")))
        return &no_verdict;
    for (size_t i = 0; i < COUNT_OF(failures); i++)
        if (text_is(first_error_code(result), failures[i].finding))
            return &failures[i];
    return &runtime_failure;
}

/* The trainer rewards the ratios of these figures. PyTorch's own kernels are not counted here, so the total
 * is the least that does not overstate the share of the work that the response replaced. */
static json_t *coverage_of(const json_t *result) {
    json_auto_t *names = json_object();
    const json_t *launches = json_object_get(result, "launches");
    for (size_t i = 0; i < json_array_size(launches); i++)
        json_object_set_new(names, json_get_string(json_array_get(launches, i), "kernel", ""), json_true());
    double own_count = (double)json_object_size(names);
    double replaced_share = fmax(json_get_double(result, "replaced_share", 1), 0.01);
    const json_t *benchmark = json_object_get(result, "benchmark");
    double total_us = 1000 * json_get_double(benchmark, "median_ms", 0);
    double own_us = total_us * json_get_double(benchmark, "own_kernel_share", replaced_share);
    return json_pack("{sI sI sf sf}", "num_custom_kernels", (json_int_t)own_count, "num_total_kernels",
                     (json_int_t)ceil(own_count / replaced_share), "custom_kernel_cuda_time_in_profiling_us",
                     own_us, "total_kernel_run_time_in_profiling_us", total_us);
}

/* The trainer compares these with numbers, so what was not timed is -1, or a speed-up of 0, and never null.
 */
static json_t *times_of(const json_t *result) {
    const json_t *benchmark = json_object_get(result, "benchmark");
    bool is_rankable = json_get_bool(benchmark, "rankable", false);
    return json_pack("{sf sf sf}", "reference_runtime", json_get_double(benchmark, "baseline_ms", -1),
                     "kernel_runtime", json_get_double(benchmark, "median_ms", -1), "speedup",
                     is_rankable ? json_get_double(benchmark, "speedup", 0) : 0.0);
}

static json_t *evaluation_of(const json_t *result, const char *setup_fault) {
    const Failure *failure = setup_fault ? &no_verdict : failure_of(result);
    const char *message = failure == &no_failure ? NULL : json_get_string(result, "feedback", "");
    /* The trainer hands the message to the model, so the operator's is logged and goes in the metadata. */
    const char *cause = NULL;
    if (failure == &no_verdict) {
        message = "The solution could not be judged.";
        cause = setup_fault ? setup_fault : trainer_no_reward_cause(result);
    }
    json_t *metadata = coverage_of(result);
    json_object_set_new(metadata, "kassay",
                        json_pack("{sO? sO? so}", "id", json_object_get(result, "id"), "tier",
                                  json_object_get(result, "tier"), "unjudged", json_from_string(cause)));
    json_t *evaluation =
        json_pack("{ss sb sb sb so so ss?}", "status", failure->status, "compiled", failure->is_compiled,
                  "correctness", failure == &no_failure, "decoy_kernel", failure->is_decoy, "metadata",
                  metadata, "error_message", json_from_string(message), "error_code", failure->error_code);
    json_object_update_new(evaluation, times_of(result));
    return evaluation;
}

static Reply reply_evaluation(Request *request, int64_t number, double deadline_ms) {
    Service *service = request->service;
    bool is_done = trainer_await_results(request, &number, 1, deadline_ms);
    Error error;
    json_auto_t *record = store_part_json(service->store, number, PART_RECORD, &error);
    json_auto_t *result = record ? store_part_json(service->store, number, PART_RESULT, &error) : NULL;
    if (result == NULL)
        return reply_fault(request, &error);
    json_t *reply = json_pack("{sO ss}", "task_id", json_object_get(record, "id"), "status",
                              queue_is_running(service->queue, number) ? "processing" : "pending");
    const char *setup_fault = trainer_setup_fault(request, record, result);
    if (setup_fault)
        log_message(LOG_LEVEL_ERROR, "no_reward", setup_fault);
    if (is_done)
        json_object_update_new(reply, evaluation_of(result, setup_fault));
    return reply_json(MHD_HTTP_OK, reply);
}

static Reply evaluate(Request *request, const json_t *body, Entry *entry) {
    Error error;
    if (!read_entry(request, body, entry, &error))
        return reply_problem(MHD_HTTP_UNPROCESSABLE_CONTENT, "invalid_record", "%s", error.message);
    double seconds = fmin(json_get_double(body, "timeout", DEFAULT_TIMEOUT_SECONDS), MOST_TIMEOUT_SECONDS);
    double deadline_ms = clock_ms() + 1000 * seconds;
    const char *claim = arena_format(&request->arena, RUN "\n%s", json_get_string(body, "task_id", ""));
    claims_take(request->claims, claim);
    Reply refusal = place_entry(request, entry, json_get_bool(body, "force_refresh", false), deadline_ms);
    claims_release(request->claims, claim);
    return refusal.response ? refusal : reply_evaluation(request, entry->records[0].number, deadline_ms);
}

Reply post_evaluation(Request *request) {
    Error error;
    json_auto_t *body = body_json(&request->body, RECORD_MOST_BYTES, &error);
    if (body == NULL)
        return reply_problem(MHD_HTTP_UNPROCESSABLE_CONTENT, "invalid_record", "%s", error.message);
    Entry entry = {0};
    Reply reply = evaluate(request, body, &entry);
    entry_free(&entry);
    return reply;
}

Reply get_evaluation(Request *request) {
    int64_t number;
    Error error;
    if (!find_evaluation(request, request->subject, &number, &error))
        return reply_fault(request, &error);
    if (number == 0)
        return reply_problem(MHD_HTTP_NOT_FOUND, "not_found", "no evaluation has the task_id \"%.100s\"",
                             request->subject);
    return reply_evaluation(request, number, 0);
}
