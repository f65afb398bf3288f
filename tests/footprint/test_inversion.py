from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import twin_experiment as experiment
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from stilt_cases import COMMITTED

from farfield import InputError, footprint
from farfield.footprint.regridding import Edges, Regridder
from farfield.footprint.units import flux_factor

STILT_FILE = next((COMMITTED / "stable").glob("*foot.nc"))


@pytest.fixture(scope="module")
def twin():
    return experiment.build_twin()


@pytest.fixture
def small(twin, tmp_path):
    """The first twelve observations, with their table and flux file."""
    few = replace(twin, receptors=twin.receptors[:12], footprints=twin.footprints[:12], influence=twin.influence[:12])
    few.flux.to_netcdf(tmp_path / "flux.nc")
    scaling = np.full(twin.flux.shape[1:], 1.3)
    return few, few.observe(tmp_path / "obs.csv", scaling, 1, np.random.default_rng(0)), tmp_path / "flux.nc"


def test_a_known_change_and_a_biased_background_are_recovered(twin, tmp_path):
    result = experiment.known_change(twin, tmp_path)
    city = result.sel(region="city")
    assert abs(city.posterior_total - 0.7 * city.prior_total) < 2 * city.posterior_total_sd < 0.1 * city.prior_total
    assert abs(result.background_offset - 3) < 2 * result.background_offset_sd < 1
    assert 0.6 < result.reduced_chi_squared < 1.3


def test_intervals_cover_nine_tenths_over_repeated_draws(twin, tmp_path):
    all_cells, seen_cells, _, _ = experiment.coverage_over_draws(twin, tmp_path, 15)
    assert 0.85 < all_cells < 0.95
    assert 0.85 < seen_cells < 0.95


def test_the_estimate_is_the_textbooks(small):
    few, observations, flux = small
    result = few.invert(observations, flux)
    h = np.column_stack([experiment.PRIOR_ERROR * few.influence, np.ones(12)])
    prior = np.pad(experiment.prior_covariance(), (0, 1))
    prior[-1, -1] = experiment.OFFSET_ERROR_PPM**2
    misfit = pd.read_csv(observations).co2_ppm.values - experiment.BACKGROUND_PPM - few.influence.sum(axis=1)
    posterior = np.linalg.inv(np.linalg.inv(prior) + h.T @ h / experiment.NOISE_PPM**2)
    mean = posterior @ h.T @ misfit / experiment.NOISE_PPM**2
    assert result.z.values.ravel() == pytest.approx(mean[:-1], abs=0.01)
    assert result.background_offset == pytest.approx(mean[-1], abs=0.01)
    assert (result.posterior_flux_sd / result.prior_flux_sd).values.ravel() ** 2 == pytest.approx(
        posterior.diagonal()[:-1], abs=0.005
    )
    weights = (1e-6 * Edges.around(result.lat, result.lon).areas_m2 * result.prior_flux_sd).values.ravel()
    assert result.posterior_total_sd[0] ** 2 == pytest.approx(weights @ posterior[:-1, :-1] @ weights, rel=0.01)
    assert result.posterior_modelled.values - result.prior_modelled.values == pytest.approx(h @ mean, abs=0.01)


def by_the_hour_of_day(flux):
    return flux.groupby("time.hour").mean(keep_attrs=True).roll(hour=5, roll_coords=True)


def stamped_at_the_middle(flux):
    return flux.assign_coords(time=flux.time + np.timedelta64(30, "m"))


def as_mass_from_north_to_south(flux):
    turned = flux.sortby("lat", False).assign_coords(lon=flux.lon % 360).rename(lat="latitude", lon="longitude")
    return (turned * 44.009e-9).transpose("longitude", "latitude", "time").assign_attrs(units="kg m**-2 s**-1")


def on_finer_cells(flux):
    finer = {
        name: np.repeat(flux[name].values, 3) + np.tile([-1, 0, 1], flux.sizes[name]) / 30 for name in ("lat", "lon")
    }
    return flux.reindex(finer, method="nearest")


@pytest.mark.parametrize(
    "form", [lambda flux: flux, by_the_hour_of_day, stamped_at_the_middle, as_mass_from_north_to_south, on_finer_cells]
)
def test_every_form_of_a_flux_gives_the_same_concentrations(small, tmp_path, form):
    few, _, _ = small
    form(few.flux).to_netcdf(tmp_path / "form.nc")
    result = footprint.model_concentrations(few.footprints, tmp_path / "form.nc", species="CO2")
    assert result.enhancement_ppm.values == pytest.approx(few.influence.sum(axis=1), rel=1e-4)
    off_grid = [1 - float(each.foot.sum()) / each.total for each in few.footprints]
    assert result.share_off_grid.values == pytest.approx(off_grid, abs=1e-4)


