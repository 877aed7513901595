// Sources that nvcc refuses for sm_120a. An arrow marks the line of the first finding.

//// a typo: compile_error
__global__ void k(float *p) {
    int idx = threadIdx.x;
    p[indx] = 0; // <-
}

//// an undeclared variable that shares its name with a library's: compile_error
__global__ void k(float *p) { p[index] = stride; } // <-

//// an invented intrinsic: compile_error
__global__ void k(float *p) { *p = __warp_reduce_sum(*p); } // <-

//// an invented runtime function: compile_error
void run() { cudaDeviceSynchronise(); } // <-

//// an invented standard function: compile_error
#include <cmath>
float run(float x) { return std::sigmoid(x); } // <-

//// a header that does not exist: compile_error
#include <cuda_math.h> // <-

//// FLT_MAX without its header: compile_error
__global__ void k(float *p) { *p = -FLT_MAX; } // <-

//// uint32_t without its header: compile_error
__global__ void k(uint32_t *p) {} // <-

//// printf without its header: compile_error
#include <cuda_runtime.h>
__global__ void k() { printf("x"); } // <-

//// half without its header: compile_error
__global__ void k(half *p) {} // <-

//// std::string without its header: compile_error
void run() { std::string s; } // <-

//// std::min of two types: compile_error
#include <algorithm>
int run(long n) { return std::min(n, 1024); } // <-

//// an error in a template: compile_error
template <class T> __global__ void k(T *p) {
    p->missing = 0; // <-
}
void run(float *p) { k<<<1, 1>>>(p); }

//// a launch with too few arguments: compile_error
__global__ void k(float *p, int n) {}
void run(float *p) { k<<<1, 1>>>(p); } // <-

//// an array of variable length in a kernel: compile_error
__global__ void k(int n) { __shared__ float tile[n]; } // <-

//// a throw in a kernel: compile_error
__global__ void k(int n) { if (n) throw 1; } // <-

//// a device variable with a dynamic initialiser: compile_error
__device__ int query() { return clock(); }
__device__ int count = query(); // <-

//// a kernel that calls a host function: compile_error
inline float rectify(float x) { return x > 0 ? x : 0; }
__global__ void k(float *p) { *p = rectify(*p); } // <-

//// a host template called through macros: compile_error
#define DEVICE __device__ __forceinline__
#define UP(a, b) divide_up(a, b)
template <class T> T divide_up(T a, T b) { return (a + b - 1) / b; }
DEVICE int tiles(int n) { return UP(n, 32); } // <-
__global__ void k(int *p) { *p = tiles(*p); }

//// a host method in a kernel: compile_error
struct View { float *p; float get(int i) const { return p[i]; } };
__global__ void k(View v) { v.p[0] = v.get(1); } // <-

//// a host variable in a kernel: compile_error
namespace config { static float scale = 2; }
__global__ void k(float *p) { *p *= config::scale; } // <-

//// a host array of constants in a kernel: compile_error
const float weights[3] = {1, 2, 3};
__global__ void k(float *p) { *p = weights[threadIdx.x]; } // <-

//// a host pointer to constants in a kernel: compile_error
const float *input;
__global__ void k(float *p) { *p = *input; } // <-

//// a constexpr array in a kernel: compile_error
constexpr int sizes[2] = {1, 2};
__global__ void k(int *p) { *p = sizes[threadIdx.x]; } // <-

//// a reference to a host constant in a kernel: compile_error
constexpr int TILE = 32;
__global__ void k(int *p, int n) { *p = std::min(n, TILE); } // <-

//// a constexpr array in a loop that unrolls: compile_error
constexpr int SIZES[2][2] = {{1, 2}, {3, 4}};
__global__ void k(int *p) { for (int K = 0; K < 2; K++) p[K] = SIZES[0][K]; } // <-

//// a reference to a host constant, beside an expression: compile_error
constexpr float FLOOR = 0;
__global__ void k(float *p) { *p = std::max(p[threadIdx.x] * 2, FLOOR); } // <-

//// a reference to a host constant, for a function of the source: compile_error
const float FLOOR = 0;
template <class T> __device__ T larger(const T &a, const T &b) { return a > b ? a : b; }
__global__ void k(float *p) { *p = larger(*p, FLOOR); } // <-

//// the address of a host constant: compile_error
const float ONE = 1;
__global__ void k(float *p) { const float *q = &ONE; *p = *q; } // <-

//// a reference to a constant of a class, with template arguments: compile_error
struct Limits { static constexpr float FLOOR = 0; };
__global__ void k(float *p) { *p = std::max<float>(*p, Limits::FLOOR); } // <-

//// a host table that follows another declarator, in a function for both: compile_error
constexpr int COUNT = 2, SIZES[COUNT] = {1, 2};
__host__ __device__ int size_of(int i) { return SIZES[i]; } // <-
__global__ void k(int *p) { *p = size_of(*p); }

