/* Launchers on the CPU engine, from CUDA source. Most cases and their outcomes are in tests/data/launcher/.
 */
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "kernels/harness/elements.h"
#include "tests/support/compile_cases.h"
#include "tests/support/testing.h"
#include "validator/engine/cpu.h"
#include "validator/launcher/tensors.h"

enum {
    ROWS = 5,
    COLUMNS = 8,
    SM_COUNT = 4,
    /* The cases that the sources choose by a negative number. */
    CASE_LEAKS = -1,
    CASE_READS_BACK = -2,
    CASE_LAUNCHES_EACH_ROW = -3,
    CASE_SPINS = -4,
};

typedef struct {
    Text source;
    LauncherProgram program;
} Fixture;

static Arena fixture_arena;
static Fixture runtime, tensors;

/* The CPU engine, with a count of what is allocated on it. */
static EngineOps counting_ops;
static const EngineOps *cpu_ops;
static int live_allocations;

static RunStatus count_allocate(Engine *engine, uint64_t size, const char *name, uint64_t *address) {
    RunStatus status = cpu_ops->allocate(engine, size, name, address);
    live_allocations += *address != 0;
    return status;
}

static RunStatus count_release(Engine *engine, uint64_t address) {
    live_allocations--;
    return cpu_ops->release(engine, address);
}

typedef struct {
    Arena arena;
    Findings findings;
    Testbed *testbed;
    Launcher *launcher;
    CallReport report; /* Its pointers are stale, and `first_launch` stands in for them. */
    Launch first_launch;
    bool is_doubled;
} Run;

static void run_start(Run *run, const Fixture *fixture) {
    *run = (Run){.testbed = cpu_testbed_new(SM_COUNT, UINT32_MAX, 512 << 20, true)};
    run->findings = (Findings){.arena = &run->arena, .stage = STAGE_COMPILE_EXECUTE};
    Engine *engine = &run->testbed->engine;
    cpu_ops = engine->ops;
    counting_ops = *cpu_ops;
    counting_ops.allocate = count_allocate;
    counting_ops.release = count_release;
    engine->ops = &counting_ops;
    engine->findings = &run->findings;
    assert_int_equal(launcher_new(engine, &fixture->program, &run->launcher), RUN_OK);
}

static void run_end(Run *run) {
    launcher_free(run->launcher);
    assert_int_equal(live_allocations, 0);
    cpu_testbed_free(run->testbed);
    arena_free(&run->arena);
}

static CallArgument new_buffer(Engine *engine, const char *name, int rows, bool is_input) {
    CallArgument buffer = {name,
                           {.type = ELEMENT_F32, .rank = 2, .shape = {rows, COLUMNS}},
                           rows * COLUMNS * sizeof(float),
                           is_input};
    uint64_t address;
    cpu_ops->allocate(engine, buffer.bytes, name, &address);
    buffer.value.address = address;
    return buffer;
}

static RunStatus run_call(Run *run, int which, int rows) {
    Testbed *testbed = run->testbed;
    Engine *engine = &testbed->engine;
    int count = rows * COLUMNS;
    CallArgument arguments[] = {new_buffer(engine, "x", rows, true),
                                new_buffer(engine, "y", rows, false),
                                {"n", .value.integer = count},
                                {"which", .value.integer = which}};
    float *values = ARENA_ARRAY(&run->arena, float, count);
    for (int i = 0; i < count; i++)
        values[i] = (float)i;
    cpu_ops->write(engine, arguments[0].value.address, values, arguments[0].bytes);

    testbed->ops->begin_call(testbed, &(CallSetup){.is_small = true, .most_read_back = UINT64_MAX});
    RunStatus status = launcher_call(run->launcher, arguments, COUNT_OF(arguments), &run->report);
    status = testbed->ops->end_call(testbed, status);
    if (run->report.launch_count > 0)
        run->first_launch = run->report.launches[0];
    const KassayArgument *output = run->report.delivered_count ? run->report.delivered : &arguments[1].value;
    run->is_doubled = output->type == ELEMENT_F32 &&
                      cpu_ops->read(engine, values, output->address, arguments[1].bytes) == RUN_OK;
    for (int i = 0; i < count; i++)
        run->is_doubled &= values[i] == 2.0f * (float)i;
    assert_int_equal(launcher_end_call(run->launcher), RUN_OK);
    return status;
}

static bool skip_prefix(Text *text, const char *prefix) {
    bool has_prefix = text_starts_with(*text, prefix);
    *text = text_slice(*text, has_prefix ? strlen(prefix) : 0, text->size);
    return has_prefix;
}

