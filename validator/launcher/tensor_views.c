/* Views: other shapes and strides over the same elements. */
#include <string.h>

#include "validator/launcher/tensors.h"

static void remove_axis(KassayTensor *tensor, long axis) {
    tensor->rank--;
    for (; axis < tensor->rank; axis++) {
        tensor->sizes[axis] = tensor->sizes[axis + 1];
        tensor->strides[axis] = tensor->strides[axis + 1];
    }
}

static void skip_elements(KassayTensor *tensor, long count) {
    tensor->data += (unsigned long)count * (unsigned long)tensor->element_size;
    tensor->storage_offset = (long)((unsigned long)tensor->storage_offset + (unsigned long)count);
}

/* A tensor of no dimensions accepts dimensions 0 and -1. */
static bool wrap(Launcher *launcher, const KassayTensor *tensor, long *dimension) {
    return tensor_wrap_dimension(launcher, tensor->rank ? tensor->rank : 1, dimension);
}

/* Gives `view` the strides that walk the tensor's elements in order, if there are any. Each run of the
 * tensor's dimensions that is evenly spaced must be covered by whole dimensions of the view. */
static bool find_view_strides(const KassayTensor *tensor, KassayTensor *view) {
    tensor_set_dense_strides(view);
    long axis = tensor->rank - 1, view_axis = view->rank - 1;
    while (!tensor->is_contiguous && axis >= 0) {
        long step = tensor->strides[axis], run = tensor->sizes[axis--];
        if (run == 1)
            continue;
        for (; axis >= 0 && (tensor->sizes[axis] == 1 || tensor->strides[axis] == run * step); axis--)
            run *= tensor->sizes[axis];
        long covered = 1;
        for (; view_axis >= 0 && covered < run; view_axis--) {
            view->strides[view_axis] = covered * step;
            covered *= view->sizes[view_axis];
        }
        if (covered != run)
            return false;
    }
    return true;
}

/* Works out the one size that is -1, and checks that the shape has `count` elements. */
static bool infer_size(Launcher *launcher, KassayTensor *view, long count) {
    long *unknown = NULL;
    for (long axis = 0; axis < view->rank && unknown == NULL; axis++)
        unknown = view->sizes[axis] == -1 ? &view->sizes[axis] : NULL;
    if (unknown)
        *unknown = 1;
    tensor_set_dense_strides(view);
    if (!tensor_complete(launcher, view))
        return false;
    if (unknown ? view->count == 0 || count % view->count != 0 : view->count != count)
        return throw_from_torch(launcher, "the shape is invalid for a tensor of %ld elements", count);
    if (unknown)
        *unknown = count / view->count;
    return true;
}

static uint64_t reshape(Launcher *launcher, KassayTensor *tensor, KassayTensor *view, bool may_copy) {
    if (!infer_size(launcher, view, tensor->count))
        return 0;
    if (find_view_strides(tensor, view))
        return tensor_publish(launcher, view);
    if (!may_copy)
        return throw_from_torch(launcher, "the view's shape does not fit the tensor's strides; use reshape");
    if (!tensor_make_contiguous(launcher, tensor))
        return 0;
    view->data = tensor->data;
    view->storage_offset = 0;
    tensor_set_dense_strides(view);
    return tensor_publish(launcher, view);
}

static uint64_t serve_reshape(Launcher *launcher, const Arguments *arguments) {
    KassayTensor tensor;
    if (!tensor_read(launcher, arguments->at[0], &tensor))
        return 0;
    KassayTensor view = tensor;
    view.rank = (long)arguments->at[2];
    if (!tensor_read_list(launcher, arguments->at[1], arguments->at[2], view.sizes))
        return 0;
    return reshape(launcher, &tensor, &view, arguments->at[3] != 0);
}

/* The same bytes as another type, which changes the last size when its width differs. */
static uint64_t serve_reinterpret(Launcher *launcher, const Arguments *arguments) {
    KassayTensor tensor;
    if (!tensor_read(launcher, arguments->at[0], &tensor))
        return 0;
    KassayTensor view = tensor;
    view.type = (int)arguments->at[1];
    if (!tensor_complete(launcher, &view) || view.element_size == tensor.element_size)
        return tensor_publish(launcher, &view);
    bool fits = tensor.rank > 0 && tensor.strides[tensor.rank - 1] == 1;
    for (long axis = 0; axis < tensor.rank; axis++) {
        long *scaled = axis == tensor.rank - 1 ? &view.sizes[axis] : &view.strides[axis];
        fits &= *scaled * tensor.element_size % view.element_size == 0;
        *scaled = *scaled * tensor.element_size / view.element_size;
    }
    if (!fits)
        return throw_from_torch(launcher, "the tensor's rows cannot be viewed as %s",
                                tensor_type(view.type)->name);
    return tensor_publish(launcher, &view);
}

