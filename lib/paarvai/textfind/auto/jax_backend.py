"""Training on the CPU with JAX. Tensors are (batch, height, width, channels)."""

from collections.abc import Mapping, Sequence

import jax
import jax.numpy as jnp
import numpy as np

from paarvai.textfind.auto.network import Tensor


class JaxOperators:
    """Implements `network.Operators`."""

    relu = staticmethod(jax.nn.relu)
    gelu = staticmethod(jax.nn.gelu)
    hard_sigmoid = staticmethod(jax.nn.hard_sigmoid)
    add = staticmethod(jnp.add)
    multiply = staticmethod(jnp.multiply)

    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        self._weights = weights

    def convolve(self, inputs: Tensor, name: str, stride: int = 1) -> Tensor:
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        size, channel_count = weight.shape[2], inputs.shape[3]
        if size == 1:
            outputs = inputs.reshape(-1, channel_count) @ weight[:, :, 0, 0].T + bias
            return outputs.reshape(*inputs.shape[:3], -1)
        if weight.shape[1] == 1:  # XLA's gradient of a depthwise convolution doubles the time of a step
            windows, taps = _slice_windows(inputs, size, stride), weight.reshape(channel_count, -1).T
            return sum(window * tap for window, tap in zip(windows, taps, strict=True)) + bias
        padding, layouts = [((size - 1) // 2, size // 2)] * 2, ("NHWC", "HWIO", "NHWC")
        filters = weight.transpose(2, 3, 1, 0)
        return (
            jax.lax.conv_general_dilated(inputs, filters, (stride, stride), padding, None, None, layouts)
            + bias
        )

    def concatenate(self, first: Tensor, second: Tensor) -> Tensor:
        return jnp.concatenate([first, second], 3)

    def average_globally(self, inputs: Tensor) -> Tensor:
        return inputs.mean((1, 2), keepdims=True)

    def max_pool(self, inputs: Tensor) -> Tensor:
        return jnp.stack(_slice_windows(inputs, 2, 1)).max(0)

    def upsample(self, inputs: Tensor) -> Tensor:
        return inputs.repeat(2, 1).repeat(2, 2)

    def shuffle_pixels(self, inputs: Tensor) -> Tensor:
        count, height, width, _ = inputs.shape
        blocks = inputs.reshape(count, height, width, -1, 2, 2).transpose(0, 1, 4, 2, 5, 3)
        return blocks.reshape(count, 2 * height, 2 * width, -1)


class JaxBackend:
    """Implements `optimization.Backend`."""

    create_operators = JaxOperators
    from_numpy = staticmethod(jax.device_put)
    sigmoid = staticmethod(jax.nn.sigmoid)
    softplus = staticmethod(jax.nn.softplus)
    differentiate = staticmethod(jax.value_and_grad)
    compile = staticmethod(jax.jit)

    def to_numpy(self, values: Tensor) -> np.ndarray:
        return np.array(values)

    def to_tensor(self, maps: Tensor) -> Tensor:
        return maps

    from_tensor = to_tensor

    def split(self, vector: Tensor, sizes: Sequence[int]) -> Sequence[Tensor]:
        return jax.lax.split(vector, sizes)


def _slice_windows(inputs: Tensor, size: int, stride: int) -> list[Tensor]:
    """Return the zero-padded `inputs` as seen from each tap of a `size` × `size` filter, row by row."""
    count, height, width, channel_count = inputs.shape
    padding = ((size - 1) // 2, size // 2)
    padded = jnp.pad(inputs, [(0, 0), padding, padding, (0, 0)])
    return [
        jax.lax.slice(
            padded, (0, y, x, 0), (count, y + height, x + width, channel_count), (1, stride, stride, 1)
        )
        for y, x in np.ndindex(size, size)
    ]
