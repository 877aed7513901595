// The toolkit's own synchronisation must never be accused.
#include <assert.h>
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cub/agent/single_pass_scan_operators.cuh>
#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_merge_sort.cuh>

#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/latch>
#include <cuda/pipeline>
#include <cuda/semaphore>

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

//// none 2 256
KERNEL(large_tiles_scan_and_sync) {
    __shared__ int tile[256];
    auto group = cg::tiled_partition<128>(cg::this_thread_block());
    for (int round = 0; round < 3; round++) {
        tile[T] = cg::inclusive_scan(group, in[1]) + round;
        group.sync();
        assert(tile[T ^ 127] == 128 - T % 128 + round && group.shfl(T, 70) == T / 128 * 128 + 70);
        group.sync();
    }
}

//// none 2 128
KERNEL(cub_moves_tiles_through_one_storage) {
    using Load = cub::BlockLoad<int, 128, 3, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using Scan = cub::BlockScan<int, 128, cub::BLOCK_SCAN_RAKING_MEMOIZE>;
    using Edges = cub::BlockDiscontinuity<int, 128>;
    using Store = cub::BlockStore<int, 128, 3, cub::BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED>;
    __shared__ union {
        Load::TempStorage load;
        Scan::TempStorage scan;
        Edges::TempStorage edges;
        Store::TempStorage store;
    } storage;
    int items[3], heads[3];
    Load(storage.load).Load(in, items, 300, 0);
    __syncthreads();
    Scan(storage.scan).ExclusiveSum(items, items);
    __syncthreads();
    Edges(storage.edges).FlagHeads(heads, items, cuda::std::not_equal_to<>());
    __syncthreads();
    Store(storage.store).Store(out + 384 * blockIdx.x, heads);
}

//// none 2 64
KERNEL(cub_sorts_and_histograms) {
    using Merge = cub::BlockMergeSort<int, 64, 3>;
    using WarpMerge = cub::WarpMergeSort<int, 3, 8>;
    using Sorting = cub::BlockHistogram<int, 64, 3, 16, cub::BLOCK_HISTO_SORT>;
    using Rank = cub::BlockRadixRankMatch<64, 4, false>;
    __shared__ Merge::TempStorage merge;
    __shared__ WarpMerge::TempStorage warp_merge[8];
    __shared__ Sorting::TempStorage sorting;
    __shared__ Rank::TempStorage rank;
    __shared__ int bins[16];
    int keys[3] = {in[T] * 7 % 16, in[T] * 5 % 16, in[T] % 16}, ranks[3];
    unsigned digits[3] = {(unsigned)keys[0], (unsigned)keys[1], (unsigned)keys[2]};
    Rank(rank).RankKeys(digits, ranks, cub::BFEDigitExtractor<unsigned>(0, 4));
    WarpMerge(warp_merge[T / 8]).Sort(keys, cuda::std::less<>());
    Merge(merge).Sort(keys, cuda::std::less<>());
    out[64 * blockIdx.x + T] = keys[0] + ranks[0];
    Sorting(sorting).Histogram(keys, bins);
    __syncthreads();
    assert(bins[T % 16] == 12);
}

//// none 2 96
KERNEL(cub_warps_of_odd_sizes_use_shared_memory) {
    using Scan = cub::WarpScan<int, 7>;
    using Reduce = cub::WarpReduce<int, 7>;
    __shared__ Scan::TempStorage scan[3];
    __shared__ Reduce::TempStorage reduce[3];
    if (T % 32 >= 7)
        return;
    int sum;
    Scan(scan[T / 32]).InclusiveSum(in[1], sum);
    int total = Reduce(reduce[T / 32]).Sum(sum);
    assert(T % 32 != 0 || total == 28);
}

template <class Value>
__device__ void scan_in_one_pass(const int *in, int *out, int *zeros) {
    using State = cub::ScanTileState<Value>;
    using Prefix = cub::TilePrefixCallbackOp<Value, cuda::std::plus<>, State>;
    using Scan = cub::BlockScan<Value, 64, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename Prefix::TempStorage prefix_storage;
    __shared__ typename Scan::TempStorage scan;
    State state;
    state.Init(gridDim.x, zeros, 16384);
    state.InitializeStatus(gridDim.x);
    cg::this_grid().sync();
    Value value = in[1], total;
    if (blockIdx.x == 0) {
        Scan(scan).InclusiveSum(value, value, total);
        if (T == 0)
            state.SetInclusive(0, total);
    } else {
        Prefix prefix(state, prefix_storage, cuda::std::plus<>(), blockIdx.x);
        Scan(scan).InclusiveSum(value, value, prefix);
    }
    out[64 * blockIdx.x + T] = value;
    assert(value == 64 * blockIdx.x + T + 1);
}

//// none 40 64 cooperative
KERNEL(cub_looks_back_at_packed_words) {
    scan_in_one_pass<int>(in, out, zeros);
}

//// none 40 64 cooperative
KERNEL(cub_looks_back_at_wide_words) {
    scan_in_one_pass<double>(in, out, zeros);
}

//// none 2 96
KERNEL(pipeline_of_producers_and_consumers) {
    __shared__ alignas(16) int tiles[2][32];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    auto pipeline = cuda::make_pipeline(cg::this_thread_block(), &state, 32);
    for (int i = 0; i < 7; i++) {
        if (T < 32) {
            pipeline.producer_acquire();
            cuda::memcpy_async(&tiles[i % 2][T], in + 32 * i + T, sizeof(int), pipeline);
            pipeline.producer_commit();
        } else {
            pipeline.consumer_wait();
            assert(tiles[i % 2][31 - T % 32] == 32 * i + 31 - T % 32);
            pipeline.consumer_release();
        }
    }
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> semaphore(1);
__device__ cuda::latch<cuda::thread_scope_device> latch(8);
__device__ cuda::barrier<cuda::thread_scope_device> device_barrier(8);

//// none 4 2
KERNEL(semaphores_latches_and_barriers_of_the_device) {
    int rank = 2 * blockIdx.x + T;
    semaphore.acquire();
    zeros[0]++;
    semaphore.release();
    latch.arrive_and_wait();
    assert(zeros[0] == 8);
    for (int round = 0; round < 3; round++) {
        out[rank] = round;
        device_barrier.arrive_and_wait();
        assert(out[7 - rank] == round);
        device_barrier.arrive_and_wait();
    }
}

//// none 4 32
KERNEL(atomic_references) {
    cuda::atomic_ref<float, cuda::thread_scope_device>(((float *)zeros)[0]).fetch_max(in[32 * blockIdx.x + T]);
    cuda::atomic_ref<short, cuda::thread_scope_device>(((short *)zeros)[2 + T % 2]).fetch_add(1);
    cuda::atomic_ref<int, cuda::thread_scope_device> turn(zeros[2]);
    if (T != 0)
        return;
    for (int seen; (seen = turn.load(cuda::memory_order_acquire)) != 3 - blockIdx.x;)
        turn.wait(seen);
    zeros[3]++;
    turn.store(4 - blockIdx.x, cuda::memory_order_release);
}
