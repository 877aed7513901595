// Sources that nvcc compiles. A line of four slashes starts each, with its name and the finding that it should get.

//// host functions, static launchers and exceptions: none
#include <stdexcept>
#include <string>
#define CHECK(call) do { if ((call) != cudaSuccess) throw std::runtime_error(std::string("failed: ") + #call); } while (0)
__host__ int blocks_for(int n) throw() { return (n + 255) / 256; }
__host__ __device__ int twice(int x) { return 2 * x; }
static __global__ void fill(int *p) { *p = twice(1); }
void launch(int *p, int n) {
    try {
        fill<<<blocks_for(twice(n)), 256>>>(p);
        CHECK(cudaGetLastError());
        int size = n > 0 ? n : throw "empty";
    } catch (const std::invalid_argument &) {
        return;
    } catch (std::runtime_error copy) {
        throw copy;
    } catch (const std::exception &e) {
        throw std::logic_error(e.what() + std::to_string(n));
    } catch (...) {
        throw;
    }
}

//// statics and globals with dynamic initialisers: none
#include <map>
#include <string>
#include <vector>
int query() { int device; cudaGetDevice(&device); return device; }
const int first = query();
namespace cache { static std::vector<float *> buffers, spares(4); std::map<int, std::string> names; }
struct Pool { float *p; Pool() { cudaMalloc(&p, 4); } ~Pool() { cudaFree(p); } };
static Pool pools[2];
thread_local int calls;
template <class T> int use(int n) {
    static const int once = query() + n, plain = 3;
    static thread_local Pool pool;
    static auto flag = [] { return query(); }();
    return once + plain + flag + first + cache::buffers.size() + cache::names[1].size() + !pools[1].p + !pool.p + calls++;
}
int run(int n) { return use<int>(n) + use<float>(n); }

//// half2 as a launch argument: none
#include <cuda_fp16.h>
namespace ops { template <int N> __global__ void scale(half2 *p, half2 by) { p[N] = __hmul2(p[N], by); } }
#define LAUNCH(n) ops::scale<n><<<1, 1>>>(p, by)
void run(half2 *p) {
    half2 by = __float2half2_rn(2.f);
    ops::scale<0><<<1, 32, 0, 0>>>(p, by);
    LAUNCH(1);
}

//// device lambdas: none
#define ON_DEVICE __device__
template <class F> __global__ void each(F f) { f(threadIdx.x); }
__device__ float square(float x) { return x * x; }
void run(float *p) {
    each<<<1, 32>>>([=] __device__(int i) { p[i] = square(p[i]); __syncthreads(); });
    each<<<1, 32>>>([=] __host__ __device__(int i) { p[i] = 0; });
    each<<<1, 32>>>([=] ON_DEVICE(int i) { p[i] = 1; });
}

//// variable-length arrays and GCC's builtins in host code: none
int run(int n) {
    cudaStream_t streams[n + 1];
    for (int i = 0; i <= n; i++) cudaStreamCreate(&streams[i]);
    return __builtin_clz(n) + __builtin_popcount(n) + __builtin_expect(n, 0) + offsetof(int2, y);
}

//// the architecture macro at file scope: none
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
__device__ float load(const float *p) { return __ldg(p); }
#else
__device__ float load(const float *p) { return *p; }
#endif
__host__ __device__ float grow(float x) {
#ifdef __CUDA_ARCH__
    return __expf(x);
#else
    return expf(x);
#endif
}
namespace { __global__ void apply(float *p) { *p = grow(load(p)); } }
void run(float *p) { apply<<<(int)grow(1), 1>>>(p); }

//// macros that share names with the stand-ins: none
#define T 16
#define N 4
#define count 3
#define items 2
#include <vector>
#include <array>
int run() { std::vector<int> v(T); std::array<int, N> a{}; return v.size() + a[count] + items; }

