import csv
from datetime import datetime

import numpy as np
import pytest
import xarray as xr
from cast_samples import edf_text, sargasso_c, write_xbt
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from farfield import InputError, casts
from farfield.casts.readers.fields import angle_deg


def test_every_sample_file_reads_as_expected(reference_data):
    with (reference_data / "casts/expected.csv").open() as file:
        expected = {(row["file"], int(row["cast"])): row for row in csv.DictReader(file)}
    names = {name for name, _ in expected}
    found = {(name, c.index or 0): c for name in names for c in casts.read_casts(reference_data / "casts" / name)}
    assert (len(names), found.keys()) == (43, expected.keys())
    for key, row in expected.items():
        cast, kind = found[key], "temperature" if row["first_temperature"] else "speed"
        values = cast.values[cast.measured] * (1.00024 if "IPTS-68" in row["note"] else 1)
        columns = "latitude", "longitude", "samples", "greatest_depth", f"first_{kind}", f"last_{kind}"
        read = cast.latitude, cast.longitude, len(values), np.nanmax(cast.vertical), values[0], values[-1]
        assert read == pytest.approx([float(row[name]) if row[name] else None for name in columns], abs=1e-3), key
        assert (f"{cast.time:%Y-%m-%dT%H:%M:%SZ}", cast.in_dbar) == (row["time_utc"], row["vertical"] != "depth_m"), key


def test_salinity_from_conductivity_is_the_instruments_own(reference_data, tmp_path):
    for name, column in (("cnv/sta0860.cnv", b"sal00"), ("castaway/castaway_data.csv", b"Salinity")):
        path = reference_data / "casts" / name
        (tmp_path / "cast").write_bytes(path.read_bytes().replace(column, b"other"))
        own, derived = (casts.read_cast(each).values["salinity"] for each in (path, tmp_path / "cast"))
        assert 0 < abs(own - derived).max() < 0.005


def test_an_argo_file_means_its_primary_profile(reference_data):
    assert casts.read_cast(reference_data / "casts/argo/D4902337_219.nc").index == 0
    assert casts.read_cast(reference_data / "casts/argo/2902696_prof.nc", 50).time.month == 5
    with pytest.raises(InputError, match="holds 51 casts"):
        casts.read_cast(reference_data / "casts/argo/2902696_prof.nc")


def test_an_edf_in_english_units(tmp_path):
    depth_m = np.arange(0, 400, 2.0)
    text = edf_text(depth_m / 0.3048, 1.8 * sargasso_c(depth_m) + 32, units=("ft", "F"))
    (tmp_path / "a.edf").write_text(text, "latin-1")
    cast = casts.read_cast(tmp_path / "a.edf")
    assert cast.depth_m == pytest.approx(depth_m, abs=0.02)
    assert cast.values["temperature_c"] == pytest.approx(sargasso_c(depth_m), abs=0.01)
    assert (cast.time, cast.latitude, cast.longitude) == (datetime(2023, 1, 2, 12), pytest.approx(36.807), -48.46)


@pytest.mark.parametrize(
    "text",
    [
        "# latitude: -36.5\n# longitude: 12.25\n# time: 2023-01-15T06:00Z\ndepth_m,temperature_c\n5,12.5\n10,11.25\n",
        "\ufeffDepth profile 7\r\nLat;36°30'S\r\nLon;12,25\r\n"
        "Date;15.01.2023 06:00\r\n\r\nDEPTH (m);Temp (°C)\r\n5;12,5\r\n;\r\n10;11,25",
        "Date\tTime\tLat\tLon\tz\tTemperature\n" + "15 Jan 2023\t06:00\t-36.5\t12.25\t{}\t{}\n" * 2,
    ],
)
def test_a_table_as_people_save_it(tmp_path, text):
    (tmp_path / "cast.txt").write_text(text.format(-5, 12.5, -10, 11.25), "utf-8", newline="")
    cast = casts.read_cast(tmp_path / "cast.txt")
    assert (cast.latitude, cast.longitude, cast.time) == (-36.5, 12.25, datetime(2023, 1, 15, 6))
    assert [*cast.depth_m, *cast.values["temperature_c"]] == [5, 10, 12.5, 11.25]


