/* Tensors: their descriptions, their making, and their way in from the task and back out. */
#include "validator/launcher/tensors.h"

#include <string.h>

enum {
    MOST_DELIVERED = 64
};

static const TensorType types[] = {
    {"Float", KASSAY_FLOAT, 4, ELEMENT_F32, .is_real = true},
    {"Double", KASSAY_DOUBLE, 8, ELEMENT_F64, .is_real = true},
    {"Half", KASSAY_HALF, 2, ELEMENT_F16, .is_real = true},
    {"BFloat16", KASSAY_BFLOAT16, 2, ELEMENT_BF16, .is_real = true},
    {"Float8_e4m3fn", KASSAY_FLOAT8_E4M3, 1, ELEMENT_E4M3, .is_real = true},
    {"Float8_e5m2", KASSAY_FLOAT8_E5M2, 1, ELEMENT_E5M2, .is_real = true},
    {"Char", KASSAY_CHAR, 1, ELEMENT_I8, .is_signed = true},
    {"Short", KASSAY_SHORT, 2, ELEMENT_TYPE_COUNT, .is_signed = true},
    {"Int", KASSAY_INT, 4, ELEMENT_I32, .is_signed = true},
    {"Long", KASSAY_LONG, 8, ELEMENT_I64, .is_signed = true},
    {"Byte", KASSAY_BYTE, 1, ELEMENT_U8, .is_signed = false},
    {"Bool", KASSAY_BOOL, 1, ELEMENT_U8, .is_signed = false},
    {"UInt16", KASSAY_UINT16, 2, ELEMENT_TYPE_COUNT, .is_signed = false},
    {"UInt64", KASSAY_UINT64, 8, ELEMENT_TYPE_COUNT, .is_signed = false},
    {"UInt32", KASSAY_UINT32, 4, ELEMENT_U32, .is_signed = false},
};

const TensorType *tensor_type(int number) {
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if ((int)types[i].number == number)
            return &types[i];
    return NULL;
}

const TensorType *tensor_type_of_element(int element) {
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if ((int)types[i].element == element)
            return &types[i];
    return NULL;
}

uint64_t throw_from_torch(Launcher *launcher, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(&launcher->call.arena, format, arguments);
    va_end(arguments);
    return give_up(launcher, "makes PyTorch throw", message);
}

bool tensor_complete(Launcher *launcher, KassayTensor *tensor) {
    const TensorType *type = tensor_type(tensor->type);
    if (tensor->type == KASSAY_UNDEFINED)
        return throw_from_torch(launcher, "the tensor is undefined");
    if (type == NULL)
        return stop_unsupported(launcher, GAP_FEATURE, "a tensor of PyTorch's type number %d", tensor->type);
    if (tensor->rank < 0 || tensor->rank > KASSAY_TENSOR_DIMENSIONS)
        return stop_unsupported(launcher, GAP_LIMIT, "a tensor of %ld dimensions", tensor->rank);
    double dense_stride = 1, reach = 0;
    bool is_empty = false, is_contiguous = true;
    for (long axis = tensor->rank - 1; axis >= 0; axis--) {
        long size = tensor->sizes[axis], stride = tensor->strides[axis];
        if (size < 0 || stride < 0)
            return throw_from_torch(launcher, "a tensor cannot have a size or a stride of %ld",
                                    size < 0 ? size : stride);
        is_empty |= size == 0;
        is_contiguous &= size == 1 || (double)stride == dense_stride;
        dense_stride *= size ? (double)size : 1;
        reach += (double)stride * (size ? (double)size : 1);
    }
    if (dense_stride > MOST_TENSOR_ELEMENTS ||
        reach > (double)MOST_TENSOR_ELEMENTS * KASSAY_TENSOR_DIMENSIONS)
        return throw_from_torch(launcher, "out of memory, for a tensor of %.0f elements", dense_stride);
    tensor->element_size = type->size;
    tensor->count = is_empty ? 0 : (long)dense_stride;
    tensor->is_contiguous = is_contiguous || is_empty;
    return true;
}

void tensor_set_dense_strides(KassayTensor *tensor) {
    long stride = 1;
    for (long axis = tensor->rank - 1; axis >= 0; axis--) {
        tensor->strides[axis] = stride;
        /* tensor_complete refuses what overflows here. */
        if (tensor->sizes[axis] > 0 && __builtin_mul_overflow(stride, tensor->sizes[axis], &stride))
            stride = 0;
    }
}

bool tensor_read(Launcher *launcher, uint64_t handle, KassayTensor *tensor) {
    return host_read(launcher, handle, tensor, sizeof *tensor) && tensor_complete(launcher, tensor);
}

