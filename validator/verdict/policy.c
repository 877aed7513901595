#include "validator/verdict/policy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/assets.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/json.h"
#include "validator/task/target.h"
#include "validator/verdict/feedback.h"

enum {
    MOST_POLICY_BYTES = 1 << 20
};

/* Keeps one score of 0 from hiding all the others in a geometric mean. */
#define LEAST_COUNTED_SCORE 0.01

struct Policy {
    json_t *json;
    Sha256 hash;
};

static bool is_like(const json_t *value, const json_t *usual, bool may_be_null) {
    if (json_is_number(usual) || json_is_null(usual))
        return (json_is_number(value) && json_number_value(value) >= 0) ||
               (may_be_null && json_is_null(value));
    return json_typeof(value) == json_typeof(usual);
}

/* Only members that the default has are taken, so that a misspelt one is not silently ignored. */
static bool overlay(json_t *policy, json_t *changes, const char *parent, Error *error) {
    const char *key;
    json_t *value;
    json_object_foreach(changes, key, value) {
        json_t *usual = json_object_get(policy, key);
        if (usual == NULL)
            return error_set(error, "`%s` is not a member of %s", key, parent);
        if (!is_like(value, usual, strcmp(parent, "unverified") == 0))
            return error_set(error, "`%s` of %s has the wrong type, or is negative", key, parent);
        if (!json_is_object(value))
            json_object_set(policy, key, value);
        else if (!overlay(usual, value, key, error))
            return false;
    }
    return true;
}

static bool read_changes(json_t *policy, const char *path, Error *error) {
    SCOPED_ARENA(arena);
    Text text;
    if (!file_read(&arena, path, MOST_POLICY_BYTES, &text, error))
        return false;
    json_auto_t *changes = json_parse(text, error);
    if (changes == NULL)
        return false;
    if (!json_is_object(changes))
        return error_set(error, "not a JSON object");
    if (!overlay(policy, changes, "a policy", error))
        return false;
    Text sizes = json_get_text(json_object_get(policy, "gold"), "sizes");
    if (!text_is(sizes, "own") && !text_is(sizes, "any"))
        return error_set(error, "`sizes` must be \"own\" or \"any\"");
    Text ran_on = json_get_text(json_object_get(policy, "gold"), "ran_on");
    return text_is(ran_on, "any") || text_is(ran_on, "gpu") || text_is(ran_on, "target") ||
           error_set(error, "`ran_on` must be \"any\", \"gpu\" or \"target\"");
}

Policy *policy_new(const char *path, Error *error) {
    Policy *policy = memory_new(1, sizeof *policy);
    policy->json = asset_json("validator/data/policy.json");
    if (path && !read_changes(policy->json, path, error)) {
        error_format_context(error, "the policy %s", path);
        policy_free(policy);
        return NULL;
    }
    SCOPED_BUFFER(text);
    json_append(&text, policy->json);
    policy->hash = sha256_of(buffer_text(&text));
    return policy;
}

void policy_free(Policy *policy) {
    if (policy)
        json_decref(policy->json);
    free(policy);
}

const json_t *policy_json(const Policy *policy) {
    return policy->json;
}

/* A geometric mean, so that good scores cannot make up for a ruinous one. A score that could not be measured
 * counts as the worst by default, so that hiding from the counters gains nothing. NaN when correctness is
 * unknown. */
static double total_of(const json_t *policy, const json_t *scores) {
    json_t *weights = json_object_get(policy, "weights");
    double correctness = json_get_double(scores, "correctness", NAN);
    if (isnan(correctness) || correctness == 0)
        return correctness;
    double logarithms = 0;
    double weighed = 0;
    const char *name;
    json_t *weight;
    json_object_foreach(weights, name, weight) {
        double score = json_get_double(scores, name, json_get_double(policy, "unmeasured_score", 0));
        logarithms += json_number_value(weight) * log(fmax(score, LEAST_COUNTED_SCORE));
        weighed += json_number_value(weight);
    }
    return weighed > 0 ? round(1e4 * exp(logarithms / weighed)) / 1e4 : NAN;
}

