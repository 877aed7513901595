/* Compiling a program's extensions and Triton kernels. Each is compiled once for all its trials. */
#include "validator/pipeline/program.h"

#include "base/json.h"

enum {
    MOST_KEPT_PTX_BYTES = 8 << 20
};

/* The blobs of a compiled module, as it is kept. */
enum {
    HOST_PTX,
    DEVICE_PTX,
    CARD_HOST_PTX,
    CARD_CUBIN,
    NATIVE,
    CARD_NATIVE
};

/* Both sources and our entry are compiled as one, so only an error in the CUDA is surely the response's. */
static Findings excuse_joined_sources(const Findings *found, int cuda_lines) {
    Findings excused = {.arena = found->arena, .stage = found->stage};
    for (const Finding *finding = found->items; finding < found->items + found->count; finding++) {
        bool is_past_cuda = strcmp(finding->code, "compile_error") == 0 && finding->line > cuda_lines;
        if (is_past_cuda || strcmp(finding->code, "wrong_signature") == 0)
            findings_unsupported(&excused, GAP_FEATURE, 0, NULL, "%s", finding->message);
        else
            findings_add(&excused, *finding);
    }
    return excused;
}

static bool compile_extension(ProgramRun *run, const AskedModule *asked, Build *build, json_t *facts,
                              Findings *findings, Error *error) {
    Validation *validation = run->validation;
    const Crew *crew = &validation->validator->crew;
    Findings found = {.arena = validation->arena, .stage = STAGE_COMPILE_EXECUTE};
    SCOPED_ERRAND(errand);
    json_t *body = json_pack("{s:s, s:O, s:O*}", "target", validation->target->name, "extension",
                             asked->request, "defines", validation->defines);
    errand_start(&errand, crew, ROLE_READ, 0, (Message){.body = body});
    Message answer;
    if (!errand_finish(&errand, validation->arena, &answer, &found, error))
        return false;
    json_auto_t *reading = answer.body;
    json_object_set(facts, "uses_current_stream", json_object_get(reading, "uses_current_stream"));
    BuildOrder order = {
        .reading = reading, .target = validation->target, .card = run->card, .checks_spaces = true};
    order.built_for = target_find(json_get_string(reading, "built_for", ""));
    if (asked->is_native)
        order_native(&order);
    if (!findings_stop(&found) && !validation_build(validation, &order, build, &found, error))
        return false;
    *findings = excuse_joined_sources(&found, (int)json_get_integer(reading, "cuda_lines", 0));
    return findings_stop(findings) || build_finish_for_card(crew, validation->arena, &order, build, error);
}

static bool compile(ProgramRun *run, const AskedModule *asked, Text ptx, Message *compiled, Error *error) {
    Validation *validation = run->validation;
    Findings findings = {.arena = validation->arena, .stage = STAGE_COMPILE_EXECUTE};
    Build build __attribute__((cleanup(build_release))) = {0};
    BuildOrder order = {.target = validation->target, .card = run->card};
    json_t *facts = json_object();
    bool is_done = asked->request ? compile_extension(run, asked, &build, facts, &findings, error)
                                  : build_from_ptx(&validation->validator->crew, validation->arena, &order,
                                                   ptx, &build, &findings, error);
    json_object_set(facts, "kernels", build.kernels);
    json_object_set_new(facts, "findings", findings_to_json(&findings));
    *compiled = (Message){facts, {build.host_ptx, build.device_ptx, build.card_host_ptx, build.card_cubin}};
    compiled->blobs[NATIVE] = build.native ? build.native->executable : (Text){0};
    compiled->blobs[CARD_NATIVE] = build.card_native ? build.card_native->executable : (Text){0};
    return is_done;
}

static bool compile_or_recall(ProgramRun *run, const AskedModule *asked, Text ptx, Message *compiled,
                              Error *error) {
    Memo *memo = run->validation->validator->modules;
    Sha256 key =
        validation_key(run->validation, asked->is_native ? "native" : "fast", json_string(asked->key.hex));
    if (memo_get_or_claim(memo, &key, run->validation->arena, compiled))
        return true;
    bool is_done = compile(run, asked, ptx, compiled, error);
    Findings found = {.arena = run->validation->arena};
    findings_add_json(&found, json_object_get(compiled->body, "findings"));
    memo_put(memo, &key, is_done && findings_would_recur(&found) ? compiled : NULL);
    return is_done;
}

