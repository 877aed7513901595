#include "validator/engine/cpu.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/random.h"
#include "validator/engine/sampling.h"
#include "validator/simt/run/lanes.h"

enum {
    /* A small call's limit: this, and a share for each warp, since a large grid is no endless loop. */
    SMALL_CALL_STEPS = 40 * 1000 * 1000,
    STEPS_FOR_EACH_WARP = 256,
    MOST_WARPS_IN_FULL = 1 << 19,
    SAMPLED_CALL_STEPS = 1500 * 1000,
    REHEARSAL_STEPS = 4 * 1000 * 1000,
    MOST_SAMPLED_LAUNCHES = 16,
    PIECE_BYTES = 16384,
};

typedef struct {
    Testbed testbed;
    Arena arena;
    SimtMemory *memory;
    bool decides;
    uint64_t random;
    uint64_t call_steps; /* What is left of the call's budget. */
    CallSetup call;
    bool in_call, has_sampled;
    size_t sampled_launches;
    LaunchCounters counters[MOST_SAMPLED_LAUNCHES];
} Cpu;

struct EngineModule {
    Arena arena;
    const PtxModule *ptx;
    SimtProgram *program;
    bool trusted;
    bool is_perturbed; /* A partial launch may have left its counters half way. */
};

static Cpu *cpu_of(Engine *engine) {
    return (Cpu *)engine;
}

static void cpu_unload(Engine *engine, EngineModule *module) {
    (void)engine;
    if (module == NULL)
        return;
    simt_program_free(module->program);
    arena_free(&module->arena);
    free(module);
}

static RunStatus cpu_load(Engine *engine, const KernelImage *image, EngineModule **loaded) {
    EngineModule *module = memory_new(1, sizeof *module);
    Error cause;
    module->trusted = image->trusted;
    module->ptx = ptx_parse(&module->arena, image->ptx, &cause);
    if (module->ptx)
        module->program = simt_program_new(module->ptx, cpu_of(engine)->memory, &cause);
    if (module->program) {
        *loaded = module;
        return RUN_OK;
    }
    cpu_unload(engine, module);
    findings_unsupported(engine->findings, GAP_INSTRUCTION, 0, NULL,
                         "the CPU engine cannot load the kernels: %s", cause.message);
    return RUN_STOPPED;
}

static RunStatus cpu_find_variable(Engine *engine, EngineModule *module, const char *symbol,
                                   uint64_t *address) {
    (void)engine;
    *address = 0;
    for (size_t i = 0; i < module->ptx->variable_count; i++)
        if (strcmp(module->ptx->variables[i]->name, symbol) == 0)
            *address = simt_variable_address(module->program, module->ptx->variables[i]);
    return RUN_OK;
}

static RunStatus cpu_allocate(Engine *engine, uint64_t size, const char *name, uint64_t *address) {
    *address = simt_allocate(
        cpu_of(engine)->memory,
        &(SimtRegion){.name = name, .size = size, .is_unwatched = cpu_of(engine)->testbed.is_unwatched});
    return RUN_OK;
}

static RunStatus cpu_release(Engine *engine, uint64_t address) {
    simt_release(cpu_of(engine)->memory, address);
    return RUN_OK;
}

/* The ranges were checked, so a failure means that the engine's memory is spent. */
static RunStatus covered_if(bool done) {
    return done ? RUN_OK : RUN_UNCOVERED;
}

/* Touching all of a large buffer would cost more than the sample is worth. What stays unwritten then proves
 * nothing, just as after a skipped block. */
static bool skips_transfer(Cpu *cpu, size_t size) {
    bool skips = cpu->in_call && cpu->call.mode == CALL_SAMPLED && size > 64 * PIECE_BYTES;
    cpu->has_sampled |= skips;
    return skips;
}

static RunStatus cpu_write(Engine *engine, uint64_t to, const void *bytes, size_t size) {
    Cpu *cpu = cpu_of(engine);
    cpu->testbed.facts.copied_bytes += (double)size;
    return covered_if(skips_transfer(cpu, size) || simt_write(cpu->memory, to, bytes, size));
}

