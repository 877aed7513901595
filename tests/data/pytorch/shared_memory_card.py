"""Prints what a worker may take of a card of 1 PiB. PyTorch's own calls to the card are stand-ins."""

import json
import sys
import types
from unittest import mock

import torch
from python import device

fractions = []
card = types.SimpleNamespace(is_integrated=int(sys.argv[1]), total_memory=1 << 50, L2_cache_size=2)
torch.cuda.get_device_properties = lambda _: card
torch.cuda.memory_reserved = lambda: 0
torch.cuda.default_stream = torch._C._CudaEventBase = torch.zeros = mock.Mock()
torch._C._cuda_attach_out_of_memory_observer = mock.Mock()
torch._C._cuda_setMemoryFraction = lambda fraction, _: fractions.append(fraction)

worker = device.Card()
worker.limit_memory()
torch._C._cuda_setMemoryFraction(1.0, 0)
print(json.dumps({"bytes": fractions[-1] * card.total_memory, "has_room": worker.has_room(1 << 49)}))
