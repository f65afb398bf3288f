"""The depth operator of a smooth medium, and weights between its nodes.

In a uniform medium three neighbouring values obey ψ₊ + ψ₋ = 2 cos(k_z dz) ψ exactly, and k_z² is linear in the
eigenvalue X. The usual fourth-order compact scheme replaces the cosine by a ratio of linear functions that is best
at k_z = 0. Here that ratio is fitted, node by node, at the X of the waves that travel far. It costs the same and
needs half the nodes. Each column of M and D is scaled so that X is symmetric: a change of medium keeps the energy.
"""

import math

import numpy as np

from farfield.compiling import kernel
from farfield.pe.march import Operator, Probes

# Series of 2 cos √t and of its first two derivatives, highest power first.
_COSINE = np.array([2 * (-1) ** k / math.factorial(2 * k) for k in range(10, -1, -1)])
_SERIES = np.array([np.polyder(_COSINE, order)[-9:] for order in range(3)])
# Beyond these values of (k_z dz)² nothing propagates that the grid could carry.
_FIT_LIMITS = (-4.0, 4.0)
_INTERPOLATION_POINTS = 8


def smooth_medium_operator(index: np.ndarray, k0_dz: float, boundary_slope_dz: float, centre: float) -> Operator:
    """Discretise X = k0⁻² ∂z² + index, where index = (k/k0)² − 1 at each node and `centre` is the X to fit at.

    At the first node ψ' = −Aψ, with `boundary_slope_dz` = A dz. The field is zero one node beyond the last.
    """
    return Operator(*fitted_bands(np.ascontiguousarray(index, np.complex128), k0_dz**2, boundary_slope_dz, centre))


@kernel(fastmath={"contract"}, error_model="numpy")
def fitted_bands(index: np.ndarray, kappa: float, slope_dz: float, centre: float) -> tuple[np.ndarray, np.ndarray]:
    """`smooth_medium_operator` for compiled code, with kappa = (k0 dz)²."""
    nodes = index.size
    mass, depth = np.zeros((3, nodes)), np.zeros((3, nodes), np.complex128)
    for node in range(nodes):
        t = min(max(kappa * (index[node].real - centre), _FIT_LIMITS[0]), _FIT_LIMITS[1])
        value = slope = curvature = 0.0
        for power in range(_SERIES.shape[1]):
            value = value * t + _SERIES[0, power]
            slope = slope * t + _SERIES[1, power]
            curvature = curvature * t + _SERIES[2, power]
        bend, scale = -0.5 * curvature / slope, 1 / math.sqrt(-slope)
        if node == 0:
            # Mirror the column about the boundary; the second term undoes the kink that this puts in the medium.
            gradient = kappa * (-1.5 * index[0].real + 2 * index[1].real - 0.5 * index[2].real)
            value += 2 * slope * (slope_dz + gradient / 12)
        shift = index[node] - t / kappa
        side_mass, centre_mass = kappa * bend * scale, -kappa * (value * bend + slope) * scale
        side_depth = scale + side_mass * shift
        mass[1, node], depth[1, node] = centre_mass, centre_mass * shift - value * scale
        if node > 0:
            mirrored = 2 if node == 1 else 1
            mass[2, node - 1], depth[2, node - 1] = mirrored * side_mass, mirrored * side_depth
        if node < nodes - 1:
            mass[0, node + 1], depth[0, node + 1] = side_mass, side_depth
    return mass, depth


def lagrange_probes(positions: np.ndarray, points: int) -> Probes:
    """Weights of the nodes around positions that are given in nodes. Those near zero reach negative nodes."""
    offsets = np.arange(points)
    nodes = np.floor(positions).astype(int)[:, None] + offsets + 1 - points // 2
    own = np.eye(points, dtype=bool)
    ratios = (positions[:, None] - nodes)[:, None, :] / np.where(own, 1, offsets[:, None] - offsets)
    weights = np.where(own, 1, ratios).prod(axis=2)
    used = weights.any(axis=0)
    return Probes(nodes[:, used], weights[:, used])


def probes_at(positions: np.ndarray) -> Probes:
    """Probes of a field that is even about the first node."""
    probes = lagrange_probes(positions, _INTERPOLATION_POINTS)
    return Probes(np.abs(probes.nodes), probes.weights)


def point_source(position: float, nodes: int) -> np.ndarray:
    """dz times the delta function at a position given in nodes. The first node owns only half a cell."""
    probe = probes_at(np.array([position]))
    field = np.bincount(probe.nodes[0], probe.weights[0], minlength=nodes)
    field[0] *= 2
    return field
