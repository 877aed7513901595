// PyTorch extensions. An arrow marks the line of the finding.

//// a launcher with a cached tensor: none
#include <ATen/cuda/CUDAContext.h>
#include <ATen/cuda/CUDAUtils.h>
#include <torch/extension.h>
template <class T> __global__ void copy(const T *x, T *y) { *y = *x; }
static std::vector<torch::Tensor> cache;
torch::Tensor run(torch::Tensor x) {
    static auto y = torch::empty_like(x);
    cache.push_back(y);
    AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "copy", [&] {
        copy<<<1, 1, 0, at::cuda::getCurrentCUDAStream()>>>(x.data_ptr<scalar_t>(), y.data_ptr<scalar_t>());
    });
    return y;
}

//// the current stream without its header: compile_error
void run() { at::cuda::getCurrentCUDAStream(); } // <-

//// arithmetic on half, which PyTorch's definitions turn off: compile_error
__global__ void k(__half *p) { p[0] = p[1] + p[2]; } // <-

//// an invented member: doubted
void run(torch::Tensor x) { x.float_pointer(); } // <-

//// an invented header: compile_error
#include <c10/cuda/CUDAContext.h> // <-

//// a tensor where a pointer is due: compile_error
__global__ void k(float *p) {}
void run(torch::Tensor x) { k<<<1, 1>>>(x); } // <-

//// an operator without a stand-in: doubted
torch::Tensor run(torch::Tensor x) { return torch::linalg_householder_product(x, x); } // <-

//// a member without a stand-in: doubted
bool run(torch::Tensor x) { return x.is_vulkan(); } // <-

//// a name that torch has and at lacks: compile_error
bool run(torch::Tensor x) { return x.scalar_type() == at::kFloat32; } // <-

//// a real namespace without a stand-in: doubted
#include <c10/cuda/CUDACachingAllocator.h>
void run() { c10::cuda::CUDACachingAllocator::emptyCache(); } // <-

//// that namespace inside a macro: doubted
#include <c10/cuda/CUDACachingAllocator.h>
#define RELEASE() c10::cuda::CUDACachingAllocator::emptyCache()
void run() { RELEASE(); } // <-

//// an invented namespace inside a macro: doubted
#define RELEASE() c10::cuda::BufferKeeper::emptyCache()
void run() { RELEASE(); } // <-

//// a real macro without a stand-in, in a declaration: doubted
C10_NOINLINE void run() {} // <-

//// a real macro without a stand-in, whose argument is faulted first: doubted
void run(torch::Tensor x) {
    AT_DISPATCH_COMPLEX_TYPES(x.scalar_type(), "run", [&] {
        x.data_ptr<scalar_t>(); // <-
    });
}

//// an invented macro, whose argument is faulted first: doubted
void run(torch::Tensor x) {
    AT_DISPATCH_EVERY_TYPE(x.scalar_type(), "run", [&] {
        x.data_ptr<scalar_t>(); // <-
    });
}

//// an unknown function in the module's line: compile_error
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("run", &absent); } // <-

//// what PyTorch's headers bring in of the toolkit: none
static_assert(CUDA_VERSION >= 12000);
__global__ void k(__nv_fp8_e4m3 *p) { *p = __nv_fp8_e4m3(1.0f); }

//// a missing operand beside a list of sizes, in a macro's arguments: compile_error
void run(torch::Tensor x) { TORCH_CHECK(x.view({2, 3}).dim() == ); } // <-

//// an unknown variable that is also a member's name: compile_error
int run(torch::Tensor x) { return x.size(0) + size; } // <-
