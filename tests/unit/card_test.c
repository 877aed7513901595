/* The GPU engine on machines that differ: tests/idle_driver, with some of its answers replaced. */
#include <string.h>
#include <unistd.h>

#include "base/json.h"
#include "tests/idle_driver/idle_driver.h"
#include "tests/support/testing.h"
#include "validator/engine/gpu/card.h"
#include "validator/engine/gpu/inventory.h"

#define GIB (1ULL << 30)

typedef struct {
    int sm_count, clock_mhz;
    bool is_integrated;
    uint64_t memory_bytes, free_addresses;
    int stack_bytes;
    MeasuredRates rates;
    CUresult stream_state;
    unsigned wait_microseconds; /* For all work, as when another process has the card. */
    int refused_allocations;
} Machine;

static const Machine rtx_5090 = {170,      2407,       false,
                                 32 * GIB, 1ULL << 48, .rates = {{0, 255, 510, 1020, 2040, 2040, 4080}}};
static const Machine rtx_pro_6000 = {188,      2617,       false,
                                     96 * GIB, 1ULL << 48, .rates = {{0, 512, 1024, 1024, 2048, 2048, 4096}}};

static Machine machine;

static CUresult get_attribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    const int answers[CU_DEVICE_ATTRIBUTE_MAX] = {
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = 12,
        [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = machine.sm_count,
        [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR] = 1536,
        [CU_DEVICE_ATTRIBUTE_CLOCK_RATE] = 1000 * machine.clock_mhz,
        [CU_DEVICE_ATTRIBUTE_INTEGRATED] = machine.is_integrated,
    };
    *value = answers[attribute];
    return device == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

static CUresult get_memory(size_t *bytes, CUdevice device) {
    (void)device;
    *bytes = machine.memory_bytes;
    return CUDA_SUCCESS;
}

static CUresult reserve(CUdeviceptr *start, size_t bytes, size_t alignment, CUdeviceptr hint,
                        unsigned long long flags) {
    if (bytes > machine.free_addresses || alignment || hint || flags)
        return CUDA_ERROR_OUT_OF_MEMORY;
    machine.free_addresses -= bytes;
    *start = GIB;
    return CUDA_SUCCESS;
}

static CUresult fetch(void *to, CUdeviceptr from, size_t size, CUstream stream) {
    (void)from;
    (void)stream;
    if (size == sizeof(HarnessReport))
        *(HarnessReport *)to = (HarnessReport){.rates = machine.rates};
    return CUDA_SUCCESS;
}

static CUresult get_function_attribute(int *value, CUfunction_attribute attribute, CUfunction function) {
    (void)function;
    *value = attribute == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES ? machine.stack_bytes : 0;
    return CUDA_SUCCESS;
}

static CUresult query_stream(CUstream stream) {
    (void)stream;
    if (machine.wait_microseconds)
        usleep(machine.wait_microseconds);
    return machine.stream_state;
}

static CUresult create_memory(CUmemGenericAllocationHandle *handle, size_t bytes,
                              const CUmemAllocationProp *kind, unsigned long long flags) {
    (void)kind;
    *handle = bytes + flags;
    return machine.refused_allocations-- > 0 ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

typedef struct {
    Arena arena;
    Driver driver;
    Findings findings;
    Testbed *testbed;
    Engine *engine;
} Rig;

static void rig_start(Rig *rig, Machine chosen) {
    Error error;
    machine = chosen;
    *rig = (Rig){.findings.arena = &rig->arena};
    assert_int_equal(card_status(), CUDA_SUCCESS);
    assert_true(driver_load(&rig->driver, &error));
    rig->driver.cuDeviceGetAttribute = get_attribute;
    rig->driver.cuDeviceTotalMem = get_memory;
    rig->driver.cuMemAddressReserve = reserve;
    rig->driver.cuMemcpyDtoHAsync = fetch;
    rig->driver.cuFuncGetAttribute = get_function_attribute;
    rig->driver.cuStreamQuery = query_stream;
    rig->driver.cuMemCreate = create_memory;
    rig->testbed = gpu_testbed_new(&rig->driver, 0, &error);
    assert_non_null(rig->testbed);
    rig->engine = &rig->testbed->engine;
    rig->engine->findings = &rig->findings;
    assert_true(gpu_testbed_start(rig->testbed, text_of(""), NULL, &error));
}

/* In a worker, the card lasts as long as the process. */
static void rig_end(Rig *rig) {
    Card *card = card_of(rig->engine);
    arena_free(&card->call_arena);
    arena_free(&card->arena);
    free(card->report);
    free(card->staging);
    free(card);
    arena_free(&rig->arena);
}

static uint64_t allocate(Rig *rig, uint64_t size) {
    uint64_t address = 0;
    assert_int_equal(rig->engine->ops->allocate(rig->engine, size, "buffer", &address), RUN_OK);
    return address;
}

static RunStatus launch(Rig *rig) {
    EngineModule *module = NULL;
    assert_int_equal(rig->engine->ops->load(rig->engine, &(KernelImage){0}, &module), RUN_OK);
    RunStatus status = rig->engine->ops->launch(rig->engine, module, &(Launch){.symbol = "kernel"});
    free(module);
    return status;
}

static double peak_tflops(Machine chosen, const char *type) {
    Rig rig;
    rig_start(&rig, chosen);
    json_auto_t *traits = gpu_testbed_describe(rig.testbed);
    rig_end(&rig);
    return json_get_double(json_object_get(traits, "peak_tflops"), type, 0);
}

static void peaks_go_by_card_and_type(void **state) {
    (void)state;
    assert_float_equal(peak_tflops(rtx_5090, "f32"), 104.8, 0.5);
    assert_float_equal(peak_tflops(rtx_5090, "f16"), 209.5, 0.5);
    assert_float_equal(peak_tflops(rtx_5090, "f16_sums"), 417.4, 0.5);
    assert_float_equal(peak_tflops(rtx_5090, "fp4"), 1676, 0.5);
    assert_float_equal(peak_tflops(rtx_pro_6000, "f16"), 503.8, 0.5);
    assert_float_equal(peak_tflops(rtx_pro_6000, "fp8"), 1008, 1);
}

static void wsl2_keeps_addresses_for_the_driver_and_holds_the_largest_buffers(void **state) {
    (void)state;
    Rig rig;
    Machine wsl2 = rtx_5090;
    wsl2.free_addresses = 1024 * GIB;
    rig_start(&rig, wsl2);
    assert_true(machine.free_addresses >= 512 * GIB);
    const uint64_t sizes[] = {1, GIB / 4, GIB / 4 + 1, 4 * GIB, 1000, 2 * GIB};
    uint64_t addresses[COUNT_OF(sizes)];
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        addresses[i] = allocate(&rig, sizes[i]);
        assert_in_range(addresses[i], GIB, GIB + slots_reserved_bytes(card_of(rig.engine)) - sizes[i]);
        for (size_t j = 0; j < i; j++)
            assert_true(addresses[i] > addresses[j] + sizes[j] + GIB / 8 ||
                        addresses[j] > addresses[i] + sizes[i] + GIB / 8);
        assert_int_equal(slots_find(card_of(rig.engine), addresses[i])->size, sizes[i]);
    }
    rig_end(&rig);
}

/* No machine that runs this has as much memory as the card claims, or as these stacks would take. */
static void a_card_with_the_hosts_memory_keeps_within_what_is_free(void **state) {
    (void)state;
    for (int is_integrated = 0; is_integrated < 2; is_integrated++) {
        Rig rig;
        Error error;
        rig_start(&rig, (Machine){48000, 2418, false, 1ULL << 50, 1ULL << 48, .stack_bytes = 500000});
        machine.is_integrated = is_integrated;
        json_auto_t *found = driver_describe(&rig.driver, &error);
        int64_t offered =
            json_get_integer(json_array_get(json_object_get(found, "cards"), 0), "memory_bytes", 0);
        assert_int_equal(offered < 1LL << 50, is_integrated);
        assert_int_equal(launch(&rig), is_integrated ? RUN_STOPPED : RUN_OK);
        assert_null(findings_first_error(&rig.findings));
        rig_end(&rig);
    }
}

static void a_watchdog_is_the_timeout_of_the_candidate_that_was_running(void **state) {
    (void)state;
    for (int has_launched = 0; has_launched < 2; has_launched++) {
        Rig rig;
        rig_start(&rig, rtx_5090);
        assert_int_equal(has_launched ? launch(&rig) : RUN_OK, RUN_OK);
        machine.stream_state = CUDA_ERROR_LAUNCH_TIMEOUT;
        assert_int_equal(rig.testbed->ops->wait(rig.testbed), has_launched ? RUN_STOPPED : RUN_BROKEN);
        assert_int_equal(findings_find(&rig.findings, "timeout") != NULL, has_launched);
        assert_true(gpu_testbed_is_spent(rig.testbed));
        rig_end(&rig);
    }
}

static void a_card_that_works_for_another_process_is_crowded(void **state) {
    (void)state;
    Rig rig;
    rig_start(&rig, rtx_5090);
    assert_int_equal(rig.testbed->ops->listen(rig.testbed), RUN_OK);
    assert_false(rig.testbed->was_crowded);
    machine.wait_microseconds = 2000;
    assert_int_equal(rig.testbed->ops->listen(rig.testbed), RUN_OK);
    assert_true(rig.testbed->was_crowded);
    rig_end(&rig);
}

static void only_a_new_worker_waits_for_memory(void **state) {
    (void)state;
    for (int is_new = 0; is_new < 2; is_new++) {
        Rig rig;
        rig_start(&rig, rtx_5090);
        card_of(rig.engine)->started_at_ms = is_new ? INFINITY : -INFINITY;
        machine.refused_allocations = 3;
        assert_int_equal(allocate(&rig, GIB) != 0, is_new);
        assert_int_equal(rig.testbed->was_crowded, !is_new);
        rig_end(&rig);
    }
}

static void a_later_worker_takes_the_peaks_of_the_first(void **state) {
    (void)state;
    Rig rig;
    rig_start(&rig, rtx_5090);
    assert_true(gpu_testbed_start(rig.testbed, text_of(""), &(Peaks){.clock_mhz = 7}, &(Error){0}));
    assert_float_equal(rig.testbed->peaks.clock_mhz, 7, 0);
    rig_end(&rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(peaks_go_by_card_and_type),
        cmocka_unit_test(wsl2_keeps_addresses_for_the_driver_and_holds_the_largest_buffers),
        cmocka_unit_test(a_card_with_the_hosts_memory_keeps_within_what_is_free),
        cmocka_unit_test(a_watchdog_is_the_timeout_of_the_candidate_that_was_running),
        cmocka_unit_test(a_card_that_works_for_another_process_is_crowded),
        cmocka_unit_test(only_a_new_worker_waits_for_memory),
        cmocka_unit_test(a_later_worker_takes_the_peaks_of_the_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
