"""Each table that the product reads, saved in each of the ways that people save tables."""

import csv
import io
import re

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from farfield import InputError, casts, footprint, locate
from farfield.factory import sites
from farfield.files.outputs import write_table
from farfield.footprint.observations import read_observations
from farfield.footprint.regions import region_areas_m2
from farfield.footprint.regridding import Edges
from farfield.footprint.stored import Stored
from farfield.infrasound.maps import stations
from farfield.locate import positions
from farfield.ocean import user_tables

EDGES = Edges(np.arange(39.0, 43), np.arange(-102.0, -97))
FOOTPRINT = Stored(None, "a", 1594846800.0, 40.5, -100.25, 10.5, EDGES, np.zeros(1))
RECEPTOR = "time,latitude,longitude,height_m", "2020-07-15T21:00,40.5,-100.25,10.5"


def observed(path):
    found = read_observations(path, [FOOTPRINT], None, None, True)
    return found.unit, found.concentration, found.background


def cast(path):
    found = casts.read_cast(path)
    return found.depth_m, found.values, found.latitude, found.time


def sensors(path):
    return [(row.text("station"), row.number("latitude"), row.number("elevation_m")) for row in positions._table(path)]


TABLES = {
    "receptors": (footprint.read_receptors, *RECEPTOR),
    "observations": (observed, f"{RECEPTOR[0]},co2_ppm,background", f"{RECEPTOR[1]},412.25,410.5"),
    "kernel": (footprint.read_averaging_kernel, "pressure_hpa,averaging_kernel", "1000.5,0.9", "500,1.1"),
    "regions": (lambda path: region_areas_m2(path, EDGES), "name,west,east,south,north", "A,-100.5,-99.5,40.25,41"),
    "stations": (stations.read_stations, "code,latitude,longitude", "I26DE,48.85,13.71", "I48TN,35.8,-9.3"),
    "noise": (stations._read_curves, "frequency_hz,psd_db", "0.1,-20.5", "1.6,-50.25"),
    "places": (sites._read_places, "name,latitude,longitude,date", "A,48.85,13.71,2020-07-15T21:00"),
    "sensors": (sensors, "station,latitude,longitude,elevation_m", "BRP1,39.47,-110.74,1500.5"),
    "bearings": (locate.read_detections, "time,latitude,longitude,back_azimuth_deg", RECEPTOR[1]),
    "cast": (
        cast,
        "depth_m,temperature_c,lat,lon,time",
        *(f"{z}.5,2{z}.25,36.8,-40.5,2020-07-15T21:00" for z in range(4)),
    ),
    "floor": (user_tables.read_floor, "range_km,depth_m", "0,80.5", "10.25,120"),
    "speeds": (user_tables.read_profiles, "depth_m,sound_speed_m_s", "0,1510.5", "40.5,1495"),
    "layers": (user_tables.read_layers, "depth_m,sound_speed_m_s,density,attenuation", "0,1600.5,1.7,0.5"),
    "spectrum": (user_tables.read_spectrum, "frequency_hz,source_level_db", "31.5,200.5", "63,205"),
}
SAVED = {
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "quoted decimal commas": lambda text: re.sub(r"[^,\n]+", lambda cell: f'"{cell[0].replace(".", ",")}"', text),
    "tabs": lambda text: text.replace(",", "\t"),
    "aligned columns": lambda text: text.replace(",", "   "),
    "a byte-order mark and Windows line ends": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "upper case": str.upper,
    "a title and blank rows": lambda text: "Survey of 2020, checked\n\n" + text.replace("\n", "\n,,\n\n"),
    "a row index": lambda text: "".join(f"{i or ''},{line}\n" for i, line in enumerate(text.splitlines())),
    "a date in words": lambda text: text.replace("2020-07-15T21:00", "15 Jul 2020 9:00 PM"),
    "a date with dots": lambda text: text.replace("2020-07-15T21:00", "15.07.2020 21:00:00"),
    "a date with an offset": lambda text: text.replace("2020-07-15T21:00", "2020/07/15 23:00+02:00"),
}


def clean_text(table):
    return "".join(f"{line}\n" for line in TABLES[table][1:])


def read(table, folder, text):
    (folder / "my table.csv").write_bytes(text.encode())
    return repr(TABLES[table][0](folder / "my table.csv"))


@pytest.mark.parametrize("table", TABLES)
def test_every_way_of_saving_gives_the_clean_files_result(tmp_path, table):
    clean = read(table, tmp_path, clean_text(table))
    assert [way for way, save in SAVED.items() if read(table, tmp_path, save(clean_text(table))) != clean] == []
    last_number = r"(?<=\n3)\.5" if table == "cast" else r"\.\d+(?=[^.]*$)"  # a cast's place is its first row's
    assert read(table, tmp_path, re.sub(last_number, ".75", clean_text(table))) != clean


@pytest.mark.parametrize("table", [name for name in TABLES if "2020" in clean_text(name) and name != "cast"])
def test_a_date_whose_day_and_month_could_be_swapped_is_named(tmp_path, table):
    with pytest.raises(InputError, match=r"my table\.csv, line 2.*ambiguous"):
        read(table, tmp_path, clean_text(table).replace("2020-07-15T", "07/08/2020 "))


@pytest.mark.parametrize("table", TABLES)
@given(at=st.integers(0, 120), length=st.integers(0, 200), insert=st.text('0159.,;-eE \n"\t:xinf', max_size=5))
def test_a_damaged_table_is_read_or_refused_in_one_line(tmp_path_factory, table, at, length, insert):
    text = clean_text(table)
    try:
        read(table, tmp_path_factory.getbasetemp(), text[:at] + insert + text[at + length**2 // 400 :])
    except InputError as error:
        assert "my table.csv" in str(error) and "\n" not in str(error)


def test_a_file_that_is_one_huge_line_is_refused(tmp_path):
    with pytest.raises(InputError, match="a row a line"):
        read("floor", tmp_path, "9" * 200_000)


def test_names_stay_one_cell_of_text_in_csv():
    names, stream = ["=1+1", "a,b", 'say "x"', "x;@SUM(A1)", "# two\nlines", "plain"], io.StringIO()
    write_table(stream, xr.Dataset({"name": ("row", names), "value": ("row", [-1.0] * 6)}), ["name", "value"], [])
    _, *rows = csv.reader(line for line in stream.getvalue().splitlines() if not line.startswith("#"))
    assert rows == [[each, "-1"] for each in ("'=1+1", "a,b", 'say "x"', "x;'@SUM(A1)", "# two lines", "plain")]
