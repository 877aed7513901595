"""Each kind of argument and result that pybind11 converts. It is right only if they all are."""

import torch
import torch.nn as nn
from torch.utils.cpp_extension import load_inline

cuda = r"""
#include <torch/extension.h>

#define T 64
__constant__ float offsets[64];

__global__ void affine(const float *x, float *y, float scale, float floor, int count, int cols) {
    const int i = blockIdx.x * T + threadIdx.x;
    if (i < count)
        y[i] = fmaxf(scale * x[i] + offsets[i % cols], floor);
}

void set_offsets(const std::vector<torch::Tensor> &parts, c10::optional<torch::Tensor> unused) {
    TORCH_CHECK(!unused.has_value());
    size_t done = 0;
    for (const auto &part : parts) {
        cudaMemcpyToSymbol(offsets, part.data_ptr<float>(), part.nbytes(), done, cudaMemcpyDeviceToDevice);
        done += part.nbytes();
    }
}

std::tuple<torch::Tensor, int64_t> apply(torch::Tensor &x, at::IntArrayRef shape, std::string mode, float scale,
                                         double floor, bool in_place) {
    TORCH_CHECK(mode == "relu");
    auto y = in_place ? x : torch::empty(shape, x.options());
    affine<<<(x.numel() + T - 1) / T, T>>>(x.data_ptr<float>(), y.data_ptr<float>(), scale, floor, x.numel(), shape[1]);
    return {y, 7};
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
    m.def("set_offsets", &set_offsets, "Fills constant memory.");
    m.def("apply", apply, py::arg("x"), py::arg("shape"), py::arg("mode"), py::arg("scale") = 1.0f,
          py::arg("floor") = 0.0, py::arg("in_place") = false);
    m.def("halves", [](torch::Tensor x) { return std::vector<torch::Tensor>{x.slice(0, 0, 20), x.slice(0, 20)}; });
    m.def("twice", [](int number) { return 2 * number; });
    m.def("twice", [](double number) { return 2 * number; });
}
"""
extension = load_inline(name="bindings", cpp_sources="", cuda_sources=cuda)


class ModelNew(nn.Module):
    def __init__(self, inner, outer):
        super().__init__()
        self.linear = nn.Linear(inner, outer)
        self.bias = nn.Parameter(torch.randn(outer))

    def forward(self, x):
        assert (repr(extension.twice(2)), extension.twice(0.25)) == ("4", 0.5)
        extension.set_offsets(extension.halves(self.bias / 2), None)
        y = self.linear(x)
        half, seven = extension.apply(y, y.shape, "relu", torch.tensor(1, device=x.device), floor=float("-inf"))
        assert seven == 7
        extension.apply(half, list(y.shape), mode="relu", in_place=True)
        return half
