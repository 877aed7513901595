#include "validator/workers/roles.h"

#include <unistd.h>

#include "base/json.h"
#include "sandbox/descriptor.h"
#include "validator/compile/assembler.h"
#include "validator/compile/defines.h"
#include "validator/compile/strays.h"
#include "validator/engine/cpu.h"
#include "validator/engine/gpu/gpu.h"
#include "validator/source/inline_build.h"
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
    answer(exchange, "entry_kind", json_from_string(reading->entry_kind));
    answer(exchange, "entry_name", json_from_string(reading->entry_name));
    answer(exchange, "is_guess", json_boolean(reading->is_guess));
    answer(exchange, "api_ms", json_from_double(reading->api_ms));
    answer(exchange, "precision", json_from_string(reading->precision));
    if (reading->problem.size > 0)
        answer(exchange, "problem", json_from_text(reading->problem));
    if (reading->program.size == 0)
        return;
    answer(exchange, "program", json_from_text(reading->program));
    answer(exchange, "companion", json_from_text(reading->companion));
    answer(exchange, "extension", reading->extension);
    answer(exchange, "ends_response", json_boolean(reading->ends_response));
}

static bool answer_inline_build(Exchange *exchange, const Target *target, Error *error) {
    const json_t *body = exchange->request->body;
    InlineRequest request = {0};
    if (!codec_read(exchange->arena, inline_request_fields, json_object_get(body, "extension"), &request,
                    error))
        return false;
    exchange->findings.stage = STAGE_API;
    InlineBuild build = read_inline_build(exchange->arena, &request, target, &exchange->findings);
    defines_apply(exchange->arena, json_object_get(body, "defines"), &build.unit);
    answer(exchange, "unit", unit_to_json(&build.unit));
    answer(exchange, "bundle", json_integer(compiler_bundle_of(&build.unit)));
    answer(exchange, "built_for", json_from_string(build.built_for ? build.built_for->name : NULL));
    answer(exchange, "cuda_lines", json_integer(build.cuda_lines));
    answer(exchange, "uses_current_stream", json_boolean(build.uses_current_stream));
    return true;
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
    if (json_object_get(message->body, "extension"))
        return answer_inline_build(exchange, request.target, error);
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

bool requested_unit(Exchange *exchange, Unit *unit, const Target **target, Error *error) {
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
    if (json_get_bool(exchange->request->body, "checks_spaces", false) && !findings_stop(&exchange->findings))
        strays_report(unit.source, translation.device_ptx, &exchange->findings);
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

static bool answer_trial(Testbed *testbed, Trial *trial, Exchange *exchange, Error *error) {
    trial->server_socket = trial->candidate.server_socket = exchange->socket;
    trial->program_socket = trial->program ? descriptor_receive(exchange->socket, error) : -1;
    trial->problem_socket = trial->posing ? descriptor_receive(exchange->socket, error) : -1;
    Evidence evidence;
    bool judged = (!trial->program || trial->program_socket >= 0) &&
                  (!trial->posing || trial->problem_socket >= 0) &&
                  judge(testbed, trial, &evidence, &exchange->findings, error);
    if (judged)
        answer(exchange, "evidence", codec_write(evidence_fields, &evidence));
    if (trial->program)
        close(trial->program_socket);
    if (trial->posing)
        close(trial->problem_socket);
    return judged;
}

bool role_cpu(Workshop *workshop, Exchange *exchange, Error *error) {
    (void)workshop;
    Trial trial;
    if (!trial_from_message(exchange->arena, exchange->request, &trial, error))
        return false;
    /* The largest cases have three buffers of 256 MiB, and a program has a copy of each. */
    uint64_t memory_bytes = (trial.parts & JUDGE_VALUES ? 2048ULL : 512ULL) << 20;
    Testbed *testbed =
        cpu_testbed_new(trial.candidate.target->sm_count, trial.steps, memory_bytes, trial.decides);
    bool judged = answer_trial(testbed, &trial, exchange, error);
    cpu_testbed_free(testbed);
    return judged;
}

/* The blobs are the harness, and the peaks that the card's first worker answered with. */
static bool start_card(Testbed *card, Exchange *exchange, Error *error) {
    const Text *blobs = exchange->request->blobs;
    Peaks peaks;
    bool has_peaks = blobs[1].size == sizeof peaks;
    if (has_peaks)
        memcpy(&peaks, blobs[1].data, sizeof peaks);
    bool started = gpu_testbed_start(card, blobs[0], has_peaks ? &peaks : NULL, error);
    answer(exchange, "traits", gpu_testbed_describe(card));
    exchange->answer.blobs[0] = (Text){(const char *)&card->peaks, sizeof card->peaks};
    return started;
}

bool role_gpu(Workshop *workshop, Exchange *exchange, Error *error) {
    const Message *request = exchange->request;
    if (json_get_bool(request->body, "is_harness", false))
        return start_card(workshop->card, exchange, error);
    Trial trial;
    bool judged = trial_from_message(exchange->arena, request, &trial, error) &&
                  answer_trial(workshop->card, &trial, exchange, error);
    if (trial.posing)
        gpu_testbed_shrink(workshop->card);
    answer(exchange, "is_spent", json_boolean(gpu_testbed_is_spent(workshop->card)));
    return judged;
}
