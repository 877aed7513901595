#include "tests/support/testing.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "validator/verdict/feedback.h"
#include "validator/verdict/policy.h"

static Policy *policy_of(const char *changes, Error *error) {
    int file = memfd_create("policy", 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    assert_true(file_write_descriptor(file, text_of(changes), error));
    Policy *policy = policy_new(path, error);
    close(file);
    return policy;
}

/* Takes over the result. A negative reward stands for null. */
static void assert_verdict(const char *changes, json_t *result, const char *tier, double reward) {
    Error error;
    Policy *policy = policy_of(changes, &error);
    assert_non_null(policy);
    policy_apply(policy, result);
    assert_string_equal(json_get_string(result, "tier", ""), tier);
    assert_float_equal(json_get_double(result, "reward", -1), reward, 1e-3);
    assert_in_range(json_get_text(result, "feedback").size, 1, FEEDBACK_MOST_BYTES);
    policy_free(policy);
    json_decref(result);
}

static json_t *correct_on(const char *engine, double launch_grid, double speedup) {
    json_t *benchmark = speedup > 0 ? json_pack("{s:f, s:b}", "speedup", speedup, "rankable", true) : NULL;
    return json_pack("{s:b, s:s, s:s, s:{s:s}, s:{s:f, s:f, s:f, s:f}, s:o?}", "correct", true, "engine",
                     engine, "target", "sm_120a", "ran_on", "arch", "sm_90a", "scores", "correctness", 1.0,
                     "tiling", 1.0, "architecture", 1.0, "launch_grid", launch_grid, "benchmark", benchmark);
}

static json_t *failed_with(const char *code, double correctness) {
    char message[1200] = {0};
    for (size_t i = 0; i + 1 < sizeof message; i++)
        message[i] = 'x';
    json_auto_t *finding =
        json_pack("{s:s, s:s, s:s}", "code", code, "severity", "error", "message", message);
    return json_pack("{s:b, s:s, s:{s:{s:s}, s:{s:s}}, s:{s:f}, s:[O, O, O]}", "correct", false, "engine",
                     "cpu", "stages", "syntax", "status", "passed", "api", "status", "passed", "scores",
                     "correctness", correctness, "findings", finding, finding, finding);
}

static json_t *unverified_for(const char *reason) {
    return json_pack("{s:n, s:s, s:{}}", "correct", "unverified_reason", reason, "scores");
}

static void one_ruinous_score_costs_gold(void **state) {
    (void)state;
    assert_verdict("{}", correct_on("cpu", 1, 0), "gold", 1);
    assert_verdict("{}", correct_on("cpu", 0.03125, 0), "repair", 0.75);
    assert_verdict("{\"weights\": {\"launch_grid\": 0}}", correct_on("cpu", 0.0625, 0), "gold", 1);
}

static void an_unmeasured_score_never_beats_a_bad_one(void **state) {
    (void)state;
    json_t *result = correct_on("cpu", 1, 0);
    json_object_set_new(json_object_get(result, "scores"), "tiling", json_null());
    assert_verdict("{}", result, "repair", 0.6);
    result = correct_on("cpu", 1, 0);
    json_object_set_new(json_object_get(result, "scores"), "tiling", json_real(0));
    assert_verdict("{}", result, "repair", 0.6);
}

static void gold_can_ask_for_a_card_and_a_speed(void **state) {
    (void)state;
    assert_verdict("{\"gold\": {\"ran_on\": \"gpu\"}}", correct_on("cpu", 1, 0), "repair", 1);
    assert_verdict("{\"gold\": {\"ran_on\": \"gpu\"}}", correct_on("gpu", 1, 1), "gold", 0.9);
    assert_verdict("{\"gold\": {\"ran_on\": \"target\"}}", correct_on("gpu", 1, 1), "repair", 0.9);
    assert_verdict("{\"gold\": {\"least_speedup\": 2}}", correct_on("gpu", 1, 1), "repair", 0.9);
    assert_verdict("{\"gold\": {\"least_speedup\": 2}}", correct_on("gpu", 1, 4), "gold", 1);
}

static void wrong_kernels_earn_by_how_far_they_got(void **state) {
    (void)state;
    assert_verdict("{}", failed_with("wrong_output", 0), "repair", 0.12);
    assert_verdict("{}", failed_with("wrong_output", 0.9), "repair", 0.282);
    assert_verdict("{}", failed_with("host_compute", 0.9), "reject", 0);
}

static void only_the_responses_own_doing_earns_zero_when_unverified(void **state) {
    (void)state;
    assert_verdict("{}", unverified_for("unsupported_library"), "unverified", 0);
    assert_verdict("{}", unverified_for("no_task"), "unverified", -1);
    assert_verdict("{}", unverified_for("needs_python"), "unverified", -1);
    assert_verdict("{}", unverified_for("no_engine_for_instruction"), "unverified", 0);
}

static json_t *with(json_t *result, const char *members) {
    json_object_update_new(result, json_loads(members, 0, NULL));
    return result;
}

static void python_for_a_cuda_task_is_no_way_to_a_null(void **state) {
    (void)state;
    assert_verdict("{}", with(unverified_for("needs_python"), "{\"problem_kind\": \"cuda\"}"), "unverified",
                   0);
    assert_verdict("{}", with(unverified_for("needs_python"), "{\"problem_kind\": \"pytorch\"}"),
                   "unverified", -1);
}

static void gold_is_earned_by_evidence(void **state) {
    (void)state;
    const char *sampled = "{\"evidence\": {\"hazards\": {\"extent\": \"sampled\"}}}",
               *unwatched = "{\"evidence\": {\"hazards\": {\"extent\": \"none\"}}}",
               *idle = "{\"findings\": [{\"code\": \"little_work\"}]}";
    assert_verdict("{}", with(correct_on("cpu", 1, 0), sampled), "gold", 1);
    assert_verdict("{}", with(correct_on("cpu", 1, 0), unwatched), "repair", 1);
    assert_verdict("{}", with(correct_on("cpu", 1, 0), idle), "repair", 0.5);
    assert_verdict("{}", with(correct_on("cpu", 1, 0), "{\"replaced_share\": 0.2}"), "gold", 0.8);
}

static void a_mistaken_policy_is_refused_by_name(void **state) {
    (void)state;
    Error error;
    assert_null(policy_of("{\"gold\": {\"least_totl\": 1}}", &error));
    assert_true(text_ends_with(text_of(error.message), "`least_totl` is not a member of gold"));
    assert_null(policy_of("{\"weights\": {\"tiling\": -1}}", &error));
    assert_null(policy_of("{\"gold\": {\"ran_on\": \"card\"}}", &error));
    assert_null(policy_of("{\"gold\": {\"sizes\": \"small\"}}", &error));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_ruinous_score_costs_gold),
        cmocka_unit_test(an_unmeasured_score_never_beats_a_bad_one),
        cmocka_unit_test(gold_can_ask_for_a_card_and_a_speed),
        cmocka_unit_test(wrong_kernels_earn_by_how_far_they_got),
        cmocka_unit_test(only_the_responses_own_doing_earns_zero_when_unverified),
        cmocka_unit_test(python_for_a_cuda_task_is_no_way_to_a_null),
        cmocka_unit_test(gold_is_earned_by_evidence),
        cmocka_unit_test(a_mistaken_policy_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
