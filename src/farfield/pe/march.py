"""The march: carry a column of field values along range, one leg of constant medium at a time."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from farfield.pe import kernels
from farfield.pe.pade import Step

Precision = Literal["single", "double"]
_DTYPES: dict[Precision, np.dtype] = {"single": np.dtype(np.float32), "double": np.dtype(np.float64)}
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


def lanes_for(terms: int) -> tuple[int, ...]:
    """The kernels' `lanes`: its length is the next power of two."""
    return (0,) * (1 << (terms - 1).bit_length())


def work_array(nodes: int, terms: int, precision: Precision) -> np.ndarray:
    """Room for the factors of a column of up to `nodes`."""
    dtype, size = _DTYPES[precision], (4 * ((nodes + 1) // 2) + 1) * 4 * len(lanes_for(terms))
    spare = np.empty(size + _CACHE_LINE_BYTES, dtype)
    start = -spare.ctypes.data % _CACHE_LINE_BYTES // dtype.itemsize
    return spare[start : start + size]


@lru_cache(maxsize=512)
def within_step_table(step: Step, precision: Precision) -> np.ndarray:
    """How much of each term to take back from a finished step, as [interval][start, slope] rows of lanes."""
    terms = step.poles.size
    rows = np.stack([step.partial[:-1] - 1, np.diff(step.partial, axis=0)], axis=1)
    table = np.zeros((len(rows), 2, 2, len(lanes_for(terms)), 2), _DTYPES[precision])
    table[..., :terms, :] = np.stack([rows.real, rows.imag], axis=2)[..., None]
    return table


def plan_outputs(at_steps: np.ndarray, probes: Probes, counts: np.ndarray | None = None) -> kernels.Outputs:
    """Read the first `counts` probes, or all of them, at each of the rising `at_steps`."""
    nodes, weights = np.ascontiguousarray(probes.nodes, np.int64), np.ascontiguousarray(probes.weights, np.float64)
    counts = np.full(len(at_steps), len(nodes)) if counts is None else np.ascontiguousarray(counts, np.int64)
    if nodes.ndim != 2 or nodes.shape != weights.shape or len(counts) != len(at_steps):
        raise ValueError("probe nodes and weights must both be [probe, point], with a count for each output")
    if nodes.min(initial=0) < 0 or counts.min(initial=0) < 0 or counts.max(initial=0) > len(nodes):
        raise ValueError("a probe lies outside the column, or is not in the list")
    values, progress = np.zeros(counts.sum(), np.complex64), np.zeros(2, np.int64)
    return kernels.Outputs(np.ascontiguousarray(at_steps, np.float64), counts, nodes, weights, values, progress)


class March:
    """A field in a column that is zero one node beyond each end, unless the operator's end rows say otherwise.

    Scale the field to about one: values under 1e-18 are lost.
    """

    def __init__(self, field: np.ndarray, probes: Probes) -> None:
        self.field = np.array(field, np.complex128)
        self._probes = probes
        if self.field.ndim != 1 or self.field.size < 4:
            raise ValueError("a column needs at least four nodes")
        if probes.nodes.max(initial=0) >= self.field.size:
            raise ValueError("a probe lies outside the column")
        self._work: dict[tuple[int, Precision], np.ndarray] = {}

    def advance(
        self, operator: Operator, step: Step, count: int, at_steps: np.ndarray, precision: Precision = "single"
    ) -> np.ndarray:
        """Take `count` steps, and return the probes' values as [at_steps, probe].

        `at_steps` rises from 0 to `count`. It may hold fractions if the step is `continuous`.
        """
        if not operator.mass.shape == operator.depth.shape == (3, self.field.size):
            raise ValueError("the operator does not fit the column")
        if not step.poles.shape == step.gains.shape == step.partial.shape[1:] or len(step.partial) < 2:
            raise ValueError("the step's poles, gains and weights differ in number")
        if len(at_steps) and not 0 <= at_steps[0] <= at_steps[-1] <= count:
            raise ValueError("an output lies outside the steps taken")
        terms, outputs = step.poles.size, plan_outputs(at_steps, self._probes)
        if (terms, precision) not in self._work:
            self._work[terms, precision] = work_array(self.field.size, terms, precision)
        kernels.advance(
            self.field,
            np.ascontiguousarray(operator.mass, np.float64),
            np.ascontiguousarray(operator.depth, np.complex128),
            step.poles,
            step.gains,
            within_step_table(step, precision),
            count,
            outputs,
            self._work[terms, precision],
            lanes_for(terms),
        )
        return outputs.values.reshape(len(at_steps), len(self._probes.nodes))
