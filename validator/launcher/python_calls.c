/* A call from Python: what kernels/entries/python.cuh asks of its arguments, and what it returns. */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "validator/launcher/tensors.h"

enum {
    LONGEST_NAME = 256,
    LONGEST_DECLARATION = 2048,
    MOST_RETURNED = 4096
};

#define NO_VALUE UINT64_MAX

static uint64_t number_value(Launcher *launcher, const json_t *value) {
    CallState *call = &launcher->call;
    *ARENA_PUSH(&call->arena, call->values, call->value_count) = value;
    return call->value_count - 1;
}

/* TORCH_LIBRARY may give a whole schema, as in "space::name(Tensor x) -> Tensor". */
static Text declared_name(const char *declaration) {
    Text name = text_trim((Text){declaration, strcspn(declaration, "(")});
    size_t scope = text_find(name, 0, "::");
    return scope < name.size ? text_slice(name, scope + 2, name.size) : name;
}

static uint64_t serve_wants(Launcher *launcher, const Arguments *arguments) {
    const PythonCall *python = launcher->call.python;
    char declaration[LONGEST_DECLARATION];
    if (python == NULL || json_array_size(python->returned) > 0 ||
        !host_string(launcher, arguments->at[0], declaration, sizeof declaration) ||
        !text_is(declared_name(declaration), python->function))
        return NO_VALUE;
    return json_array_size(python->arguments) + json_object_size(python->keywords);
}

static uint64_t serve_argument(Launcher *launcher, const Arguments *arguments) {
    const PythonCall *python = launcher->call.python;
    char keyword[LONGEST_NAME];
    const json_t *value = python ? json_array_get(python->arguments, arguments->at[0]) : NULL;
    if (python && !value && arguments->at[1] &&
        host_string(launcher, arguments->at[1], keyword, sizeof keyword))
        value = json_object_get(python->keywords, keyword);
    return value ? number_value(launcher, value) : NO_VALUE;
}

static uint64_t publish_tensor(Launcher *launcher, const json_t *described) {
    const PythonCall *python = launcher->call.python;
    const json_t *sizes = json_object_get(described, "sizes"),
                 *strides = json_object_get(described, "strides");
    KassayTensor tensor = {
        .type = (int)json_get_integer(described, "type", -1),
        .is_cuda = true,
        .rank = (long)json_array_size(sizes),
        .storage_offset = json_get_integer(described, "offset", 0),
    };
    for (size_t axis = 0; axis < json_array_size(sizes) && axis < KASSAY_TENSOR_DIMENSIONS; axis++) {
        tensor.sizes[axis] = json_integer_value(json_array_get(sizes, axis));
        tensor.strides[axis] = json_integer_value(json_array_get(strides, axis));
    }
    size_t storage = (size_t)json_get_integer(described, "storage", 0);
    if (!tensor_complete(launcher, &tensor))
        return 0;
    if (storage < python->storage_count)
        tensor.data = python->storages[storage].value.address +
                      (uint64_t)tensor.storage_offset * (uint64_t)tensor.element_size;
    return tensor_publish(launcher, &tensor);
}

static uint64_t publish_string(Launcher *launcher, const char *string) {
    Block *block = allocate_block(launcher, BLOCK_HOST_TENSOR, strlen(string) + 1);
    return block && host_write(launcher, block->address, string, block->size) ? block->address : 0;
}

static KassayValue value_of_object(Launcher *launcher, const json_t *object) {
    const char *real = json_get_string(object, "real", NULL);
    if (real)
        return (KassayValue){KASSAY_VALUE_REAL, .real = strtod(real, NULL)};
    if (json_object_get(object, "storage"))
        return (KassayValue){KASSAY_VALUE_TENSOR, .address = publish_tensor(launcher, object)};
    return (KassayValue){.kind = KASSAY_VALUE_OTHER};
}

static KassayValue value_of(Launcher *launcher, const json_t *json) {
    if (json_is_object(json))
        return value_of_object(launcher, json);
    if (json_is_string(json))
        return (KassayValue){KASSAY_VALUE_STRING,
                             .address = publish_string(launcher, json_string_value(json))};
    if (json_is_integer(json))
        return (KassayValue){KASSAY_VALUE_INTEGER, .integer = json_integer_value(json)};
    if (json_is_boolean(json))
        return (KassayValue){KASSAY_VALUE_BOOL, .integer = json_is_true(json)};
    if (!json_is_array(json))
        return (KassayValue){.kind = KASSAY_VALUE_NONE};
    KassayValue list = {KASSAY_VALUE_LIST, (long)json_array_size(json),
                        .address = launcher->call.value_count};
    for (size_t i = 0; i < json_array_size(json); i++)
        number_value(launcher, json_array_get(json, i));
    return list;
}

