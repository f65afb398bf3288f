"""Change each key of the config in turn, and check exactly which rules would run."""

import shutil
from functools import reduce
from typing import get_origin

import pytest
from ocean_cases import CASES
from samples import jet_table, write_profile
from workflow_runs import SMALLEST, dry_run, merged

from farfield.app import build
from farfield.app.config import Config
from farfield.factory.config import Section
from farfield.ocean.config import OceanConfig
from farfield.ocean.uncertainty import Uncertainty

NOTHING = set()
UNCERTAINTY = {"uncertainty"}
EVALUATION = {"evaluate"} | UNCERTAINTY
TRAINING = {"train"} | EVALUATION
DATA = {"simulate", "assemble"} | TRAINING
TUNING = {"tune"} | TRAINING
REALISATIONS = {"simulate", "examples"} | TUNING
CASES_TOO = {"cases"} | REALISATIONS
BOTH_MAPS = {"map", "detectability"}
PLACES = [{"latitude": 33, "longitude": -72}, {"latitude": 30, "longitude": -60}]

# Each key's new value and what it reruns. A third item holds other keys that the change needs to be valid.
DATASET = {
    "shard.sites": (2, NOTHING),
    "shard.members": (1, NOTHING),
    "max_failed_percent": (10, NOTHING),
}


def model_keys(rules):
    return {
        "network.custom": ("nets.py:Mine", rules),
        "network.custom_options": ({"width": 3}, NOTHING),  # there is no class to take them
        "training.seed": (1, rules),
        "training.max_epochs": (3, rules),
        "training.batch_size": (6, rules),
        "training.learning_rate": (0.01, rules),
        "training.cpu_bf16": (True, rules),
        "training.schedule": ("plateau", rules),
        "training.plateau_epochs": (3, NOTHING),  # the schedule is cosine
        "training.early_stopping_epochs": (3, rules),
    }


