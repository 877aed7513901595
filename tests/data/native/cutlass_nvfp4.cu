// nvfp4_gemm by CUTLASS's warp-specialised SM120 kernel, which wants the scales in padded, interleaved tiles.
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cutlass/cutlass.h>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/device/gemm_universal_adapter.h>
#include <cutlass/gemm/kernel/gemm_universal.hpp>
#include <cutlass/util/packed_stride.hpp>

namespace gemm = cutlass::gemm;
namespace epilogue = cutlass::epilogue::collective;
using cutlass::half_t;
using cutlass::arch::OpClassBlockScaledTensorOp;
using cutlass::arch::Sm120;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;

using Factor = cutlass::nv_float4_t<cutlass::float_e2m1_t>;
using Scale = Factor::ScaleFactorType;
using Tile = cute::Shape<cute::_128, cute::_128, cute::_128>;
using Cluster = cute::Shape<cute::_1, cute::_1, cute::_1>;

using Epilogue =
    epilogue::CollectiveBuilder<Sm120, OpClassBlockScaledTensorOp, Tile, Cluster, epilogue::EpilogueTileAuto, float,
                                float, half_t, RowMajor, 8, half_t, RowMajor, 8,
                                epilogue::EpilogueScheduleAuto>::CollectiveOp;
using Stages = gemm::collective::StageCountAutoCarveout<(int)sizeof(Epilogue::SharedStorage)>;
using Mainloop = gemm::collective::CollectiveBuilder<Sm120, OpClassBlockScaledTensorOp, Factor, RowMajor, 32, Factor,
                                                     ColumnMajor, 32, float, Tile, Cluster, Stages,
                                                     gemm::collective::KernelScheduleAuto>::CollectiveOp;
using Kernel = gemm::kernel::GemmUniversal<cute::Shape<int, int, int, int>, Mainloop, Epilogue, void>;
using Gemm = gemm::device::GemmUniversalAdapter<Kernel>;

// A tile has four scales of each of 128 lines.
__global__ void interleave(const unsigned *scales, unsigned *tiles, int lines, int words) {
    int tile = blockIdx.x, line = tile / words * 128 + threadIdx.x % 4 * 32 + threadIdx.x / 4;
    tiles[tile * 128 + threadIdx.x] = line < lines ? scales[line * words + tile % words] : 0;
}

static Scale *interleaved(const __nv_fp8_e4m3 *scales, int lines, int k) {
    int tile_count = (lines + 127) / 128 * (k / 64);
    unsigned *tiles;
    cudaMalloc(&tiles, tile_count * 512);
    interleave<<<tile_count, 128>>>((const unsigned *)scales, tiles, lines, k / 64);
    return (Scale *)tiles;
}

extern "C" void solve(const unsigned char *a, const __nv_fp8_e4m3 *a_scales, const unsigned char *b,
                      const __nv_fp8_e4m3 *b_scales, half *c, int m, int n, int k) {
    using Layouts = Mainloop::Sm1xxBlkScaledConfig;
    auto shape = cute::make_shape(m, n, k, 1);
    Scale *a_tiles = interleaved(a_scales, m, k), *b_tiles = interleaved(b_scales, n, k);
    auto c_stride = cutlass::make_cute_packed_stride(Kernel::StrideD{}, {m, n, 1});
    Gemm::Arguments arguments{
        gemm::GemmUniversalMode::kGemm,
        shape,
        {(const Factor::DataType *)a, cutlass::make_cute_packed_stride(Kernel::StrideA{}, {m, k, 1}),
         (const Factor::DataType *)b, cutlass::make_cute_packed_stride(Kernel::StrideB{}, {n, k, 1}), a_tiles,
         Layouts::tile_atom_to_shape_SFA(shape), b_tiles, Layouts::tile_atom_to_shape_SFB(shape)},
        {{1.0f, 0.0f}, (half_t *)c, c_stride, (half_t *)c, c_stride},
    };
    Gemm product;
    if (product.can_implement(arguments) != cutlass::Status::kSuccess ||
        product(arguments) != cutlass::Status::kSuccess)
        abort();
    cudaFree(a_tiles);
    cudaFree(b_tiles);
}
