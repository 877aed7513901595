// The GPU engine's own kernels. Each strides over its data, so any grid of whole warps will do.
#include "kernels/harness/reports.h"

static __device__ Bits first_index() {
    return (Bits)blockIdx.x * blockDim.x + threadIdx.x;
}

static __device__ Bits stride() {
    return (Bits)gridDim.x * blockDim.x;
}

static __device__ void report_damage(HarnessReport *report, const Damage &damage) {
    if (report->damage.kind == DAMAGE_NONE &&
        atomicCAS(&report->damage.kind, DAMAGE_NONE, damage.kind) == DAMAGE_NONE)
        report->damage = damage;
}

extern "C" __global__ void make_input(void *elements, InputRecipe recipe) {
    const Draws draws = draws_of(&recipe.distribution);
    for (Bits i = first_index(); i < recipe.count; i += stride())
        store_element(recipe.type, elements, i, input_element(&recipe, &draws, i));
}

extern "C" __global__ void check_input(const void *elements, InputRecipe recipe, BufferName name,
                                       HarnessReport *report) {
    const Draws draws = draws_of(&recipe.distribution);
    const long long width = bytes_of_element(recipe.type);
    for (Bits i = first_index(); i < recipe.count; i += stride())
        if (load_element(recipe.type, elements, i) != input_element(&recipe, &draws, i))
            report_damage(report,
                          {DAMAGE_TO_INPUT, name, (long long)i * width, (long long)recipe.count * width});
}

// Checks that a mapping is still poison outside its buffer, which is bytes [start, start + size) of it.
extern "C" __global__ void check_guards(const unsigned char *mapping, Bits mapping_size, Bits start,
                                        Bits size, BufferName name, HarnessReport *report) {
    for (Bits i = first_index(); i < start / sizeof(uint4); i += stride()) {
        const uint4 words = reinterpret_cast<const uint4 *>(mapping)[i];
        if ((words.x & words.y & words.z & words.w) != ~0U)
            report_damage(report,
                          {DAMAGE_TO_GUARD, name, (long long)(i * sizeof(uint4) - start), (long long)size});
    }
    for (Bits i = start + size + first_index(); i < mapping_size; i += stride())
        if (mapping[i] != 0xFF)
            report_damage(report, {DAMAGE_TO_GUARD, name, (long long)(i - start), (long long)size});
}

// The bits of a float that is not negative are in the order of its value.
static __device__ void raise_to_largest_of_warp(float *total, float value) {
    const unsigned largest = __reduce_max_sync(~0U, bits_of_float(value));
    if (threadIdx.x % warpSize == 0 && largest > bits_of_float(*total))
        atomicMax(reinterpret_cast<unsigned *>(total), largest);
}

extern "C" __global__ void compare_output(const void *elements, const double2 *expected, OutputShape shape,
                                          HarnessReport *report) {
    Comparison mine = {};
    for (Bits i = first_index(); i < shape.count; i += stride()) {
        const double2 pair = expected[i];
        compare_element(&mine, &shape, i, load_element(shape.type, elements, i), {pair.x, pair.y});
    }
    Comparison *total = &report->comparison;
    const unsigned compared = __reduce_add_sync(~0U, (unsigned)mine.compared);
    if (threadIdx.x % warpSize == 0)
        atomicAdd(&total->compared, compared);
    raise_to_largest_of_warp(&total->largest_error, mine.largest_error);
    raise_to_largest_of_warp(&total->largest_expected, mine.largest_expected);
    if (mine.wrong == 0)
        return;
    atomicAdd(&total->wrong, mine.wrong);
    atomicAdd(&total->unwritten, mine.unwritten);
    atomicAdd(&total->undefined, mine.undefined);
    atomicMax(&total->not_first_index, mine.not_first_index);
    atomicMax(&total->last_index, mine.last_index);
    atomicMax(&total->not_first_column, mine.not_first_column);
    atomicMax(&total->last_column, mine.last_column);
}

// Shared memory keeps its contents from one kernel to the next. A block that takes all of an SM's covers it.
extern "C" __global__ void poison_shared(unsigned words) {
    extern __shared__ unsigned shared[];
    for (unsigned i = threadIdx.x; i < words; i += blockDim.x)
        static_cast<volatile unsigned *>(shared)[i] = ~0U;
}

// Reading, unlike writing, leaves L2 with no dirty lines for the timed kernel to pay for. The store keeps the
// loads alive, and poisoned memory never triggers it.
extern "C" __global__ void read_through(uint4 *words, Bits count) {
    unsigned all = ~0U;
    for (Bits i = first_index(); i < count; i += stride()) {
        const uint4 four = words[i];
        all &= four.x & four.y & four.z & four.w;
    }
    if (all == 0x600DF00D)
        words->x = ~0U;
}

static __device__ Bits nanoseconds() {
    Bits now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

// Keeps the stream busy while the timed launches are queued behind it.
extern "C" __global__ void hold_stream(Bits cycles, HarnessReport *report) {
    const Bits start_time = nanoseconds();
    const long long start = clock64();
    while ((Bits)(clock64() - start) < cycles) {
    }
    report->held_cycles = clock64() - start;
    report->held_nanoseconds = nanoseconds() - start_time;
}
