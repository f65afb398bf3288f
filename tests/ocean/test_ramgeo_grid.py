"""On a ramgeo.in's own grid the answers are RAMGEO's."""

import gzip
from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from ocean_cases import CASES, kilometre_averages_db, pekeris_mode_sum_db, reference_line
from scipy.io import FortranFile

from farfield import InputError, ocean
from farfield.app import cli
from farfield.pe.pade import pade_step

AWKWARD = CASES / "awkward"


def assert_same_as_ramgeo(ours_db, theirs_db):
    difference = abs(np.asarray(ours_db) - theirs_db)
    assert np.median(difference) <= 0.02
    assert np.percentile(difference, 99) <= 0.3


@pytest.mark.parametrize(
    "name", ["pekeris", "asa_wedge", "munk", "deep_100hz", "slope_325hz", "shelf_500hz", "deep_basalt_100hz"]
)
def test_line(name):
    result, (range_m, tl_db) = (
        ocean.transmission_loss(ocean.read_ramgeo(CASES / name / "ramgeo.in")),
        reference_line(CASES / name),
    )
    assert result.range_m.values == pytest.approx(range_m)
    assert_same_as_ramgeo(result.tl_db, tl_db)
    assert_same_as_ramgeo(kilometre_averages_db(range_m, result.tl_db), kilometre_averages_db(range_m, tl_db))


@pytest.mark.parametrize("name", ["ram_example", "deep_100hz"])
def test_line_and_field_of_the_reference_data(reference_data, name):
    folder = reference_data / "ocean/cases" / name
    result = ocean.transmission_loss(ocean.read_ramgeo(folder / "ramgeo.in"), field=True)
    theirs = xr.load_dataset(folder / "tl_field.nc")
    assert_same_as_ramgeo(result.tl_db, reference_line(folder)[1])
    ours = result.field_tl_db.sel(depth_m=slice(1e-6, None))  # the reference leaves out the surface
    assert ours.depth_m.values == pytest.approx(theirs.depth.values)
    assert ours.field_range_m.values == pytest.approx(theirs.range.values)
    audible = theirs.tl.values < 150
    assert_same_as_ramgeo(ours.values[audible], theirs.tl.values[audible])


def test_starter_has_ramgeos_coefficients(reference_data):
    table = np.genfromtxt(reference_data / "ocean/cases/pade_coefficients.csv", delimiter=",", names=True, dtype=None)
    rows, x = table[table["operator"] != "step"], np.linspace(-2, 0.5, 30)
    theirs = (
        (1 + np.outer(x, rows["a_real"] + 1j * rows["a_imag"]))
        / (1 + np.outer(x, rows["b_real"] + 1j * rows["b_imag"]))
    ).prod(axis=1)
    assert 1 + pade_step(2 * np.pi, 8, power=-0.25, smoothings=2).terms(x).sum(axis=1) == pytest.approx(
        theirs, abs=1e-4
    )


def test_every_number_of_terms_and_constraints(tmp_path):
    with gzip.open(AWKWARD / "tl_lines.csv.gz", "rt") as file:
        headings = file.readline().strip().split(",")
    for np_ns_rs, tl_db in zip(headings[1:], reference_line(AWKWARD, "tl_lines")[1:], strict=True):
        (tmp_path / "ramgeo.in").write_text((AWKWARD / "ramgeo.in").read_text().replace("8 1 0.0", np_ns_rs))
        ours = ocean.transmission_loss(ocean.read_ramgeo(tmp_path / "ramgeo.in"))
        assert abs(ours.tl_db - tl_db).max() < 0.02, np_ns_rs


def test_pekeris_waveguide_matches_its_mode_sum():
    """The staircase acts half a cell below the last node in the water."""
    result = ocean.transmission_loss(ocean.read_ramgeo(CASES / "pekeris/ramgeo.in")).sel(range_m=slice(2000, None))
    assert np.median(abs(result.tl_db - pekeris_mode_sum_db(result.range_m.values, 100.0625))) < 0.08


def test_tl_line_and_tl_grid_are_ramgeos(tmp_path):
    assert (
        cli.run(["ocean", "tl", str(AWKWARD / "ramgeo.in"), *(f"-o{tmp_path}/tl.{s}" for s in ("line", "grid"))]) == 0
    )
    assert np.loadtxt(tmp_path / "tl.line") == pytest.approx(np.loadtxt(AWKWARD / "tl.line"), abs=0.02)
    assert (tmp_path / "tl.grid").stat().st_size == (AWKWARD / "tl.grid").stat().st_size
    with FortranFile(tmp_path / "tl.grid") as ours, FortranFile(AWKWARD / "tl.grid") as theirs:
        assert ours.read_ints() == theirs.read_ints()
        assert_same_as_ramgeo(*(np.array([file.read_reals(np.float32) for _ in range(15)]) for file in (ours, theirs)))


def test_there_are_no_array_limits():
    """25,000 nodes, and 2000 points of the floor that lie closer than a step."""
    deck = ocean.read_ramgeo(AWKWARD / "ramgeo.in")
    dense_m = np.linspace(0, 3000, 2001)[:-1]
    fine = replace(deck, dz_m=0.02)
    dense = replace(fine, floor=np.stack([dense_m, np.interp(dense_m, *deck.floor)]))
    assert_same_as_ramgeo(ocean.transmission_loss(dense).tl_db, ocean.transmission_loss(fine).tl_db.values)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"source_depth_m": 130}, "source, 130 m deep, is below the floor"),
        ({"receiver_depth_m": 600}, "zr is 600 m, outside the grid"),
        ({"dz_m": 1e-5}, "5e\\+07 nodes in depth, over the limit"),
        ({"dr_m": 1e-5}, "range steps, over the limit"),
        ({"dz_m": 0.01, "dr_m": 0.1, "range_stride": 1, "depth_stride": 1}, "raise ndr or ndz"),
        ({"dz_m": 200}, "lower dz"),
    ],
)
def test_impossible_grids_are_refused(change, named):
    with pytest.raises(InputError, match=named):
        ocean.transmission_loss(replace(ocean.read_ramgeo(AWKWARD / "ramgeo.in"), **change), field=True)
