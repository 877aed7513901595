/* Runs the probes on the first card, through the driver's own PTX compiler. */
#include "tests/differential/answers.h"

#include "validator/engine/gpu/driver.h"

enum {
    BATCH = 128, /* Kernels in a module. */
    BUFFER_BYTES = PROBE_MOST_SLOTS * PROBE_MOST_CASES * sizeof(uint64_t),
};

typedef struct {
    Driver driver;
    const char *target;
    CUdeviceptr operands, results;
    Arena *arena;
    const Probes *probes;
    Answers *answers;
} Card;

static bool open_card(Card *card, Error *error) {
    const Driver *driver = &card->driver;
    CUdevice device;
    CUcontext context;
    char name[128];
    if (!driver_load(&card->driver, error))
        return false;
    if (driver->cuInit(0) || driver->cuDeviceGet(&device, 0) ||
        driver->cuDeviceGetName(name, sizeof name, device) ||
        driver->cuDevicePrimaryCtxRetain(&context, device) || driver->cuCtxSetCurrent(context) ||
        driver->cuMemAlloc(&card->operands, BUFFER_BYTES) || driver->cuMemAlloc(&card->results, BUFFER_BYTES))
        return error_set(error, "the driver has no card to give");
    int major = driver_attribute(driver, device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    int minor = driver_attribute(driver, device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    if (major < 9)
        return error_set(error, "the probes need compute capability 9.0, and %s has %d.%d", name, major,
                         minor);
    card->target = arena_format(card->arena, "sm_%d%da", major, minor);
    card->answers->card = arena_format(card->arena, "%s (%s)", name, card->target);
    return true;
}

/* A copy to pageable memory returns when it is done, and so waits for the kernel. */
static CUresult run_probe(Card *card, CUmodule module, size_t position, size_t index) {
    SCOPED_ARENA(scratch);
    const Driver *driver = &card->driver;
    const Probe *probe = card->probes->items[index];
    size_t operand_bytes = probe->input_count * probe->cases * sizeof(uint64_t);
    size_t result_bytes = probe_result_count(probe) * sizeof(uint64_t);
    uint64_t *results = ARENA_ARRAY(card->arena, uint64_t, probe_result_count(probe));
    CUlaunchConfig shape = {
        (unsigned)(probe->cases / WARP_LANES), 1, 1, WARP_LANES, 1, 1, .sharedMemBytes = 0};
    void *arguments[] = {&card->operands, &card->results};
    CUfunction kernel;
    CUresult status =
        driver->cuModuleGetFunction(&kernel, module, arena_format(&scratch, "probe%zu", position));
    if (status == CUDA_SUCCESS)
        status =
            driver->cuMemcpyHtoDAsync(card->operands, probe_operands(&scratch, probe), operand_bytes, NULL);
    if (status == CUDA_SUCCESS)
        status = driver->cuMemsetD8Async(card->results, 0, result_bytes, NULL);
    if (status == CUDA_SUCCESS)
        status = driver->cuLaunchKernelEx(&shape, kernel, arguments, NULL);
    if (status == CUDA_SUCCESS)
        status = driver->cuMemcpyDtoHAsync(results, card->results, result_bytes, NULL);
    if (status == CUDA_SUCCESS)
        card->answers->results[index] = results;
    return status;
}

static void report(const Card *card, size_t index, CUresult status) {
    if (status != CUDA_SUCCESS)
        printf("%s: %s\n", card->probes->items[index]->name, driver_error_name(&card->driver, status));
}

/* A module that does not compile is halved until the probe at fault is alone. */
static void run_batch(Card *card, const size_t *indices, size_t count) {
    SCOPED_ARENA(scratch);
    Probe *chosen[BATCH] = {0};
    for (size_t i = 0; i < count; i++)
        chosen[i] = card->probes->items[indices[i]];
    Text text = probes_module(&scratch, card->probes, chosen, count, card->target);
    CUmodule module;
    CUresult status = card->driver.cuModuleLoadData(&module, text.data);
    if (status == CUDA_SUCCESS) {
        for (size_t i = 0; i < count; i++)
            report(card, indices[i], run_probe(card, module, i, indices[i]));
        card->driver.cuModuleUnload(module);
    } else if (count == 1) {
        report(card, indices[0], status);
    } else {
        run_batch(card, indices, count / 2);
        run_batch(card, indices + count / 2, count - count / 2);
    }
}

bool answers_from_card(Arena *arena, const Probes *probes, Answers *answers, Error *error) {
    Card card = {.arena = arena, .probes = probes, .answers = answers};
    answers->results = ARENA_ARRAY(arena, uint64_t *, probes->count);
    if (!open_card(&card, error))
        return false;
    size_t indices[BATCH], count = 0;
    for (size_t i = 0; i < probes->count; i++) {
        if (probes->items[i]->target == NULL || text_starts_with(text_of(card.target), "sm_12"))
            indices[count++] = i;
        if (count == BATCH || (count > 0 && i + 1 == probes->count)) {
            run_batch(&card, indices, count);
            count = 0;
        }
    }
    return true;
}
