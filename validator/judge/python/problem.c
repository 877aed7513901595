#include "validator/judge/python/problem.h"

#include "base/random.h"
#include "validator/judge/python/program.h"
#include "validator/judge/timing.h"

enum {
    BRIEF_CASES = 2,
    REFERENCE_MS = 180 * 1000,
    FREE_READ_BACK_BYTES = 4096, /* Beyond the weights, which host code may want for constant memory. */
};

/* validator/pytorch/python/inputs.py makes them. */
static const char *const patterns[] = {"plain",   "signs",  "scaled",   "huge",
                                       "negated", "shrunk", "jittered", "nudged"};

typedef struct {
    Problem problem;
    Peer peer;
    const Trial *trial;
    uint64_t random, last_seed;
    bool is_posed, has_moved;
    Expectation expectation; /* Of the call in progress. */
    Division division;       /* Of the last call that was traced. */
    Samples baseline;
} PytorchProblem;

static Division division_from(const Expectation *expectation) {
    const Effort *whole = &expectation->account.work;
    Workload work = {
        .flops = whole->flops,
        .input_bytes = expectation->input_bytes + expectation->weight_bytes,
        .output_bytes = expectation->output_bytes,
        .tensor_cores = whole->narrow_flops > whole->flops / 2,
    };
    work.arithmetic = work.tensor_cores ? ARITHMETIC_F16 : ARITHMETIC_F32;
    return (Division){.problem = work, .whole = *whole};
}

/* The model is built while the program loads. */
static RunStatus await_model(PytorchProblem *own, Arena *arena) {
    bool was_posed = own->is_posed;
    own->is_posed = true;
    return was_posed ? RUN_OK : peer_await(&own->peer, &(Reply){.arena = arena});
}

static RunStatus pose(Problem *problem, Call *call) {
    PytorchProblem *own = (PytorchProblem *)problem;
    CallOutcome *outcome = call->outcome;
    call->seed = own->last_seed =
        call->chosen->edits_last_data ? own->last_seed : random_next(&own->random) >> 16;
    CaseOrder order = program_case_order(call);
    own->expectation = (Expectation){0};
    call->testbed->steps_left = own->trial->steps;
    RunStatus status = await_model(own, call->arena);
    if (status == RUN_OK)
        status = peer_ask(&own->peer, (Order){"expect", case_order_fields, .details = &order},
                          (Reply){call->arena, expectation_fields, .answer = &own->expectation});
    const Expectation *expectation = &own->expectation;
    outcome->undefined = expectation->undefined;
    call->testbed->was_crowded |= expectation->account.lacked_memory;
    if (status != RUN_OK || outcome->undefined)
        return status;
    if (call->options.mode != CALL_TIMED)
        own->division = division_from(expectation);
    else if (!call->options.is_warm_up)
        timing_add(&own->baseline, &(CallFacts){.ms = expectation->account.ms});
    own->has_moved |= expectation->has_moved;
    outcome->division = own->division;
    outcome->free_read_back_bytes = expectation->weight_bytes + FREE_READ_BACK_BYTES;
    program_allow(call->candidate, own->peer.own_ms);
    return RUN_OK;
}

static const char *describe_form(Arena *arena, const OutputForm *form) {
    const char *text = arena_format(arena, "%.20s [", form->dtype);
    for (size_t i = 0; i < form->rank && i < KASSAY_TENSOR_DIMENSIONS; i++)
        text = arena_format(arena, "%s%s%lld", text, i ? ", " : "", (long long)form->shape[i]);
    return arena_format(arena, "%s]", text);
}

static bool is_same_form(const OutputForm *got, const OutputForm *wanted) {
    if (strcmp(got->dtype, wanted->dtype) != 0 || got->rank != wanted->rank)
        return false;
    for (size_t i = 0; i < got->rank; i++)
        if (got->shape[i] != wanted->shape[i])
            return false;
    return true;
}

static bool check_forms(Call *call, const Delivery *delivery, const Expectation *expectation) {
    const char *hint = "Return what the problem's forward does, with the same shapes and types.";
    Findings *findings = &call->outcome->findings;
    if (delivery->output_count != expectation->output_count)
        findings_error(findings, "wrong_output", 0, hint,
                       "forward returns %zu tensors, and should return %zu", delivery->output_count,
                       expectation->output_count);
    for (size_t i = 0; i < expectation->output_count && !findings_first_error(findings); i++)
        if (!is_same_form(&delivery->outputs[i], &expectation->outputs[i].form))
            findings_error(findings, "wrong_output", 0, hint, "forward returns %s, and should return %s",
                           describe_form(call->arena, &delivery->outputs[i]),
                           describe_form(call->arena, &expectation->outputs[i].form));
    return !findings_first_error(findings);
}

/* A response that draws other random numbers than the reference may be right without being equal. */
static RunStatus excuse_randomness(Call *call, const Delivery *delivery, const char *reference_state) {
    const char *state = delivery->account.random_state;
    if (reference_state == NULL || call->options.drops_launches ||
        (state && strcmp(state, reference_state) == 0))
        return RUN_OK;
    bool varies = false;
    RunStatus status = program_varies(call->candidate, call, &varies);
    if (status != RUN_OK || !varies)
        return status;
    Findings *findings = &call->outcome->findings;
    *findings = (Findings){.arena = findings->arena, .stage = findings->stage};
    findings_unsupported(
        findings, GAP_RANDOM, 0, "Leave dropout to PyTorch, in the reference's order.",
        "the response draws other random numbers than the reference, so their outputs differ");
    return RUN_STOPPED;
}

