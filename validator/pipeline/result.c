/* From all that was learnt of a candidate to its result, as docs/results.md describes it. */
#include "validator/pipeline/validation.h"

#include "base/json.h"
#include "validator/verdict/scores.h"

static void put(json_t *object, const char *key, json_t *value) {
    json_object_set_new(object, key, value ? value : json_null());
}

/* A worker's string, or null for anything else. */
static json_t *string_at(const json_t *object, const char *key) {
    return json_from_string(json_get_string(object, key, NULL));
}

static json_t *examined(const Validation *validation, const char *key) {
    return json_incref(json_object_get(validation->examination, key));
}

static json_t *examined_list(const Validation *validation, const char *key) {
    json_t *list = examined(validation, key);
    return list ? list : json_array();
}

static const char *stage_status(const Findings *findings, Stage stage) {
    const char *status = "passed";
    for (const Finding *finding = findings->items; finding < findings->items + findings->count; finding++) {
        if (finding->stage == stage && finding->severity == SEVERITY_ERROR)
            return "failed";
        /* A source that is only compiled, for a gap that was found earlier, has not passed its execution. */
        if (finding->gap != GAP_NONE &&
            (finding->stage == stage || (stage == STAGE_COMPILE_EXECUTE && finding->stage < stage)))
            status = "unverified";
    }
    return status;
}

static json_t *stages_of(const Validation *validation) {
    const json_t *examination = validation->examination;
    double api_ms = fmin(json_get_double(validation->reading, "api_ms", 0), validation->read_ms);
    bool has_syntax =
        strcmp(stage_status(&validation->findings, STAGE_SYNTAX), "passed") == 0 || examination != NULL;
    const double ms[STAGE_COUNT] = {
        [STAGE_SYNTAX] = validation->read_ms - api_ms,
        [STAGE_API] = has_syntax ? api_ms : NAN,
        [STAGE_COMPILE_EXECUTE] = json_get_double(examination, "compile_execute_ms", NAN),
        [STAGE_BENCHMARK] = json_get_double(examination, "benchmark_ms", NAN),
    };
    json_t *stages = json_object();
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        json_t *entry = json_pack("{s:s}", "status",
                                  isnan(ms[stage]) ? "skipped" : stage_status(&validation->findings, stage));
        if (!isnan(ms[stage]))
            put(entry, "ms", json_rounded(ms[stage], 2));
        put(stages, stage_name(stage), entry);
    }
    return stages;
}

static json_t *hash_of(Text text, bool exists) {
    return exists ? json_string(sha256_of(text).hex) : NULL;
}

static json_t *hashes_of(const Validation *validation) {
    const json_t *record = validation->record;
    Text source = json_get_text(json_object_get(validation->reading, "unit"), "source");
    json_t *hashes = json_object();
    put(hashes, "prompt",
        hash_of(json_get_text(record, "prompt"), json_is_string(json_object_get(record, "prompt"))));
    put(hashes, "response", hash_of(json_get_text(record, "response"), true));
    put(hashes, "source", hash_of(source, source.size > 0));
    put(hashes, "normalised_source", string_at(validation->reading, "normalised"));
    put(hashes, "ptx", examined(validation, "ptx"));
    put(hashes, "cubin", examined(validation, "cubin"));
    if (validation->is_in_pytorch_lane)
        put(hashes, "task", hash_of(json_get_text(validation->reading, "problem"), true));
    else
        put(hashes, "task", validation->task ? json_string(validation->task->hash.hex) : NULL);
    return hashes;
}

static json_t *provenance_of(const Validation *validation) {
    const Validator *validator = validation->validator;
    json_t *provenance = json_object();
    put(provenance, "seed", examined(validation, "seed"));
    put(provenance, "kassay", json_string(KASSAY_VERSION));
    put(provenance, "nvrtc", json_from_string(validator->nvrtc));
    put(provenance, "driver", validator->cards ? string_at(validator->machine, "driver") : NULL);
    if (validation->is_in_pytorch_lane)
        put(provenance, "pytorch", json_from_string(lane_version(validator->lane)));
    put(provenance, "cached", json_boolean(json_get_bool(validation->examination, "cached", false)));
    return provenance;
}

static void put_reading(json_t *result, const Validation *validation) {
    const json_t *reading = validation->reading;
    put(result, "extraction",
        json_pack("{s:o, s:o}", "language", string_at(reading, "language"), "chosen",
                  string_at(reading, "chosen")));
    json_t *entry = NULL;
    if (json_get_string(reading, "entry_kind", NULL))
        entry = json_pack("{s:o, s:o, s:b}", "kind", string_at(reading, "entry_kind"), "name",
                          string_at(reading, "entry_name"), "inferred",
                          json_get_bool(reading, "is_guess", false));
    put(result, "entry", entry);
}

/* Nothing is right by default: whatever was not seen to pass its cases has a gap. */
static void require_reason(Validation *validation) {
    Findings *findings = &validation->findings;
    findings->stage = validation->examination ? STAGE_COMPILE_EXECUTE : STAGE_API;
    if (findings_stop(findings))
        return;
    if (validation->task == NULL && !validation->is_in_pytorch_lane)
        findings_unsupported(findings, GAP_NO_TASK, 0, "Name one in the record's `task`.",
                             "there is no task to check the output against");
    else if (json_object_get(validation->examination, "coverage") == NULL)
        findings_unsupported(findings, GAP_FEATURE, 0, NULL, "kassay found no way to call this source");
}

static void put_verdict(json_t *result, const Findings *findings) {
    const Finding *gap = findings_first_error(findings) ? NULL : findings_first_gap(findings);
    put(result, "tier", NULL); /* The policy's, which keeps this place. */
    put(result, "correct", gap ? NULL : json_boolean(!findings_first_error(findings)));
    put(result, "unverified_reason", gap ? json_string(gap_name(gap->gap)) : NULL);
    put(result, "reward", NULL);
}

json_t *validation_result(Validation *validation) {
    require_reason(validation);
    const Task *task = validation->task;
    json_t *result = json_object();
    put(result, "task", task ? json_from_string(task->name) : NULL);
    put(result, "task_found_by", task ? string_at(validation->reading, "task_found_by") : NULL);
    put_verdict(result, &validation->findings);
    put(result, "lane", json_string(validation->is_in_pytorch_lane ? "pytorch" : "cuda"));
    put(result, "engine", examined(validation, "engine"));
    put(result, "target", json_string(validation->target->name));
    put(result, "ran_on", examined(validation, "ran_on"));
    put(result, "stages", stages_of(validation));
    put_reading(result, validation);
    put(result, "findings", findings_to_json(&validation->findings));
    put(result, "coverage", examined(validation, "coverage"));
    put(result, "cases", examined_list(validation, "cases"));
    put(result, "kernels", examined_list(validation, "kernels"));
    put(result, "launches", examined_list(validation, "launches"));
    put(result, "work", examined(validation, "work"));
    scores_measure(result, validation->target, task && task->tensor_cores);
    put(result, "benchmark", findings_stop(&validation->findings) ? NULL : examined(validation, "benchmark"));
    put(result, "feedback", NULL);
    put(result, "provenance", provenance_of(validation));
    put(result, "sha256", hashes_of(validation));
    policy_apply(validation->validator->policy, result);
    return result;
}
