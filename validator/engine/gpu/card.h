/* What the GPU engine's files share. */
#pragma once

#include "kernels/harness/reports.h"
#include "validator/engine/gpu/gpu.h"

enum {
    MOST_SLOTS = 512,
    HARNESS_BLOCK = 256,
    STAGING_BYTES = 4096
};

/* One mapping, far from any other, so that a stray index faults. Its buffer ends as near to the mapping's end
 * as alignment allows, and all the rest is poison. A slot without a buffer is poison but for its stale bytes.
 */
typedef struct {
    uint64_t mapped_bytes; /* 0 when nothing is mapped. */
    uint64_t address;      /* Of its buffer; 0 when it has none. */
    uint64_t size;
    BufferName name;
    bool is_released;   /* During a timed call, whose work has yet to run. */
    InputRecipe recipe; /* Without elements unless it holds an input. */
    /* At its end: a released input, which the next one would mostly overwrite anyway. */
    uint64_t stale_bytes;
    size_t last_candidate; /* That had a buffer here. */
    uint64_t kept_key;     /* Not 0 while it holds a kept answer, and cannot be accessed. */
} Slot;

typedef enum {
    HARNESS_DO_CHORES,
    HARNESS_COMPARE_OUTPUT,
    HARNESS_POISON_SHARED,
    HARNESS_READ_THROUGH,
    HARNESS_MEASURE_RATES,
    HARNESS_KERNEL_COUNT,
} HarnessKernel;

/* A piece of a launcher's work, in the form that can be held back. */
typedef struct {
    enum {
        WORK_LAUNCH,
        WORK_WRITE,
        WORK_COPY,
        WORK_FILL
    } kind;
    CUfunction function;
    Launch launch;
    bool trusted;
    uint64_t to, from;
    Text bytes;
    uint32_t pattern;
    size_t width, count;
} Work;

typedef struct {
    Testbed testbed;
    const Driver *driver;
    CUdevice device;
    CUstream stream;
    CUevent started, ended;
    bool is_spent;
    double started_at_ms;

    CUdeviceptr slots_base;
    const struct Layout *layout;
    uint64_t granularity, mapped_bytes, most_mapped_bytes, most_kept_bytes;
    Slot slots[MOST_SLOTS];
    size_t candidates;

    Arena arena;
    CUfunction harness[HARNESS_KERNEL_COUNT];
    CUdeviceptr device_report, flush_buffer;
    HarnessReport *report;      /* The host's copy. */
    void *staging;              /* Pinned, so that a small read can be queued behind running work. */
    Chores chores;              /* Waiting to share a launch, which comes before any other work. */
    bool has_unread_inspection; /* Buffers were checked after `report` was fetched. */
    uint64_t flush_bytes;
    unsigned shared_bytes_per_block;

    CallSetup call;
    bool in_call;
    double call_waited_ms;
    const char *pending_kernel; /* The candidate's last launch since the stream was last idle, or NULL. */
    int pending_line;
    size_t work_since_wait;
    Arena call_arena;
    Work *held;
    size_t held_count, timed_stretches;
    bool is_in_stretch;   /* `started` has been recorded, and `ended` has not. */
    bool has_unread_time; /* Both have, and nothing has waited for `ended`. */

    Arena texture_arena;
    CUtexObject *textures;
    size_t texture_count;
} Card;

static inline Card *card_of(Engine *engine) {
    return (Card *)engine;
}

extern const EngineOps card_engine_ops;   /* operations.c */
extern const TestbedOps card_testbed_ops; /* calls.c */

/* stream.c: the one stream that all work goes through. */

/* Turns the driver's answer into a status. A fault is the candidate's only while one of its kernels is
 * pending. */
RunStatus card_check(Card *card, CUresult result, const char *doing);
RunStatus card_wait(Card *card);
/* Runs the work, or holds it back during a timed call. */
RunStatus card_submit(Card *card, const Work *work);
/* Starts what was held back, and ends the stretch that is being timed. */
RunStatus card_flush(Card *card);
/* Waits for that stretch alone, and adds its time to the call's. Work that was queued since may still run. */
RunStatus card_await_stretch(Card *card);
RunStatus card_add_chore(Card *card, const Chore *chore);
RunStatus card_start_chores(Card *card);
RunStatus card_run_harness(Card *card, HarnessKernel kernel, uint64_t threads, void **arguments);
/* Both follow all queued work, and wait for it. */
RunStatus card_read(Card *card, void *bytes, uint64_t from, size_t size);
RunStatus card_fetch_report(Card *card);
RunStatus card_clear_report(Card *card);

/* peaks.c: fills the testbed's `peaks`. */
RunStatus peaks_measure(Card *card);

/* textures.c */

RunStatus textures_create(Engine *engine, const Texture *texture, uint64_t *handle);
/* For when no work is left to run. */
void textures_destroy_all(Card *card);

/* slots.c: guarded buffers. */

bool slots_reserve(Card *card, Error *error);
uint64_t slots_reserved_bytes(const Card *card);
/* Gives NULL when there is no room. The buffer is poison, or else what `input` makes. */
RunStatus slots_take(Card *card, uint64_t size, const char *name, const InputRecipe *input, Slot **taken);
Slot *slots_find(Card *card, uint64_t address);
/* Checks its guards, and its input if it holds one, for the next report. */
RunStatus slots_inspect(Card *card, Slot *slot);
RunStatus slots_give_back(Card *card, Slot *slot);
RunStatus slots_keep(Card *card, Slot *slot, uint64_t key);
RunStatus slots_recall(Card *card, uint64_t key, uint64_t *address);
RunStatus slots_unmap_free(Card *card, size_t least_idle_candidates);
RunStatus slots_scrub(Card *card, bool drops_kept);
