from dataclasses import replace

import numpy as np
import pytest
from cast_samples import made_cast, sargasso_c, write_xbt

from farfield import InputError, casts

DROP_M = np.arange(0, 760, 0.65)


# The least and the most that may be kept, read off plots of the files: the latter is where the probe failed or landed.
@pytest.mark.parametrize(
    ("name", "least_m", "most_m"),
    [
        ("edf/XBT.EDF", 12, 20),
        ("edf/T5_00004.EDF", 330, 360),
        ("edf/T7_00070.EDF", 20, 60),
        ("edf/T5_00386.EDF", 1590, 1604),
        ("edf/T5_00002_oldsippicansoft.EDF", 430, 490),
        ("edf/T5_00003.EDF", 1829, 1830),
        ("edf/T5_XBT1_CAST_06.edf", 280, 295),
        ("edf/C3_00010.EDF", 1095, 1100),
        ("edf/_C3_00172.EDF", 165, 171.1),
        ("turo/_FK001_XBT001_may6.nc", 370, 470),
        ("turo/_drop001.nc", 999, 1000),
        ("turo/drop004.nc", 1829, 1830),
        ("wod/wod_007274406O.nc", 270, 300),
        ("cnv/dPIRX010.cnv", 1000, 1010),
        ("svp/_ssp1_051017.asvp", 8, 9),
    ],
)
def test_no_bad_sample_reaches_a_merged_profile(reference_data, name, least_m, most_m):
    cast = casts.read_cast(reference_data / "casts" / name).filled(10, 150, None)
    profile = casts.merge(cast)
    assert least_m <= casts.clean(cast).depth_m[-1] <= most_m
    assert profile.temperature_c.max() < 31 and abs(profile.temperature_c.differentiate("depth_m")).max() < 1
    assert abs(profile.sound_speed_m_s - profile.climatology_sound_speed_m_s).max() < 30


def test_the_flat_mediterranean_is_kept_and_zeros_are_not(reference_data):
    flat = casts.merge(casts.read_cast(reference_data / "casts/edf/T5_00003.EDF"))
    assert flat.temperature_c.sel(depth_m=slice(1450, 1830)).values == pytest.approx(13.61, abs=0.03)
    kept = casts.clean(casts.read_cast(reference_data / "casts/edf/C3_00010.EDF"))
    assert kept.values["temperature_c"].min() > 4 and np.nanmin(kept.values["salinity"]) > 33


@pytest.mark.parametrize(("quantities", "cut_m"), [(("temperature_c", "salinity"), 6000), (("temperature_c",), 760)])
def test_good_deep_casts_lose_almost_nothing(reference_data, quantities, cut_m):
    deep = [
        replace(cast, vertical=cast.depth_m[above], values={name: cast.values[name][above] for name in quantities})
        for cast in casts.read_casts(reference_data / "casts/deep_casts.nc")
        for above in [cast.depth_m <= cut_m]
    ]
    lost = [len(cast.depth_m) - len(casts.clean(cast).depth_m) for cast in deep]
    assert sum(lost) < 0.001 * sum(len(cast.depth_m) for cast in deep) and max(lost) <= 3


def test_a_cell_that_is_still_filling_is_left_out(reference_data):
    cast = casts.read_cast(reference_data / "casts/cnv/_tan1802_094_ctd_converted.cnv")
    assert casts.merge(cast.placed(-72, 175)).salinity.min() > 33


def test_every_cut_is_counted(reference_data):
    for path in (
        path for folder in ("edf", "cnv", "castaway") for path in (reference_data / "casts" / folder).iterdir()
    ):
        kept = casts.clean(cast := casts.read_cast(path))
        assert len(kept.depth_m) + sum(cut.samples for cut in kept.cuts if not cut.only) == len(cast.depth_m)