static uint64_t serve_read(Launcher *launcher, const Arguments *arguments) {
    const CallState *call = &launcher->call;
    uint64_t number = arguments->at[0];
    KassayValue value = value_of(launcher, number < call->value_count ? call->values[number] : NULL);
    return host_write(launcher, arguments->at[1], &value, sizeof value);
}

json_t *tensor_to_json(const KassayTensor *tensor, uint64_t block, uint64_t bytes) {
    json_t *sizes = json_array(), *strides = json_array();
    for (long axis = 0; axis < tensor->rank; axis++) {
        json_array_append_new(sizes, json_integer(tensor->sizes[axis]));
        json_array_append_new(strides, json_integer(tensor->strides[axis]));
    }
    json_int_t offset = bytes > 0 ? (json_int_t)(tensor->data - block) / tensor->element_size : 0;
    return json_pack("{s:i, s:o, s:o, s:I, s:I, s:I}", "type", tensor->type, "sizes", sizes, "strides",
                     strides, "offset", offset, "block", (json_int_t)block, "bytes", (json_int_t)bytes);
}

static json_t *returned_tensor(Launcher *launcher, uint64_t handle) {
    KassayTensor tensor;
    if (!finish_stream(launcher, EVERY_STREAM) || !tensor_read(launcher, handle, &tensor))
        return NULL;
    const Block *block = blocks_find(&launcher->blocks, tensor.data);
    if (tensor.count > 0 && (block == NULL || !block_is_on_device(block) || block->kind == BLOCK_VARIABLE)) {
        stop_unsupported(launcher, GAP_FEATURE, "a returned tensor that PyTorch did not allocate on the GPU");
        return NULL;
    }
    if (tensor.count == 0)
        return tensor_to_json(&tensor, 0, 0);
    if (!check_device_range(launcher, tensor.data, tensor_span(&tensor), false))
        return NULL;
    json_t *described = tensor_to_json(&tensor, block->address, block->size);
    json_object_set_new(described, "is_library_result", json_boolean(block->is_library_result));
    return described;
}

json_t *number_to_json(const KassayValue *value) {
    if (value->kind == KASSAY_VALUE_REAL)
        return json_pack("{s:o}", "real", json_sprintf("%.17g", value->real));
    if (value->kind == KASSAY_VALUE_BOOL)
        return json_boolean(value->integer);
    return value->kind == KASSAY_VALUE_INTEGER ? json_integer(value->integer) : json_null();
}

static json_t *returned_value(Launcher *launcher, const KassayValue *value) {
    if (value->kind == KASSAY_VALUE_TENSOR)
        return returned_tensor(launcher, value->address);
    if (value->kind != KASSAY_VALUE_LIST && value->kind != KASSAY_VALUE_TUPLE)
        return number_to_json(value);
    return json_pack("{s:I}", value->kind == KASSAY_VALUE_LIST ? "list" : "tuple",
                     (json_int_t)value->integer);
}

static uint64_t serve_return(Launcher *launcher, const Arguments *arguments) {
    const PythonCall *python = launcher->call.python;
    KassayValue value;
    if (python == NULL || !host_read(launcher, arguments->at[0], &value, sizeof value))
        return 0;
    if (json_array_size(python->returned) == MOST_RETURNED)
        return stop_unsupported(launcher, GAP_LIMIT, "over %d returned values", MOST_RETURNED);
    json_array_append_new(python->returned, returned_value(launcher, &value));
    return 0;
}

static uint64_t serve_lacks_type(Launcher *launcher, const Arguments *arguments) {
    (void)arguments;
    return stop_unsupported(launcher, GAP_FEATURE,
                            "a parameter or a result of a type that kassay cannot convert");
}

const Service python_services[] = {
    {"__kassay_python_wants", serve_wants},
    {"__kassay_python_argument", serve_argument},
    {"__kassay_python_read", serve_read},
    {"__kassay_python_return", serve_return},
    {"__kassay_python_lacks_type", serve_lacks_type},
    {0},
};

RunStatus launcher_call_from_python(Launcher *launcher, const PythonCall *python, CallReport *report) {
    launcher->call.python = python;
    RunStatus status = launcher_call(launcher, python->storages, python->storage_count, report);
    if (status != RUN_OK || json_array_size(python->returned) > 0)
        return status;
    launcher->line = 0;
    stop_with_error(launcher, "wrong_signature",
                    "Export the function under that name, and pass each of its parameters, with its type.",
                    "the extension has no function %s that takes the %zu arguments which Python gives it",
                    python->function,
                    json_array_size(python->arguments) + json_object_size(python->keywords));
    return launcher->status;
}
