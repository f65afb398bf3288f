"""Weather files as other tools rewrite them, and as downloads damage them."""

from datetime import timedelta

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from weather_files import START, Air, conic_nodes, degree_nodes, era5_datasets, write_arl

from farfield import InputError, footprint

RECEPTOR = footprint.Receptor(40, -100, 10, START + timedelta(hours=1))
FILES = era5_datasets(Air(hill_m=100), degree_nodes(), range(2))


def total(paths):
    weather = footprint.read_weather(paths)
    result = footprint.compute_footprint(weather, RECEPTOR, (-101, -99, 39, 41, 0.05), hours=1, particles=50)
    assert np.isfinite(result.foot).all() and (result.foot >= 0).all()
    return np.array([result.total, result.end_latitude.mean() - 40, result.end_longitude.mean() + 100])


def rewritten(folder, change):
    for number, dataset in enumerate(FILES):
        change(dataset.copy(deep=True)).to_netcdf(folder / f"{number}.nc")
    return total(folder / "*.nc")


def packed(dataset):
    for each in dataset.values():
        low, high = float(each.min()), float(each.max())
        scale = (high - low) / 60_000 or 1
        each.encoding = {"dtype": "i2", "scale_factor": scale, "add_offset": (high + low) / 2, "_FillValue": -32767}
    return dataset


def with_units(**units):
    return lambda dataset: dataset.assign(
        {n: dataset[n].assign_attrs(units=u) for n, u in units.items() if n in dataset}
    )


def on_calendar(calendar, start="2021-06-01"):
    times = xr.date_range(start, periods=2, freq="h", calendar=calendar, use_cftime=True)
    return lambda dataset: dataset.assign_coords(valid_time=times)


@pytest.mark.parametrize(
    "change",
    [
        lambda dataset: dataset.sortby("latitude"),
        lambda dataset: dataset.assign_coords(longitude=dataset.longitude % 360),
        lambda dataset: dataset.transpose(..., "longitude", "latitude"),
        lambda dataset: dataset.rename({name: name.upper() for name in (*dataset, "latitude", "longitude")}),
        packed,
        with_units(u="meters per second", v="m s⁻¹", t="Kelvin", sp="pascal", z="m^2/s^2", ishf="W/m2", w="Pa s**-1"),
        on_calendar("noleap"),
        on_calendar("360_day"),
    ],
)
def test_a_rewritten_file_gives_the_same_footprint(tmp_path, change):
    assert rewritten(tmp_path, change) == pytest.approx(rewritten(tmp_path, lambda dataset: dataset), rel=0.03)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (with_units(sp="hPa"), "sp is in 'hPa'; give it in Pa"),
        (with_units(t="degC"), "t is in 'degC'; give it in K"),
        (with_units(z="m"), "z is in 'm'; give it in m2/s2"),
        (with_units(u="knots"), "u is in 'knots'"),
        (with_units(w="m/s"), "w is in 'm/s'; give it in Pa/s"),
        (lambda dataset: dataset.assign({n: dataset[n] / 100 for n in {"sp"} & {*dataset}}), "surface pressure is 9"),
        (on_calendar("360_day", "2021-02-30"), "30 February"),
        (lambda dataset: dataset.where(abs(dataset.latitude - 40) > 0.1), "missing values at receptor"),
    ],
)
def test_what_cannot_be_taken_is_named(tmp_path, change, named):
    with pytest.raises(InputError, match=named):
        rewritten(tmp_path, change)


@pytest.fixture(scope="module")
def arl_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arl")
    write_arl(folder / "degrees", Air(), degree_nodes(39, -101, 0.1, 20, 20), range(2))
    write_arl(folder / "conic", Air(), conic_nodes(rows=20, columns=20), range(2), "sigma")
    return folder


@settings(max_examples=400)
@given(
    name=st.sampled_from(["degrees", "conic"]),
    record=st.integers(0, 3) | st.just(0) | st.integers(0, 200),
    at=st.integers(0, 49) | st.integers(0, 449),
    patch=st.none() | st.text("0129-.E ", min_size=1, max_size=3).map(str.encode) | st.binary(min_size=1, max_size=2),
)
def test_a_cut_or_altered_arl_file_gives_a_footprint_or_a_message(arl_files, name, record, at, patch):
    data, at = (arl_files / name).read_bytes(), 450 * record + at
    (arl_files / "damaged").write_bytes(data[:at] + (patch + data[at + len(patch) :] if patch else b""))
    try:
        total(arl_files / "damaged")
    except InputError as error:
        assert "damaged" in str(error) and "\n" not in str(error)


def test_one_wrong_byte_of_data_fails_its_checksum(arl_files):
    data = bytearray((arl_files / "degrees").read_bytes())
    data[data.index(b" 299UWND") + 40 + 205] ^= 1
    (arl_files / "flipped").write_bytes(data)
    with pytest.raises(InputError, match=r"flipped: UWND at .* fails its checksum"):
        total(arl_files / "flipped")


def test_an_arl_file_whose_writer_kept_no_checksums_is_read(arl_files):
    write_arl(arl_files / "unchecked", Air(), degree_nodes(39, -101, 0.1, 20, 20), range(2), checksums=False)
    assert (total(arl_files / "unchecked") == total(arl_files / "degrees")).all()


def test_one_receptor_in_place_of_a_list_is_named():
    with pytest.raises(InputError, match="give a list"):
        footprint.compute_footprints("generated", RECEPTOR, (-101, -99, 39, 41, 0.05))
