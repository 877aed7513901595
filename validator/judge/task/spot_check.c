/* Comparing a large output on the CPU engine, where the reference cannot afford all of it.
 *
 * The judge chooses chunks in secret, among those that the candidate has finished, and tells the reference.
 * A reference computes at least those. Whatever it stored in them is compared as usual. */
#include <stdlib.h>

#include "base/random.h"
#include "kernels/include/kassay_wanted.h"
#include "validator/judge/task/task_problem.h"

enum {
    CHUNK = KASSAY_WANTED_CHUNK,
    MOST_CHUNKS_IN_FULL = 8448, /* A little over 2^21 elements. */
    MOST_CHUNKS = 2048,         /* Of a larger output. */
    LEAST_CHUNKS = 24,
};

/* What the reference may spend on the chunks. */
#define REFERENCE_FLOPS 2e7
/* Blocks of an even grid finish their share of the output. Under this part of it, others must do more. */
#define LEAST_EXPLAINED 0.8

typedef struct {
    TaskProblem *own;
    Call *call;
    const char *name;
    uint64_t address;
    uint64_t before; /* What an output that is updated in place started as, or 0. */
    OutputShape shape;
    Bits chunk_count;
    bool is_partial;       /* Only some of the candidate's blocks ran. */
    bool is_sole_writer;   /* One launch, and nothing else, has written to it. */
    unsigned char *wanted; /* For each chunk. */
    Bits finished;         /* Elements, of a partial run. */
    bool has_last;         /* Whether the output's last element is among them. */
    bool has_unwritten;    /* After a whole run: whether a chunk looks unwritten, and the first that does. */
    Bits unwritten;
} Spots;

typedef struct {
    Bits first, count;
    Bits elements[CHUNK]; /* Room for any type. */
} Chunk;

/* What is still as it started may belong to a block that did not run. */
static RunStatus poison_unchanged(const Spots *spots, Chunk *chunk) {
    Engine *engine = spots->call->engine;
    Bits width = (Bits)bytes_of_element(spots->shape.type);
    char before[sizeof chunk->elements], *now = (char *)chunk->elements;
    RunStatus status =
        engine->ops->read(engine, before, spots->before + chunk->first * width, chunk->count * width);
    for (Bits at = 0; at < chunk->count * width && status == RUN_OK; at += width)
        if (memcmp(now + at, before + at, width) == 0)
            memset(now + at, SIMT_POISON, width);
    return status;
}

static RunStatus read_chunk(const Spots *spots, Bits number, Chunk *chunk) {
    Engine *engine = spots->call->engine;
    Bits width = (Bits)bytes_of_element(spots->shape.type);
    chunk->first = number * CHUNK;
    chunk->count = spots->shape.count - chunk->first < CHUNK ? spots->shape.count - chunk->first : CHUNK;
    RunStatus status = engine->ops->read(engine, chunk->elements, spots->address + chunk->first * width,
                                         chunk->count * width);
    return status == RUN_OK && spots->is_partial && spots->before ? poison_unchanged(spots, chunk) : status;
}

/* After a partial run, the other elements are poison, or were computed from it, or were cleared. */
static bool is_finished(const Spots *spots, Bits bits) {
    double value = decode_element(spots->shape.type, bits);
    return bits != element_mask(spots->shape.type) && !isnan(value) && (value != 0 || spots->is_sole_writer);
}

static bool has_poison(const Spots *spots, const Chunk *chunk) {
    if (spots->shape.type == ELEMENT_F32) {
        unsigned any = 0;
        for (Bits i = 0; i < chunk->count; i++)
            any |= load_element(ELEMENT_F32, chunk->elements, i) == element_mask(ELEMENT_F32);
        return any;
    }
    for (Bits i = 0; i < chunk->count; i++)
        if (load_element(spots->shape.type, chunk->elements, i) == element_mask(spots->shape.type))
            return true;
    return false;
}

/* Notes the finished elements of a chunk, and says whether it has any. */
static bool count_finished(Spots *spots, const Chunk *chunk) {
    Bits before = spots->finished;
    for (Bits i = 0; i < chunk->count; i++) {
        if (!is_finished(spots, load_element(spots->shape.type, chunk->elements, i)))
            continue;
        spots->finished++;
        spots->has_last = chunk->first + i + 1 == spots->shape.count;
    }
    return spots->finished > before;
}

static bool is_untouched(const Spots *spots, Bits number) {
    Testbed *testbed = spots->own->testbed;
    Bits bytes = CHUNK * (Bits)bytes_of_element(spots->shape.type);
    return testbed->ops->is_untouched(testbed, spots->address + number * bytes, bytes);
}

