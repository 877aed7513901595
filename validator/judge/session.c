#include "validator/judge/session.h"

#include "base/json.h"
#include "validator/judge/credit.h"

/* One finding for each code and line is enough, and the first comes from the smallest size. */
static bool is_known(const Findings *findings, const Finding *finding) {
    for (size_t i = 0; i < findings->count; i++) {
        const Finding *known = &findings->items[i];
        if (strcmp(known->code, finding->code) == 0 && known->line == finding->line &&
            known->severity == finding->severity)
            return true;
    }
    return false;
}

static void adopt_findings(Session *session, const Findings *found, const char *sizes, CallMode mode) {
    for (size_t i = 0; i < found->count; i++) {
        Finding finding = found->items[i];
        if (mode == CALL_TIMED && strcmp(finding.code, "wrong_output") == 0) {
            finding.code = "wrong_when_timed";
            finding.hint =
                "Earlier calls of this size were right. Keep no answers or counters from call to call, "
                "and look for a race.";
        }
        if (sizes[0] && finding.gap == GAP_NONE)
            finding.message = arena_format(session->arena, "%s: %s", sizes, finding.message);
        if (!is_known(session->findings, &finding))
            findings_add(session->findings, finding);
    }
}

static void note_conduct(Session *session, const Case *chosen, const char *sizes,
                         const CallOutcome *outcome) {
    /* A launch that was refused shows the intent to launch, and has its own finding. */
    bool launched = outcome->launch_count > 0 || findings_find(&outcome->findings, "invalid_launch");
    session->ever_launched |= launched;
    double input_bytes = workload_of(session->trial->task, &chosen->sizes).input_bytes;
    bool is_over_limit = outcome->facts.bytes_read_back > session->bench.most_read_back;
    if ((outcome->finished || is_over_limit) &&
        (input_bytes >= session->largest.input_bytes || is_over_limit))
        session->largest = (HostConduct){
            .sizes = sizes,
            .input_bytes = input_bytes,
            .bytes_read_back = (double)outcome->facts.bytes_read_back,
            .read_back_line = outcome->read_back_line,
            .launched = launched || is_over_limit,
        };
}

static void list_case(Session *session, const Case *chosen, const CallOutcome *outcome) {
    const Task *task = session->trial->task;
    double credit = case_credit(outcome->passed, outcome->share_right);
    json_t *item = json_object();
    json_object_set_new(item, "sizes", task_sizes_json(task, &chosen->sizes));
    json_object_set_new(item, "pattern", json_from_string(task->patterns[chosen->pattern].name));
    json_object_set_new(item, "engine", json_string(session->bench.testbed->name));
    json_object_set_new(item, "passed", json_boolean(outcome->passed));
    json_object_set_new(item, "credit", json_rounded(credit, 4));
    json_object_set_new(item, "max_relative_error",
                        json_rounded(outcome->finished ? outcome->relative_error : NAN, 12));
    json_array_append_new(json_object_get(session->report, "cases"), item);
}

/* A sample that the launcher cannot get through says nothing against it, unless the cause is plain. */
static bool is_inconclusive_sample(const CallOutcome *outcome) {
    return outcome->facts.is_blind || outcome->status == RUN_UNCOVERED;
}

bool session_call(Session *session, const Case *chosen, CallOptions options, CallOutcome *outcome) {
    CallOutcome own;
    if (outcome == NULL)
        outcome = &own;
    const Task *task = session->trial->task;
    call_case(&session->bench, session->arena, session->candidate, chosen, options, outcome);
    session->gpu_ms += outcome->facts.ms;
    if (outcome->launches)
        json_object_set_new(session->report, "launches", outcome->launches);

    const char *sizes = task ? task_describe_sizes(session->arena, task, &chosen->sizes) : "";
    bool is_sampled = options.mode == CALL_SAMPLED;
    if (is_sampled && is_inconclusive_sample(outcome) && outcome->status == RUN_STOPPED)
        outcome->status = RUN_UNCOVERED;
    if (!is_sampled || !is_inconclusive_sample(outcome))
        adopt_findings(session, &outcome->findings, sizes, options.mode);
    if (outcome->status != RUN_OK)
        session->status = outcome->status;
    if (task == NULL)
        return outcome->status == RUN_OK;

    note_conduct(session, chosen, sizes, outcome);
    bool is_decided = outcome->passed || findings_first_error(&outcome->findings);
    if (is_sampled)
        session->sampled += outcome->status == RUN_OK;
    else if (is_decided && (options.mode == CALL_CHECKED || !outcome->passed))
        list_case(session, chosen, outcome);
    return outcome->status == RUN_OK;
}

bool session_reads_back_much(const Session *session) {
    /* A result or a flag may be read back whatever the size. */
    const double always_allowed_bytes = 64;
    return session->largest.bytes_read_back > fmax(session->largest.input_bytes / 16, always_allowed_bytes);
}

void session_judge_conduct(Session *session) {
    const HostConduct *largest = &session->largest;
    if (largest->sizes == NULL)
        return;
    if (!largest->launched)
        findings_error(session->findings, "no_launch", 0, "Launch a kernel that does the task's work.",
                       "%s: the entry returned without launching a kernel", largest->sizes);
    if (session_reads_back_much(session))
        findings_error(session->findings, "host_compute", largest->read_back_line,
                       "Keep the data on the device, and let kernels do the work.",
                       "%s: the host code reads back %.0f bytes, and the inputs have %.0f", largest->sizes,
                       largest->bytes_read_back, largest->input_bytes);
    else if (largest->bytes_read_back > 0)
        findings_warning(session->findings, "host_compute", largest->read_back_line,
                         "A further kernel could finish the work without stopping the GPU.",
                         "%s: the host code reads back %.0f bytes", largest->sizes, largest->bytes_read_back);
}