static uint64_t serve_flatten(Launcher *launcher, const Arguments *arguments) {
    KassayTensor tensor;
    long first = (long)arguments->at[1], last = (long)arguments->at[2];
    if (!tensor_read(launcher, arguments->at[0], &tensor) || !wrap(launcher, &tensor, &first) ||
        !wrap(launcher, &tensor, &last))
        return 0;
    if (first > last)
        return throw_from_torch(launcher, "flatten's first dimension comes after its last");
    KassayTensor view = tensor;
    if (view.rank == 0)
        view.sizes[view.rank++] = 1;
    for (; last > first; last--) {
        view.sizes[first] *= view.sizes[last];
        remove_axis(&view, last);
    }
    return reshape(launcher, &tensor, &view, true);
}

static uint64_t serve_permute(Launcher *launcher, const Arguments *arguments) {
    KassayTensor tensor;
    long order[KASSAY_TENSOR_DIMENSIONS];
    if (!tensor_read(launcher, arguments->at[0], &tensor) ||
        !tensor_read_list(launcher, arguments->at[1], arguments->at[2], order))
        return 0;
    if ((long)arguments->at[2] != tensor.rank)
        return throw_from_torch(launcher, "permute must name all %ld dimensions", tensor.rank);
    KassayTensor view = tensor;
    bool is_taken[KASSAY_TENSOR_DIMENSIONS] = {0};
    for (long axis = 0; axis < tensor.rank; axis++) {
        long source = order[axis];
        if (!wrap(launcher, &tensor, &source))
            return 0;
        if (is_taken[source])
            return throw_from_torch(launcher, "permute names dimension %ld twice", source);
        is_taken[source] = true;
        view.sizes[axis] = tensor.sizes[source];
        view.strides[axis] = tensor.strides[source];
    }
    return tensor_publish(launcher, &view);
}

static uint64_t serve_transpose(Launcher *launcher, const Arguments *arguments) {
    KassayTensor tensor;
    long first = (long)arguments->at[1], second = (long)arguments->at[2];
    if (!tensor_read(launcher, arguments->at[0], &tensor) || !wrap(launcher, &tensor, &first) ||
        !wrap(launcher, &tensor, &second))
        return 0;
    KassayTensor view = tensor;
    view.sizes[first] = tensor.sizes[second];
    view.sizes[second] = tensor.sizes[first];
    view.strides[first] = tensor.strides[second];
    view.strides[second] = tensor.strides[first];
    return tensor_publish(launcher, &view);
}

bool tensor_broadcast(Launcher *launcher, KassayTensor *tensor, const long *sizes, long rank) {
    while (tensor->rank > rank && tensor->sizes[0] == 1)
        remove_axis(tensor, 0);
    if (tensor->rank > rank)
        return throw_from_torch(launcher, "a tensor of %ld dimensions cannot be broadcast to %ld",
                                tensor->rank, rank);
    KassayTensor source = *tensor;
    tensor->rank = rank;
    for (long axis = 0; axis < rank; axis++) {
        long source_axis = axis - (rank - source.rank);
        long size = source_axis < 0 ? 1 : source.sizes[source_axis];
        bool is_kept = source_axis >= 0 && (sizes[axis] == -1 || sizes[axis] == size);
        if (!is_kept && size != 1)
            return throw_from_torch(launcher, "a size of %ld cannot be broadcast to %ld in dimension %ld",
                                    size, sizes[axis], axis);
        tensor->sizes[axis] = is_kept ? size : sizes[axis];
        tensor->strides[axis] = is_kept ? source.strides[source_axis] : 0;
    }
    return tensor_complete(launcher, tensor);
}

static uint64_t serve_expand(Launcher *launcher, const Arguments *arguments) {
    KassayTensor tensor;
    long sizes[KASSAY_TENSOR_DIMENSIONS];
    if (!tensor_read(launcher, arguments->at[0], &tensor) ||
        !tensor_read_list(launcher, arguments->at[1], arguments->at[2], sizes) ||
        !tensor_broadcast(launcher, &tensor, sizes, (long)arguments->at[2]))
        return 0;
    return tensor_publish(launcher, &tensor);
}

