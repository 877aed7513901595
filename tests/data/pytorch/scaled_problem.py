import torch
import torch.nn as nn


def scaled(values, exponents):
    return values.float() * torch.exp2(exponents.float() - 127).repeat_interleave(32, dim=1)


class Model(nn.Module):
    def forward(self, a, a_scales, b, b_scales):
        return scaled(a, a_scales) @ scaled(b, b_scales).T


def get_inputs():
    def operand():
        values = torch.randint(-8, 9, (128, 256)).to(torch.float8_e4m3fn)
        return [values, torch.randint(126, 129, (128, 8), dtype=torch.uint8)]

    return operand() + operand()
