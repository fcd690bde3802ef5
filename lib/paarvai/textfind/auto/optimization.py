"""The loss and the optimizer, written once for every automatic differentiation `Backend`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from paarvai.textfind.auto.network import Operators, Tensor, Weights
from paarvai.textfind.auto.targets import UNIT_WEIGHT

type Array = Any  # the backend's array type
type LossFunction = Callable[[Mapping[str, Array], Any], Array]  # (trainable weights, batch) to a scalar

FIRST_MOMENT_DECAY, SECOND_MOMENT_DECAY = 0.9, 0.99
WARMUP_FRACTION = 0.06
CROSS_ENTROPY_WEIGHT = 2.0
DICE_SMOOTHING = 100.0  # output pixels; also sets how much a false positive costs in a crop without text
MIN_BIAS_SCALE = 0.1


class Backend(Protocol):
    def create_operators(self, weights: Mapping[str, Array]) -> Operators: ...

    def from_numpy(self, values: np.ndarray) -> Array: ...

    def to_numpy(self, values: Array) -> np.ndarray: ...

    def to_tensor(self, maps: Array) -> Tensor:
        """Convert (batch, height, width, channels) to the layout of the operators."""

    def from_tensor(self, tensor: Tensor) -> Array:
        """Invert `to_tensor`, as float32."""

    def split(self, vector: Array, sizes: Sequence[int]) -> Sequence[Array]: ...

    def sigmoid(self, values: Array) -> Array: ...

    def softplus(self, values: Array) -> Array: ...

    def differentiate(self, function: Callable[..., Array]) -> Callable[..., tuple[Array, Array]]:
        """Return a function that gives the value of `function` and its gradient in the first argument."""

    def compile(self, function: Callable[..., Any], /) -> Callable[..., Any]: ...


def compute_loss(backend: Backend, logits: Tensor, targets: Array) -> Array:
    """Return the mean over crops and maps of the weighted binary cross-entropy plus the Dice loss.

    Args:
        backend: Owns both arrays.
        logits: One channel for each map.
        targets: (batch, height, width, 2 × maps) uint8: the maps, then their weights, as in `auto.targets`.
    """
    logits = backend.from_tensor(logits)
    map_count = logits.shape[3]
    expected, weights = targets[..., :map_count] / 255, targets[..., map_count:] / UNIT_WEIGHT
    cross_entropy = (weights * (backend.softplus(logits) - expected * logits)).mean()
    predicted = backend.sigmoid(logits)
    error = (weights * (predicted - expected) ** 2).sum((1, 2))
    dice = error / ((weights * (predicted**2 + expected**2)).sum((1, 2)) + DICE_SMOOTHING)
    return CROSS_ENTROPY_WEIGHT * cross_entropy + dice.mean()


def compute_learning_rates(layers: Weights, backbone_rate: float, decoder_rate: float) -> Weights:
    """Return a rate for each element of `layers`: the given one times the root mean square of its filter.

    Batch normalization is folded into the backbone, so its filters differ in scale by orders of magnitude.
    """
    rates = {}
    for name, layer in layers.items():
        if layer.ndim == 1:
            scale = max(np.sqrt(np.mean(layer**2)), MIN_BIAS_SCALE)
        else:
            scale = np.sqrt(np.mean(layer**2, axis=(1, 2, 3), keepdims=True))
        rate = backbone_rate if name.startswith("stage") else decoder_rate
        rates[name] = np.broadcast_to(rate * scale, layer.shape)
    return rates


class AdamOptimizer:
    """Adam (Kingma and Ba, 2015) on one flat vector, with linear warm-up and linear decay to 0.

    One instance runs any number of fits of the same layers, so that a backend compiles the step once.
    """

    def __init__(self, backend: Backend, shapes: Mapping[str, tuple[int, ...]], loss: LossFunction) -> None:
        self._backend, self._shapes = backend, dict(shapes)
        evaluate = backend.differentiate(lambda vector, batch: loss(self._unflatten(vector), batch))

        def step(state: tuple[Array, ...], rates: Array, factor: float, batch: Any) -> tuple[Any, Array]:
            vector, first_moment, second_moment = state
            value, gradient = evaluate(vector, batch)
            first_moment = first_moment + (1 - FIRST_MOMENT_DECAY) * (gradient - first_moment)
            second_moment = second_moment + (1 - SECOND_MOMENT_DECAY) * (gradient**2 - second_moment)
            vector = vector - factor * rates * first_moment / (second_moment**0.5 + 1e-10)
            return (vector, first_moment, second_moment), value

        self._step = backend.compile(step)

    def minimize(
        self, weights: Weights, learning_rates: Weights, get_batch: Callable[[int], Any], step_count: int
    ) -> tuple[Weights, list[float]]:
        """Return the trained layers and the loss at each step.

        Args:
            weights: The starting values.
            learning_rates: The peak rate of each element, by the names and in the shapes of the layers.
            get_batch: Gives the loss function's batch for a step index.
            step_count: The number of updates.
        """
        vector, rates = self._flatten(weights), self._flatten(learning_rates)
        state, losses = (vector, 0 * vector, 0 * vector), []
        for index in range(step_count):
            count = index + 1
            schedule = min(count / (WARMUP_FRACTION * step_count), 1 - index / step_count)
            debiasing = (1 - SECOND_MOMENT_DECAY**count) ** 0.5 / (1 - FIRST_MOMENT_DECAY**count)
            state, loss = self._step(state, rates, schedule * debiasing, get_batch(index))
            losses.append(loss)
            if index:  # waiting for the previous step bounds the queue of an asynchronous backend
                losses[-2] = float(losses[-2])
        trained = {name: self._backend.to_numpy(layer) for name, layer in self._unflatten(state[0]).items()}
        return trained, [float(loss) for loss in losses]

    def _flatten(self, layers: Weights) -> Array:
        parts = [layers[name].ravel() for name in self._shapes]
        return self._backend.from_numpy(np.concatenate(parts, dtype=np.float32))

    def _unflatten(self, vector: Array) -> dict[str, Array]:
        parts = self._backend.split(vector, [int(np.prod(shape)) for shape in self._shapes.values()])
        return {
            name: part.reshape(shape) for (name, shape), part in zip(self._shapes.items(), parts, strict=True)
        }
