import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from cast_samples import write_xbt
from workflow_runs import WITHOUT, dry_run, snakemake

from farfield import casts
from farfield.app import cli

PATH = ["--bearing", "90", "--range", "10", "--freq", "100", "--source-depth", "100"]


@pytest.fixture(autouse=True)
def _in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "drops").mkdir()
    write_xbt(tmp_path / "drops/a.edf")
    write_xbt(tmp_path / "drops/<b>.edf", position=("", ""))
    (tmp_path / "drops/notes.txt").write_text("the sea was rough")


def test_show_tells_what_was_read_and_rejected(capsys):
    assert cli.run(["cast", "show", "drops/a.edf", "--json"]) == 0
    shown = json.loads(capsys.readouterr().out)
    assert [shown[key] for key in ("time", "longitude", "samples", "max_depth_m")] == [
        "2023-01-02T12:00:00Z",
        -48.46,
        1385,
        899.6,
    ]
    assert [cut["samples"] for cut in shown["cuts"]] == [7, 215] and shown["kept"]["samples"] == 1163
    assert cli.run(["cast", "show", "drops/<b>.edf"]) == 0
    assert "give --lat and --lon" in (text := capsys.readouterr().out) and "past the rated depth" in text


def test_every_form_holds_the_librarys_profile():
    forms = [f"-op.{form}" for form in ("csv", "nc", "png", "asvp", "svp")]
    assert cli.run(["cast", "merge", "drops/<b>.edf", "--lat", "-0.5", "--lon", "335", *forms]) == 0
    expected = casts.merge(casts.read_cast("drops/<b>.edf").placed(-0.5, 335))
    assert expected.cleaning.startswith("rejected 7 samples") and "; kept " in expected.cleaning
    xr.testing.assert_identical(xr.load_dataset("p.nc"), expected)
    np.testing.assert_allclose(pd.read_csv("p.csv", comment="#"), expected.to_dataframe().reset_index())
    for form, more_m in (("asvp", [12_000]), ("svp", [])):
        back = casts.read_cast(f"p.{form}")
        assert [*back.depth_m] == [*expected.depth_m.values, *more_m] and len(back.depth_m) < 1000
        assert (back.latitude, back.longitude, back.time.day) == (-0.5, -25, 2)
        assert back.values["sound_speed_m_s"][: expected.depth_m.size] == pytest.approx(
            expected.sound_speed_m_s, abs=0.006
        )
    assert casts.clean(casts.read_cast("p.csv")).depth_m[-1] <= 760, "its climatology must not pass as measured"


def test_one_bad_file_does_not_stop_the_others(tmp_path, capsys):
    write_xbt(tmp_path / "drops/a.EDF")
    assert cli.run(["cast", "merge", "drops", "-o", "out", "-o", "out/{name}.svp"]) == 1
    assert {path.stem for path in (tmp_path / "out").iterdir()} == {"1_a", "2_a"}
    assert "notes.txt: no header" in (said := capsys.readouterr().err) and "<b>.edf: states no position" in said


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["drops/<b>.edf"], "give --lat and --lon"),
        (["drops", "-o", "p.csv"], "write each to its own file"),
        (["drops/a.edf", "-o", "p.xls"], "end the name with"),
        (["drops/a.edf", "--index", "3"], "has no cast 3"),
        (["drops/a.edf", "--lat", "95"], "from -90 to 90"),
        (["own.csv", "-o", "."], "is one of the inputs"),
    ],
)
def test_mistakes_are_named_and_write_nothing(tmp_path, capsys, arguments, named):
    (tmp_path / "own.csv").write_text(text := "lat,lon,date,depth,temp\n30,-40,2020-01-15,5,20\n")
    assert cli.run(["cast", "merge", *arguments]) == 1
    assert named in (said := capsys.readouterr().err) and said.count("\n") == 1
    assert {path.name for path in tmp_path.iterdir()} == {"drops", "own.csv"} and (
        tmp_path / "own.csv"
    ).read_text() == text


@pytest.mark.parametrize("command", [["tl"], ["ensemble", "--members", "2"], ["pdf", "--method", "area"]])
def test_the_oceans_commands_take_a_cast(command):
    assert cli.run(["ocean", *command, "--cast", "drops/a.edf", *PATH, "-o", "out.nc"]) == 0
    result = xr.load_dataset("out.nc")
    assert result.cast.startswith("a.edf, good from 4 to 760 m") and result.path.startswith("36.807N 48.46W")


def test_rays_compare_the_methods():
    assert cli.run(["ocean", "rays", "--cast", "drops/a.edf", *PATH, "--compare", "-or.csv", "-or.nc", "-or.png"]) == 0
    table, result = pd.read_csv("r.csv", comment="#"), xr.load_dataset("r.nc")
    assert table.ray_depth_m.values == pytest.approx(result.ray_depth_m.values.ravel())
    assert len(np.unique(result.travel_time_s[:, -1, -1])) == 5


def test_the_target_merges_a_folder_and_reruns_only_for_a_change(tmp_path):
    config = WITHOUT | {"casts": {"files": "drops", "places": {"<b>.edf": {"latitude": 36, "longitude": -48}}}}
    snakemake(tmp_path, config, "casts", "-c", "all")
    folder = tmp_path / "results/demo/casts"
    assert {path.name for path in (folder / "merged/profiles").iterdir()} == {"a.csv", "<b>.csv"}
    (cut,) = json.loads((folder / "evaluation/scores.json").read_text())["cuts"]
    assert (cut["cut_m"], cut["casts"]) == (460, 2) and cut["methods"]["anomaly"]["rms_above_m_s"] < 0.1
    page = (folder / "report.html").read_text()
    assert "notes.txt: no header" in page and "&lt;b&gt;" in page and "synthetic" not in page
    assert dry_run(tmp_path, config, "casts") == {}
    write_xbt(tmp_path / "drops/a.edf", rate=6.472)
    assert dry_run(tmp_path, config, "casts").keys() == {"casts_merge", "casts_score", "part_report"}
