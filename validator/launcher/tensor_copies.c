/* Copying, converting and filling tensors. What an engine's copy or fill can do is left to it. PyTorch does
 * the rest with kernels of its own, which we lack, so those elements pass through here and the engine is told
 * so. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/harness/values.h"
#include "validator/launcher/tensors.h"

enum {
    MOST_CONVERTED_BYTES = 512 << 20,
    HALF_OVERFLOW = 65520,
    HALF_INFINITY = 0x7C00,
    BFLOAT16_INFINITY = 0x7F80,
    SIGN_OF_16_BITS = 0x8000,
};

/* The harness saturates 16-bit floats, where tensors overflow. 0 for the other types. */
static Bits infinity_of(const TensorType *type) {
    return type->number == KASSAY_HALF       ? HALF_INFINITY
           : type->number == KASSAY_BFLOAT16 ? BFLOAT16_INFINITY
                                             : 0;
}

static Bits encode_from_real(const TensorType *type, double value) {
    if (type->number == KASSAY_BOOL)
        return value != 0;
    if (!type->is_real)
        return fabs(value) < 0x1p63 ? (Bits)(int64_t)value : 0;
    if (type->size < (int)sizeof(float) && isnan(value))
        return ~0ULL;
    if (infinity_of(type) && (isinf(value) || (type->number == KASSAY_HALF && fabs(value) >= HALF_OVERFLOW)))
        return infinity_of(type) | (value < 0 ? SIGN_OF_16_BITS : 0);
    return encode_real(type->element, value);
}

/* An element type of the same width. */
static ElementType storage_of(const TensorType *type) {
    if (type->element != ELEMENT_TYPE_COUNT)
        return type->element;
    return type->size == sizeof(uint16_t) ? ELEMENT_F16 : ELEMENT_I64;
}

/* Only the low bytes of the result count. */
static Bits convert_bits(const TensorType *to, const TensorType *from, Bits bits) {
    if (to == from)
        return bits;
    if (from->is_real)
        return encode_from_real(to, decode_element(from->element, bits));
    Bits sign = from->is_signed ? 1ULL << (8 * from->size - 1) : 0;
    bits = (bits ^ sign) - sign;
    return to->is_real || to->number == KASSAY_BOOL ? encode_from_real(to, (double)(int64_t)bits) : bits;
}

uint64_t tensor_span(const KassayTensor *tensor) {
    long last = 0;
    for (long axis = 0; axis < tensor->rank; axis++)
        last += (tensor->sizes[axis] - 1) * tensor->strides[axis];
    return (uint64_t)(last + 1) * (uint64_t)tensor->element_size;
}

static bool is_gapless(const KassayTensor *tensor) {
    return tensor_span(tensor) == (uint64_t)tensor->count * (uint64_t)tensor->element_size;
}

static bool have_same_order(const KassayTensor *left, const KassayTensor *right) {
    for (long axis = 0; axis < left->rank; axis++)
        if (left->sizes[axis] > 1 && left->strides[axis] != right->strides[axis])
            return false;
    return true;
}

/* `stays_on_device` says that in PyTorch these bytes would never reach the host. */
static bool read_span(Launcher *launcher, const KassayTensor *tensor, void *bytes, bool stays_on_device) {
    uint64_t size = tensor_span(tensor);
    if (!tensor->is_cuda)
        return host_read(launcher, tensor->data, bytes, size);
    if (!check_device_range(launcher, tensor->data, size, false))
        return false;
    if (!stays_on_device)
        count_read_back(launcher, (uint64_t)tensor->count * (uint64_t)tensor->element_size);
    Engine *engine = launcher->engine;
    engine->is_converting = stays_on_device;
    proceed(launcher, engine->ops->read(engine, bytes, tensor->data, size));
    engine->is_converting = false;
    return is_running(launcher);
}

static bool write_span(Launcher *launcher, const KassayTensor *tensor, const void *bytes) {
    uint64_t size = tensor_span(tensor);
    if (!tensor->is_cuda)
        return host_write(launcher, tensor->data, bytes, size);
    return check_device_range(launcher, tensor->data, size, true) &&
           proceed(launcher, launcher->engine->ops->write(launcher->engine, tensor->data, bytes, size));
}

