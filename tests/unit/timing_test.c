#include "tests/support/testing.h"

#include "base/json.h"
#include "validator/judge/timing.h"

/* A task of 1 GB in and 1 GB out, on a card that reads 1,000 GB/s. */
static const Yardsticks yardsticks = {
    .workload = {.flops = 1e9, .input_bytes = 1e9, .output_bytes = 1e9},
    .peaks = {.read_bytes_per_s = 1e12, .flops = {1e13, 5e13, 1e14}, .clock_mhz = 2000},
    .baseline_ms = 8,
};

/* Runs take `ms`, and `spread` less or more by turns, for as long as more are wanted. */
static Samples sample(double ms, double spread, double clock_mhz) {
    Samples samples = {0};
    while (!timing_is_enough(&samples))
        timing_add(&samples, &(CallFacts){.ms = ms * (1 + spread * ((double)(samples.count % 3) - 1)),
                                          .clock_mhz = clock_mhz});
    return samples;
}

static void runs_go_on_until_stable_or_out_of_budget(void **state) {
    (void)state;
    assert_int_equal(sample(0.1, 0.001, 2000).count, 6);
    assert_int_equal(sample(0.1, 0.006, 2000).count, 12);
    assert_int_equal(sample(0.1, 0.2, 2000).count, MOST_TIMED_RUNS);
    assert_in_range(sample(5, 0.2, 2000).count, 20, 21);
    assert_int_equal(sample(1000, 0, 2000).count, 3);
}

static size_t runs_after_slow_ones(size_t slow) {
    Samples samples = {0};
    while (!timing_is_enough(&samples))
        timing_add(&samples, &(CallFacts){.ms = samples.count < slow ? 0.2 : 0.1});
    return samples.count;
}

static void a_stray_run_costs_three_more(void **state) {
    (void)state;
    assert_int_equal(runs_after_slow_ones(1), 9);
    assert_int_equal(runs_after_slow_ones(2), 12);
}

static void rates_follow_from_the_median(void **state) {
    (void)state;
    SCOPED_ARENA(arena);
    Findings findings = {.arena = &arena};
    Samples samples = sample(4, 0.001, 2000);
    const Benchmark *summary = timing_summary(&arena, &samples, &yardsticks, &findings);
    assert_float_equal(summary->gb_per_s, 500, 1e-3);
    assert_float_equal(summary->tflops, 0.25, 1e-6);
    assert_float_equal(summary->speedup, 2, 1e-6);
    assert_float_equal(summary->roofline_fraction, 0.5, 1e-6);
    assert_true(summary->rankable);
    assert_int_equal(findings.count, 0);
}

static void assert_flagged(Samples samples, const char *code, const char *member, bool value) {
    SCOPED_ARENA(arena);
    Findings findings = {.arena = &arena};
    json_auto_t *summary =
        codec_write(benchmark_fields, timing_summary(&arena, &samples, &yardsticks, &findings));
    assert_non_null(findings_find(&findings, code));
    assert_int_equal(json_get_bool(summary, member, !value), value);
}

static void doubtful_times_say_so(void **state) {
    (void)state;
    assert_flagged(sample(0.5, 0, 2000), "impossible_timing", "rankable", false);
    assert_flagged(sample(4, 0.3, 2000), "noisy_timing", "noisy", true);
    assert_flagged(sample(4, 0, 1200), "throttled_timing", "throttled", true);
}

static Benchmark time_product(Arithmetic arithmetic, double tflops, double clock_mhz) {
    SCOPED_ARENA(arena);
    const Yardsticks rtx_5090 = {
        .workload = {.flops = 1e12, .input_bytes = 1e7, .tensor_cores = true, .arithmetic = arithmetic},
        .peaks = {1.7e12, 2407, .flops = {105e12, 105e12, 210e12, 419e12, 838e12, 838e12, 1676e12}},
    };
    Samples samples = sample(1e3 / tflops, 0, clock_mhz);
    return *timing_summary(&arena, &samples, &rtx_5090, &(Findings){.arena = &arena});
}

static void ceilings_and_rooflines_go_by_type(void **state) {
    (void)state;
    assert_true(time_product(ARITHMETIC_FP8, 389, 2407).rankable);
    assert_true(time_product(ARITHMETIC_FP4, 1212, 2407).rankable);
    assert_float_equal(time_product(ARITHMETIC_FP4, 1212, 2407).roofline_fraction, 0.723, 1e-3);
    assert_float_equal(time_product(ARITHMETIC_F16, 200, 2407).roofline_fraction, 0.952, 1e-3);
    assert_true(time_product(ARITHMETIC_F16, 350, 2407).rankable); /* With partial sums in half. */
    assert_false(time_product(ARITHMETIC_F16, 600, 2407).rankable);
    assert_false(time_product(ARITHMETIC_FP8, 1212, 2407).rankable);
    assert_true(time_product(ARITHMETIC_FP8, 1060, 3100).rankable);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_go_on_until_stable_or_out_of_budget),
        cmocka_unit_test(a_stray_run_costs_three_more),
        cmocka_unit_test(rates_follow_from_the_median),
        cmocka_unit_test(doubtful_times_say_so),
        cmocka_unit_test(ceilings_and_rooflines_go_by_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
