// The GPU engine's own kernels. Each strides over its data, so any grid of whole warps will do.
#include "kernels/harness/rates.cuh"
#include "kernels/harness/reports.h"

static __device__ Bits first_index() {
    return (Bits)blockIdx.x * blockDim.x + threadIdx.x;
}

static __device__ Bits stride() {
    return (Bits)gridDim.x * blockDim.x;
}

// A check also mends what it finds, so that the reference can follow at once and never meets a changed input.
template <typename Word>
static __device__ void mend(const Chore &chore, Word *place, Word found, Word right, Damage *damage) {
    unsigned char found_bytes[sizeof found], right_bytes[sizeof right];
    memcpy(found_bytes, &found, sizeof found);
    memcpy(right_bytes, &right, sizeof right);
    *place = right;
    if (damage->is_found || atomicExch(&damage->is_found, 1) != 0)
        return;
    int first_wrong = 0;
#pragma unroll
    for (int i = sizeof found - 1; i >= 0; i--)
        first_wrong = found_bytes[i] != right_bytes[i] ? i : first_wrong;
    const long long offset = (Bits)place + first_wrong - (chore.address + chore.start);
    *damage = {1, chore.name, offset, (long long)chore.size};
}

static __device__ bool operator!=(uint4 left, uint4 right) {
    return ((left.x ^ right.x) | (left.y ^ right.y) | (left.z ^ right.z) | (left.w ^ right.w)) != 0;
}

// Makes or checks words [first, end) of an array. The load goes first, to be under way while `word_at`
// computes.
template <typename Word, typename WordAt>
static __device__ void tend(const Chore &chore, Bits array, Bits first, Bits end, Damage *damage,
                            WordAt word_at) {
    Word *words = reinterpret_cast<Word *>(array);
    const bool checks = chore.checks;
    for (Bits i = first + first_index(); i < end; i += stride()) {
        const Word found = checks ? __ldcg(words + i) : Word{};
        const Word right = word_at(i);
        if (!checks)
            __stcg(words + i, right);
        else if (found != right)
            mend(chore, words + i, found, right, damage);
    }
}

static __device__ void tend_guards(const Chore &chore, Damage *damage) {
    tend<uint4>(chore, chore.address, chore.first / sizeof(uint4), chore.start / sizeof(uint4), damage,
                [](Bits) {
                    return uint4{~0U, ~0U, ~0U, ~0U};
                });
    tend<unsigned char>(chore, chore.address, chore.start + chore.size, chore.bytes, damage,
                        [](Bits) { return 0xFF; });
}

// Takes 16 bytes at a time, and gives the number of elements that they hold. With the type and the kind as
// constants, drawing nearly keeps pace with memory.
template <ElementType TYPE, ValueKind KIND, typename Element>
static __device__ Bits tend_words_as(const Chore &chore, Damage *damage) {
    constexpr int WIDTH = sizeof(uint4) / sizeof(Element);
    InputRecipe recipe = chore.recipe;
    recipe.type = TYPE;
    recipe.distribution.kind = KIND;
    const Draws draws = draws_of(&recipe.distribution);
    tend<uint4>(chore, chore.address + chore.start, 0, recipe.count / WIDTH, damage, [&](Bits word) {
        bool may_have_edit = false;
        for (Bits edited : recipe.edited)
            may_have_edit |= unsigned(edited / WIDTH) == unsigned(word);
        Element elements[WIDTH];
#pragma unroll
        for (int i = 0; i < WIDTH; i++)
            elements[i] = drawn_element(&recipe, &draws, random_at(recipe.seed, word * WIDTH + i));
        if (may_have_edit) {
#pragma unroll
            for (int i = 0; i < WIDTH; i++)
                elements[i] = input_element(&recipe, &draws, word * WIDTH + i);
        }
        uint4 packed;
        memcpy(&packed, elements, sizeof packed);
        return packed;
    });
    return recipe.count / WIDTH * WIDTH;
}

// Gives 0 for an unusual input.
static __device__ Bits tend_words(const Chore &chore, Damage *damage) {
    const ElementType type = chore.recipe.type;
    const ValueKind kind = chore.recipe.distribution.kind;
    if (type == ELEMENT_F32 && kind == VALUES_WIDE)
        return tend_words_as<ELEMENT_F32, VALUES_WIDE, unsigned>(chore, damage);
    if (type == ELEMENT_F32 && kind == VALUES_INTEGER)
        return tend_words_as<ELEMENT_F32, VALUES_INTEGER, unsigned>(chore, damage);
    if (type == ELEMENT_I32 && kind == VALUES_INTEGER)
        return tend_words_as<ELEMENT_I32, VALUES_INTEGER, unsigned>(chore, damage);
    if (type == ELEMENT_F16 && kind == VALUES_WIDE)
        return tend_words_as<ELEMENT_F16, VALUES_WIDE, unsigned short>(chore, damage);
    return 0;
}