SPLIT = {
    f"split.{key}": (value, TRAINING)
    for key, value in [("seed", 1), ("held_out_sites", 0.4), ("validation", 0.25), ("random_test", 0.2)]
}
PLAIN_DATASET = DATASET | {
    "seed": (1, DATA),
    "members": (7, DATA),
    "sites.count": (7, DATA),
    "sites.places": (PLACES, DATA),
}
TABLES = {
    "infrasound.datasets.global": PLAIN_DATASET
    | {
        "sites.grid_step_deg": (60, DATA),
        "sites.files": ("*.met", DATA),
        "header_file": ("a.met", NOTHING),  # there are no files to head
        "date": ("2021-07-01", DATA),
        "date_spread_days": (5, DATA),
        "months": ([2], DATA),
        "varied": (True, DATA),
        "weather": ("grid.nc", DATA),
        "extend_weather": (True, NOTHING),  # there is none to extend
        "continuous_frequencies": (True, DATA),
        "twins": (False, DATA),
        "large_scale_perturbations": (False, DATA),
        "directions_deg": ([90], DATA),
        "projections_deg": ([90], DATA),
        "frequencies_hz": ([0.2], DATA),
        "range_km": (300, DATA),
        "gravity_waves.strength": (0.1, DATA),
        "gravity_waves.correlation_km": (500, DATA),
        "top_km": (100, DATA),
        "accuracy": ("high", DATA),
    },
    "infrasound.models.crnn": model_keys(TRAINING)
    | SPLIT
    | {
        "runs": (2, TRAINING),
        "split.training_members": (2, TRAINING),
        "training.share_inputs": (False, TRAINING),
        "network.filters": ([3], TRAINING),
        "network.recurrent": ([3], TRAINING),
        "network.dense": ([3], TRAINING),
        "network.dropout": (0.2, TRAINING),
        "uncertainty.dropout_passes": (5, UNCERTAINTY),
        "split.validate_on_sites": (True, TRAINING),
        "architecture": ("emulator", TRAINING),
        "start_from": ("shipped", "refused"),
        **{f"emulator.{key}": (9, NOTHING) for key in ("encoder_width", "width", "state")},  # this is a CRNN
    },
    "infrasound.maps": {
        "weather": ("grid.nc", BOTH_MAPS),
        "extend_weather": (True, NOTHING),
        "date": ("2021-07-01", BOTH_MAPS),
        "model": ("grid.nc", BOTH_MAPS),
        **{
            f"loss.{key}": (value, {"map"})
            for key, value in {"latitude": 1, "longitude": 1, "frequencies_hz": [1], "range_km": 99}.items()
        },
        "loss.azimuth_step_deg": (7, {"map"}),
        "loss.method": ("solver", {"map"}),
        **{f"detectability.{key}": ("a.met", {"detectability"}) for key in ("stations", "noise", "noise_curve")},
        **{
            f"detectability.{key}": (7, {"detectability"})
            for key in ("noise_sd_db", "snr_db", "step_deg", "range_km", "least_stations", "members")
        },
        "detectability.region": ([1, 2, 3, 4], {"detectability"}),
        "detectability.probability": (0.5, {"detectability"}),
        "detectability.explosive": ("nuclear", {"detectability"}),
        "detectability.without": (["S1"], {"detectability"}),
    },
    "ocean.datasets.global": DATASET
    | {f"uncertainty.{key}": (value / 2, REALISATIONS) for key, value in Uncertainty()}
    | {
        "seed": (1, CASES_TOO),
        "members": (7, REALISATIONS),
        "sites.count": (7, REALISATIONS),
        "sites.places": (PLACES, CASES_TOO),
        "sites.files": ("*.in", CASES_TOO),
        "sites.grid_step_deg": (60, "refused"),
        "cases.candidates": (9, CASES_TOO),
        "cases.latitude": ([0, 10], CASES_TOO),
        "cases.longitude": ([0, 10], CASES_TOO),
        "cases.date": (["2020-01-01", "2020-02-01"], CASES_TOO),
        "cases.frequency_hz": ([50, 70], CASES_TOO),
        "cases.source_depth_m": ([50, 70], CASES_TOO),
        "cases.range_km": ([2, 3], CASES_TOO),
        "cases.clearance_m": (50, CASES_TOO),
        "cases.logarithmic": (True, CASES_TOO),
        "cases.shelf_share": (0.5, CASES_TOO),
        "test_share": (0.3, CASES_TOO),
        "varied": (True, CASES_TOO),
        "twin_members": (9, REALISATIONS),
        "examples_a_case": (20, {"examples"} | TUNING),
        "relief": ("grid.nc", CASES_TOO),
        "water": ("grid.nc", CASES_TOO),
        "seabed": ("sand", CASES_TOO),
        "sediment_thickness": (50, CASES_TOO),
        "basement": ("chalk", CASES_TOO),
        "range_step_m": (250, REALISATIONS),
        "accuracy": ("fast", REALISATIONS),
    },
    "ocean.models.histogram": model_keys(TUNING)
    | {
        "runs": (3, TUNING),
        "tuning_trials": (2, TUNING),
        "training.share_inputs": (True, "refused"),
        "architecture": ("emulator", TRAINING, {"tuning_trials": 0}),
        "start_from": ("shipped", "refused"),
        "test_dataset": ("global", NOTHING),  # it was that already
        **{f"emulator.{key}": (9, NOTHING) for key in ("layers", "width")},  # these are patch networks
        "network.loss": ("likelihood", TUNING),
        "network.head": ("ln3", TUNING),
        "network.layers": (2, TUNING),
        "network.width": (9, TUNING),
        "network.activation": ("elu", TUNING),
        "network.patch.ranges": (5, TUNING),
        "network.patch.depths": (5, TUNING),
        "network.patch.range_step": (100, TUNING),
        "network.patch.depth_step": (10, TUNING),
        "network.patch.unit": ("wavelength", TUNING),
    },
    "footprint.datasets.global": PLAIN_DATASET
    | {
        "sites.grid_step_deg": (60, "refused"),
        "sites.files": ("*.met", DATA, {"weather": "grid.nc"}),
        "weather": ("grid.nc", DATA),
        "region.latitude": ([0, 10], DATA),
        "region.longitude": ([0, 10], DATA),
        "start": ("2021-01-01", DATA),
        "hours_between": (5, DATA),
        "height_m": (30, DATA),
        "hours": (3, DATA),
        "particles": (60, DATA),
        "mixing_depth": ("file", DATA),
        "cells": (32, DATA),
        "cell_km": (2, DATA),
        "history_hours": ([0, 3], DATA),
        "input_cells": (16, DATA),
        "first_guess": (True, DATA),
        "twin_every": (2, DATA),
    },
    "footprint.models.footnet": model_keys(TRAINING)
    | SPLIT
    | {
        "runs": (3, TRAINING),
        "architecture": ("emulator", "refused"),  # the dataset has no first guess
        "test_dataset": ("global", EVALUATION),
        "emulator.widths": ([4], NOTHING),  # it is a FootNet
        "start_from": ("shipped", "refused"),
        "compared_history_hours": ([0], {"history"} | EVALUATION),
        "split.held_out_times": (0.5, TRAINING),
        "training.share_inputs": (False, NOTHING),  # a footprint is one example, so it shares nothing
        "network.widths": ([6], TRAINING),
        "network.history_hours": (6, "refused"),  # the dataset lacks them
        "network.wind_scale": (1, TRAINING),
        "network.log_floor": (-9, TRAINING),
        "network.mass_weight": (0, TRAINING),
        "network.quarter_turns": (False, TRAINING),
        "network.open_output": (False, TRAINING),
        "network.fitted_cut": (False, TRAINING),
    },
}
TABLES["casts"] = {
    "files": ("*.met", {"merge", "score"}),
    "simulated": (4, {"merge", "score"}),
    "places": ({"a.edf": {"latitude": 1}}, NOTHING),  # there are no files to place
    "water": ("grid.nc", {"merge", "score"}),
    "method": ("append", {"merge"}),
    "max_depth_m": (3000, {"merge"}),
    "formats": (["csv", "svp"], {"merge"}),
    "cuts_m": ([200], {"score"}),
}
MEASURED = {"bearings", "source"}
TABLES["locate"] = {
    "event": ("*.met", MEASURED),
    "bearings.method": ("capon", {"source"}),  # every estimator's bearings are kept
    "bearings.band_hz": ([1, 2], MEASURED),
    "bearings.window_s": (30, MEASURED),
    "bearings.step_s": (5, MEASURED),
    "bearings.false_alarms": (0.001, MEASURED),
    "bearings.sound_speed_m_s": (330, MEASURED),
    "bearings.pa_per_count": (1, NOTHING),  # there are no files to calibrate
    "source.bearing_sd_deg": (2, {"source"}),
    "source.gate_sd": (9, {"source"}),
    "source.use_times": (False, {"source"}),
    "source.max_range_km": (900, {"source"}),
    "source.least_arrays": (3, {"source"}),
    "source.atmosphere": ("a.met", {"source"}),
    "source.date": ("2020-01-01", NOTHING),  # these two need an atmosphere
    "source.members": (3, NOTHING),
    "study_trials": (2, {"studies"}),
}
TABLE = {f"{section}.{key}": row for section, table in TABLES.items() for key, row in table.items()}
TABLE |= {"threads": (1, NOTHING), "gpus": (2, NOTHING), "scheduler": ("tcp://127.0.0.1:8786", NOTHING)}
MODELS = [section for section in TABLES if ".models." in section]
TESTED_APART = {"run", *(f"{section}.dataset" for section in MODELS)}


