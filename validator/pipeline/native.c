/* Building a candidate: by the fast path, and else by nvcc. */
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/json.h"
#include "validator/pipeline/build_cache.h"
#include "validator/pipeline/validation.h"

enum {
    LONG_BUILD_MS = 10 * 1000
};

static void note_long_build(const Validation *validation, bool is_under_way) {
    const Validator *validator = validation->validator;
    if (validator->long_build)
        validator->long_build(validator->long_build_context, validation->record, is_under_way);
}

/* Only a long build is worth the disk. */
static bool finish_build(Validation *validation, Errand *errand, const Sha256 *key, Message *answer,
                         Findings *findings, Error *error) {
    double start_ms = clock_ms();
    bool is_long = errand->status == MESSAGE_OK &&
                   poll(&(struct pollfd){errand->worker.socket, POLLIN, 0}, 1, LONG_BUILD_MS) == 0;
    if (is_long)
        note_long_build(validation, true);
    bool is_done = errand_finish(errand, validation->arena, answer, findings, error);
    if (is_long)
        note_long_build(validation, false);
    const Finding *gap = findings_first_gap(findings);
    if (is_done && clock_ms() - start_ms > LONG_BUILD_MS && (gap == NULL || gap->gap == GAP_FEATURE))
        build_cache_put(key, answer);
    return is_done;
}

/* Heavy builds take gigabytes, so few run at once, and the others wait without a runner's place. */
static void await_turn(Validation *validation) {
    sem_t *turns = &validation->validator->heavy_builds;
    if (sem_trywait(turns) == 0)
        return;
    note_long_build(validation, true);
    TEMP_FAILURE_RETRY(sem_wait(turns));
    note_long_build(validation, false);
}

static bool build_or_load(Validation *validation, Role role, json_t *request, const Sha256 *key,
                          Message *answer, Findings *findings, Error *error) {
    Validator *validator = validation->validator;
    if (build_cache_get(key, validation->arena, answer)) {
        findings_add_json(findings, json_object_get(answer->body, "findings"));
        return true;
    }
    if (role == ROLE_HEAVY_NVCC)
        await_turn(validation);
    SCOPED_ERRAND(errand);
    errand_start(&errand, &validator->crew, role, 0, (Message){.body = json_incref(request)});
    bool is_done = finish_build(validation, &errand, key, answer, findings, error);
    if (role == ROLE_HEAVY_NVCC)
        sem_post(&validator->heavy_builds);
    return is_done;
}

/* Takes over the request. Equal requests share one build. */
static bool build_or_recall(Validation *validation, Role role, json_t *request, Message *answer,
                            Findings *findings, Error *error) {
    Validator *validator = validation->validator;
    SCOPED_BUFFER(identity);
    json_append(&identity, validation_hold(validation, request));
    buffer_format(&identity, "%s %s %s %s", validator->toolkit.root, validator->nvrtc,
                  validator->toolkit.cutlass,
                  role == ROLE_PYTHON_BUILD ? python_version(validator->python) : "");
    Sha256 key = sha256_of(buffer_text(&identity));
    *answer = (Message){0};
    if (memo_get_or_claim(validator->modules, &key, validation->arena, answer)) {
        findings_add_json(findings, json_object_get(answer->body, "findings"));
        return true;
    }
    bool is_done = build_or_load(validation, role, request, &key, answer, findings, error);
    memo_put(validator->modules, &key, is_done && findings_would_recur(findings) ? answer : NULL);
    return is_done;
}

bool validation_build_with_pytorch(Validation *validation, json_t *order, Message *answer, Findings *findings,
                                   Error *error) {
    return build_or_recall(validation, ROLE_PYTHON_BUILD, order, answer, findings, error);
}

/* Replaces `refusal` by what PyTorch's real headers make of the source. */
static bool settle_doubt(Validation *validation, const json_t *doubt, Findings *refusal, Error *error) {
    Python *python = validation->validator->python;
    Findings real = {.arena = refusal->arena, .stage = refusal->stage};
    Message answer = {0};
    if (python &&
        !(python_start(python, error) &&
          validation_build_with_pytorch(validation, json_pack("{s:s, s:O}", "order", "check", "doubt", doubt),
                                        &answer, &real, error)))
        return false;
    json_auto_t *body = answer.body;
    if (json_get_bool(body, "lacks_name", false))
        return true;
    const Finding *first = findings_first_error(refusal);
    if (!findings_stop(&real) && first)
        findings_unsupported(&real, GAP_FEATURE, first->line, NULL,
                             "kassay's stand-in for PyTorch's headers cannot compile this: %s",
                             first->message);
    *refusal = real;
    return true;
}

static bool translate_natively(const BuildOrder *order, Build *build, Findings *findings, Error *error) {
    Validation *validation = order->context;
    const char *lack = toolkit_native_lack(&validation->validator->toolkit);
    if (lack) {
        findings_unsupported(findings, GAP_TOOLCHAIN, 0, HINT_FOR_TOOLCHAIN,
                             "only nvcc can tell whether this builds, and %s is missing", lack);
        return true;
    }
    const json_t *unit = json_object_get(order->reading, "unit");
    Text source = json_get_text(unit, "source");
    bool is_heavy =
        text_find(source, 0, "cutlass/") < source.size || text_find(source, 0, "cute/") < source.size;
    json_t *request = json_pack("{s:O, s:s}", "unit", unit, "target", build_architecture(order)->name);
    Findings found = {.arena = findings->arena, .stage = findings->stage};
    Message answer;
    if (!build_or_recall(validation, is_heavy ? ROLE_HEAVY_NVCC : ROLE_NVCC, request, &answer, &found, error))
        return false;
    json_auto_t *body = answer.body;
    const json_t *doubt = json_object_get(body, "doubt");
    if (json_is_object(doubt) && !settle_doubt(validation, doubt, &found, error))
        return false;
    findings_add_all(findings, &found);
    build->host_ptx = answer.blobs[0];
    build->device_ptx = answer.blobs[1];
    build->native = validation_offer_host(validation, answer.blobs[2]);
    return true;
}

void order_native(BuildOrder *order) {
    order->translate = translate_natively;
    order->checks_spaces = false;
}

bool findings_need_native(const Findings *findings) {
    const Finding *gap = findings_first_error(findings) ? NULL : findings_first_gap(findings);
    return gap && gap->gap == GAP_FEATURE;
}

/* ptxas is the real one, but the PTX that it got may have been made for a wider architecture. */
static bool needs_nvcc(const BuildOrder *order, const Build *build, const Findings *found) {
    const Finding *error = findings_first_error(found);
    if (error == NULL)
        return findings_need_native(found);
    return strcmp(error->code, "forbidden_api") != 0 &&
           (build->kernels == NULL || build_architecture(order) != order->target);
}

bool validation_build(Validation *validation, BuildOrder *order, Build *build, Findings *findings,
                      Error *error) {
    const Crew *crew = &validation->validator->crew;
    order->context = validation;
    if (order->translate == NULL) {
        Findings found = {.arena = findings->arena, .stage = findings->stage};
        if (!build_for_target(crew, validation->arena, order, build, &found, error))
            return false;
        if (!needs_nvcc(order, build, &found)) {
            findings_add_all(findings, &found);
            return true;
        }
        order_native(order);
    }
    build_release(build);
    return build_for_target(crew, validation->arena, order, build, findings, error);
}
