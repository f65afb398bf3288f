from datetime import datetime

import numpy as np
import pytest
import xarray as xr

from farfield import InputError
from farfield.files.atomic import atomic_path
from farfield.files.tables import read_table
from farfield.files.tiles import read_mostly_zero, write_mostly_zero
from farfield.files.times import parse_time

COLUMNS = {"name": (), "latitude": ("lat",)}


def table(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    return [(row.text("name"), row.number("latitude", -90, 90)) for row in read_table(tmp_path / "t.csv", COLUMNS)]


@pytest.mark.parametrize(
    "text",
    [
        "name,latitude\nTromsø,69.5\nB,-1\n",
        "\ufeffMy sites;;\r\n\r\nLAT (°N);Name;note\r\n69,5;Tromsø;x\r\n;;\r\n-1;B;\r\n",
        '# a remark\n"Name"\t"Lat"\n"Tromsø"\t"69.5"\n# another\nB\t−1',
        "  name   lat\n  Tromsø  69.5\n  B      -1\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    assert table(tmp_path, text) == [("Tromsø", 69.5), ("B", -1)]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("name,height\nA,3\n", "no header line"),
        ("name,lat\n", "no rows"),
        ("name,lat\nA,north\n", "line 2: latitude is 'north'"),
        ("name,lat\nA,nan\n", "line 2: latitude"),
        ("name,lat\nA,69,5\n", "more values than columns"),
        ("name,lat,latitude\nA,1,2\n", "two columns"),
    ],
)
def test_bad_tables(tmp_path, text, named):
    with pytest.raises(InputError, match=named):
        table(tmp_path, text)


@pytest.mark.parametrize(
    "text", ["2021-01-15", "20210115", "15 Jan 2021", "15.01.2021", "1/15/2021", "2021-01-15T02:00+02:00"]
)
def test_date_spellings(text):
    assert parse_time(text) == datetime(2021, 1, 15)


@pytest.mark.parametrize(
    "text", ["01/02/2021", "January 2021", "15 Jan", "soon", "2021-02-30", "15/01/21", "2021-01-15 10:00 EST"]
)
def test_doubtful_dates_are_refused(text):
    with pytest.raises(InputError, match="write it as"):
        parse_time(text)


@pytest.mark.parametrize(
    ("others", "month"),
    [(["13.02.2010"], 2), (["2/13/2010 10:00"], 12), (["11.02.2010"], 0), (["13.2.2010", "2.13.2010"], 0)],
)
def test_other_rows_settle_the_order_of_day_and_month_if_they_agree(tmp_path, others, month):
    (tmp_path / "t.csv").write_text("\n".join(["date", "12.02.2010", *others]))
    row = read_table(tmp_path / "t.csv", {"date": ()})[0]
    if month:
        assert row.time("date") == datetime(2010, month, 14 - month)
    else:
        with pytest.raises(InputError, match="order of day and month"):
            row.time("date")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    target = tmp_path / "result.csv"
    target.write_text("old")

    def fail():
        with atomic_path(target) as partial:
            partial.write_text("half")
            raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        fail()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_mostly_zero_variable_is_read_back_by_netcdf_and_by_tiles(tmp_path):
    values = np.zeros((3, 300, 270), np.float32)
    values[1, 100:140, 250:], values[2, -1, -1], values[2, :256, :256] = 1.5, 2, 3
    write_mostly_zero(
        tmp_path / "a.nc",
        xr.DataArray(values, {"t": range(3), "y": range(300), "x": range(270)}).to_dataset(name="a"),
        "a",
        fill_value=-1,
    )
    assert np.array_equal(xr.load_dataset(tmp_path / "a.nc").a, values)
    assert np.array_equal(read_mostly_zero(tmp_path / "a.nc", "a"), values)
