/* Attempts at a response, until one needs no new real build; and what the last one showed. */
#include "validator/pytorch/trial.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/json.h"
#include "validator/verdict/costs.h"

enum {
    MOST_CARDS = 64,
    LIBRARY_CACHE_BYTES = 48 << 20,
    FIRST_ORDERS_MS = 180 * 1000, /* Building a model, and its first call, in which Triton compiles. */
};

/* Python workers that have run nothing. */
typedef struct {
    Errand reference, response;
    json_t *facts; /* NULL until both are ready. */
} Pair;

struct Lane {
    const Crew *crew;
    Cards *cards;
    char version[64];
    Memo *libraries;
    Pair spares[MOST_CARDS]; /* With their contexts made. Whoever has borrowed the card owns its pair. */
};

static void pair_end(Pair *pair) {
    errand_cancel(&pair->reference);
    errand_cancel(&pair->response);
    json_decref(pair->facts);
    *pair = (Pair){0};
}

static void pair_start(Pair *pair, const Crew *crew, unsigned variant) {
    pair_end(pair);
    errand_start(&pair->reference, crew, ROLE_PYTHON, variant,
                 (Message){.body = json_pack("{s:s}", "order", "be_reference")});
    errand_start(&pair->response, crew, ROLE_PYTHON, variant,
                 (Message){.body = json_pack("{s:s}", "order", "be_response")});
}

static bool pair_await(Pair *pair, Error *error) {
    SCOPED_ARENA(arena);
    Message reference = {0}, response = {0};
    bool is_ready = errand_receive(&pair->reference, &arena, &reference, NULL, error) &&
                    errand_receive(&pair->response, &arena, &response, NULL, error);
    json_decref(response.body);
    pair->facts = reference.body;
    if (!is_ready)
        pair_end(pair);
    return is_ready;
}

static bool probe(Lane *lane, Error *error) {
    Pair pair __attribute__((cleanup(pair_end))) = {0};
    pair_start(&pair, lane->crew, 0);
    if (!pair_await(&pair, error))
        return false;
    snprintf(lane->version, sizeof lane->version, "%s", json_get_string(pair.facts, "version", ""));
    if (!json_get_bool(pair.facts, "has_cuda", false))
        lane->cards = NULL;
    unsigned index;
    if (lane->cards == NULL || !cards_borrow(lane->cards, true, &index, error))
        return lane->cards == NULL;
    pair_start(&lane->spares[index % MOST_CARDS], lane->crew, index + 1);
    bool is_ready = pair_await(&lane->spares[index % MOST_CARDS], error);
    cards_hand_back(lane->cards, index, 0);
    return is_ready;
}

Lane *lane_new(const Crew *crew, Cards *cards, Error *error) {
    Lane *lane = memory_new(1, sizeof *lane);
    *lane = (Lane){.crew = crew, .cards = cards, .libraries = memo_new(LIBRARY_CACHE_BYTES)};
    if (probe(lane, error))
        return lane;
    lane_free(lane);
    return NULL;
}

void lane_free(Lane *lane) {
    if (lane == NULL)
        return;
    for (size_t i = 0; i < MOST_CARDS; i++)
        pair_end(&lane->spares[i]);
    memo_free(lane->libraries);
    free(lane);
}

const char *lane_version(const Lane *lane) {
    return lane->version;
}

bool lane_is_on_gpu(const Lane *lane) {
    return lane->cards != NULL;
}

/* Takes the ready pair, or else makes one. */
static void take_workers(LaneTrial *trial, Pair *pair, unsigned variant) {
    if (pair->facts == NULL || worker_has_ended(&pair->reference.worker) ||
        worker_has_ended(&pair->response.worker)) {
        pair_start(pair, trial->crew, variant);
        trial_proceed(trial, pair_await(pair, trial->error));
    }
    trial->reference = (Side){.errand = pair->reference, .allowed_ms = FIRST_ORDERS_MS};
    trial->response = (Side){.errand = pair->response, .allowed_ms = FIRST_ORDERS_MS};
    trial->facts = pair->facts;
    *pair = (Pair){0};
}

static void end_workers(LaneTrial *trial) {
    errand_cancel(&trial->reference.errand);
    errand_cancel(&trial->response.errand);
    errand_cancel(&trial->extensions);
}

static void conduct_on_cpu(LaneTrial *trial) {
    take_workers(trial, &(Pair){0}, 0);
    trial_set_up(trial);
    trial_check_cases(trial);
    trial_check_that_kernels_matter(trial);
    end_workers(trial);
}

/* The next pair makes its contexts during the checks, and is idle before anything is timed. */
static void conduct_on_card(Lane *lane, LaneTrial *trial, json_t *examination) {
    unsigned index;
    if (!trial_proceed(trial, cards_borrow(lane->cards, trial->order->urgent, &index, trial->error)))
        return;
    double start_ms = clock_ms();
    Pair *spare = &lane->spares[index % MOST_CARDS];
    take_workers(trial, spare, index + 1);
    pair_start(spare, lane->crew, index + 1);
    trial_set_up(trial);
    trial_check_cases(trial);
    pair_await(spare, &(Error){0});
    if (!trial_is_over(trial)) {
        double timing_start_ms = clock_ms();
        trial->findings->stage = STAGE_BENCHMARK;
        trial_benchmark(trial);
        trial->findings->stage = STAGE_COMPILE_EXECUTE;
        json_object_set_new(examination, "benchmark_ms", json_real(clock_ms() - timing_start_ms));
    }
    trial_check_that_kernels_matter(trial);
    end_workers(trial);
    cards_hand_back(lane->cards, index, clock_ms() - start_ms);
}

