/* The response's kernels: compiling them when Python asks, and passing on its calls. */
#include "validator/pytorch/trial.h"

#include "base/json.h"
#include "validator/pipeline/build.h"

enum {
    MOST_MODULES = 256,
    MOST_LISTED_LAUNCHES = 32,
    MOST_KEPT_PTX_BYTES = 8 << 20
};

static Findings no_findings(const LaneTrial *trial) {
    return (Findings){.arena = trial->arena, .stage = STAGE_COMPILE_EXECUTE};
}

/* A gap in serving an extension is no gap in the verdict where a real build can take over. `request` is null
 * for Triton's kernels. */
static void adopt(LaneTrial *trial, const Findings *found, json_t *request) {
    Lessons *lessons = trial->lessons;
    const Finding *gap = findings_first_error(found) ? NULL : findings_first_gap(found);
    if (gap && trial->card && json_is_object(request) && lessons->library_count < MOST_LIBRARIES) {
        lessons->libraries[lessons->library_count++] = (Library){.request = json_incref(request)};
        trial->must_restart = true;
        return;
    }
    findings_add_all(trial->findings, found);
}

static void answer_python(LaneTrial *trial, json_t *body, Text blob) {
    side_send(trial, &trial->response, &(Message){.body = body, .blobs = {blob}});
    json_decref(body);
}

static bool has_room(LaneTrial *trial) {
    if (json_array_size(trial->requests) == MOST_MODULES)
        findings_unsupported(trial->findings, GAP_LIMIT, 0, NULL, "over %d compiled modules", MOST_MODULES);
    return !trial_is_over(trial);
}

static void add_module(LaneTrial *trial, const Build *build, json_t *request, bool uses_current_stream) {
    if (trial->card && build->card_cubin.size == 0) {
        findings_unsupported(trial->findings, GAP_INSTRUCTION, 0, NULL, "this card cannot run the kernels");
        return;
    }
    if (trial->extensions.worker.nursery == NULL)
        errand_start(&trial->extensions, trial->crew, ROLE_EXTENSIONS, 0, (Message){0});
    json_t *order =
        json_pack("{s:b, s:s, s:O?, s:I}", "is_module", true, "target", trial->order->target->name, "kernels",
                  build->kernels, "sm_count", (json_int_t)json_get_integer(trial->facts, "sm_count", 0));
    errand_send(
        &trial->extensions,
        (Message){.body = order, .blobs = {build->host_ptx, build->device_ptx, build->card_host_ptx}});
    Message answer;
    bool added = errand_receive(&trial->extensions, trial->arena, &answer, NULL, trial->error);
    json_decref(answer.body);
    if (!trial_proceed(trial, added))
        return;
    json_array_extend(trial->kernels, build->kernels);
    if (trial->ptx.size + build->device_ptx.size < MOST_KEPT_PTX_BYTES)
        buffer_append(&trial->ptx, build->device_ptx);
    json_t *body = json_pack("{s:I, s:b}", "module", (json_int_t)json_array_size(trial->requests),
                             "uses_current_stream", uses_current_stream);
    json_array_append(trial->requests, request);
    answer_python(trial, body, build->card_cubin);
}

static json_t *read_extension(LaneTrial *trial, const json_t *request, Findings *found) {
    SCOPED_ERRAND(errand);
    json_t *body = json_pack("{s:s, s:O}", "target", trial->order->target->name, "extension", request);
    errand_start(&errand, trial->crew, ROLE_READ, 0, (Message){.body = body});
    Message answer;
    trial_proceed(trial, errand_finish(&errand, trial->arena, &answer, found, trial->error));
    return answer.body;
}

/* Both sources and our entry are compiled as one, so only an error in the CUDA is surely the response's. */
static void excuse_joined_sources(Findings *found, int cuda_lines) {
    for (Finding *finding = found->items; finding < found->items + found->count; finding++) {
        bool is_past_cuda = strcmp(finding->code, "compile_error") == 0 && finding->line > cuda_lines;
        if (is_past_cuda || strcmp(finding->code, "wrong_signature") == 0)
            *finding = (Finding){"unsupported", SEVERITY_WARNING, finding->stage, GAP_FEATURE,
                                 .message = finding->message};
    }
}

