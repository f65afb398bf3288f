"""Muon (Jordan et al. 2024) for a network's hidden matrices, and Adam for the rest, as one optimiser.

torch's own Muon would be a second one, which Lightning does not schedule, and always works in bf16, which most CPUs
are very slow at.
"""

from collections.abc import Callable
from typing import Any

import torch

_MOMENTUM, _ITERATIONS = 0.95, 5
_POLYNOMIAL = (3.4445, -4.7750, 2.0315)
_ADAM_RMS = 0.2  # the size of Adam's steps, which these are matched to


class MuonAdam(torch.optim.Adam):
    """The network names its `matrices()`, their `weight_decay`, and a `gradient_limit`."""

    def __init__(self, network: Any, rate: float, bf16: bool) -> None:
        super().__init__(network.parameters(), rate, fused=True)
        self._network, self._dtype = network, torch.bfloat16 if bf16 else torch.float32

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss, rate = closure() if closure else None, self.param_groups[0]["lr"]
        with torch.no_grad():
            torch.nn.utils.clip_grad_norm_(self._network.parameters(), self._network.gradient_limit)
            for matrix in self._network.matrices():
                if not (state := self.state[matrix]):
                    state.update(step=torch.zeros(()), momentum=torch.zeros_like(matrix))
                ahead = matrix.grad.lerp(state["momentum"].lerp_(matrix.grad, 1 - _MOMENTUM), _MOMENTUM)
                matrix.mul_(1 - rate * self._network.weight_decay)
                step = _orthogonal(ahead.flatten(1).to(self._dtype))
                matrix.sub_(step.reshape(matrix.shape), alpha=rate * _ADAM_RMS * max(step.shape) ** 0.5)
                matrix.grad = None  # so that Adam passes it over
        super().step()
        return loss


def _orthogonal(matrix: torch.Tensor) -> torch.Tensor:
    """With every singular value brought near to one."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        factor = torch.addmm(gram, gram, gram, beta=_POLYNOMIAL[1], alpha=_POLYNOMIAL[2])
        matrix = torch.addmm(matrix, factor, matrix, beta=_POLYNOMIAL[0])
    return matrix
