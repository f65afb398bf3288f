import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from array_samples import BLAST, stream_of
from workflow_runs import WITHOUT, snakemake

from farfield.app import cli
from farfield.earth.geodesics import towards
from farfield.locate import simulation

SOURCE = (41.0, -112.0)


@pytest.fixture(autouse=True)
def _with_an_event(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "event").mkdir()
    for name, place in zip(
        "ABC", simulation.network(SOURCE, np.array([0, 110, 230]), np.array([80, 100, 120])), strict=True
    ):
        azimuth_deg, range_km = towards(*place, *SOURCE)
        for trace in stream_of(
            [replace(BLAST, back_azimuth_deg=azimuth_deg, time_s=range_km / 0.3)], place=place, name=name
        ):
            trace.write(f"event/{trace.id}.sac", "SAC")


def test_from_waveforms_to_a_map(capsys):
    assert cli.run(["locate", "bearings", "event", "--pa-per-count", "1", "-ob.csv", "-ob.nc", "-ob.png"]) == 0
    table = pd.read_csv("b.csv", comment="#")
    assert [*table.array] == ["A", "B", "C"]
    assert [*table][:6] == ["time", "latitude", "longitude", "back_azimuth_deg", "trace_velocity_m_s", "f_statistic"]
    assert cli.run(["locate", "source", "b.csv", "--json", "-os.json", "-os.geojson", "-os.png"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["latitude"], found["longitude"]) == pytest.approx(SOURCE, abs=0.02)
    assert found["area_75_km2"] < found["area_90_km2"] < found["area_95_km2"] and found["yield_t"]["low"] > 0
    assert found["origin_time_90"][0] < "2021-07-15T18:00:00" < found["origin_time_90"][1]
    assert cli.run(["locate", "source", "b.csv"]) == 0 and "event 1: 4" in capsys.readouterr().out


@pytest.mark.parametrize("time", ["", "2020-01-01 00:00"])
def test_a_table_needs_only_places_and_bearings(tmp_path, capsys, time):
    rows = (f"{row};{time}" for row in ("0;-1;90", "3;0;180", "-0,2;0;0"))
    (tmp_path / "b.txt").write_text("My picks\r\nLat;Lon;Back Azimuth (°);Time\r\n" + "\r\n".join(rows), "utf-8")
    assert cli.run(["locate", "source", "b.txt", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["latitude"], found["longitude"], found["origin_time"]) == (
        pytest.approx(0, abs=0.01),
        pytest.approx(0, abs=0.01),
        None,
    )


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["bearings", "event", "--band", "1,30"], "within 9 Hz"),
        (["bearings", "event", "--window", "1"], "the window is 1 s"),
        (["bearings", "event/XX.A0..BDF.sac"], "an array needs 2"),
        (["bearings", "event", "-o", "b.json"], "end the name with"),
        (["source", "event/XX.A0..BDF.sac"], "not UTF-8 text"),
    ],
)
def test_mistakes_are_named(capsys, arguments, named):
    assert cli.run(["locate", *arguments]) == 1
    assert named in (said := capsys.readouterr().err) and said.count("\n") == 1


def test_the_target_takes_an_event_folder(tmp_path):
    (tmp_path / "event/picks.csv").write_text("array,lat,lon,bearing\n<far>,41,-115,89\n")
    snakemake(tmp_path, WITHOUT | {"locate": {"event": "event", "study_trials": 0}}, "locate", "-c", "all")
    found = json.loads((tmp_path / "results/demo/locate/source/source.json").read_text())
    assert found["latitude"] == pytest.approx(41, abs=0.02) and len(found["events"][0]["arrays"]) == 4
    page = (tmp_path / "results/demo/locate/report.html").read_text()
    assert "<far>" not in page and "capon" in page and "synthetic" not in page


def test_the_simulated_event_is_located(smallest_build):
    compared = json.loads((smallest_build / "results/stored/locate/source/estimators.json").read_text())["estimators"]
    assert len(compared) == 4 and all(
        each["level_at_truth"] < 0.95 and len(each["arrays"]) == 5 for each in compared.values()
    )