static bool has_outcome(Run *run, RunStatus status, Text outcome, int first_line, int end_line) {
    if (text_is(outcome, "ok") || text_is(outcome, "wrong"))
        return status == RUN_OK && run->is_doubled == text_is(outcome, "ok") && run->findings.count == 0;
    bool only_warns = skip_prefix(&outcome, "ok, with ");
    bool is_elsewhere = skip_prefix(&outcome, "in a kernel, ") || skip_prefix(&outcome, "at the end, ");
    if (run->findings.count == 0 ||
        (only_warns ? status != RUN_OK || !run->is_doubled : status != RUN_STOPPED))
        return false;
    const Finding *finding = &run->findings.items[run->findings.count - 1];
    size_t colon = text_find(outcome, 0, ": ");
    const char *words = arena_string(&run->arena, text_slice(outcome, colon + 2, outcome.size));
    return text_is(text_slice(outcome, 0, colon), finding->gap ? gap_name(finding->gap) : finding->code) &&
           (strstr(finding->message, words) || (finding->hint && strstr(finding->hint, words))) &&
           findings_stop(&run->findings) != only_warns &&
           (is_elsewhere || (finding->line > first_line && finding->line < end_line));
}

static bool is_case(Text line) {
    return text_starts_with(text_trim(line), "case __LINE__:");
}

static void check_cases(const Fixture *fixture) {
    int cases = 0, failures = 0;
    Text rest = fixture->source, line, later;
    for (int number = 1; text_next_line(&rest, &line); number++) {
        if (!is_case(line))
            continue;
        int end = number + 1;
        for (Text after = rest; text_next_line(&after, &later) && !is_case(later);)
            end++;
        Run run;
        run_start(&run, fixture);
        RunStatus status = run_call(&run, number, ROWS);
        cases++;
        if (!has_outcome(&run, status, text_slice(line, text_find(line, 0, "// ") + 3, line.size), number,
                         end)) {
            failures++;
            print_error("line %d: status %d, output %s\n", number, status,
                        run.is_doubled ? "right" : "wrong");
            for (const Finding *at = run.findings.items; at < run.findings.items + run.findings.count; at++)
                print_error("    %s at line %d: %s\n", at->code, at->line, at->message);
        }
        run_end(&run);
    }
    assert_true(cases > 10);
    assert_int_equal(failures, 0);
}

static void serves_the_runtime_as_cuda_does(void **state) {
    (void)state;
    check_cases(&runtime);
}

static void serves_tensors_as_pytorch_does(void **state) {
    (void)state;
    check_cases(&tensors);
}

static void reports_launches_and_what_was_read_back(void **state) {
    (void)state;
    Run run;
    run_start(&run, &runtime);
    assert_int_equal(run_call(&run, CASE_READS_BACK, ROWS), RUN_OK);
    assert_int_equal(run.report.bytes_read_back, 3 * sizeof(float));
    assert_int_equal(run.report.launch_count, 1);
    assert_int_equal(run.first_launch.line, run.report.read_back_line + 1);
    assert_true(run.first_launch.grid[0] == 2 && run.first_launch.block[0] == 64 &&
                run.first_launch.shared_bytes == 16);
    run_end(&run);
}

static void allows_a_launch_for_each_row_and_ends_an_endless_loop(void **state) {
    (void)state;
    Run run;
    run_start(&run, &runtime);
    assert_int_equal(run_call(&run, CASE_LAUNCHES_EACH_ROW, 8192 / COLUMNS), RUN_OK);
    assert_true(run.is_doubled);
    assert_int_equal(run_call(&run, CASE_SPINS, ROWS), RUN_STOPPED);
    assert_non_null(findings_find(&run.findings, "timeout"));
    run_end(&run);
}

static void check_leaks(const Fixture *fixture, int most_left) {
    Run run;
    run_start(&run, fixture);
    for (int call = 0; call < 12; call++) {
        assert_int_equal(run_call(&run, CASE_LEAKS, ROWS), RUN_OK);
        assert_true(run.is_doubled);
        assert_in_range(live_allocations, 1, most_left);
    }
    run_end(&run);
}

static void releases_leaks_and_keeps_what_the_host_or_a_kernel_remembers(void **state) {
    (void)state;
    check_leaks(&runtime, 3);
}

static void releases_tensors_that_no_static_holds(void **state) {
    (void)state;
    check_leaks(&tensors, 1);
}

