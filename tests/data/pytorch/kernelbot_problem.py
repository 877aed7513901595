import torch
from task import input_t, output_t
from utils import DeterministicContext, make_match_reference


def ref_kernel(data: input_t) -> output_t:
    with DeterministicContext():
        x, output = data
        return torch.softmax(x, dim=1)


def generate_input(size: int, seed: int) -> input_t:
    generator = torch.Generator(device="cuda")
    generator.manual_seed(seed)
    x = torch.randn(size, size + 3, device="cuda", generator=generator)
    return x, torch.empty_like(x)


check_implementation = make_match_reference(ref_kernel)