/* Steps are in bytes. */
static void move_row(const TensorType *to_type, char *to, long to_step, const TensorType *from_type,
                     const char *from, long from_step, long count) {
    if (to_type == from_type && to_type->size == sizeof(float)) {
        for (long i = 0; i < count; i++)
            memcpy(to + i * to_step, from + i * from_step, sizeof(float));
        return;
    }
    for (long i = 0; i < count; i++) {
        Bits bits = load_element(storage_of(from_type), from + i * from_step, 0);
        store_element(storage_of(to_type), to + i * to_step, 0, convert_bits(to_type, from_type, bits));
    }
}

static void move_elements(const KassayTensor *to, char *to_bytes, const KassayTensor *from,
                          const char *from_bytes) {
    const TensorType *to_type = tensor_type(to->type), *from_type = tensor_type(from->type);
    long last = to->rank ? to->rank - 1 : 0, row = to->rank ? to->sizes[last] : 1;
    long to_step = row > 1 ? to->strides[last] * to_type->size : 0;
    long from_step = row > 1 ? from->strides[last] * from_type->size : 0;
    long index[KASSAY_TENSOR_DIMENSIONS] = {0}, to_offset = 0, from_offset = 0;
    for (long done = 0; done < to->count; done += row) {
        move_row(to_type, to_bytes + to_offset * to_type->size, to_step, from_type,
                 from_bytes + from_offset * from_type->size, from_step, row);
        for (long axis = last - 1; axis >= 0; axis--) {
            long step = ++index[axis] < to->sizes[axis] ? 1 : 1 - to->sizes[axis];
            to_offset += step * to->strides[axis];
            from_offset += step * from->strides[axis];
            if (step == 1)
                break;
            index[axis] = 0;
        }
    }
}

static bool convert_on_host(Launcher *launcher, const KassayTensor *to, const KassayTensor *from) {
    uint64_t bytes = (uint64_t)to->count * (uint64_t)to->element_size;
    if (bytes > MOST_CONVERTED_BYTES || tensor_span(to) > MOST_CONVERTED_BYTES ||
        tensor_span(from) > MOST_CONVERTED_BYTES)
        return stop_unsupported(launcher, GAP_LIMIT, "ATen converts a tensor of over %d MB",
                                MOST_CONVERTED_BYTES >> 20);
    char *to_bytes = memory_new(tensor_span(to), 1), *from_bytes = memory_new(tensor_span(from), 1);
    if (read_span(launcher, from, from_bytes, to->is_cuda) &&
        (is_gapless(to) || read_span(launcher, to, to_bytes, true))) {
        move_elements(to, to_bytes, from, from_bytes);
        write_span(launcher, to, to_bytes);
    }
    free(to_bytes);
    free(from_bytes);
    if (!is_running(launcher) || !to->is_cuda || !from->is_cuda)
        return is_running(launcher);
    bool is_reordered = is_gapless(from) && !have_same_order(to, from);
    blocks_find(&launcher->blocks, to->data)->is_library_result |=
        is_reordered || blocks_find(&launcher->blocks, from->data)->is_library_result;
    return true;
}

static bool convert_elements(Launcher *launcher, const KassayTensor *to, const KassayTensor *from) {
    if (operators_are_served(launcher) && to->is_cuda && from->is_cuda)
        return operator_copy(launcher, to, from);
    return convert_on_host(launcher, to, from);
}

bool tensor_begin_work(Launcher *launcher, bool is_on_device, const char *api) {
    launcher->api = api;
    if (launcher->call.capture)
        return stop_unsupported(launcher, GAP_FEATURE, "%s during a graph's capture", api);
    return !is_on_device ||
           (finish_stream(launcher, 0) && count_operation(launcher) && flush_managed_memory(launcher));
}

bool tensor_assign(Launcher *launcher, const KassayTensor *to, const KassayTensor *from) {
    if (to->count == 0 || !tensor_begin_work(launcher, to->is_cuda || from->is_cuda, "the tensor's copy"))
        return is_running(launcher);
    if (to->type != from->type || !have_same_order(to, from) || !is_gapless(to))
        return convert_elements(launcher, to, from);
    perform_copy(launcher,
                 &(Transfer){.to = to->data, .from = from->data, .width = tensor_span(to), .height = 1});
    return is_running(launcher);
}

bool tensor_convert(Launcher *launcher, KassayTensor *tensor, int type, bool is_cuda, int flags) {
    KassayTensor source = *tensor;
    return tensor_make_like(launcher, &source, type, is_cuda, flags, tensor) &&
           tensor_assign(launcher, tensor, &source);
}