static bool run_builder(const Lane *lane, json_t *order, Message *built, Findings *findings, Error *error) {
    SCOPED_ERRAND(errand);
    errand_start(&errand, lane->crew, ROLE_PYTHON_BUILD, 0, (Message){.body = json_incref(order)});
    return errand_finish(&errand, findings->arena, built, findings, error);
}

/* It takes about a minute, so it holds no card, and equal requests share one build. */
static bool build_library(Lane *lane, const Target *target, Library *library, Findings *findings,
                          Error *error) {
    json_auto_t *order = json_pack("{s:s, s:O, s:[s, s]}", "order", "build", "request", library->request,
                                   "targets", target->name, cards_kind(lane->cards)->name);
    SCOPED_BUFFER(text);
    json_append(&text, order);
    Sha256 key = sha256_of(buffer_text(&text));
    Message built = {0};
    bool succeeded = true;
    if (memo_get_or_claim(lane->libraries, &key, findings->arena, &built)) {
        findings_add_json(findings, json_object_get(built.body, "findings"));
    } else {
        succeeded = run_builder(lane, order, &built, findings, error);
        memo_put(lane->libraries, &key, built.body ? &built : NULL);
    }
    json_decref(built.body);
    library->bytes = built.blobs[0];
    return succeeded;
}

/* The kernels are scored on their own work, since that of the whole model is partly PyTorch's. */
static json_t *work_of(const LaneTrial *trial) {
    Profile profile = {
        .target = trial->order->target, .launches = trial->launches, .kernels = trial->kernels};
    double flops = profile_counter(&profile, "flops") + profile_counter(&profile, "tensor_flops");
    return json_pack("{s:o, s:o, s:o}", "flops", json_rounded(flops, 0), "input_bytes",
                     json_rounded(trial->input_bytes, 0), "output_bytes",
                     json_rounded(trial->output_bytes, 0));
}

static json_t *coverage_of(const LaneTrial *trial) {
    json_int_t passed = 0, planned = (json_int_t)trial->planned_cases;
    for (size_t i = 0; i < json_array_size(trial->cases); i++)
        passed += json_get_bool(json_array_get(trial->cases, i), "passed", false);
    json_t *summary = json_sprintf(
        "%lld of %lld cases passed against the PyTorch reference, at its own sizes.", passed, planned);
    return json_pack("{s:I, s:I, s:i, s:n, s:o}", "cases", planned, "passed", passed, "sampled", 0,
                     "largest_sizes", "summary", summary);
}

static void write_examination(const Lane *lane, const LaneTrial *trial, json_t *examination) {
    json_object_set(examination, "kernels", trial->kernels);
    if (json_array_size(trial->cases) == 0 && json_array_size(trial->launches) == 0)
        return;
    cards_write_engine(lane->cards, trial->order->target, examination);
    json_object_set(examination, "cases", trial->cases);
    json_object_set(examination, "launches", trial->launches);
    json_object_set_new(examination, "work", work_of(trial));
    json_object_set_new(examination, "coverage", coverage_of(trial));
    json_object_set(examination, "benchmark", trial->benchmark);
}

static void trial_release(LaneTrial *trial) {
    json_t *owned[] = {trial->facts,   trial->requests, trial->cases,
                       trial->kernels, trial->launches, trial->benchmark};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        json_decref(owned[i]);
    buffer_free(&trial->ptx);
}

static void attempt(Lane *lane, LaneTrial *trial, json_t *examination) {
    trial->requests = json_array();
    trial->cases = json_array();
    trial->kernels = json_array();
    trial->launches = json_array();
    Lessons *lessons = trial->lessons;
    Library *newest = lessons->library_count > 0 ? &lessons->libraries[lessons->library_count - 1] : NULL;
    if (newest && newest->bytes.size == 0)
        trial_proceed(trial,
                      build_library(lane, trial->order->target, newest, trial->findings, trial->error));
    if (trial_is_over(trial))
        return;
    if (newest)
        findings_add(trial->findings, (Finding){"hazards_unchecked", SEVERITY_INFO, STAGE_COMPILE_EXECUTE,
                                                .message = "an extension needed a real build, so its kernels "
                                                           "were neither watched nor scored"});
    if (lane->cards)
        conduct_on_card(lane, trial, examination);
    else
        conduct_on_cpu(trial);
}

bool lane_examine(Lane *lane, const LaneOrder *order, json_t *examination, Text *ptx, Findings *findings,
                  Error *error) {
    Lessons lessons = {0};
    LaneTrial trial = {0};
    do {
        trial_release(&trial);
        findings->count = 0;
        trial = (LaneTrial){.crew = lane->crew,
                            .order = order,
                            .card = lane->cards ? cards_kind(lane->cards) : NULL,
                            .lessons = &lessons,
                            .arena = findings->arena,
                            .findings = findings,
                            .error = error,
                            .random = order->seed};
        attempt(lane, &trial, examination);
    } while (trial.must_restart && !trial.is_broken);
    write_examination(lane, &trial, examination);
    *ptx = arena_text(findings->arena, buffer_text(&trial.ptx));
    for (size_t i = 0; i < lessons.library_count; i++)
        json_decref(lessons.libraries[i].request);
    trial_release(&trial);
    return !trial.is_broken;
}