//// a host constant that a variable initialises: compile_error
int count = 2;
const int TWICE = 2 * count;
__global__ void k(int *p) { *p = TWICE; } // <-

//// a host constant that a call initialises: compile_error
const float SCALE = sqrtf(2.0f);
__global__ void k(float *p) { *p *= SCALE; } // <-

//// a lambda at file scope in a kernel: compile_error
constexpr auto twice = [](float x) { return 2 * x; };
__global__ void k(float *p) { *p = twice(*p); } // <-

//// a host lambda as an argument of a kernel: compile_error
template <class F> __global__ void k(F f, float *p) { *p = f(*p); }
void run(float *p) {
    k<<<1, 1>>>([](float x) { return 2 * x; }, p); // <-
}

//// a host overload of a device function: compile_error
float twice(float x) { return 2 * x; }
__device__ int twice(int x) { return 2 * x; }
__global__ void k(float *p) { *p = twice(*p); } // <-

//// a host function as a template argument of a kernel: compile_error
float twice(float x) { return 2 * x; }
template <float (*F)(float)> __global__ void k(float *p) { *p = F(*p); } // <-
void run(float *p) { k<twice><<<1, 1>>>(p); }

//// shared memory in host code: compile_error
void run() { __shared__ float tile[32]; tile[0] = 0; } // <-

//// a device variable in host code: compile_error
void run() { static __device__ float sum; } // <-

//// an algorithm in a kernel, by using namespace std: compile_error
#include <algorithm>
using namespace std;
__global__ void k(float *p) { reverse(p, p + 4); } // <-

//// a host functor in a kernel: compile_error
struct Twice { float operator()(float x) const { return 2 * x; } };
template <class F> __global__ void k(F f, float *p) { *p = f(*p); } // <-
void run(float *p) { k<<<1, 1>>>(Twice(), p); }

//// a float function of C89 in std: compile_error
float run(float x) { return std::expf(x); } // <-

//// a device function in host code: compile_error
__device__ int blocks(int n) { return n / 32; }
extern "C" int run(int n) { return blocks(n); } // <-

//// an intrinsic in host code: compile_error
float run(float x) { return __expf(x); } // <-

//// a kernel called like a function: compile_error
template <int N> __global__ void k(float *p) {}
void run(float *p) { k<1>(p); } // <-

//// std::swap in a kernel: compile_error
#include <utility>
__global__ void k(float *p) { std::swap(p[0], p[1]); } // <-

//// a copy in a kernel: compile_error
__global__ void k(float *p) { cudaMemcpy(p, p + 1, 4, cudaMemcpyDeviceToDevice); } // <-

//// a device function that is never defined: compile_error
__device__ float missing(float);
__global__ void k(float *p) { *p = missing(*p); }

//// an error that only the host pass sees: compile_error
#if __CUDA_ARCH__ >= 800
constexpr int tile = 64;
#endif
__global__ void k(int *p) { *p = tile; } // <-

//// an unknown instruction: compile_error
__global__ void k(float *p) {
    asm volatile("sigmoid.approx.f32 %0, %0;" : "+f"(*p)); // <-
}

//// inline PTX that does not parse: compile_error
__global__ void k(float *p) {
    asm volatile("add.f32 %0, %0 [;" : "+f"(*p)); // <-
}

//// an operand that inline PTX lacks: compile_error
__global__ void k(float *p) { asm volatile("add.f32 %0, %0, %1;" : "+f"(*p)); } // <-

//// a legacy shuffle: removed_api
__global__ void k(float *p) { *p = __shfl_down(*p, 1); } // <-

//// a legacy vote: removed_api
__global__ void k(int *p) {
    *p = __ballot(*p); // <-
}

//// an instruction of another target: arch_unsupported
__device__ void fence() {
    asm volatile("wgmma.fence.sync.aligned;"); // <-
}
__global__ void k() { fence(); }

//// too much static shared memory: arch_unsupported
__global__ void k(float *p) { // <-
    __shared__ float tile[32768];
    tile[threadIdx.x] = *p;
    __syncthreads();
    *p = tile[(int)p[1]];
}

//// a launch from a kernel: compile_error
__global__ void child() {}
__global__ void parent() { child<<<1, 1>>>(); } // <-

//// an absolute include: forbidden_api
#include "/no/such/kassay/header.h" // <-

//// an escaping include spelled by macros: forbidden_api
#define QUOTE(x) #x
#include QUOTE(../no/such/kassay/header.h) // <-

//// a missing operand, in macros that name each other: compile_error
#define FIRST(x) (SECOND(x) + )
#define SECOND(x) FIRST(x)
__global__ void k(int *p) { *p = + FIRST(*p); } // <-

//// an array of variable length in a macro, in a kernel: compile_error
#define ARRAY(name, count) int name[count]
__global__ void k(int *p) { ARRAY(items, *p); *p = items[0]; } // <-