@pytest.fixture(scope="module")
def built(smallest_build, tmp_path_factory):
    """Without Snakemake's records, which must make no difference. Plans only take these input files' checksums."""
    folder = tmp_path_factory.mktemp("reruns")
    shutil.copytree(smallest_build / "results", folder / "results")
    for name in ("a", "b"):
        write_profile(folder / f"{name}.met", jet_table())
        shutil.copy(CASES / "pekeris/ramgeo.in", folder / f"{name}.in")
    for name in ("grid.nc", "nets.py"):
        (folder / name).write_text(name)
    return folder


def keys_of(section, prefix=""):
    for name, field in type(section).model_fields.items():
        value = getattr(section, name)
        if isinstance(value, Section):
            yield from keys_of(value, f"{prefix}{name}.")
        elif get_origin(field.annotation) is dict and isinstance(next(iter(value.values()), None), Section):
            first = next(iter(value))
            yield from keys_of(value[first], f"{prefix}{name}.{first}.")
        else:
            yield prefix + name


def nested(key, value):
    return reduce(lambda inner, name: {name: inner}, reversed(key.split(".")), value)


def rules_of(part, stages):
    return {f"{part}_{stage}" for stage in stages} | ({"report"} if stages else NOTHING)


def test_every_key_is_in_the_table():
    assert set(keys_of(Config())) == TABLE.keys() | TESTED_APART