bool tensor_read_list(Launcher *launcher, uint64_t address, uint64_t count,
                      long list[KASSAY_TENSOR_DIMENSIONS]) {
    if (count > KASSAY_TENSOR_DIMENSIONS)
        return stop_unsupported(launcher, GAP_LIMIT, "a tensor of over %d dimensions",
                                KASSAY_TENSOR_DIMENSIONS);
    return host_read(launcher, address, list, count * sizeof *list);
}

bool tensor_wrap_dimension(Launcher *launcher, long rank, long *dimension) {
    if (*dimension < -rank || *dimension >= rank)
        return throw_from_torch(launcher, "dimension %ld is out of range for a tensor of %ld", *dimension,
                                rank);
    *dimension += *dimension < 0 ? rank : 0;
    return true;
}

uint64_t tensor_publish(Launcher *launcher, KassayTensor *tensor) {
    Block *block = tensor_complete(launcher, tensor)
                       ? allocate_block(launcher, BLOCK_HOST_TENSOR, sizeof *tensor)
                       : NULL;
    return block && host_write(launcher, block->address, tensor, sizeof *tensor) ? block->address : 0;
}

static bool allocate_elements(Launcher *launcher, KassayTensor *tensor) {
    tensor->data = 0;
    tensor->storage_offset = 0;
    if (!tensor_complete(launcher, tensor) || tensor->count == 0)
        return is_running(launcher);
    Block *block = allocate_block(launcher, tensor->is_cuda ? BLOCK_DEVICE_TENSOR : BLOCK_HOST_TENSOR,
                                  (uint64_t)tensor->count * (uint64_t)tensor->element_size);
    tensor->data = block ? block->address : 0;
    return block != NULL;
}

/* Whether some order of its dimensions is contiguous. */
static bool is_dense(const KassayTensor *tensor) {
    for (long stride = 1; stride < tensor->count;) {
        long axis = 0;
        while (axis < tensor->rank && (tensor->sizes[axis] == 1 || tensor->strides[axis] != stride))
            axis++;
        if (axis == tensor->rank)
            return false;
        stride *= tensor->sizes[axis];
    }
    return true;
}

bool tensor_make_like(Launcher *launcher, const KassayTensor *model, int type, bool is_cuda, int flags,
                      KassayTensor *made) {
    *made = *model;
    made->type = type;
    made->is_cuda = is_cuda;
    if ((flags & KASSAY_CONTIGUOUS) || !is_dense(model))
        tensor_set_dense_strides(made);
    return allocate_elements(launcher, made);
}

static uint64_t serve_empty(Launcher *launcher, const Arguments *arguments) {
    const uint64_t *at = arguments->at;
    KassayTensor tensor = {.rank = (long)at[1], .type = (int)at[2], .is_cuda = at[3] != 0};
    if (!tensor_read_list(launcher, at[0], at[1], tensor.sizes))
        return 0;
    tensor_set_dense_strides(&tensor);
    return allocate_elements(launcher, &tensor) ? tensor_publish(launcher, &tensor) : 0;
}

static uint64_t serve_like(Launcher *launcher, const Arguments *arguments) {
    const uint64_t *at = arguments->at;
    KassayTensor model, made;
    if (!tensor_read(launcher, at[0], &model) ||
        !tensor_make_like(launcher, &model, (int)at[1], at[2] != 0, (int)at[3], &made))
        return 0;
    return tensor_publish(launcher, &made);
}

static uint64_t serve_over(Launcher *launcher, const Arguments *arguments) {
    const uint64_t *at = arguments->at;
    KassayTensor tensor = {.data = at[0], .rank = (long)at[3], .type = (int)at[4], .is_cuda = at[5] != 0};
    if (!tensor_read_list(launcher, at[1], at[3], tensor.sizes))
        return 0;
    tensor_set_dense_strides(&tensor);
    if (at[2] && !tensor_read_list(launcher, at[2], at[3], tensor.strides))
        return 0;
    return tensor_publish(launcher, &tensor);
}

static uint64_t serve_of(Launcher *launcher, const Arguments *arguments) {
    KassayArgument buffer;
    if (!host_read(launcher, arguments->at[0], &buffer, sizeof buffer))
        return 0;
    const TensorType *type = tensor_type_of_element(buffer.type);
    KassayTensor tensor = {
        .type = type ? (int)type->number : KASSAY_UNDEFINED, .is_cuda = true, .data = buffer.address};
    for (; tensor.rank < buffer.rank && tensor.rank < KASSAY_MOST_DIMENSIONS; tensor.rank++)
        tensor.sizes[tensor.rank] = buffer.shape[tensor.rank];
    tensor_set_dense_strides(&tensor);
    return tensor_publish(launcher, &tensor);
}