static bool lists(const json_t *array, const char *string) {
    for (size_t i = 0; i < json_array_size(array); i++)
        if (text_is(text_of(json_string_value(json_array_get(array, i))), string))
            return true;
    return false;
}

static bool is_rejected(const json_t *codes, const json_t *findings) {
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        if (text_is(json_get_text(finding, "severity"), "error") &&
            lists(codes, json_get_string(finding, "code", "")))
            return true;
    }
    return false;
}

static bool has_finding(const json_t *result, const char *code) {
    const json_t *findings = json_object_get(result, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (text_is(json_get_text(json_array_get(findings, i), "code"), code))
            return true;
    return false;
}

static bool ran_on_target(const json_t *result) {
    const Target *target = target_find(json_get_string(result, "target", ""));
    const Target *card = target_find(json_get_string(json_object_get(result, "ran_on"), "arch", ""));
    return target && card && target->major == card->major && target->minor == card->minor;
}

/* 0 for a result that was not timed, or whose time cannot be ranked. */
static double ranked_speedup(const json_t *result) {
    const json_t *benchmark = json_object_get(result, "benchmark");
    return json_get_bool(benchmark, "rankable", false) ? json_get_double(benchmark, "speedup", 0) : 0;
}

static bool lacks(const json_t *result, const char *check) {
    return text_is(json_get_text(json_object_get(json_object_get(result, "evidence"), check), "extent"),
                   "none");
}

/* What keeps a result out of gold under any policy, or NULL. */
static const char *unearned_by(const json_t *result) {
    static const struct {
        const char *name, *shortfall;
    } findings[] = {{"undefined_behaviour", "it relies on what CUDA leaves undefined"},
                    {"little_work", "its own kernels are not seen to do the work"},
                    {"constant_output",
                     "any output of the right shape would hardly be wrong on this problem"}},
      checks[] = {{"values", "its values could not be checked at every size"},
                  {"hazards", "its kernels could not be checked for hazards"},
                  {"scores", "its kernels could not be measured"}};
    for (size_t i = 0; i < COUNT_OF(findings); i++)
        if (has_finding(result, findings[i].name))
            return findings[i].shortfall;
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        if (lacks(result, checks[i].name))
            return checks[i].shortfall;
    return NULL;
}

/* Why a correct result is not gold, or NULL when it is. */
static const char *shortfall_of(Arena *arena, const json_t *gold, const json_t *result, double total) {
    double least_total = json_get_double(gold, "least_total", 0);
    double least_speedup = json_get_double(gold, "least_speedup", 0);
    const char *unearned = unearned_by(result);
    if (unearned)
        return unearned;
    if (!(total >= least_total))
        return arena_format(arena, "its total score is %.2f, and gold needs %.2f", total, least_total);
    if (ranked_speedup(result) < least_speedup)
        return arena_format(arena, "gold must be measured at %.2f times the baseline's speed or more",
                            least_speedup);
    return NULL;
}

/* Whether it ran where the policy wants gold to. That is the operator's matter, and not the model's. */
static bool ran_as_required(const json_t *gold, const json_t *result) {
    Text must_run_on = json_get_text(gold, "ran_on");
    if (!text_is(must_run_on, "any") && !text_is(json_get_text(result, "engine"), "gpu"))
        return false;
    return (!text_is(must_run_on, "target") || ran_on_target(result)) &&
           lists(json_object_get(gold, "lanes"), json_get_string(result, "lane", "cuda"));
}

static bool passed(const json_t *result, const char *stage) {
    return text_is(json_get_text(json_object_get(json_object_get(result, "stages"), stage), "status"),
                   "passed");
}

/* How far a wrong kernel got, from 0 to 1. */
static double progress_of(const json_t *result) {
    bool has_run = json_is_string(json_object_get(result, "engine"));
    double correctness = json_get_double(json_object_get(result, "scores"), "correctness", 0);
    return 0.1 * passed(result, "syntax") + 0.1 * passed(result, "api") + 0.2 * has_run + 0.6 * correctness;
}

/* From 0 to 1. The baseline's own speed earns a half, and four times that or more earns all. */
static double merit_of(const json_t *reward, const json_t *result, double total) {
    const json_t *benchmark = json_object_get(result, "benchmark");
    if (!json_is_number(json_object_get(benchmark, "speedup")))
        return total;
    double speed = fmin(fmax(0.5 + log2(fmax(ranked_speedup(result), 1e-9)) / 4, 0), 1);
    double share = fmin(json_get_double(reward, "share_of_speed", 0), 1);
    return (1 - share) * total + share * speed;
}

/* A wrong guess at a task that the record did not name is the missing task's doing. To answer a CUDA task in
 * Python is the response's own. */
static const char *reward_reason(const json_t *result) {
    const char *reason = json_get_string(result, "unverified_reason", "");
    if (text_is(json_get_text(result, "task_found_by"), "inferred"))
        return strcmp(reason, "failed_under_guess") == 0 ? "no_task" : reason;
    bool is_cuda_task = text_is(json_get_text(result, "problem_kind"), "cuda");
    return is_cuda_task && strcmp(reason, "needs_python") == 0 ? "unsupported_python" : reason;
}

static double reward_of(const json_t *reward, const json_t *result, const char *tier, double total) {
    if (strcmp(tier, "unverified") == 0)
        return json_get_double(json_object_get(reward, "unverified"), reward_reason(result), NAN);
    if (strcmp(tier, "reject") == 0)
        return json_get_double(reward, "reject", 0);
    if (!json_get_bool(result, "correct", false))
        return json_get_double(reward, "wrong_most", 0) * progress_of(result);
    double least = json_get_double(reward, "correct_least", 0);
    if (has_finding(result, "little_work") || has_finding(result, "constant_output") ||
        lacks(result, "values"))
        return least;
    double share = (1 + json_get_double(result, "replaced_share", 1)) / 2;
    return least + (json_get_double(reward, "correct_most", 1) - least) * share *
                       merit_of(reward, result, isnan(total) ? 0 : total);
}

/* Undoes make_provisional, since the last policy may have been another. */
static void make_final(json_t *result) {
    json_t *provisional = json_object_get(result, "provisional");
    if (!json_is_object(provisional))
        return;
    json_object_set(result, "correct", json_object_get(provisional, "correct"));
    json_object_set_new(result, "unverified_reason", json_null());
    json_object_set_new(result, "provisional", json_null());
}

static void make_provisional(const json_t *reward, json_t *result) {
    json_object_set_new(result, "provisional",
                        json_pack("{s:O, s:O, s:O}", "tier", json_object_get(result, "tier"), "correct",
                                  json_object_get(result, "correct"), "reward",
                                  json_object_get(result, "reward")));
    json_object_set_new(result, "tier", json_string("unverified"));
    json_object_set_new(result, "correct", json_null());
    json_object_set_new(result, "unverified_reason", json_string("reduced_sizes"));
    json_object_set_new(result, "reward", json_rounded(reward_of(reward, result, "unverified", NAN), 4));
}

void policy_apply(const Policy *policy, json_t *result) {
    SCOPED_ARENA(arena);
    const json_t *gold = json_object_get(policy->json, "gold"),
                 *reward = json_object_get(policy->json, "reward");
    make_final(result);
    json_t *scores = json_object_get(result, "scores");
    const json_t *correct = json_object_get(result, "correct");
    double total = total_of(policy->json, scores);
    const char *shortfall = NULL;
    const char *tier = "unverified";
    if (json_is_true(correct)) {
        shortfall = shortfall_of(&arena, gold, result, total);
        tier = shortfall || !ran_as_required(gold, result) ? "repair" : "gold";
    } else if (json_is_false(correct)) {
        tier = is_rejected(json_object_get(policy->json, "reject"), json_object_get(result, "findings"))
                   ? "reject"
                   : "repair";
    }
    json_object_set_new(scores, "total", json_from_double(total));
    json_object_set_new(result, "tier", json_string(tier));
    json_object_set_new(result, "reward", json_rounded(reward_of(reward, result, tier, total), 4));
    if (json_is_object(json_object_get(result, "reduced_sizes")) &&
        text_is(json_get_text(gold, "sizes"), "own"))
        make_provisional(reward, result);
    json_object_set_new(result, "feedback", feedback_of(result, shortfall));
    json_object_set_new(json_object_get(result, "sha256"), "policy", json_string(policy->hash.hex));
}
