"""Kernel Tuner caches with made-up times, since only a GPU gives real ones."""

import json


def cache(times, size=1024, device="Card 1"):
    """`times` maps each block size to its time, its samples or its failure."""
    entries = {}
    for block, time in times.items():
        entry = {"time": sum(time) / len(time), "times": time} if isinstance(time, list) else {"time": time}
        entries[f"{block},float4"] = {"block_size": block, "vector": "float4", **entry}
    header = {
        "device_name": device,
        "kernel_name": "relu",
        "problem_size": size,
        "tune_params_keys": ["block_size", "vector"],
        "tune_params": {"block_size": list(times), "vector": ["float4"]},
        "objective": "time",
    }
    return json.dumps({**header, "cache": entries}, indent="").encode()


# Of the top two, 32 stays, 64 misses AFTER's by 1%, and 128 misses BEFORE's by far. 512 stops working.
BEFORE = {32: 1.0, 64: 2.0, 128: 4.0, 256: 8.0, 512: 16.0, 2048: "InvalidConfig"}
AFTER = {32: 1.1, 64: 2.02, 128: 2.0, 256: 8.0, 512: "RuntimeFailedConfig", 2048: "InvalidConfig"}
