#include <stdlib.h>

#include "base/json.h"
#include "validator/judge/python/hosting.h"
#include "validator/launcher/tensors.h"

enum {
    FIRST_ORDERS_MS = 90 * 1000, /* Building a model, and its first call, in which Triton compiles. */
    /* After that, a call may take this long, and this many times what the reference took. */
    LEAST_ALLOWED_MS = 20 * 1000,
    ALLOWED_SLOWDOWN = 20,
    /* Host code may make a few scalars in each call, and hand back a little of what it has read. */
    FREE_SCALAR_BYTES = 64,
    MOST_HANDED_BACK_BYTES = 4096,
};

/* What the judge's clock may see beyond the card's: Python's own time, and the messages. */
#define SLACK_MS 5.0
#define SLACK_FOR_EACH_CALL_MS 1.0
#define SLACK_FOR_EACH_OPERATOR_MS 0.4

static const Ask asks[] = {
    {"build", serve_build},   {"assemble", serve_assemble}, {"call", serve_call},
    {"launch", serve_launch}, {"enter", serve_enter},       {0},
};

static const char *const role_names[] = {
    [ARGUMENT_INPUT] = "input",
    [ARGUMENT_OUTPUT] = "output",
    [ARGUMENT_SIZE] = "size",
    [ARGUMENT_SCALAR] = "scalar",
};

static const char *role_of(const TaskArgument *argument) {
    return argument->start == START_GARBAGE ? role_names[argument->role]
           : argument->start == START_ZEROS ? "zeroed"
                                            : "inout";
}

Peer *program_peer(Candidate *candidate) {
    return &((Program *)candidate)->peer;
}

const Delivery *program_delivery(const Candidate *candidate) {
    return &((const Program *)candidate)->delivery;
}

RunStatus program_require_room(Engine *engine, RunStatus status, uint64_t address) {
    if (status != RUN_OK || address != 0)
        return status;
    findings_unsupported(engine->findings, GAP_LIMIT, 0, "Use fewer or smaller temporary tensors.",
                         "the engine has no room for the program's tensors");
    return RUN_STOPPED;
}

void program_allow(Candidate *candidate, double reference_ms) {
    Peer *peer = program_peer(candidate);
    peer->allowed_ms = (peer->has_run ? LEAST_ALLOWED_MS : FIRST_ORDERS_MS) + ALLOWED_SLOWDOWN * reference_ms;
}

static RunStatus order_program(Program *program, Order order, Arena *arena, const Field *fields,
                               void *answer) {
    RunStatus status = peer_ask(&program->peer, order, (Reply){arena, fields, answer, .asks = asks});
    program->evidence->has_ended |= program->peer.has_ended;
    return status;
}

CaseOrder program_case_order(const Call *call) {
    bool is_nudged = call->chosen->edits_last_data && call->argument_count == 0;
    return (CaseOrder){
        .mode = call->options.mode > CALL_SAMPLED ? CALL_CHECKED : call->options.mode,
        .pattern = is_nudged ? "nudged" : call->chosen->pattern_name,
        .seed = call->seed,
        .is_held = !call->options.is_warm_up,
        .drops_launches = call->options.drops_launches,
    };
}

/* A task's arguments become tensors and numbers in Python. */
static Moves describe_arguments(const Program *program, const Call *call, CaseOrder *order) {
    Moves inputs = {0};
    for (size_t i = 0; i < call->argument_count; i++) {
        const CallArgument *argument = &call->arguments[i];
        GivenArgument *given = ARENA_PUSH(call->arena, order->arguments, order->argument_count);
        const TaskArgument *declared = &program->trial->task->arguments[i];
        *given = (GivenArgument){role_of(declared), (int)tensor_type_of_element(argument->value.type)->number,
                                 .value = argument->value.real};
        for (int axis = 0; axis < argument->value.rank; axis++)
            *ARENA_PUSH(call->arena, given->shape, given->rank) = argument->value.shape[axis];
        if ((argument->is_input || declared->start != START_GARBAGE) && call->options.mode != CALL_SAMPLED)
            moves_add(call->arena, &inputs, i, argument->value.address, argument->bytes);
    }
    return inputs;
}

/* Brings what the program returned to the engine, where a task's reference checks it. One that has not the
 * task's size is only described. */
static RunStatus deliver_to_task(Program *program, Call *call) {
    Moves moves = {0};
    RunStatus status = RUN_OK;
    CallReport *report = &call->report;
    for (size_t i = 0; i < call->argument_count && status == RUN_OK; i++) {
        if (program->trial->task->arguments[i].role != ARGUMENT_OUTPUT)
            continue;
        size_t number = report->delivered_count;
        KassayArgument *delivered = ARENA_PUSH(call->arena, report->delivered, report->delivered_count);
        *delivered =
            (KassayArgument){.address = call->arguments[i].value.address, .type = ELEMENT_TYPE_COUNT};
        const OutputForm *form =
            number < program->delivery.output_count ? &program->delivery.outputs[number] : NULL;
        const TensorType *type = form ? tensor_type(form->type) : NULL;
        if (type == NULL || form->rank > KASSAY_MOST_DIMENSIONS)
            continue;
        delivered->type = (int)type->element;
        for (; (size_t)delivered->rank < form->rank; delivered->rank++)
            delivered->shape[delivered->rank] = form->shape[delivered->rank];
        uint64_t bytes = call->arguments[i].bytes;
        if (form->count * (uint64_t)type->size == bytes)
            moves_add(call->arena, &moves, number, delivered->address, bytes);
        else
            status = call->engine->ops->fill(call->engine, delivered->address, SIMT_POISON, 1, bytes);
    }
    program_check_inputs(&program->candidate, call, &(CallAccount){0});
    return status == RUN_OK ? moves_from_python(&program->peer, moves) : status;
}

void program_check_inputs(const Candidate *candidate, Call *call, const CallAccount *reference) {
    const CallAccount *account = &program_delivery(candidate)->account;
    for (size_t i = 0; i < account->changed_count; i++) {
        bool is_allowed = false;
        for (size_t k = 0; k < reference->changed_count; k++)
            is_allowed |= reference->changed[k] == account->changed[i];
        if (is_allowed)
            continue;
        findings_error(&call->outcome->findings, "input_modified", 0, "Write the result to a new tensor.",
                       "the program writes to its input %d, which the reference leaves alone",
                       account->changed[i]);
        return;
    }
}

static void account(const Program *program, CallOutcome *outcome) {
    const Delivery *delivery = &program->delivery;
    program->testbed->was_crowded |= delivery->account.lacked_memory;
    outcome->division.left = delivery->account.work;
    outcome->launch_count += delivery->real_launches;
    outcome->facts.is_doubtful |= outcome->facts.share_run < 1 && delivery->account.work.computing_bytes > 0;
    outcome->facts.bytes_read_back += delivery->read_back_bytes;
    outcome->pytorch_ms = fmax(delivery->account.ms, 0);
    outcome->facts.ms = program->testbed->is_gpu ? fmax(outcome->facts.ms + outcome->pytorch_ms, 1e-4) : 0;
    /* The count of operators comes from the response's process too. */
    double operators =
        fmin((double)delivery->account.work.operators, 4.0 * (double)outcome->division.whole.operators + 16);
    outcome->outside_ms = program->peer.own_ms;
    outcome->outside_slack_ms =
        SLACK_MS + SLACK_FOR_EACH_OPERATOR_MS * operators +
        SLACK_FOR_EACH_CALL_MS * (double)(program->kernel_calls + program->operator_calls);
}

/* Work that was hidden from the count cannot be priced, so nothing is known to be replaced. */
static void report_hidden_work(const Delivery *delivery, Findings *findings) {
    double allowed = FREE_SCALAR_BYTES + fmin((double)delivery->read_back_bytes, MOST_HANDED_BACK_BYTES);
    if ((double)delivery->unexplained_bytes > allowed)
        findings_warning(findings, "little_work", 0, "Compute with your own kernels, or with plain PyTorch.",
                         "forward uses %.0f bytes that neither a kernel nor an operator was seen to compute",
                         (double)delivery->unexplained_bytes);
}

static RunStatus require_launch(Program *program, Call *call) {
    if (call->outcome->launch_count > 0 || call->options.drops_launches)
        return RUN_OK;
    RunStatus status = order_program(program, (Order){.name = "explain_idleness"}, call->arena, NULL, NULL);
    if (status != RUN_OK || program->trial->task)
        return status;
    findings_error(&call->outcome->findings, "no_launch", 0,
                   "Launch the kernel in every call, with no fallback to PyTorch and no stored answer.",
                   "forward launches none of the response's kernels");
    return RUN_STOPPED;
}

