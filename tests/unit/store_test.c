/* The store and the queue, with this test as the consumer. */
#include "tests/support/testing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "server/queue/queue.h"
#include "server/records/reader.h"
#include "server/store/query.h"
#include "server/store/stats.h"
#include "server/timestamp.h"

typedef struct {
    Arena arena;
    Store *store;
    Metrics *metrics;
    Queue *queue;
    Error error;
} Bench;

static int set_up(void **state) {
    Bench *bench = *state = memory_new(1, sizeof *bench);
    bench->store = store_open(NULL, STORE_CREATE, &bench->error);
    bench->metrics = metrics_new();
    bench->queue = bench->store ? queue_new(bench->store, bench->metrics, true, &bench->error) : NULL;
    return bench->queue == NULL;
}

static int tear_down(void **state) {
    Bench *bench = *state;
    queue_free(bench->queue);
    metrics_free(bench->metrics);
    store_close(bench->store);
    arena_free(&bench->arena);
    free(bench);
    return 0;
}

/* JSON, written with single quotes. */
static char *quoted(Bench *bench, const char *text) {
    char *json = arena_string(&bench->arena, text_of(text));
    for (char *quote; (quote = strchr(json, '\''));)
        *quote = '"';
    return json;
}

static int64_t add_placed(Bench *bench, Placement placement, const char *members) {
    const char *text = quoted(bench, arena_format(&bench->arena, "{'response':'r',%s}", members));
    RecordReader *reader = reader_of_input(input_of_text(text_of(text), 1000), &(Shaping){0});
    Entry entry = {0};
    assert_true(reader_next(reader, &entry) && entry.record_count == 1);
    assert_true(queue_add(bench->queue, &entry, 1, &placement, &bench->error));
    int64_t number = entry.records[0].number;
    entry_free(&entry);
    reader_free(reader);
    return number;
}

static int64_t add(Bench *bench, const char *members) {
    return add_placed(bench, (Placement){0}, members);
}

/* Gives the next job this result, or a fault for NULL. */
static int64_t finish_next(Bench *bench, const char *result) {
    Job job;
    assert_true(queue_take(bench->queue, &job));
    int64_t number = job.number;
    json_auto_t *members = result ? json_parse(text_of(quoted(bench, result)), &bench->error) : NULL;
    assert_true(members || !result);
    queue_finish(bench->queue, &job, members ? &(Verdict){.result = members} : NULL, &(Error){"it broke"});
    return number;
}

/* `terms` is "name=value&...". Gives the matches' numbers. */
static const char *selected(Bench *bench, const char *terms) {
    Filter filter = {.arena = &bench->arena};
    char *rest = arena_string(&bench->arena, text_of(terms));
    for (char *value; (value = strsep(&rest, "&"));) {
        const char *name = strsep(&value, "=");
        assert_true(filter_add(&filter, name, value, &bench->error));
    }
    SCOPED_BUFFER(numbers);
    Selection selection = {.store = bench->store, .filter = &filter, .wanted = 2};
    for (int64_t number; selection_next(&selection, &number, &bench->error);)
        buffer_format(&numbers, "%d ", (int)number);
    assert_false(selection.failed);
    return arena_string(&bench->arena, text_trim(buffer_text(&numbers)));
}

#define GOLD(task, speedup)                                                                                  \
    "{'task':'" task "','tier':'gold','correct':true,'scores':{'total':0.9},'benchmark':{'speedup':" speedup \
    "},"                                                                                                     \
    "'stages':{'api':{'status':'passed'}},'ran_on':{'device':'card'}}"
#define WRONG(task)                                                                                          \
    "{'task':'" task                                                                                         \
    "','tier':'repair','correct':false,'scores':{'total':0.2},'stages':{'api':{'status':'failed'}},"         \
    "'findings':[{'code':'race','severity':'error'},{'code':'race','severity':'error'},{'code':'note','"     \
    "severity':'info'}]}"
#define UNVERIFIED "{'task':null,'tier':'unverified','correct':null,'unverified_reason':'no_task'}"

static void fill(Bench *bench) {
    static const char *const results[] = {GOLD("a", "3"),   WRONG("a"), WRONG("a"), WRONG("a"),
                                          GOLD("b", "0.5"), UNVERIFIED, NULL};
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        add(bench, arena_format(&bench->arena, "'id':%zu,'model':'%s'", i + 1, i < 4 ? "m" : "n"));
        finish_next(bench, results[i]);
    }
    add(bench, "'task':'a'");
}

