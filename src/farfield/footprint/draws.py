"""Random numbers for particles, balanced among those at like heights (array-RQMC).

Each minute a group of particles is ranked by the height that each is heading for. The n-th draw of the minute is then
a random shift, shared by the group, plus the rank times an irrational step. One particle's draws are still independent
and uniform, so nothing is biased; but neighbours get kicks that cancel, and the count in any layer varies much less.
"""

import math

import numpy as np
from scipy.special import ndtri

from farfield.compiling import inlined, inner

GROUP = 1024
_QUANTILES = ndtri((np.arange(4096) + 0.5) / 4096)
_NORMALS = (_QUANTILES / _QUANTILES.std()).astype(np.float32)
# The fractions of (n + √(n² + 4)) / 2 and their kin have small continued fractions, so their multiples spread evenly.
_IRRATIONALS = [(1 + 5**0.5) / 2, 2**0.5, 3**0.5, (3 + 13**0.5) / 2, 7**0.5, (3 + 17**0.5) / 4, 6**0.5, 21**0.5 / 6]
_STEPS = np.array([int(number % 1 * 2**64) for number in _IRRATIONALS], np.uint64)


@inlined
def scrambled(seed: np.uint64, number: int) -> np.uint64:
    """The 64 bits that SplitMix64 gives at a place in a seed's stream."""
    bits = seed + np.uint64(number) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def balanced(seed: np.uint64, rank: int, number: int) -> np.uint64:
    return scrambled(seed, number) + np.uint64(rank) * _STEPS[number & 7]


@inlined
def normal(bits: np.uint64) -> float:
    return _NORMALS[bits >> np.uint64(52)]


@inlined
def uniform(bits: np.uint64) -> float:
    return np.int64(bits >> np.uint64(11)) * 2.0**-53


@inner
def rank_by_height(heights_m: np.ndarray, order: np.ndarray) -> None:
    """Fill `order` with the indices from lowest to highest, by a counting sort that is finest near the ground."""
    starts, bins = np.zeros(GROUP + 1, np.int32), np.empty(len(heights_m), np.int32)
    for index in range(len(heights_m)):
        bins[index] = min(int(12 * math.sqrt(abs(heights_m[index]))), GROUP - 1)
        starts[bins[index] + 1] += 1
    for number in range(GROUP):
        starts[number + 1] += starts[number]
    for index in range(len(heights_m)):
        order[starts[bins[index]]] = index
        starts[bins[index]] += 1