@pytest.mark.parametrize("probe", ["T-7", None])
@pytest.mark.parametrize("failed_c", [-2.53, 0, 35.5, 25])
def test_a_wire_break_and_its_leak_are_cut(probe, failed_c):
    temperature_c = np.where(DROP_M < 500, sargasso_c(DROP_M) + 0.3 * np.clip(DROP_M - 494, 0, 6), failed_c)
    assert 480 < casts.clean(made_cast(DROP_M, temperature_c, probe=probe)).depth_m[-1] < 495


def test_a_landed_probe_is_cut_where_the_sea_is_not_flat():
    kept = casts.clean(made_cast(DROP_M, sargasso_c(DROP_M.clip(0, 500)), probe="T-7"))
    assert 470 < kept.depth_m[-1] <= 500 and kept.cuts[-1].reason == "lying on the sea floor"


@pytest.mark.parametrize("temperature_c", [-1.8, 0, 13.2, np.round(0.6 - DROP_M / 400, 2)])
def test_cold_and_flat_water_is_kept(temperature_c):
    kept = casts.clean(made_cast(DROP_M, temperature_c, probe="T-7", latitude=-65, longitude=-20))
    assert [cut.reason for cut in kept.cuts] == ["the probe's surface transient"]


@pytest.mark.parametrize(
    ("probe", "rate", "factor", "end_m"), [("T-7", 6.472, 1.0336, 760), ("T-4", 6.691, 1, 460), ("T5", 6.828, 1, 900)]
)
def test_the_fall_rate_is_corrected_once_and_the_rating_holds(tmp_path, probe, rate, factor, end_m):
    kept = casts.clean(casts.clean(casts.read_cast(write_xbt(tmp_path / "a.edf", probe=probe, rate=rate))))
    assert kept.values["temperature_c"] == pytest.approx(sargasso_c(kept.depth_m / factor), abs=0.01)
    assert end_m - 1 < kept.depth_m[-1] <= end_m


def test_a_ctd_keeps_one_descent():
    deck, soak = np.tile([0.4, 0.41], 20), np.r_[np.arange(0.5, 10, 0.25), np.arange(10, 1, -0.25)]
    down = np.arange(1, 300, 0.25) + 0.8 * np.sin(np.arange(1196) / 2) * (np.arange(1196) > 80)
    depth_m = np.r_[deck, soak, down, down[::-1] - 0.1, deck]
    wrong_c = np.r_[deck * 0 + 9, soak * 0 + 0.3, down * 0, down * 0 + 0.2, deck * 0 + 9]
    kept = casts.clean(made_cast(depth_m, sargasso_c(depth_m) + wrong_c, np.where(wrong_c == 9, 0.01, 36)))
    below = kept.depth_m >= 1
    assert (kept.values["temperature_c"] == sargasso_c(kept.depth_m))[below].all()
    assert kept.depth_m[0] > 0.45 and np.diff(kept.depth_m).max() < 1 and kept.depth_m[-1] == down.max()


@pytest.mark.parametrize("order", [slice(None, None, -1), np.random.default_rng(0).permutation(100)])
def test_an_upcast_alone_or_a_shuffled_list_is_kept_whole(order):
    depth_m = np.arange(1, 101) * 5.0
    assert (casts.clean(made_cast(depth_m[order], salinity=36)).depth_m == depth_m).all()


def test_fill_values_flags_and_spikes_go():
    depth_m = np.arange(1, 200.0)
    temperature_c = sargasso_c(depth_m)
    temperature_c[[20, 40, 60, 80]] = -99, 99999, np.nan, 22
    cast = made_cast(depth_m, temperature_c, 36, flagged={"temperature_c": depth_m == 101, "salinity": depth_m > 150})
    kept = casts.clean(cast)
    assert {*depth_m} - {*kept.depth_m} == {21, 41, 61, 81, 101}
    assert (np.isnan(kept.values["salinity"]) == (kept.depth_m > 150)).all()
    with pytest.raises(InputError, match=r"no good sample is left.*outside what water can have"):
        casts.clean(made_cast(depth_m, 290))
