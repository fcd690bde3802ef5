"""The Muon optimizer in float32. PyTorch's implementation uses bfloat16, which many CPUs emulate."""

from collections.abc import Iterable

import torch

MOMENTUM = 0.95
NEWTON_SCHULZ_COEFFICIENTS = 3.4445, -4.775, 2.0315  # of a quintic that drives singular values toward 1
NEWTON_SCHULZ_STEP_COUNT = 4
UPDATE_RMS = 0.2  # that of a typical Adam update, so that both optimizers share a learning rate


class Muon(torch.optim.Optimizer):
    """Nesterov momentum whose update, flattened to a matrix, is orthogonalized."""

    def __init__(self, kernels: Iterable[torch.Tensor], weight_decay: float) -> None:
        super().__init__(kernels, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        [group] = self.param_groups
        for kernel in group["params"]:
            if not self.state[kernel]:
                self.state[kernel]["momentum"] = torch.zeros_like(kernel)
            momentum = self.state[kernel]["momentum"].lerp_(kernel.grad, 1 - MOMENTUM)
            update = _orthogonalize(kernel.grad.lerp(momentum, MOMENTUM).flatten(1))
            kernel.mul_(1 - group["lr"] * group["weight_decay"])
            kernel.sub_(update.view(kernel.shape), alpha=group["lr"] * UPDATE_RMS * max(update.shape) ** 0.5)


def _orthogonalize(matrix: torch.Tensor) -> torch.Tensor:
    matrix = matrix / matrix.norm().clamp(1e-7)
    linear, cubic, quintic = NEWTON_SCHULZ_COEFFICIENTS
    for _ in range(NEWTON_SCHULZ_STEP_COUNT):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix
