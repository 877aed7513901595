/* Tensors, for the files that serve kernels/include/aten/services.h. Host code holds the address of a
 * description, which it could overwrite, so each is checked again whenever it is read. Each function that
 * gives false or 0 has ended the call. */
#pragma once

#include "kernels/harness/elements.h"
#include "kernels/include/kassay_tensor.h"
#include "validator/launcher/runtime.h"

typedef struct {
    const char *name;
    KassayScalarType number;
    int size;
    ElementType element; /* ELEMENT_TYPE_COUNT when no task has this type. */
    bool is_real, is_signed;
} TensorType;

/* More elements than this, in a tensor or a stride, is the candidate's fault and no limit of ours. */
#define MOST_TENSOR_ELEMENTS (1L << 38)

/* NULL for a type that tensors here cannot hold. */
const TensorType *tensor_type(int number);

/* The host code gives up, as it would on the exception that PyTorch throws. */
uint64_t throw_from_torch(Launcher *launcher, const char *format, ...) __attribute__((format(printf, 2, 3)));

bool tensor_read(Launcher *launcher, uint64_t handle, KassayTensor *tensor);

/* Reads a list of sizes or dimensions. */
bool tensor_read_list(Launcher *launcher, uint64_t address, uint64_t count,
                      long list[KASSAY_TENSOR_DIMENSIONS]);

/* Turns a negative dimension into its place among `rank`. */
bool tensor_wrap_dimension(Launcher *launcher, long rank, long *dimension);

/* Checks the type, sizes and strides, and works out the other members from them. */
bool tensor_complete(Launcher *launcher, KassayTensor *tensor);

void tensor_set_dense_strides(KassayTensor *tensor);

/* Completes the tensor, and gives its handle. */
uint64_t tensor_publish(Launcher *launcher, KassayTensor *tensor);

/* A new tensor of the model's shape, and of its layout unless `flags` has KASSAY_CONTIGUOUS. It is unwritten.
 */
bool tensor_make_like(Launcher *launcher, const KassayTensor *model, int type, bool is_cuda, int flags,
                      KassayTensor *made);

/* tensor_copies.c */

/* Both have the same sizes. */
bool tensor_assign(Launcher *launcher, const KassayTensor *to, const KassayTensor *from);

/* Replaces the tensor with a contiguous copy, unless it is contiguous. */
bool tensor_make_contiguous(Launcher *launcher, KassayTensor *tensor);

/* tensor_views.c: repeats the tensor to this shape, in which -1 keeps a size. */
bool tensor_broadcast(Launcher *launcher, KassayTensor *tensor, const long *sizes, long rank);