//// math with integers and mixed types: none
#include <cmath>
#include <limits>
using namespace std;
__global__ void mix(float *p, int n) {
    p[0] = sqrt(n) + pow(2, n) + std::pow(p[0], 2) + fmax(p[1], 2.0) + std::ceil(n) + log2(n) + abs(p[2]) + std::abs(n);
    p[1] = isnan(p[0]) ? -INFINITY : std::isfinite(p[1]) ? NAN : M_PI * numeric_limits<float>::lowest();
    p[2] = min(n, 3) + max(p[0], 1.f) + std::min<long>(n, 3L) + std::exp(p[0]) + std::fma(p[0], p[1], 1) + rsqrtf(2);
}
static_assert(numeric_limits<int>::min() == -2147483647 - 1 && numeric_limits<unsigned char>::max() == 255);
static_assert(numeric_limits<float>::infinity() > numeric_limits<float>::max());
static_assert(is_same<int64_t, long>::value && is_same_v<decay_t<const int[2]>, const int *>);
static_assert(is_same_v<make_unsigned_t<int>, unsigned> && is_same_v<common_type_t<int, float>, float>);

//// the C++ library in a whole program: none
#include <algorithm>
#include <array>
#include <atomic>
#include <cassert>
#include <chrono>
#include <cstring>
#include <functional>
#include <iomanip>
#include <iostream>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <random>
#include <set>
#include <sstream>
#include <tuple>
#include <unordered_map>
#include <vector>
struct Shape { int rows, cols; };
std::ostream &operator<<(std::ostream &out, const Shape &shape) { return out << shape.rows << "x" << shape.cols; }
std::tuple<int, float> both() { return {1, 2.f}; }
int main(int argc, char **argv) {
    std::mt19937 engine(std::random_device{}());
    std::uniform_real_distribution<float> uniform(-1, 1);
    std::normal_distribution<> normal;
    std::vector<float> v(argc > 1 ? atoi(argv[1]) : 8);
    std::generate(v.begin(), v.end(), [&] { return uniform(engine) + normal(engine); });
    std::sort(v.begin(), v.end(), std::greater<float>());
    v.insert(v.begin(), 1.f);
    v.erase(v.end() - 1);
    std::vector<std::vector<int>> grid(2, std::vector<int>(3, 1));
    std::vector<std::pair<int, int>> pairs = {{1, 2}};
    pairs.emplace_back(3, 4);
    auto start = std::chrono::high_resolution_clock::now();
    auto owned = std::make_unique<float[]>(4);
    auto shared = std::make_shared<Shape>();
    std::unique_ptr<void, void (*)(void *)> raw(malloc(4), free);
    auto [whole, real] = both();
    std::tie(whole, std::ignore) = std::make_pair(3, 4);
    auto [x, y] = std::array<int, 2>{1, 2};
    std::optional<int> maybe = std::nullopt;
    std::function<int(int)> add = [&](int i) { return i + argc; };
    std::unordered_map<std::string, int> counts{{"a", 1}};
    for (auto &[name, count] : counts) count += name.size();
    std::set<std::tuple<int, int>> seen;
    seen.insert({1, 2});
    static std::mutex mutex;
    static std::once_flag once;
    static std::atomic<int> calls{0};
    std::lock_guard<std::mutex> lock(mutex);
    std::call_once(once, [] { calls++; });
    std::chrono::duration<double, std::milli> took = std::chrono::high_resolution_clock::now() - start;
    std::ostringstream text;
    text << *shared << std::fixed << std::setprecision(2) << took.count();
    char line[32];
    snprintf(line, sizeof line, "%d %f", x, real);
    std::cout << text.str() << line << std::accumulate(v.begin(), v.end(), 0.0) << std::endl;
    fprintf(stderr, "%s %d\n", line, std::max({1, y, add(maybe.value_or(1))}));
    assert(std::strlen(line) > 0 && owned[0] == 0);
    return std::chrono::duration_cast<std::chrono::microseconds>(took).count() < 0;
}

//// unused library headers: none
#include <cublas_v2.h>
#include <thrust/device_vector.h>
#include <unistd.h>
#include <fstream>
__global__ void nothing(half *) {}

//// a vector without its header: none
int run() { return std::vector<int>(std::clamp(9, 1, 4)).size(); }

//// a computed include: none
#define NAME(x) <x.h>
#include NAME(float)
float largest = FLT_MAX;

