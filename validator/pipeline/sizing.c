/* Finding sizes at which a PyTorch problem fits the engines here. */
#include "validator/pipeline/program.h"

#include "base/json.h"

static const Field sizing_fields[] = {
    {FIELD(Sizing, for_cpu)},
    {FIELD(Sizing, for_card)},
    {FIELD(Sizing, fits_cpu)},
    {FIELD(Sizing, fits_card)},
    {FIELD(Sizing, card_bytes)},
    {FIELD(Sizing, is_dear)},
    {FIELD_LIST(Sizing, undefined, undefined_count)},
    {0},
};

static json_t *order_of(const ProgramRun *run, double own_steps) {
    const double usable_share = 0.8;
    Cards *cards = python_cards(run->validation->validator->python);
    Posing posing = run->posing;
    posing.seed = 0;
    /* Rounded, so that most responses to a problem share one answer. */
    double rounded_steps = pow(4, ceil(log2(fmax(own_steps, 1)) / 2));
    return json_pack("{s:s, s:o, s:f, s:f}", "order", "size", "posing", codec_write(posing_fields, &posing),
                     "own_steps", rounded_steps, "card_bytes",
                     cards ? usable_share * (double)cards_memory_bytes(cards) : 0.0);
}

bool program_size(ProgramRun *run, double own_steps, Sizing *sizing, Findings *findings, Error *error) {
    Validation *validation = run->validation;
    json_auto_t *order = order_of(run, own_steps);
    Sha256 key = validation_key(validation, "sizing", json_incref(order));
    Message answer = {0};
    if (memo_get_or_claim(validation->validator->task_code, &key, validation->arena, &answer)) {
        findings_add_json(findings, json_object_get(answer.body, "findings"));
    } else {
        SCOPED_ERRAND(errand);
        errand_start(&errand, &validation->validator->crew, ROLE_PYTHON, 0,
                     (Message){.body = json_incref(order)});
        bool is_answered = errand_finish(&errand, validation->arena, &answer, NULL, error);
        memo_put(validation->validator->task_code, &key, is_answered ? &answer : NULL);
        if (!is_answered)
            return error_prefix(error, "sizing the problem");
        findings_add_json(findings, json_object_get(answer.body, "findings"));
    }
    json_auto_t *body = answer.body;
    *sizing = (Sizing){0};
    return findings_stop(findings) ||
           codec_read(validation->arena, sizing_fields, json_object_get(body, "answer"), sizing, error);
}
