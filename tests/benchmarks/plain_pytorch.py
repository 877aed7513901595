#!/usr/bin/env python3
"""Judges one response as KernelBench does, with a real build and no sandbox. Prints what it saw as JSON.

usage: plain_pytorch.py PROBLEM.py RESPONSE.py
"""

import json
import re
import runpy
import sys

import torch
import torch.utils.cpp_extension as cpp_extension

seen = {"builds": [], "extension_calls": 0}
real_load_inline = cpp_extension.load_inline


class Counted:
    def __init__(self, module):
        self.module = module

    def __getattr__(self, name):
        def call(*values, **keywords):
            result = getattr(self.module, name)(*values, **keywords)
            seen["extension_calls"] += 1
            return result

        return call


def load_inline(*values, **keywords):
    try:
        module = real_load_inline(*values, **{**keywords, "verbose": False})
    except Exception as error:
        cause = re.search(r"error: .*|multiple definition.*", str(error))
        seen["builds"].append(cause[0] if cause else repr(error)[:200])
        raise
    seen["builds"].append("built")
    return Counted(module)


def milliseconds(model, inputs):
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    model(*inputs)
    end.record()
    end.synchronize()
    return start.elapsed_time(end)


@torch.no_grad()
def judge(problem, response):
    models = []
    for make in (problem["Model"], response["ModelNew"]):
        torch.manual_seed(0)
        models.append(make(*problem["get_init_inputs"]()).cuda())
    agrees = True
    for _ in range(5):
        inputs = [value.cuda() if torch.is_tensor(value) else value for value in problem["get_inputs"]()]
        expected, got = (model(*inputs) for model in models)
        seen["shapes"] = [list(expected.shape), list(got.shape)]
        agrees &= expected.shape == got.shape and torch.allclose(expected, got, rtol=1e-2, atol=1e-2)
    seen["ms"] = sorted(milliseconds(models[1], inputs) for _ in range(15))[7]
    return agrees


if __name__ == "__main__":
    cpp_extension.load_inline = load_inline
    try:
        seen["agrees"] = judge(*map(runpy.run_path, sys.argv[1:]))
    except Exception as error:
        seen["exception"] = repr(error)[:200]
    print(f"\n{json.dumps(seen)}")