/* `is_new` says whether no earlier trial asked for it. */
static AskedModule *note_ask(ProgramRun *run, const Message *ask, bool *is_new) {
    Validation *validation = run->validation;
    json_t *details = json_object_get(ask->body, "details");
    Sha256 key =
        validation_key(validation, "module",
                       json_pack("[O?, O?, s]", details, validation->defines, sha256_of(ask->blobs[0]).hex));
    size_t place = 0;
    while (place < run->asked_count && strcmp(run->asked[place].key.hex, key.hex) != 0)
        place++;
    *is_new = place == run->asked_count;
    bool is_extension = text_is(json_get_text(ask->body, "ask"), "build");
    if (*is_new)
        *ARENA_PUSH(validation->arena, run->asked, run->asked_count) = (AskedModule){
            key, .request = is_extension ? validation_hold(validation, json_incref(details)) : NULL};
    *ARENA_PUSH(validation->arena, run->numbers, run->number_count) = place;
    return &run->asked[place];
}

static void keep_code(ProgramRun *run, const Message *compiled) {
    const json_t *kernels = json_object_get(compiled->body, "kernels");
    for (size_t i = 0; i < json_array_size(kernels); i++)
        json_array_append(run->kernels, json_array_get(kernels, i));
    if (run->ptx.size + compiled->blobs[DEVICE_PTX].size < MOST_KEPT_PTX_BYTES)
        buffer_append(&run->ptx, compiled->blobs[DEVICE_PTX]);
}

bool program_serve_module(ProgramRun *run, const Message *ask, bool on_gpu, Message *reply, Error *error) {
    bool is_new;
    AskedModule *asked = note_ask(run, ask, &is_new);
    if (on_gpu && asked->library.size > 0) {
        *reply = (Message){json_object(), {[3] = asked->library}};
        return true;
    }
    Message compiled = {0};
    bool is_done = compile_or_recall(run, asked, ask->blobs[0], &compiled, error);
    *reply = (Message){compiled.body,
                       {compiled.blobs[on_gpu ? CARD_HOST_PTX : HOST_PTX], compiled.blobs[DEVICE_PTX],
                        compiled.blobs[CARD_CUBIN]}};
    const NativeProgram *native =
        validation_offer_host(run->validation, compiled.blobs[on_gpu ? CARD_NATIVE : NATIVE]);
    json_object_set_new(reply->body, "native", json_from_string(native ? native->name.hex : NULL));
    asked->has_native_code = native != NULL;
    if (is_new)
        keep_code(run, &compiled);
    Findings found = {.arena = run->validation->arena, .stage = STAGE_COMPILE_EXECUTE};
    findings_add_json(&found, json_object_get(compiled.body, "findings"));
    asked->needs_real_build |= findings_first_gap(&found) && !findings_first_error(&found);
    if (on_gpu && !findings_stop(&found) && compiled.blobs[CARD_CUBIN].size == 0)
        findings_unsupported(&found, GAP_INSTRUCTION, 0, NULL, "this card cannot run the kernels");
    json_object_set_new(reply->body, "findings", findings_to_json(&found));
    return is_done;
}

/* So that the next trial does not hold a card while nvcc runs. That trial meets any failure again. */
static void compile_ahead(ProgramRun *run, const AskedModule *asked) {
    Message compiled = {0};
    compile_or_recall(run, asked, (Text){0}, &compiled, &(Error){0});
    json_decref(compiled.body);
}

bool program_note_unserved(ProgramRun *run, const Evidence *evidence, const Findings *found) {
    const Finding *gap = findings_first_error(found) ? NULL : findings_first_gap(found);
    if (gap == NULL || (gap->gap != GAP_FEATURE && gap->gap != GAP_LIBRARY) ||
        evidence->unserved_module < 0 || (size_t)evidence->unserved_module >= run->number_count)
        return false;
    AskedModule *asked = &run->asked[run->numbers[evidence->unserved_module]];
    bool goes_native =
        asked->request && gap->gap == GAP_FEATURE && !asked->is_native && !asked->has_native_code;
    *(goes_native ? &asked->is_native : &asked->needs_real_build) = true;
    if (goes_native && run->card)
        compile_ahead(run, asked);
    return goes_native;
}

/* It takes about a minute, so it holds no card. */
static bool build_library(ProgramRun *run, AskedModule *asked, Findings *findings, Error *error) {
    json_t *order = json_pack("{s:s, s:O, s:[s, s]}", "order", "build", "request", asked->request, "targets",
                              run->validation->target->name, run->card->name);
    Message built;
    bool is_done = validation_build_with_pytorch(run->validation, order, &built, findings, error);
    json_decref(built.body);
    asked->library = built.blobs[0];
    return is_done;
}

bool program_build_libraries(ProgramRun *run, bool *has_built, Findings *findings, Error *error) {
    size_t built = 0;
    *has_built = false;
    for (AskedModule *asked = run->asked; asked < run->asked + run->asked_count; asked++) {
        if (!asked->needs_real_build || asked->request == NULL || ++built > MOST_REAL_BUILDS ||
            asked->library.size > 0)
            continue;
        *has_built = true;
        run->trials.unwatched =
            "An extension needed a real build, so its kernels were neither watched nor scored.";
        if (!build_library(run, asked, findings, error))
            return false;
    }
    return true;
}
