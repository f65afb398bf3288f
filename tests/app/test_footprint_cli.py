import json

import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from stilt_cases import COMMITTED

from farfield import footprint
from farfield.app import cli

GRID = "--grid -101 -99.5 39.5 40.5 0.02"
ONE = f"run stable.arl.gz --receptor 40 -100 10 --time 2020-07-15T21:00 --hours 3 --particles 200 {GRID}"
MANY = f"run stable.arl.gz --receptors towers.csv --hours 3 --particles 200 {GRID}"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "stable.arl.gz").symlink_to(COMMITTED / "stable.arl.gz")
    rows = [f"2020-07-15 {hour}:00,40,-100,{height_m},{1930 + hour},1900" for hour in (19, 21) for height_m in (10, 50)]
    (tmp_path / "towers.csv").write_text("\n".join(["run_time,lati,long,zagl,ch4_ppb,background", *rows]))
    return lambda arguments: cli.run(["footprint", *arguments.split()])


def test_run_writes_stilts_layout(run, capsys):
    assert run(f"{ONE} --trajectories -o foot.nc -o foot.csv -o foot.png") == 0
    assert "0 of 200 particles left the weather's domain" in capsys.readouterr().err
    with netCDF4.Dataset("foot.nc") as ours, netCDF4.Dataset(next((COMMITTED / "stable").glob("*.nc"))) as stilts:
        assert set(stilts.ncattrs()) <= set(ours.ncattrs())
        for name, theirs in stilts.variables.items():
            assert (ours[name].dimensions, ours[name].dtype, ours[name].__dict__) == (
                theirs.dimensions,
                theirs.dtype,
                theirs.__dict__,
            )
        assert ours["time"][:].tolist() == stilts["time"][3:].tolist()
    result = xr.load_dataset("foot.nc")
    assert result.lon.values[[0, -1]] == pytest.approx([-100.99, -99.51])
    assert result.particle_foot.values.sum() / 200 == pytest.approx(result.foot.values.sum(), rel=1e-3)
    assert result.particle_height_m.sel(minute=-180).equals(result.end_height_m.assign_coords(minute=-180))
    assert pd.read_csv("foot.csv", comment="#").foot.values.sum() == pytest.approx(result.foot.values.sum(), rel=1e-5)


def test_weather_says_what_a_file_covers(run, capsys):
    assert run("weather stable.arl.gz") == run("weather generated") == 0
    from_file, generated = capsys.readouterr().out.split("\n  times  ")[1:]
    assert (
        "31, from 2020-07-14T18:00 to 2020-07-16T00:00" in from_file
        and "temperature" in from_file
        and generated.startswith("any")
    )


def test_the_library_takes_a_path_for_weather(run):
    assert run(f"{ONE} -o foot.nc") == 0
    receptor, grid = footprint.Receptor(40, -100, 10, "2020-07-15T21:00"), (-101, -99.5, 39.5, 40.5, 0.02)
    result = footprint.compute_footprint("stable.arl.gz", receptor, grid, hours=3, particles=200)
    assert np.array_equal(result.foot, xr.load_dataset("foot.nc").foot)


def test_from_a_table_of_receptors_to_posterior_fluxes(run, tmp_path, capsys):
    assert run(f"{MANY} -o feet") == run(f"{ONE} -o alone.nc") == 0
    assert xr.load_dataset("feet/202007152100_-100_40_10_foot.nc").equals(xr.load_dataset("alone.nc"))
    axes = {"lat": np.arange(39.05, 41, 0.1), "lon": np.arange(-101.95, -99, 0.1)}
    xr.DataArray(np.full((20, 30), 1e-8), axes, name="ch4", attrs={"units": "mol/m2/s"}).to_netcdf("flux.nc")
    assert run("concentrations feet --flux flux.nc -o model.csv") == 0
    modelled = pd.read_csv("model.csv", comment="#").set_index(["time", "height_m"]).enhancement_ppb
    assert modelled["2020-07-15T21:00:00", 10] == pytest.approx(
        10 * xr.load_dataset("alone.nc").foot.values.sum(), rel=1e-5
    )
    capsys.readouterr()
    assert run("invert towers.csv feet --flux flux.nc --offset-error 1 -o post.nc -o post.csv -o post.png --json") == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary["regions"]["whole map"]["posterior_total"] > summary["regions"]["whole map"]["prior_total"]
    assert summary["reduced_chi_squared"] == xr.load_dataset("post.nc").reduced_chi_squared
    assert pd.read_csv("post.csv", comment="#").observed.tolist() == [1949, 1949, 1951, 1951]
    assert run("invert towers.csv feet --flux flux.nc") == 0
    assert "4 observations in ppb, 0 with an error" in capsys.readouterr().out
    assert (tmp_path / "post.png").stat().st_size > 10_000


def test_a_column_takes_its_kernel_from_a_table(run, tmp_path):
    (tmp_path / "ak.csv").write_text("Pressure (hPa);AK\n1000;0,5\n100;0,5\n")
    (tmp_path / "towers.csv").write_text(
        "time,lat,lon,height,column_top_m,kernel\n2020-07-15T21:00,40,-100,10,2000,ak.csv"
    )
    assert run(f"{MANY} -o feet") == run(f"{ONE} --column-top 2000 -o plain.nc") == 0
    weighted = xr.load_dataset("feet/202007152100_-100_40_X_foot.nc")
    assert weighted.total == pytest.approx(xr.load_dataset("plain.nc").total / 2)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (f"{MANY} --hours 26 -o out", "starts at 2020-07-14T18:00"),
        (f"{MANY} -o out.nc", "give one folder"),
        (f"{MANY} --time 2020-07-15 -o out", "give either --receptor"),
        (f"{ONE} -o out.txt", "suffix"),
        (f"{ONE} --time 01/02/2020 -o out.nc", "order of day and month is ambiguous"),
        (f"{ONE} --receptor -100 40 10 -o out.nc", "latitude is -100"),
        (f"{ONE} nowhere.arl -o out.nc", "no file matches 'nowhere.arl'"),
        ("predict generated --receptors towers.csv --model towers.csv -o out", "not a Farfield model"),
        ("invert towers.csv towers.csv --flux towers.csv -o out.nc", "cannot be read as netCDF"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(run, tmp_path, capsys, arguments, named):
    assert run(arguments) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert named in line
    assert not list(tmp_path.glob("out*"))
