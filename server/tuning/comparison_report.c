/* A comparison's tables. */
#include "server/tuning/comparison.h"

#include <inttypes.h>

#include "base/json.h"

static const ReportColumn side_columns[] = {
    {"side", "Side", CELL_TEXT},
    {"selection", "Selection", CELL_TEXT},
    {"device", "Timed on", CELL_TEXT},
    {"total", "Total", CELL_COUNT},
    {"passed", "Passed", CELL_COUNT},
    {"failed", "Failed", CELL_COUNT},
    {"unverified", "Unverified", CELL_COUNT},
    {"timed", "Timed", CELL_COUNT},
    {"unpaired", "Unpaired", CELL_COUNT},
    {0},
};

static const ReportColumn problem_columns[] = {
    {"problem", "Problem", CELL_TEXT},
    {"attempts_a", "Attempts in A", CELL_COUNT},
    {"attempts_b", "Attempts in B", CELL_COUNT},
    {"pass_at_1_a", "pass@1 in A", CELL_FIXED},
    {"pass_at_1_b", "pass@1 in B", CELL_FIXED},
    {"change", "Change", CELL_FIXED},
    {"mean_reward_a", "Reward in A", CELL_FIXED},
    {"mean_reward_b", "Reward in B", CELL_FIXED},
    {"flipped", "Flipped", CELL_TEXT},
    {0},
};

static const ReportColumn parity_columns[] = {
    {"task", "Task", CELL_TEXT},
    {"sizes", "Sizes", CELL_TEXT},
    {"error_a", "Error in A", CELL_ERROR},
    {"error_b", "Error in B", CELL_ERROR},
    {"difference", "Widest gap in a pair", CELL_ERROR},
    {0},
};

static const ReportColumn fastest_columns[] = {
    {"task", "Task", CELL_TEXT},
    {"sizes", "Sizes", CELL_TEXT},
    {"side", "Side", CELL_TEXT},
    {"name", "Fastest", CELL_TEXT},
    {"median_ms", "Median ms", CELL_FIGURE},
    {"min_ms", "Min ms", CELL_FIGURE},
    {"max_ms", "Max ms", CELL_FIGURE},
    {"tflops", "TFLOPS", CELL_FIGURE},
    {"cv_percent", "CV %", CELL_FIXED},
    {0},
};

static const ReportColumn overlap_columns[] = {
    {"task", "Task", CELL_TEXT},
    {"sizes", "Sizes", CELL_TEXT},
    {"top", "K", CELL_COUNT},
    {"shared", "Shared", CELL_COUNT},
    {"jaccard", "Jaccard", CELL_FIXED},
    {"near_ties", "Near-ties", CELL_COUNT},
    {"best_ratio", "B/A, fastest", CELL_FIGURE},
    {"mean_ratio", "B/A, all pairs", CELL_FIGURE},
    {0},
};

static const ReportColumn leader_columns[] = {
    {"task", "Task", CELL_TEXT},         {"sizes", "Sizes", CELL_TEXT},       {"name", "Name", CELL_TEXT},
    {"rank_a", "Rank in A", CELL_COUNT}, {"rank_b", "Rank in B", CELL_COUNT}, {"ms_a", "A ms", CELL_FIGURE},
    {"ms_b", "B ms", CELL_FIGURE},       {"near_tie", "Near-tie", CELL_TEXT}, {0},
};

static const ReportColumn reason_columns[] = {
    {"reason", "Reason", CELL_TEXT},
    {"status", "Status", CELL_TEXT},
    {"count_a", "In A", CELL_COUNT},
    {"count_b", "In B", CELL_COUNT},
    {0},
};

static const ReportColumn rejection_columns[] = {
    {"reason", "Reason", CELL_TEXT},         {"name", "Name", CELL_TEXT},
    {"count_a", "In A", CELL_COUNT},         {"count_b", "In B", CELL_COUNT},
    {"message", "First message", CELL_TEXT}, {0},
};

static const ReportColumn flip_columns[] = {
    {"task", "Task", CELL_TEXT},      {"sizes", "Sizes", CELL_TEXT},    {"name", "Name", CELL_TEXT},
    {"verdict_a", "In A", CELL_TEXT}, {"verdict_b", "In B", CELL_TEXT}, {0},
};

static void append_change(Buffer *text, const json_t *summary) {
    const json_t *interval = json_object_get(summary, "change_interval");
    buffer_format(text, " pass@1 goes from %.0f%% to %.0f%% (a change of %+.0f to %+.0f points, at 95%%).",
                  100 * json_get_double(summary, "pass_at_1_a", 0),
                  100 * json_get_double(summary, "pass_at_1_b", 0),
                  100 * json_number_value(json_array_get(interval, 0)),
                  100 * json_number_value(json_array_get(interval, 1)));
    buffer_format(text, " Problems: %" PRId64 " shared, %" PRId64 " better, %" PRId64 " worse.",
                  json_get_integer(summary, "shared", 0), json_get_integer(summary, "better", 0),
                  json_get_integer(summary, "worse", 0));
}

static const char *summary_of(Arena *arena, const json_t *comparison) {
    SCOPED_BUFFER(text);
    const json_t *breaches = json_object_get(comparison, "breaches");
    const json_t *over_problems = json_object_get(comparison, "over_problems");
    int64_t paired = json_get_integer(comparison, "paired", 0);
    buffer_append_string(&text, json_array_size(breaches) ? "FAILED:" : "Passed:");
    if (paired > 0)
        buffer_format(&text, " %" PRId64 " paired, %zu flipped.", paired,
                      json_array_size(json_object_get(comparison, "flips")));
    if (json_get_integer(over_problems, "shared", 0) > 0)
        append_change(&text, over_problems);
    for (size_t i = 0; i < json_array_size(breaches); i++)
        buffer_format(&text, " %s", json_string_value(json_array_get(breaches, i)));
    return arena_string(arena, buffer_text(&text));
}

void comparison_write(const json_t *comparison, ReportFormat format, Buffer *out) {
    SCOPED_ARENA(arena);
    const json_t *sides = json_object_get(comparison, "sides");
    const char *tie_note = arena_format(
        &arena, "A near-tie is in one top, and misses the other by at most %g%% of its last time.",
        json_get_double(comparison, "tie_percent", 0));
    const ReportTable tables[] = {
        {"Sides", NULL, side_columns, sides},
        {"Problems", "An attempt is a decided result that mends no other. The largest changes come first.",
         problem_columns, json_object_get(comparison, "problems")},
        {"Flipped verdicts", NULL, flip_columns, json_object_get(comparison, "flips")},
        {"Numeric parity",
         "The largest relative error against the task's reference, among those that passed.", parity_columns,
         json_object_get(comparison, "parity")},
        {"Fastest", NULL, fastest_columns, json_object_get(comparison, "fastest")},
        {"Top-K overlap", "A ratio of times above 1 means that B is slower.", overlap_columns,
         json_object_get(comparison, "overlap")},
        {"Top K", tie_note, leader_columns, json_object_get(comparison, "leaders")},
        {"Rejections by reason", NULL, reason_columns, json_object_get(comparison, "reasons")},
        {"Rejections", NULL, rejection_columns, json_object_get(comparison, "rejections")},
    };
    const char *title =
        arena_format(&arena, "%s against %s", json_get_string(json_array_get(sides, 0), "selection", ""),
                     json_get_string(json_array_get(sides, 1), "selection", ""));
    report_write(&(Report){comparison, title, summary_of(&arena, comparison), tables, COUNT_OF(tables)},
                 format, out);
}
