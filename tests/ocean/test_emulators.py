"""The patch networks, their inputs, Area Statistics and the scores."""

import numpy as np
import pytest
import torch
from scipy import stats

from farfield.ocean import pdfs
from farfield.ocean.baseline import DEPTHS, Baseline, area_statistics
from farfield.ocean.config import Patch, PdfNetworkConfig
from farfield.ocean.network import PdfNetwork, log_normal_pdf
from farfield.ocean.patches import Fields, network_inputs
from farfield.ocean.pipeline.cases import representative_order
from farfield.ocean.pipeline.scores import Tally
from farfield.ocean.receivers import Receivers


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("sigma", [0.05, 0.3, 0.8])
def test_ln3_head_is_the_log_normal_with_those_moments(sigma, sign):
    exact = stats.lognorm(sigma, scale=4 / sigma)
    mean, variance, skewness = exact.stats("mvs")
    below = exact.cdf(sign * (pdfs.EDGES_DB[1:-1] - 85) + mean)
    expected = np.diff(below if sign > 0 else 1 - below, prepend=0, append=1)
    moments = (torch.tensor([[float(value)]]) for value in (85, variance**0.5, sign * skewness))
    assert log_normal_pdf(*moments)[0].numpy() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("head", ["histogram", "ln3"])
def test_a_network_gives_pdfs_and_finite_gradients_for_wild_inputs(head):
    torch.manual_seed(0)
    network = PdfNetwork(PdfNetworkConfig(head=head, patch=Patch(ranges=3, depths=3)))
    batch = {"inputs": torch.rand(64, 11) * torch.logspace(-2, 4, 64)[:, None], "pdf": torch.eye(100)[:64]}
    assert network(batch).sum(dim=1).detach().numpy() == pytest.approx(1, abs=1e-5)
    assert network(batch).min() >= 0
    network.loss(batch).backward()
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())
    assert sum("parametrizations.weight" in name for name, _ in network.named_parameters()) == 2 * 4


def test_a_patch_is_centred_and_mirrored_at_the_edges():
    tl_db = np.add.outer(100 * np.arange(8), np.arange(6)).astype(np.float32)[None]
    fields = Fields(tl_db, np.array([[6, 6, 6, 4, 4, 4, 0, 0]]), np.array([10.0]), np.array([300.0]))
    examples = np.array([0, 0]), np.array([2, 5]), np.array([2, 3])
    metres = network_inputs(Patch(ranges=3, depths=3, range_step=100, depth_step=10), fields, *examples)
    assert metres[0].tolist() == [1, 2, 3, 201, 202, 203, 401, 402, 403, 150, 30]
    assert metres[1].tolist() == [302, 303, 303, 502, 503, 503, 402, 403, 403, 300, 40]
    in_wavelengths = Patch(ranges=3, depths=3, range_step=20, depth_step=2, unit="wavelength")
    assert (network_inputs(in_wavelengths, fields, *examples) == metres).all()


def test_area_statistics_is_the_histogram_of_the_water_in_the_box():
    random = np.random.default_rng(0)
    baseline = Baseline(random.normal(90, 25, (60, DEPTHS)), random.integers(200, DEPTHS, 60), 2.0)
    receivers = Receivers(np.array([100.0, 1500, 3000]), np.array([4.0, 200, 396]))
    ours = area_statistics(baseline, receivers, 700, np.array([40.0]))[0]
    range_m, depth_m = 50 * np.arange(1, 61)[:, None], 2 * np.arange(1, DEPTHS + 1)
    for i, j in np.ndindex(receivers.shape):
        box = (abs(range_m - receivers.range_m[i]) <= 350) & (abs(depth_m - receivers.depth_m[j]) <= 20)
        values = baseline.tl_db[box & (depth_m <= 2 * baseline.wet[:, None])].clip(40, 140)
        assert ours[i, j] == pytest.approx(np.histogram(values, pdfs.EDGES_DB, density=True)[0], abs=1e-6)


def test_scores_are_means_over_examples():
    tally = Tally()
    tally.add({"network": np.array([0.2, 0.5, 0.8]), "area": np.array([0.4, 0.4, 1.2])}, np.array([2.5, 3, 50]))
    tally.add({"network": np.array([0.1]), "area": np.array([2.0])}, np.array([1.0]))
    whole, near = tally.summary(), tally.summary("to 2.5 km")
    assert whole["mean_l1"] == pytest.approx({"network": 0.4, "area": 1.0})
    assert whole["good_percent"] == {"network": 50, "area": 50}
    assert (whole["ratio_to_area"], whole["ratio_interval"]) == (pytest.approx(0.4), pytest.approx([0.05, 0.75]))
    assert (near["examples"], near["mean_l1"]["network"]) == (2, pytest.approx(0.15))
    assert tally.summary("10 to 30 km") == {"cases": 0, "examples": 0}


def test_the_first_cases_represent_the_candidates_better_than_chance():
    random = np.random.default_rng(0)
    traits = np.column_stack([random.normal(size=(600, 3)), random.gamma(2, size=600)])
    order = representative_order(traits)

    def misfit(chosen):
        return np.mean([stats.wasserstein_distance(column[chosen], column) for column in traits.T])

    assert sorted(order) == list(range(600))
    assert misfit(order[:30]) < np.percentile([misfit(random.permutation(600)[:30]) for _ in range(100)], 5)
