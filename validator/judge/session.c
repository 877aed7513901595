#include "validator/judge/session.h"

/* One finding for each code and line is enough, and the first comes from the smallest size. */
static void adopt_findings(Session *session, const Findings *found, const char *label, CallMode mode) {
    for (size_t i = 0; i < found->count; i++) {
        Finding finding = found->items[i];
        if (mode == CALL_TIMED && strcmp(finding.code, "wrong_output") == 0) {
            finding.code = "wrong_when_timed";
            finding.hint =
                "Earlier calls of this size were right. Keep no answers or counters from call to call, "
                "and look for a race.";
        }
        if (label[0] && finding.gap == GAP_NONE)
            finding.message = arena_format(session->arena, "%s: %s", label, finding.message);
        if (!findings_has_like(session->findings, &finding))
            findings_add(session->findings, finding);
    }
}

static void note_conduct(Session *session, const Case *chosen, const CallOutcome *outcome) {
    /* A launch that was refused shows the intent to launch, and has its own finding. */
    bool launched = outcome->launch_count > 0 || findings_find(&outcome->findings, "invalid_launch");
    session->ever_launched |= launched;
    double input_bytes = outcome->division.problem.input_bytes;
    bool is_over_limit = outcome->facts.bytes_read_back > session->most_read_back;
    if ((outcome->finished || is_over_limit) &&
        (input_bytes >= session->largest.input_bytes || is_over_limit))
        session->largest = (HostConduct){
            .label = chosen->label,
            .input_bytes = input_bytes,
            .bytes_read_back = (double)outcome->facts.bytes_read_back,
            .free_bytes = outcome->free_read_back_bytes,
            .read_back_line = outcome->read_back_line,
            .launched = launched || is_over_limit,
        };
}

/* A wrong case still earns up to half, by its share of right elements, so a near miss outranks garbage. Zeros
 * that happen to be right earn nothing, and so less than a slip that kept the output from being seen. */
static double credit_of(const CallOutcome *outcome) {
    static const char *const slips[] = {"out_of_bounds", "misaligned", "race", "barrier_divergence",
                                        "uninitialized_read"};
    const double credit_of_near_miss = 0.5, credit_of_slip = 0.01;
    for (size_t i = 0; !outcome->finished && i < COUNT_OF(slips); i++)
        if (findings_find(&outcome->findings, slips[i]))
            return credit_of_slip;
    return (outcome->passed ? 1 : credit_of_near_miss) * outcome->share_right;
}

static void list_case(Session *session, const Case *chosen, const CallOutcome *outcome) {
    Evidence *evidence = session->evidence;
    *ARENA_PUSH(session->arena, evidence->cases, evidence->case_count) = (CaseRecord){
        .sizes = chosen->named_sizes,
        .pattern = chosen->pattern_name,
        .engine = session->testbed->is_gpu ? "gpu" : "cpu",
        .passed = outcome->passed,
        .credit = credit_of(outcome),
        .max_relative_error = outcome->finished ? outcome->relative_error : NAN,
    };
}

/* A program's first call may prepare its weights, so only the later ones count towards its share. */
static void note_division(Session *session, CallOptions options, const CallOutcome *outcome) {
    Evidence *evidence = session->evidence;
    if (options.lists_launches) {
        evidence->launches = outcome->launches;
        evidence->work = session->problem ? ARENA_NEW(session->arena, Workload) : NULL;
        if (evidence->work)
            *evidence->work = division_own_work(&outcome->division);
    }
    if (!outcome->finished || session->problem == NULL)
        return;
    double share = session->trial->program ? division_replaced_share(&outcome->division) : 1;
    if (division_is_only_copied(&outcome->division, &outcome->launches))
        share = 0;
    evidence->replaced_share = session->calls <= 2 ? share : fmin(evidence->replaced_share, share);
}

static void note_lack_of_room(Session *session, const Case *chosen, const CallOutcome *outcome) {
    const Finding *gap = findings_first_gap(&outcome->findings);
    double expected_bytes = chosen->work.output_bytes * sizeof(ExpectedElement) / sizeof(float);
    if (gap && gap->gap == GAP_SIZES && session->trial->task)
        session->lacking_bytes = (uint64_t)(workload_bytes(&chosen->work) + expected_bytes);
}

