import re

import numpy as np
import oracle
import pytest
from numba import njit

from farfield.pe import kernels
from farfield.pe.march import March, Operator, Probes
from farfield.pe.operator import point_source, probes_at, smooth_medium_operator
from farfield.pe.pade import continuous, pade_step


def every_node(nodes):
    return Probes(np.arange(nodes)[:, None], np.ones((nodes, 1)))


def rough_operator(nodes, random):
    """Unsymmetric, lossy and different in every row, with junk in the two corners that must be ignored."""
    mass = np.array([[1], [10], [1]]) / 12 * random.uniform(0.9, 1.1, (3, nodes))
    depth = np.array([[1], [-2], [1]]) * random.uniform(0.9, 1.1, (3, nodes)) + mass * (0.1 + 0.01j)
    return Operator(mass, depth)


@pytest.mark.parametrize(("precision", "tolerance"), [("single", 3e-4), ("double", 3e-7)])
@pytest.mark.parametrize("terms", range(1, 11))
def test_engine_matches_the_plain_solver(terms, precision, tolerance):
    random, step = np.random.default_rng(terms), pade_step(2 * np.pi, terms)
    for nodes in (4, 5, 100, 101):
        operator, field = rough_operator(nodes, random), random.normal(size=nodes) + 1j * random.normal(size=nodes)
        march = March(field, every_node(nodes))
        expected = oracle.march(field, operator, step, 6)
        assert abs(march.advance(operator, step, 6, np.arange(1, 7), precision) - expected).max() < tolerance * 3
        assert abs(march.field - expected[-1]).max() < tolerance


def test_water_between_two_pressure_release_surfaces_matches_its_mode_sum():
    depth_m, nodes, k, source_m, receiver_m, dr_m = 200.0, 399, 2 * np.pi * 50 / 1500, 60.0, 130.0, 30.0
    dz_m, loss = depth_m / (nodes + 1), 2e-3j
    mass = np.array([[1], [10], [1]]) / 12 * np.ones(nodes)
    operator = Operator(mass, np.array([[1], [-2], [1]]) / (k * dz_m) ** 2 + loss * mass)
    modes = np.pi * np.arange(1, 9) / depth_m  # those within 37° of the horizontal
    field = np.sin(np.outer(dz_m * np.arange(1, nodes + 1), modes)) @ np.sin(modes * source_m)
    march = March(field, Probes(np.array([[round(receiver_m / dz_m) - 1]]), np.ones((1, 1))))
    at_steps = np.arange(0.37, 200, 0.37)
    ours = march.advance(operator, continuous(pade_step(k * dr_m, 8), k * dr_m, (-0.5, 0.1)), 200, at_steps)[:, 0]
    phases = np.exp(1j * np.outer(at_steps * dr_m, np.sqrt(k**2 * (1 + loss) - modes**2) - k))
    assert abs(ours - phases @ (np.sin(modes * source_m) * np.sin(modes * receiver_m))).max() < 5e-3


def test_fitted_operator_has_the_true_modes_on_a_coarse_grid():
    """Five nodes a wavelength, where the usual fourth-order scheme errs by 1e-2."""
    nodes, k0_dz, index = 200, 2 * np.pi / 5, 1.0
    operator = smooth_medium_operator(np.full(nodes, index), k0_dz, 0.0, 0.0)
    x = np.sort(np.linalg.eigvals(np.linalg.solve(oracle.dense(operator.mass), oracle.dense(operator.depth))).real)[
        ::-1
    ]
    true = index - ((np.arange(nodes) + 0.5) * np.pi / (nodes * k0_dz)) ** 2
    assert abs(x - true)[abs(true) < 0.2].max() < 1.2e-4


def test_a_change_of_medium_keeps_the_energy():
    random, nodes = np.random.default_rng(0), 300
    field = np.exp(-(((np.arange(nodes) - 150) / 20) ** 2))
    march, weights = March(field, every_node(nodes)), np.append(0.5, np.ones(nodes - 1))
    for _ in range(5):
        operator = smooth_medium_operator(random.uniform(-0.2, 0.6, nodes), 1.0, 0.01, 0.0)
        march.advance(operator, pade_step(10.0, 8, zeros=()), 20, np.empty(0), "double")
    assert weights @ abs(march.field) ** 2 == pytest.approx(weights @ field**2, rel=1e-8)


def test_probes_and_sources_between_nodes():
    positions = np.array([0.0, 0.4, 7.0, 20.73])
    probes, wave = probes_at(positions), np.cos(0.6 * np.arange(40))
    assert (wave[probes.nodes] * probes.weights).sum(axis=1) == pytest.approx(np.cos(0.6 * positions), abs=1e-4)
    half_cell = np.append(0.5, np.ones(39))
    assert [(point_source(p, 40) * half_cell) @ wave for p in positions] == pytest.approx(
        np.cos(0.6 * positions), abs=1e-4
    )


def test_shapes_are_checked_before_the_kernel_runs():
    operator, step = rough_operator(10, np.random.default_rng(0)), pade_step(1.0, 4)
    with pytest.raises(ValueError, match="outside the column"):
        March(np.ones(9), every_node(10))
    with pytest.raises(ValueError, match="does not fit"):
        March(np.ones(12), every_node(10)).advance(operator, step, 1, np.ones(1))
    with pytest.raises(ValueError, match="outside the steps"):
        March(np.ones(10), every_node(10)).advance(operator, step, 1, np.array([2.0]))


def test_inner_loop_uses_generic_vectors_only():
    loop = njit(kernels._add_terms.py_func)  # a fresh copy: cached code cannot be inspected
    loop(np.zeros((2, 4), "f"), np.zeros(9 * 32, "f"), np.zeros(8, "f"), np.zeros(8, "f"), 2, 0, True, (0,) * 8)
    code = loop.inspect_llvm(loop.signatures[0])
    assert "<16 x float>" in code
    assert not re.search(r"x (float|double)> @llvm\.(x86|aarch64)", code)
