/* The plan of a task's large cases, and whose doing it is when a case finds no room. */
#include <math.h>

#include "base/json.h"
#include "tests/support/compile_cases.h"
#include "tests/support/testing.h"
#include "validator/engine/cpu.h"
#include "validator/judge/task/task_problem.h"
#include "validator/source/reading.h"
#include "validator/task/catalogue.h"

static bool has_between(const Plan *plan, size_t size, int64_t above, int64_t most) {
    for (size_t i = 0; i < plan->small.count + plan->valued.count; i++) {
        const Case *chosen =
            i < plan->small.count ? &plan->small.items[i] : &plan->valued.items[i - plan->small.count].chosen;
        bool is_compared = i < plan->small.count || !plan->valued.items[i - plan->small.count].is_vast;
        if (is_compared && chosen->sizes.of[size] > above && chosen->sizes.of[size] <= most)
            return true;
    }
    return false;
}

static int open_catalogue(void **state) {
    *state = catalogue_new(NULL, &(Error){0});
    return *state == NULL;
}

static int close_catalogue(void **state) {
    catalogue_free(*state);
    return 0;
}

static Plan plan_of(Arena *arena, const Task *task) {
    Plan plan;
    assert_true(plan_cases(arena, task, &(Sizes){0}, true, &plan, &(Error){0}));
    return plan;
}

static void every_task_is_compared_at_its_timed_size_and_its_limits(void **state) {
    SCOPED_ARENA(arena);
    Catalogue *catalogue = *state;
    for (size_t i = 0; i < catalogue_count(catalogue); i++) {
        const Task *task = catalogue_at(catalogue, i);
        Plan plan = plan_of(&arena, task);
        size_t timed = 0;
        for (const LargeCase *large = plan.valued.items; large < plan.valued.items + plan.valued.count;
             large++)
            timed += large->is_timed && large->is_required && !large->is_vast;
        assert_int_equal(timed, 1);
        for (size_t size = 0; size < task->size_count; size++)
            if (!has_between(&plan, size, task->sizes[size].most - 1, task->sizes[size].most))
                fail_msg("%s never has %s at its limit", task->name, task->sizes[size].name);
    }
}

static void a_size_has_a_case_between_each_power_of_two_and_the_next(void **state) {
    SCOPED_ARENA(arena);
    const Task *task = catalogue_find(*state, "sum");
    Plan plan = plan_of(&arena, task);
    for (int64_t power = 8; power < task->sizes[0].most; power *= 2)
        assert_true(has_between(&plan, 0, power, 2 * power - 1));
}

static void a_long_sum_shows_a_dropped_term_in_every_octave(void **state) {
    SCOPED_ARENA(arena);
    const Task *task = catalogue_find(*state, "dot_product");
    Plan plan = plan_of(&arena, task);
    uint64_t octaves = 0;
    for (const Case *item = plan.large.items; item < plan.large.items + plan.large.count; item++)
        if (item->sizes.of[0] % 2 == 1 &&
            (task->patterns[item->pattern].exact || task->patterns[item->pattern].marks_ends))
            octaves |= UINT64_C(1) << ilogb((double)item->sizes.of[0]);
    for (int bits = 16; bits < 26; bits++)
        assert_true(octaves >> bits & 1);
}

static void a_long_mean_shows_a_dropped_term_at_its_round_limit(void **state) {
    SCOPED_ARENA(arena);
    static const char *const names[] = {"mse_loss", "cross_entropy"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const Task *task = catalogue_find(*state, names[i]);
        Plan plan = plan_of(&arena, task);
        size_t marked = 0;
        for (const Case *item = plan.large.items; item < plan.large.items + plan.large.count; item++)
            marked += item->sizes.of[0] == task->sizes[0].most && task->patterns[item->pattern].marks_ends;
        assert_int_equal(marked, 1);
    }
}

