/* Cases as in runtime.cu, for an extension. x is 5 by 8 and holds 0, 1, 2 and so on. */
#include <ATen/cuda/Atomic.cuh>
#include <ATen/cuda/CUDAContext.h>
#include <ATen/cuda/detail/KernelUtils.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/extension.h>

template <class From, class To>
__global__ void twice(const From *x, To *y, int n) {
    CUDA_KERNEL_LOOP(i, n) {
        y[i] = static_cast<To>(x[i] * 2);
    }
}

__global__ void add_twice(const at::Half *x, at::Half *y) {
    atomicAdd(y + threadIdx.x / 2, __ldg(x + threadIdx.x / 2));
}

template <class T>
using Matrix = torch::PackedTensorAccessor32<T, 2, torch::RestrictPtrTraits>;

__global__ void twice_by_index(const Matrix<float> x, Matrix<float> y) {
    y[threadIdx.y][threadIdx.x] = 2 * x[threadIdx.y][threadIdx.x];
}

static torch::Tensor doubled(const torch::Tensor &x) {
    auto y = torch::empty_like(x);
    AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, x.scalar_type(), "doubled", [&] {
        twice<<<1, 32, 0, at::cuda::getCurrentCUDAStream()>>>(x.data_ptr<scalar_t>(), y.data_ptr<scalar_t>(),
                                                              x.numel());
    });
    C10_CUDA_KERNEL_LAUNCH_CHECK();
    return y;
}

static void check_views(const torch::Tensor &x) {
    TORCH_CHECK(x.sizes() == torch::IntArrayRef({5, 8}) && x.size(-1) == 8 && x.stride(0) == 8);
    TORCH_CHECK(x.view({-1, 2, 4})[3][1][2].item<float>() == 30);
    TORCH_CHECK(!x.t().is_contiguous() && x.t()[2][1].item<int>() == 10);
    TORCH_CHECK(x.t().view({2, 4, 5})[1][1][3].item<float>() == 29);
    TORCH_CHECK(x.t().reshape({40})[1].item<float>() == 8 && x.t().flatten()[5].item<float>() == 1);
    TORCH_CHECK(x.unsqueeze(1).expand({-1, 3, 8}).permute({2, 0, 1})[7][4][2].item<float>() == 39);
    TORCH_CHECK(x.slice(1, -5, 100, 2).size(1) == 3 && x.narrow(0, 2, 1).squeeze()[3].item<float>() == 19);
    TORCH_CHECK(x.view(torch::kUInt8)[0][7].item<int>() == 0x3F && x.view(torch::kInt64).size(1) == 4);
    TORCH_CHECK(torch::empty_like(x.t()).stride(1) == 8 && !torch::Tensor().defined());
}

static void check_shape_helpers(const torch::Tensor &x) {
    at::DimVector shape(x.sizes());
    for (const auto size : c10::irange(2, x.dim() + 2))
        shape.push_back(size);
    for (const auto never : c10::irange(-1))
        shape.push_back(never);
    TORCH_CHECK(torch::empty(shape).sizes() == torch::IntArrayRef({5, 8, 2, 3}));
    TORCH_CHECK(c10::multiply_integers(shape) == 240 && c10::maybe_wrap_dim(-1, 4) == 3);
    TORCH_CHECK(at::cuda::detail::GET_BLOCKS(1025) == 2);
}

static void check_values(const torch::Tensor &x) {
    auto options = torch::TensorOptions().dtype(torch::kLong).device(x.device());
    TORCH_CHECK(torch::full({3}, -(1L << 60) - 1, options)[2].item<int64_t>() == -(1L << 60) - 1);
    TORCH_CHECK(torch::full({2}, -INFINITY, x.options().dtype(torch::kHalf))[1].item<float>() == -INFINITY);
    TORCH_CHECK(torch::ones({2}, x.options().dtype(torch::kFloat64))[1].item<double>() == 1);
    TORCH_CHECK(torch::tensor({-2.75, 0.0}, torch::kCUDA).to(torch::kInt8)[0].item<int>() == -2);
    TORCH_CHECK(x.clone().resize_({6, 9})[4][3].item<float>() == 39 &&
                x.clone().resize_({3})[2].item<float>() == 2);
    TORCH_CHECK(at::BFloat16(3) > at::BFloat16(2) && at::Half(1.5f) * 2 == 3.0f);
    auto y = torch::zeros_like(x);
    y.select(1, 3).fill_(7);
    y[4] = x[0];
    auto on_host = y.cpu();
    auto values = on_host.accessor<float, 2>();
    TORCH_CHECK(values[1][3] == 7 && values[1][4] == 0 && values[4][3] == 3);
    TORCH_CHECK(at::cuda::getCurrentDeviceProperties()->multiProcessorCount == 4);
}

torch::Tensor forward(torch::Tensor x, int which) {
    const at::cuda::OptionalCUDAGuard guard(device_of(x));
    static torch::Tensor cached;
    switch (which) {
    case __LINE__: // ok
        check_views(x);
        check_shape_helpers(x);
        check_values(x);
        return doubled(x.contiguous());
    case __LINE__: // ok
        return doubled(x.to(torch::kBFloat16)).to(x.dtype());
    case __LINE__: { // ok
        auto half = x.to(torch::kHalf), y = torch::zeros_like(half);
        add_twice<<<1, 80>>>(half.data_ptr<at::Half>(), y.data_ptr<at::Half>());
        return y.to(torch::kFloat32);
    }
    case __LINE__: { // ok
        auto y = torch::empty({5, 8}, x.options());
        auto copied = x.t().contiguous(), viewed = y.t();
        twice_by_index<<<1, dim3(5, 8)>>>(copied.packed_accessor32<float, 2, torch::RestrictPtrTraits>(),
                                          viewed.packed_accessor32<float, 2, torch::RestrictPtrTraits>());
        return y;
    }
    case __LINE__: // refused_size: fails the check `x.size(1) % 16 == 0`: got 8 columns
        TORCH_CHECK(x.size(1) % 16 == 0, "got ", x.size(1), " columns");
    case __LINE__: // refused_size: expected scalar type Double but found Float
        x.data_ptr<double>();
    case __LINE__: // refused_size: dimension 2 is out of range
        x.size(2);
    case __LINE__: // refused_size: invalid for a tensor of 40 elements
        x.view({-1, 3});
    case __LINE__: // refused_size: use reshape
        x.t().view({40});
    case __LINE__: // input_modified: writes to the input x
        x.zero_();
    case __LINE__: // needs_python: matmul
        return torch::matmul(x, x.t());
    case __LINE__: // needs_python: ATen's operator
        return x + x.sum({0}, true) * 2;
    case __LINE__: // at the end, needs_python: put in order by ATen
        return doubled(x).t().contiguous().clone();
    case __LINE__: // at the end, wrong_output: on the CPU
        return torch::zeros({5, 8});
    default:
        if (!cached.defined())
            cached = torch::empty_like(x);
        torch::empty({1 << 20}, x.options());
        return doubled(cached.copy_(x));
    }
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
    m.doc() = "Cases";
    m.def("forward", &forward, "Runs a case", py::arg("x"), py::arg("which") = 0);
}
