"""The same engine in water, with a seabed, on RAMGEO's grid."""

from pathlib import Path

import numpy as np
import pytest

from farfield.pe.march import March, Operator, Probes
from farfield.pe.pade import pade_step

DZ_M, DR_M, NODES, K0 = 0.125, 5.0, 4799, 2 * np.pi * 100 / 1500


def pekeris_operator():
    """Linear Galerkin elements for u = p/α: 100 m of water over a lossy seabed, at nodes 0 to NODES + 1."""
    node = np.arange(NODES + 2)
    water, below_floor_m = node <= 800, (node - 801) * DZ_M
    speed, density = np.where(water, 1500.0, 1700.0), np.where(water, 1.0, 1.5)
    db_per_wavelength = np.where(water, 0, np.interp(below_floor_m, [300, 500], [0.5, 10]))
    index = (1500 / speed * (1 + 1j * db_per_wavelength / (40 * np.pi * np.log10(np.e)))) ** 2 - 1
    alpha = np.sqrt(density * speed / 1500)
    (n0, n1, n2), (q0, q1, q2), (a0, a1, a2) = ((v[:-2], v[1:-1], v[2:]) for v in (index, 1 / density, alpha))
    stiffness = np.array([(q0 + q1) * a0, -(q0 + 2 * q1 + q2) * a1, (q1 + q2) * a2]) / (2 * q1 * a1 * (K0 * DZ_M) ** 2)
    return Operator(
        np.outer([1, 4, 1], np.ones(NODES)) / 6, stiffness + np.array([n0 + n1, n0 + 6 * n1 + n2, n1 + n2]) / 12
    )


@pytest.mark.parametrize("precision", ["single", "double"])
def test_pekeris_waveguide_matches_ramgeo(precision):
    range_m, expected_db = np.loadtxt(
        Path(__file__).parents[1] / "data/pekeris_ramgeo.csv.gz", delimiter=",", skiprows=1
    ).T
    source, receiver = (round(depth_m / DZ_M) - 1 for depth_m in (36, 46))
    field = np.sqrt(2 * np.pi / K0) / DZ_M * (np.arange(NODES) == source)
    march, operator = March(field, Probes(np.array([[receiver]]), np.ones((1, 1)))), pekeris_operator()
    march.advance(operator, pade_step(K0 * DR_M, 8, (-3.0, -100.0, -3000.0), -0.25), 1, np.empty(0), "double")
    steps = len(range_m) - 1
    u = march.advance(operator, pade_step(K0 * DR_M, 8), steps, np.arange(1, steps + 1), precision)[:, 0]
    error_db = abs(10 * np.log10(range_m[1:] / abs(u) ** 2) - expected_db[1:])[range_m[1:] > 200]
    assert np.median(error_db) < 0.02
    assert np.percentile(error_db, 99) < 0.3
