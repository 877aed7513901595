/* Tensors, for the files that serve kernels/include/aten/services.h. Host code holds the address of a
 * description, which it could overwrite, so each is checked again whenever it is read. Each function that
 * gives false or 0 has ended the call. */
#pragma once

#include "kernels/harness/elements.h"
#include "kernels/include/kassay_python.h"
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

const TensorType *tensor_type_of_element(int element);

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

/* The bytes from a tensor's first element to the end of its last. It has some. */
uint64_t tensor_span(const KassayTensor *tensor);

/* Comes before PyTorch's own work, which follows all that is waiting in the default stream. */
bool tensor_begin_work(Launcher *launcher, bool is_on_device, const char *api);

/* Replaces the tensor with a copy. `flags` may have KASSAY_CONTIGUOUS. */
bool tensor_convert(Launcher *launcher, KassayTensor *tensor, int type, bool is_cuda, int flags);

/* Both have the same sizes. */
bool tensor_assign(Launcher *launcher, const KassayTensor *to, const KassayTensor *from);

/* Replaces the tensor with a contiguous copy, unless it is contiguous. */
bool tensor_make_contiguous(Launcher *launcher, KassayTensor *tensor);

/* tensor_views.c: repeats the tensor to this shape, in which -1 keeps a size. */
bool tensor_broadcast(Launcher *launcher, KassayTensor *tensor, const long *sizes, long rank);

/* python_calls.c: values as validator/launcher/launcher.h has them. Anything but a number gives null. */
json_t *tensor_to_json(const KassayTensor *tensor, uint64_t block, uint64_t bytes);
json_t *number_to_json(const KassayValue *value);

/* operators.c: whether PyTorch is there to run them, and its copy between any types and layouts. */
bool operators_are_served(const Launcher *launcher);
bool operator_copy(Launcher *launcher, const KassayTensor *to, const KassayTensor *from);

/* Has PyTorch set each matrix of `c` to beta * c + alpha * a * b. All three have three dimensions. */
void operator_multiply(Launcher *launcher, const KassayTensor *c, const KassayTensor *a,
                       const KassayTensor *b, double beta, double alpha);
