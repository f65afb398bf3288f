"""Environments from the embedded grids, from the providers' layouts and from tables."""

import json
from datetime import datetime

import gsw
import netCDF4
import numpy as np
import pytest
import xarray as xr
from ocean_cases import CASES, averaged_error_db, uniform_sea, write_table

from farfield import InputError, ocean
from farfield.earth import windows
from farfield.earth.geodesics import follow_geodesic
from farfield.earth.grids import along_levels
from farfield.earth.ocean_climatology import climatology
from farfield.earth.relief import open_relief
from farfield.ocean.ramgeo_grid import ramgeo_section

SARGASSO = 33, -72, 110, "2020-02-15", 20
LEVELS_M = np.array([0.0, 50, 200, 1000, 1500, 5500])


def write_grids(path, axes, **variables):
    """Each variable is (values that broadcast over the axes, attributes). Each axis is (values, units)."""
    shape = [len(values) for values, _ in axes.values()]
    data = {name: (tuple(axes), np.broadcast_to(values, shape), about) for name, (values, about) in variables.items()}
    xr.Dataset(data, {name: (name, values, {"units": units}) for name, (values, units) in axes.items()}).to_netcdf(path)
    return path


def region(lat="lat", lon="lon", west=-74):
    return {lat: (np.arange(31, 35.0), "degrees_north"), lon: (np.arange(west, west + 5.0), "degrees_east")}


def temperature_at(environment, depth_m):
    return np.interp(depth_m, environment.section.depth_m, environment.temperature_c[0])


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("deep_100hz", (33, -72, 110, "2020-02-15", 100)),
        ("slope_325hz", (40, -70.8, 175, "2020-08-15", 60)),
        ("shelf_500hz", (48.6, 352, 30, "15 July 2020", 50)),
    ],
)
def test_embedded_ocean_agrees_with_cases_built_from_other_grids(name, path):
    ours, theirs = ocean.build_environment(*path).section, ramgeo_section(ocean.read_ramgeo(CASES / name / "ramgeo.in"))
    assert np.median(abs(ours.floor_at(theirs.floor_range_m) / theirs.floor_depth_m - 1)) < 0.08
    wet = theirs.depth_m <= theirs.floor_at(0)
    difference = along_levels(ours.depth_m, ours.speed_m_s[0], theirs.depth_m[wet]) - theirs.speed_m_s[0, wet]
    assert np.sqrt(np.mean(difference**2)) < 1.2


def test_embedded_grids_keep_their_sources_values(reference_data):
    track = follow_geodesic(-30.5, -179.5, 0, np.zeros(1))
    levitus = (
        xr.load_dataset(reference_data / "ocean/global/levitus_annual_1deg.nc")
        .sel(lat=-30.5, lon=-179.5)
        .dropna("depth")
    )
    water = climatology(track, datetime(2020, 1, 15), levitus.depth.values)
    assert water.salinity[0] == pytest.approx(levitus.salinity.values, abs=0.01)
    assert water.temperature_c[0] + water.seasonal_change_c[:12, 0].mean(axis=0) == pytest.approx(
        levitus.temperature.values, abs=0.06
    )
    track = follow_geodesic(-30, 170, 80, np.arange(0, 3000, 7.0))
    with open_relief(None) as ours, open_relief(reference_data / "ocean/global/etopo5_5min.nc") as theirs:
        assert ours.depth_m(track) == pytest.approx(theirs.depth_m(track), abs=16)


