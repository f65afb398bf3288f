"""The uncertainty model, the PDFs made from it, and maps of received level."""

import numpy as np
import pytest
from ocean_cases import CASES, uniform_sea

from farfield import InputError, ocean
from farfield.earth.grids import along_levels
from farfield.ocean import pdfs
from farfield.ocean.environment import Scene, scene_of
from farfield.ocean.perturbation import Perturber

NONE = {name: 0 for name in ocean.Uncertainty.model_fields if "correlation" not in name}


@pytest.fixture(scope="module")
def deep():
    return ocean.build_environment(33, -72, 110, "2020-02-15", 120)


@pytest.fixture(scope="module")
def shelf():
    return ocean.build_environment(40.3, -70.8, 0, "2020-08-15", 20)


def realisations(where, count=600, source_depth_m=50, **amplitudes):
    perturber = Perturber(scene_of(where, 100, source_depth_m), ocean.Uncertainty(**NONE | amplitudes))
    random = np.random.default_rng(0)
    return [perturber.realise(random) for _ in range(count)]


def speed_changes(environment, depth_m, **amplitudes):
    """As [realisation, profile, depth]."""
    changes = (
        np.array([one.speed_m_s for one in realisations(environment, **amplitudes)]) - environment.section.speed_m_s
    )
    return along_levels(environment.section.depth_m, changes, np.array(depth_m))


def correlation(values, lag):
    return np.mean(values[:, lag:] * values[:, :-lag]) / np.mean(values**2)


def test_depth_has_its_spread_and_correlation(deep):
    range_m = np.arange(0, 120_000, 2000.0)
    change = (
        np.array([one.floor_at(range_m) for one in realisations(deep, depth_percent=2)])
        / deep.section.floor_at(range_m)
        - 1
    )
    assert change.std() == pytest.approx(0.02, rel=0.05)
    assert correlation(change, 12) == pytest.approx(np.exp(-24 / 25), abs=0.05)


def test_no_floor_runs_dry_or_covers_the_source(tmp_path):
    sea = uniform_sea(tmp_path, [(0, 51), (10, 21), (20, 21)], 20)
    floors = np.array([one.floor_depth_m for one in realisations(sea, depth_least_m=10)])
    assert floors.min() >= 10
    assert floors[:, 0].min() > 50
    assert floors[:, -1].std() > 3


def test_eddies_have_their_spread_and_lose_their_correlation_at_100_km(deep):
    top, lower = speed_changes(deep, [100, 1700], count=2500, eddy_c=0.75).transpose(2, 0, 1)
    assert [top.std(), lower.std()] == pytest.approx([0.75 * 2.8, 0.75 * np.exp(-2) * 4.1], rel=0.1)
    assert [correlation(top, lag) for lag in (25, 50)] == pytest.approx([0.66, 0], abs=0.07)


def test_the_season_is_the_climatologys_on_other_dates(shelf):
    surface = speed_changes(shelf, [0], season_days=91)[:, 0, 0]
    others = [
        ocean.build_environment(40.3, -70.8, 0, f"2020-{month:02}-15", 20).section.speed_m_s[0, 0]
        for month in range(5, 12)
    ]
    assert np.ptp(surface) == pytest.approx(np.ptp(others), rel=0.15)


def test_internal_waves_lift_the_thermocline_by_garrett_and_munks_displacement(deep):
    surface, thermocline = speed_changes(deep, [0, 800], internal_wave_m=7.3).transpose(2, 0, 1)
    gradient = np.diff(along_levels(deep.section.depth_m, deep.section.speed_m_s, np.array([790, 810]))).mean() / 20
    assert abs(surface).max() < 1e-9
    assert 7.3 < thermocline.std() / abs(gradient - 0.016) < 10  # the buoyancy frequency there is 2 to 3 cycles/h
    assert correlation(thermocline, 5) == pytest.approx(np.exp(-1), abs=0.05)


def test_an_assumed_seabed_spans_sand_to_clay_and_a_given_one_stays_near(shelf):
    def speeds(where):
        return np.array(
            [one.seabed.values[0, 0, 0] for one in realisations(where, 300, 20, seabed_span=1, grain_size_phi=1)]
        )

    assert speeds(shelf).min() < 1490 < 1750 < speeds(shelf).max()
    assert np.percentile(speeds(ocean.read_ramgeo(CASES / "pekeris/ramgeo.in")), [16, 50, 84]) == pytest.approx(
        [1652, 1700, 1740], abs=12
    )
    layers = [one.seabed for one in realisations(shelf, log_attenuation=0.4, log_thickness=0.3)]
    assert np.log([(one.values[2, 0, 0], one.depth_m[0, -1]) for one in layers]).std(axis=0) == pytest.approx(
        [0.4, 0.3], rel=0.1
    )


def test_without_uncertainty_every_realisation_is_the_baseline(shelf):
    result = ocean.tl_ensemble(shelf, 100, 50, members=3, uncertainty=ocean.Uncertainty(**NONE), receiver_depth_m=40)
    tl_db = ocean.transmission_loss(shelf, 100, 50, 40, range_step_m=200).tl_db
    assert (result.pdf.max("tl_bin") == 1).all()
    assert abs(result.pdf.idxmax("tl_bin")[:, 0].values - tl_db.values).max() < 0.501


