/* What validator/launcher/ does for tensors, operators and calls from Python. Each function checks its
 * arguments as PyTorch does. */
#pragma once

#include "kassay_entry.h"
#include "kassay_python.h"
#include "kassay_tensor.h"

extern "C" {

typedef const KassayTensor *KassayHandle;

/* Without a message, it quotes the line that is being printed. */
[[noreturn]] void __kassay_failed_check(const char *condition, const char *message);

KassayHandle __kassay_tensor_of(const KassayArgument *buffer);
void __kassay_tensor_deliver(KassayHandle tensor);

KassayHandle __kassay_tensor_empty(const long *sizes, size_t rank, int type, int is_cuda);
KassayHandle __kassay_tensor_like(KassayHandle model, int type, int is_cuda, int flags);
/* Without strides, it is contiguous. */
KassayHandle __kassay_tensor_over(const void *data, const long *sizes, const long *strides, size_t rank,
                                  int type, int is_cuda);
KassayHandle __kassay_tensor_convert(KassayHandle tensor, int type, int is_cuda, int flags);
KassayHandle __kassay_tensor_contiguous(KassayHandle tensor);

/* `value` points to a number of type `type`. */
void __kassay_tensor_fill(KassayHandle tensor, const void *value, int type);
void __kassay_tensor_copy(KassayHandle to, KassayHandle from);
void __kassay_tensor_item(KassayHandle tensor, void *value, int type);

void *__kassay_tensor_data(KassayHandle tensor, int type);
long __kassay_tensor_size(KassayHandle tensor, long dimension);
long __kassay_tensor_stride(KassayHandle tensor, long dimension);

KassayHandle __kassay_tensor_reshape(KassayHandle tensor, const long *sizes, size_t rank, int may_copy);
KassayHandle __kassay_tensor_reinterpret(KassayHandle tensor, int type);
KassayHandle __kassay_tensor_flatten(KassayHandle tensor, long first, long last);
KassayHandle __kassay_tensor_permute(KassayHandle tensor, const long *order, size_t rank);
KassayHandle __kassay_tensor_expand(KassayHandle tensor, const long *sizes, size_t rank);
KassayHandle __kassay_tensor_transpose(KassayHandle tensor, long first, long second);
KassayHandle __kassay_tensor_squeeze(KassayHandle tensor, long dimension, int squeezes_all);
KassayHandle __kassay_tensor_unsqueeze(KassayHandle tensor, long dimension);
KassayHandle __kassay_tensor_slice(KassayHandle tensor, long dimension, long start, long end, long step);
KassayHandle __kassay_tensor_select(KassayHandle tensor, long dimension, long index);

const char *__kassay_type_name(int type);
size_t __kassay_type_size(int type);

/* Gives the number of results, and stores the handles of those that there is room for. */
size_t __kassay_operator(const char *name, const void *arguments, size_t count, KassayHandle *results,
                         size_t room);

/* How many arguments the function of this name is given; -1 unless it is still waiting to be called. */
long __kassay_python_wants(const char *name);
/* The number of the value at a position or under a keyword, or -1. */
long __kassay_python_argument(long position, const char *keyword);
void __kassay_python_read(long number, KassayValue *value);
/* The items of a list follow it. */
void __kassay_python_return(const KassayValue *value);
void __kassay_python_lacks_type();
}