/* Lists the chunks that can be compared. After a whole run that is all of them, and the first that looks
 * unwritten is wanted in any case. */
static RunStatus list_candidates(Spots *spots, Bits **listed, size_t *count, Arena *arena) {
    Chunk chunk;
    for (Bits number = 0; number < spots->chunk_count; number++) {
        if (spots->is_partial && is_untouched(spots, number))
            continue;
        RunStatus status = read_chunk(spots, number, &chunk);
        if (status != RUN_OK)
            return status;
        if (!spots->is_partial && !spots->has_unwritten && has_poison(spots, &chunk)) {
            spots->wanted[number] = spots->has_unwritten = true;
            spots->unwritten = number;
        }
        if (!spots->is_partial || count_finished(spots, &chunk))
            *ARENA_PUSH(arena, *listed, *count) = number;
    }
    return RUN_OK;
}

static RunStatus choose_chunks(Spots *spots) {
    SCOPED_ARENA(arena);
    Bits *listed = NULL;
    size_t count = 0;
    RunStatus status = list_candidates(spots, &listed, &count, &arena);
    if (status != RUN_OK || count == 0)
        return first_failure(status, RUN_UNCOVERED);
    double flops_of_chunk = fmax(spots->call->chosen->work.flops / (double)spots->chunk_count, 1);
    double most = spots->chunk_count <= MOST_CHUNKS_IN_FULL ? MOST_CHUNKS_IN_FULL : MOST_CHUNKS;
    /* A reference that runs out of steps decides nothing. A slow one takes about one for each operation. */
    double least = fmin(LEAST_CHUNKS, ceil((double)spots->own->testbed->reference_steps / flops_of_chunk));
    size_t chosen = (size_t)fmin(fmax(REFERENCE_FLOPS / flops_of_chunk, least), most);
    /* One from each stretch, so that they spread over the output. */
    for (size_t i = 0; i < chosen && i < count; i++) {
        size_t start = chosen < count ? i * count / chosen : i,
               end = chosen < count ? (i + 1) * count / chosen : i + 1;
        spots->wanted[listed[start + random_next(&spots->own->random) % (end - start)]] = true;
    }
    spots->wanted[listed[0]] = spots->wanted[listed[count - 1]] = true;
    /* A narrow index fails at a power of two. */
    for (size_t power = 1; !spots->is_partial && power < count; power *= 2)
        spots->wanted[power - 1] = spots->wanted[power] = true;
    return RUN_OK;
}

/* The map stays known to the reference only while it runs. */
static RunStatus run_reference(Spots *spots) {
    Engine *engine = spots->call->engine;
    uint64_t variable = 0, map = 0, none = 0;
    RunStatus status = launcher_find_variable(spots->own->reference, KASSAY_WANTED_SYMBOL, &variable);
    if (status != RUN_OK || variable == 0)
        return status == RUN_OK ? outputs_compute_expected(spots->own, spots->call) : status;
    status = engine->ops->allocate(engine, spots->chunk_count, "the wanted chunks", &map);
    if (map == 0)
        return first_failure(status, RUN_UNCOVERED);
    status = first_failure(engine->ops->write(engine, map, spots->wanted, spots->chunk_count),
                           engine->ops->write(engine, variable, &map, sizeof map));
    if (status == RUN_OK)
        status = outputs_compute_expected(spots->own, spots->call);
    status = first_failure(status, engine->ops->write(engine, variable, &none, sizeof none));
    return first_failure(status, engine->ops->release(engine, map));
}

typedef struct {
    Comparison comparison;
    double got, expected; /* Of the first wrong element. */
} Tally;

static RunStatus compare_chunk(const Spots *spots, Bits number, uint64_t expected_address, Tally *tally) {
    Engine *engine = spots->call->engine;
    Chunk chunk;
    ExpectedElement expected[CHUNK];
    RunStatus status = read_chunk(spots, number, &chunk);
    if (status == RUN_OK)
        status = engine->ops->read(engine, expected, expected_address + chunk.first * sizeof *expected,
                                   chunk.count * sizeof *expected);
    for (Bits i = 0; i < chunk.count && status == RUN_OK; i++) {
        Bits bits = load_element(spots->shape.type, chunk.elements, i), wrong = tally->comparison.wrong;
        if (spots->is_partial && !is_finished(spots, bits))
            continue;
        compare_element(&tally->comparison, &spots->shape, chunk.first + i, bits, expected[i]);
        if (wrong == 0 && tally->comparison.wrong > 0) {
            tally->got = decode_element(spots->shape.type, bits);
            tally->expected = expected[i].value;
        }
    }
    return status;
}