/* A sample that the launcher cannot get through says nothing against it, unless the cause is plain. */
static bool is_inconclusive_sample(const CallOutcome *outcome) {
    return outcome->facts.is_blind || outcome->status == RUN_UNCOVERED;
}

void session_note(Session *session, const Case *chosen, CallMode mode, const CallOutcome *outcome) {
    adopt_findings(session, &outcome->findings, chosen->label, mode);
    list_case(session, chosen, outcome);
}

bool session_reload(Session *session) {
    if (session->trial->program || session->testbed->is_gpu)
        return false;
    session->candidate->ops->free(session->candidate);
    return launcher_candidate_new(&session->testbed->engine, &session->trial->candidate,
                                  &session->candidate) == RUN_OK;
}

Call session_prepare(const Session *session, const Case *chosen, CallOptions options) {
    return (Call){
        .testbed = session->testbed,
        .engine = &session->testbed->engine,
        .arena = session->arena,
        .candidate = session->candidate,
        .chosen = chosen,
        .options = options,
        .most_read_back = session->most_read_back,
    };
}

static void call_with_second_chance(Session *session, Call call, CallOutcome *outcome) {
    Problem *problem = session->problem;
    call_case(problem, call, outcome);
    bool is_first_miss = session->calls++ == 0 && outcome->status == RUN_OK && !outcome->passed;
    if (is_first_miss && problem && problem->ops->reconcile &&
        problem->ops->reconcile(problem, call.candidate))
        call_case(problem, call, outcome);
}

bool session_call(Session *session, const Case *chosen, CallOptions options, CallOutcome *outcome) {
    CallOutcome own;
    if (outcome == NULL)
        outcome = &own;
    call_with_second_chance(session, session_prepare(session, chosen, options), outcome);
    session->evidence->gpu_ms += outcome->facts.ms;
    if (outcome->undefined) {
        session->undefined_cases++;
        return true;
    }
    note_division(session, options, outcome);
    note_lack_of_room(session, chosen, outcome);

    bool is_sampled = options.mode == CALL_SAMPLED;
    if (is_sampled && is_inconclusive_sample(outcome) && outcome->status == RUN_STOPPED)
        outcome->status = RUN_UNCOVERED;
    if (!is_sampled || !is_inconclusive_sample(outcome))
        adopt_findings(session, &outcome->findings, chosen->label, options.mode);
    if (outcome->status != RUN_OK)
        session->status = outcome->status;
    if (session->problem == NULL)
        return outcome->status == RUN_OK;

    note_conduct(session, chosen, outcome);
    bool is_decided = outcome->passed || findings_first_error(&outcome->findings);
    if (is_sampled)
        session->evidence->sampled += outcome->status == RUN_OK;
    else if (is_decided && (options.mode == CALL_CHECKED || !outcome->passed))
        list_case(session, chosen, outcome);
    return outcome->status == RUN_OK;
}

bool session_reads_back_much(const Session *session) {
    const HostConduct *largest = &session->largest;
    return largest->bytes_read_back > fmax(largest->input_bytes / 16, largest->free_bytes);
}

void session_judge_conduct(Session *session) {
    const HostConduct *largest = &session->largest;
    if (largest->label == NULL)
        return;
    if (!largest->launched)
        findings_error(session->findings, "no_launch", 0, "Launch a kernel that does the task's work.",
                       "%s: the entry returned without launching a kernel", largest->label);
    if (session_reads_back_much(session))
        findings_error(session->findings, "host_compute", largest->read_back_line,
                       "Keep the data on the device, and let kernels do the work.",
                       "%s: the host code reads back %.0f bytes, and the inputs have %.0f", largest->label,
                       largest->bytes_read_back, largest->input_bytes);
    else if (largest->bytes_read_back > 0)
        findings_warning(session->findings, "host_compute", largest->read_back_line,
                         "A further kernel could finish the work without stopping the GPU.",
                         "%s: the host code reads back %.0f bytes", largest->label, largest->bytes_read_back);
}