bool tensor_make_contiguous(Launcher *launcher, KassayTensor *tensor) {
    return tensor->is_contiguous ||
           tensor_convert(launcher, tensor, tensor->type, tensor->is_cuda, KASSAY_CONTIGUOUS);
}

static uint64_t serve_contiguous(Launcher *launcher, const Arguments *arguments) {
    KassayTensor tensor;
    if (!tensor_read(launcher, arguments->at[0], &tensor) || tensor.is_contiguous)
        return arguments->at[0];
    return tensor_make_contiguous(launcher, &tensor) ? tensor_publish(launcher, &tensor) : 0;
}

static uint64_t serve_convert(Launcher *launcher, const Arguments *arguments) {
    KassayTensor tensor;
    int type = (int)arguments->at[1], flags = (int)arguments->at[3];
    bool is_cuda = arguments->at[2] != 0;
    if (!tensor_read(launcher, arguments->at[0], &tensor))
        return 0;
    bool has_layout = tensor.is_contiguous || !(flags & KASSAY_CONTIGUOUS);
    if (tensor.type == type && tensor.is_cuda == is_cuda && has_layout && !(flags & KASSAY_COPY))
        return arguments->at[0];
    return tensor_convert(launcher, &tensor, type, is_cuda, flags) ? tensor_publish(launcher, &tensor) : 0;
}

static uint64_t serve_copy(Launcher *launcher, const Arguments *arguments) {
    KassayTensor to, from;
    return tensor_read(launcher, arguments->at[0], &to) && tensor_read(launcher, arguments->at[1], &from) &&
           tensor_broadcast(launcher, &from, to.sizes, to.rank) && tensor_assign(launcher, &to, &from);
}

/* A number in the host's memory, as a tensor of no dimensions. */
static bool number_at(Launcher *launcher, uint64_t address, int type, KassayTensor *number) {
    *number = (KassayTensor){.type = type, .data = address};
    return tensor_complete(launcher, number);
}

/* Repeats the low `width` bytes of the pattern. */
static void fill_device(Launcher *launcher, const KassayTensor *tensor, uint32_t pattern, size_t width) {
    Engine *engine = launcher->engine;
    uint64_t size = tensor_span(tensor);
    if (tensor_begin_work(launcher, true, "the tensor's fill") &&
        check_device_range(launcher, tensor->data, size, true))
        proceed(launcher, engine->ops->fill(engine, tensor->data, pattern, width, size / width));
}

static uint64_t serve_fill(Launcher *launcher, const Arguments *arguments) {
    KassayTensor tensor, number;
    Bits given = 0;
    if (!tensor_read(launcher, arguments->at[0], &tensor) || tensor.count == 0 ||
        !number_at(launcher, arguments->at[1], (int)arguments->at[2], &number) ||
        !read_span(launcher, &number, &given, false))
        return 0;
    Bits bits = convert_bits(tensor_type(tensor.type), tensor_type(number.type), given);
    bool is_pattern = tensor.element_size <= (int)sizeof(uint32_t) || (uint32_t)bits == bits >> 32;
    if (tensor.is_cuda && is_gapless(&tensor) && is_pattern) {
        size_t width = (size_t)tensor.element_size;
        fill_device(launcher, &tensor, (uint32_t)bits, width < sizeof(uint32_t) ? width : sizeof(uint32_t));
        return 0;
    }
    return tensor_broadcast(launcher, &number, tensor.sizes, tensor.rank) &&
           tensor_assign(launcher, &tensor, &number);
}

static uint64_t serve_item(Launcher *launcher, const Arguments *arguments) {
    KassayTensor tensor, number;
    if (!tensor_read(launcher, arguments->at[0], &tensor) ||
        !number_at(launcher, arguments->at[1], (int)arguments->at[2], &number))
        return 0;
    if (tensor.count != 1)
        return throw_from_torch(launcher, "item() needs a tensor of one element, and this has %ld",
                                tensor.count);
    tensor.rank = 0;
    return tensor_assign(launcher, &number, &tensor);
}

const Service tensor_copy_services[] = {
    {"__kassay_tensor_contiguous", serve_contiguous},
    {"__kassay_tensor_convert", serve_convert},
    {"__kassay_tensor_copy", serve_copy},
    {"__kassay_tensor_fill", serve_fill},
    {"__kassay_tensor_item", serve_item},
    {0},
};
