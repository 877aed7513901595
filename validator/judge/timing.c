#include "validator/judge/timing.h"

#include <stdlib.h>

#include "base/json.h"

enum {
    LEAST_TIMED_RUNS = 12,
    VERY_SLOW_RUNS = 3,
    VERY_SLOW_MS = 250,
    BUDGET_MS = 100
};

/* Relative standard errors of the median. Two medians of the first kind differ by 2% about once in 2,000. */
#define STABLE_ERROR 0.004
#define NOISY_ERROR 0.01
#define THROTTLED_CLOCK 0.85
/* Leaves room for a kernel that reads a little faster than the probe did. */
#define FLOOR_MARGIN 0.8

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

double timing_median(const Samples *samples) {
    Samples sorted = *samples;
    qsort(sorted.ms, sorted.count, sizeof(double), compare_doubles);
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

static double total_ms(const Samples *samples) {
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

bool timing_is_enough(const Samples *samples) {
    if (samples->count >= VERY_SLOW_RUNS && timing_is_very_slow(timing_median(samples)))
        return true;
    if (samples->count < LEAST_TIMED_RUNS)
        return false;
    return samples->count == MOST_TIMED_RUNS || total_ms(samples) > BUDGET_MS ||
           error_of_median(samples) <= STABLE_ERROR;
}

static void add_spread(json_t *summary, const Samples *samples) {
    double mean = total_ms(samples) / (double)samples->count;
    double least = INFINITY;
    double most = 0;
    double squares = 0;
    json_t *listed = json_array();
    for (size_t i = 0; i < samples->count; i++) {
        least = fmin(least, samples->ms[i]);
        most = fmax(most, samples->ms[i]);
        squares += (samples->ms[i] - mean) * (samples->ms[i] - mean);
        json_array_append_new(listed, json_rounded(samples->ms[i], 6));
    }
    double deviation = sqrt(squares / fmax((double)samples->count - 1, 1));
    json_object_set_new(summary, "median_ms", json_rounded(timing_median(samples), 6));
    json_object_set_new(summary, "min_ms", json_rounded(least, 6));
    json_object_set_new(summary, "max_ms", json_rounded(most, 6));
    json_object_set_new(summary, "cv_percent", json_rounded(100 * deviation / mean, 3));
    json_object_set_new(summary, "runs", json_integer((json_int_t)samples->count));
    json_object_set_new(summary, "samples_ms", listed);
}

static void add_rates(json_t *summary, double median_ms, const Yardsticks *yardsticks) {
    const Workload *work = &yardsticks->workload;
    double seconds = median_ms / 1e3;
    double bytes = work->input_bytes + work->output_bytes;
    double peak_flops =
        yardsticks->uses_tensor_peak ? yardsticks->peaks.tensor_flops : yardsticks->peaks.f32_flops;
    double roofline_seconds = fmax(bytes / yardsticks->peaks.read_bytes_per_s, work->flops / peak_flops);
    double baseline_ms = yardsticks->baseline_ms > 0 ? yardsticks->baseline_ms : NAN;
    json_object_set_new(summary, "tflops", json_rounded(work->flops / seconds / 1e12, 4));
    json_object_set_new(summary, "gb_per_s", json_rounded(bytes / seconds / 1e9, 2));
    json_object_set_new(summary, "roofline_fraction", json_rounded(fmin(roofline_seconds / seconds, 1), 4));
    json_object_set_new(summary, "baseline_ms", json_rounded(baseline_ms, 6));
    json_object_set_new(summary, "speedup", json_rounded(baseline_ms / median_ms, 4));
}

/* Inputs must come from memory, since L2 was emptied. Outputs may end in L2, so they do not count. */
static double floor_ms(const Yardsticks *yardsticks) {
    double reading = yardsticks->workload.input_bytes / yardsticks->peaks.read_bytes_per_s;
    double computing = yardsticks->workload.flops / yardsticks->peaks.tensor_flops;
    return 1e3 * FLOOR_MARGIN * fmax(reading, computing);
}

json_t *timing_summary(const Samples *samples, const Yardsticks *yardsticks, Findings *findings) {
    double median_ms = timing_median(samples);
    bool is_noisy = error_of_median(samples) > NOISY_ERROR;
    bool is_throttled =
        samples->clock_mhz > 0 && samples->clock_mhz < THROTTLED_CLOCK * yardsticks->peaks.clock_mhz;
    bool is_possible = median_ms >= floor_ms(yardsticks);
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
            floor_ms(yardsticks));

    if (samples->lacks_conversions)
        findings_warning(findings, "partial_timing", 0, NULL,
                         "the time leaves out ATen's copies and conversions, so it is not ranked");

    json_t *summary = json_object();
    add_spread(summary, samples);
    add_rates(summary, median_ms, yardsticks);
    json_object_set_new(summary, "mode", json_string(samples->was_live ? "live" : "replayed"));
    json_object_set_new(summary, "noisy", json_boolean(is_noisy));
    json_object_set_new(summary, "throttled", json_boolean(is_throttled));
    json_object_set_new(summary, "rankable", json_boolean(is_possible && !samples->lacks_conversions));
    return summary;
}
