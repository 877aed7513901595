/* ATen's operators, as kernels/include/aten/operators.h calls them. PyTorch runs them, where it is the
 * caller. */
#include <stdio.h>

#include "base/json.h"
#include "validator/launcher/tensors.h"

enum {
    LONGEST_WORD = 128,
    MOST_ITEMS = 1024,
    DEEPEST_LIST = 2
};

typedef struct {
    Launcher *launcher;
    Operator asked;
    bool is_on_device; /* Whether PyTorch would leave the results there. */
} Marshal;

void launcher_serve_operators(Launcher *launcher, OperatorFunction *operate, void *context) {
    launcher->call.operate = operate;
    launcher->call.operator_context = context;
}

bool operators_are_served(const Launcher *launcher) {
    return launcher->call.operate != NULL;
}

static json_t *encode_tensor(Marshal *marshal, KassayTensor tensor) {
    Launcher *launcher = marshal->launcher;
    marshal->is_on_device |= tensor.is_cuda;
    if (!tensor.is_cuda && !tensor_convert(launcher, &tensor, tensor.type, true, 0))
        return NULL;
    uint64_t bytes = tensor.count > 0 ? tensor_span(&tensor) : 0;
    bool is_written =
        json_array_size(marshal->asked.tensors) == 0 && text_ends_with(text_of(marshal->asked.name), "_");
    if (bytes > 0 && !check_device_range(launcher, tensor.data, bytes, is_written))
        return NULL;
    json_t *layout = tensor_to_json(&tensor, tensor.data, bytes);
    json_array_append(marshal->asked.tensors, layout);
    return layout;
}

static json_t *encode_list(Marshal *marshal, uint64_t address, uint64_t count, int depth);

static json_t *encode(Marshal *marshal, const KassayValue *value, int depth) {
    Launcher *launcher = marshal->launcher;
    KassayTensor tensor;
    char word[LONGEST_WORD];
    switch (value->kind) {
    case KASSAY_VALUE_TENSOR:
        return tensor_read(launcher, value->address, &tensor) ? encode_tensor(marshal, tensor) : NULL;
    case KASSAY_VALUE_LIST:
        return encode_list(marshal, value->address, (uint64_t)value->integer, depth + 1);
    case KASSAY_VALUE_STRING:
        return json_from_string(host_string(launcher, value->address, word, sizeof word));
    case KASSAY_VALUE_OPTIONS:
        marshal->is_on_device |= value->address != 0;
        return json_pack("{s:I}", "options", (json_int_t)value->integer);
    case KASSAY_VALUE_OTHER:
        stop_unsupported(launcher, GAP_LIBRARY, "ATen's %s is given a type that kassay cannot pass on",
                         marshal->asked.name);
        return NULL;
    default:
        return number_to_json(value);
    }
}

static json_t *encode_list(Marshal *marshal, uint64_t address, uint64_t count, int depth) {
    Launcher *launcher = marshal->launcher;
    json_t *list = json_array();
    if (count > MOST_ITEMS || depth > DEEPEST_LIST)
        stop_unsupported(launcher, GAP_LIMIT, "ATen's %s is given too long a list", marshal->asked.name);
    KassayValue item;
    for (uint64_t i = 0; i < count && is_running(launcher) &&
                         host_read(launcher, address + i * sizeof item, &item, sizeof item);
         i++)
        json_array_append_new(list, encode(marshal, &item, depth));
    return list;
}

/* The result's memory is the launcher's from now on. */
static bool adopt_result(Launcher *launcher, KassayTensor *result) {
    uint64_t address = result->data;
    double bytes = tensor_type(result->type)->size;
    for (long axis = 0; axis < result->rank; axis++)
        bytes *= (double)result->sizes[axis];
    Block *block =
        address ? blocks_add(&launcher->blocks, BLOCK_DEVICE_TENSOR, address, (uint64_t)bytes) : NULL;
    if (block) {
        snprintf(block->name, sizeof block->name, "the tensor of line %d", launcher->line);
        block->is_library_result = true;
        launcher->tensor_count++;
    }
    return tensor_complete(launcher, result);
}

/* It takes over `arguments`. */
static bool run_operator(Marshal *marshal, json_t *arguments) {
    Launcher *launcher = marshal->launcher;
    Operator *asked = &marshal->asked;
    asked->arguments = arguments;
    if (is_running(launcher))
        proceed(launcher, launcher->call.operate(launcher->call.operator_context, asked));
    json_decref(arguments);
    json_decref(asked->tensors);
    if (asked->failure)
        throw_from_torch(launcher, "%s", asked->failure);
    for (size_t i = 0; i < asked->result_count; i++)
        adopt_result(launcher, &asked->results[i]);
    return is_running(launcher);
}

bool operator_copy(Launcher *launcher, const KassayTensor *to, const KassayTensor *from) {
    Marshal *marshal = &(Marshal){launcher, .asked = {"copy_", .tensors = json_array()}};
    json_t *arguments = json_array();
    json_array_append_new(arguments, encode_tensor(marshal, *to));
    json_array_append_new(arguments, encode_tensor(marshal, *from));
    return run_operator(marshal, arguments);
}

/* False has ended the call. */
static bool begin_operator(Launcher *launcher, const char *name) {
    if (!operators_are_served(launcher))
        return stop_unsupported(launcher, GAP_PYTORCH, "%s takes PyTorch", name);
    return tensor_begin_work(launcher, true, name);
}

void operator_multiply(Launcher *launcher, const KassayTensor *c, const KassayTensor *a,
                       const KassayTensor *b, double beta, double alpha) {
    if (!begin_operator(launcher, launcher->api))
        return;
    Marshal *marshal = &(Marshal){launcher, .asked = {"baddbmm_", .tensors = json_array()}};
    json_t *arguments = json_array();
    const KassayTensor *tensors[] = {c, a, b};
    for (size_t i = 0; i < COUNT_OF(tensors); i++)
        json_array_append_new(arguments, encode_tensor(marshal, *tensors[i]));
    json_array_append_new(arguments, number_to_json(&(KassayValue){KASSAY_VALUE_REAL, .real = beta}));
    json_array_append_new(arguments, number_to_json(&(KassayValue){KASSAY_VALUE_REAL, .real = alpha}));
    run_operator(marshal, arguments);
}

/* (name, arguments, their count, room for the results' handles, its length). Gives the number of results. */
static uint64_t serve_operator(Launcher *launcher, const Arguments *arguments) {
    const uint64_t *at = arguments->at;
    char name[LONGEST_WORD];
    if (!host_string(launcher, at[0], name, sizeof name))
        return 0;
    if (!begin_operator(launcher, arena_format(&launcher->call.arena, "ATen's operator %s", name)))
        return 0;
    Marshal *marshal = &(Marshal){launcher, .asked = {name, .tensors = json_array()}};
    if (!run_operator(marshal, encode_list(marshal, at[1], at[2], 0)))
        return 0;
    for (size_t i = 0; i < marshal->asked.result_count && i < at[4]; i++) {
        KassayTensor *result = &marshal->asked.results[i];
        if (!marshal->is_on_device && !tensor_convert(launcher, result, result->type, false, 0))
            return 0;
        give_word(launcher, at[3] + i * sizeof(uint64_t), tensor_publish(launcher, result));
    }
    return marshal->asked.result_count;
}

const Service operator_services[] = {{"__kassay_operator", serve_operator}, {0}};