def test_stilts_own_file_is_read_and_what_misses_the_flux_is_counted(tmp_path):
    axes = {"lat": np.arange(35.25, 45, 0.5), "lon": np.arange(-100.25, -95, 0.5)}
    xr.DataArray(np.full((20, 11), 2.0), axes, name="f", attrs={"units": "nmol/m2/s"}).to_netcdf(tmp_path / "f.nc")
    result, foot = (
        footprint.model_concentrations(STILT_FILE.parent, tmp_path / "f.nc"),
        xr.load_dataset(STILT_FILE).foot,
    )
    inside = float(foot.sel(lon=slice(-100.5, None)).sum())
    assert result.enhancement_ppb.item() == pytest.approx(2 * inside, rel=1e-5)
    assert result.share_off_grid.item() == pytest.approx(1 - inside / float(foot.sum()), rel=1e-4)
    assert (result.longitude.item(), result.height_m.item()) == (-100, 10)


def test_a_summed_footprint_takes_a_steady_flux_and_refuses_an_hourly_one(small, tmp_path):
    few, _, flux = small
    options = {"hours": 8, "particles": 200, "summed": True}
    summed = footprint.compute_footprint(footprint.GeneratedWeather(), few.receptors[0], experiment.GRID, **options)
    with pytest.raises(InputError, match=r"summed over time, but .* changes within a day"):
        footprint.model_concentrations([summed], flux)
    few.flux[0].to_netcdf(tmp_path / "steady.nc")
    both = footprint.model_concentrations([summed, few.footprints[0]], tmp_path / "steady.nc").enhancement_ppm.values
    assert both[0] == pytest.approx(both[1], rel=1e-4)


def test_the_background_is_the_fields_mean_at_the_end_points(small, tmp_path):
    few, observations, flux = small
    axes = {
        "time": few.flux.time[::6],
        "level": [1000.0, 700, 300],
        "lat": np.arange(60.0, 20, -2),
        "lon": np.arange(0.0, 360, 3),
    }
    field = xr.Dataset(coords=axes)
    field.level.attrs["units"] = "hPa"

    def linear(time, level, lat, lon):
        return 400 + (time - few.flux.time.values[0]) / np.timedelta64(10, "h") + level / 100 + lat - lon % 360 / 10

    field["co2"] = (1e-6 * linear(*(field[name] for name in axes))).assign_attrs(units="mol mol-1")
    field.to_netcdf(tmp_path / "field.nc")
    expected = [
        linear(
            np.datetime64(receptor.time) - np.timedelta64(8, "h"),
            each.end_pressure_hpa.clip(max=1000),
            each.end_latitude,
            each.end_longitude,
        ).mean()
        for receptor, each in zip(few.receptors, few.footprints, strict=True)
    ]
    result = few.invert(observations, flux, background_field=tmp_path / "field.nc")
    assert result.background.values == pytest.approx(np.array(expected), abs=2e-3)
    field.sel(lon=slice(0, 200)).to_netcdf(tmp_path / "east.nc")
    with pytest.raises(InputError, match="does not cover the end points"):
        few.invert(observations, flux, background_field=tmp_path / "east.nc")


def test_a_table_as_a_spreadsheet_saves_it_gives_the_same_result(small, tmp_path):
    few, observations, flux = small
    table = pd.read_csv(observations, parse_dates=["time"])
    saved = pd.DataFrame({"Date": table.time.dt.strftime("%d %b %Y"), "Time (UTC)": table.time.dt.strftime("%H:%M")})
    saved = saved.assign(
        LAT=table.latitude,
        Long=table.longitude % 360,
        zagl=30,
        **{"CO2 (ppb)": 1000 * table.co2_ppm},
        Background_ppm=410,
    )
    lines = saved[::-1].to_csv(sep=";", decimal=",", index=False)
    (tmp_path / "saved.csv").write_text(f"Tower data\n\n{lines};;;;;;\n9 Jun 2021;01:00;40;-100;30;-999,99;410\n")
    result = few.invert(tmp_path / "saved.csv", flux, model_error=500, offset_error=2000)
    assert result.posterior_flux.values == pytest.approx(few.invert(observations, flux).posterior_flux.values, rel=1e-5)
    assert result.rows_skipped == 1


def test_the_species_picks_its_column_and_times_may_come_in_parts(small):
    few, observations, flux = small
    expected, table = few.invert(observations, flux), pd.read_csv(observations, parse_dates=["time"])
    parts = {name: getattr(table.time.dt, name) for name in ("year", "month", "day", "hour")}
    for times in (parts, {"date": table.time.dt.date, "hour": parts["hour"]}, {"date": table.time}):
        table.drop(columns="time").assign(**times, ch4_ppb=1900, ch4_sd=50).to_csv(observations, index=False)
        assert few.invert(observations, flux, species="co2").z.values == pytest.approx(expected.z.values)


