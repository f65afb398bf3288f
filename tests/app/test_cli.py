import numpy as np
import pandas as pd
import pytest
import xarray as xr
from samples import write_profile

from farfield import infrasound
from farfield.app import cli
from farfield.app.arguments import number_list


@pytest.fixture
def tl(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_profile(tmp_path / "air.csv")

    def run(options, atmosphere="air.csv"):
        defaults = {"--azimuth": "90", "--freq": "0.2", "--range": "450"}
        missing = [word for option, value in defaults.items() if option not in options for word in (option, value)]
        return cli.run(["infrasound", "tl", atmosphere, *missing, *options.split()])

    return run


def test_every_form_of_output_holds_the_librarys_result(tl, tmp_path):
    assert tl("--azimuth 90 --azimuth 270 --freq 0.1:0.3:0.1 -o a.csv -o a.nc -o a.png") == 0
    expected = infrasound.transmission_loss(infrasound.read_atmosphere("air.csv"), [90, 270], [0.1, 0.2, 0.3], 450.0)
    xr.testing.assert_identical(xr.load_dataset("a.nc"), expected)
    table = pd.read_csv("a.csv", comment="#")
    assert list(table.columns[:2]) == ["range_km", "tl_db"]
    gridded = table.set_index(["azimuth_deg", "frequency_hz", "range_km"]).tl_db.to_xarray()
    assert gridded.values == pytest.approx(expected.tl_db.values, abs=1e-3)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("options", "rows", "column"),
    [
        ("--field --range 100", 100 * 201, "field_tl_db"),
        ("--members 3", 450, "tl_high_db"),
        ("--azimuth 0:360:45", 3600, "azimuth_deg"),
    ],
)
def test_field_ensemble_and_map(tl, options, rows, column):
    assert tl(f"{options} -o a.csv -o a.png") == 0
    assert np.isfinite(pd.read_csv("a.csv", comment="#")[column]).sum() == rows


def test_climatology_says_that_it_is_synthetic(tl, capsys):
    assert tl("--lat -20.5 --lon 184.6 --date 2022-01-15T04:15", "climatology") == 0
    output = capsys.readouterr().out
    assert "20.5S 175.4W" in output
    assert "weather is synthetic" in output


@pytest.mark.parametrize(
    ("options", "atmosphere", "named"),
    [
        ("-o a.csv", "gone.met", "gone.met: No such file"),
        ("-o a.csv", "climatology", "--lat"),
        ("-o a.csv --lat 3", "air.csv", "only to climatology"),
        ("-o a.csv --freq 400", "air.csv", "frequency"),
        ("-o a.csv --freq high", "air.csv", "--freq"),
        ("-o a.csv --azimuth 0:360:1e-9", "air.csv", "more than"),
        ("-o a.csv --azimuth 350:10:5", "air.csv", "across north"),
        ("-o a.csv --wave-strength 1", "air.csv", "set members"),
        ("-o a.csv --range far", "air.csv", "--range"),
        ("-o a.csv -o a.txt", "air.csv", "suffix"),
        ("-o air.csv", "air.csv", "one of the inputs"),
        ("-o a.png --field --azimuth 0:360:10", "air.csv", "panels"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(tl, tmp_path, capsys, options, atmosphere, named):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert tl(options, atmosphere) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert named in line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_file_name_stays_text_in_a_table(tl, tmp_path):
    write_profile(tmp_path / "a,=1+1\n2.met")
    assert tl("-o a.csv", "a,=1+1\n2.met") == 0
    assert "# atmosphere: a,'=1+1 2.met\n" in (tmp_path / "a.csv").read_text()


def test_number_lists():
    assert number_list("0.1:0.4:0.1,1.6", "--freq") == [0.1, 0.2, 0.3, 0.4, 1.6]
    assert number_list("90:0:-40", "--azimuth") == [90, 50, 10]
