#include "validator/judge/timing.h"

#include <stdlib.h>

enum {
    LEAST_TIMED_RUNS = 12,
    /* With 96% confidence, the median lies within this many runs; or within three more, less one at each end.
     */
    LEAST_AGREEING_RUNS = 6,
    RUNS_FOR_EACH_STRAY = 3,
    VERY_SLOW_RUNS = 3,
    VERY_SLOW_MS = 250,
    BUDGET_MS = 100
};

/* Relative standard errors of the median. Two medians of the first kind differ by 2% about once in 2,000. */
#define STABLE_ERROR 0.004
#define AGREEING_SPREAD 0.01
#define NOISY_ERROR 0.01
#define THROTTLED_CLOCK 0.85
/* Leaves room for a kernel that reads a little faster than the probe did. */
#define FLOOR_MARGIN 0.8

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static Samples in_order(Samples samples) {
    qsort(samples.ms, samples.count, sizeof(double), compare_doubles);
    return samples;
}

double timing_median(const Samples *samples) {
    Samples sorted = in_order(*samples);
    return sorted.count ? (sorted.ms[sorted.count / 2] + sorted.ms[(sorted.count - 1) / 2]) / 2 : 0;
}

/* From the median absolute deviation, which one stray run does not move. */
static double error_of_median(const Samples *samples) {
    const double deviations_to_error = 1.4826 * 1.2533;
    double median = timing_median(samples);
    Samples deviations = *samples;
    for (size_t i = 0; i < samples->count; i++)
        deviations.ms[i] = fabs(samples->ms[i] - median);
    return deviations_to_error * timing_median(&deviations) / sqrt((double)samples->count) / median;
}

double timing_total(const Samples *samples) {
    double total = 0;
    for (size_t i = 0; i < samples->count; i++)
        total += samples->ms[i];
    return total;
}

bool timing_is_very_slow(double ms) {
    return ms > VERY_SLOW_MS;
}

void timing_add(Samples *samples, const CallFacts *facts) {
    samples->clock_mhz = samples->count ? fmin(samples->clock_mhz, facts->clock_mhz) : facts->clock_mhz;
    samples->ms[samples->count++] = facts->ms;
    samples->was_live |= facts->was_live;
    samples->lacks_conversions |= facts->lacks_conversions;
}

static bool is_median_pinned(const Samples *samples) {
    Samples sorted = in_order(*samples);
    size_t strays = (sorted.count - LEAST_AGREEING_RUNS) / RUNS_FOR_EACH_STRAY;
    return sorted.ms[sorted.count - 1 - strays] <= (1 + AGREEING_SPREAD) * sorted.ms[strays];
}

bool timing_is_enough(const Samples *samples) {
    if (samples->count >= VERY_SLOW_RUNS && (samples->is_dear || timing_is_very_slow(timing_median(samples))))
        return true;
    if (samples->count < LEAST_TIMED_RUNS)
        return samples->count >= LEAST_AGREEING_RUNS && is_median_pinned(samples);
    return samples->count == MOST_TIMED_RUNS || timing_total(samples) > BUDGET_MS ||
           error_of_median(samples) <= STABLE_ERROR;
}

static void add_spread(Arena *arena, Benchmark *benchmark, const Samples *samples) {
    double mean = timing_total(samples) / (double)samples->count;
    double squares = 0;
    benchmark->min_ms = INFINITY;
    for (size_t i = 0; i < samples->count; i++) {
        benchmark->min_ms = fmin(benchmark->min_ms, samples->ms[i]);
        benchmark->max_ms = fmax(benchmark->max_ms, samples->ms[i]);
        squares += (samples->ms[i] - mean) * (samples->ms[i] - mean);
        *ARENA_PUSH(arena, benchmark->samples_ms, benchmark->sample_count) = samples->ms[i];
    }
    benchmark->median_ms = timing_median(samples);
    benchmark->cv_percent = 100 * sqrt(squares / fmax((double)samples->count - 1, 1)) / mean;
    benchmark->runs = (int)samples->count;
}