static RunStatus cpu_read(Engine *engine, void *bytes, uint64_t from, size_t size) {
    Cpu *cpu = cpu_of(engine);
    if (cpu->in_call) {
        CallFacts *facts = &cpu->testbed.facts;
        facts->bytes_read_back += engine->is_converting ? 0 : size;
        facts->reads_back += !engine->is_converting;
        facts->is_blind |= cpu->has_sampled;
        if (facts->bytes_read_back > cpu->call.most_read_back)
            return RUN_UNCOVERED;
    }
    return covered_if(simt_read(cpu->memory, from, bytes, size));
}

static RunStatus cpu_copy(Engine *engine, uint64_t to, uint64_t from, size_t size) {
    Cpu *cpu = cpu_of(engine);
    cpu->testbed.facts.copied_bytes += (double)size;
    cpu->testbed.facts.is_doubtful |= cpu->in_call && cpu->has_sampled;
    return covered_if(skips_transfer(cpu, size) || simt_copy(cpu->memory, to, from, size));
}

static RunStatus cpu_fill(Engine *engine, uint64_t to, uint32_t pattern, size_t width, size_t count) {
    Cpu *cpu = cpu_of(engine);
    size_t size = width * count;
    cpu->testbed.facts.filled_bytes += (double)size;
    if (skips_transfer(cpu, size))
        return RUN_OK;
    char piece[PIECE_BYTES];
    for (size_t i = 0; i < size && i < sizeof piece; i += width)
        memcpy(piece + i, &pattern, width);
    for (size_t done = 0; done < size; done += sizeof piece)
        if (!simt_write(cpu->memory, to + done, piece,
                        size - done < sizeof piece ? size - done : sizeof piece))
            return RUN_UNCOVERED;
    return RUN_OK;
}

static RunStatus cpu_order_transfer(Engine *engine, const WorkOrder *order, uint64_t address, uint64_t size,
                                    bool is_written) {
    Cpu *cpu = cpu_of(engine);
    if (skips_transfer(cpu, size))
        size = 0;
    return simt_order_transfer(cpu->memory, order, address, size, is_written, engine->findings) ? RUN_OK
                                                                                                : RUN_STOPPED;
}

static double warp_count(const SimtLaunch *launch) {
    return (double)launch_blocks(launch) * (double)launch_warps_per_block(launch);
}

static RunStatus status_of(SimtStatus status) {
    if (status == SIMT_FINISHED)
        return RUN_OK;
    return status == SIMT_OUT_OF_STEPS ? RUN_UNCOVERED : RUN_STOPPED;
}

static uint64_t smaller(uint64_t left, uint64_t right) {
    return left < right ? left : right;
}

static RunStatus run_sample(Cpu *cpu, EngineModule *module, SimtLaunch *launch) {
    if ((cpu->testbed.facts.is_blind && !cpu->call.counts) ||
        cpu->sampled_launches == MOST_SAMPLED_LAUNCHES) {
        cpu->testbed.facts.stored_bytes = INFINITY;
        cpu->has_sampled = true;
        return RUN_OK;
    }
    LaunchCounters *counted = &cpu->counters[cpu->sampled_launches++];
    cpu->testbed.facts.launch_count = cpu->sampled_launches;
    Sampling sampling = {module->program, launch, &cpu->call_steps, cpu->testbed.engine.findings};
    launch->after_sampling = cpu->has_sampled;
    launch->is_credulous = cpu->call.is_credulous;
    if (simt_rehearse_residency(module->program, launch, REHEARSAL_STEPS, sampling.findings) != SIMT_FINISHED)
        return RUN_STOPPED;
    SimtStatus status =
        cpu->call.counts ? sample_for_counters(&sampling, counted) : sample_for_hazards(&sampling, counted);
    cpu->has_sampled = launch->after_sampling || status != SIMT_FINISHED;
    cpu->testbed.facts.stored_bytes +=
        status == SIMT_FINISHED ? most_stored(launch, &counted->counters) : INFINITY;
    return status == SIMT_OUT_OF_STEPS ? RUN_OK : status_of(status);
}

