import pickle

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from farfield import InputError
from farfield.factory.store import SAMPLE, SAMPLE_IDENTITY, Variable, assemble, open_dataset, write_shard
from farfield.files.provenance import provenance
from farfield.learning import batches
from farfield.learning.config import SplitConfig, TrainingConfig
from farfield.learning.coverage import Coverage
from farfield.learning.loop import fit
from farfield.learning.model_file import read_card
from farfield.learning.splits import Split, assign_splits, held_out_sites

SAMPLES = 200


@pytest.fixture
def dataset(tmp_path):
    """Any pipeline's dataset: x is the sample's number over 100."""
    index = np.arange(SAMPLES)
    block = {"site": index.astype(str), "site_index": index, "member": 0 * index, "x": index / 100}
    variables = SAMPLE_IDENTITY | {"x": Variable((SAMPLE,), np.int16, "input", step=0.01)}
    shard = tmp_path / f"sites-0-{SAMPLES - 1}_members-0-0.nc"
    write_shard(shard, variables, {}, SAMPLES, [block], provenance("toy", {}))
    assemble([shard], SAMPLES, 1, "toy", tmp_path / "dataset.nc")
    with open_dataset(tmp_path / "dataset.nc") as opened:
        yield opened


def examples(dataset, chosen, slope=2.0):
    def collate(variables, samples, _):
        x = torch.from_numpy(variables["x"][samples])[:, None]
        return {"x": x, "y": slope * x}

    return batches.Examples(dataset, ["x"], collate, chosen)


class Line(torch.nn.Linear):
    def __init__(self):
        super().__init__(1, 1, bias=False)
        torch.nn.init.zeros_(self.weight)

    def loss(self, batch):
        return (self(batch["x"]) - batch["y"]).square().mean()


def test_more_sites_move_none_across_the_split():
    names = [f"site {index}" for index in range(1000)]
    few, many = held_out_sites(names[:100], SplitConfig()), held_out_sites(names, SplitConfig())
    assert few == many & set(names[:100])
    assert 160 < len(many) < 240
    assert len(held_out_sites(names[:2], SplitConfig(held_out_sites=0.001))) == 1


def test_runs_redraw_validation_but_never_touch_a_test_set():
    site, member = np.repeat(np.arange(30).astype(str), 12), np.tile(np.arange(3), 120)
    first, second = (assign_splits(site, member >= 2, 5, SplitConfig(), seed) for seed in (1, 2))
    assert np.array_equal(np.maximum(first, Split.VALIDATION), np.maximum(second, Split.VALIDATION))
    assert not np.array_equal(first, second)
    used = (first <= Split.RANDOM_TEST).any(axis=1)
    assert not set(site[used]) & set(site[first[:, 0] == Split.HELD_OUT_SITES])
    assert set(member[used]) == {0, 1}


@pytest.mark.parametrize("shuffled", [False, True])
def test_small_buffers_stream_each_chosen_example_once(dataset, monkeypatch, shuffled):
    monkeypatch.setattr(batches, "BUFFER_BYTES", 160)
    random = np.random.default_rng(0)
    chosen = examples(dataset, random.random((SAMPLES, 3)) < 0.5)
    assert max(len(samples) for samples, _ in chosen.buffers()) <= 40
    drawn = list(chosen.batches(1, random if shuffled else None))
    pairs = [[batch["sample"].item(), batch["column"].item()] for batch in drawn]
    assert sorted(pairs) == np.argwhere(chosen.chosen).tolist()
    assert (pairs != sorted(pairs)) == shuffled
    assert [100 * batch["x"].item() for batch in drawn] == pytest.approx([sample for sample, _ in pairs])


def test_loop_fits_any_network(dataset):
    everything, line = examples(dataset, np.ones((SAMPLES, 1), bool)), Line()
    fit(line, everything, everything, TrainingConfig(max_epochs=10, batch_size=20, learning_rate=0.1), 0)
    assert line.weight.item() == pytest.approx(2, abs=0.05)


def test_stalled_training_slows_then_stops_and_keeps_its_best_epoch(dataset):
    chosen, line = np.ones((SAMPLES, 1), bool), Line()
    config = TrainingConfig(
        batch_size=50, learning_rate=0.01, schedule="plateau", plateau_epochs=2, early_stopping_epochs=5
    )
    history = fit(line, examples(dataset, chosen), examples(dataset, chosen, slope=-2), config, 0)
    assert [epoch["learning_rate"] for epoch in history] == pytest.approx([1e-2, 1e-2, 1e-2, 1e-3, 1e-3, 1e-4])
    assert line.weight.item() == pytest.approx(4 * 0.01, rel=0.1)


def test_coverage_of_a_true_and_an_overconfident_interval():
    truth = np.random.default_rng(0).normal(size=100_000)
    for sd, expected in ((1.0, 90), (0.5, 58.9)):
        coverage = Coverage()
        coverage.add(truth, np.zeros(1), np.array(sd), truth > 0)
        assert coverage.summary() == pytest.approx({"coverage_percent": expected, "mean_sd": sd}, abs=0.6)


def test_foreign_and_later_model_files_are_refused(tmp_path):
    (tmp_path / "pickled").write_bytes(pickle.dumps({"weights": 1}))
    save_file({"w": torch.ones(1)}, tmp_path / "bare")
    save_file({"w": torch.ones(1)}, tmp_path / "later", {"card": '{"format_version": 99}'})
    for name, named in (("pickled", "not a Farfield model"), ("bare", "not a Farfield model"), ("later", "upgrade")):
        with pytest.raises(InputError, match=named):
            read_card(tmp_path / name)
