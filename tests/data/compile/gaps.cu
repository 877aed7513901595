// Sources that nvcc compiles and the fast path cannot. An arrow marks the line of the finding.

//// cuBLAS: unsupported_feature
#include <cublas_v2.h>
void run() { cublasHandle_t handle; cublasCreate(&handle); } // <-

//// Thrust: unsupported_feature
#include <thrust/device_vector.h>
void run() { thrust::device_vector<int> v(3); } // <-

//// a standard class without a stand-in: unsupported_feature
#include <deque>
void run() { std::deque<int> queue; } // <-

//// a standard member without a stand-in: unsupported_feature
#include <string>
size_t run(std::string s) { return s.rfind("a"); } // <-

//// a standard overload without a stand-in: unsupported_feature
#include <vector>
void run(std::vector<int> &v) { v.insert(v.begin(), 3, 1); } // <-

//// a C function without a stand-in: unsupported_feature
#include <unistd.h>
void run() { usleep(1); } // <-

//// a runtime function without a stand-in: unsupported_feature
void run(char *id) { cudaDeviceGetPCIBusId(id, 16, 0); } // <-

//// a static member with a dynamic initialiser: unsupported_feature
int query();
struct Cache { static int size; };
int Cache::size = query(); // <-

//// an array of two variable lengths: unsupported_feature
int run(int n) { int grid[n][n]; grid[0][0] = 1; return grid[0][0]; } // <-

//// a statement expression: unsupported_feature
int run(int n) { return ({ int twice = 2 * n; twice; }); } // <-

//// a function try block: unsupported_feature
void run(int n) try { if (n) throw n; } catch (...) {} // <-

//// arithmetic on a void pointer: unsupported_feature
void *run(void *p) { return p + 1; } // <-

//// a statement expression behind two macros: unsupported_feature
#define TWICE(x) ({ int once = (x); once + once; })
#define FOUR_TIMES(x) (2 * TWICE(x))
__global__ void k(int *p) { *p = FOUR_TIMES(*p); } // <-

//// a standard namespace without a stand-in, in a macro's argument: unsupported_feature
#include <thread>
#define DO(call) call
void run() { DO(std::this_thread::yield()); } // <-

//// an array of variable length in a macro: unsupported_feature
#define ARRAY(name, count) int name[count]
int run(int n) { ARRAY(items, n); return items[0] = 1; } // <-

//// a case range in a macro: unsupported_feature
#define DIGITS case 0 ... 9
int run(int n) { switch (n) { DIGITS: return 1; } return 0; } // <-

//// one of GCC's rarer predefined macros: unsupported_feature
int run() { return __FLT_MANT_DIG__; } // <-
