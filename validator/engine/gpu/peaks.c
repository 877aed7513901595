/* How fast this very card can read and compute. Cards of one architecture differ by a factor of two for each
 * SM and cycle, so it is measured. */
#include "validator/engine/gpu/card.h"

#include <stddef.h>

#include "validator/task/target.h"

enum {
    BANDWIDTH_PROBE_BYTES = 512 << 20,
    PROBE_RUNS = 5, /* The best counts, since another process may have the card for a while. */
};

/* A read of a buffer far larger than L2. */
static RunStatus measure_bandwidth(Card *card) {
    const Driver *driver = card->driver;
    Slot *slot = NULL;
    RunStatus status = slots_take(card, BANDWIDTH_PROBE_BYTES, "probe", NULL, &slot);
    Bits words = BANDWIDTH_PROBE_BYTES / 16, held_cycles = 0;
    double *best = &card->testbed.peaks.read_bytes_per_s;
    for (int run = 0; run < PROBE_RUNS && slot && status == RUN_OK; run++) {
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
    if (status != RUN_OK || slot)
        return status;
    error_format(&card->testbed.engine.error, "the card has less than %d MiB free",
                 BANDWIDTH_PROBE_BYTES >> 20);
    card->is_spent = true;
    return RUN_BROKEN;
}

/* Leaves them in the card's report. */
static RunStatus measure_rates(Card *card) {
    CUdeviceptr rates = card->device_report + offsetof(HarnessReport, rates);
    unsigned zero = 0;
    RunStatus status = card_clear_report(card);
    for (int run = 0; run < PROBE_RUNS && status == RUN_OK; run++)
        status = card_run_harness(card, HARNESS_MEASURE_RATES, HARNESS_BLOCK, (void *[]){&rates, &zero});
    return status == RUN_OK ? card_fetch_report(card) : status;
}

/* What the architecture's typical card is rated at, for each SM and cycle. No card of it is slower. */
static double rated_flops_per_cycle(const Target *kind, Arithmetic arithmetic) {
    const double tflops[ARITHMETIC_COUNT] = {
        [ARITHMETIC_F32] = kind->f32_tflops,
        [ARITHMETIC_TF32] = kind->f16_tensor_tflops / 2,
        [ARITHMETIC_F16] = kind->f16_tensor_tflops,
        [ARITHMETIC_F16_SUMS] = kind->f16_tensor_tflops,
        [ARITHMETIC_FP8] = fmax(kind->fp8_tensor_tflops, kind->f16_tensor_tflops),
        [ARITHMETIC_INT8] = fmax(kind->fp8_tensor_tflops, kind->f16_tensor_tflops),
        [ARITHMETIC_FP4] =
            fmax(fmax(kind->fp4_tensor_tflops, kind->fp8_tensor_tflops), kind->f16_tensor_tflops),
    };
    return 1e6 * tflops[arithmetic] / kind->sm_count / kind->clock_mhz;
}

/* The rating counts where it is higher, since only wgmma and tcgen05 reach the full rate of their cards. */
RunStatus peaks_measure(Card *card) {
    const Driver *driver = card->driver;
    RunStatus status = measure_bandwidth(card);
    if (status == RUN_OK)
        status = measure_rates(card);
    const Target *kind =
        target_of_card(driver_attribute(driver, card->device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                       driver_attribute(driver, card->device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
    Peaks *peaks = &card->testbed.peaks;
    peaks->clock_mhz = driver_attribute(driver, card->device, CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1e3;
    double cycles_per_s = 1e6 * peaks->clock_mhz * card->testbed.engine.sm_count;
    for (Arithmetic each = 0; each < ARITHMETIC_COUNT; each++) {
        peaks->measured_flops[each] = cycles_per_s * card->report->rates.flops_per_cycle[each];
        peaks->flops[each] =
            fmax(peaks->measured_flops[each], cycles_per_s * rated_flops_per_cycle(kind, each));
    }
    return status;
}
