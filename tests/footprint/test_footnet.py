import numpy as np
import pytest
import torch
from workflow_runs import shipped_config

from farfield.footprint.footnet import FootNet, turned
from farfield.footprint.inputs import FIELDS, network_inputs
from farfield.footprint.plume import gaussian_plume
from farfield.footprint.scores import intersection_over_union, log_correlation


def test_paper_config_has_the_papers_sizes():
    config = shipped_config("paper").footprint
    dataset, model = config.datasets["global"], config.models["footnet"]
    assert dataset.stages()[1] * dataset.members == 20_000
    assert (dataset.cells, dataset.cell_km, dataset.hours) == (400, 1, 72)
    assert not (model.network.mass_weight or model.network.quarter_turns or model.network.fitted_cut)
    assert not model.network.open_output
    with torch.device("meta"):
        network = FootNet(model.network, times=2, cells=400)
        assert network({"inputs": torch.zeros(1, 10, 400, 400)}).shape == (1, 400, 400)
    widths = [layer.out_channels for layer in network.modules() if isinstance(layer, torch.nn.Conv2d)]
    assert widths == [*np.repeat([128, 256, 512, 1024], 2), 1024, 512, *np.repeat([512, 256, 128, 64], 2), 1]


@pytest.mark.parametrize(("speed", "widening"), [(8, 0.17), (1, 0.35)])
def test_the_plume_is_a_cone_upwind(speed, widening):
    plume = gaussian_plume(np.array(speed * 1j), 400, 1)
    across_km, profile = np.arange(400) - 199.5, plume[200 - 120]
    assert not plume[200:].any()
    assert np.sqrt(np.average(across_km**2, weights=profile)) / 120 == pytest.approx(widening, abs=0.01)


def test_turning_a_batch_is_turning_the_weather():
    north, east = np.mgrid[-7.5:8, -7.5:8]

    def inputs(quarters):
        turn = 1j**quarters
        place = (east + 1j * north) / turn
        wind = turn * (3 + 1j + 0.2 * place.real + 0.1j * place.imag**2)
        fields = dict(
            zip(
                FIELDS, np.array([wind.real, wind.imag, 500 + place.real, 9e4 + place.imag])[:, None, None], strict=True
            )
        )
        return torch.from_numpy(network_inputs(fields, 6, 1))

    batch = turned({"inputs": inputs(0), "target": inputs(0)[:, 3]}, 1)
    assert batch["inputs"].numpy() == pytest.approx(inputs(1).numpy(), abs=1e-4)
    assert torch.allclose(batch["target"], inputs(1)[:, 3])


def test_scores_are_the_papers():
    first, second = np.exp([1, 2, 3, 9, 0.0]) * [1, 1, 1, 1, 0], np.exp([5, 7, 9, 0, 1.0]) * [1, 1, 1, 0, 1]
    assert intersection_over_union(first, second) == 3 / 5
    assert log_correlation(first, second) == pytest.approx(1)