//// names that both spaces have: none
int n;
const int tile = 32;
constexpr int half_of(int x) { return x / 2; }
float pick(float x) { return x; }
__device__ int pick(int x) { return x; }
int host_only() { return 1; }
template <class T> __device__ T unused() { return host_only(); }
struct Range { int size() const { return 1; } };
struct DeviceRange { __device__ int size() const { return 2; } };
__global__ void scale(int *p, int n) { *p = pick(n) + half_of(tile) + DeviceRange().size(); }
void scale(int *p) {
#if 0
    __syncthreads();
#endif
    scale<<<pick(1.f), Range().size()>>>(p, n);
}
void run(int *p) { scale(p); }

//// virtual calls and constant memory: none
#include <cstdio>
struct Step { __device__ virtual float apply(float x) const = 0; };
struct Double : Step { __device__ float apply(float x) const override { return 2 * x; } };
__constant__ float weights[4];
__device__ __noinline__ float call(const Step &step, float x) { return step.apply(x); }
__global__ void run(float *p) { *p = call(Double(), weights[1]); printf("%f\n", *p); }

//// the dialect of GCC: none
struct Tile { int rows, cols; };
__global__ void clear(float4 *p) {
    register int i = threadIdx.x;
    __typeof__(p[0]) zero = (float4){0, 0, 0, 0};
    __asm__ __volatile__("membar.gl;");
    p[i] = zero;
}
void run(float4 *p, size_t n) {
    Tile tile = {.rows = 1, .cols = 2};
    dim3 grid{n, n};
    clear<<<grid, tile.cols>>>(p);
}

//// spaces that come from another declaration: none
__device__ int declared_first(int);
int declared_first(int x) { return x; }
struct Value { int x; Value() = default; Value(int x) : x(x) {} __device__ int get(); };
int Value::get() { return x; }
constexpr int TILE = 32, SIZES[2] = {1, 2};
__global__ void k(int *p) {
    constexpr int first = 0, most = std::max(first, TILE);
    constexpr int size = SIZES[first];
    Value value;
    value.x = min(*p, TILE) + most + size;
    *p = declared_first(value.get());
}

//// a launch argument with a destructor, after a label: none
struct Guard { int a; ~Guard() { a = 0; } };
int query();
__global__ void k(Guard guard, int *p) { *p = guard.a; }
void run(int n) { switch (n) { default: static int blocks = query(); k<<<blocks, 1>>>(Guard{}, nullptr); } }

//// cooperative groups: none
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cstdint>
#include <cuda_pipeline.h>
#include <tuple>
namespace cg = cooperative_groups;
__global__ void sum(int64_t *p) {
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    *p = cg::reduce(warp, max(*p, 1L), cg::plus<int64_t>());
    cg::this_grid().sync();
}

//// block algorithms of CUB: none
#include <cub/cub.cuh>
__global__ void sum(float *p) {
    __shared__ cub::BlockReduce<float, 128>::TempStorage storage;
    *p = cub::BlockReduce<float, 128>(storage).Sum(p[threadIdx.x]);
}

//// GCC's predefined limits, spellings and built-in functions: none
__global__ void k(float *p) {
    __typeof(*p) least = -__FLT_MAX__;
    __asm volatile("" : "+f"(least));
    *p = __builtin_fmaxf(least, __INT_MAX__ * __DBL_EPSILON__);
}

//// a source that asks which compiler it has: none
#include <cuda_fp16.h>
#if !defined(__NVCC__) || __GNUC__ < 9 || !defined(__linux__) || !defined(__CUDACC_EXTENDED_LAMBDA__)
#error "This is not nvcc"
#endif
#ifdef __CUDACC_RTC__
#error "This is NVRTC"
#endif
__global__ void k(__half *p) { *p = __float2half(1); }

//// tuning the default memory pool: none
void run(unsigned long long threshold) {
    cudaMemPool_t pool;
    cudaDeviceGetDefaultMemPool(&pool, 0);
    cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold);
}

//// what cooperative groups bring in of the standard library: none
#include <cooperative_groups.h>
__global__ void k(float *p) { *p = -FLT_MAX; }
void run(int n) { if (n < 0) throw std::runtime_error(std::to_string(n)); fprintf(stderr, "done"); }
