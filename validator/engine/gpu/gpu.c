#include "validator/engine/gpu/card.h"

#include <stddef.h>
#include <stdlib.h>

#include "base/random.h"
#include "validator/task/target.h"

enum {
    BANDWIDTH_PROBE_BYTES = 512 << 20,
    F32_LANES_PER_SM = 128,
    CANDIDATES_FOR_EACH_KEPT_SEED = 256,
};

static const char *const harness_names[HARNESS_KERNEL_COUNT] = {
    "do_chores",
    "compare_output",
    "poison_shared",
    "read_through",
};

struct EngineModule {
    CUmodule handle;
    bool trusted;
};

static Card *card_of(Engine *engine) {
    return (Card *)engine;
}

static RunStatus gpu_load(Engine *engine, const KernelImage *image, EngineModule **module) {
    Card *card = card_of(engine);
    CUmodule handle = NULL;
    CUresult result = card->driver->cuModuleLoadData(&handle, image->cubin.data);
    if (result != CUDA_SUCCESS && !image->trusted && card_wait(card) == RUN_OK) {
        findings_unsupported(engine->findings, GAP_INSTRUCTION, 0, NULL,
                             "the card here cannot load the kernels (%s)",
                             driver_error_name(card->driver, result));
        return RUN_STOPPED;
    }
    if (result != CUDA_SUCCESS)
        return card_check(card, result, "loading a module");
    *module = memory_new(1, sizeof **module);
    **module = (EngineModule){.handle = handle, .trusted = image->trusted};
    return RUN_OK;
}

static void gpu_unload(Engine *engine, EngineModule *module) {
    Card *card = card_of(engine);
    if (module && !card->is_spent && card_wait(card) == RUN_OK)
        card->driver->cuModuleUnload(module->handle);
    free(module);
}

static RunStatus gpu_find_variable(Engine *engine, EngineModule *module, const char *symbol,
                                   uint64_t *address) {
    Card *card = card_of(engine);
    CUdeviceptr found = 0;
    CUresult result = card->driver->cuModuleGetGlobal(&found, NULL, module->handle, symbol);
    *address = found;
    return result == CUDA_ERROR_NOT_FOUND ? RUN_OK : card_check(card, result, "finding a variable");
}

static RunStatus gpu_allocate(Engine *engine, uint64_t size, const char *name, uint64_t *address) {
    Slot *slot = NULL;
    RunStatus status = slots_take(card_of(engine), size, name, NULL, &slot);
    *address = slot ? slot->address : 0;
    return status;
}

static RunStatus gpu_release(Engine *engine, uint64_t address) {
    Card *card = card_of(engine);
    Slot *slot = slots_find(card, address);
    if (slot == NULL || card->is_spent)
        return RUN_OK;
    if (card->held_count > 0) {
        slot->is_released = true;
        return RUN_OK;
    }
    RunStatus status = card->in_call ? slots_inspect(card, slot) : RUN_OK;
    return status == RUN_OK ? slots_give_back(card, slot) : status;
}

static RunStatus gpu_write(Engine *engine, uint64_t to, const void *bytes, size_t size) {
    return card_submit(card_of(engine), &(Work){.kind = WORK_WRITE, .to = to, .bytes = {bytes, size}});
}

/* A copy to pageable memory blocks with no deadline, so the wait comes first. */
static RunStatus read_bytes(Card *card, void *bytes, uint64_t from, size_t size) {
    if (size > STAGING_BYTES) {
        RunStatus status = card_wait(card);
        return status == RUN_OK ? card_fetch(card, bytes, from, size) : status;
    }
    RunStatus status = card_fetch(card, card->staging, from, size);
    memcpy(bytes, card->staging, size);
    return status;
}

static RunStatus gpu_read(Engine *engine, void *bytes, uint64_t from, size_t size) {
    Card *card = card_of(engine);
    if (card->in_call) {
        CallFacts *facts = &card->testbed.facts;
        facts->bytes_read_back += engine->is_converting ? 0 : size;
        facts->lacks_conversions |= engine->is_converting;
        facts->was_live = true;
        if (facts->bytes_read_back > card->call.most_read_back)
            return RUN_UNCOVERED;
    }
    RunStatus status = card_flush(card);
    return status == RUN_OK ? read_bytes(card, bytes, from, size) : status;
}

static RunStatus gpu_copy(Engine *engine, uint64_t to, uint64_t from, size_t size) {
    return card_submit(card_of(engine), &(Work){.kind = WORK_COPY, .to = to, .from = from, .count = size});
}

