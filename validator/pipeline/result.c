/* From all that was learnt of a candidate to its result, as docs/results.md describes it. */
#include "validator/pipeline/validation.h"

#include "base/json.h"
#include "validator/verdict/scores.h"

enum {
    PROBLEM_NAME_DIGITS = 12
};

/* A smaller share than this is a kernel for show. */
#define LEAST_REPLACED_SHARE 0.001

static void put(json_t *object, const char *key, json_t *value) {
    json_object_set_new(object, key, value ? value : json_null());
}

/* A worker's string, or null for anything else. */
static json_t *string_at(const json_t *object, const char *key) {
    return json_from_string(json_get_string(object, key, NULL));
}

static json_t *list_of(const Field *fields, const void *items, size_t count, size_t item_size) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, codec_write(fields, (const char *)items + i * item_size));
    return list;
}

static json_t *numbers_of(NamedNumbers numbers) {
    json_t *object = json_object();
    for (size_t i = 0; i < numbers.count; i++)
        put(object, numbers.items[i].name, json_integer(numbers.items[i].value));
    return object;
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

static json_t *stages_of(const Validation *validation, const Examination *examination) {
    double api_ms = fmin(json_get_double(validation->reading, "api_ms", 0), validation->read_ms);
    bool has_syntax =
        strcmp(stage_status(&validation->findings, STAGE_SYNTAX), "passed") == 0 || validation->examination;
    const double ms[STAGE_COUNT] = {
        [STAGE_SYNTAX] = validation->read_ms - api_ms,
        [STAGE_API] = has_syntax ? api_ms : NAN,
        [STAGE_COMPILE_EXECUTE] = examination->compile_execute_ms,
        [STAGE_BENCHMARK] = examination->evidence.benchmark_ms,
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

static json_t *hashes_of(const Validation *validation, const Examination *examination) {
    const json_t *record = validation->record;
    Text source = json_get_text(json_object_get(validation->reading, "unit"), "source");
    Text problem = json_get_text(validation->reading, "problem");
    json_t *hashes = json_object();
    put(hashes, "prompt",
        hash_of(json_get_text(record, "prompt"), json_is_string(json_object_get(record, "prompt"))));
    put(hashes, "response", hash_of(json_get_text(record, "response"), true));
    put(hashes, "source", hash_of(source, source.size > 0));
    put(hashes, "normalised_source", string_at(validation->reading, "normalised"));
    put(hashes, "ptx", json_from_string(examination->ptx_hash));
    put(hashes, "cubin", json_from_string(examination->cubin_hash));
    put(hashes, "task",
        validation->task ? json_string(validation->task->hash.hex) : hash_of(problem, problem.size > 0));
    return hashes;
}

static json_t *problem_name(const Validation *validation) {
    Text problem = json_get_text(validation->reading, "problem");
    if (validation->task)
        return json_from_string(validation->task->name);
    return problem.size > 0 ? json_sprintf("pytorch:%.*s", PROBLEM_NAME_DIGITS, sha256_of(problem).hex)
                            : NULL;
}

static json_t *problem_kind(const Validation *validation) {
    if (json_get_text(validation->reading, "problem").size > 0)
        return json_string("pytorch");
    return validation->task ? json_string("cuda") : NULL;
}

static json_t *provenance_of(const Validation *validation, const Examination *examination) {
    const Validator *validator = validation->validator;
    json_t *provenance = json_object();
    put(provenance, "seed", json_from_string(examination->seed));
    put(provenance, "kassay", json_string(KASSAY_VERSION));
    put(provenance, "nvrtc", json_from_string(validator->nvrtc));
    put(provenance, "driver", validator->cards ? string_at(validator->machine, "driver") : NULL);
    if (validation_has_program(validation) && validation->examination)
        put(provenance, "pytorch", json_from_string(python_version(validator->python)));
    put(provenance, "cached", json_boolean(validation->is_cached));
    return provenance;
}

static void put_reading(json_t *result, const json_t *reading) {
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

static json_t *largest_sizes(const Evidence *evidence) {
    const CaseRecord *largest = NULL;
    double largest_volume = 0;
    for (const CaseRecord *item = evidence->cases; item < evidence->cases + evidence->case_count; item++) {
        double volume = item->sizes.count > 0;
        for (size_t i = 0; i < item->sizes.count; i++)
            volume *= (double)item->sizes.items[i].value;
        largest = volume > largest_volume ? item : largest;
        largest_volume = fmax(largest_volume, volume);
    }
    return largest ? numbers_of(largest->sizes) : json_null();
}

static json_t *coverage_of(const Examination *examination) {
    const Evidence *evidence = &examination->evidence;
    int passed = evidence_passed(evidence);
    SCOPED_BUFFER(summary);
    buffer_format(&summary, "%d of %d cases passed on the %s%s.", passed, evidence->planned,
                  strcmp(examination->engine, "gpu") == 0 ? "GPU" : "CPU engine",
                  examination->reduced.count > 0 ? ", at reduced sizes" : "");
    if (evidence->sampled > 0)
        buffer_format(&summary, " The CPU engine also watched sampled blocks of %d large ones for hazards.",
                      evidence->sampled);
    return json_pack("{s:i, s:i, s:i, s:o, s:o, s:o}", "cases", evidence->planned, "passed", passed,
                     "sampled", evidence->sampled, "gpu_ms", json_rounded(evidence->gpu_ms, 3),
                     "largest_sizes", largest_sizes(evidence), "summary",
                     json_from_text(buffer_text(&summary)));
}

/* Nothing is right by default: whatever was not seen to pass its cases has a gap. */
static void add_last_findings(Validation *validation, const Examination *examination) {
    Findings *findings = &validation->findings;
    findings->stage = validation->examination ? STAGE_COMPILE_EXECUTE : STAGE_API;
    const Finding *gap = findings_first_gap(findings);
    if (gap && gap->gap == GAP_PYTORCH && validation->validator->python == NULL)
        findings_add(
            findings,
            (Finding){"needs_pytorch", SEVERITY_INFO, gap->stage,
                      .message = "run `kassay setup`, or name a Python that has PyTorch with --python"});
    if (findings_stop(findings))
        return;
    if (!validation_has_problem(validation))
        findings_unsupported(findings, GAP_NO_TASK, 0, "Name one in the record's `task`.",
                             "there is no task to check the output against");
    else if (!evidence_is_complete(&examination->evidence))
        findings_unsupported(findings, GAP_FEATURE, 0, NULL, "kassay found no way to call this source");
    else if (!(examination->evidence.replaced_share >= LEAST_REPLACED_SHARE) &&
             !findings_find(findings, "little_work"))
        findings_warning(findings, "little_work", 0,
                         "Move some of the problem's arithmetic into your own kernels.",
                         "PyTorch's operators or a library's kernels do all of the problem's work");
}

/* The policy's members keep these places. It makes a verdict at reduced sizes provisional. */
static void put_verdict(json_t *result, const Findings *findings, const Examination *examination) {
    const Finding *gap = findings_first_error(findings) ? NULL : findings_first_gap(findings);
    put(result, "tier", NULL);
    put(result, "correct", gap ? NULL : json_boolean(!findings_first_error(findings)));
    put(result, "unverified_reason", gap ? json_string(gap_name(gap->gap)) : NULL);
    put(result, "reward", NULL);
    put(result, "provisional", NULL);
    put(result, "reduced_sizes",
        examination->reduced.count > 0 && !gap ? numbers_of(examination->reduced) : NULL);
    put(result, "replaced_share", json_rounded(examination->evidence.replaced_share, 4));
}

static void put_evidence(json_t *result, const Validation *validation, const Examination *examination) {
    const Evidence *evidence = &examination->evidence;
    const Launches *launches = &evidence->launches;
    put(result, "evidence", codec_write(check_list_fields, &examination->checks));
    put(result, "coverage",
        examination->engine && validation_has_problem(validation) ? coverage_of(examination) : NULL);
    put(result, "cases",
        list_of(case_fields, evidence->cases, evidence->case_count, sizeof *evidence->cases));
    put(result, "kernels", examination->kernels ? json_deep_copy(examination->kernels) : json_array());
    put(result, "launches",
        list_of(launch_fields, launches->items, launches->count, sizeof *launches->items));
    put(result, "work", evidence->work ? codec_write(workload_fields, evidence->work) : NULL);
    scores_measure(result, evidence, examination->kernels, validation->target);
    bool is_timed = evidence->benchmark && !findings_stop(&validation->findings);
    put(result, "benchmark", is_timed ? codec_write(benchmark_fields, evidence->benchmark) : NULL);
}

json_t *validation_result(Validation *validation) {
    Examination unexamined = examination_none();
    const Examination *examination = validation->examination ? validation->examination : &unexamined;
    add_last_findings(validation, examination);
    const Task *task = validation->task;
    json_t *result = json_object();
    put(result, "task", task ? json_from_string(task->name) : NULL);
    put(result, "task_found_by", task ? string_at(validation->reading, "task_found_by") : NULL);
    put(result, "problem", problem_name(validation));
    put(result, "problem_kind", problem_kind(validation));
    put_verdict(result, &validation->findings, examination);
    put(result, "lane", json_string(validation_has_program(validation) ? "pytorch" : "cuda"));
    put(result, "engine", json_from_string(examination->engine));
    put(result, "target", json_string(validation->target->name));
    put(result, "ran_on",
        examination->engine ? json_pack("{s:o, s:s}", "device", json_from_string(examination->device), "arch",
                                        examination->arch)
                            : NULL);
    put(result, "stages", stages_of(validation, examination));
    put_reading(result, validation->reading);
    put(result, "findings", findings_to_json(&validation->findings));
    put_evidence(result, validation, examination);
    put(result, "feedback", NULL);
    put(result, "provenance", provenance_of(validation, examination));
    put(result, "sha256", hashes_of(validation, examination));
    policy_apply(validation->validator->policy, result);
    return result;
}