@pytest.mark.parametrize(
    "longitudes",
    [
        np.arange(-179.5, 180),
        np.arange(0.0, 360),
        np.arange(-180.0, 181),
        np.arange(170.0, 190),
        np.r_[170.0:180, -180:-170],
        np.r_[-180:-170, 170.0:180],
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_relief_is_read_across_the_date_line_in_any_layout(tmp_path, longitudes, order):
    def depth_m(latitude, longitude):
        return 3000 + 20 * latitude + 1000 * np.sin(np.radians(longitude))

    latitudes = np.array([-5, -1, 0, 0.5, 3, 9.0])[::order]
    axes = {"lon": (longitudes[::order], "degrees_east"), "lat": (latitudes, "degrees_north")}
    path = write_grids(tmp_path / "gebco.nc", axes, elevation=(-depth_m(latitudes, longitudes[::order, None]), {}))
    section = ocean.build_environment(-1, 178.5, 60, "2020-01-01", 400, relief=path).section
    track = follow_geodesic(-1, 178.5, 60, section.floor_range_m / 1000)
    assert section.floor_depth_m == pytest.approx(depth_m(track.latitude, track.longitude), abs=0.05)


def test_only_windows_of_a_grid_the_size_of_gebco_are_read(tmp_path, monkeypatch):
    with netCDF4.Dataset(tmp_path / "gebco.nc", "w") as file:
        for name, size, units in (("lat", 43200, "degrees_north"), ("lon", 86400, "degrees_east")):
            file.createDimension(name, size)
            file.createVariable(name, float, name).units = units
            file[name][:] = (np.arange(size) + 0.5 - size / 2) / 240
        file.createVariable("elevation", "i2", ("lat", "lon"), chunksizes=(500, 500), zlib=True)[
            29400:32000, 25800:28500
        ] = -4321
    sizes, read = [], windows.Gridded._window
    monkeypatch.setattr(windows.Gridded, "_window", lambda *given: (lambda w: sizes.append(w.size) or w)(read(*given)))
    section = ocean.build_environment(33, -72, 45, "2020-02-15", 1100, relief=tmp_path / "gebco.nc").section
    assert section.floor_depth_m == pytest.approx(4321)
    assert max(sizes) <= 2_000_000


def test_woa_month_is_spliced_onto_its_annual_mean(tmp_path):
    def woa(period, levels_m, value):
        axes = {"time": ([372.5], "months since 1955-01-01"), "depth": (levels_m, "meters")} | region()
        return write_grids(tmp_path / f"woa23_decav_t{period}_01.nc", axes, t_an=(value, {"units": "degrees_celsius"}))

    files = [woa("08", LEVELS_M[:-1], 20.0), woa("02", LEVELS_M[:-1], 9.0), woa("00", LEVELS_M, 7.0)]
    environment = ocean.build_environment(*SARGASSO, water=files)
    assert temperature_at(environment, [0, 1400, 5200]) == pytest.approx([9, 9, 7], abs=0.01)
    assert "salinity" in environment.sources["water"]
    with pytest.raises(InputError, match=r"t08_01\.nc: its nearest temperature is 18\d days from 2020-02-15"):
        ocean.build_environment(*SARGASSO, water=files[0])


def test_copernicus_potential_temperature_is_converted_at_the_nearest_time(tmp_path):
    hours = (np.array(["2020-02-01", "2020-02-14", "2020-03-01"], "M8[h]") - np.datetime64("1950-01-01", "h")).astype(
        int
    )
    axes = {"time": (hours, "hours since 1950-01-01"), "depth": (LEVELS_M + 0.494, "m")} | region(
        "latitude", "longitude", 286
    )
    thetao = np.array([9.0, 2, 15])[:, None, None, None]
    path = write_grids(
        tmp_path / "cmems.nc", axes, thetao=(thetao, {"units": "degrees_C"}), so=(34.0, {"units": "1e-3"})
    )
    environment = ocean.build_environment(*SARGASSO, water=path)
    in_situ_c, pressure = temperature_at(environment, 5000), gsw.p_from_z(-5000, 33)
    assert in_situ_c > 2.4
    assert gsw.pt0_from_t(gsw.SR_from_SP(34), in_situ_c, pressure) == pytest.approx(2, abs=0.002)
    assert environment.salinity[:, :50] == pytest.approx(34)


def test_real_hycom_and_globsed_files(reference_data):
    folder = reference_data / "ocean/global"
    files = {"water": folder / "hycom_sample_florida.nc", "relief": folder / "etopo1_6min.nc"}
    environment = ocean.build_environment(
        26.4, -79.6, 0, "2019-10-18", 0.1, sediment_thickness=folder / "globsed_5min.nc", **files
    )
    column = xr.load_dataset(files["water"]).water_temp[0].sel(lat=26.4, lon=280.4, method="nearest").dropna("depth")
    assert temperature_at(environment, column.depth.values[:-2]) == pytest.approx(column.values[:-2], abs=0.15)
    thickness = xr.load_dataset(folder / "globsed_5min.nc").thickness.interp(lat=26.4, lon=-79.6)
    assert environment.section.seabed.depth_m[0, -1] == pytest.approx(thickness.item(), rel=0.01)
    with pytest.raises(InputError, match=r"hycom_sample_florida\.nc: does not cover"):
        ocean.build_environment(26.4, -79.6, 0, "2019-10-18", 150, **files)


def test_the_pressure_gradient_continues_below_the_last_level():
    section = ocean.build_environment(11.4, 142.4, 80, "2020-01-01", 10).section
    deep = section.depth_m > 5000
    assert section.floor_at(0) > 7000
    assert np.gradient(section.speed_m_s[0, deep], section.depth_m[deep]) == pytest.approx(0.018, abs=0.0015)


def test_seabeds(tmp_path):
    def surface(path=SARGASSO, **options):
        environment = ocean.build_environment(*path, **options)
        return environment.section.seabed.values[:, 0, 0], environment

    (speed, *rest), deep = surface()
    assert [
        speed / np.interp(deep.section.floor_at(0), deep.section.depth_m, deep.section.speed_m_s[0]),
        *rest,
    ] == pytest.approx([0.99, 1.48, 0.081], rel=1e-3)
    assert deep.section.seabed.values[0, 0, -2:] == pytest.approx([speed + 233.2, 5250], abs=0.1)
    assert "assumed" in deep.sources["seabed"]
    assert surface((48.6, -8, 30, "2020-07-15", 20))[0][1:] == pytest.approx(surface(seabed="2,5")[0][1:])
    assert surface(seabed="Sand")[0] == pytest.approx([1650, 1.9, 0.8])
    table = write_table(
        tmp_path / "layers.csv", "Depth (m),Speed (m/s),Density,Attenuation", (0, 1600, 1.7, 0.5), (30, 2500, 2.2, 0.1)
    )
    assert surface(seabed=table)[0] == pytest.approx([1600, 1.7, 0.5])


def test_tables_as_people_save_them_and_between_their_ranges(tmp_path):
    (tmp_path / "floor.csv").write_text("Line 7\r\n\r\nRange (km);Depth [m]\r\n0;100,5\r\n8;200\r\n4;120\r\n")
    rows = [(r, z, c + r / 1000) for r in (0, 8000) for z, c in ((0, 1520), (30.3, 1490), (200, 1495))]
    speeds = write_table(tmp_path / "speeds.csv", "range_m,depth,c", *rows)
    section = ocean.build_environment(floor_table=tmp_path / "floor.csv", speed_table=speeds).section
    assert section.floor_at(np.array([0, 6000])) == pytest.approx([100.5, 160])
    assert along_levels(section.depth_m, section.speed_m_s, np.array([30.3]))[:, 0] == pytest.approx(
        [1491, 1493, 1495, 1497]
    )


def test_a_short_profile_is_continued_by_the_climatology_or_refused(tmp_path):
    cast = write_table(tmp_path / "cast.csv", "depth_m,sound_speed_m_s", (0, 1530), (400, 1528))
    ours, plain = (ocean.build_environment(*SARGASSO, speed_table=table).section for table in (cast, None))
    assert ours.speed_m_s[0, 0] == pytest.approx(1530)
    difference = along_levels(ours.depth_m, ours.speed_m_s[0], plain.depth_m) - plain.speed_m_s[0]
    assert abs(np.diff(difference)).max() < 0.7
    assert ours.speed_m_s[0, -1] == pytest.approx(plain.speed_m_s[0, -1], abs=0.2)
    with pytest.raises(InputError, match="ends at 400 m, in water 5000 m deep"):
        ocean.build_environment(
            range_km=5, speed_table=cast, floor_table=write_table(tmp_path / "f.csv", "depth_m", [5000])
        )


@pytest.mark.parametrize(
    ("header", "row", "named"),
    [
        ("range,depth_m", (9, 100), "range has no unit"),
        ("range_km,depth (ft)", (9, 100), "another unit"),
        ("range_km,depth_m", (9, -100), "line 3: depth_m is '-100'"),
        ("range_km,depth_m", (0, 90), "range 0 m has two different values"),
        ("range_km,depth_m", (9, '"2,050"'), "may mean thousands"),
        ("range_km,depth_m", (3, 90), "ends at 3 km, short of the range"),
    ],
)
def test_bad_tables_are_refused(tmp_path, header, row, named):
    with pytest.raises(InputError, match=named):
        ocean.build_environment(*SARGASSO[:4], 5, floor_table=write_table(tmp_path / "f.csv", header, (0, 100), row))


def test_a_gap_in_the_relief_is_not_a_coast(tmp_path):
    axes = region() | {"lon": (np.arange(-73, -71, 0.02), "degrees_east")}
    gap = np.where(abs(axes["lon"][0] + 71.85) < 0.05, np.nan, 1)
    with pytest.raises(InputError, match=r"has no value at 32\.9"):
        ocean.build_environment(
            *SARGASSO, relief=write_grids(tmp_path / "a.nc", axes, z=(-5000 * gap, {})), end_at_coast=True
        )
    with pytest.raises(InputError, match="runs ashore"):
        ocean.build_environment(*SARGASSO, relief=write_grids(tmp_path / "b.nc", axes, z=(-20 * gap, {})))


def test_zero_fills_are_missing_and_a_lone_time_is_checked(tmp_path):
    values = np.where(LEVELS_M < 1000, 18.0, 0)[:, None, None]
    path = write_grids(
        tmp_path / "a.nc", {"depth": (LEVELS_M, "m")} | region(), temperature=(values, {"units": "degC"})
    )
    ours, plain = ocean.build_environment(*SARGASSO, water=path), ocean.build_environment(*SARGASSO)
    assert temperature_at(ours, [100, 3000]) == pytest.approx([18, temperature_at(plain, 3000)], abs=0.05)
    xr.load_dataset(path).assign_coords(time=np.datetime64("2020-08-15")).to_netcdf(tmp_path / "august.nc")
    with pytest.raises(InputError, match="182 days from"):
        ocean.build_environment(*SARGASSO, water=tmp_path / "august.nc")


def test_grids_in_other_units_or_of_other_things_are_refused(tmp_path):
    feet = write_grids(tmp_path / "feet.nc", region(), z=(-9000.0, {"units": "ft"}))
    warm = write_grids(
        tmp_path / "warm.nc", {"depth": (LEVELS_M, "m")} | region(), temperature=(60.0, {"units": "degF"})
    )
    for options, named in (
        ({"relief": feet}, "convert it to metres"),
        ({"water": feet}, "holds no temperature or salinity"),
        ({"relief": warm}, "holds no map of relief"),
        ({"water": warm}, "has the units 'degf'"),
        ({"relief": tmp_path / "none.nc"}, "cannot be read as netCDF"),
    ):
        with pytest.raises(InputError, match=named):
            ocean.build_environment(*SARGASSO, **options)


@pytest.mark.parametrize("seabed", [None, "sand"])
def test_a_saved_environment_gives_the_same_loss_on_ramgeos_grid(tmp_path, seabed):
    environment = ocean.build_environment(40, -70.8, 175, "2020-08-15", 10, seabed=seabed)
    ocean.write_ramgeo(tmp_path / "ramgeo.in", environment, 50, 60, 80, "high")
    saved = ocean.transmission_loss(ocean.read_ramgeo(tmp_path / "ramgeo.in"))[{"range_m": slice(-1)}]
    ours = ocean.transmission_loss(environment, 50, 60, 80, accuracy="high", range_step_m=30, absorption=False)
    assert json.loads(saved.config)["receiver_depth_m"] == 80
    assert averaged_error_db(ours.range_m.values, ours.tl_db, saved.tl_db) < 0.3


def test_a_receiver_is_missing_where_the_floor_covers_it(tmp_path):
    result = ocean.transmission_loss(
        uniform_sea(tmp_path, [(0, 100), (2, 20)], 2), np.int64(100), np.float32(50), np.int64(50)
    )
    assert (np.isnan(result.tl_db) == (result.range_m > 1250)).all()
