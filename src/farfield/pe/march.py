"""The march: carry a column of field values along range, one leg of constant medium at a time."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from farfield.pe import kernels
from farfield.pe.pade import Step

Precision = Literal["single", "double"]
_CACHE_LINE_BYTES = 64


@dataclass(frozen=True)
class Operator:
    """The depth operator X = M⁻¹D. Both are [lower, diagonal, upper][row]; `mass` is real and `depth` complex."""

    mass: np.ndarray
    depth: np.ndarray


@dataclass(frozen=True)
class Probes:
    """Where the field is read: each probe is a weighted sum over nodes. Both arrays are [probe, point]."""

    nodes: np.ndarray
    weights: np.ndarray


class March:
    """A field in a column that is zero one node beyond each end, unless the operator's end rows say otherwise.

    Scale the field to about one: values under 1e-18 are lost.
    """

    def __init__(self, field: np.ndarray, probes: Probes) -> None:
        self.field = np.array(field, np.complex128)
        self._nodes = np.ascontiguousarray(probes.nodes, np.int64)
        self._weights = np.ascontiguousarray(probes.weights, np.float64)
        if self.field.ndim != 1 or self.field.size < 4:
            raise ValueError("a column needs at least four nodes")
        if self._nodes.ndim != 2 or self._nodes.shape != self._weights.shape:
            raise ValueError("probe nodes and weights must both be [probe, point]")
        if ((self._nodes < 0) | (self._nodes >= self.field.size)).any():
            raise ValueError("a probe lies outside the column")
        self._work: dict[tuple[int, Precision], np.ndarray] = {}

    def advance(
        self, operator: Operator, step: Step, count: int, at_steps: np.ndarray, precision: Precision = "single"
    ) -> np.ndarray:
        """Take `count` steps, and return the probes' values as [at_steps, probe].

        `at_steps` rises from 0 to `count`. It may hold fractions if the step is a `continuous_step`.
        """
        if not operator.mass.shape == operator.depth.shape == (3, self.field.size):
            raise ValueError("the operator does not fit the column")
        if not step.poles.shape == step.gains.shape == step.partial.shape[1:] or len(step.partial) < 2:
            raise ValueError("the step's poles, gains and weights differ in number")
        if len(at_steps) and not 0 <= at_steps[0] <= at_steps[-1] <= count:
            raise ValueError("an output lies outside the steps taken")
        width = 1 << (step.poles.size - 1).bit_length()
        return kernels.advance(
            self.field,
            np.ascontiguousarray(operator.mass, np.float64),
            np.ascontiguousarray(operator.depth, np.complex128),
            step.poles,
            step.gains,
            np.ascontiguousarray(step.partial),
            count,
            np.ascontiguousarray(at_steps, np.float64),
            self._nodes,
            self._weights,
            self._work_array(width, precision),
            (0,) * width,
        )

    def _work_array(self, width: int, precision: Precision) -> np.ndarray:
        if (width, precision) not in self._work:
            dtype = np.dtype({"single": np.float32, "double": np.float64}[precision])
            size = (4 * ((self.field.size + 1) // 2) + 1) * 4 * width
            spare = np.empty(size + _CACHE_LINE_BYTES, dtype)
            start = -spare.ctypes.data % _CACHE_LINE_BYTES // dtype.itemsize
            self._work[width, precision] = spare[start : start + size]
        return self._work[width, precision]