static RunStatus gpu_fill(Engine *engine, uint64_t to, uint32_t pattern, size_t width, size_t count) {
    Work work = {.kind = WORK_FILL, .to = to, .pattern = pattern, .width = width, .count = count};
    return card_submit(card_of(engine), &work);
}

static RunStatus gpu_launch(Engine *engine, EngineModule *module, const Launch *launch) {
    Card *card = card_of(engine);
    Work work = {.kind = WORK_LAUNCH, .launch = *launch, .trusted = module->trusted};
    CUresult result = card->driver->cuModuleGetFunction(&work.function, module->handle, launch->symbol);
    if (result != CUDA_SUCCESS)
        return card_check(card, result, "finding a kernel");
    /* The launcher's runtime has checked the opt-in. If this card lacks the room, the launch says so. */
    if (launch->shared_bytes > 0) {
        int bytes = (int)launch->shared_bytes;
        int allowed = 0;
        card->driver->cuFuncGetAttribute(&allowed, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                         work.function);
        if (bytes > allowed)
            card->driver->cuFuncSetAttribute(work.function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                             bytes);
    }
    return card_submit(card, &work);
}

static RunStatus gpu_make_input(Testbed *testbed, const char *name, const InputRecipe *recipe,
                                uint64_t *address) {
    Slot *slot = NULL;
    uint64_t size = recipe->count * (uint64_t)bytes_of_element(recipe->type);
    RunStatus status = slots_take(card_of(&testbed->engine), size, name, recipe, &slot);
    *address = slot ? slot->address : 0;
    return status;
}

/* The card cannot tell written memory from unwritten. */
static void gpu_reuse_output(Testbed *testbed, uint64_t address) {
    (void)testbed;
    (void)address;
}

static RunStatus poison_shared_memory(Card *card) {
    unsigned words = card->shared_bytes_per_block / 16;
    uint64_t threads = 2ULL * HARNESS_BLOCK * (uint64_t)card->testbed.engine.sm_count;
    return card_run_harness(card, HARNESS_POISON_SHARED, threads, (void *[]){&words});
}

static RunStatus gpu_begin_call(Testbed *testbed, const CallSetup *setup) {
    Card *card = card_of(&testbed->engine);
    arena_free(&card->call_arena);
    card->call = *setup;
    card->in_call = true;
    card->call_waited_ms = 0;
    card->timed_stretches = 0;
    testbed->facts = (CallFacts){0};
    return poison_shared_memory(card);
}

static RunStatus fetch_report(Card *card) {
    RunStatus status = card_fetch(card, card->report, card->device_report, sizeof(HarnessReport));
    card->has_unread_inspection = false;
    const HarnessReport *report = card->report;
    if (report->held_nanoseconds > 0)
        card->testbed.facts.clock_mhz = 1e3 * (double)report->held_cycles / (double)report->held_nanoseconds;
    return status;
}

static RunStatus clear_report(Card *card) {
    *card->report = (HarnessReport){0};
    CUresult result =
        card->driver->cuMemsetD8Async(card->device_report, 0, sizeof(HarnessReport), card->stream);
    return card_check(card, result, "clearing the harness's report");
}

static RunStatus gpu_check_damage(Testbed *testbed) {
    Card *card = card_of(&testbed->engine);
    RunStatus status = card->has_unread_inspection && !card->is_spent ? fetch_report(card) : RUN_OK;
    if (status != RUN_OK || card->is_spent)
        return status;
    Findings *findings = testbed->engine.findings;
    const Damage *to_input = &card->report->to_input, *to_guard = &card->report->to_guard;
    if (!to_input->is_found && !to_guard->is_found)
        return RUN_OK;
    if (to_input->is_found)
        findings_error(findings, "input_modified", 0,
                       "Inputs are read-only. Write to the output, or to scratch from cudaMalloc.",
                       "the input %.*s was changed at byte %lld", DAMAGE_NAME_BYTES, to_input->buffer.text,
                       to_input->offset);
    if (to_guard->is_found)
        findings_error(findings, "out_of_bounds", 0, "Guard every store, not only the loads.",
                       "a kernel wrote near byte %lld of %.*s, which has %lld bytes", to_guard->offset,
                       DAMAGE_NAME_BYTES, to_guard->buffer.text, to_guard->size);
    status = clear_report(card);
    return status == RUN_OK ? RUN_STOPPED : status;
}

/* Inputs are writable and checked afterwards. A read-only mapping would turn a write into a fault, which
 * costs a context and cannot be told from a stray one. */
