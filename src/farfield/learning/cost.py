"""The operations of training and running a network, from its size."""

from collections.abc import Mapping
from dataclasses import dataclass

from farfield.factory.cost import START_MEMORY_MB, Work, summed
from farfield.learning.config import BUFFER_BYTES, TrainingConfig

# Assumed for an A100, not measured: a third of its bf16 peak, half its memory's speed, and Lightning's least step.
_GPU_MULTIPLIES_A_S, _GPU_VALUES_A_S, _GPU_STEP_S = 5e13, 5e10, 0.005
_BACKWARD = 3  # a training step, in forward passes
_MULTIPLIES_A_THREAD = 3e8  # in a step; with fewer, threads mostly wait
INDEX_BYTES = 250  # of names and splits, for each sample of a dataset


@dataclass(frozen=True)
class Size:
    """`multiplies` and `values`, the outputs of all layers, are for one example going forward."""

    part: str
    parameters: float
    multiplies: float
    values: float
    inputs: float

    def passes(self, examples: float, batch: int, more: Mapping[str, float], memory_mb: float, disk: float) -> Work:
        """A job that runs the network on so many examples, and does `more` besides."""
        operations = {"torch.multiply": examples * self.multiplies, f"torch.{self.part}_value": examples * self.values}
        return Work(
            summed(operations, more),
            START_MEMORY_MB["torch"] + memory_mb + (8 * self.parameters + 6 * batch * self.values) / 1e6,
            disk,
            self._threads(batch / _BACKWARD),
            gpu_s=self._gpu_s(examples, examples / batch),
            host_mb=START_MEMORY_MB["torch"] + memory_mb + 8 * self.parameters / 1e6,
        )

    def training(
        self, examples: float, validation: float, config: TrainingConfig, held_bytes: float, more: Mapping[str, float]
    ) -> Work:
        """To the last epoch, though it may stop early. `held_bytes` are the examples that it keeps in memory."""
        epochs, batch = config.max_epochs, config.batch_size
        passes, steps = epochs * (_BACKWARD * examples + validation), epochs * (examples + validation / 2) / batch
        operations = {
            "python.start_lightning": 1,
            f"python.{self.part}_step": steps,
            f"python.{self.part}_input": epochs * (examples + validation) * self.inputs,
            "torch.multiply": passes * self.multiplies,
            f"torch.{self.part}_trained_value": passes * self.values,
            "torch.parameter_step": steps * self.parameters,
        }
        # Weights, gradients, Adam's two moments and the best weights, each of four bytes, and a checkpoint's copy.
        network_bytes = 28 * self.parameters + 12 * batch * self.values
        return Work(
            summed(operations, more),
            START_MEMORY_MB["lightning"] + (held_bytes + network_bytes) / 1e6,
            4 * self.parameters + 10_000,
            self._threads(batch),
            gpu_s=self._gpu_s(passes, steps),
            trains=True,
            host_mb=START_MEMORY_MB["lightning"]
            + (3 * held_bytes + 20 * self.parameters + 80 * batch * self.inputs) / 1e6,
        )

    def _threads(self, batch: float) -> int:
        return max(round(_BACKWARD * batch * self.multiplies / _MULTIPLIES_A_THREAD), 1)

    def _gpu_s(self, passes: float, steps: float) -> float:
        return passes * (self.multiplies / _GPU_MULTIPLIES_A_S + self.values / _GPU_VALUES_A_S) + steps * _GPU_STEP_S


def buffered_bytes(samples: float, sample_bytes: float, least_samples: int = 1) -> float:
    return min(samples * sample_bytes, max(BUFFER_BYTES, least_samples * sample_bytes))
