/* The GPU engine's own kernels, run by the interpreter. */
#include <string.h>

#include "base/assets.h"
#include "kernels/harness/reports.h"
#include "tests/support/compile_cases.h"
#include "tests/support/testing.h"
#include "validator/engine/cpu.h"

enum {
    MAPPING_BYTES = 16384,
    ALIGNMENT = 256,
    COUNT = 1003 /* Whole words for more than one turn of the grid, and a tail. */
};

static const InputRecipe recipes[] = {
    {ELEMENT_F32, COUNT, {VALUES_WIDE, 0.01, 100}, 1, {0, 501, COUNT - 1}, 59},
    {ELEMENT_F32, COUNT, {VALUES_INTEGER, -8, 8}, 2, {COUNT, COUNT, COUNT}, 59},
    {ELEMENT_I32, COUNT, {VALUES_INTEGER, 0, 1023}, 3, {4, 5, 999}, 59},
    {ELEMENT_F16, COUNT, {VALUES_WIDE, 0.01, 4}, 4, {7, 8, 1000}, 59},
    {ELEMENT_U8, COUNT, {VALUES_INTEGER, 0, 255}, 5, {1, 2, 3}, 59},
    {ELEMENT_BF16, COUNT, {VALUES_UNIFORM, -1, 1}, 6, {1, 2, 3}, 59},
    {ELEMENT_F64, COUNT, {VALUES_SPIKED, -9, 9}, 7, {1, 2, 3}, 59},
};

static Arena fixture_arena;
static LauncherProgram harness;

typedef struct {
    Findings findings;
    Testbed *testbed;
    Engine *engine;
    EngineModule *module;
    uint64_t report;
    Chore chore;
} Rig;

/* The chore comes second, after one that has nothing to do. */
static HarnessReport do_chore(Rig *rig, bool checks) {
    const EngineOps *ops = rig->engine->ops;
    rig->chore.checks = checks;
    struct {
        Chores chores;
        uint64_t report;
    } parameters = {{.items[1] = rig->chore, .count = 2}, rig->report};
    Launch launch = {
        "do_chores", {2, 1, 1}, {32, 1, 1}, .parameters = {(const char *)&parameters, sizeof parameters}};
    HarnessReport report;
    ops->fill(rig->engine, rig->report, 0, 1, sizeof report);
    assert_int_equal(ops->launch(rig->engine, rig->module, &launch), RUN_OK);
    ops->read(rig->engine, &report, rig->report, sizeof report);
    return report;
}

/* Makes the input in a mapping of zeros. */
static void rig_start(Rig *rig, const InputRecipe *recipe) {
    *rig =
        (Rig){.findings.arena = &fixture_arena, .testbed = cpu_testbed_new(1, UINT32_MAX, 512 << 20, true)};
    Engine *engine = rig->engine = &rig->testbed->engine;
    engine->findings = &rig->findings;
    assert_int_equal(engine->ops->load(engine, &harness.image, &rig->module), RUN_OK);
    uint64_t mapping = 0;
    engine->ops->allocate(engine, MAPPING_BYTES, "mapping", &mapping);
    engine->ops->allocate(engine, sizeof(HarnessReport), "report", &rig->report);
    engine->ops->fill(engine, mapping, 0, 1, MAPPING_BYTES);
    Bits size = recipe->count * (Bits)bytes_of_element(recipe->type);
    Bits start = (MAPPING_BYTES - size) / ALIGNMENT * ALIGNMENT;
    rig->chore = (Chore){mapping, MAPPING_BYTES, .start = start, size, *recipe, {"x"}};
    do_chore(rig, false);
}

static void rig_end(Rig *rig) {
    rig->engine->ops->unload(rig->engine, rig->module);
    cpu_testbed_free(rig->testbed);
}