@pytest.mark.parametrize("key", TABLE)
def test_a_key_reruns_exactly_what_it_affects(built, key):
    value, expected, *beside = TABLE[key]
    config = merged(SMALLEST, nested(key, value), *(nested(".".join(key.split(".")[:3]), each) for each in beside))
    if expected == "refused":
        with pytest.raises(SystemExit, match=key.rpartition(".")[2].replace("history_hours", "history")):
            dry_run(built, config)
    else:
        assert set(dry_run(built, config)) == rules_of(key.partition(".")[0], expected)


@pytest.mark.parametrize("section", MODELS)
def test_a_second_dataset_or_model_leaves_the_first_alone(built, section):
    part, _, name = section.split(".")
    data, training = (CASES_TOO - TUNING, TUNING) if part == "ocean" else (DATA - TRAINING, TRAINING)
    second = merged(SMALLEST, nested(f"{part}.datasets.second", SMALLEST[part]["datasets"]["global"]))
    assert set(dry_run(built, second)) == rules_of(part, data)
    assert set(dry_run(built, merged(second, nested(f"{section}.dataset", "second")))) == rules_of(
        part, data | training
    )
    twin = merged(SMALLEST, nested(f"{part}.models.twin", SMALLEST[part]["models"][name]))
    assert set(dry_run(built, twin)) == rules_of(part, training)


def test_another_run_is_built_beside_the_first(built, tmp_path):
    assert dry_run(built, SMALLEST | {"run": "other"}) == dry_run(tmp_path, SMALLEST) != {}


def test_the_same_meaning_reruns_nothing(built, smallest_build):
    air = {"frequencies_hz": [0.3, 0.1, 0.1], "range_km": 200.0, "date": "15 Jan 2021", "directions_deg": [-315]}
    sea = {"cases": {"range_km": [2.0, 2]}, "water": [], "uncertainty": {"eddy_c": 0.75}}
    feet = {"start": "2020-01-01T01:00+01:00", "history_hours": [0, 0], "hours": 2.0}
    changes = (
        nested(f"{part}.datasets.global", each) for part, each in zip(build.PARTS, (air, sea, feet), strict=True)
    )
    rewritten = dict(reversed(merged(SMALLEST, *changes).items()))
    assert dry_run(built, rewritten) == dry_run(smallest_build, rewritten) == {}


@pytest.mark.parametrize(
    ("stage", "expected"),
    [("cases", CASES_TOO), ("simulate", REALISATIONS), ("assemble", {"examples"} | TUNING), ("train", TRAINING)],
)
def test_a_raised_code_version_reruns_its_stage(built, monkeypatch, stage, expected):
    monkeypatch.setitem(OceanConfig.code_versions, stage, OceanConfig.code_versions[stage] + 1)
    assert set(dry_run(built, SMALLEST)) == rules_of("ocean", expected)


@pytest.mark.parametrize(("rule", "expected"), [("cases", CASES_TOO), ("simulate", REALISATIONS), ("train", TRAINING)])
def test_a_forced_rule_reruns_with_what_follows(built, rule, expected):
    assert set(dry_run(built, SMALLEST, forced=[f"ocean_{rule}"])) == rules_of("ocean", expected)


def test_lost_cases_or_settings_cost_no_shard(built, tmp_path):
    shutil.copytree(built / "results", tmp_path / "results")
    (tmp_path / "results/stored/ocean/datasets/global/cases.json").unlink()
    shutil.rmtree(tmp_path / "results/stored/ocean/settings")
    assert set(dry_run(tmp_path, SMALLEST)) == rules_of("ocean", CASES_TOO - {"simulate"})
