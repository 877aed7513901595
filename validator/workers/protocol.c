#include "validator/workers/protocol.h"

#include "base/json.h"

enum {
    BLOBS_OF_PROGRAM = 3
};

static const Field trial_fields[] = {
    {FIELD_POINTING(Trial, posing, posing_fields)},
    {FIELD_ARRAY(Trial, pinned.of)},
    {FIELD(Trial, reference.kernels), .may_be_null = true},
    {FIELD(Trial, baseline.kernels), .may_be_null = true},
    {FIELD(Trial, baseline_ms)},
    {FIELD(Trial, candidate.kernels), .may_be_null = true},
    {FIELD(Trial, candidate.native), .may_be_null = true},
    {FIELD_POINTING(Trial, program, program_source_fields)},
    {FIELD(Trial, seed)},
    {FIELD(Trial, parts)},
    {FIELD(Trial, shard)},
    {FIELD(Trial, decides)},
    {FIELD(Trial, shares_card)},
    {FIELD(Trial, is_hollow)},
    {FIELD(Trial, is_credulous)},
    {FIELD(Trial, steps)},
    {0},
};

json_t *sizes_to_json(const Sizes *sizes) {
    json_t *array = json_array();
    for (size_t i = 0; i < TASK_MOST_SIZES; i++)
        json_array_append_new(array, json_integer(sizes->of[i]));
    return array;
}

Sizes sizes_from_json(const json_t *array) {
    Sizes sizes;
    for (size_t i = 0; i < TASK_MOST_SIZES; i++)
        sizes.of[i] = json_integer_value(json_array_get(array, i));
    return sizes;
}

bool request_subject(Arena *arena, const json_t *request, const Task **task, const Target **target,
                     Error *error) {
    *target = target_find(json_get_string(request, "target", ""));
    if (*target == NULL)
        return error_set(error, "the request names no target");
    const json_t *definition = json_object_get(request, "task");
    *task = json_is_object(definition) ? task_parse(arena, definition, error) : NULL;
    return *task != NULL || !json_is_object(definition);
}

Message trial_to_message(const Trial *trial) {
    Message message = {
        .body = json_pack("{s:O?, s:s, s:o}", "task", trial->task ? trial->task->definition : NULL, "target",
                          trial->candidate.target->name, "trial", codec_write(trial_fields, trial))};
    const LauncherProgram *programs[] = {&trial->candidate, &trial->reference, &trial->baseline};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        Text *blobs = &message.blobs[i * BLOBS_OF_PROGRAM];
        blobs[0] = programs[i]->host_ptx;
        blobs[1] = programs[i]->image.ptx;
        blobs[2] = programs[i]->image.cubin;
    }
    return message;
}

bool trial_from_message(Arena *arena, const Message *message, Trial *trial, Error *error) {
    *trial = (Trial){0};
    const Target *target;
    if (!request_subject(arena, message->body, &trial->task, &target, error) ||
        !codec_read(arena, trial_fields, json_object_get(message->body, "trial"), trial, error))
        return false;
    LauncherProgram *programs[] = {&trial->candidate, &trial->reference, &trial->baseline};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        const Text *blobs = &message->blobs[i * BLOBS_OF_PROGRAM];
        programs[i]->host_ptx = blobs[0];
        programs[i]->image = (KernelImage){blobs[1], blobs[2], .trusted = programs[i] == &trial->reference};
        programs[i]->target = target;
    }
    return true;
}

bool evidence_from_answer(Arena *arena, Message *answer, Evidence *evidence, Error *error) {
    json_auto_t *body = answer->body;
    answer->body = NULL;
    *evidence = body ? (Evidence){0} : evidence_none();
    return body == NULL ||
           codec_read(arena, evidence_fields, json_object_get(body, "evidence"), evidence, error) ||
           error_prefix(error, "the judge's evidence");
}
