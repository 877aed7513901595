/* Tensors: what can be asked of them, and the few operations that compute nothing and so may go into an
 * entry. */
#include "validator/source/python/follower.h"

#include <string.h>

Value name_result(Follower *follower, Value value) {
    if (value.type == VALUE_UNKNOWN || follower->doubt > 0)
        return lose_track(follower, "works on tensors under a condition that kassay cannot decide");
    Text name = text_of(arena_format(follower->arena, "__kassay_value%zu", follower->variable_count++));
    buffer_format(&follower->statements, "auto %s = %s;\n", name.data, value.text.data);
    value.text = name;
    return value;
}

Value apply_operator(Follower *follower, Text name, const Arguments *operands) {
    if (follower->forward_calls == 0)
        return (Value){0};
    follower->operator_count++;
    follower->last_operator = name;
    follower->last_operands = *operands;
    lose_track(follower,
               arena_format(follower->arena, "applies %.*s to a tensor", TEXT_ARGS(text_cut(name, 100))));
    return (Value){.type = VALUE_TENSOR};
}

/* The task's shape need not be the prompt's, so a path that depends on it proves nothing. */
static Value shape_of(Follower *follower, Value tensor) {
    follower->may_miss_calls = true;
    return tensor.items ? (Value){.type = VALUE_SEQUENCE, .items = tensor.items, .count = tensor.count}
                        : (Value){0};
}

static Value rank_of(Follower *follower, Value tensor) {
    return shape_of(follower, tensor).type == VALUE_SEQUENCE ? integer_value((int64_t)tensor.count)
                                                             : (Value){0};
}

static Value element_count_of(Follower *follower, Value tensor) {
    Value count = shape_of(follower, tensor).type == VALUE_SEQUENCE ? integer_value(1) : (Value){0};
    for (size_t i = 0; i < tensor.count; i++)
        count = apply_binary(follower, text_of("*"), count, tensor.items[i]);
    return count;
}

Value tensor_attribute(Follower *follower, Value tensor, Text name) {
    if (word_is_any(name, "is_cuda requires_grad"))
        return integer_value(text_is(name, "is_cuda"));
    if (text_is(name, "device"))
        return path_value("device");
    if (text_is(name, "shape"))
        return shape_of(follower, tensor);
    if (text_is(name, "ndim"))
        return rank_of(follower, tensor);
    if (text_is(name, "dtype") && tensor.dtype) {
        follower->may_miss_calls = true;
        return path_value(tensor.dtype);
    }
    return word_is_any(name, "T mT data") ? apply_operator(follower, name, &(Arguments){0}) : (Value){0};
}

/* Either one sequence, or the positional arguments from `first` on. */
static Value sizes_among(const Arguments *arguments, size_t first) {
    if (arguments->positional_count == first + 1 && arguments->items[first].type == VALUE_SEQUENCE)
        return arguments->items[first];
    if (arguments->positional_count <= first)
        return (Value){0};
    return (Value){.type = VALUE_SEQUENCE,
                   .items = arguments->items + first,
                   .count = arguments->positional_count - first};
}

static Value with_form(Value tensor, Value *extents, size_t rank, const char *dtype) {
    tensor.items = tensor.type == VALUE_TENSOR ? extents : NULL;
    tensor.count = tensor.items ? rank : 0;
    tensor.dtype = dtype;
    return tensor;
}

static Value reshape(Follower *follower, Value tensor, Value sizes) {
    const char *list = sizes.type == VALUE_SEQUENCE ? value_as_code(follower, sizes) : NULL;
    if (list == NULL || tensor.text.size == 0)
        return apply_operator(follower, text_of("reshape"), &(Arguments){0});
    Value result = name_result(
        follower, code_value(follower, VALUE_TENSOR, "KASSAY_RESHAPE(%s, %s)", tensor.text.data, list));
    Value extents = sequence_value(follower, sizes.count);
    for (size_t i = 0; i < extents.count && result.type == VALUE_TENSOR; i++) {
        bool is_inferred = sizes.items[i].type == VALUE_INTEGER && sizes.items[i].integer < 0;
        extents.items[i] = is_inferred
                               ? code_value(follower, VALUE_SIZE, "KASSAY_SIZE(%s, %zu)", result.text.data, i)
                               : sizes.items[i];
    }
    return with_form(result, extents.items, extents.count, tensor.dtype);
}

