#include "server/store/problems.h"
#include "tests/support/testing.h"

enum {
    PROBLEM_COUNT = 5003 /* Enough for the table to grow several times, and to end with counts pending. */
};

static void pools_each_problem_over_its_groups(void **state) {
    (void)state;
    Thresholds thresholds = {.k = {1, 4}, .k_count = 2};
    Tally right = {0}, wrong = {0}, overall = {0};
    Problems problems = {0};
    for (int64_t hash = 0; hash < PROBLEM_COUNT; hash++)
        problems_add(&problems, (Problem){&right, hash, .samples = 1, .correct = 1});
    for (int64_t sample = 0; sample < 3L * PROBLEM_COUNT; sample++)
        problems_add(&problems, (Problem){&wrong, sample % PROBLEM_COUNT, .samples = 1});
    problems_finish(&problems, &thresholds, &overall);

    assert_int_equal(right.problems[0], PROBLEM_COUNT);
    assert_int_equal(wrong.problems[0], PROBLEM_COUNT);
    assert_int_equal(wrong.problems[1], 0);
    assert_int_equal(overall.problems[1], PROBLEM_COUNT);
    assert_float_equal(right.pass_sums[0], PROBLEM_COUNT, 1e-3);
    assert_float_equal(wrong.pass_sums[0], 0, 1e-3);
    assert_float_equal(overall.pass_sums[0], PROBLEM_COUNT / 4.0, 1e-3);
    assert_float_equal(overall.pass_sums[1], PROBLEM_COUNT, 1e-3);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(pools_each_problem_over_its_groups)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