static RunStatus run_in_full(Cpu *cpu, EngineModule *module, const SimtLaunch *launch, int line) {
    if (warp_count(launch) > MOST_WARPS_IN_FULL && !launch->trusted)
        return RUN_UNCOVERED;
    Findings *findings = cpu->testbed.engine.findings;
    bool must_end = cpu->decides && cpu->call.is_small;
    if (must_end)
        cpu->call_steps += (uint64_t)warp_count(launch) * STEPS_FOR_EACH_WARP;
    uint64_t before = cpu->call_steps;
    SimtStatus status = simt_launch(module->program, launch, &cpu->call_steps, NULL, findings);
    cpu->testbed.steps_left -= smaller(before - cpu->call_steps, cpu->testbed.steps_left);
    if (status != SIMT_OUT_OF_STEPS || !must_end)
        return status_of(status);
    findings_error(findings, "timeout", line,
                   "Look for a loop whose condition never changes, or a wait that no "
                   "thread ends.",
                   "%s was still running after %d million warp instructions",
                   ptx_plain_name(&module->arena, launch->kernel->name), SMALL_CALL_STEPS / 1000000);
    return RUN_STOPPED;
}

static RunStatus run_unwatched(Cpu *cpu, EngineModule *module, SimtLaunch launch) {
    SimtSpread spread = {0};
    launch.trusted = true;
    launch.spread = &spread;
    uint64_t before = cpu->call_steps;
    RunStatus status = run_in_full(cpu, module, &launch, 0);
    StepTally *tally = &cpu->testbed.facts.tally;
    tally->steps += (double)(before - cpu->call_steps);
    tally->serial_steps += (double)spread.longest_steps;
    tally->sleep_ns += (double)spread.longest_sleep_ns / (double)launch_warps_per_block(&launch);
    return status;
}

static RunStatus run_partly(Cpu *cpu, EngineModule *module, SimtLaunch *launch) {
    CallFacts *facts = &cpu->testbed.facts;
    Sampling sampling = {module->program, launch, &cpu->call_steps, cpu->testbed.engine.findings};
    facts->is_doubtful |= cpu->has_sampled;
    launch->after_sampling = cpu->has_sampled;
    ValueSample sample;
    SimtStatus status = sample_for_values(&sampling, random_next(&cpu->random), &sample);
    const SimtCounters *counted = &sample.counters;
    double share = (double)counted->blocks / (double)launch_blocks(launch);
    facts->stored_bytes += most_stored(launch, counted);
    facts->share_run = fmin(facts->share_run, share);
    facts->is_uneven |= sample.is_uneven && share < 1;
    if (share > 0) {
        facts->tally.steps += (double)counted->instructions / share;
        facts->tally.serial_steps += (double)sample.longest_steps;
        facts->tally.sleep_ns += (double)counted->sleep_ns * WARP_LANES / (double)counted->threads;
    }
    cpu->has_sampled |= share < 1;
    module->is_perturbed |= share < 1 && counted->global_atomics > 0;
    facts->is_doubtful |= module->is_perturbed || sample.has_dropped;
    return status_of(status);
}

static RunStatus cpu_launch(Engine *engine, EngineModule *module, const Launch *launch) {
    Cpu *cpu = cpu_of(engine);
    SimtLaunch interpreted = {
        .kernel = ptx_find_function(module->ptx, launch->symbol),
        .shared_bytes = launch->shared_bytes,
        .parameters = launch->parameters,
        .cooperative = launch->cooperative,
        .trusted = module->trusted,
        .resident_blocks = launch->resident_blocks,
        .sm_count = (uint32_t)engine->sm_count,
        .order = launch->order,
    };
    if (interpreted.kernel == NULL) {
        error_format(&engine->error, "the kernels' PTX lacks %s", launch->symbol);
        return RUN_BROKEN;
    }
    memcpy(interpreted.grid, launch->grid, sizeof launch->grid);
    memcpy(interpreted.cluster, launch->cluster, sizeof launch->cluster);
    memcpy(interpreted.block, launch->block, sizeof launch->block);
    if (module->trusted) {
        uint64_t steps = cpu->testbed.reference_steps;
        return status_of(simt_launch(module->program, &interpreted, &steps, NULL, engine->findings));
    }
    cpu->testbed.facts.is_doubtful |= module->is_perturbed;
    if (cpu->call.mode == CALL_SAMPLED)
        return run_sample(cpu, module, &interpreted);
    if (cpu->call.mode == CALL_PARTIAL)
        return run_partly(cpu, module, &interpreted);
    if (cpu->call.mode == CALL_UNWATCHED)
        return run_unwatched(cpu, module, interpreted);
    return run_in_full(cpu, module, &interpreted, launch->line);
}

