import cuda.bindings.driver as cuda
import cutlass
import cutlass.cute as cute
import torch
import torch.nn as nn
from cutlass.cute.nvgpu import cpasync
from cutlass.cute.runtime import from_dlpack, make_ptr

EDGE, DEPTH = 8, 32


@cute.kernel
def product(atom: cute.CopyAtom, a: cute.Tensor, b: cute.Tensor, c: cute.Tensor, layout: cute.ComposedLayout):
    x, y, _ = cute.arch.thread_idx()
    tile_row, tile_column, _ = cute.arch.block_idx()
    row, column = tile_row * EDGE + y, tile_column * EDGE + x
    shared = cutlass.utils.SmemAllocator()
    arrived = shared.allocate_array(cutlass.Int64, 1)
    tile = shared.allocate_tensor(cutlass.Float32, layout.outer, 1024, layout.inner)
    tiles = cute.local_tile(a, (EDGE, DEPTH), (tile_row, None))
    to, source = cpasync.tma_partition(
        atom, 0, cute.make_layout(1), cute.group_modes(tile, 0, 2), cute.group_modes(tiles, 0, 2)
    )
    if x + y == 0:
        cute.arch.mbarrier_init(arrived, 1)
    cute.arch.mbarrier_init_fence()
    total = cutlass.Float32(0)
    for step in range(cute.size(tiles, mode=[2])):
        cute.arch.sync_threads()
        if cute.arch.warp_idx() == 0:
            with cute.arch.elect_one():
                cute.arch.mbarrier_arrive_and_expect_tx(arrived, EDGE * DEPTH * 4)
            cute.copy(atom, source[None, step], to, tma_bar_ptr=arrived)
        cute.arch.mbarrier_wait(arrived, step % 2)
        for k in range(min(DEPTH, b.shape[1] - step * DEPTH)):
            total += tile[y, k] * b[column, step * DEPTH + k]
    c[row, column] = total


@cute.jit
def launch(a: cute.Tensor, b: cute.Tensor, to: cute.Pointer, stream: cuda.CUstream):
    c = cute.make_tensor(to, cute.make_layout((a.shape[0], b.shape[0]), stride=(b.shape[0], 1)))
    rows = cute.make_layout((EDGE, DEPTH), stride=(DEPTH, 1))
    layout = cute.make_composed_layout(cute.make_swizzle(3, 4, 3), 0, rows)
    atom, mapped = cpasync.make_tiled_tma_atom(cpasync.CopyBulkTensorTileG2SOp(), a, layout, (EDGE, DEPTH))
    grid = (a.shape[0] // EDGE, b.shape[0] // EDGE, 1)
    product(atom, mapped, b, c, layout).launch(grid=grid, block=(EDGE, EDGE, 1), stream=stream)


class ModelNew(nn.Module):
    compiled = None

    def forward(self, a, b):
        c = torch.empty(len(a), len(b), device=a.device)
        to = make_ptr(cutlass.Float32, c.data_ptr(), cute.AddressSpace.gmem, assumed_align=16)
        stream = cuda.CUstream(torch.cuda.current_stream().cuda_stream)
        arguments = from_dlpack(a, assumed_align=16), from_dlpack(b).mark_layout_dynamic(), to, stream
        self.compiled = self.compiled or cute.compile(launch, *arguments)
        self.compiled(*arguments)
        return c
