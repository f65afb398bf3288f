import csv
import pickle
import struct
from contextlib import closing

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from tensorboardX.proto.event_pb2 import Event

from farfield import InputError
from farfield.factory.store import SAMPLE, SAMPLE_IDENTITY, Variable, open_dataset, packed, write_samples
from farfield.files.provenance import provenance
from farfield.learning import batches
from farfield.learning.checkpoints import Checkpoint
from farfield.learning.config import SplitConfig, TrainingConfig
from farfield.learning.coverage import Coverage
from farfield.learning.loader import Loader
from farfield.learning.loop import Setup, fit
from farfield.learning.model_file import read_card
from farfield.learning.splits import Split, assign_splits, held_out_sites

SAMPLES = 200


@pytest.fixture
def dataset(tmp_path):
    """Any pipeline's dataset: x is the sample's number over 100."""
    index = np.arange(SAMPLES)
    block = {"site": index.astype(str), "site_index": index, "member": 0 * index, "x": index / 100}
    variables = SAMPLE_IDENTITY | {"x": Variable((SAMPLE,), np.int16, "input", step=0.01)}
    about = provenance("toy", {}) | {"identity": "toy"}
    stored = {name: packed(values, variables[name]) for name, values in block.items()}
    write_samples(tmp_path / "dataset.nc", variables, {}, SAMPLES, [(0, stored)], about)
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
    many = held_out_sites(names, SplitConfig())
    assert all(held_out_sites(names[:count], SplitConfig()) == many & set(names[:count]) for count in range(1, 100))
    assert 160 < len(many) < 240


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


def test_a_large_dataset_is_shuffled_from_end_to_end_and_loses_one_short_batch(dataset, monkeypatch):
    monkeypatch.setattr(batches, "BUFFER_BYTES", 4 * 20)
    drawn = [
        batch["sample"] for batch in examples(dataset, np.ones((SAMPLES, 1), bool)).batches(7, np.random.default_rng(0))
    ]
    assert len(torch.cat(drawn).unique()) == SAMPLES // 7 * 7
    assert np.mean([np.ptp(batch.numpy()) for batch in drawn]) > 0.65 * SAMPLES


def test_threads_and_ranks_only_divide_the_same_batches(dataset, monkeypatch):
    monkeypatch.setattr(batches, "BUFFER_BYTES", 4 * 50)
    chosen, config = examples(dataset, np.ones((SAMPLES, 2), bool)), TrainingConfig(batch_size=16)

    def epochs(count, **options):
        with closing(Loader(chosen, config, np.random.default_rng(0), **options)) as loader:
            return [batch["x"].ravel().tolist() for _ in range(count) for batch in loader]

    plain = epochs(3)
    assert epochs(3, threads=3) == plain
    assert epochs(1, first_epoch=2) == plain[2 * len(plain) // 3 :] != plain[: len(plain) // 3]
    assert [a + b for a, b in zip(epochs(3, share=(0, 2)), epochs(3, share=(1, 2)), strict=True)] == plain


class Noisy(torch.nn.Sequential):
    """Its dropout makes it depend on torch's random state. It can be made to die after so many steps."""

    def __init__(self, steps=np.inf):
        torch.manual_seed(0)
        super().__init__(torch.nn.Linear(1, 8), torch.nn.BatchNorm1d(8), torch.nn.Dropout(0.3), torch.nn.Linear(8, 1))
        self.steps = steps

    def loss(self, batch):
        self.steps -= self.training
        if self.steps < 0:
            raise MemoryError
        return (self(batch["x"]) - batch["y"]).square().mean()


def tensorboard_steps(folder, name):
    (path,) = folder.glob("events.out.tfevents.*")
    data, steps = path.read_bytes(), []
    while data:
        (size,) = struct.unpack("<Q", data[:8])
        event, data = Event.FromString(data[12 : 12 + size]), data[16 + size :]
        steps += [event.step for value in event.summary.value if value.tag == name]
    return steps


@pytest.mark.parametrize("schedule", ["cosine", "plateau"])
def test_resumed_training_ends_exactly_as_unbroken_training(dataset, tmp_path, monkeypatch, schedule):
    monkeypatch.setattr(Checkpoint, "due", lambda _: True)
    training, validation = (examples(dataset, np.ones((SAMPLES, 1), bool), slope) for slope in (2, 0.5))
    config = TrainingConfig(max_epochs=9, batch_size=50, learning_rate=0.1, schedule=schedule, plateau_epochs=2)
    history = fit(unbroken := Noisy(), training, validation, config, 0)
    assert len({epoch["learning_rate"] for epoch in history}) > 2
    setup = Setup(checkpoint=Checkpoint(tmp_path / "state", "these settings"), curves=tmp_path / "curves")
    for _ in range(2):
        with pytest.raises(MemoryError):
            fit(Noisy(steps=14), training, validation, config, 0, setup)
    assert fit(resumed := Noisy(steps=12), training, validation, config, 0, setup) == history
    assert all(map(torch.equal, resumed.state_dict().values(), unbroken.state_dict().values(), strict=True))
    with (tmp_path / "curves/curves.csv").open() as file:
        assert [float(row["validation_loss"]) for row in csv.DictReader(file)] == [
            e["validation_loss"] for e in history
        ]
    assert tensorboard_steps(tmp_path / "curves", "validation_loss") == [*range(1, 10)]


def test_foreign_damaged_and_executable_checkpoints_are_passed_over(tmp_path):
    ours, path = Checkpoint(tmp_path / "state", "ours"), tmp_path / "state"
    ours.save({"weights": torch.zeros(1000)})
    assert "weights" in ours.load()
    assert Checkpoint(path, "other settings").load() == {}
    path.write_bytes(path.read_bytes().replace(bytes(2000), b"x" * 2000, 1))
    assert ours.load() == {}
    torch.save({"identity": "ours", "code": Line()}, path)
    assert ours.load() == {}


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