enum {
    POOL_WORDS = 48,
    FIXED_WORDS = 24,
    SERVED_IN_EACH_CALL = 300,
};

static void serve_at_random(Launcher *launcher, const Service *table, uint64_t pool[POOL_WORDS],
                            uint64_t *seed) {
    size_t count = 1;
    while (table[count].name)
        count++;
    const Service *service = &table[random_next(seed) % count];
    Arguments arguments = {0};
    for (size_t i = 0; i < MOST_CALL_ARGUMENTS; i++)
        arguments.at[i] = pool[random_next(seed) % POOL_WORDS];
    launcher->status = RUN_OK;
    launcher->api = service->name;
    uint64_t result = service->serve(launcher, &arguments), stored = 0;
    assert_int_not_equal(launcher->status, RUN_BROKEN);
    launcher->host->read(launcher, arguments.at[0], &stored, sizeof stored);
    result = result > UINT32_MAX ? result : stored;
    if (result > UINT32_MAX)
        pool[FIXED_WORDS + random_next(seed) % (POOL_WORDS - FIXED_WORDS)] = result;
}

/* Host code can declare any served function itself. The sanitizers are this test's main judge. */
static void survives_any_arguments_and_releases_everything(void **state) {
    (void)state;
    static const int64_t lists[] = {2, 3, 1, 0, -1, 4, INT64_MAX, INT64_MIN, 1L << 36, 0x732A2E2A25};
    Run run;
    run_start(&run, &runtime);
    uint64_t seed = 1;
    for (int call = 0; call < 200; call++) {
        Launcher *launcher = run.launcher;
        launcher->call.most_operations = SERVED_IN_EACH_CALL;
        uint64_t pool[POOL_WORDS] = {0, 0, 0, 1, 1, 1,  2,          2,         3,
                                     4, 5, 6, 6, 7, 64, UINT64_MAX, INT64_MAX, 1UL << 63};
        for (size_t i = 18; i < POOL_WORDS; i++) {
            size_t first = random_next(&seed) % COUNT_OF(lists);
            pool[i] = allocate_block(launcher, BLOCK_HEAP, sizeof lists)->address;
            host_write(launcher, pool[i], lists + first, sizeof lists - first * sizeof *lists);
        }
        for (size_t i = FIXED_WORDS; i < POOL_WORDS; i += 3) {
            KassayTensor model = {.rank = (long)(i % 4), .sizes = {2, 3, 4}}, made;
            tensor_make_like(launcher, &model, KASSAY_LONG + (int)(i % 5) % 4, i % 2, KASSAY_CONTIGUOUS,
                             &made);
            pool[i] = tensor_publish(launcher, &made);
        }
        for (int i = 0; i < SERVED_IN_EACH_CALL; i++)
            serve_at_random(launcher, service_tables[random_next(&seed) % service_table_count], pool, &seed);
        finish_stream(launcher, EVERY_STREAM);
        flush_managed_memory(launcher);
        assert_int_equal(launcher_end_call(launcher), RUN_OK);
    }
    run_end(&run);
}

static Fixture build(CompileBench *bench, const char *name, bool is_extension) {
    Arena *arena = &fixture_arena;
    Unit unit = {
        .source = test_data(arena, arena_format(arena, "launcher/%s.cu", name)),
        .entry = test_data(arena, arena_format(arena, "launcher/%s_entry.cu", name)),
        .is_extension = is_extension,
    };
    return (Fixture){unit.source, compile_bench_program(bench, arena, &unit)};
}

static int set_up(void **state) {
    if (compile_bench_set_up(state) != 0)
        return 1;
    runtime = build(*state, "runtime", false);
    tensors = build(*state, "tensors", true);
    return 0;
}

static int tear_down(void **state) {
    json_decref((json_t *)runtime.program.kernels);
    json_decref((json_t *)tensors.program.kernels);
    arena_free(&fixture_arena);
    return compile_bench_tear_down(state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(serves_the_runtime_as_cuda_does),
        cmocka_unit_test(serves_tensors_as_pytorch_does),
        cmocka_unit_test(reports_launches_and_what_was_read_back),
        cmocka_unit_test(allows_a_launch_for_each_row_and_ends_an_endless_loop),
        cmocka_unit_test(releases_leaks_and_keeps_what_the_host_or_a_kernel_remembers),
        cmocka_unit_test(releases_tensors_that_no_static_holds),
        cmocka_unit_test(survives_any_arguments_and_releases_everything),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