static void the_last_octave_has_a_ragged_case_that_runs_in_full(void **state) {
    SCOPED_ARENA(arena);
    const Task *task = catalogue_find(*state, "hotspot");
    Plan plan = plan_of(&arena, task);
    size_t ragged = 0;
    for (const LargeCase *large = plan.valued.items; large < plan.valued.items + plan.valued.count; large++) {
        int64_t rows = large->chosen.sizes.of[0];
        ragged += rows > task->sizes[0].most / 2 && rows % 2 == 1 && !large->is_vast && !large->is_dear;
    }
    assert_true(ragged > 0);
}

/* The CPU engine, with no room while the candidate holds its hoard, or with none at all. */
static struct {
    const EngineOps *ops;
    uint64_t hoard;
    bool is_always_full;
} crowded;

enum {
    HOARD_BYTES = 12345 /* As in hoard.cu. */
};

static RunStatus allocate_if_room(Engine *engine, uint64_t size, const char *name, uint64_t *address) {
    *address = 0;
    if (crowded.hoard || crowded.is_always_full)
        return RUN_OK;
    RunStatus status = crowded.ops->allocate(engine, size, name, address);
    crowded.hoard = size == HOARD_BYTES ? *address : 0;
    return status;
}

static RunStatus release_hoard(Engine *engine, uint64_t address) {
    crowded.hoard = address == crowded.hoard ? 0 : crowded.hoard;
    return crowded.ops->release(engine, address);
}

static Gap gap_of(const Trial *trial, bool is_always_full) {
    SCOPED_ARENA(arena);
    Testbed *testbed = cpu_testbed_new(4, UINT32_MAX, 512 << 20, true);
    crowded = (__typeof__(crowded)){testbed->engine.ops, .is_always_full = is_always_full};
    EngineOps ops = *crowded.ops;
    ops.allocate = allocate_if_room;
    ops.release = release_hoard;
    testbed->engine.ops = &ops;
    Findings findings = {.arena = &arena};
    Evidence evidence;
    Error error;
    assert_true(judge(testbed, trial, &evidence, &findings, &error));
    cpu_testbed_free(testbed);
    const Finding *gap = findings_first_gap(&findings);
    return gap ? gap->gap : GAP_NONE;
}

static void a_candidate_that_leaves_no_room_is_past_a_limit(void **state) {
    SCOPED_ARENA(arena);
    Error error;
    Catalogue *catalogue = catalogue_new(NULL, &error);
    const Task *task = catalogue_find(catalogue, "relu");
    Unit reference = read_task_source(&arena, task, task->reference, "reference"),
         hoarder = read_task_source(&arena, task, test_data(&arena, "cheats/hoard.cu"), "solve");
    Trial trial = {task, .reference = compile_bench_program(*state, &arena, &reference),
                   .candidate = compile_bench_program(*state, &arena, &hoarder), .parts = JUDGE_SMALL};
    assert_int_equal(gap_of(&trial, false), GAP_LIMIT);
    assert_int_equal(gap_of(&trial, true), GAP_SIZES);
    json_decref((json_t *)trial.candidate.kernels);
    json_decref((json_t *)trial.reference.kernels);
    catalogue_free(catalogue);
}

#define catalogue_test(test) cmocka_unit_test_setup_teardown(test, open_catalogue, close_catalogue)

int main(void) {
    const struct CMUnitTest tests[] = {
        catalogue_test(every_task_is_compared_at_its_timed_size_and_its_limits),
        catalogue_test(a_size_has_a_case_between_each_power_of_two_and_the_next),
        catalogue_test(a_long_sum_shows_a_dropped_term_in_every_octave),
        catalogue_test(a_long_mean_shows_a_dropped_term_at_its_round_limit),
        catalogue_test(the_last_octave_has_a_ragged_case_that_runs_in_full),
        cmocka_unit_test(a_candidate_that_leaves_no_room_is_past_a_limit),
    };
    return cmocka_run_group_tests(tests, compile_bench_set_up, compile_bench_tear_down);
}
