"""Training with PyTorch, on a GPU if there is one. Tensors are (batch, channels, height, width)."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from paarvai.textfind.auto.network import Tensor


def find_gpu() -> str | None:
    """Return the name of PyTorch's accelerator device, such as "cuda" or "mps", if one is usable."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    return accelerator.type if accelerator else None


class TorchOperators:
    """Implements `network.Operators`."""

    relu = staticmethod(functional.relu)
    gelu = staticmethod(functional.gelu)
    hard_sigmoid = staticmethod(functional.hardsigmoid)
    add = staticmethod(torch.add)
    multiply = staticmethod(torch.mul)

    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        self._weights = weights

    def convolve(self, inputs: Tensor, name: str, stride: int = 1) -> Tensor:
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        size = weight.shape[2]
        if size % 2 == 0:
            inputs = functional.pad(inputs, (0, 1, 0, 1))
        groups = inputs.shape[1] // weight.shape[1]
        return functional.conv2d(inputs, weight, bias, stride, (size - 1) // 2, groups=groups)

    def concatenate(self, first: Tensor, second: Tensor) -> Tensor:
        return torch.cat([first, second], 1)

    def average_globally(self, inputs: Tensor) -> Tensor:
        return inputs.mean((2, 3), keepdim=True)

    def max_pool(self, inputs: Tensor) -> Tensor:
        return functional.max_pool2d(functional.pad(inputs, (0, 1, 0, 1)), 2, 1)

    def upsample(self, inputs: Tensor) -> Tensor:
        return functional.interpolate(inputs, scale_factor=2)

    def shuffle_pixels(self, inputs: Tensor) -> Tensor:
        return functional.pixel_shuffle(inputs, 2)


class TorchBackend:
    """Implements `optimization.Backend`."""

    create_operators = TorchOperators
    split = staticmethod(torch.split)
    sigmoid = staticmethod(torch.sigmoid)
    softplus = staticmethod(functional.softplus)

    def __init__(self, device: str) -> None:
        self.device = device

    def from_numpy(self, values: np.ndarray) -> Tensor:
        return torch.as_tensor(values, device=self.device)

    def to_numpy(self, values: Tensor) -> np.ndarray:
        return values.cpu().numpy()

    def to_tensor(self, maps: Tensor) -> Tensor:
        return maps.permute(0, 3, 1, 2)

    def from_tensor(self, tensor: Tensor) -> Tensor:
        return tensor.permute(0, 2, 3, 1).float()

    def differentiate(self, function: Callable[..., Tensor]) -> Callable[..., tuple[Tensor, Tensor]]:
        def evaluate(vector: Tensor, *arguments: Any) -> tuple[Tensor, Tensor]:
            vector = vector.detach().requires_grad_()
            value = function(vector, *arguments)
            return value.detach(), torch.autograd.grad(value, vector)[0]

        return evaluate

    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return function  # torch.compile would take longer than a fit
