/* A card's life: its context, its measured peaks, and the wiping between candidates. */
#include "validator/engine/gpu/card.h"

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
    card->testbed = (Testbed){.engine = {.ops = &card_engine_ops}, .ops = &card_testbed_ops, .is_gpu = true};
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
    bool rotates = card->candidates++ == 0 || testbed->kept_seed_uses >= CANDIDATES_FOR_EACH_KEPT_SEED;
    if (rotates) {
        random_secret(&testbed->kept_seed, sizeof testbed->kept_seed);
        testbed->kept_seed_uses = 0;
    }
    if (slots_scrub(card, rotates) != RUN_OK || card_start_chores(card) != RUN_OK ||
        card_clear_report(card) != RUN_OK)
        return;
    CUresult result =
        card->driver->cuMemsetD32Async(card->flush_buffer, ~0U, card->flush_bytes / 4, card->stream);
    card_check(card, result, "poisoning");
}