static void compile_extension(LaneTrial *trial, json_t *request) {
    Findings found = no_findings(trial);
    json_auto_t *reading = read_extension(trial, request, &found);
    BuildOrder order = {
        .reading = reading, .target = trial->order->target, .card = trial->card, .checks_spaces = true};
    SCOPED_ARENA(arena);
    Build build __attribute__((cleanup(build_release))) = {0};
    if (!trial_is_over(trial) && !findings_stop(&found))
        trial_proceed(trial, build_for_target(trial->crew, &arena, &order, &build, &found, trial->error));
    excuse_joined_sources(&found, (int)json_get_integer(reading, "cuda_lines", 0));
    adopt(trial, &found, request);
    if (!trial_is_over(trial) &&
        trial_proceed(trial, build_finish_for_card(trial->crew, &arena, &order, &build, trial->error)))
        add_module(trial, &build, request, json_get_bool(reading, "uses_current_stream", false));
}

void serve_build(LaneTrial *trial, const Message *ask) {
    const Lessons *lessons = trial->lessons;
    for (const Library *library = lessons->libraries; library < lessons->libraries + lessons->library_count;
         library++) {
        if (json_equal(library->request, ask->body)) {
            answer_python(trial, json_pack("{s:b}", "library", true), library->bytes);
            return;
        }
    }
    if (has_room(trial))
        compile_extension(trial, ask->body);
}

void serve_kernel(LaneTrial *trial, const Message *ask) {
    SCOPED_ARENA(arena);
    BuildOrder order = {.target = trial->order->target, .card = trial->card};
    Build build __attribute__((cleanup(build_release))) = {0};
    if (has_room(trial) &&
        trial_proceed(trial, build_from_ptx(trial->crew, &arena, &order, ask->blobs[0], &build,
                                            trial->findings, trial->error)) &&
        !trial_is_over(trial))
        add_module(trial, &build, json_null(), true);
}

static void keep_profile(LaneTrial *trial, const json_t *profile) {
    if (json_array_size(trial->launches) >= MOST_LISTED_LAUNCHES)
        return;
    json_array_extend(trial->launches, json_object_get(profile, "launches"));
    trial->input_bytes += json_get_double(profile, "input_bytes", 0);
    trial->output_bytes += json_get_double(profile, "output_bytes", 0);
}

static void pass_to_extensions(LaneTrial *trial, Message message) {
    json_incref(message.body);
    errand_send(&trial->extensions, message);
}

/* Passes on one message of the extensions' worker. False after the last. */
static bool relay(LaneTrial *trial, json_t *request) {
    SCOPED_ARENA(arena);
    Findings found = no_findings(trial);
    Message message, reply;
    if (!trial_proceed(trial, errand_receive(&trial->extensions, &arena, &message, &found, trial->error)))
        return false;
    json_auto_t *body = message.body;
    keep_profile(trial, json_object_get(body, "profile"));
    json_object_del(body, "profile");
    adopt(trial, &found, request);
    if (!side_send(trial, &trial->response, &message) || json_object_get(body, "operation") == NULL)
        return false;
    if (json_get_bool(body, "waits", false) && side_receive(trial, &trial->response, &arena, &reply)) {
        pass_to_extensions(trial, reply);
        json_decref(reply.body);
    }
    return !trial_is_over(trial);
}

void serve_call(LaneTrial *trial, const Message *ask) {
    json_t *request = json_array_get(trial->requests, (size_t)json_get_integer(ask->body, "module", -1));
    if (request == NULL) {
        findings_error(trial->findings, "forbidden_api", 0, NULL,
                       "the response tampers with kassay's messages");
        return;
    }
    trial->response.call_count++;
    json_object_del(ask->body, "is_module");
    pass_to_extensions(trial, *ask);
    while (relay(trial, request)) {
    }
}
