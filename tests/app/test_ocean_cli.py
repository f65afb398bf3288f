import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from ocean_cases import CASES

from farfield.app import cli

SHELF = "--lat 48.6 --lon -8 --date 2020-07-15 --range 10 --source-depth 60"
PATH = f"{SHELF} --bearing 30 --freq 100"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(CASES / "awkward/ramgeo.in", tmp_path)
    return lambda arguments: cli.run(["ocean", *arguments.split()])


def table(name):
    return pd.read_csv(name, comment="#")


def test_tl_writes_each_form(run, tmp_path, capsys):
    assert run("tl ramgeo.in -o tl.csv -o tl.nc -o tl.png") == run("tl ramgeo.in") == 0
    assert list(table("tl.csv")) == ["range_m", "tl_db"]
    assert table("tl.csv").values == pytest.approx(np.loadtxt(CASES / "awkward/tl.line"), abs=0.02)
    assert xr.load_dataset("tl.nc").tl_db.values == pytest.approx(table("tl.csv").tl_db, abs=1e-3)
    assert capsys.readouterr().out == (tmp_path / "tl.csv").read_text()
    assert (
        run(f"tl {PATH} --field -o field.csv -o field.png -o saved.in")
        == run("tl saved.in --absorption -o tl.csv")
        == 0
    )
    assert list(table("field.csv")) == ["range_m", "depth_m", "tl_db"]
    assert "# seabed: assumed" in (tmp_path / "field.csv").read_text()
    assert "not the day's own ocean" in (tmp_path / "tl.csv").read_text()
    assert (tmp_path / "field.png").read_bytes().startswith(b"\x89PNG")


def test_ensemble_and_pdf_take_the_same_options_and_share_a_grid(run):
    for name, command in {"mc": "ensemble", "net": "pdf", "area": "pdf --method area"}.items():
        assert run(f"{command} {PATH} --members 8 --figure-of-merit 70 -o {name}.nc -o {name}.csv -o {name}.png") == 0
        assert xr.load_dataset(f"{name}.nc").pdf.coords.equals(xr.load_dataset("mc.nc").pdf.coords)
        assert {"range_m", "depth_m", "tl_p50_db", "p95_in_end_bin", "probability_tl_below_70"} < set(
            table(f"{name}.csv")
        )
    assert (
        run(
            "ensemble ramgeo.in --members 4 --uncertainty eddy_c=0,depth_percent=5 --receiver-depth 30 -o a.nc -o a.png"
        )
        == 0
    )
    assert '"depth_percent": 5.0' in xr.load_dataset("a.nc").config


def test_map_reads_a_spectrum_and_writes_ranges(run, tmp_path):
    (tmp_path / "pile.csv").write_text("Frequency (Hz);Level (dB)\n125;200\n63;190,5\n")
    options = f"{SHELF} --bearing 0,90 --members 3 --threshold 150"
    assert run(f"map {options} --spectrum pile.csv -o a.csv -o a.nc -o a.png --ranges ranges.csv") == 0
    assert run(f"map {options} --freq 63,125 --source-level 190.5,200 -o b.nc") == 0
    assert xr.load_dataset("a.nc").identical(xr.load_dataset("b.nc"))
    assert {"latitude", "longitude", "level_db", "level_p95_db"} < set(table("a.csv"))
    assert table("ranges.csv").threshold_range_p95_m.between(500, 9000).tolist() == [True, True]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (f"tl {PATH} --lat 48.8 --lon 2.3", "the source is on land"),
        (f"ensemble {PATH} --source-depth 400", "below the floor"),
        (f"tl {PATH} --bearing 90 --range 300", "runs ashore at 2"),
        (f"tl {PATH} --freq 1e5", "from 5 to 5000 Hz"),
        (f"tl {PATH} --seabed mud", "give a grain size in φ, a table, or one of clay"),
        (f"tl {PATH} --seabed sand --basement chalk", "leave out the thickness and basement"),
        (f"tl {PATH} -o tl.grid", "save one with -o ramgeo.in"),
        (f"ensemble {PATH} --uncertainty eddy=1", "did you mean 'eddy_c'"),
        (f"pdf {PATH} --model ramgeo.in", "not a Farfield model"),
        (f"tl {SHELF} --freq 100", "give --bearing"),
        (f"tl {SHELF} --bearing 0", "give its frequency"),
        (f"map {SHELF} --freq 63,125 --source-level 200", "2 bands and 1 source levels"),
        ("tl ramgeo.in --lat 3", "is a whole environment"),
        ("tl ramgeo.in --freq 300", "give an accuracy as well"),
        ("tl ramgeo.in -o ramgeo.in", "is one of the inputs"),
        ("tl missing.in", "missing.in: No such file"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(run, tmp_path, capsys, arguments, named):
    assert run(f"{arguments} -o out.csv") == 1
    error = capsys.readouterr().err
    assert named in error
    assert error.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["ramgeo.in"]
