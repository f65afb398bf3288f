import json

import numpy as np
import pytest
from workflow_runs import ROOT, infrasound, shipped_config

from farfield import InputError
from farfield.app.build import Build
from farfield.app.config import Config
from farfield.factory.sites import site_at
from farfield.learning.splits import Split, assign_splits


def test_demo_config_states_the_defaults_and_the_schema_is_current():
    assert shipped_config("config") == Config()
    assert json.loads((ROOT / "config/schema.json").read_text()) == Config.model_json_schema(), "run `make schema`"


def test_paper_config_has_the_papers_counts():
    config = shipped_config("paper").infrasound
    dataset, model = config.datasets["global"], config.models["crnn"]
    stages, sites = dataset.stages()
    frozen = stages["simulate"]
    per_member = len(dataset.directions_deg) * len(dataset.projections_deg)
    site = np.repeat([site_at(frozen["sites"], index).name for index in range(sites)], dataset.members * per_member)
    member = np.tile(np.repeat(np.arange(dataset.members), per_member), sites)
    splits = assign_splits(site, member >= model.split.training_members, len(dataset.frequencies_hz), model.split, 0)
    assert splits.size == 129_600
    counted = (Split.TRAINING, Split.VALIDATION, Split.RANDOM_TEST, Split.HELD_OUT_SITES)
    assert [(splits == split).sum() for split in counted] == [42_000, 12_000, 6_000, 9_600]


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ({"infrasond": {}}, "did you mean 'infrasound'"),
        ({"run": "../x"}, "run: String should match"),
        (infrasound({"frequencies_hz": [0.1, 400]}), r"frequencies_hz\.1: .* not 400"),
        (infrasound({"date": "01/02/2021"}), "date: .*ambiguous"),
        (infrasound({"sites": {"grid_step_deg": 20, "files": "*.met"}}), "both set"),
        (infrasound({"sites": {"files": "nowhere/*.met"}}), "no file matches"),
        (infrasound({"sites": {"places": [{"latitude": 95, "longitude": 0}]}}), r"places\.0\.latitude"),
        (infrasound({"sites": {"count": 1}}), "two sites"),
        (infrasound(model={"dataset": "missing"}), "use one of global"),
    ],
)
def test_mistakes_are_named(config, named):
    with pytest.raises(InputError, match=named):
        Build(config)
