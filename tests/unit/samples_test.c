#include "server/store/samples.h"
#include "tests/support/testing.h"

enum {
    PROBLEM_COUNT = 5003 /* Enough for the list to grow several times. */
};

static void pools_each_problem_over_its_groups(void **state) {
    (void)state;
    Thresholds thresholds = {.k = {1, 4}, .k_count = 2};
    Tally right = {0}, wrong = {0}, overall = {0};
    Samples samples = {0};
    for (uint32_t problem = 0; problem < PROBLEM_COUNT; problem++)
        samples_add(&samples, (Sample){problem, .group = 0, .is_correct = true});
    for (uint32_t sample = 0; sample < 3 * PROBLEM_COUNT; sample++)
        samples_add(&samples, (Sample){sample % PROBLEM_COUNT, .group = 1});
    samples_finish(&samples, &thresholds, (Tally *[]){&right, &wrong}, 2, &overall);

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
