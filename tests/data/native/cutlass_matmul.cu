// matmul_f16 by CUTLASS's tensor-core GEMM. Rows that are not aligned take a plainer one.
#include <cutlass/gemm/device/gemm.h>

using Half = cutlass::half_t;
using Rows = cutlass::layout::RowMajor;
using cutlass::gemm::GemmShape;

using Aligned = cutlass::gemm::device::Gemm<
    Half, Rows, Half, Rows, Half, Rows, float, cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80,
    GemmShape<128, 128, 32>, GemmShape<64, 64, 32>, GemmShape<16, 8, 16>,
    cutlass::epilogue::thread::LinearCombination<Half, 8, float, float>,
    cutlass::gemm::threadblock::GemmIdentityThreadblockSwizzle<>, 3>;

using Plain = cutlass::gemm::device::Gemm<Half, Rows, Half, Rows, Half, Rows, float>;

template <class Gemm>
static bool multiply(const Half *a, const Half *b, Half *c, int m, int n, int k) {
    typename Gemm::Arguments arguments({m, n, k}, {a, k}, {b, n}, {c, n}, {c, n}, {1.f, 0.f});
    return Gemm::can_implement(arguments) == cutlass::Status::kSuccess &&
           Gemm()(arguments) == cutlass::Status::kSuccess;
}

extern "C" void solve(const __half *a, const __half *b, __half *c, int m, int n, int k) {
    if (!multiply<Aligned>((const Half *)a, (const Half *)b, (Half *)c, m, n, k))
        multiply<Plain>((const Half *)a, (const Half *)b, (Half *)c, m, n, k);
}