/* Whether x.to(...) names only the device and the type that the tensor already has. */
static bool is_already(Value tensor, const Arguments *arguments) {
    for (size_t i = 0; i < arguments->count; i++) {
        Value wanted = arguments->items[i];
        bool is_device = value_is_path(wanted, "device") ||
                         (wanted.type == VALUE_STRING && text_starts_with(wanted.text, "cuda"));
        if (!is_device && !text_is(arguments->keywords[i], "non_blocking") &&
            !(tensor.dtype && value_is_path(wanted, tensor.dtype)))
            return false;
    }
    return true;
}

static bool changes_nothing(Value tensor, Text method, const Arguments *arguments) {
    if (word_is_any(method, "to cuda contiguous detach"))
        return is_already(tensor, arguments);
    const char *dtype = text_is(method, "float")  ? "torch.float32"
                        : text_is(method, "half") ? "torch.float16"
                                                  : NULL;
    return dtype && tensor.dtype && strcmp(dtype, tensor.dtype) == 0;
}

Value call_tensor_method(Follower *follower, Value tensor, Text method, const Arguments *arguments) {
    const Value *first = arguments_find(arguments, 0, "dim");
    if (changes_nothing(tensor, method, arguments))
        return tensor;
    if (text_is(method, "is_contiguous") && arguments->count == 0)
        return integer_value(true);
    if (word_is_any(method, "dim ndimension"))
        return rank_of(follower, tensor);
    if (word_is_any(method, "numel nelement"))
        return element_count_of(follower, tensor);
    if (text_is(method, "size"))
        return first ? apply_index(follower, shape_of(follower, tensor), *first) : shape_of(follower, tensor);
    if (text_is(method, "clone") && arguments->count == 0 && tensor.text.size > 0) {
        Value copy =
            name_result(follower, code_value(follower, VALUE_TENSOR, "KASSAY_CLONE(%s)", tensor.text.data));
        return with_form(copy, tensor.items, tensor.count, tensor.dtype);
    }
    if (word_is_any(method, "view reshape"))
        return reshape(follower, tensor, sizes_among(arguments, 0));
    if (word_is_any(method, "view_as reshape_as") && first && first->type == VALUE_TENSOR)
        return reshape(follower, tensor, shape_of(follower, *first));
    Arguments operands = {0};
    arguments_add(follower, &operands, text_of(""), tensor);
    for (size_t i = 0; i < arguments->count; i++)
        arguments_add(follower, &operands, arguments->keywords[i], arguments->items[i]);
    return apply_operator(follower, method, &operands);
}

static const char *scalar_type_of(const char *dtype) {
    static const char *const types[][2] = {{"torch.float32", "kFloat"},     {"torch.float16", "kHalf"},
                                           {"torch.bfloat16", "kBFloat16"}, {"torch.float64", "kDouble"},
                                           {"torch.int32", "kInt"},         {"torch.int64", "kLong"}};
    for (size_t i = 0; dtype && i < COUNT_OF(types); i++)
        if (strcmp(types[i][0], dtype) == 0)
            return types[i][1];
    return NULL;
}

/* Outside `forward` only the shape is kept, which is all that get_inputs needs. */
Value create_tensor(Follower *follower, Text function, const Arguments *arguments) {
    bool is_like = text_ends_with(function, "_like");
    const Value *model = is_like ? arguments_find(arguments, 0, "input") : NULL;
    const Value *asked_dtype = arguments_find(arguments, SIZE_MAX, "dtype");
    const Value *device = arguments_find(arguments, SIZE_MAX, "device");
    Value sizes = sizes_among(arguments, 0);
    const char *dtype = "torch.float32";
    if (is_like) {
        sizes = model && model->type == VALUE_TENSOR ? shape_of(follower, *model) : (Value){0};
        dtype = model ? model->dtype : NULL;
    }
    if (asked_dtype)
        dtype = asked_dtype->type == VALUE_PATH ? arena_string(follower->arena, asked_dtype->text) : NULL;
    const char *list = sizes.type == VALUE_SEQUENCE ? value_as_code(follower, sizes) : NULL;
    if (follower->forward_calls == 0)
        return list ? with_form((Value){.type = VALUE_TENSOR}, sizes.items, sizes.count, dtype) : (Value){0};
    bool is_on_device =
        device ? value_is_path(*device, "device") || text_starts_with(device->text, "cuda") : is_like;
    bool is_zeroed = text_starts_with(function, "zeros");
    if (!list || !is_on_device || !scalar_type_of(dtype) ||
        !(is_zeroed || text_starts_with(function, "empty")))
        return apply_operator(follower, function, arguments);
    Value made = code_value(follower, VALUE_TENSOR, "KASSAY_NEW_TENSOR(%s, %s, %s)",
                            is_zeroed ? "zeros" : "empty", scalar_type_of(dtype), list);
    return with_form(name_result(follower, made), sizes.items, sizes.count, dtype);
}
