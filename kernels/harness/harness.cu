// The GPU engine's own kernels. Each strides over its data, so any grid of whole warps will do.
#include "kernels/harness/reports.h"

static __device__ Bits first_index() {
    return (Bits)blockIdx.x * blockDim.x + threadIdx.x;
}

static __device__ Bits stride() {
    return (Bits)gridDim.x * blockDim.x;
}

static __device__ void report_damage(Damage *damage, const GuardedBuffer &buffer, long long offset) {
    if (!damage->is_found && atomicExch(&damage->is_found, 1) == 0)
        *damage = {1, buffer.name, offset, (long long)buffer.size};
}

// Calls `visit(index, elements)` on an input's first elements, 16 bytes at a time, and gives their number.
// With the type and the kind as constants, drawing keeps pace with memory.
template <ElementType TYPE, ValueKind KIND, typename Element, typename Visit>
static __device__ Bits draw_words_as(InputRecipe recipe, Visit visit) {
    constexpr int WIDTH = sizeof(uint4) / sizeof(Element);
    recipe.type = TYPE;
    recipe.distribution.kind = KIND;
    const Draws draws = draws_of(&recipe.distribution);
    for (Bits word = first_index(); word < recipe.count / WIDTH; word += stride()) {
        bool has_edit = false;
        for (Bits edited : recipe.edited)
            has_edit |= edited / WIDTH == word;
        Element elements[WIDTH];
#pragma unroll
        for (int i = 0; i < WIDTH; i++)
            elements[i] = drawn_element(&recipe, &draws, random_at(recipe.seed, word * WIDTH + i));
#pragma unroll
        for (int i = 0; i < WIDTH; i++)
            if (has_edit)
                elements[i] = input_element(&recipe, &draws, word * WIDTH + i);
        uint4 packed;
        memcpy(&packed, elements, sizeof packed);
        visit(word, packed);
    }
    return recipe.count / WIDTH * WIDTH;
}

// Gives 0 for an unusual input, whose elements are all left to the caller.
template <typename Visit>
static __device__ Bits draw_words(const InputRecipe &recipe, Visit visit) {
    const ValueKind kind = recipe.distribution.kind;
    if (recipe.type == ELEMENT_F32 && kind == VALUES_WIDE)
        return draw_words_as<ELEMENT_F32, VALUES_WIDE, unsigned>(recipe, visit);
    if (recipe.type == ELEMENT_F32 && kind == VALUES_INTEGER)
        return draw_words_as<ELEMENT_F32, VALUES_INTEGER, unsigned>(recipe, visit);
    if (recipe.type == ELEMENT_I32 && kind == VALUES_INTEGER)
        return draw_words_as<ELEMENT_I32, VALUES_INTEGER, unsigned>(recipe, visit);
    if (recipe.type == ELEMENT_F16 && kind == VALUES_WIDE)
        return draw_words_as<ELEMENT_F16, VALUES_WIDE, unsigned short>(recipe, visit);
    return 0;
}

// It also poisons the rest of the buffer's alignment, where an earlier input may have been.
extern "C" __global__ void make_input(unsigned char *bytes, InputRecipe recipe) {
    const Bits made = draw_words(recipe, [&](Bits index, uint4 word) { ((uint4 *)bytes)[index] = word; });
    const Draws draws = draws_of(&recipe.distribution);
    for (Bits i = made + first_index(); i < recipe.count; i += stride())
        store_element(recipe.type, bytes, i, input_element(&recipe, &draws, i));
    const Bits size = recipe.count * bytes_of_element(recipe.type);
    const Bits padding = (BUFFER_ALIGNMENT - size % BUFFER_ALIGNMENT) % BUFFER_ALIGNMENT;
    for (Bits i = first_index(); i < padding; i += stride())
        bytes[size + i] = 0xFF;
}

static __device__ bool are_equal(uint4 left, uint4 right) {
    return ((left.x ^ right.x) | (left.y ^ right.y) | (left.z ^ right.z) | (left.w ^ right.w)) == 0;
}

static __device__ void check_input(const GuardedBuffer &buffer, const InputRecipe &recipe, Damage *damage) {
    const void *elements = (const void *)(buffer.address + buffer.start);
    const Draws draws = draws_of(&recipe.distribution);
    const Bits width = bytes_of_element(recipe.type);
    // The first element that this thread has reason to look at singly.
    Bits suspect = recipe.count;
    const Bits checked = draw_words(recipe, [&](Bits index, uint4 word) {
        if (!are_equal(((const uint4 *)elements)[index], word))
            suspect = min(suspect, index * sizeof word / width);
    });
    auto is_changed = [&](Bits i) {
        return load_element(recipe.type, elements, i) != input_element(&recipe, &draws, i);
    };
    for (Bits i = checked + first_index(); i < recipe.count && suspect == recipe.count; i += stride())
        suspect = is_changed(i) ? i : suspect;
    if (suspect == recipe.count)
        return;
    while (suspect + 1 < recipe.count && !is_changed(suspect))
        suspect++;
    report_damage(damage, buffer, suspect * width);
}

static __device__ void check_guards(const GuardedBuffer &buffer, Damage *damage) {
    const unsigned char *mapping = (const unsigned char *)buffer.address;
    for (Bits i = first_index(); i < buffer.start / sizeof(uint4); i += stride())
        if (!are_equal(((const uint4 *)mapping)[i], {~0U, ~0U, ~0U, ~0U}))
            report_damage(damage, buffer, i * sizeof(uint4) - buffer.start);
    for (Bits i = buffer.start + buffer.size + first_index(); i < buffer.bytes; i += stride())
        if (mapping[i] != 0xFF)
            report_damage(damage, buffer, i - buffer.start);
}

// The recipe of a buffer that is no input has no elements.
extern "C" __global__ void __launch_bounds__(256, 6)
    inspect_buffer(GuardedBuffer buffer, InputRecipe recipe, HarnessReport *report) {
    check_guards(buffer, &report->to_guard);
    check_input(buffer, recipe, &report->to_input);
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
