/* References that mark an output as they go, against the same references storing their answers. Marking is
 * for large sizes on a card, so small cases on the CPU engine are called large here. KASSAY_ALL_TASKS=1 tries
 * every task that marks. */
#include <stdlib.h>

#include "tests/support/compile_cases.h"
#include "tests/support/testing.h"
#include "validator/engine/cpu.h"
#include "validator/judge/task/task_problem.h"
#include "validator/source/reading.h"
#include "validator/task/catalogue.h"

static const char *const usual_tasks[] = {"vector_add", "gelu", "layer_norm", "prefix_sum"};

typedef enum {
    SPOIL_NOTHING,
    SPOIL_FIRST_WITH_NAN,
    SPOIL_LAST_SLIGHTLY,
    SPOIL_COUNT
} Spoiling;

/* The CPU engine, watched for stored answers, and spoiling the output once the candidate has written it. */
static struct {
    const EngineOps *engine_ops;
    const TestbedOps *testbed_ops;
    uint64_t output, output_bytes;
    bool has_stored;
    Spoiling spoiling;
} watch;

static RunStatus watch_allocate(Engine *engine, uint64_t size, const char *name, uint64_t *address) {
    RunStatus status = watch.engine_ops->allocate(engine, size, name, address);
    watch.has_stored |= strcmp(name, "expected") == 0;
    if (watch.output == 0) {
        watch.output = *address;
        watch.output_bytes = size;
    }
    return status;
}

static RunStatus spoil_and_end_call(Testbed *testbed, RunStatus status) {
    bool spoils_first = watch.spoiling == SPOIL_FIRST_WITH_NAN;
    uint64_t address = watch.output + (spoils_first ? 0 : watch.output_bytes - sizeof(float));
    float element = 0;
    watch.engine_ops->read(&testbed->engine, &element, address, sizeof element);
    element = spoils_first ? NAN : element + 0.01F * (1 + fabsf(element));
    if (watch.spoiling != SPOIL_NOTHING)
        watch.engine_ops->write(&testbed->engine, address, &element, sizeof element);
    return watch.testbed_ops->end_call(testbed, status);
}

typedef struct {
    Arena *arena;
    const Task *task;
    LauncherProgram candidate, reference;
} Subject;

static CallOutcome call(const Subject *subject, const TaskCase *small, Scale scale, Spoiling spoiling) {
    Testbed *testbed = cpu_testbed_new(4, UINT32_MAX, 512 << 20, true);
    watch = (__typeof__(watch)){testbed->engine.ops, testbed->ops, .spoiling = spoiling};
    EngineOps engine_ops = *watch.engine_ops;
    TestbedOps testbed_ops = *watch.testbed_ops;
    engine_ops.allocate = watch_allocate;
    testbed_ops.end_call = spoil_and_end_call;
    Findings findings = {.arena = subject->arena};
    testbed->engine = (Engine){&engine_ops, testbed->engine.sm_count, .findings = &findings};
    testbed->ops = &testbed_ops;

    Trial trial = {subject->task, .reference = subject->reference, .seed = 1, .parts = JUDGE_SMALL};
    Case chosen = {"", .scale = scale, .sizes = small->sizes, .pattern = small->pattern};
    Call call = {testbed, &testbed->engine, subject->arena, .chosen = &chosen, .most_read_back = UINT64_MAX};
    Problem *problem = NULL;
    assert_int_equal(task_problem_new(subject->arena, testbed, &trial, &problem), RUN_OK);
    assert_int_equal(launcher_candidate_new(&testbed->engine, &subject->candidate, &call.candidate), RUN_OK);
    CallOutcome outcome;
    call_case(problem, call, &outcome);
    assert_int_equal(outcome.status, RUN_OK);
    call.candidate->ops->free(call.candidate);
    problem->ops->free(problem);
    cpu_testbed_free(testbed);
    return outcome;
}

static void compare_ways(const Subject *subject, const TaskCase *small, Spoiling spoiling) {
    CallOutcome stored = call(subject, small, SCALE_SMALL, spoiling);
    assert_true(watch.has_stored);
    CallOutcome marked = call(subject, small, SCALE_LARGE, spoiling);
    assert_int_equal(marked.passed, stored.passed);
    assert_int_equal(watch.has_stored, !stored.passed);
    assert_true(marked.relative_error == stored.relative_error);
    assert_true(marked.passed || marked.share_right == stored.share_right);
    assert_int_equal(marked.passed, spoiling == SPOIL_NOTHING);
    if (!marked.passed)
        assert_string_equal(marked.findings.items[0].message, stored.findings.items[0].message);
}

static LauncherProgram build(CompileBench *bench, Arena *arena, const Task *task, bool is_reference) {
    Unit unit = is_reference ? read_task_source(arena, task, task->reference, "reference")
                             : read_task_source(arena, task, task->baseline, "solve");
    LauncherProgram program = compile_bench_program(bench, arena, &unit);
    program.image.trusted = is_reference;
    return program;
}

static void check_task(CompileBench *bench, const Task *task) {
    SCOPED_ARENA(arena);
    print_message("%s\n", task->name);
    Subject subject = {&arena, task, build(bench, &arena, task, false), build(bench, &arena, task, true)};
    for (size_t i = 0; i < task->small_case_count; i++)
        compare_ways(&subject, &task->small_cases[i], SPOIL_NOTHING);
    for (Spoiling spoiling = SPOIL_NOTHING + 1; spoiling < SPOIL_COUNT; spoiling++)
        compare_ways(&subject, &(TaskCase){.sizes = task->repeat_sizes}, spoiling);
    json_decref((json_t *)subject.candidate.kernels);
    json_decref((json_t *)subject.reference.kernels);
}

static void marking_passes_what_comparing_passes_and_stores_nothing(void **state) {
    Error error;
    Catalogue *catalogue = catalogue_new(NULL, &error);
    for (size_t i = 0; i < COUNT_OF(usual_tasks); i++)
        check_task(*state, catalogue_find(catalogue, usual_tasks[i]));
    for (size_t i = 0; getenv("KASSAY_ALL_TASKS") && i < catalogue_count(catalogue); i++)
        if (catalogue_at(catalogue, i)->marks_output)
            check_task(*state, catalogue_at(catalogue, i));
    catalogue_free(catalogue);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(marking_passes_what_comparing_passes_and_stores_nothing),
    };
    return cmocka_run_group_tests(tests, compile_bench_set_up, compile_bench_tear_down);
}