static void flip(Rig *rig, long long offset) {
    uint64_t address = rig->chore.address + rig->chore.start + (uint64_t)offset;
    unsigned char byte = 0;
    rig->engine->ops->read(rig->engine, &byte, address, 1);
    byte ^= 1;
    rig->engine->ops->write(rig->engine, address, &byte, 1);
}

static void assert_whole(Rig *rig) {
    HarnessReport report = do_chore(rig, true);
    assert_false(report.to_input.is_found || report.to_guard.is_found);
}

static void inputs_are_those_of_the_cpu_engine_with_poison_around_them(void **state) {
    (void)state;
    for (const InputRecipe *recipe = recipes; recipe < recipes + COUNT_OF(recipes); recipe++) {
        Rig rig;
        rig_start(&rig, recipe);
        unsigned char made[MAPPING_BYTES], wanted[MAPPING_BYTES];
        memset(wanted, 0xFF, sizeof wanted);
        uint64_t twin = cpu_testbed_fill(rig.testbed, "twin", recipe, true);
        rig.engine->ops->read(rig.engine, wanted + rig.chore.start, twin, rig.chore.size);
        rig.engine->ops->read(rig.engine, made, rig.chore.address, sizeof made);
        assert_memory_equal(made, wanted, sizeof made);
        assert_whole(&rig);
        rig_end(&rig);
    }
}

static void check_flip(Rig *rig, long long offset) {
    flip(rig, offset);
    HarnessReport report = do_chore(rig, true);
    bool is_inside = offset >= 0 && offset < (long long)rig->chore.size;
    assert_int_equal(report.to_input.is_found, is_inside);
    assert_int_equal(report.to_guard.is_found, !is_inside);
    assert_int_equal((is_inside ? report.to_input : report.to_guard).offset, offset);
    assert_whole(rig);
}

static void one_flipped_bit_is_found_where_it_is_and_mended(void **state) {
    (void)state;
    for (const InputRecipe *recipe = recipes; recipe < recipes + COUNT_OF(recipes); recipe++) {
        Rig rig;
        rig_start(&rig, recipe);
        long long start = (long long)rig.chore.start, size = (long long)rig.chore.size;
        const long long offsets[] = {-start,       -1,       0,    22,
                                     size / 2 + 9, size - 1, size, MAPPING_BYTES - start - 1};
        for (size_t i = 0; i < COUNT_OF(offsets); i++)
            check_flip(&rig, offsets[i]);
        rig_end(&rig);
    }
}

static void each_type_of_the_target_gets_a_rate(void **state) {
    (void)state;
    Rig rig;
    rig_start(&rig, recipes);
    const EngineOps *ops = rig.engine->ops;
    const uint64_t parameters[] = {rig.report, 0};
    Launch launch = {"measure_rates", {1, 1, 1}, {32, 1, 1}, .parameters = {(const char *)parameters, 12}};
    MeasuredRates rates;
    ops->fill(rig.engine, rig.report, 0, 1, sizeof rates);
    assert_int_equal(ops->launch(rig.engine, rig.module, &launch), RUN_OK);
    ops->read(rig.engine, &rates, rig.report, sizeof rates);
    for (Arithmetic each = ARITHMETIC_TF32; each < ARITHMETIC_COUNT; each++)
        assert_true(rates.flops_per_cycle[each] > 0);
    rig_end(&rig);
}

static int set_up(void **state) {
    if (compile_bench_set_up(state) != 0)
        return 1;
    harness = compile_bench_program(*state, &fixture_arena,
                                    &(Unit){.source = asset_text("kernels/harness/harness.cu")});
    harness.image.trusted = true;
    return 0;
}

static int tear_down(void **state) {
    json_decref((json_t *)harness.kernels);
    arena_free(&fixture_arena);
    return compile_bench_tear_down(state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inputs_are_those_of_the_cpu_engine_with_poison_around_them),
        cmocka_unit_test(one_flipped_bit_is_found_where_it_is_and_mended),
        cmocka_unit_test(each_type_of_the_target_gets_a_rate),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
