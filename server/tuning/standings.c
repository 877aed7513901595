#include "server/tuning/standings.h"

#include <inttypes.h>

#include "base/json.h"

static void add_place(json_t *ranking, const json_t *measurement, size_t top) {
    json_t *places = json_object_get(ranking, "top");
    json_int_t rank = json_get_integer(ranking, "timed", 0) + 1;
    json_object_set_new(ranking, "timed", json_integer(rank));
    if (top > 0 && json_array_size(places) == top)
        return;
    json_t *place = json_pack("{sI}", "rank", rank);
    json_object_update_new(place,
                           measurement_part(measurement, "id name configuration tier median_ms min_ms max_ms "
                                                         "cv_percent tflops gb_per_s noisy cached"));
    double ms = json_get_double(measurement, "median_ms", 0);
    double best_ms = json_get_double(json_array_get(places, 0), "median_ms", ms);
    json_object_set_new(place, "slowdown", json_rounded(ms / best_ms, 4));
    json_array_append_new(places, place);
}

/* Adds a ranking for each device on which this problem was timed. */
static void add_rankings(json_t *rankings, const json_t *measurements, size_t top) {
    json_auto_t *ranked = measurements_ranked(measurements), *by_device = json_object();
    for (size_t i = 0; i < json_array_size(ranked); i++) {
        const json_t *measurement = json_array_get(ranked, i);
        const char *device = json_get_string(measurement, "device", "");
        if (json_object_get(by_device, device) == NULL) {
            json_t *ranking = measurement_part(measurement, "sizes device");
            json_object_update_new(ranking, json_pack("{si s[]}", "timed", 0, "top"));
            json_object_set(by_device, device, ranking);
            json_array_append_new(rankings, ranking);
        }
        add_place(json_object_get(by_device, device), measurement, top);
    }
}

TuningStatus standings_of(Store *store, const char *name, size_t top, json_t **standings, Error *error) {
    json_auto_t *measurements = NULL;
    TuningStatus status = archive_get_sweep(store, name, standings, error);
    if (status != TUNING_OK ||
        (status = archive_measurements(store, name, &measurements, error)) != TUNING_OK)
        return status;
    measurements_count(measurements, *standings);
    json_auto_t *problems = measurements_by_problem(measurements);
    json_t *rankings = json_array(), *failures = json_array(), *of_problem;
    const char *key;
    json_object_foreach(problems, key, of_problem) {
        add_rankings(rankings, of_problem, top);
    }
    json_int_t cached = 0;
    for (size_t i = 0; i < json_array_size(measurements); i++) {
        const json_t *measurement = json_array_get(measurements, i);
        cached += json_get_bool(measurement, "cached", false);
        if (!measurement_is(measurement, "passed") && !measurement_is(measurement, "pending"))
            json_array_append_new(
                failures, measurement_part(measurement, "id name configuration sizes status reason message"));
    }
    json_object_update_new(
        *standings, json_pack("{sI so so}", "cached", cached, "rankings", rankings, "failures", failures));
    return TUNING_OK;
}

static const ReportColumn *ranking_columns(Arena *arena, json_t *parameters) {
    static const ReportColumn figures[] = {
        {"median_ms", "Median ms", CELL_FIGURE}, {"cv_percent", "CV %", CELL_FIXED},
        {"tflops", "TFLOPS", CELL_FIGURE},       {"gb_per_s", "GB/s", CELL_FIGURE},
        {"slowdown", "Of best", CELL_FIXED},     {0},
    };
    ReportColumn *columns = NULL;
    size_t count = 0;
    *ARENA_PUSH(arena, columns, count) = (ReportColumn){"rank", "Rank", CELL_COUNT};
    const char *name;
    json_t *values;
    json_object_foreach(parameters, name, values) {
        if (json_array_size(values) > 1 || json_object_size(parameters) == 1)
            *ARENA_PUSH(arena, columns, count) = (ReportColumn){name, name, CELL_VALUE};
    }
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        *ARENA_PUSH(arena, columns, count) = figures[i];
    return columns;
}

static const char *summary_of(Arena *arena, const json_t *standings) {
    static const struct {
        const char *member, *words;
    } counts[] = {{"passed", "passed"},
                  {"timed", "timed"},
                  {"failed", "failed"},
                  {"unverified", "unverified"},
                  {"pending", "pending"},
                  {"error", "cancelled or lost to a fault"},
                  {"cached", "with the same code as another"}};
    SCOPED_BUFFER(text);
    buffer_format(&text, "%" PRId64 " in all", json_get_integer(standings, "total", 0));
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (json_get_integer(standings, counts[i].member, 0) > 0)
            buffer_format(&text, ", %" PRId64 " %s", json_get_integer(standings, counts[i].member, 0),
                          counts[i].words);
    bool is_untimed =
        json_get_integer(standings, "passed", 0) > 0 && !json_get_integer(standings, "timed", 0);
    return arena_format(arena, "%s.%s", text.data,
                        is_untimed ? " Nothing is ranked: timing needs a GPU." : "");
}

void standings_write(const json_t *standings, ReportFormat format, Buffer *out) {
    static const ReportColumn failure_columns[] = {
        {"name", "Configuration", CELL_TEXT}, {"sizes", "Sizes", CELL_TEXT},
        {"status", "Status", CELL_TEXT},      {"reason", "Reason", CELL_TEXT},
        {"message", "Message", CELL_TEXT},    {0},
    };
    SCOPED_ARENA(arena);
    const json_t *rankings = json_object_get(standings, "rankings");
    const ReportColumn *columns = ranking_columns(&arena, json_object_get(standings, "parameters"));
    const char *task = json_get_string(standings, "task", "");
    size_t count = json_array_size(rankings);
    ReportTable *tables = ARENA_ARRAY(&arena, ReportTable, count + 1);
    for (size_t i = 0; i < count; i++) {
        const json_t *ranking = json_array_get(rankings, i);
        const char *title = arena_format(&arena, "%s %s on %s", task,
                                         assignments_text(&arena, json_object_get(ranking, "sizes")),
                                         json_get_string(ranking, "device", ""));
        tables[i] = (ReportTable){title, NULL, columns, json_object_get(ranking, "top")};
    }
    /* Compilers' messages would run off a paper's page. */
    if (format != REPORT_LATEX)
        tables[count++] =
            (ReportTable){"Failures", NULL, failure_columns, json_object_get(standings, "failures")};
    Report report = {standings, arena_format(&arena, "Sweep %s", json_get_string(standings, "name", "")),
                     summary_of(&arena, standings), tables, count};
    report_write(&report, format, out);
}

bool standings_write_list(Store *store, ReportFormat format, Buffer *out, Error *error) {
    static const ReportColumn columns[] = {
        {"name", "Name", CELL_TEXT},
        {"task", "Task", CELL_TEXT},
        {"total", "Total", CELL_COUNT},
        {"pending", "Pending", CELL_COUNT},
        {"imported", "Imported", CELL_TEXT},
        {"created_at", "Created", CELL_TEXT},
        {0},
    };
    json_t *sweeps = archive_list_sweeps(store, error);
    if (sweeps == NULL)
        return false;
    json_auto_t *list = json_pack("{so}", "items", sweeps);
    ReportTable table = {"Sweeps", NULL, columns, sweeps};
    report_write(&(Report){list, NULL, json_array_size(sweeps) ? NULL : "There are no sweeps.", &table, 1},
                 format, out);
    return true;
}