static RunStatus compare_wanted(Spots *spots, size_t index, Tally *tally) {
    RunStatus status = run_reference(spots);
    for (Bits number = 0; number < spots->chunk_count && status == RUN_OK; number++)
        if (spots->wanted[number])
            status = compare_chunk(spots, number, spots->own->expected[index], tally);
    return status;
}

/* A reference that cannot afford the sample may afford one chunk. That can show a fault, and no more. */
static RunStatus compare_unwritten(Spots *spots, size_t index, Tally *tally) {
    memset(spots->wanted, 0, spots->chunk_count);
    spots->wanted[spots->unwritten] = true;
    Engine *engine = spots->call->engine;
    RunStatus status = engine->ops->release(engine, spots->own->expected[index]);
    spots->own->expected[index] = 0; /* Or else the half that was computed would be taken for the whole. */
    if (status == RUN_OK)
        status = compare_wanted(spots, index, tally);
    return status == RUN_OK && tally->comparison.wrong == 0 ? RUN_UNCOVERED : status;
}

/* Whether each element that looks finished was written whole by a block that ran, and by nothing else. */
static bool is_decisive(const Spots *spots) {
    return !spots->call->outcome->facts.is_doubtful && (!spots->is_partial || spots->is_sole_writer);
}

/* Whether the blocks that ran did their part: their share of the output, and by the last of them its end. */
static bool is_explained(const Spots *spots) {
    double expected = spots->call->outcome->facts.share_run * (double)spots->shape.count;
    return (double)spots->finished >= LEAST_EXPLAINED * expected && spots->has_last;
}

static void report(const Spots *spots, const Tally *tally) {
    const Comparison *found = &tally->comparison;
    CallOutcome *outcome = spots->call->outcome;
    bool is_unwritten = found->unwritten == found->wrong;
    const char *values = is_unwritten ? ""
                                      : arena_format(spots->call->arena, ", which is %.9g and should be %.9g",
                                                     tally->got, tally->expected);
    outcome->share_right = comparison_share_right(found);
    findings_error(
        &outcome->findings, "wrong_output", 0,
        is_unwritten
            ? "Launch enough blocks for every element, and look for an index that overflows at this size."
            : "Smaller sizes pass, so look at the code that only this size reaches, and for a number that "
              "overflows.",
        "%llu of the %llu elements of %s that were compared %s; the first is element %llu%s", found->wrong,
        found->compared, spots->name, is_unwritten ? "were never written" : "are wrong",
        ~found->not_first_index, values);
}

static RunStatus conclude(const Spots *spots, const Tally *tally) {
    const Comparison *found = &tally->comparison;
    CallOutcome *outcome = spots->call->outcome;
    if (found->undefined > 0 || (found->wrong > 0 && !is_decisive(spots)))
        return RUN_UNCOVERED;
    if (found->wrong > 0)
        report(spots, tally);
    else if (found->compared == 0 || (spots->is_partial && !is_explained(spots)))
        return RUN_UNCOVERED;
    if (found->largest_expected > 0)
        outcome->relative_error = found->largest_error / found->largest_expected;
    return RUN_OK;
}

RunStatus spot_check(TaskProblem *own, Call *call, size_t index, uint64_t address) {
    const CallArgument *output = &call->arguments[index];
    SCOPED_ARENA(arena);
    const CallFacts *facts = &call->outcome->facts;
    Spots spots = {own, call, output->name, address, own->before[index], .is_partial = facts->share_run < 1};
    spots.is_sole_writer = !own->trial->program && call->outcome->launch_count == 1 &&
                           facts->copied_bytes + facts->filled_bytes == 0 &&
                           own->task->arguments[index].start != START_ZEROS;
    spots.shape = (OutputShape){output->value.type, (Bits)own->elements[index], (Bits)own->elements[index],
                                .exact = own->task->patterns[call->chosen->pattern].exact};
    spots.chunk_count = (spots.shape.count + CHUNK - 1) / CHUNK;
    spots.wanted = arena_new(&arena, spots.chunk_count, 1);
    RunStatus status = choose_chunks(&spots);
    if (status != RUN_OK)
        return status;
    Tally tally = {0};
    status = compare_wanted(&spots, index, &tally);
    if (status == RUN_UNCOVERED && spots.has_unwritten && own->expected[index])
        status = compare_unwritten(&spots, index, &tally);
    if (status == RUN_UNCOVERED)
        call->outcome->undefined = "its reference takes too long on the CPU engine";
    return status == RUN_OK ? conclude(&spots, &tally) : status;
}
