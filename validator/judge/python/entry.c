/* A launcher that calls ATen's operators, for a task. It is then the only module of a program that does
 * nothing but call it, so those operators are run, counted and timed like any that Python calls. */
#include "validator/judge/python/hosting.h"
#include "validator/launcher/tensors.h"

static json_t *delivered_to_json(const KassayArgument *delivered) {
    const TensorType *type = tensor_type_of_element(delivered->type);
    KassayTensor tensor = {.type = (int)type->number,
                           .element_size = type->size,
                           .rank = delivered->rank,
                           .data = delivered->address};
    uint64_t bytes = (uint64_t)type->size;
    for (int axis = 0; axis < delivered->rank; axis++) {
        tensor.sizes[axis] = delivered->shape[axis];
        bytes *= (uint64_t)delivered->shape[axis];
    }
    tensor_set_dense_strides(&tensor);
    json_t *described = tensor_to_json(&tensor, tensor.data, bytes);
    json_object_set_new(described, "is_library_result", json_true());
    return described;
}

/* The storages are the task's buffers, in their order. */
static RunStatus enter(KernelCall *call, void *context) {
    (void)context;
    const Call *outer = call->program->call;
    CallArgument arguments[TASK_MOST_ARGUMENTS];
    for (size_t i = 0, storage = 0; i < outer->argument_count; i++) {
        arguments[i] = outer->arguments[i];
        if (arguments[i].bytes == 0)
            continue;
        if (storage == call->ask->storage_count || call->storages[storage].bytes != arguments[i].bytes)
            return peer_refuse(&call->program->peer, "other buffers than the task's");
        arguments[i].value.address = call->storages[storage++].value.address;
    }
    RunStatus status = kernel_call_load_launcher(call);
    if (status == RUN_OK)
        status = launcher_call(call->module->launcher, arguments, outer->argument_count, &call->report);
    json_array_append_new(call->returned,
                          json_pack("{s:I}", "list", (json_int_t)call->report.delivered_count));
    for (size_t i = 0; i < call->report.delivered_count; i++)
        json_array_append_new(call->returned, delivered_to_json(&call->report.delivered[i]));
    return status;
}

RunStatus serve_enter(void *context, const json_t *details, Text blob) {
    (void)blob;
    Program *program = context;
    if (program->call == NULL || program->trial->candidate.host_ptx.size == 0)
        return peer_refuse(&program->peer, "a call of a launcher that there is not");
    CallAsk ask = {0};
    KernelCall call = {.program = program, .ask = &ask.call, .function = ""};
    RunStatus status = peer_read(&program->peer, &call.arena, call_ask_fields, details, &ask);
    if (status == RUN_OK)
        status = kernel_call_serve(&call, enter, NULL);
    arena_free(&call.arena);
    return status;
}
