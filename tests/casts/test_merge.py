from dataclasses import replace

import numpy as np
import pytest
from cast_samples import PLACE, linear_columns, made_cast, sargasso_c

from farfield import InputError, casts
from farfield.casts import anomaly, atlas, covariance, holdout, leroy
from farfield.casts.options import METHODS
from farfield.casts.profile import merged_profile
from farfield.ocean import seawater

DEPTH_M = np.arange(5, 761, 5.0)


def test_leroys_speed():
    t, s, z, latitude = np.array([[10, 35, 1000, 30], [2, 34.7, 5000, -60]]).T
    speed_m_s = leroy.sound_speed_m_s(t, s, z, latitude)
    assert speed_m_s == pytest.approx([1506.170, 1543.396], abs=0.001)
    assert speed_m_s[0] == pytest.approx(seawater.sound_speed_m_s(t, s, z, 30)[0], abs=0.16)
    assert leroy.temperature_for(speed_m_s, s, z, latitude) == pytest.approx(t, abs=1e-5)


def test_one_term_has_its_closed_form():
    z = np.arange(0, 1001, 10.0)
    terms, seen = [(2 + 0 * z[None], z / 300)], anomaly.Binned(z[:41], np.sin(z[:41]), np.ones(41))
    posterior, below = anomaly.conditioned(terms, z, seen, 0, np.empty((0, 41))), np.exp(-(z[40:] - 400) / 300)
    assert posterior.mean[40:] == pytest.approx(np.sin(400) * below, abs=1e-3)
    assert posterior.variance()[40:] == pytest.approx(4 * (1 - below**2), abs=1e-3)


def test_the_covariance_is_the_plain_sum_even_at_full_depth():
    column = atlas.column_at(*PLACE.values(), atlas.levels_m(12_000))
    terms = covariance.temperature_terms(covariance.fitted(), covariance.traits_of(column))
    plain = sum(loadings.T @ loadings * np.exp(-abs(x[:, None] - x)) for loadings, x in terms)
    np.testing.assert_allclose(covariance.covariance(terms, terms), plain, atol=1e-10)


def test_the_papers_methods_follow_their_formulas():
    merged = {
        method: casts.merge(made_cast(DEPTH_M, sargasso_c(DEPTH_M) + 1), method).temperature_c for method in METHODS
    }
    away = {method: values - merged["climatology"] for method, values in merged.items()}
    below, step_c = slice(765, None), away["append"].sel(depth_m=760).item()
    assert abs(step_c) > 0.5 and not away["append"].sel(depth_m=below).any()
    expected = step_c * np.exp(-(merged["shift"].depth_m.sel(depth_m=below) - 760) / 300)
    assert away["shift"].sel(depth_m=below).values == pytest.approx(expected.values, abs=0.001)
    assert 0.3 < (away["multi-fidelity"] / away["append"]).sel(depth_m=700) < 0.99, "it is a weighted mean"
    for method in ("anomaly", "append", "shift"):
        assert merged[method].sel(depth_m=[50, 700]).values == pytest.approx(sargasso_c(np.r_[50, 700]) + 1, abs=0.02)


def test_a_profile_reaches_the_floor_and_its_band_opens_below_the_cast():
    profile = casts.merge(made_cast(DEPTH_M))
    sd = profile.sound_speed_sd_m_s
    assert profile.depth_m[0] == 0 and 5000 < profile.depth_m[-1] < 6000 and (profile.depth_m.diff("depth_m") > 0).all()
    assert sd.sel(depth_m=1000) > 3 * sd.sel(depth_m=700) and 0 < sd[-1] < 0.3
    assert casts.merge(made_cast(DEPTH_M, probe="T-7")).sound_speed_sd_m_s.sel(depth_m=700) > 1.5 * sd.sel(depth_m=700)
    short = casts.merge(made_cast(DEPTH_M), max_depth_m=300)
    assert short.sound_speed_m_s.values == pytest.approx(
        profile.sound_speed_m_s.sel(depth_m=slice(300)).values, abs=0.01
    )