static RunStatus cpu_encode_tensor_map(Engine *engine, const TensorMap *map, void *encoded) {
    (void)engine;
    memcpy(memset(encoded, 0, TENSOR_MAP_BYTES), map, sizeof *map);
    return RUN_OK;
}

static RunStatus cpu_create_texture(Engine *engine, const Texture *texture, uint64_t *handle) {
    *handle = simt_texture_new(cpu_of(engine)->memory, texture);
    return RUN_OK;
}

static void cpu_destroy_texture(Engine *engine, uint64_t handle) {
    simt_texture_free(cpu_of(engine)->memory, handle);
}

/* With a constant type and kind the loop is vectorised, which makes it five to ten times as fast. */
INLINED void fill_as(InputRecipe recipe, int type, int kind, uint64_t offset, void *bytes, size_t size) {
    recipe.type = type;
    recipe.distribution.kind = kind;
    Draws draws = draws_of(&recipe.distribution);
    size_t width = (size_t)bytes_of_element(recipe.type);
    for (size_t i = 0; i < size / width; i++)
        store_element(recipe.type, bytes, i, input_element(&recipe, &draws, offset / width + i));
}

LANE_LOOPS __attribute__((flatten)) static void fill_input(void *context, uint64_t offset, void *bytes,
                                                           size_t size) {
    const InputRecipe *recipe = context;
    int kind = recipe->distribution.kind;
    if (recipe->type == ELEMENT_F32 && kind == VALUES_WIDE)
        fill_as(*recipe, ELEMENT_F32, VALUES_WIDE, offset, bytes, size);
    else if (recipe->type == ELEMENT_F32 && kind == VALUES_UNIFORM)
        fill_as(*recipe, ELEMENT_F32, VALUES_UNIFORM, offset, bytes, size);
    else if (recipe->type == ELEMENT_F32 && kind == VALUES_INTEGER)
        fill_as(*recipe, ELEMENT_F32, VALUES_INTEGER, offset, bytes, size);
    else if (recipe->type == ELEMENT_I32 && kind == VALUES_INTEGER)
        fill_as(*recipe, ELEMENT_I32, VALUES_INTEGER, offset, bytes, size);
    else
        fill_as(*recipe, recipe->type, kind, offset, bytes, size);
}

uint64_t cpu_testbed_fill(Testbed *testbed, const char *name, const InputRecipe *recipe, bool read_only) {
    Cpu *cpu = cpu_of(&testbed->engine);
    InputRecipe *kept = ARENA_NEW(&cpu->arena, InputRecipe);
    *kept = *recipe;
    SimtRegion region = {
        .name = name,
        .size = recipe->count * (uint64_t)bytes_of_element(recipe->type),
        .read_only = read_only,
        .fill = fill_input,
        .fill_context = kept,
    };
    return simt_allocate(cpu->memory, &region);
}

static RunStatus cpu_make_input(Testbed *testbed, const char *name, const InputRecipe *recipe,
                                uint64_t *address) {
    *address = cpu_testbed_fill(testbed, name, recipe, true);
    return RUN_OK;
}

static void cpu_reuse_output(Testbed *testbed, uint64_t address) {
    simt_forget(cpu_of(&testbed->engine)->memory, address);
}

static RunStatus cpu_begin_call(Testbed *testbed, const CallSetup *setup) {
    Cpu *cpu = cpu_of(&testbed->engine);
    cpu->call = *setup;
    cpu->in_call = true;
    cpu->has_sampled = false;
    cpu->sampled_launches = 0;
    testbed->facts = (CallFacts){.share_run = 1, .launches = cpu->counters};
    if (setup->mode == CALL_SAMPLED) {
        cpu->call_steps = SAMPLED_CALL_STEPS;
        return RUN_OK;
    }
    cpu->call_steps = cpu->decides && setup->is_small ? SMALL_CALL_STEPS : cpu->testbed.steps_left;
    return covered_if(cpu->testbed.steps_left > 0);
}

static RunStatus cpu_end_call(Testbed *testbed, RunStatus status) {
    cpu_of(&testbed->engine)->in_call = false;
    return status;
}

