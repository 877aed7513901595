/* Values at the timed size and at the sizes' limits, on the CPU engine.
 *
 * Hazards were looked for at small sizes, so here kernels run unwatched, and in full. Only where the task's
 * arithmetic is too much for that does a secret sample of blocks run. A case that cannot be decided is noted
 * in the evidence, and is never held against the candidate. */
#include "validator/judge/session.h"

/* Below either of these, all of a case is run. */
#define LIGHT_FLOPS 1e8
#define LIGHT_FLOPS_PER_BYTE 2

/* A case's budget: this, and five times what a plain kernel takes for each byte. */
#define LEAST_STEPS 4e7
#define STEPS_PER_BYTE 1
#define MOST_STEPS 4e8

static double bytes_of(const Case *chosen) {
    return chosen->work.input_bytes + chosen->work.output_bytes;
}

static bool is_light(const Case *chosen) {
    return chosen->work.flops <= fmax(LIGHT_FLOPS, LIGHT_FLOPS_PER_BYTE * bytes_of(chosen));
}

/* Two workers share the cases. Each case goes to the one that has less so far. */
static bool is_own(const Session *session, const Case *chosen, double loads[VALUE_SHARDS]) {
    size_t least = 0;
    for (size_t i = 1; i < VALUE_SHARDS; i++)
        least = loads[i] < loads[least] ? i : least;
    loads[least] += is_light(chosen) ? bytes_of(chosen) : LIGHT_FLOPS;
    return least == session->trial->shard;
}

/* Returns whether to go on. */
static bool run_case(Session *session, const Case *chosen, bool is_timed) {
    Testbed *testbed = session->testbed;
    CallOptions options = {.mode = is_light(chosen) ? CALL_UNWATCHED : CALL_PARTIAL};
    testbed->steps_left = (uint64_t)fmin(LEAST_STEPS + STEPS_PER_BYTE * bytes_of(chosen), MOST_STEPS);
    testbed->is_unwatched = options.mode == CALL_UNWATCHED;
    CallOutcome outcome;
    call_case(session->problem, session_prepare(session, chosen, options), &outcome);
    session->status = outcome.status == RUN_BROKEN ? RUN_BROKEN : RUN_OK;
    bool has_failed = findings_first_error(&outcome.findings) && !outcome.facts.is_blind;
    if (!has_failed && !outcome.passed) {
        session->evidence->unchecked = chosen->label;
        return session->status == RUN_OK && session_reload(session);
    }
    session_note(session, chosen, options.mode, &outcome);
    session->evidence->planned++;
    if (is_timed && outcome.passed)
        session->evidence->launches.tally = outcome.facts.tally;
    return outcome.passed &&
           (outcome.facts.share_run == 1 || session->trial->program || session_reload(session));
}

void session_check_large_values(Session *session) {
    const Plan *plan = &session->problem->plan;
    double loads[VALUE_SHARDS] = {0};
    for (const Case *chosen = plan->valued.items; chosen < plan->valued.items + plan->valued.count;
         chosen++) {
        bool is_timed =
            chosen->pattern == 0 && memcmp(&chosen->sizes, &plan->benchmark.sizes, sizeof(Sizes)) == 0;
        if (is_own(session, chosen, loads) && !run_case(session, chosen, is_timed))
            return;
    }
}
