/* One of ATen's operators, called from an extension's C++. It runs in the program's Python, where it is
 * counted and timed like any other. In a sample, only shapes pass. */
#include "base/json.h"
#include "validator/judge/python/hosting.h"
#include "validator/launcher/tensors.h"

static bool is_sample(const KernelCall *call) {
    return call->setup.mode == CALL_SAMPLED;
}

/* Gives each tensor a buffer of Python's. The first is the one that an operator in place changes. */
static Moves lend_tensors(KernelCall *call, const Operator *asked) {
    Testbed *testbed = call->program->testbed;
    Moves moves = {0};
    for (size_t i = 0; i < json_array_size(asked->tensors); i++) {
        json_t *tensor = json_array_get(asked->tensors, i);
        uint64_t address = (uint64_t)json_get_integer(tensor, "block", 0);
        uint64_t bytes = (uint64_t)json_get_integer(tensor, "bytes", 0);
        if (!is_sample(call) && testbed->ops->spoil_tainted && bytes > 0)
            testbed->ops->spoil_tainted(testbed, "an operator's argument", address, bytes,
                                        &call->program->tainted);
        if (!is_sample(call))
            moves_add(&call->arena, &moves, call->next_buffer, address, bytes);
        json_object_set_new(tensor, "buffer", json_integer(call->next_buffer++));
    }
    return moves;
}

static RunStatus place_result(KernelCall *call, const OperatorResult *given, KassayTensor *result,
                              Moves *moves) {
    Program *program = call->program;
    Engine *engine = &program->testbed->engine;
    const TensorType *type = tensor_type(given->type);
    if (type == NULL || given->rank > KASSAY_TENSOR_DIMENSIONS || given->stride_count != given->rank) {
        findings_unsupported(engine->findings, GAP_LIBRARY, 0, NULL,
                             "an operator gives a tensor that kassay lacks");
        return RUN_STOPPED;
    }
    *result = (KassayTensor){.type = given->type, .is_cuda = true, .rank = (long)given->rank};
    double bytes = type->size;
    for (size_t axis = 0; axis < given->rank; axis++) {
        result->sizes[axis] = given->sizes[axis];
        result->strides[axis] = given->strides[axis];
        bytes *= (double)given->sizes[axis];
    }
    uint32_t buffer = call->next_buffer++;
    if (bytes < 0 || bytes > (double)MOST_TENSOR_ELEMENTS || (given->is_hollow && !is_sample(call)))
        return peer_refuse(&program->peer, "an impossible tensor");
    if (bytes == 0)
        return RUN_OK;
    uint64_t address = given->is_hollow ? mirror_made_up(program->testbed, "an operator's result",
                                                         given->type, (uint64_t)bytes)
                                        : 0;
    RunStatus status = given->is_hollow
                           ? RUN_OK
                           : engine->ops->allocate(engine, (uint64_t)bytes, "an operator's result", &address);
    result->data = address;
    if (!given->is_hollow)
        moves_add(&call->arena, moves, buffer, address, (uint64_t)bytes);
    return program_require_room(engine, status, address);
}

static RunStatus operate(KernelCall *call, Operator *asked) {
    Peer *peer = &call->program->peer;
    Moves lent = lend_tensors(call, asked);
    OperateOrder order = {asked->name, asked->arguments, call->next_buffer};
    Operated answer = {0};
    RunStatus status = moves_to_python(peer, lent);
    if (status == RUN_OK)
        status = peer_ask(peer, (Order){"operate", operate_order_fields, .details = &order},
                          (Reply){&call->arena, operated_fields, .answer = &answer});
    asked->failure = answer.failure;
    if (status != RUN_OK || answer.failure)
        return status;
    Moves back = {0};
    if (text_ends_with(text_of(asked->name), "_") && lent.count > 0)
        *ARENA_PUSH(&call->arena, back.items, back.count) = lent.items[0];
    for (size_t i = 0; i < answer.result_count && i < MOST_OPERATOR_RESULTS && status == RUN_OK; i++)
        status = place_result(call, &answer.results[i], &asked->results[asked->result_count++], &back);
    return status == RUN_OK ? moves_from_python(peer, back) : status;
}

RunStatus serve_operator(void *context, Operator *asked) {
    KernelCall *call = context;
    call->program->operator_calls++;
    if (is_sample(call))
        return operate(call, asked);
    RunStatus status = kernel_call_end_part(call, RUN_OK);
    if (status == RUN_OK)
        status = operate(call, asked);
    call->program->testbed->facts = (CallFacts){.share_run = 1};
    return status == RUN_OK ? kernel_call_begin_part(call) : status;
}