static void add_rates(Benchmark *benchmark, const Yardsticks *yardsticks) {
    const Workload *work = &yardsticks->workload;
    double seconds = benchmark->median_ms / 1e3;
    double bytes = work->input_bytes + work->output_bytes;
    double peak_flops = yardsticks->peaks.flops[workload_arithmetic(work)];
    double roofline_seconds = fmax(bytes / yardsticks->peaks.read_bytes_per_s, work->flops / peak_flops);
    benchmark->tflops = work->flops / seconds / 1e12;
    benchmark->gb_per_s = bytes / seconds / 1e9;
    benchmark->roofline_ms = 1e3 * roofline_seconds;
    benchmark->roofline_fraction = fmin(roofline_seconds / seconds, 1);
    benchmark->baseline_ms = yardsticks->baseline_ms > 0 ? yardsticks->baseline_ms : NAN;
    benchmark->speedup = benchmark->baseline_ms / benchmark->median_ms;
}

/* An honest kernel may use any instruction whose operands are as wide as the work's, and may split float32
 * into 16-bit parts. A card may also run well above its rated clock. */
static double ceiling_flops(const Yardsticks *yardsticks, double clock_mhz) {
    Arithmetic own = yardsticks->workload.arithmetic;
    Arithmetic last = own <= ARITHMETIC_F16_SUMS ? ARITHMETIC_F16_SUMS
                      : own <= ARITHMETIC_INT8   ? ARITHMETIC_INT8
                                                 : own;
    double most = 0;
    for (Arithmetic each = 0; each <= last; each++)
        most = fmax(most, yardsticks->peaks.flops[each]);
    return most * fmax(clock_mhz / yardsticks->peaks.clock_mhz, 1);
}

/* Inputs must come from memory, since L2 was emptied. Outputs may end in L2, so they do not count. */
static double floor_ms(const Yardsticks *yardsticks, double clock_mhz) {
    double reading = yardsticks->workload.input_bytes / yardsticks->peaks.read_bytes_per_s;
    double computing = yardsticks->workload.flops / ceiling_flops(yardsticks, clock_mhz);
    if (yardsticks->has_shortcuts)
        return 1e3 * reading > yardsticks->baseline_ms ? 0 : 1e3 * FLOOR_MARGIN * reading;
    return 1e3 * FLOOR_MARGIN * fmax(reading, computing);
}

Benchmark *timing_summary(Arena *arena, const Samples *samples, const Yardsticks *yardsticks,
                          Findings *findings) {
    double median_ms = timing_median(samples);
    bool is_noisy = error_of_median(samples) > NOISY_ERROR;
    bool is_throttled =
        samples->clock_mhz > 0 && samples->clock_mhz < THROTTLED_CLOCK * yardsticks->peaks.clock_mhz;
    bool is_possible = median_ms >= floor_ms(yardsticks, samples->clock_mhz);
    if (is_noisy)
        findings_warning(findings, "noisy_timing", 0, NULL, "the median of %zu runs is uncertain by %.1f%%",
                         samples->count, 100 * error_of_median(samples));
    if (is_throttled)
        findings_warning(findings, "throttled_timing", 0, NULL, "the card ran at %.0f of its %.0f MHz",
                         samples->clock_mhz, yardsticks->peaks.clock_mhz);
    if (!is_possible)
        findings_warning(
            findings, "impossible_timing", 0, NULL,
            "%.4f ms is below the %.4f ms that this card needs for the task, so it is not ranked", median_ms,
            floor_ms(yardsticks, samples->clock_mhz));

    if (samples->lacks_conversions)
        findings_warning(findings, "partial_timing", 0, NULL,
                         "the time leaves out ATen's copies and conversions, so it is not ranked");

    Benchmark *benchmark = ARENA_NEW(arena, Benchmark);
    *benchmark = (Benchmark){
        .mode = samples->was_live ? "live" : "replayed",
        .noisy = is_noisy,
        .throttled = is_throttled,
        .rankable = is_possible && !samples->lacks_conversions,
        .own_kernel_share = 1,
        .outside_ms = NAN,
    };
    add_spread(arena, benchmark, samples);
    add_rates(benchmark, yardsticks);
    return benchmark;
}