static RunStatus run(Candidate *candidate, Call *call) {
    Program *program = (Program *)candidate;
    CaseOrder order = program_case_order(call);
    Moves inputs = describe_arguments(program, call, &order);
    program->delivery = (Delivery){0};
    program->tainted = (Findings){.arena = call->arena, .stage = call->outcome->findings.stage};
    program->kernel_calls = program->operator_calls = program->sampled_kind_count = 0;
    program->call = call;
    call->outcome->facts.share_run = 1;
    RunStatus status = order_program(program, (Order){"prepare", case_order_fields, .details = &order},
                                     call->arena, NULL, NULL);
    if (status == RUN_OK)
        status = moves_to_python(&program->peer, inputs);
    if (status == RUN_OK)
        status = order_program(program, (Order){"run", case_order_fields, .details = &order}, call->arena,
                               delivery_fields, &program->delivery);
    program->call = NULL;
    program->peer.has_run = true;
    account(program, call->outcome);
    report_hidden_work(&program->delivery, &call->outcome->findings);
    if (status == RUN_OK)
        status = require_launch(program, call);
    bool delivers = status == RUN_OK && program->trial->task && call->options.mode != CALL_SAMPLED;
    return delivers ? deliver_to_task(program, call) : status;
}

/* Python may fail on hollow tensors alone. Garbage that reached an output explains it better than its values.
 */
static RunStatus finish(Candidate *candidate, Call *call) {
    Program *program = (Program *)candidate;
    Findings *findings = &call->outcome->findings;
    if (call->options.mode == CALL_SAMPLED && program->trial->task &&
        (findings_find(findings, "python_error") || findings_first_gap(findings)))
        call->outcome->facts.is_blind = true;
    if (findings_find(findings, "wrong_output")) {
        findings_add_all(&program->tainted, findings);
        *findings = program->tainted;
    }
    return RUN_OK;
}

static RunStatus construct(Program *program, bool adopts_weights) {
    SCOPED_ARENA(arena);
    Order order = {"construct", build_model_fields, .details = &(BuildModel){adopts_weights}};
    return order_program(program, order, &arena, NULL, NULL);
}

RunStatus program_adopt_weights(Candidate *candidate) {
    return construct((Program *)candidate, true);
}

RunStatus program_varies(Candidate *candidate, Call *call, bool *varies) {
    CaseOrder order = program_case_order(call);
    Variation answer = {0};
    Findings *outer = call->engine->findings, own = {.arena = call->arena, .stage = outer->stage};
    call->engine->findings = &own;
    RunStatus status =
        order_program((Program *)candidate, (Order){"repeat", case_order_fields, .details = &order},
                      call->arena, variation_fields, &answer);
    call->engine->findings = outer;
    *varies = answer.varies;
    return status;
}

static void free_program(Candidate *candidate) {
    Program *program = (Program *)candidate;
    modules_free(program);
    mirrors_trim(program, false);
    moves_close_window(&program->peer);
    arena_free(&program->arena);
    free(program);
}

RunStatus program_new(Testbed *testbed, const Trial *trial, Evidence *evidence, Candidate **candidate) {
    static const CandidateOps ops = {.run = run, .finish = finish, .free = free_program};
    Program *program = memory_new(1, sizeof *program);
    *program = (Program){.candidate.ops = &ops, .testbed = testbed, .trial = trial, .evidence = evidence};
    program->peer = (Peer){testbed, trial->program_socket, .allowed_ms = FIRST_ORDERS_MS, .context = program};
    program->tainted.arena = &program->arena;
    *candidate = &program->candidate;
    if (trial->candidate.host_ptx.size > 0)
        modules_add(program, trial->candidate);
    LoadOrder order = {{trial->posing, trial->is_hollow},
                       *trial->program,
                       trial->candidate.target->shared_per_block_opt_in,
                       testbed->engine.sm_count};
    RunStatus status = moves_open_window(&program->peer);
    if (status == RUN_OK)
        status = peer_send_harness(&program->peer);
    program->peer.is_program = true; /* Until now, whatever failed was ours. */
    if (status == RUN_OK)
        status = order_program(program, (Order){"load", load_order_fields, .details = &order},
                               &program->arena, NULL, NULL);
    return status == RUN_OK && (trial->task || trial->posing) ? construct(program, false) : status;
}