def test_ensemble_is_a_pdf_in_the_water_whatever_the_threads(shelf):
    def run(**options):
        return ocean.tl_ensemble(shelf, 100, 50, members=30, figure_of_merit_db=[70, 139], **options)

    result = run(workers=1)
    assert result.pdf.dims == ("range", "depth", "tl_bin")
    assert result.identical(run(workers=3))
    assert not result.pdf.equals(run(seed=1).pdf)
    wet = result.floor_depth_m.values[:, None] >= result.depth.values
    assert 0 < wet.sum() < wet.size
    assert result.pdf.values[wet].sum(axis=-1) == pytest.approx(1, abs=1e-5)
    assert np.isnan(result.pdf.values[~wet]).all()
    assert result.members_in_water.values[wet].min() < 30 == result.members_in_water.max()
    assert result.probability_below.values[wet][:, 0] == pytest.approx(
        result.pdf.values[wet][:, :30].sum(axis=-1), abs=1e-5
    )


def test_percentiles_match_the_samples_and_end_bins_are_flagged(tmp_path):
    samples_db, histograms = np.random.default_rng(0).normal(80, 7, 5000), pdfs.Histograms((1,))
    for sample in pdfs.bin_of(samples_db):
        histograms.add(sample)
    pdf = pdfs.normalised(histograms.counts)
    assert pdfs.percentiles_db(pdf, (5, 50, 95))[:, 0] == pytest.approx(np.percentile(samples_db, [5, 50, 95]), abs=0.1)
    assert pdfs.probability_below(pdf, 77.3) == pytest.approx(np.mean(samples_db < 77.3), abs=0.005)
    result = ocean.tl_ensemble(
        uniform_sea(tmp_path, 20, 5, seabed="silt"), 20, 10, members=5, range_step_m=20, receiver_depth_m=8
    )
    assert result.in_end_bin.sel(percentile=50, range=[20, 300, 5000]).values.ravel().tolist() == [-1, 0, 1]


def test_bad_requests_are_refused_before_any_work(shelf):
    for options, named in (
        ({"members": 0}, "members is 0"),
        ({"range_step_m": 0.01}, "over the limit"),
        ({"receiver_depth_m": [10, 500]}, "a receiver's depth is 500"),
        ({"figure_of_merit_db": 150}, "from 41 to 139"),
        ({"percentiles": [100]}, "a percentile is 100"),
    ):
        with pytest.raises(InputError, match=named):
            ocean.tl_ensemble(shelf, 100, 50, **options)
    with pytest.raises(InputError, match="below the floor"):
        Scene(shelf, 100, 200)


def level_map(*bands, **options):
    return ocean.received_level_map(40.9, -70.8, "2020-08-15", 60, *bands, 10, bearing_deg=[15, 180], **options)


def test_a_map_is_the_sum_of_its_bands_and_ends_at_the_coast():
    result = level_map(
        [100, 50], [200, 195], receiver_depth_m=8, band_octaves=0, members=0, threshold_db=[130, 20], range_step_m=200
    )
    south = ocean.build_environment(40.9, -70.8, 180, "2020-08-15", 60)
    power = sum(
        10 ** ((level - ocean.transmission_loss(south, f, 10, 8, range_step_m=200).tl_db.astype(float)) / 10)
        for f, level in ((100, 200), (50, 195))
    )
    assert result.level_db.sel(bearing_deg=180).values == pytest.approx(10 * np.log10(power.values), abs=0.01)
    assert result.threshold_range_m.sel(bearing_deg=180, threshold_db=130) == power.range_m[power >= 1e13].max() + 200
    assert result.ends_at_coast.values.tolist() == [1, 0]
    assert (np.isnan(result.level_db[0]) | (result.range_m < result.radial_length_m[0])).all()
    assert result.beyond_range.values.tolist() == [[0, 1], [0, 0]]


def test_a_maps_bands_smooth_its_fringes_and_its_members_give_percentiles():
    tone, band = (
        level_map(
            200, 200, receiver_depth_m=8, band_octaves=o, frequencies_a_band=9, members=0, range_step_m=200
        ).level_db[1, :60]
        for o in (0, 1 / 3)
    )
    assert band.diff("range_m").std() < 0.7 * tone.diff("range_m").std()
    result = level_map(100, 200, members=12, threshold_db=125)
    assert (result.level_db[1] >= level_map(100, 200, members=0, receiver_depth_m=20).level_db[1] - 0.2).all()
    low, _, high = result.threshold_range_percentile_m.values[:, 0, 1]
    assert low < result.threshold_range_m[0, 1] < 1.1 * high
    assert (result.level_percentile_db[:, 1].diff("percentile") > 0).all()


def test_a_high_threshold_has_its_range_of_spherical_spreading():
    result = level_map(500, 200, members=0, threshold_db=175)
    assert result.threshold_range_m.values == pytest.approx(2 * 10 ** (25 / 20), rel=0.5)
