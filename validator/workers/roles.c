#include "validator/workers/roles.h"

#include "base/json.h"
#include "validator/compile/assembler.h"
#include "validator/compile/defines.h"
#include "validator/engine/cpu.h"
#include "validator/engine/gpu/gpu.h"
#include "validator/source/python/inline_build.h"
#include "validator/source/reading.h"

static void answer(Exchange *exchange, const char *key, json_t *value) {
    json_object_set_new(exchange->answer.body, key, value);
}

bool role_probe(Workshop *workshop, Exchange *exchange, Error *error) {
    (void)error;
    json_object_update(exchange->answer.body, workshop->machine);
    return true;
}

static void answer_reading(Exchange *exchange, const Reading *reading) {
    answer(exchange, "unit", unit_to_json(&reading->unit));
    answer(exchange, "bundle", json_integer(compiler_bundle_of(&reading->unit)));
    answer(exchange, "language", json_from_string(reading->language));
    answer(exchange, "chosen", json_from_string(reading->chosen));
    answer(exchange, "normalised",
           json_from_string(reading->normalised.hex[0] ? reading->normalised.hex : NULL));
    answer(exchange, "task", json_from_string(reading->task ? reading->task->name : NULL));
    answer(exchange, "task_found_by", json_from_string(reading->task_found_by));
    answer(exchange, "pinned", sizes_to_json(&reading->pinned));
    answer(exchange, "entry_kind", json_from_string(reading->entry_kind));
    answer(exchange, "entry_name", json_from_string(reading->entry_name));
    answer(exchange, "is_guess", json_boolean(reading->is_guess));
    answer(exchange, "api_ms", json_from_double(reading->api_ms));
    if (reading->problem.size > 0) {
        answer(exchange, "python", json_from_text(reading->python));
        answer(exchange, "problem", json_from_text(reading->problem));
    }
}

static void answer_inline_build(Exchange *exchange, const json_t *request, const Target *target) {
    exchange->findings.stage = STAGE_API;
    InlineBuild build = read_inline_build(exchange->arena, request, target, &exchange->findings);
    answer(exchange, "unit", unit_to_json(&build.unit));
    answer(exchange, "bundle", json_integer(compiler_bundle_of(&build.unit)));
    answer(exchange, "cuda_lines", json_integer(build.cuda_lines));
    answer(exchange, "uses_current_stream", json_boolean(build.uses_current_stream));
}

bool role_read(Workshop *workshop, Exchange *exchange, Error *error) {
    const Message *message = exchange->request;
    ReadingRequest request = {
        .response = message->blobs[0],
        .prompt = message->blobs[1],
        .prompt_is_reference = json_get_bool(message->body, "is_reference", false),
        .catalogue = workshop->catalogue,
        .pinned = sizes_from_json(json_object_get(message->body, "pinned")),
        .launch = json_object_get(message->body, "launch"),
    };
    if (!request_subject(exchange->arena, message->body, &request.task, &request.target, error))
        return false;
    if (json_object_get(message->body, "extension")) {
        answer_inline_build(exchange, json_object_get(message->body, "extension"), request.target);
        return true;
    }
    const char *function = json_get_string(message->body, "function", NULL);
    exchange->findings.stage = STAGE_SYNTAX;
    Reading reading = {0};
    if (function)
        reading.unit = read_task_source(exchange->arena, request.task, request.response, function);
    else
        reading = read_response(exchange->arena, &request, &exchange->findings);
    defines_apply(exchange->arena, json_object_get(message->body, "defines"), &reading.unit);
    answer_reading(exchange, &reading);
    return true;
}

static bool requested_unit(Exchange *exchange, Unit *unit, const Target **target, Error *error) {
    const Task *no_task;
    *unit = unit_from_json(exchange->arena, json_object_get(exchange->request->body, "unit"));
    return request_subject(exchange->arena, exchange->request->body, &no_task, target, error);
}

bool role_translate(Workshop *workshop, Exchange *exchange, Error *error) {
    Unit unit;
    const Target *target;
    Translation translation = {0};
    if (!requested_unit(exchange, &unit, &target, error) ||
        !compiler_translate(workshop->compiler, exchange->arena, &unit, target, &translation,
                            &exchange->findings, error))
        return false;
    answer(exchange, "nvrtc", json_from_string(compiler_version(workshop->compiler)));
    exchange->answer.blobs[0] = translation.host_ptx;
    exchange->answer.blobs[1] = translation.device_ptx;
    return true;
}

bool role_spaces(Workshop *workshop, Exchange *exchange, Error *error) {
    Unit unit;
    const Target *target;
    return requested_unit(exchange, &unit, &target, error) &&
           compiler_check_spaces(workshop->compiler, exchange->arena, &unit, target, &exchange->findings,
                                 error);
}

bool role_assemble(Workshop *workshop, Exchange *exchange, Error *error) {
    const Task *no_task;
    const Target *target;
    Assembly assembly = {0};
    if (!request_subject(exchange->arena, exchange->request->body, &no_task, &target, error) ||
        !assemble(exchange->arena, &workshop->toolkit, exchange->request->blobs[0], target, &assembly,
                  &exchange->findings, error))
        return false;
    answer(exchange, "kernels", assembly.kernels);
    exchange->answer.blobs[0] = assembly.cubin;
    return true;
}

static bool answer_trial(Testbed *testbed, const Trial *trial, Exchange *exchange, Error *error) {
    json_t *report = judge(testbed, trial, &exchange->findings, error);
    answer(exchange, "report", report);
    return report != NULL;
}

bool role_cpu(Workshop *workshop, Exchange *exchange, Error *error) {
    (void)workshop;
    Trial trial;
    if (!trial_from_message(exchange->arena, exchange->request, &trial, error))
        return false;
    uint64_t steps = (uint64_t)json_get_integer(exchange->request->body, "steps", 0);
    Testbed *testbed = cpu_testbed_new(trial.candidate.target->sm_count, steps, trial.decides);
    bool judged = answer_trial(testbed, &trial, exchange, error);
    cpu_testbed_free(testbed);
    return judged;
}

bool role_extensions(Workshop *workshop, Exchange *exchange, Error *error) {
    if (workshop->extensions == NULL)
        workshop->extensions = extensions_new(exchange->socket);
    return extensions_serve(workshop->extensions, exchange->request, exchange->answer.body,
                            &exchange->findings, error);
}

bool role_gpu(Workshop *workshop, Exchange *exchange, Error *error) {
    const Message *request = exchange->request;
    if (json_get_bool(request->body, "is_harness", false))
        return gpu_testbed_start(workshop->card, request->blobs[0], error);
    Trial trial;
    bool judged = trial_from_message(exchange->arena, request, &trial, error) &&
                  answer_trial(workshop->card, &trial, exchange, error);
    answer(exchange, "is_spent", json_boolean(gpu_testbed_is_spent(workshop->card)));
    return judged;
}