def test_a_monthly_value_holds_for_the_month_of_its_stamp(small, tmp_path):
    few, _, _ = small
    stamps = pd.to_datetime(["2021-05-16", "2021-06-16", "2021-07-16"])
    months = few.flux[:3].copy(data=np.ones((3, 16, 20)) * [[[5]], [[1]], [[7]]]).assign_coords(time=stamps)
    months.to_netcdf(tmp_path / "months.nc")
    untold = few.footprints[0].drop_attrs(deep=False).assign_attrs(receptor=few.receptors[0].name)
    result = footprint.model_concentrations([untold], tmp_path / "months.nc")
    assert result.enhancement_ppm.item() == pytest.approx(untold.foot.values.sum(), rel=1e-5)
    assert np.isnan(result.share_off_grid.item())


def test_regions_as_a_map_of_codes_add_up_to_the_whole(small, tmp_path):
    few, observations, flux = small
    axes = {"lat": np.arange(30.5, 50), "lon": np.arange(-110.5, -90)}
    about = {"flag_values": [1, 2], "flag_meanings": "south north"}
    xr.DataArray(1 + (axes["lat"][:, None] > 40) + 0 * axes["lon"], axes, name="r", attrs=about).to_netcdf(
        tmp_path / "r.nc"
    )
    result = few.invert(observations, flux, regions=tmp_path / "r.nc", species="co2")
    assert result.region.values.tolist() == ["whole map", "south", "north"]
    assert result.posterior_total[1:].sum() == pytest.approx(result.posterior_total[0])
    assert result.posterior_total_covariance[1:, 1:].sum() == pytest.approx(result.posterior_total_sd[0] ** 2)
    mol_a_second = few.invert(observations, flux).prior_total[0]
    assert result.prior_total[0] == pytest.approx(mol_a_second * 44.009 * 365.25 * 86_400 / 1e9)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda table: table.drop(columns="background"), "no background column"),
        (lambda table: table.rename(columns={"co2_ppm": "co2"}), "unit is unclear"),
        (lambda table: table.assign(height_m=100), "line 2: has no footprint"),
        (lambda table: table.assign(ch4_ppb=1900), "two columns mean concentration; give the species"),
        (lambda table: table.assign(timezone="MST"), "convert the times to UTC"),
        (lambda table: table.rename(columns={"longitude": "longitude (W)"}), "convert it to degrees east"),
        (lambda table: table.assign(error=-1), "line 2: error is '-1'"),
        (lambda table: table.drop(columns="time"), "lacks a value for time"),
    ],
)
def test_a_tables_faults_are_named(small, change, named):
    few, observations, flux = small
    change(pd.read_csv(observations)).to_csv(observations, index=False)
    with pytest.raises(InputError, match=named):
        few.invert(observations, flux)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda flux: flux.where(flux < 9, -9999), "holds a fill value"),
        (lambda flux: flux[:26], "needs the hour from 2021-06-02T02:00"),
        (lambda flux: flux.drop_isel(time=20), "have a gap"),
        (lambda flux: flux.assign_attrs(units="kg/m2/s"), "mass flux; give the species"),
        (lambda flux: flux.assign_attrs(units="Tg/yr"), "is in 'Tg/yr'"),
        (lambda flux: flux.to_dataset().assign(other=flux), "holds the maps flux, other"),
        (lambda flux: flux.assign_coords(lat=flux.lat - 50), "does not reach"),
    ],
)
def test_a_flux_maps_faults_are_named(small, change, named):
    few, observations, flux = small
    change(few.flux).to_netcdf(flux)
    with pytest.raises(InputError, match=named):
        few.invert(observations, flux)


@pytest.mark.parametrize(
    ("units", "micromoles"),
    [
        ("mol/m2/s", 1e6),
        ("molec/cm2/s", 1e10 / 6.02214e23),
        ("Mg km-2 yr-1", 1e6 / 28.01 / 31_557_600),
        ("mg km-2 yr-1", 1e-3 / 28.01 / 31_557_600),
        ("kg N2O-N ha-1 hr-1", 1e5 / 28.014 / 3600),
        ("µmol m⁻² s⁻¹", 1),
        ("micromole per m^2 per s", 1),
        ("mol km-2 hr-1", 1 / 3600),
        ("gC/m2/day", 1e6 / 12.011 / 86_400),
        ("kg CH4 m-2 s-1", 1e9 / 16.043),
        ("kg s-1 m-2", 1e9 / 28.01),
    ],
)
def test_flux_units(units, micromoles):
    species = None if "C" in units or "N" in units else "co"
    assert flux_factor(units, species, "") == pytest.approx(micromoles, abs=0, rel=1e-6)


@given(st.floats(-180, 360), st.floats(0.05, 3), st.floats(0.05, 3), st.integers(0, 99))
def test_regridding_keeps_the_amount_and_a_uniform_density(west, step, other_step, seed):
    source = Edges(50 + step * np.arange(8), west + step * np.arange(9))
    target = Edges(np.arange(49, 75, other_step), (west + 180) % 360 - 181 + np.arange(0, 29, other_step))
    amounts, regrid = np.random.default_rng(seed).random((7, 8)), Regridder(source, target)
    assert regrid(amounts).sum() == pytest.approx(amounts.sum())
    assert Regridder(target, source)(target.areas_m2) == pytest.approx(source.areas_m2)
