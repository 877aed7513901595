// The toolkit's own synchronisation must never be accused.
#include <assert.h>
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include <cuda/barrier>
#include <cuda/pipeline>

#define KERNEL(name) extern "C" __global__ void name(const int *in, int *out, int *zeros)
#define T ((int)threadIdx.x)
namespace cg = cooperative_groups;

//// none 24 64 cooperative
KERNEL(grid_sync) {
    cg::grid_group grid = cg::this_grid();
    int rank = grid.thread_rank(), size = grid.size(), value = rank;
    for (int round = 0; round < 3; round++) {
        out[rank] = value;
        grid.sync();
        value = out[(rank + 100) % size];
        grid.sync();
    }
    assert(value == (rank + 300) % size);
}

//// none 2 128
KERNEL(tiles_and_coalesced_groups) {
    __shared__ int tile[128];
    cg::thread_block block = cg::this_thread_block();
    cg::memcpy_async(block, tile, in, sizeof tile);
    cg::wait(block);
    assert(cg::reduce(cg::tiled_partition<8>(block), (float)tile[T ^ 1], cg::plus<float>()) == T / 8 * 64 + 28);
    assert(cg::reduce(cg::tiled_partition<64>(block), T, cg::greater<int>()) == T / 64 * 64 + 63);
    if (T % 4 == 0)
        assert(cg::coalesced_threads().size() == 8);
}

//// none 2 80
KERNEL(cub_reductions_of_a_partial_block) {
    using Shuffling = cub::BlockReduce<float, 80>;
    using Raking = cub::BlockReduce<float, 80, cub::BLOCK_REDUCE_RAKING>;
    __shared__ Shuffling::TempStorage first;
    __shared__ Raking::TempStorage second;
    float all = Shuffling(first).Sum(in[T]), some = Raking(second).Sum(in[T], in[50]);
    assert(T != 0 || (all == 3160 && some == 1225));
}

//// none 2 96
KERNEL(cub_scan_and_sort) {
    using Scan = cub::BlockScan<int, 96>;
    using Sort = cub::BlockRadixSort<int, 96, 2>;
    __shared__ Scan::TempStorage scan;
    __shared__ Sort::TempStorage sort;
    int sum, keys[2] = {191 - T, T};
    Scan(scan).InclusiveSum(in[T], sum);
    Sort(sort).Sort(keys);
    assert(sum == T * (T + 1) / 2 && keys[0] == 2 * T && keys[1] == 2 * T + 1);
}

//// none 2 64
KERNEL(pipeline_of_two_stages) {
    __shared__ alignas(16) int tiles[2][64];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    cg::thread_block block = cg::this_thread_block();
    auto pipeline = cuda::make_pipeline(block, &state);
    for (int used = 0, fetched = 0; used < 5; used++) {
        for (; fetched < 5 && fetched < used + 2; fetched++) {
            pipeline.producer_acquire();
            cuda::memcpy_async(block, tiles[fetched % 2], in + 64 * fetched, sizeof tiles[0], pipeline);
            pipeline.producer_commit();
        }
        pipeline.consumer_wait();
        assert(tiles[used % 2][63 - T] == 64 * used + 63 - T);
        pipeline.consumer_release();
    }
}

//// none 2 64
KERNEL(barrier_object_with_a_bulk_copy) {
    __shared__ alignas(16) int tile[256];
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    if (T == 0)
        init(&barrier, 64);
    __syncthreads();
    for (int round = 0; round < 3; round++) {
        cuda::memcpy_async(cg::this_thread_block(), tile, in + 256 * round, cuda::aligned_size_t<16>(sizeof tile), barrier);
        barrier.arrive_and_wait();
        assert(tile[255 - T] == 256 * round + 255 - T);
        barrier.arrive_and_wait();
    }
}
