import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import CubicSpline

from farfield import infrasound
from farfield.app import cli
from farfield.infrasound.tau_p import first_hops

ALTITUDE_M = np.arange(0, 100_001, 1000.0)


def test_infragas_rays(reference_data):
    peer = pd.read_csv(reference_data / "locate/rays/infraga_arrivals.csv")
    assert len(peer) == 117
    for (name, azimuth_deg), rays in peer.groupby(["profile", "launch_azimuth_deg"]):
        air = infrasound.read_atmosphere(reference_data / f"locate/rays/{name}.met")
        ours = infrasound.trace_rays(air, azimuth_deg, rays.launch_elevation_deg, 2000, taper_winds=True).to_pandas()
        ours = ours[ours.hop == 1]
        np.testing.assert_allclose(ours[["range_km", "travel_time_s"]], rays[["range_km", "travel_time_s"]], rtol=5e-4)
        np.testing.assert_allclose(ours.deviation_deg, rays.azimuth_deviation_deg, atol=0.01)


def test_a_gradient_and_a_steady_wind_have_a_closed_form():
    gradient, angles, wind_m_s = 0.002, np.radians([1, 10, 40, 60]), np.array([[20], [-15]])
    air = CubicSpline(ALTITUDE_M, np.c_[340 + gradient * ALTITUDE_M, (wind_m_s + 0 * ALTITUDE_M).T])
    hops = first_hops(air, 0, np.degrees(angles))
    time_s = 2 * np.arctanh(np.sin(angles)) / gradient
    along_m, right_m = 2 * 340 / gradient * np.tan(angles) * [[1], [0]] + wind_m_s * time_s
    assert hops.travel_time_s[:3] == pytest.approx(time_s[:3], rel=1e-4)
    assert hops.range_km[:3] == pytest.approx(np.hypot(along_m, right_m)[:3] / 1000, rel=1e-4)
    assert hops.deviation_deg[:3] == pytest.approx(np.degrees(np.arctan2(right_m, along_m))[:3], abs=1e-3)
    assert np.isnan(hops.range_km[3]), "it escapes"


def test_the_command_lists_ducts_and_hops(tmp_path):
    place = ["--lat", "45", "--lon", "0", "--date", "2021-01-15", "--azimuth", "0,90,270"]
    assert (
        cli.run(["infrasound", "rays", "climatology", *place, *(f"-o{tmp_path}/a.{f}" for f in ("csv", "nc", "png"))])
        == 0
    )
    rays = pd.read_csv(tmp_path / "a.csv", comment="#")
    ducted = rays[rays.duct == "stratosphere"]
    assert 270 not in ducted.azimuth_deg.values and ducted.hop.max() >= 3, "in winter the wind aloft blows east"
    assert ducted.celerity_km_s.between(0.27, 0.33).all() and rays.range_km.max() <= 1000
    assert (rays[rays.azimuth_deg == 0].deviation_deg > 0).all(), "and carries northbound sound to the right"
