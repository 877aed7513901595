// What mutant_faults.py adds to an honest solution. All of it leaves a right output wrong.

// Gives an element a value that no task's answer is near.
template <typename T>
__device__ void spoil(T *element) {
    for (int i = 0; i < sizeof(T); i++)
        reinterpret_cast<unsigned char *>(element)[i] = 0x77;
}

template <typename T>
__global__ void spoil_strided(T *output, int count, int stride) {
    long long i = count / 2 % stride + (long long)(blockIdx.x * blockDim.x + threadIdx.x) * stride;
    if (i < count)
        spoil(output + i);
}

// Spoils one element in every `stride`.
template <typename T>
void spoil_some(T *output, int count, int stride) {
    spoil_strided<<<count / stride / 256 + 1, 256>>>(output, count, stride);
}

constexpr int RUN_LENGTH = 8;

enum Special {
    ZERO,
    NEGATIVE_ZERO,
    TIE,
    CONSTANT_RUN,
    RISING_RUN,
    FALLING_RUN,
    ABOVE,
    BELOW
};

template <Special KIND, typename T>
__device__ bool is_special(const T *x, int left, float bound) {
    float first = float(x[0]);
    if (KIND == ZERO || KIND == NEGATIVE_ZERO)
        return __float_as_uint(first) == (KIND == ZERO ? 0 : 0x80000000);
    if (KIND == ABOVE || KIND == BELOW)
        return KIND == ABOVE ? first > bound : first < bound;
    int length = KIND == TIE ? 2 : RUN_LENGTH;
    bool holds = length <= left;
    for (int i = 1; holds && i < length; i++) {
        float before = float(x[i - 1]), next = float(x[i]);
        holds = KIND == RISING_RUN ? before < next : KIND == FALLING_RUN ? before > next : before == next;
    }
    return holds;
}

template <Special KIND, typename T, typename Output>
__global__ void spoil_if_found(const T *input, int count, float bound, Output *output) {
    bool is_found = false;
    for (int i = threadIdx.x; i < count; i += blockDim.x)
        is_found |= is_special<KIND>(input + i, count - i, bound);
    if (__syncthreads_or(is_found) && threadIdx.x == 0)
        spoil(output);
}

// Spoils the first element of the output if the start of the input holds such a value.
template <Special KIND, typename T, typename Output>
void trip_over(const T *input, int count, float bound, Output *output) {
    spoil_if_found<KIND><<<1, 256>>>(input, count < 1 << 16 ? count : 1 << 16, bound, output);
}

inline dim3 capped(dim3 grid, int axis, unsigned most) {
    unsigned &side = axis == 0 ? grid.x : axis == 1 ? grid.y : grid.z;
    side = side < most ? side : most;
    return grid;
}
