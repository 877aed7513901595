#include "validator/workers/protocol.h"

#include "base/json.h"

enum {
    BLOBS_OF_PROGRAM = 3
};

static const char *const program_names[] = {"candidate", "reference", "baseline"};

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
        .body =
            json_pack("{s:O?, s:s, s:o, s:I, s:i, s:b, s:f}", "task",
                      trial->task ? trial->task->definition : NULL, "target", trial->candidate.target->name,
                      "pinned", sizes_to_json(&trial->pinned), "seed", (json_int_t)trial->seed, "parts",
                      (int)trial->parts, "decides", trial->decides, "baseline_ms", trial->baseline_ms),
    };
    const LauncherProgram *programs[] = {&trial->candidate, &trial->reference, &trial->baseline};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        Text *blobs = &message.blobs[i * BLOBS_OF_PROGRAM];
        blobs[0] = programs[i]->host_ptx;
        blobs[1] = programs[i]->image.ptx;
        blobs[2] = programs[i]->image.cubin;
        json_object_set(message.body, program_names[i], (json_t *)programs[i]->kernels);
    }
    return message;
}

bool trial_from_message(Arena *arena, const Message *message, Trial *trial, Error *error) {
    const json_t *body = message->body;
    *trial = (Trial){
        .pinned = sizes_from_json(json_object_get(body, "pinned")),
        .seed = (uint64_t)json_get_integer(body, "seed", 0),
        .parts = (unsigned)json_get_integer(body, "parts", 0),
        .decides = json_get_bool(body, "decides", false),
        .baseline_ms = json_get_double(body, "baseline_ms", 0),
    };
    const Target *target;
    if (!request_subject(arena, body, &trial->task, &target, error))
        return false;
    LauncherProgram *programs[] = {&trial->candidate, &trial->reference, &trial->baseline};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        const Text *blobs = &message->blobs[i * BLOBS_OF_PROGRAM];
        *programs[i] = (LauncherProgram){
            .host_ptx = blobs[0],
            .image = {.ptx = blobs[1], .cubin = blobs[2], .trusted = programs[i] == &trial->reference},
            .kernels = json_object_get(body, program_names[i]),
            .target = target,
        };
    }
    return true;
}
