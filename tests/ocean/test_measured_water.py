import numpy as np
import pytest
from cast_samples import PLACE, made_cast

from farfield import InputError, casts, ocean
from farfield.ocean.environment import Scene
from farfield.ocean.perturbation import Perturber

CAST = made_cast(np.arange(0, 760, 0.65), probe="T-7")
LATITUDE, LONGITUDE, DATE = PLACE.values()


def speeds_at(where, depth_m):
    return np.array([np.interp(depth_m, where.section.depth_m, row) for row in where.section.speed_m_s])


def test_the_path_starts_with_the_merged_profile_and_ends_with_the_climatology():
    measured = ocean.build_environment(bearing_deg=90, range_km=300, cast=CAST)
    plain, merged = ocean.build_environment(LATITUDE, LONGITUDE, 90, DATE, 300), casts.merge(CAST, max_depth_m=4000)
    with_cast, without = (speeds_at(where, merged.depth_m.values) for where in (measured, plain))
    assert with_cast[0] == pytest.approx(merged.sound_speed_m_s.values, abs=0.15), "deep levels are up to 100 m apart"
    away = abs(with_cast - without).max(axis=1)
    assert away[0] > 3 and away[37] / away[0] == pytest.approx(np.exp(-1), abs=0.02) and away[-1] < 0.15


def test_a_cast_counts_where_and_when_it_was_taken():
    passing = ocean.build_environment(LATITUDE - 1, LONGITUDE, 0, DATE, 200, cast=CAST)
    assert passing.section.profile_range_m[passing.measurement.weight.argmax()] == pytest.approx(110_000, abs=2000)
    for place in ((LATITUDE - 3, LONGITUDE, 180, DATE), (LATITUDE, LONGITUDE, 0, "2023-06-01")):
        with pytest.raises(InputError, match="too far"):
            ocean.build_environment(*place, 50, cast=CAST)
    unplaced = made_cast(CAST.depth_m, latitude=None, longitude=None, time=None)
    assert ocean.build_environment(LATITUDE, LONGITUDE, 0, DATE, 9, cast=unplaced).measurement.weight.min() > 0.98


def test_realisations_at_the_cast_are_draws_from_its_posterior():
    where, merged = ocean.build_environment(bearing_deg=90, range_km=4, cast=CAST), casts.merge(CAST)
    perturber, random = (
        Perturber(Scene(where, 100, 300), ocean.Uncertainty(internal_wave_m=0)),
        np.random.default_rng(0),
    )
    spread = np.std([perturber.realise(random).speed_m_s[0] for _ in range(1000)], axis=0)
    depth_m = [50, 500, 1000, 2000]
    expected = merged.sound_speed_sd_m_s.sel(depth_m=depth_m).values
    assert np.interp(depth_m, where.section.depth_m, spread) == pytest.approx(expected, rel=0.1)


def test_a_cast_narrows_the_pdf_of_loss():
    """Near the source's depth, with a seabed that returns little."""
    bed = {"seabed": "clay"}
    only_water = ocean.Uncertainty(
        internal_wave_m=0, grain_size_phi=0, log_attenuation=0, depth_percent=0, depth_least_m=0
    )
    widths_db = []
    for cast in (None, CAST):
        where = ocean.build_environment(LATITUDE, LONGITUDE, 90, DATE, 20, cast=cast, **bed)
        result = ocean.tl_ensemble(
            where, 100, 300, members=60, receiver_depth_m=[100, 300, 500], uncertainty=only_water
        )
        widths_db.append(result.tl_percentile_db.sel(percentile=[5, 95]).diff("percentile").mean().item())
    assert widths_db[1] < 0.75 * widths_db[0]