static void each_filter_selects_its_own(void **state) {
    Bench *bench = *state;
    fill(bench);
    static const char *const cases[][2] = {
        {"tier=gold", "1 5"},
        {"tier=gold&tier=unverified", "1 5 6"},
        {"tier=gold&model=n", "5"},
        {"correct=false", "2 3 4"},
        {"correct=null&status=done", "6"},
        {"status=error", "7"},
        {"task=a", "1 2 3 4 8"},
        {"model=", "8"},
        {"finding=race", "2 3 4"},
        {"finding=rac", ""},
        {"finding=note", ""},
        {"stage=api", "2 3 4"},
        {"stage=api&stage_status=passed", "1 5"},
        {"min_score=0.9", "1 5"},
        {"max_score=0.5", "2 3 4"},
        {"round=0&round=2&model=n", "5 6 7"},
        {"device=card&task=b", "5"},
        {"unverified_reason=no_task", "6"},
        {"record_id=3", "3"},
        {"since=2000-01-01&model=n", "5 6 7"},
        {"until=2000-01-01", ""},
        {"since=2999-01-01", ""},
        {"until=2999-01-01&task=b", "5"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (strcmp(selected(bench, cases[i][0]), cases[i][1]) != 0)
            fail_msg("%s selects \"%s\"", cases[i][0], selected(bench, cases[i][0]));
    assert_string_equal(
        selected(bench, arena_format(&bench->arena, "tier=gold&sha256=%s", sha256_of(text_of("r")).hex)),
        "1 5");
    assert_string_equal(
        selected(bench, arena_format(&bench->arena, "sha256=%s", sha256_of(text_of("s")).hex)), "");
}

static void expect_figure(const json_t *object, const char *key, double expected) {
    double actual = json_get_double(object, key, NAN);
    if (!(fabs(actual - expected) < 1e-4))
        fail_msg("%s is %g, not %g", key, actual, expected);
}

static void rates_leave_out_what_was_not_decided(void **state) {
    Bench *bench = *state;
    fill(bench);
    StatsRequest request;
    assert_true(stats_read_request(&request, (StatsWords){"model", "1,2", "0,1", NULL}, &bench->error));
    Stats *counted = stats_new(bench->store, &(Filter){0}, &request, &bench->error);
    SCOPED_BUFFER(text);
    stats_read(counted, &text);
    stats_free(counted);
    json_auto_t *stats = json_parse(buffer_text(&text), &bench->error);
    const json_t *overall = json_object_get(stats, "overall");
    expect_figure(overall, "total", 8);
    expect_figure(overall, "errors", 1);
    expect_figure(overall, "pending", 1);
    expect_figure(overall, "decided_share", 5.0 / 6);
    expect_figure(overall, "pass_rate", 0.4);
    assert_float_equal(json_real_value(json_array_get(json_object_get(overall, "pass_rate_interval"), 0)),
                       0.1176, 1e-4);
    assert_float_equal(json_real_value(json_array_get(json_object_get(overall, "pass_rate_interval"), 1)),
                       0.7693, 1e-4);
    expect_figure(json_object_get(overall, "pass_at_k"), "1", (0.25 + 1) / 2);
    expect_figure(json_object_get(overall, "pass_at_k"), "2", 0.5);
    expect_figure(json_object_get(overall, "fast_p"), "1", 0.2);
    expect_figure(json_array_get(json_object_get(overall, "findings"), 0), "count", 3);
    const json_t *groups = json_object_get(stats, "groups");
    assert_int_equal(json_array_size(groups), 3);
    assert_string_equal(json_get_string(json_array_get(groups, 1), "model", ""), "m");
    expect_figure(json_array_get(groups, 1), "pass_rate", 0.25);
}

#define PYTORCH(members) "{'task':null,'problem':'pytorch:0123456789ab'," members "}"

static void a_pytorch_problem_is_counted_under_its_name(void **state) {
    Bench *bench = *state;
    static const char *const results[] = {
        PYTORCH("'tier':'gold','correct':true,'replaced_share':1"),
        PYTORCH("'tier':'repair','correct':false,'replaced_share':0.25"),
        PYTORCH("'tier':'unverified','correct':null,'provisional':{'tier':'gold','correct':true}"),
        PYTORCH("'tier':'unverified','correct':null,'provisional':{'tier':'repair','correct':false}"),
        UNVERIFIED,
    };
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        add(bench, arena_format(&bench->arena, "'prompt':'wording %zu'", i));
        finish_next(bench, results[i]);
    }
    assert_string_equal(selected(bench, "problem=pytorch:0123456789ab"), "1 2 3 4");
    assert_string_equal(selected(bench, "replaced_share=1"), "1");
    assert_string_equal(selected(bench, "min_replaced_share=0.1&max_replaced_share=0.5"), "2");
    assert_string_equal(selected(bench, "provisional_correct=true"), "3");
    StatsRequest request;
    assert_true(stats_read_request(&request, (StatsWords){.by = "problem", .k = "2"}, &bench->error));
    Stats *stats = stats_new(bench->store, &(Filter){0}, &request, &bench->error);
    json_auto_t *group = stats_group_json(stats, 1);
    stats_free(stats);
    expect_figure(json_object_get(group, "pass_at_k"), "2", 1);
    expect_figure(group, "pass_rate", 0.5);
    expect_figure(group, "provisional", 2);
    expect_figure(group, "provisional_correct", 1);
}

static void chains_link_in_any_order_of_arrival(void **state) {
    Bench *bench = *state;
    static const char *const records[] = {"'id':'a'", "'id':'b','repair_of':'a'", "'id':'c','repair_of':'b'"};
    static const int orders[][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    for (size_t run = 0; run < COUNT_OF(orders); run++) {
        int64_t numbers[3];
        for (int i = 0; i < 3; i++)
            numbers[orders[run][i]] =
                add(bench, arena_format(&bench->arena, "'run':%zu,%s", run, records[orders[run][i]]));
        const char *parent = "";
        for (int round = 0; round < 3; round++) {
            json_auto_t *result = store_part_json(bench->store, numbers[round], PART_RESULT, &bench->error);
            expect_figure(result, "round", round);
            assert_string_equal(json_get_string(result, "repair_of", ""), parent);
            parent = arena_string(&bench->arena, json_get_text(result, "id"));
        }
    }
}

static void a_circle_of_links_is_not_closed(void **state) {
    Bench *bench = *state;
    add(bench, "'id':'a','repair_of':'b'");
    add(bench, "'id':'b','repair_of':'a'");
    add(bench, "'id':'c','repair_of':'c'");
    assert_string_equal(selected(bench, "round=1"), "1 3");
    assert_string_equal(selected(bench, "round=2"), "2");
}

static void a_parent_in_the_same_batch_wins(void **state) {
    Bench *bench = *state;
    Id batch;
    assert_true(store_add_batch(bench->store, &(Idempotency){0}, &batch, &bench->error));
    add(bench, "'id':'a'");
    add_placed(bench, (Placement){.batch = batch.text}, "'repair_of':'a'");
    int64_t parent = add_placed(bench, (Placement){.batch = batch.text}, "'id':'a'");
    json_auto_t *result = store_part_json(bench->store, parent, PART_RESULT, &bench->error);
    assert_string_equal(
        selected(bench, arena_format(&bench->arena, "repair_of=%s", json_get_string(result, "id", ""))), "2");
}

static void urgent_jobs_go_first(void **state) {
    Bench *bench = *state;
    int64_t bulk = add(bench, "'id':1"), urgent = add_placed(bench, (Placement){.is_urgent = true}, "'id':2");
    assert_int_equal(queue_load(bench->queue).waiting, 2);
    assert_false(queue_wait(bench->queue, urgent, 0));
    assert_int_equal(finish_next(bench, UNVERIFIED), urgent);
    assert_true(queue_wait(bench->queue, urgent, 0));
    assert_int_equal(finish_next(bench, UNVERIFIED), bulk);
}

static void a_job_that_is_delivered_twice_is_stored_once(void **state) {
    Bench *bench = *state;
    add(bench, "'id':1");
    Job job;
    assert_true(store_next_job(bench->store, false, 0, &job, &bench->error));
    finish_next(bench, WRONG("a"));
    bool is_stored;
    assert_true(store_finish(bench->store, &job, NULL, &(Error){"late"}, &is_stored, &bench->error));
    assert_false(is_stored);
    json_decref(job.record);
}

static void a_rerun_replaces_the_verdict_but_a_fault_does_not(void **state) {
    Bench *bench = *state;
    int64_t number = add(bench, "'id':1"), *numbers;
    size_t count;
    finish_next(bench, WRONG("a"));
    assert_true(queue_rerun(bench->queue, &(Filter){0}, &bench->arena, &numbers, &count, &bench->error));
    finish_next(bench, GOLD("a", "1"));
    assert_true(queue_rerun(bench->queue, &(Filter){0}, &bench->arena, &numbers, &count, &bench->error));
    finish_next(bench, NULL);
    assert_string_equal(selected(bench, "tier=gold"), "1");
    SCOPED_BUFFER(history);
    assert_true(store_append_part(bench->store, number, PART_HISTORY, &history, &bench->error));
    assert_true(strstr(history.data, "race") && strstr(history.data, "it broke"));
}

static void times_are_read_with_their_offsets(void **state) {
    (void)state;
    int64_t ms;
    assert_true(timestamp_parse("2026-01-31T16:05:09.25+02:00", &ms));
    assert_string_equal(timestamp_of(ms).text, "2026-01-31T14:05:09.250Z");
    assert_true(timestamp_parse("1970-01-02", &ms) && ms == 86400000);
    assert_false(timestamp_parse("31/01/2026", &ms));
    assert_false(timestamp_parse("2026-01-31T14:05:09 noon", &ms));
}

#define BENCH_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        BENCH_TEST(each_filter_selects_its_own),
        BENCH_TEST(rates_leave_out_what_was_not_decided),
        BENCH_TEST(a_pytorch_problem_is_counted_under_its_name),
        BENCH_TEST(chains_link_in_any_order_of_arrival),
        BENCH_TEST(a_circle_of_links_is_not_closed),
        BENCH_TEST(a_parent_in_the_same_batch_wins),
        BENCH_TEST(urgent_jobs_go_first),
        BENCH_TEST(a_job_that_is_delivered_twice_is_stored_once),
        BENCH_TEST(a_rerun_replaces_the_verdict_but_a_fault_does_not),
        cmocka_unit_test(times_are_read_with_their_offsets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
