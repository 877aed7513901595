/* A task's reference and baseline: built in the same workers as a candidate, once. */
#include "validator/pipeline/validation.h"

#include "base/json.h"
#include "validator/parsing/parsing.h"

Sha256 validation_key(const Validation *validation, const char *kind, json_t *detail) {
    json_auto_t *parts = json_pack("[s, s, s, o?]", kind, validation->task ? validation->task->hash.hex : "",
                                   validation->target->name, detail);
    SCOPED_BUFFER(text);
    json_append(&text, parts);
    return sha256_of(buffer_text(&text));
}

static bool build_task_code(Validation *validation, const char *function, Build *build, Error *error) {
    const Validator *validator = validation->validator;
    const Task *task = validation->task;
    bool is_reference = strcmp(function, "reference") == 0;
    Text source = is_reference ? task->reference : task->baseline;
    if (!parsing_expand_ptx(validation->arena, task, source, &source, error))
        return error_prefix(error, "the task %s", task->name);
    Message request = {
        .body = json_pack("{s:O, s:s, s:s}", "task", task->definition, "target", validation->target->name,
                          "function", function),
        .blobs = {source},
    };
    SCOPED_ERRAND(errand);
    errand_start(&errand, &validator->crew, ROLE_READ, 0, request);
    Message answer;
    bool built = errand_finish(&errand, validation->arena, &answer, NULL, error);
    json_auto_t *reading = answer.body;
    BuildOrder order = {
        .reading = reading,
        .target = validation->target,
        .card = validator->cards ? cards_kind(validator->cards) : NULL,
    };
    return (built && build_own_code(&validator->crew, validation->arena, &order, build, error)) ||
           error_prefix(error, "the %s of the task %s does not build",
                        is_reference ? "reference" : "baseline", task->name);
}

bool validation_task_code(Validation *validation, const char *function, Build *build, Error *error) {
    Memo *memo = validation->validator->task_code;
    Sha256 key = validation_key(validation, function, NULL);
    Text *parts[] = {&build->host_ptx, &build->device_ptx, &build->card_host_ptx, &build->card_cubin};
    *build = (Build){0};
    Message kept = {0};
    if (memo_get_or_claim(memo, &key, validation->arena, &kept)) {
        build->kernels = kept.body;
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            *parts[i] = kept.blobs[i];
        return true;
    }
    bool built = build_task_code(validation, function, build, error);
    kept.body = build->kernels;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        kept.blobs[i] = *parts[i];
    memo_put(memo, &key, built ? &kept : NULL);
    return built;
}

static Sha256 baseline_key(const Validation *validation) {
    return validation_key(validation, "baseline time", sizes_to_json(&validation->pinned));
}

bool validation_add_baseline(Validation *validation, Trial *trial, Build *baseline, Error *error) {
    Sha256 key = baseline_key(validation);
    Message kept = {0};
    memo_peek(validation->validator->task_code, &key, validation->arena, &kept);
    json_auto_t *ms = kept.body;
    trial->baseline_ms = json_number_value(ms);
    if (trial->baseline_ms > 0 || validation->task->baseline.size == 0)
        return true;
    bool built = validation_task_code(validation, "solve", baseline, error);
    trial->baseline = build_program(baseline, validation->target, true);
    return built;
}

void validation_keep_baseline(Validation *validation, const Trial *trial, const Evidence *evidence) {
    if (trial->baseline_ms > 0 || evidence->benchmark == NULL || !(evidence->benchmark->baseline_ms > 0))
        return;
    Sha256 key = baseline_key(validation);
    json_auto_t *body = json_from_double(evidence->benchmark->baseline_ms);
    memo_put(validation->validator->task_code, &key, &(Message){.body = body});
}
