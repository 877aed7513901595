import torch


class Model(torch.nn.Module):
    def forward(self, x):
        return torch.relu(x) * 2


batch_size = 4096
dim = 393216


def get_inputs():
    return [torch.randn(batch_size, dim)]