static RunStatus inspect_slots(Card *card) {
    RunStatus status = RUN_OK;
    for (Slot *slot = card->slots; slot < card->slots + MOST_SLOTS && status == RUN_OK; slot++) {
        if (slot->address != 0 && slot->kept_key == 0)
            status = slots_inspect(card, slot);
        if (status == RUN_OK && slot->is_released)
            status = slots_give_back(card, slot);
    }
    return status;
}

static RunStatus gpu_end_call(Testbed *testbed, RunStatus launcher_status) {
    Card *card = card_of(&testbed->engine);
    if (launcher_status != RUN_OK)
        card->held_count = 0;
    RunStatus flushed = card->is_spent ? launcher_status : card_flush(card);
    card->in_call = false;
    if (card->is_spent)
        return flushed;
    RunStatus status = inspect_slots(card);
    if (status == RUN_OK)
        status = card_start_chores(card);
    if (status == RUN_OK)
        status = card_await_stretch(card);
    return first_failure(first_failure(status, flushed), launcher_status);
}

/* The report is cleared after the candidate's last kernel, which therefore cannot forge it. */
static RunStatus gpu_compare(Testbed *testbed, const char *name, uint64_t output, uint64_t expected,
                             const OutputShape *shape, Comparison *comparison) {
    (void)name;
    Card *card = card_of(&testbed->engine);
    CUdeviceptr part = card->device_report + offsetof(HarnessReport, comparison);
    RunStatus status = card_check(
        card, card->driver->cuMemsetD8Async(part, 0, sizeof *comparison, card->stream), "comparing");
    void *arguments[] = {&output, &expected, (void *)shape, &card->device_report};
    if (status == RUN_OK)
        status = card_run_harness(card, HARNESS_COMPARE_OUTPUT, shape->count, arguments);
    if (status == RUN_OK)
        status = fetch_report(card);
    *comparison = card->report->comparison;
    return status == RUN_OK ? gpu_check_damage(testbed) : status;
}

static RunStatus gpu_keep(Testbed *testbed, uint64_t key, uint64_t address) {
    Card *card = card_of(&testbed->engine);
    return card->is_spent ? RUN_OK : slots_keep(card, slots_find(card, address), key);
}

static RunStatus gpu_recall(Testbed *testbed, uint64_t key, uint64_t *address) {
    return slots_recall(card_of(&testbed->engine), key, address);
}

static const EngineOps engine_ops = {
    .load = gpu_load,
    .unload = gpu_unload,
    .find_variable = gpu_find_variable,
    .allocate = gpu_allocate,
    .release = gpu_release,
    .write = gpu_write,
    .read = gpu_read,
    .copy = gpu_copy,
    .fill = gpu_fill,
    .launch = gpu_launch,
};

static const TestbedOps testbed_ops = {
    .make_input = gpu_make_input,
    .reuse_output = gpu_reuse_output,
    .begin_call = gpu_begin_call,
    .end_call = gpu_end_call,
    .compare = gpu_compare,
    .check_damage = gpu_check_damage,
    .keep = gpu_keep,
    .recall = gpu_recall,
};

