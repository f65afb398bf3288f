"""Each part's training with a researcher's own class, in bf16, and in two processes."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from workflow_runs import ROOT, only

from farfield.app import cli
from farfield.app.build import PARTS, Build
from farfield.app.stage_commands import pipeline
from farfield.learning import custom
from farfield.learning.loop import Setup
from farfield.learning.model_file import read_card, read_weights

OWN = ROOT / "tests/own_networks.py"
MODELS = dict(zip(PARTS, ("crnn", "histogram", "footnet"), strict=True))


@pytest.fixture(autouse=True)
def _with_datasets(smallest_build, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(custom, "_sources", {})
    for part in PARTS:
        shutil.copy(smallest_build / f"results/stored/{part}/datasets/global/dataset.nc", f"{part}.nc")
    threads = torch.get_num_threads()
    yield
    torch.set_num_threads(threads)


def stages_of(part, **model):
    build = Build(only(part, {part: {"models": {MODELS[part]: model}}})).parts[part]
    stages = {stage: each for (stage, name), each in build.stages.items() if name == MODELS[part]}
    for each in stages.values():
        each.freeze()
    return stages


@pytest.mark.parametrize("part", PARTS)
def test_an_own_class_trains_and_is_scored_only_once_it_is_named(part, capsys):
    stages = stages_of(part, network={"custom": f"{OWN}:Dense", "custom_options": {"width": 7}})
    assert cli.run(["stage", "train", str(stages["train"].path), f"{part}.nc", "-o", "run.safetensors"]) == 0
    assert any(weights.shape == (7,) for weights in read_weights(Path("run.safetensors")).values())
    files = str(stages["evaluate"].path), f"{part}.nc", "run.safetensors"
    assert cli.run(["stage", "evaluate", *files, "--model", "model.safetensors", "-o", "scores"]) == 0
    card = read_card(Path("model.safetensors"))
    assert card["architecture"] == "own_networks.py:Dense" and str(ROOT) not in json.dumps(card)

    custom._sources.clear()
    capsys.readouterr()
    assert cli.run(["evaluate", "model.safetensors", f"{part}.nc"]) == 1
    assert "name it with --network" in capsys.readouterr().err
    assert cli.run(["evaluate", "model.safetensors", f"{part}.nc", "--network", f"{OWN}:Dense", "--json"]) == 0
    assert {name: each["all"] for name, each in json.loads(capsys.readouterr().out)["sets"].items()} == card["scores"]
    Path("edited.py").write_text(OWN.read_text().replace("Tanh", "ReLU"))
    assert cli.run(["evaluate", "model.safetensors", f"{part}.nc", "--network", "edited.py:Dense"]) == 0
    assert "was trained with another version" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("network", "named"),
    [
        ({"custom": f"{OWN}:Missing"}, "no torch.nn.Module named Missing"),
        ({"custom": f"{OWN}:WrongShape"}, "make it give (16, 16)"),
        ({"custom": f"{OWN}:Dense", "custom_options": {"depth": 2}}, "unexpected keyword argument 'depth'"),
    ],
)
def test_mistakes_in_an_own_class_are_named(network, named, capsys):
    settings = stages_of("footprint", network=network)["train"].path
    assert cli.run(["stage", "train", str(settings), "footprint.nc", "-o", "run.safetensors"]) == 1
    assert named in capsys.readouterr().err


def test_editing_an_own_class_changes_its_trainings_settings():
    shutil.copy(OWN, "nets.py")
    first, same = (
        stages_of("ocean", network={"custom": name})["train"].path for name in ("nets.py:Dense", "./nets.py:Dense")
    )
    Path("nets.py").write_text(OWN.read_text().replace("Tanh", "ReLU"))
    assert first == same != stages_of("ocean", network={"custom": "nets.py:Dense"})["train"].path


@pytest.mark.parametrize("part", PARTS)
def test_bf16_with_a_threaded_loader_learns_as_single_precision_does(part):
    """What a GPU is given, here on the CPU."""
    losses = []
    for setup in (Setup(bf16=False, loader_threads=0), Setup(bf16=True, loader_threads=2)):
        pipeline(part).train(stages_of(part)["train"].content, Path(f"{part}.nc"), 0, Path("run.safetensors"), setup)
        losses.append([epoch["training_loss"] for epoch in read_card(Path("run.safetensors"))["history"]])
    assert losses[0] != losses[1] == pytest.approx(losses[0], rel=0.05)


@pytest.mark.skipif(torch.cuda.device_count() == 1, reason="needs two GPUs, or none")
def test_two_processes_learn_what_one_does():
    """The ocean's network has no dropout or batch normalisation, so halves of a batch give its own gradient."""
    command = ["stage", "train", str(stages_of("ocean")["train"].path), "ocean.nc", "--threads", "2"]
    assert cli.run([*command, "-o", "one.safetensors"]) == 0
    subprocess.run([sys.executable, "-m", "farfield", *command, "--gpus", "2", "-o", "two.safetensors"], check=True)
    one, two = (read_weights(Path(f"{name}.safetensors")) for name in ("one", "two"))
    torch.testing.assert_close(one, two, rtol=1e-3, atol=1e-4)
    assert not all(torch.equal(one[name], two[name]) for name in one), "the sums were made in another order"
    with Path("two.curves/curves.csv").open() as file:
        losses = [float(row["validation_loss"]) for row in csv.DictReader(file)]
    assert losses == pytest.approx(
        [e["validation_loss"] for e in read_card(Path("one.safetensors"))["history"]], rel=1e-4
    )