static KassayArgument describe_delivery(const KassayTensor *tensor) {
    KassayArgument delivered = {.address = tensor->data,
                                .type = tensor_type(tensor->type)->element,
                                .rank = 1,
                                .shape = {tensor->count}};
    if (tensor->rank <= KASSAY_MOST_DIMENSIONS) {
        delivered.rank = (int)tensor->rank;
        for (long axis = 0; axis < tensor->rank; axis++)
            delivered.shape[axis] = tensor->sizes[axis];
    }
    return delivered;
}

static uint64_t serve_deliver(Launcher *launcher, const Arguments *arguments) {
    CallReport *report = &launcher->call.report;
    KassayTensor tensor;
    launcher->api = "returning the tensor";
    if (report->delivered_count == MOST_DELIVERED)
        return stop_unsupported(launcher, GAP_LIMIT, "over %d returned tensors", MOST_DELIVERED);
    if (!finish_stream(launcher, EVERY_STREAM) || !tensor_read(launcher, arguments->at[0], &tensor))
        return 0;
    if (!tensor.is_cuda)
        return stop_with_error(launcher, "wrong_output", "Make it with the input's options().",
                               "the returned tensor is on the CPU");
    if (tensor_type(tensor.type)->element == ELEMENT_TYPE_COUNT)
        return stop_with_error(launcher, "wrong_output", "Return a tensor of the task's type.",
                               "the returned tensor holds %s", tensor_type(tensor.type)->name);
    if (!tensor_make_contiguous(launcher, &tensor))
        return 0;
    uint64_t bytes = (uint64_t)tensor.count * (uint64_t)tensor.element_size;
    if (bytes > 0 && !check_device_range(launcher, tensor.data, bytes, false))
        return 0;
    /* Without any launch, `no_launch` is the better verdict. */
    if (bytes > 0 && blocks_find(&launcher->blocks, tensor.data)->is_library_result &&
        report->launch_count > 0 && !operators_are_served(launcher))
        return stop_unsupported(
            launcher, GAP_PYTORCH,
            "the returned tensor's elements are put in order by ATen, and not by a kernel");
    *ARENA_PUSH(&launcher->call.arena, report->delivered, report->delivered_count) =
        describe_delivery(&tensor);
    return 0;
}

static uint64_t serve_data(Launcher *launcher, const Arguments *arguments) {
    KassayTensor tensor;
    const TensorType *wanted = tensor_type((int)arguments->at[1]);
    if (!tensor_read(launcher, arguments->at[0], &tensor))
        return 0;
    if (wanted && (int)wanted->number != tensor.type)
        return throw_from_torch(launcher, "data_ptr expected scalar type %s but found %s", wanted->name,
                                tensor_type(tensor.type)->name);
    return tensor.data;
}

static uint64_t give_extent(Launcher *launcher, const Arguments *arguments, bool wants_stride) {
    KassayTensor tensor;
    long axis = (long)arguments->at[1];
    if (!tensor_read(launcher, arguments->at[0], &tensor) ||
        !tensor_wrap_dimension(launcher, tensor.rank, &axis))
        return 0;
    return (uint64_t)(wants_stride ? tensor.strides : tensor.sizes)[axis];
}

static uint64_t serve_size(Launcher *launcher, const Arguments *arguments) {
    return give_extent(launcher, arguments, false);
}

static uint64_t serve_stride(Launcher *launcher, const Arguments *arguments) {
    return give_extent(launcher, arguments, true);
}

static uint64_t serve_type_name(Launcher *launcher, const Arguments *arguments) {
    const TensorType *type = tensor_type((int)arguments->at[0]);
    const char *name = type ? type->name : "Undefined";
    Block *block = allocate_block(launcher, BLOCK_HOST_TENSOR, strlen(name) + 1);
    return block && host_write(launcher, block->address, name, block->size) ? block->address : 0;
}

static uint64_t serve_type_size(Launcher *launcher, const Arguments *arguments) {
    KassayTensor tensor = {.type = (int)arguments->at[0]};
    return tensor_complete(launcher, &tensor) ? (uint64_t)tensor.element_size : 0;
}

const Service tensor_services[] = {
    {"__kassay_tensor_of", serve_of},
    {"__kassay_tensor_deliver", serve_deliver},
    {"__kassay_tensor_empty", serve_empty},
    {"__kassay_tensor_like", serve_like},
    {"__kassay_tensor_over", serve_over},
    {"__kassay_tensor_data", serve_data},
    {"__kassay_tensor_size", serve_size},
    {"__kassay_tensor_stride", serve_stride},
    {"__kassay_type_name", serve_type_name},
    {"__kassay_type_size", serve_type_size},
    {0},
};
