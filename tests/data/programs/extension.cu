#include <torch/extension.h>

extern "C" __global__ void relu(const float *x, float *y) { y[threadIdx.x] = fmaxf(x[threadIdx.x], 0); }

std::vector<torch::Tensor> forward(torch::Tensor x, std::vector<int64_t> sizes, double scale) {
    auto shifted = torch::sin(x).contiguous(), y = torch::empty_like(shifted);
    relu<<<1, 64>>>(shifted.data_ptr<float>(), y.data_ptr<float>());
    return {y, x, shifted};
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
    m.def("forward", &forward, py::arg("x"), py::arg("sizes"), py::arg("scale"));
}
