/* A card's life: its context, and the wiping between candidates. */
#include "validator/engine/gpu/card.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/random.h"

enum {
    CANDIDATES_FOR_EACH_KEPT_SEED = 256,
    MOST_IDLE_BYTES = 256 << 20,
};

static const char *const harness_names[HARNESS_KERNEL_COUNT] = {
    "do_chores", "compare_output", "poison_shared", "read_through", "measure_rates",
};

static CUresult open_context(Card *card, int index) {
    const Driver *driver = card->driver;
    CUcontext context = NULL;
    /* One stream needs one queue, and the usual eight make a context nearly three times as slow to replace.
     */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", true);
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

bool gpu_testbed_start(Testbed *testbed, Text harness_cubin, const Peaks *known, Error *error) {
    Card *card = card_of(&testbed->engine);
    card->started_at_ms = clock_ms();
    testbed->harness = arena_text(&card->arena, harness_cubin);
    testbed->peaks = known ? *known : (Peaks){0};
    if (load_harness(card, harness_cubin) == RUN_OK && (known || peaks_measure(card) == RUN_OK))
        gpu_testbed_scrub(testbed);
    if (card->is_spent)
        *error = testbed->engine.error;
    return !card->is_spent;
}

static json_t *describe_rates(const double flops[ARITHMETIC_COUNT]) {
    json_t *rates = json_object();
    for (Arithmetic each = 0; each < ARITHMETIC_COUNT; each++)
        if (flops[each] > 0)
            json_object_set_new(rates, arithmetic_names[each], json_rounded(flops[each] / 1e12, 1));
    return rates;
}

json_t *gpu_testbed_describe(const Testbed *testbed) {
    const Card *card = (const Card *)testbed;
    const Peaks *peaks = &testbed->peaks;
    return json_pack(
        "{s:o, s:o, s:o, s:I, s:b, s:b}", "gb_per_s", json_rounded(peaks->read_bytes_per_s / 1e9, 0),
        "peak_tflops", describe_rates(peaks->flops), "measured_tflops", describe_rates(peaks->measured_flops),
        "address_bytes", (json_int_t)slots_reserved_bytes(card), "shares_host_memory",
        driver_attribute(card->driver, card->device, CU_DEVICE_ATTRIBUTE_INTEGRATED), "has_watchdog",
        driver_attribute(card->driver, card->device, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT));
}

bool gpu_testbed_is_spent(const Testbed *testbed) {
    return ((const Card *)testbed)->is_spent;
}

void gpu_testbed_shrink(Testbed *testbed) {
    Card *card = card_of(&testbed->engine);
    if (!card->is_spent && card->mapped_bytes > MOST_IDLE_BYTES)
        slots_unmap_free(card, 0);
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
