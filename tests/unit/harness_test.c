/* The GPU engine's kernels that make and inspect buffers, run by the interpreter. */
#include "base/assets.h"
#include "kernels/harness/reports.h"
#include "tests/support/compile_cases.h"
#include "tests/support/testing.h"
#include "validator/engine/cpu.h"

enum {
    MAPPING_BYTES = 8192,
    COUNT = 1003 /* Whole words for more than one turn of the grid, and a tail. */
};

static const InputRecipe recipes[] = {
    {ELEMENT_F32, COUNT, {VALUES_WIDE, 0.01, 100}, 1, {0, 501, COUNT - 1}},
    {ELEMENT_F32, COUNT, {VALUES_INTEGER, -8, 8}, 2, {COUNT, COUNT, COUNT}},
    {ELEMENT_I32, COUNT, {VALUES_INTEGER, 0, 1023}, 3, {4, 5, 999}},
    {ELEMENT_F16, COUNT, {VALUES_WIDE, 0.01, 4}, 4, {7, 8, 1000}},
    {ELEMENT_U8, COUNT, {VALUES_INTEGER, 0, 255}, 5, {1, 2, 3}},
};

static Arena fixture_arena;
static LauncherProgram harness;

typedef struct {
    Findings findings;
    Testbed *testbed;
    Engine *engine;
    EngineModule *module;
    uint64_t report;
    GuardedBuffer buffer;
    InputRecipe recipe;
} Rig;

static void launch(Rig *rig, const char *symbol, const void *parameters, size_t size) {
    Launch one = {symbol, {2, 1, 1}, {32, 1, 1}, .parameters = {parameters, size}};
    assert_int_equal(rig->engine->ops->launch(rig->engine, rig->module, &one), RUN_OK);
}

/* Makes the input over zeros, as if an earlier one were there. */
static void rig_start(Rig *rig, const InputRecipe *recipe) {
    *rig = (Rig){
        .findings.arena = &fixture_arena, .testbed = cpu_testbed_new(1, UINT32_MAX, true), .recipe = *recipe};
    Engine *engine = rig->engine = &rig->testbed->engine;
    engine->findings = &rig->findings;
    assert_int_equal(engine->ops->load(engine, &harness.image, &rig->module), RUN_OK);
    uint64_t mapping = 0;
    engine->ops->allocate(engine, MAPPING_BYTES, "mapping", &mapping);
    engine->ops->allocate(engine, sizeof(HarnessReport), "report", &rig->report);
    Bits size = recipe->count * (Bits)bytes_of_element(recipe->type);
    Bits start = (MAPPING_BYTES - size) / BUFFER_ALIGNMENT * BUFFER_ALIGNMENT;
    rig->buffer = (GuardedBuffer){mapping, MAPPING_BYTES, start, size, {"x"}};
    engine->ops->fill(engine, mapping, 0xFF, 1, start);
    engine->ops->fill(engine, mapping + start, 0, 1, MAPPING_BYTES - start);
    struct {
        uint64_t address;
        InputRecipe recipe;
    } parameters = {mapping + start, *recipe};
    launch(rig, "make_input", &parameters, sizeof parameters);
}

static void rig_end(Rig *rig) {
    rig->engine->ops->unload(rig->engine, rig->module);
    cpu_testbed_free(rig->testbed);
}

static void flip(Rig *rig, long long offset) {
    uint64_t address = rig->buffer.address + rig->buffer.start + (uint64_t)offset;
    unsigned char byte = 0;
    rig->engine->ops->read(rig->engine, &byte, address, 1);
    byte ^= 1;
    rig->engine->ops->write(rig->engine, address, &byte, 1);
}

static HarnessReport inspect(Rig *rig) {
    rig->engine->ops->fill(rig->engine, rig->report, 0, 1, sizeof(HarnessReport));
    struct {
        GuardedBuffer buffer;
        InputRecipe recipe;
        uint64_t report;
    } parameters = {rig->buffer, rig->recipe, rig->report};
    launch(rig, "inspect_buffer", &parameters, sizeof parameters);
    HarnessReport report;
    rig->engine->ops->read(rig->engine, &report, rig->report, sizeof report);
    return report;
}

static void inputs_are_those_of_the_cpu_engine_and_leave_the_guards_whole(void **state) {
    (void)state;
    for (const InputRecipe *recipe = recipes; recipe < recipes + COUNT_OF(recipes); recipe++) {
        Rig rig;
        rig_start(&rig, recipe);
        unsigned char made[MAPPING_BYTES], wanted[MAPPING_BYTES];
        uint64_t twin = cpu_testbed_fill(rig.testbed, "twin", recipe, true);
        rig.engine->ops->read(rig.engine, wanted, twin, rig.buffer.size);
        rig.engine->ops->read(rig.engine, made, rig.buffer.address + rig.buffer.start, rig.buffer.size);
        assert_memory_equal(made, wanted, rig.buffer.size);
        HarnessReport report = inspect(&rig);
        assert_false(report.to_input.is_found || report.to_guard.is_found);
        rig_end(&rig);
    }
}

static void check_flip(Rig *rig, long long offset) {
    flip(rig, offset);
    HarnessReport report = inspect(rig);
    flip(rig, offset);
    bool is_inside = offset >= 0 && offset < (long long)rig->buffer.size;
    assert_int_equal(report.to_input.is_found, is_inside);
    assert_int_equal(report.to_guard.is_found, !is_inside);
    if (is_inside)
        assert_int_equal(report.to_input.offset, offset - offset % bytes_of_element(rig->recipe.type));
    else
        assert_true(offset - report.to_guard.offset >= 0 && offset - report.to_guard.offset < 16);
}

static void one_flipped_bit_is_found_where_it_is(void **state) {
    (void)state;
    for (const InputRecipe *recipe = recipes; recipe < recipes + COUNT_OF(recipes); recipe++) {
        Rig rig;
        rig_start(&rig, recipe);
        long long start = (long long)rig.buffer.start, size = (long long)rig.buffer.size;
        const long long offsets[] = {-start,       -1,       0,    22,
                                     size / 2 + 9, size - 1, size, MAPPING_BYTES - start - 1};
        for (size_t i = 0; i < COUNT_OF(offsets); i++)
            check_flip(&rig, offsets[i]);
        rig_end(&rig);
    }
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
        cmocka_unit_test(inputs_are_those_of_the_cpu_engine_and_leave_the_guards_whole),
        cmocka_unit_test(one_flipped_bit_is_found_where_it_is),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