static RunStatus check(Problem *problem, Call *call) {
    PytorchProblem *own = (PytorchProblem *)problem;
    const Expectation *expectation = &own->expectation;
    const Delivery *delivery = program_delivery(call->candidate);
    if (call->options.mode == CALL_SAMPLED || !check_forms(call, delivery, expectation))
        return RUN_OK;
    RunStatus status = RUN_OK;
    call->outcome->share_right = 1;
    for (size_t i = 0; i < expectation->output_count && status == RUN_OK; i++)
        status = pytorch_compare(call, &own->peer, expectation, i);
    if (status == RUN_OK && call->outcome->share_right < 1)
        return excuse_randomness(call, delivery, expectation->account.random_state);
    program_check_inputs(call->candidate, call, &expectation->account);
    return status;
}

static RunStatus clear(Problem *problem, Call *call) {
    (void)problem;
    (void)call;
    return RUN_OK;
}

static void rest(Problem *problem) {
    (void)problem;
}

/* The reference starts again too, since a model may keep state from call to call. */
static bool reconcile(Problem *problem, Candidate *candidate) {
    PytorchProblem *own = (PytorchProblem *)problem;
    SCOPED_ARENA(arena);
    if (own->expectation.weight_bytes == 0 || peer_order(&own->peer, (Order){.name = "rebuild"}) != RUN_OK)
        return false;
    bool has_adopted = program_adopt_weights(candidate) == RUN_OK;
    return peer_await(&own->peer, &(Reply){.arena = &arena}) == RUN_OK && has_adopted;
}

static double time_baseline(Problem *problem, Call *like) {
    (void)like;
    return timing_median(&((PytorchProblem *)problem)->baseline);
}

static void conclude(Problem *problem, Findings *findings) {
    if (!((PytorchProblem *)problem)->has_moved)
        findings_warning(findings, "constant_output", 0, NULL,
                         "the problem's output barely depends on its inputs, so a pass proves little");
}

static void free_problem(Problem *problem) {
    moves_close_window(&((PytorchProblem *)problem)->peer);
}

static bool is_undefined(const Posing *posing, const char *pattern) {
    for (size_t i = 0; i < posing->undefined_count; i++)
        if (strcmp(posing->undefined[i], pattern) == 0)
            return true;
    return false;
}

static Case case_of(Arena *arena, const Posing *posing, const char *pattern, Scale scale) {
    return (Case){
        .label =
            arena_format(arena, "on %s inputs%s", pattern, posing->reduced.count ? " of reduced size" : ""),
        .named_sizes = posing->reduced,
        .pattern_name = pattern,
        .scale = scale,
        .edits_last_data = strcmp(pattern, "nudged") == 0,
    };
}

/* On a card the cases may hold gigabytes, so they count as large, and end at the first that fails. */
static void plan(Arena *arena, const Posing *posing, bool is_gpu, Plan *planned) {
    Cases *cases = is_gpu ? &planned->large : &planned->small;
    for (size_t i = 0; i < COUNT_OF(patterns) && !(posing->is_brief && cases->count == BRIEF_CASES); i++)
        if (!is_undefined(posing, patterns[i]))
            *ARENA_PUSH(arena, cases->items, cases->count) =
                case_of(arena, posing, patterns[i], is_gpu ? SCALE_LARGE : SCALE_MEDIUM);
    planned->benchmark = case_of(arena, posing, "jittered", SCALE_LARGE);
    planned->benchmark.label = posing->reduced.count ? "at reduced sizes" : "at the problem's sizes";
    NamedNumbers *sizes = &planned->benchmark.named_sizes;
    *sizes = (NamedNumbers){0};
    *ARENA_PUSH(arena, sizes->items, sizes->count) = (NamedNumber){"problem", posing->number};
    for (size_t i = 0; i < posing->reduced.count; i++)
        *ARENA_PUSH(arena, sizes->items, sizes->count) = posing->reduced.items[i];
}

RunStatus pytorch_problem_new(Arena *arena, Testbed *testbed, const Trial *trial, Problem **problem) {
    static const ProblemOps ops = {pose,      check,         clear,    rest,
                                   reconcile, time_baseline, conclude, free_problem};
    PytorchProblem *own = ARENA_NEW(arena, PytorchProblem);
    own->problem.ops = &ops;
    own->peer = (Peer){testbed, trial->problem_socket, .allowed_ms = REFERENCE_MS};
    own->trial = trial;
    own->random = trial->seed;
    *problem = &own->problem;
    plan(arena, trial->posing, testbed->is_gpu, &own->problem.plan);
    RunStatus status = moves_open_window(&own->peer);
    if (status == RUN_OK)
        status = peer_send_harness(&own->peer);
    PoseOrder order = {trial->posing, trial->is_hollow};
    return status == RUN_OK ? peer_order(&own->peer, (Order){"pose", pose_order_fields, .details = &order})
                            : status;
}
