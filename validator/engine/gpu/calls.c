/* What the judge asks of the card around each call. */
#include "validator/engine/gpu/card.h"

#include <stddef.h>

#include "base/clock.h"
#include "validator/engine/gpu/window.h"

enum {
    MOST_ECHOES = 64 /* Workers that start or end hold the card up too, but not for so long. */
};

/* A card that is at work for another process gives it a slice of a millisecond or more before each launch. */
#define QUICK_ECHO_MS 0.5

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
    card->timed_stretches = setup->continues;
    testbed->facts = (CallFacts){.share_run = 1};
    return poison_shared_memory(card);
}

static RunStatus gpu_check_damage(Testbed *testbed) {
    Card *card = card_of(&testbed->engine);
    RunStatus status = card->has_unread_inspection && !card->is_spent ? card_fetch_report(card) : RUN_OK;
    if (status != RUN_OK || card->is_spent)
        return status;
    Findings *findings = testbed->engine.findings;
    const HarnessReport *report = card->report;
    if (report->held_nanoseconds > 0)
        testbed->facts.clock_mhz = 1e3 * (double)report->held_cycles / (double)report->held_nanoseconds;
    const Damage *to_input = &report->to_input, *to_guard = &report->to_guard;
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
    status = card_clear_report(card);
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
        status = card_fetch_report(card);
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

static RunStatus gpu_wait(Testbed *testbed) {
    return card_wait(card_of(&testbed->engine));
}

static RunStatus gpu_listen(Testbed *testbed) {
    Card *card = card_of(&testbed->engine);
    RunStatus status = card_wait(card);
    for (int echo = 0; echo < MOST_ECHOES && status == RUN_OK && !testbed->was_crowded; echo++) {
        double start_ms = clock_ms();
        status = poison_shared_memory(card);
        if (status == RUN_OK)
            status = card_wait(card);
        if (clock_ms() - start_ms < QUICK_ECHO_MS)
            return status;
    }
    testbed->was_crowded = true;
    return status;
}

/* New memory may hold what this process had there for an earlier candidate. */
static RunStatus gpu_open_window(Testbed *testbed, size_t bytes, uint64_t *address, int *descriptor) {
    Card *card = card_of(&testbed->engine);
    CUdeviceptr made = 0;
    *address = window_make(card->driver, card->device, bytes, &made, descriptor) == CUDA_SUCCESS ? made : 0;
    if (*address == 0)
        return RUN_OK;
    RunStatus status =
        card_check(card, card->driver->cuMemsetD8Async(made, 0, bytes, card->stream), "wiping");
    return status == RUN_OK ? card_wait(card) : status;
}

static void gpu_close_window(Testbed *testbed, uint64_t address, size_t bytes) {
    Card *card = card_of(&testbed->engine);
    if (!card->is_spent && card_wait(card) == RUN_OK)
        window_close(card->driver, address, bytes);
}

const TestbedOps card_testbed_ops = {
    .make_input = gpu_make_input,
    .reuse_output = gpu_reuse_output,
    .begin_call = gpu_begin_call,
    .end_call = gpu_end_call,
    .compare = gpu_compare,
    .check_damage = gpu_check_damage,
    .keep = gpu_keep,
    .recall = gpu_recall,
    .wait = gpu_wait,
    .listen = gpu_listen,
    .open_window = gpu_open_window,
    .close_window = gpu_close_window,
};