def test_measured_salinity_or_speed_is_followed():
    salty = casts.merge(made_cast(DEPTH_M, salinity=37)).sel(depth_m=[100, 500, 5000])
    assert salty.salinity.values == pytest.approx([37, 37, 34.9], abs=0.1)
    speed_m_s = 1520 - DEPTH_M / 40
    profile = casts.merge(replace(made_cast(DEPTH_M), values={"sound_speed_m_s": speed_m_s}))
    assert profile.sound_speed_m_s.interp(depth_m=DEPTH_M).values == pytest.approx(speed_m_s, abs=0.15)


@pytest.mark.parametrize("lake", [{"latitude": 47.7, "longitude": -87.5}, {"latitude": 46.45, "longitude": 6.55}])
def test_a_lake_gets_no_sea_water(lake):
    with pytest.raises(InputError, match=r"no sea at .* give --salinity"):
        casts.merge(made_cast(DEPTH_M[:20], 4, **lake))
    for own, assumed in ((0.1, None), (None, 0.1)):
        profile = casts.merge(made_cast(DEPTH_M[:20], 4, own, **lake), salinity=assumed, max_depth_m=300)
        assert profile.sound_speed_m_s[[0, -1]].values == pytest.approx([1421.8, 1426.5], abs=0.2)


def test_a_cast_unlike_its_place_gets_a_caution():
    assert "caution" in casts.merge(made_cast(DEPTH_M).placed(62, -30)).cleaning
    assert not casts.merge(made_cast(DEPTH_M)).cleaning


@pytest.mark.parametrize("place", [(-40, 179.99), (-40, 180.01), (89.9, 0)])
def test_the_date_line_and_the_pole_are_ordinary(place):
    profile = casts.merge(made_cast(DEPTH_M[:20], 1).placed(*place))
    assert profile.depth_m[-1] > 2000 and np.isfinite(profile.to_dataarray()).all()


def test_a_users_ocean_replaces_the_climatology(reference_data):
    cast = made_cast(DEPTH_M[:8], 27, latitude=26.5, longitude=-79.6).placed(time="2019-10-18")
    embedded, own = (
        casts.merge(cast, water=water) for water in ((), reference_data / "ocean/global/hycom_sample_florida.nc")
    )
    assert abs(own.temperature_c - embedded.temperature_c).sel(depth_m=slice(200, 500)).max() > 1
    assert own.temperature_c.sel(depth_m=20) == pytest.approx(27, abs=0.05) and own.water.startswith("hycom")


def test_draws_have_the_stated_spread():
    profile = merged_profile(made_cast(DEPTH_M), atlas.column_at(*PLACE.values(), atlas.levels_m(5000)))
    assert np.sqrt((profile.speed_modes_m_s() ** 2).sum(axis=0)) == pytest.approx(profile.speed_sd_m_s, rel=0.02)


def test_real_deep_casts_are_predicted_as_well_as_stated(reference_data):
    """The constants were fitted to these casts. benchmarks/cast_holdout.py refits them without each group."""
    deep = casts.read_casts(reference_data / "casts/deep_casts.nc")
    columns = linear_columns(reference_data, deep)

    def scores(cut_m, *methods, xbt=None):
        found = [holdout.errors_m_s(*each, cut_m, methods, xbt) for each in zip(deep, columns, strict=True)]
        return [holdout.summary(np.array([each[m] for each in found]), cut_m, [c.group for c in deep]) for m in methods]

    ours, append, shift = scores(760, "anomaly", "append", "shift")
    assert [append["rms_below_m_s"], shift["rms_below_m_s"]] == pytest.approx([0.97, 0.60], abs=0.005)
    assert ours["rms_below_m_s"] <= 0.585 and ours["rms_above_m_s"] <= 0.2 and ours["median_step_m_s"] <= 0.1
    assert 85 <= ours["coverage_below_percent"] <= 95
    assert scores(760, "anomaly", xbt=np.random.default_rng(0))[0]["rms_below_m_s"] <= 0.60
    assert scores(460, "anomaly")[0]["rms_below_m_s"] <= 0.88