def test_several_casts_in_a_table_or_in_netcdf(tmp_path):
    (tmp_path / "a.csv").write_text("station,lat,lon,pressure,temp\nA,1,2,5,20\nA,1,2,1000,4\nB,3,4,5,18\n")
    first, second = casts.read_casts(tmp_path / "a.csv")
    assert (first.depth_m[-1], second.latitude) == (pytest.approx(992.1, abs=0.1), 3)
    variables = {
        "temperature": (("cast", "depth"), [[20, 4], [18, np.nan]], {"units": "degC"}),
        "lat": ("cast", [1, 3]),
    }
    xr.Dataset(variables | {"lon": 2}, {"depth": ("depth", [5, 990], {"units": "m"})}).to_netcdf(tmp_path / "a.nc")
    assert [(len(c.depth_m), c.latitude) for c in casts.read_casts(tmp_path / "a.nc")] == [(2, 1), (1, 3)]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("depth (ft),temperature\n1,2\n", "convert it to m"),
        ("depth,temperature (°F)\n1,50\n", "convert it to °C"),
        ("depth,oxygen\n1,2\n", "temperature_c or sound_speed_m_s"),
        ("depth,temp\n1,warm\n", "line 2: temperature_c is 'warm'"),
        ("// MK21 EXPORT DATA FILE\nLatitude: 1\n", "ends within its header"),
        (edf_text([1, 2, 3], [5, 6, 7]).replace("6.00", "six"), "line 11: is not a row of numbers"),
    ],
)
def test_bad_files_are_named_with_their_cause(tmp_path, text, named):
    (tmp_path / "cast").write_text(text, "utf-8")
    with pytest.raises(InputError, match=f"cast.*{named}"):
        casts.read_cast(tmp_path / "cast")


def test_an_ambiguous_date_is_named_and_can_be_replaced(tmp_path):
    (tmp_path / "cast").write_text("date,lat,lon,depth,temp\n03/04/2023,30,-40,1,2\n")
    with pytest.raises(InputError, match="ambiguous; give --date"):
        casts.read_cast(tmp_path / "cast").place()
    assert casts.read_cast(tmp_path / "cast").placed(time="2023-04-03").place() == (30, -40, datetime(2023, 4, 3))


def test_no_fix_is_no_position(tmp_path):
    cast = casts.read_cast(write_xbt(tmp_path / "a.edf", position=("00 0.0N", "000 0.0E")))
    assert (cast.latitude, cast.longitude) == (None, None)
    assert [*map(angle_deg, ("-0:30:00", "S 0 30", "0°30.0' s", "0 75 S", "none"))] == [-0.5, -0.5, -0.5, None, None]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(number=st.integers(0, 6), share=st.floats(0, 1), patch=st.none() | st.binary(min_size=1, max_size=4))
def test_a_cut_or_altered_file_gives_a_cast_or_a_message(reference_data, tmp_path, number, share, patch):
    names = "edf/XBT.EDF edf/C3_00005.edf cnv/sta0860.cnv wod/classic.dat svp/_ssp1_051017.asvp svp/_test.svp"
    data = (reference_data / "casts" / [*names.split(), "castaway/castaway_data.csv"][number]).read_bytes()[:30_000]
    at = int(share**2 * len(data))
    (tmp_path / "cast").write_bytes(data[:at] + (patch + data[at + len(patch) :] if patch else b""))
    try:
        cast = casts.clean(casts.read_casts(tmp_path / "cast")[0])
    except InputError as error:
        message = str(error)
    else:
        message = cast.name
        assert (np.diff(cast.depth_m) > 0).all() and np.isfinite(cast.values[cast.measured]).all()
    assert message.startswith(str(tmp_path))