static uint64_t serve_squeeze(Launcher *launcher, const Arguments *arguments) {
    KassayTensor tensor;
    long dimension = (long)arguments->at[1];
    if (!tensor_read(launcher, arguments->at[0], &tensor) || !wrap(launcher, &tensor, &dimension))
        return 0;
    for (long axis = tensor.rank - 1; axis >= 0; axis--)
        if (tensor.sizes[axis] == 1 && (axis == dimension || arguments->at[2]))
            remove_axis(&tensor, axis);
    return tensor_publish(launcher, &tensor);
}

static uint64_t serve_unsqueeze(Launcher *launcher, const Arguments *arguments) {
    KassayTensor tensor;
    long dimension = (long)arguments->at[1];
    if (!tensor_read(launcher, arguments->at[0], &tensor) ||
        !tensor_wrap_dimension(launcher, tensor.rank + 1, &dimension))
        return 0;
    if (tensor.rank == KASSAY_TENSOR_DIMENSIONS)
        return stop_unsupported(launcher, GAP_LIMIT, "a tensor of over %d dimensions",
                                KASSAY_TENSOR_DIMENSIONS);
    long stride = dimension < tensor.rank ? tensor.sizes[dimension] * tensor.strides[dimension] : 1;
    for (long axis = tensor.rank++; axis > dimension; axis--) {
        tensor.sizes[axis] = tensor.sizes[axis - 1];
        tensor.strides[axis] = tensor.strides[axis - 1];
    }
    tensor.sizes[dimension] = 1;
    tensor.strides[dimension] = stride;
    return tensor_publish(launcher, &tensor);
}

/* A slice's bound counts from the end when it is negative, and may lie beyond either end. */
static long clamp_bound(long bound, long least, long size) {
    bound += bound < 0 ? size : 0;
    return bound < least ? least : bound > size ? size : bound;
}

static uint64_t serve_slice(Launcher *launcher, const Arguments *arguments) {
    KassayTensor tensor;
    long axis = (long)arguments->at[1], step = (long)arguments->at[4];
    if (!tensor_read(launcher, arguments->at[0], &tensor) ||
        !tensor_wrap_dimension(launcher, tensor.rank, &axis))
        return 0;
    if (step < 1)
        return throw_from_torch(launcher, "a slice's step must be positive");
    long start = clamp_bound((long)arguments->at[2], 0, tensor.sizes[axis]);
    long length = clamp_bound((long)arguments->at[3], start, tensor.sizes[axis]) - start;
    skip_elements(&tensor, start * tensor.strides[axis]);
    tensor.sizes[axis] = length ? (length - 1) / step + 1 : 0;
    tensor.strides[axis] *= step < length ? step : 1;
    return tensor_publish(launcher, &tensor);
}

static uint64_t serve_select(Launcher *launcher, const Arguments *arguments) {
    KassayTensor tensor;
    long axis = (long)arguments->at[1], index = (long)arguments->at[2];
    if (!tensor_read(launcher, arguments->at[0], &tensor) ||
        !tensor_wrap_dimension(launcher, tensor.rank, &axis))
        return 0;
    long size = tensor.sizes[axis];
    if (index < -size || index >= size)
        return throw_from_torch(launcher, "index %ld is out of range for a size of %ld", index, size);
    skip_elements(&tensor, (index < 0 ? index + size : index) * tensor.strides[axis]);
    remove_axis(&tensor, axis);
    return tensor_publish(launcher, &tensor);
}

const Service tensor_view_services[] = {
    {"__kassay_tensor_reshape", serve_reshape},
    {"__kassay_tensor_reinterpret", serve_reinterpret},
    {"__kassay_tensor_flatten", serve_flatten},
    {"__kassay_tensor_permute", serve_permute},
    {"__kassay_tensor_transpose", serve_transpose},
    {"__kassay_tensor_expand", serve_expand},
    {"__kassay_tensor_squeeze", serve_squeeze},
    {"__kassay_tensor_unsqueeze", serve_unsqueeze},
    {"__kassay_tensor_slice", serve_slice},
    {"__kassay_tensor_select", serve_select},
    {0},
};
