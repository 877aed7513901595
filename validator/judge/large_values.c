/* Values at the timed size and at the sizes' limits, on the CPU engine.
 *
 * Hazards were looked for at small sizes, so here a case runs unwatched, and in full. Where that is dear, a
 * secret sample of its blocks runs first, and settles the case if it is beyond doubt. A case that cannot be
 * decided is noted in the evidence, and is never held against the candidate. */
#include "validator/judge/session.h"

/* In warp instructions, of which a core takes about 50 million a second. */
#define SAMPLE_STEPS 5e7
#define STREAMING_STEPS 2e8 /* And one for each byte, which is five times what a plain kernel takes. */
#define MOST_STEPS 9e8
/* For each launch of a reference, which may know nothing of `is_wanted`, in a case that is not required. */
#define OPTIONAL_REFERENCE_STEPS 6e7
#define VAST_REFERENCE_STEPS 1.2e7

/* No kernel gets through more than this in MOST_STEPS. Tensor cores do four times as much. */
#define MOST_FLOPS 4e10

static double whole_steps(const LargeCase *large) {
    return large->is_dear ? MOST_STEPS
                          : fmin(STREAMING_STEPS + workload_bytes(&large->chosen.work), MOST_STEPS);
}

static double reference_steps(const LargeCase *large, CallMode mode) {
    if (large->is_required)
        return MOST_STEPS;
    return large->is_vast && mode == CALL_PARTIAL ? VAST_REFERENCE_STEPS : OPTIONAL_REFERENCE_STEPS;
}

static void run_as(Session *session, const LargeCase *large, CallMode mode, CallOutcome *outcome) {
    Testbed *testbed = session->testbed;
    testbed->steps_left = (uint64_t)(mode == CALL_PARTIAL ? SAMPLE_STEPS : whole_steps(large));
    testbed->reference_steps = (uint64_t)reference_steps(large, mode);
    testbed->is_unwatched = mode == CALL_UNWATCHED;
    call_case(session->problem, session_prepare(session, &large->chosen, (CallOptions){.mode = mode}),
              outcome);
    if (outcome->status == RUN_BROKEN)
        session->status = RUN_BROKEN;
}

static bool has_failed(const CallOutcome *outcome) {
    return findings_first_error(&outcome->findings) && !outcome->facts.is_blind;
}

/* A call that was cut short or sampled leaves the launcher's variables half way. False when nothing more can
 * be run. */
static bool recover(Session *session, const CallOutcome *outcome) {
    if (session->status != RUN_OK)
        return false;
    bool is_tidy = outcome->finished && (outcome->facts.share_run == 1 || session->trial->program);
    return is_tidy || session_reload(session);
}

/* Even if every block stored as much as the busiest one sampled, some of the output would be left. */
static bool falls_short(const Case *chosen, const CallFacts *facts) {
    return facts->stored_bytes + facts->copied_bytes + facts->filled_bytes < chosen->work.output_bytes;
}

/* What a sample suggests never refuses a kernel. It only asks for all of the case to be run. */
static bool needs_whole_run(const LargeCase *large, const CallOutcome *sample) {
    if (has_failed(sample) || (sample->finished && sample->facts.share_run == 1))
        return false;
    if (sample->finished && falls_short(&large->chosen, &sample->facts))
        return true;
    if (large->is_vast || sample->undefined)
        return false;
    /* The scores take the first block to stand for all, unless a whole run has counted them. */
    return !sample->passed || (large->is_timed && sample->facts.is_uneven);
}

/* A sample that ended tells roughly what the whole would take. */
static bool is_within_reach(const LargeCase *large, const CallOutcome *sample) {
    const Workload *work = &large->chosen.work;
    if (sample->finished &&
        sample->facts.tally.steps > whole_steps(large) * (sample->facts.is_uneven ? 3 : 1))
        return false;
    return work->flops <= MOST_FLOPS * (work->tensor_cores ? 4 : 1);
}

/* Gives the outcome that counts, and the mode of its call. */
static CallMode decide(Session *session, const LargeCase *large, CallOutcome *outcome) {
    if (large->is_dear || large->is_vast) {
        run_as(session, large, CALL_PARTIAL, outcome);
        if (!needs_whole_run(large, outcome))
            return CALL_PARTIAL;
        outcome->passed = false;
        if (!is_within_reach(large, outcome) || !recover(session, outcome))
            return CALL_PARTIAL;
    }
    run_as(session, large, CALL_UNWATCHED, outcome);
    return CALL_UNWATCHED;
}

/* Returns whether to go on. An optional case may stay undecided, but not because the candidate never ended.
 */
static bool run_case(Session *session, const LargeCase *large) {
    Evidence *evidence = session->evidence;
    if (large->is_timed && !session->trial->program && !session_reload(session)) {
        evidence->unchecked = large->chosen.label;
        return false;
    }
    CallOutcome outcome;
    CallMode mode = decide(session, large, &outcome);
    if (outcome.passed || has_failed(&outcome)) {
        session_note(session, &large->chosen, mode, &outcome);
        evidence->planned++;
        if (large->is_timed && outcome.passed)
            evidence->launches.tally = outcome.facts.tally;
        if (!outcome.passed)
            return false;
    } else if (large->is_required || (mode == CALL_UNWATCHED && !outcome.finished)) {
        evidence->unchecked = large->chosen.label;
        if (!outcome.finished)
            return false;
    }
    if (recover(session, &outcome))
        return true;
    evidence->unchecked = large->chosen.label;
    return false;
}

/* In bytes that a plain kernel would stream in the same time. */
static double effort_of(const LargeCase *large) {
    const double sample_bytes = 3e7, flops_per_byte = 4;
    const Workload *work = &large->chosen.work;
    return large->is_dear || large->is_vast ? sample_bytes
                                            : workload_bytes(work) + work->flops / flops_per_byte;
}

/* Workers share the cases: from the largest down, each goes to the one that has less so far. */
static bool *choose_own(const Session *session, const LargeCases *cases) {
    bool *is_own = ARENA_ARRAY(session->arena, bool, cases->count + 1);
    double loads[VALUE_SHARDS] = {0};
    for (size_t i = cases->count; i-- > 0;) {
        /* A program would copy all of a vast case's data, to run a few blocks of it. */
        if (cases->items[i].is_vast && session->trial->program)
            continue;
        size_t least = 0;
        for (size_t shard = 1; shard < VALUE_SHARDS; shard++)
            least = loads[shard] < loads[least] ? shard : least;
        loads[least] += effort_of(&cases->items[i]);
        is_own[i] = least == session->trial->shard;
    }
    return is_own;
}

/* The cases go from cheap to dear. But the scores come from a first call at the timed size, so that is what
 * must be right: a launcher is loaded anew for it, and a program, which cannot be, starts with it. */
void session_check_large_values(Session *session) {
    const LargeCases *cases = &session->problem->plan.valued;
    bool *is_due = choose_own(session, cases);
    for (size_t i = 0; i < cases->count && session->trial->program; i++) {
        if (is_due[i] && cases->items[i].is_timed && !run_case(session, &cases->items[i]))
            return;
        is_due[i] &= !cases->items[i].is_timed;
    }
    for (size_t i = 0; i < cases->count; i++)
        if (is_due[i] && !run_case(session, &cases->items[i]))
            return;
}
