"""Each built-in task once more, in NumPy and from its description. A function takes what it needs of the
task's arguments by name, with every buffer in float64."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

Array = Any


def sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


def log_softmax(x: Array) -> Array:
    return x - np.logaddexp.reduce(x, axis=-1, keepdims=True)


def huber_loss(predictions: Array, targets: Array) -> Array:
    miss = np.abs(predictions - targets)
    return np.where(miss < 1, miss**2 / 2, miss - 0.5).mean()


def layer_norm(x: Array, gamma: Array, beta: Array, eps: float) -> Array:
    return (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + eps) * gamma + beta


def decode_nvfp4(pairs: Array, scales: Array) -> Array:
    magnitudes = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
    codes = np.stack([pairs % 16, pairs // 16], axis=-1).reshape(*pairs.shape[:-1], -1).astype(int)
    return np.concatenate([magnitudes, -magnitudes])[codes] * scales.repeat(16, axis=-1)


def windows(x: Array, window: int, stride: int = 1) -> Array:
    return sliding_window_view(x, (window, window), axis=(-2, -1))[..., ::stride, ::stride, :, :]


def attention(q: Array, k: Array, v: Array, mask: Array) -> Array:
    scores = q @ k.swapaxes(1, 2) / math.sqrt(q.shape[2])
    return np.exp(log_softmax(np.where(mask, scores, -np.inf))) @ v


def rope(x: Array, cosines: Array, sines: Array) -> Array:
    first, second = np.split(x, 2, axis=2)
    turned = (first + 1j * second) * (cosines + 1j * sines)[:, None, :]
    return np.concatenate([turned.real, turned.imag], axis=2)


def decode_mxfp8(values: Array, exponents: Array) -> Array:
    return values * np.exp2(exponents - 127).repeat(32, axis=1)


def dedispersion(x: Array, delays: Array, samples: int) -> Array:
    shifted = sliding_window_view(x, samples, axis=1)
    return shifted[np.arange(len(x)), delays.astype(int)].sum(1)


def hotspot(
    temperature: Array, power: Array, step: float, rx: float, ry: float, rz: float, ambient: float
) -> Array:
    padded = np.pad(temperature, 1, mode="edge")
    vertical, horizontal = np.diff(padded[:, 1:-1], 2, axis=0), np.diff(padded[1:-1], 2, axis=1)
    return temperature + step * (power + vertical * ry + horizontal * rx + (ambient - temperature) * rz)


NUMPY_TASKS: dict[str, Callable[..., Array]] = {
    "argmax": lambda x: x.argmax(1),
    "attention": lambda q, k, v: attention(q, k, v, True),
    "attention_bf16": lambda q, k, v: attention(q, k, v, True),
    "avg_pool2d": lambda x, window, stride: windows(x, window, stride).mean((-2, -1)),
    "batched_matmul": lambda a, b: a @ b,
    "causal_attention": lambda q, k, v, length: attention(q, k, v, np.tri(length, dtype=bool)),
    "column_sum": lambda x: x.sum(0),
    "conv1d": lambda x, weights: np.correlate(x, weights, "valid"),
    "conv2d": lambda x, weights, window: np.einsum("bcijuv,fcuv->bfij", windows(x, window), weights),
    "cross_entropy": lambda logits, labels, rows: (
        -log_softmax(logits)[range(rows), labels.astype(int)].mean()
    ),
    "cumsum": lambda x: x.cumsum(1),
    "dedispersion": dedispersion,
    "dot_product": lambda a, b: a @ b,
    "elu": lambda x: np.where(x > 0, x, np.expm1(x)),
    "gelu": lambda x: x / 2 * (1 + np.vectorize(math.erf)(x / math.sqrt(2))),
    "gelu_tanh": lambda x: x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))),
    "gemv": lambda a, x: a @ x,
    "hard_sigmoid": lambda x: np.clip(x + 3, 0, 6) / 6,
    "hard_swish": lambda x: x * np.clip(x + 3, 0, 6) / 6,
    "hard_tanh": lambda x: np.clip(x, -1, 1),
    "histogram": lambda x, bins: np.bincount(x.astype(int), minlength=bins),
    "hotspot": hotspot,
    "huber_loss": huber_loss,
    "l2_normalize": lambda x: x / np.linalg.norm(x, axis=1, keepdims=True),
    "layer_norm": layer_norm,
    "leaky_relu": lambda x: np.maximum(x, 0.01 * x),
    "log_softmax": log_softmax,
    "matmul": lambda a, b: a @ b,
    "matmul_bf16": lambda a, b: a @ b,
    "matmul_bf16_transposed_b": lambda a, b: a @ b.T,
    "matmul_f16": lambda a, b: a @ b,
    "matmul_fp8": lambda a, b: a @ b.T,
    "matmul_int8": lambda a, b: a @ b.T,
    "matmul_mxfp8": lambda a, a_scales, b, b_scales: decode_mxfp8(a, a_scales) @ decode_mxfp8(b, b_scales).T,
    "matmul_transposed_a": lambda a, b: a.T @ b,
    "matmul_transposed_b": lambda a, b: a @ b.T,
    "matmul_transposed_both": lambda a, b: a.T @ b.T,
    "max_pool2d": lambda x, window, stride: windows(x, window, stride).max((-2, -1)),
    "mish": lambda x: x * np.tanh(np.logaddexp(0, x)),
    "mse_loss": lambda predictions, targets: np.square(predictions - targets).mean(),
    "nvfp4_gemm": lambda a, a_scales, b, b_scales: decode_nvfp4(a, a_scales) @ decode_nvfp4(b, b_scales).T,
    "nvfp4_gemv": lambda a, a_scales, x, x_scales: decode_nvfp4(a, a_scales) @ decode_nvfp4(x, x_scales),
    "prefix_sum": lambda x: x.cumsum(),
    "relu": lambda x: np.maximum(x, 0),
    "rms_norm": lambda x, gamma, eps: x / np.sqrt(np.square(x).mean(1, keepdims=True) + eps) * gamma,
    "rope": rope,
    "row_max": lambda x: x.max(1),
    "row_mean": lambda x: x.mean(1),
    "row_sum": lambda x: x.sum(1),
    "saxpy": lambda x, y, alpha: alpha * x + y,
    "selu": lambda x: 1.0507009873554805 * np.where(x > 0, x, 1.6732632423543772 * np.expm1(x)),
    "sigmoid": sigmoid,
    "silu": lambda x: x * sigmoid(x),
    "softmax": lambda x: np.exp(log_softmax(x)),
    "softplus": lambda x: np.logaddexp(0, x),
    "softsign": lambda x: x / (1 + np.abs(x)),
    "sum": lambda x: x.sum(),
    "swiglu": lambda gate, up: gate * sigmoid(gate) * up,
    "tanh": lambda x: np.tanh(x),
    "top_k": lambda x, k: np.argsort(-x, axis=1)[:, :k],
    "transpose": lambda x: x.T,
    "vector_add": lambda a, b: a + b,
}
