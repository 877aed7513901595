/* Defines each CUDA function that a source leaves undefined as a call of the launcher. The build lists them
 * in undefined.inc. One that no header here declares loses its arguments, and the launcher refuses it. */
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "aten/services.h"
#include "blas.h"
#include "forward.h"
#include "kassay_host.h"

/* What nvcc's own host code calls. */
extern "C" {
void __cudaRegisterFunction(void **, const char *host, char *, const char *symbol);
void __cudaRegisterVar(void **, char *host, char *, const char *symbol);
void __cudaRegisterManagedVar(void **, void **pointer, char *, const char *symbol);
cudaError_t __cudaLaunchKernel(cudaKernel_t, dim3, dim3, void **, size_t, cudaStream_t);
}

namespace undeclared {}
using namespace undeclared;

namespace {

template <const char *name, class Function>
struct Stub;

template <const char *name, class Result, class... Parameters>
struct Stub<name, Result(Parameters...)> {
    static Result call(Parameters... values) {
        uint64_t result = kassay_forward(name, values...);
        if constexpr (__is_class(Result))
            return {};
        else
            return (Result)result;
    }
};

} // namespace

/* A qualified name finds the fallback only when nothing else declares it. The symbol is weak, so that host.cpp
 * and local.cpp have the last word. */
#define KASSAY_STUB(name)                                                                                    \
    namespace undeclared {                                                                                   \
    void name();                                                                                             \
    }                                                                                                        \
    constexpr char spelling_##name[] = #name;                                                                \
    void define_##name() {                                                                                   \
        asm(".weak " #name "\n.set " #name ", %c0" ::"i"(&Stub<spelling_##name, decltype(::name)>::call));   \
    }

#include "undefined.inc"

static CUresult encode_tensor_map(CUtensorMap *map, int type, unsigned rank, void *address, const void *sizes,
                                  const void *strides, const void *box, const void *steps, int interleave,
                                  int swizzle, int promotion, int fill) {
    return (CUresult)kassay_forward("cuTensorMapEncodeTiled", map, type, rank, address, sizes, strides, box,
                                    steps, interleave, swizzle, promotion, fill);
}

void *kassay_driver_function(const char *name) {
    if (strcmp(name, "cuTensorMapEncodeTiled") != 0)
        kassay_forward("__kassay_refuse_entry_point", name);
    return (void *)encode_tensor_map;
}
