#include "validator/engine/gpu/card.h"

#include <time.h>

#include "base/clock.h"

enum {
    SMALL_CALL_LIMIT_MS = 2000,
    LARGE_CALL_LIMIT_MS = 10000,
    HARNESS_LIMIT_MS = 60000,
    SPIN_MS = 2,
    LONGEST_COUNTED_POLL_MS = 5,
    /* Fewer than fill the driver's queue, which would block a launch with no deadline. */
    MOST_QUEUED_WORK = 400,
    HARNESS_BLOCKS_FOR_EACH_SM = 24, /* Whole waves, whether an SM holds four, six or eight. */
    HOLD_CYCLES = 48000,
    HOLD_CYCLES_FOR_EACH_WORK = 12000,
};

typedef struct {
    CUresult result;
    const char *code, *what, *hint;
} Fault;

static const Fault faults[] = {
    {CUDA_ERROR_ILLEGAL_ADDRESS, "out_of_bounds", "touched memory outside every buffer",
     "Check each index against its bound, and look for a product that overflows an int."},
    {CUDA_ERROR_INVALID_ADDRESS_SPACE, "out_of_bounds", "used an address of the wrong memory space",
     "Check the pointers that are given to atomics and to inline PTX."},
    {CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned", "made a misaligned access",
     "A vector access needs an address that is a multiple of its size."},
    {CUDA_ERROR_ASSERT, "kernel_trap", "failed an assertion", NULL},
    {CUDA_ERROR_LAUNCH_FAILED, "kernel_trap", "trapped", NULL},
    {CUDA_ERROR_ILLEGAL_INSTRUCTION, "kernel_trap", "ran an illegal instruction",
     "Check the masks of warp-level operations, and the operands of inline PTX."},
    {CUDA_ERROR_INVALID_PC, "kernel_trap", "jumped to an invalid address", NULL},
    {CUDA_ERROR_HARDWARE_STACK_ERROR, "kernel_trap", "overflowed its stack", NULL},
    {CUDA_ERROR_LAUNCH_TIMEOUT, "timeout", "ran until the display's watchdog ended it",
     "Look for a loop that never ends, or for work that is not spread over enough threads."},
};

RunStatus card_check(Card *card, CUresult result, const char *doing) {
    if (result == CUDA_SUCCESS)
        return RUN_OK;
    card->is_spent = true;
    Engine *engine = &card->testbed.engine;
    for (size_t i = 0; i < COUNT_OF(faults) && card->pending_kernel; i++) {
        if (faults[i].result != result)
            continue;
        findings_error(engine->findings, faults[i].code, card->pending_line, faults[i].hint,
                       "%s, or a kernel launched before it, %s on the GPU", card->pending_kernel,
                       faults[i].what);
        return RUN_STOPPED;
    }
    error_format(&engine->error, "%s on the GPU gave %s", doing, driver_error_name(card->driver, result));
    return RUN_BROKEN;
}

static RunStatus time_out(Card *card, double limit_ms) {
    card->is_spent = true;
    Engine *engine = &card->testbed.engine;
    if (card->pending_kernel == NULL) {
        error_format(&engine->error, "the GPU did not answer within %.0f s", limit_ms / 1000);
        return RUN_BROKEN;
    }
    findings_error(engine->findings, "timeout", card->pending_line,
                   "Look for a loop that never ends, or for work that is not spread over enough threads.",
                   "%s was still running after %.0f s", card->pending_kernel, limit_ms / 1000);
    return RUN_STOPPED;
}

static RunStatus read_time(Card *card) {
    float ms = 0;
    card->has_unread_time = false;
    CUresult result = card->driver->cuEventElapsedTime(&ms, card->started, card->ended);
    card->testbed.facts.ms += ms;
    return card_check(card, result, "timing");
}

/* Waits for the event, or else for the whole stream. It polls, because no blocking call of the driver takes a
 * deadline. Time in which this process was held up, by the scheduler or by another's use of the driver, is
 * not the kernel's. */
static RunStatus poll_until(Card *card, CUevent event) {
    const Driver *driver = card->driver;
    bool is_candidates = card->pending_kernel != NULL;
    double call_limit_ms = card->call.is_small ? SMALL_CALL_LIMIT_MS : LARGE_CALL_LIMIT_MS;
    double limit_ms = is_candidates ? call_limit_ms : HARNESS_LIMIT_MS;
    double polled_at_ms = clock_ms(), waited_ms = 0;
    double earlier_ms = is_candidates ? card->call_waited_ms : 0;
    CUresult result;
    while ((result = (event ? driver->cuEventQuery(event) : driver->cuStreamQuery(card->stream))) ==
           CUDA_ERROR_NOT_READY) {
        double now_ms = clock_ms();
        waited_ms += fmin(now_ms - polled_at_ms, LONGEST_COUNTED_POLL_MS);
        polled_at_ms = now_ms;
        if (earlier_ms + waited_ms > limit_ms)
            return time_out(card, limit_ms);
        if (waited_ms > SPIN_MS)
            nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
    }
    if (is_candidates)
        card->call_waited_ms += waited_ms;
    RunStatus status = card_check(card, result, "waiting");
    card->pending_kernel = NULL;
    card->work_since_wait = 0;
    return status == RUN_OK && card->has_unread_time ? read_time(card) : status;
}

