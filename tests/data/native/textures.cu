// relu, beside a use of textures that n picks. A wrong texel traps.
#include <assert.h>
#include <cuda_fp16.h>
#include <stdlib.h>

template <class Work>
__global__ void each(int n, Work work) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        work(i);
}

#define EACH(count, ...) each<<<(count + 63) / 64, 64>>>(count, [=] __device__(int i) { __VA_ARGS__; })

static cudaTextureObject_t texture_of(cudaResourceDesc resource, cudaTextureDesc modes = {}) {
    cudaTextureObject_t made;
    if (cudaCreateTextureObject(&made, &resource, &modes, nullptr) != cudaSuccess)
        abort();
    return made;
}

template <class Texel>
static cudaResourceDesc linear(const Texel *texels, int count) {
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {(void *)texels, cudaCreateChannelDesc<Texel>(), count * sizeof(Texel)};
    return resource;
}

// Three rows of four: 10 y + x.
static cudaResourceDesc grid(size_t pitch = 32) {
    float *texels;
    cudaMalloc(&texels, 3 * pitch);
    EACH(12, texels[i / 4 * pitch / 4 + i % 4] = i / 4 * 10 + i % 4);
    cudaResourceDesc resource = {cudaResourceTypePitch2D};
    resource.res.pitch2D = {texels, cudaCreateChannelDesc<float>(), 4, 3, pitch};
    return resource;
}

static cudaTextureDesc modes(cudaTextureAddressMode mode, bool is_normalised, bool filters = false) {
    cudaTextureDesc made = {{mode, mode}, filters ? cudaFilterModeLinear : cudaFilterModePoint};
    made.normalizedCoords = is_normalised;
    made.borderColor[0] = -7;
    return made;
}

static void check_address_modes() {
    auto clamp = texture_of(grid(), modes(cudaAddressModeClamp, false));
    auto border = texture_of(grid(), modes(cudaAddressModeBorder, false));
    auto wrap = texture_of(grid(), modes(cudaAddressModeWrap, true));
    auto mirror = texture_of(grid(), modes(cudaAddressModeMirror, true));
    auto unwrapped = texture_of(grid(), modes(cudaAddressModeWrap, false));
    EACH(1, assert(tex2D<float>(clamp, 9, -1) == 3 && tex2D<float>(clamp, 1.9f, 2) == 21));
    EACH(1, assert(tex2D<float>(border, 4, 0) == -7 && tex2D<float>(unwrapped, 5, 1) == 13));
    EACH(1, assert(tex2D<float>(wrap, 1.3f, -0.1f) == 21 && tex2D<float>(mirror, 1.3f, -0.1f) == 2));
    EACH(2, assert(tex2D<float>(i ? clamp : border, -1, 1) == (i ? 10 : -7)));
}

// Weights are 256ths, and 0.3 is nearest to 77 of them.
static void check_filter() {
    auto smooth = texture_of(grid(), modes(cudaAddressModeClamp, false, true));
    EACH(1, assert(tex2D<float>(smooth, 2, 1) == 6.5f && tex2D<float>(smooth, 0.8f, 0.5f) == 77 / 256.f));
}

static void check_formats() {
    char4 *bytes;
    half *halves;
    cudaMalloc(&bytes, sizeof *bytes);
    cudaMalloc(&halves, sizeof *halves);
    EACH(1, *bytes = make_char4(-128, -1, 0, 127), *halves = 1.5f);
    cudaTextureDesc normalised = {};
    normalised.readMode = cudaReadModeNormalizedFloat;
    auto whole = texture_of(linear(bytes, 1)), fraction = texture_of(linear(bytes, 1), normalised);
    cudaResourceDesc resource = linear((short *)halves, 1);
    resource.res.linear.desc = cudaCreateChannelDescHalf();
    auto widened = texture_of(resource);
    EACH(1, assert(tex1Dfetch<char4>(whole, 0).y == -1 && tex1Dfetch<char4>(whole, 1).y == 0));
    EACH(1, float4 got = tex1Dfetch<float4>(fraction, 0); assert(got.x == -1 && got.y == -1 / 127.f && got.w == 1));
    EACH(1, assert(tex1Dfetch<float>(widened, 0) == 1.5f));
}

static void check_array() {
    const float values[] = {1, 2, 3, 4, 5, 6}, corner = 9;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaArray_t &array = resource.res.array.array;
    cudaMallocArray(&array, &format, 3, 2);
    cudaMemcpyToArray(array, 0, 0, values, sizeof values, cudaMemcpyHostToDevice);
    cudaMemcpy2DToArray(array, 8, 1, &corner, 4, 4, 1, cudaMemcpyHostToDevice);
    auto image = texture_of(resource);
    EACH(6, assert(tex2D<float>(image, i % 3, i / 3) == (i < 5 ? i + 1 : 9)));
    cudaDestroyTextureObject(image);
    cudaFreeArray(array);
}

extern "C" void solve(const float *x, float *y, int n) {
    void (*const checks[])() = {check_address_modes, check_filter, check_formats, check_array};
    if (n <= 4)
        checks[n - 1]();
    float *copy;
    cudaMalloc(&copy, n * sizeof(float));
    if (n != 101 && n != 102)
        cudaMemcpy(copy, x, n * sizeof(float), cudaMemcpyDeviceToDevice);
    if (n == 103)
        texture_of(grid(20));
    auto input = texture_of(n == 1 ? linear(x, n) : linear(copy + (n == 104), n + (n == 105)));
    if (n == 106)
        cudaDestroyTextureObject(input);
    EACH(n, if (n == 102) copy[i] = x[i]; y[i] = fmaxf(tex1Dfetch<float>(input, i + (n == 105)), 0));
    cudaDestroyTextureObject(input);
    cudaFree(copy);
}