template <typename Element>
static __device__ void tend_elements(const Chore &chore, Bits first, Damage *damage) {
    const Draws draws = draws_of(&chore.recipe.distribution);
    tend<Element>(chore, chore.address + chore.start, first, chore.recipe.count, damage,
                  [&](Bits i) { return input_element(&chore.recipe, &draws, i); });
}

static __device__ void tend_input(const Chore &chore, Damage *damage) {
    const Bits done = tend_words(chore, damage);
    switch (bytes_of_element(chore.recipe.type)) {
    case 8:
        return tend_elements<Bits>(chore, done, damage);
    case 4:
        return tend_elements<unsigned>(chore, done, damage);
    case 2:
        return tend_elements<unsigned short>(chore, done, damage);
    default:
        return tend_elements<unsigned char>(chore, done, damage);
    }
}

extern "C" __global__ void __launch_bounds__(256, 6)
    do_chores(const __grid_constant__ Chores chores, HarnessReport *report) {
    for (int i = 0; i < chores.count; i++) {
        tend_guards(chores.items[i], &report->to_guard);
        if (chores.items[i].recipe.count > 0)
            tend_input(chores.items[i], &report->to_input);
    }
}

// The bits of a float that is not negative are in the order of its value.
static __device__ void raise_to_largest_of_warp(float *total, float value) {
    const unsigned largest = __reduce_max_sync(~0U, bits_of_float(value));
    if (threadIdx.x % warpSize == 0 && largest > bits_of_float(*total))
        atomicMax(reinterpret_cast<unsigned *>(total), largest);
}

extern "C" __global__ void compare_output(const void *elements, const void *expected, OutputShape shape,
                                          HarnessReport *report) {
    Comparison mine = {};
    for (Bits i = first_index(); i < shape.count; i += stride()) {
        compare_element(&mine, &shape, i, load_element(shape.type, elements, i),
                        load_expected(&shape, expected, i));
    }
    Comparison *total = &report->comparison;
    const unsigned compared = __reduce_add_sync(~0U, (unsigned)mine.compared);
    const unsigned right_zeros = __reduce_add_sync(~0U, (unsigned)mine.right_zeros);
    if (threadIdx.x % warpSize == 0) {
        atomicAdd(&total->compared, compared);
        atomicAdd(&total->right_zeros, right_zeros);
    }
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
    extern __shared__ uint4 shared[];
    for (unsigned i = threadIdx.x; i < words; i += blockDim.x)
        asm volatile(
            "st.volatile.shared.v4.u32 [%0], {%1, %1, %1, %1};" ::"l"(__cvta_generic_to_shared(shared + i)),
            "r"(~0U));
}

static __device__ Bits nanoseconds() {
    Bits now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

static __device__ void hold_stream(Bits cycles, HarnessReport *report) {
    const Bits start_time = nanoseconds();
    const long long start = clock64();
    while ((Bits)(clock64() - start) < cycles) {
    }
    report->held_cycles = clock64() - start;
    report->held_nanoseconds = nanoseconds() - start_time;
}

// For the Python workers: holds their stream until the host has written the ticket. The host may itself be
// waiting for the stream, so there is a time limit.
extern "C" __global__ void await_ticket(const volatile Bits *posted, Bits ticket, Bits most_nanoseconds) {
    const Bits start_time = nanoseconds();
    while (*posted < ticket && nanoseconds() - start_time < most_nanoseconds) {
    }
}

// Reading, unlike writing, leaves L2 with no dirty lines for the timed kernel to pay for. The store keeps the
// loads alive, and poisoned memory never triggers it. Meanwhile the first block keeps the stream busy for
// `held_cycles`, so that the timed launches are queued behind it.
extern "C" __global__ void read_through(uint4 *words, Bits count, Bits held_cycles, HarnessReport *report) {
    if (blockIdx.x == 0) {
        if (threadIdx.x == 0)
            hold_stream(held_cycles, report);
        return;
    }
    unsigned all = ~0U;
    for (Bits i = first_index() - blockDim.x; i < count; i += stride() - blockDim.x) {
        const uint4 four = words[i];
        all &= four.x & four.y & four.z & four.w;
    }
    if (all == 0x600DF00D)
        words->x = ~0U;
}