static RunStatus cpu_compare(Testbed *testbed, const char *name, uint64_t output, uint64_t expected,
                             const OutputShape *shape, Comparison *comparison) {
    SimtMemory *memory = cpu_of(&testbed->engine)->memory;
    SCOPED_ARENA(arena);
    size_t width = (size_t)bytes_of_element(shape->type);
    void *got = arena_new(&arena, shape->count, width);
    size_t expected_width = (size_t)bytes_of_expected(shape);
    void *wanted = arena_new(&arena, shape->count, expected_width);
    if (!simt_read(memory, output, got, shape->count * width) ||
        !simt_read(memory, expected, wanted, shape->count * expected_width))
        return RUN_UNCOVERED;
    *comparison = (Comparison){0};
    for (size_t i = 0; i < shape->count; i++)
        compare_element(comparison, shape, i, load_element(shape->type, got, i),
                        load_expected(shape, wanted, i));

    uint64_t tainted;
    int line;
    if (simt_find_tainted(memory, output, shape->count * width, &tainted, &line))
        simt_report_tainted(memory, tainted,
                            arena_format(&arena, "%s[%" PRIu64 "]", name, (tainted - output) / width),
                            testbed->engine.findings);
    return RUN_OK;
}

static void cpu_spoil_tainted(Testbed *testbed, const char *name, uint64_t address, uint64_t size,
                              Findings *findings) {
    SimtMemory *memory = cpu_of(&testbed->engine)->memory;
    const unsigned char poison = SIMT_POISON;
    uint64_t tainted;
    int line;
    for (uint64_t at = address; at < address + size; at = tainted + 1) {
        if (!simt_find_tainted(memory, at, address + size - at, &tainted, &line))
            return;
        if (findings->count == 0)
            simt_report_tainted(memory, tainted, name, findings);
        simt_write(memory, tainted, &poison, 1);
    }
}

static bool cpu_is_untouched(Testbed *testbed, uint64_t address, uint64_t size) {
    return simt_is_untouched(cpu_of(&testbed->engine)->memory, address, size);
}

/* Every access was made, and checked, as it was asked for. */
static RunStatus cpu_is_done(Testbed *testbed) {
    (void)testbed;
    return RUN_OK;
}

static const EngineOps engine_ops = {
    .load = cpu_load,
    .unload = cpu_unload,
    .find_variable = cpu_find_variable,
    .allocate = cpu_allocate,
    .release = cpu_release,
    .write = cpu_write,
    .read = cpu_read,
    .copy = cpu_copy,
    .fill = cpu_fill,
    .launch = cpu_launch,
    .encode_tensor_map = cpu_encode_tensor_map,
    .create_texture = cpu_create_texture,
    .destroy_texture = cpu_destroy_texture,
    .order_transfer = cpu_order_transfer,
};

static const TestbedOps testbed_ops = {
    .make_input = cpu_make_input,
    .reuse_output = cpu_reuse_output,
    .begin_call = cpu_begin_call,
    .end_call = cpu_end_call,
    .compare = cpu_compare,
    .check_damage = cpu_is_done,
    .wait = cpu_is_done,
    .spoil_tainted = cpu_spoil_tainted,
    .is_untouched = cpu_is_untouched,
};

Testbed *cpu_testbed_new(int sm_count, uint64_t steps, uint64_t memory_bytes, bool decides) {
    Cpu *cpu = memory_new(1, sizeof *cpu);
    cpu->testbed = (Testbed){.engine = {.ops = &engine_ops, .sm_count = sm_count}, .ops = &testbed_ops};
    cpu->memory = simt_memory_new(SIMT_DEVICE_MEMORY, memory_bytes);
    random_secret(&cpu->random, sizeof cpu->random);
    cpu->testbed.steps_left = steps;
    cpu->testbed.reference_steps = 10ULL * SMALL_CALL_STEPS;
    cpu->decides = decides;
    return &cpu->testbed;
}

void cpu_testbed_free(Testbed *testbed) {
    if (testbed == NULL)
        return;
    Cpu *cpu = cpu_of(&testbed->engine);
    simt_memory_free(cpu->memory);
    arena_free(&cpu->arena);
    free(cpu);
}