static CUresult open_context(Card *card, int index) {
    const Driver *driver = card->driver;
    CUcontext context = NULL;
    CUresult result = driver->cuInit(0);
    if (result == CUDA_SUCCESS)
        result = driver->cuDeviceGet(&card->device, index);
    if (result == CUDA_SUCCESS)
        result = driver->cuDevicePrimaryCtxRetain(&context, card->device);
    if (result == CUDA_SUCCESS)
        result = driver->cuCtxSetCurrent(context);
    if (result == CUDA_SUCCESS)
        result = driver->cuStreamCreate(&card->stream, CU_STREAM_NON_BLOCKING);
    if (result == CUDA_SUCCESS)
        result = driver->cuEventCreate(&card->started, CU_EVENT_DEFAULT);
    if (result == CUDA_SUCCESS)
        result = driver->cuEventCreate(&card->ended, CU_EVENT_DEFAULT);
    card->flush_bytes =
        2ULL * (uint64_t)driver_attribute(driver, card->device, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    if (result == CUDA_SUCCESS)
        result = driver->cuMemAlloc(&card->flush_buffer, card->flush_bytes);
    if (result == CUDA_SUCCESS)
        result = driver->cuMemAlloc(&card->device_report, sizeof(HarnessReport));
    if (result == CUDA_SUCCESS)
        result = driver->cuMemAllocHost((void **)&card->report, sizeof(HarnessReport));
    if (result == CUDA_SUCCESS)
        result = driver->cuMemAllocHost(&card->staging, STAGING_BYTES);
    return result;
}

Testbed *gpu_testbed_new(const Driver *driver, int index, Error *error) {
    Card *card = memory_new(1, sizeof *card);
    card->testbed = (Testbed){.engine = {.ops = &engine_ops}, .ops = &testbed_ops, .name = "gpu"};
    card->driver = driver;
    CUresult result = open_context(card, index);
    if (result != CUDA_SUCCESS)
        error_format(error, "cannot make a context on card %d: %s", index, driver_error_name(driver, result));
    if (result != CUDA_SUCCESS || !slots_reserve(card, error)) {
        free(card);
        return NULL;
    }
    Testbed *testbed = &card->testbed;
    testbed->engine.sm_count =
        driver_attribute(driver, card->device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    testbed->peaks.clock_mhz = driver_attribute(driver, card->device, CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1e3;
    testbed->peaks.f32_flops = 2e6 * F32_LANES_PER_SM * testbed->engine.sm_count * testbed->peaks.clock_mhz;
    const Target *kind =
        target_of_card(driver_attribute(driver, card->device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                       driver_attribute(driver, card->device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
    testbed->peaks.tensor_flops = testbed->peaks.f32_flops * kind->f16_tensor_tflops / kind->f32_tflops;
    card->shared_bytes_per_block = (unsigned)driver_attribute(
        driver, card->device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    return testbed;
}

static RunStatus load_harness(Card *card, Text cubin) {
    const Driver *driver = card->driver;
    CUmodule module = NULL;
    CUresult result = driver->cuModuleLoadData(&module, cubin.data);
    for (size_t i = 0; i < HARNESS_KERNEL_COUNT && result == CUDA_SUCCESS; i++)
        result = driver->cuModuleGetFunction(&card->harness[i], module, harness_names[i]);
    if (result == CUDA_SUCCESS)
        result = driver->cuFuncSetAttribute(card->harness[HARNESS_POISON_SHARED],
                                            CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                            (int)card->shared_bytes_per_block);
    return card_check(card, result, "loading the harness");
}

/* The best of a few reads of a buffer far larger than L2. */
static RunStatus measure_bandwidth(Card *card) {
    const Driver *driver = card->driver;
    Slot *slot = NULL;
    RunStatus status = slots_take(card, BANDWIDTH_PROBE_BYTES, "probe", NULL, &slot);
    Bits words = BANDWIDTH_PROBE_BYTES / 16, held_cycles = 0;
    double *best = &card->testbed.peaks.read_bytes_per_s;
    for (int run = 0; run < 5 && slot && status == RUN_OK; run++) {
        float ms = 0;
        void *arguments[] = {&slot->address, &words, &held_cycles, &card->device_report};
        driver->cuEventRecord(card->started, card->stream);
        status = card_run_harness(card, HARNESS_READ_THROUGH, words + HARNESS_BLOCK, arguments);
        driver->cuEventRecord(card->ended, card->stream);
        if (status == RUN_OK)
            status = card_wait(card);
        if (driver->cuEventElapsedTime(&ms, card->started, card->ended) == CUDA_SUCCESS && ms > 0)
            *best = fmax(*best, BANDWIDTH_PROBE_BYTES * 1e3 / ms);
    }
    return status;
}

bool gpu_testbed_start(Testbed *testbed, Text harness_cubin, Error *error) {
    Card *card = card_of(&testbed->engine);
    if (load_harness(card, harness_cubin) == RUN_OK && measure_bandwidth(card) == RUN_OK)
        gpu_testbed_scrub(testbed);
    if (card->is_spent)
        *error = testbed->engine.error;
    return !card->is_spent;
}

bool gpu_testbed_is_spent(const Testbed *testbed) {
    return ((const Card *)testbed)->is_spent;
}

/* A failure leaves the card spent, which is all that the caller needs to know. The wiping goes on while the
 * next trial is read. */
void gpu_testbed_scrub(Testbed *testbed) {
    Card *card = card_of(&testbed->engine);
    bool rotates = card->candidates++ % CANDIDATES_FOR_EACH_KEPT_SEED == 0;
    if (rotates)
        random_secret(&testbed->kept_seed, sizeof testbed->kept_seed);
    if (slots_scrub(card, rotates) != RUN_OK || card_start_chores(card) != RUN_OK ||
        clear_report(card) != RUN_OK)
        return;
    CUresult result =
        card->driver->cuMemsetD32Async(card->flush_buffer, ~0U, card->flush_bytes / 4, card->stream);
    card_check(card, result, "poisoning");
}