RunStatus card_wait(Card *card) {
    RunStatus status = card_start_chores(card);
    return status == RUN_OK ? poll_until(card, NULL) : status;
}

RunStatus card_await_stretch(Card *card) {
    return card->has_unread_time ? poll_until(card, card->ended) : card_wait(card);
}

static CUresult start_launch(Card *card, const Work *work) {
    const Launch *launch = &work->launch;
    CUlaunchAttribute attributes[2] = {0};
    unsigned count = 0;
    if (launch->cooperative)
        attributes[count++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    if (launch->cluster[0])
        attributes[count++] = (CUlaunchAttribute){
            .id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
            .value.clusterDim = {launch->cluster[0], launch->cluster[1], launch->cluster[2]},
        };
    CUlaunchConfig config = {
        launch->grid[0],  launch->grid[1],      launch->grid[2], launch->block[0], launch->block[1],
        launch->block[2], launch->shared_bytes, card->stream,    attributes,       count,
    };
    /* One by one, since Hopper lays out a parameter that is aligned beyond 16 bytes otherwise than PTX does.
     */
    SCOPED_ARENA(arena);
    size_t parameter_count = launch->parameters.size ? launch->declaration->parameter_count : 0;
    void **parameters = ARENA_ARRAY(&arena, void *, parameter_count + 1);
    for (size_t i = 0; i < parameter_count; i++)
        parameters[i] = (char *)launch->parameters.data + ptx_parameter_offset(launch->declaration, i);
    return card->driver->cuLaunchKernelEx(&config, work->function, parameters, NULL);
}

static bool is_refusal(CUresult result) {
    return result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ||
           result == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE || result == CUDA_ERROR_INVALID_CLUSTER_SIZE ||
           result == CUDA_ERROR_OUT_OF_MEMORY || result == CUDA_ERROR_NOT_SUPPORTED;
}

static RunStatus run_launch(Card *card, const Work *work) {
    CUresult result = start_launch(card, work);
    if (work->trusted)
        return card_check(card, result, "launching the reference");
    const char *kernel = ptx_plain_name(&card->call_arena, work->launch.symbol);
    if (is_refusal(result)) {
        findings_unsupported(card->testbed.engine.findings, GAP_INSTRUCTION, work->launch.line, NULL,
                             "the target allows this launch of %s, but the card here refuses it (%s)", kernel,
                             driver_error_name(card->driver, result));
        return RUN_STOPPED;
    }
    if (result == CUDA_SUCCESS) {
        card->pending_kernel = kernel;
        card->pending_line = work->launch.line;
    }
    return card_check(card, result, "launching");
}

static CUresult start_transfer(Card *card, const Work *work) {
    const Driver *driver = card->driver;
    if (work->kind == WORK_WRITE)
        return driver->cuMemcpyHtoDAsync(work->to, work->bytes.data, work->bytes.size, card->stream);
    if (work->kind == WORK_COPY)
        return driver->cuMemcpyDtoDAsync(work->to, work->from, work->count, card->stream);
    if (work->width == 4)
        return driver->cuMemsetD32Async(work->to, work->pattern, work->count, card->stream);
    if (work->width == 2)
        return driver->cuMemsetD16Async(work->to, (unsigned short)work->pattern, work->count, card->stream);
    return driver->cuMemsetD8Async(work->to, (unsigned char)work->pattern, work->count, card->stream);
}

/* The driver stages a large write by blocking until the stream is idle, so that wait is made here. */
static bool could_block(const Card *card, const Work *work) {
    return card->work_since_wait >= MOST_QUEUED_WORK || work->bytes.size > 32768;
}

static RunStatus run_work(Card *card, const Work *work) {
    RunStatus status = could_block(card, work) ? card_wait(card) : card_start_chores(card);
    if (status == RUN_OK && card->in_call && !card->is_in_stretch) {
        status = card_check(card, card->driver->cuEventRecord(card->started, card->stream), "timing");
        card->is_in_stretch = true;
    }
    card->work_since_wait++;
    if (status != RUN_OK)
        return status;
    return work->kind == WORK_LAUNCH ? run_launch(card, work)
                                     : card_check(card, start_transfer(card, work), "copying");
}

RunStatus card_submit(Card *card, const Work *work) {
    if (!card->in_call || card->call.mode != CALL_TIMED)
        return run_work(card, work);
    Arena *arena = &card->call_arena;
    Work *held = ARENA_PUSH(arena, card->held, card->held_count);
    *held = *work;
    held->bytes = arena_text(arena, work->bytes);
    held->launch.parameters = arena_text(arena, work->launch.parameters);
    held->launch.symbol = arena_string(arena, text_of(work->launch.symbol));
    return RUN_OK;
}

/* Empties L2 before a call's first stretch, and keeps the card busy until the stretch is queued. */
static RunStatus prepare_stretch(Card *card) {
    Bits words = card->timed_stretches++ == 0 ? card->flush_bytes / 16 : 0;
    size_t queued = card->held_count < MOST_QUEUED_WORK ? card->held_count : MOST_QUEUED_WORK;
    Bits cycles = HOLD_CYCLES + HOLD_CYCLES_FOR_EACH_WORK * queued;
    void *arguments[] = {&card->flush_buffer, &words, &cycles, &card->device_report};
    RunStatus status = card_run_harness(card, HARNESS_READ_THROUGH, words + 2 * HARNESS_BLOCK, arguments);
    card->work_since_wait = 0;
    return status;
}

RunStatus card_flush(Card *card) {
    RunStatus status = card->held_count > 0 ? prepare_stretch(card) : RUN_OK;
    for (size_t i = 0; i < card->held_count && status == RUN_OK; i++)
        status = run_work(card, &card->held[i]);
    card->held_count = 0;
    if (status == RUN_OK && card->is_in_stretch) {
        status = card_check(card, card->driver->cuEventRecord(card->ended, card->stream), "timing");
        card->has_unread_time = true;
    }
    card->is_in_stretch = false;
    return status;
}

static RunStatus launch_harness(Card *card, HarnessKernel kernel, uint64_t threads, void **arguments) {
    RunStatus status = card->work_since_wait >= MOST_QUEUED_WORK ? poll_until(card, NULL) : RUN_OK;
    if (status != RUN_OK)
        return status;
    uint64_t most_blocks = HARNESS_BLOCKS_FOR_EACH_SM * (uint64_t)card->testbed.engine.sm_count;
    uint64_t blocks = threads > 0 ? (threads - 1) / HARNESS_BLOCK + 1 : 1;
    CUlaunchConfig config = {
        .gridDimX = (unsigned)(blocks < most_blocks ? blocks : most_blocks),
        .gridDimY = 1,
        .gridDimZ = 1,
        .blockDimX = HARNESS_BLOCK,
        .blockDimY = 1,
        .blockDimZ = 1,
        .sharedMemBytes = kernel == HARNESS_POISON_SHARED ? card->shared_bytes_per_block : 0,
        .hStream = card->stream,
    };
    card->work_since_wait += 2; /* Most are followed by a transfer. */
    CUresult result = card->driver->cuLaunchKernelEx(&config, card->harness[kernel], arguments, NULL);
    return card_check(card, result, "launching the harness");
}

RunStatus card_start_chores(Card *card) {
    if (card->chores.count == 0)
        return RUN_OK;
    Chores chores = card->chores;
    card->chores.count = 0;
    /* Several words for each thread, since it has some setting up to do. */
    const uint64_t bytes_for_each_thread = 32;
    uint64_t most_bytes = 0;
    for (const Chore *chore = chores.items; chore < chores.items + chores.count; chore++)
        most_bytes =
            larger(most_bytes, chore->bytes - chore->first - (chore->recipe.count ? 0 : chore->size));
    return launch_harness(card, HARNESS_DO_CHORES, most_bytes / bytes_for_each_thread,
                          (void *[]){&chores, &card->device_report});
}

RunStatus card_add_chore(Card *card, const Chore *chore) {
    Chores *chores = &card->chores;
    bool must_follow = chores->count == MOST_CHORES;
    for (int i = 0; i < chores->count; i++)
        must_follow |= chores->items[i].address == chore->address;
    RunStatus status = must_follow ? card_start_chores(card) : RUN_OK;
    chores->items[chores->count++] = *chore;
    return status;
}

RunStatus card_run_harness(Card *card, HarnessKernel kernel, uint64_t threads, void **arguments) {
    RunStatus status = card_start_chores(card);
    return status == RUN_OK ? launch_harness(card, kernel, threads, arguments) : status;
}

static RunStatus start_fetch(Card *card, void *bytes, uint64_t from, size_t size) {
    RunStatus status = card_start_chores(card);
    if (status != RUN_OK)
        return status;
    return card_check(card, card->driver->cuMemcpyDtoHAsync(bytes, from, size, card->stream), "reading");
}

RunStatus card_fetch_report(Card *card) {
    card->has_unread_inspection = false;
    RunStatus status = start_fetch(card, card->report, card->device_report, sizeof(HarnessReport));
    return status == RUN_OK ? card_wait(card) : status;
}

RunStatus card_clear_report(Card *card) {
    *card->report = (HarnessReport){0};
    CUresult result =
        card->driver->cuMemsetD8Async(card->device_report, 0, sizeof(HarnessReport), card->stream);
    return card_check(card, result, "clearing the harness's report");
}

/* A copy to pageable memory blocks with no deadline, so the stream must be idle by then. A report that is due
 * shares the wait. */
RunStatus card_read(Card *card, void *bytes, uint64_t from, size_t size) {
    bool is_staged = size <= STAGING_BYTES;
    RunStatus status = is_staged ? RUN_OK : card_wait(card);
    if (status == RUN_OK)
        status = start_fetch(card, is_staged ? card->staging : bytes, from, size);
    if (status == RUN_OK)
        status = card->has_unread_inspection ? card_fetch_report(card) : card_wait(card);
    if (status == RUN_OK && is_staged)
        memcpy(bytes, card->staging, size);
    return status;
}
