import numpy as np
import pytest

from farfield.earth.geodesics import follow_geodesic
from farfield.earth.grids import bracket
from farfield.earth.places import place_name, sequence_point


def test_geodesic_turns_and_crosses_the_pole():
    quarter_meridian_km = 10_001.966
    over = follow_geodesic(0, 20, 0, np.array([0, 2 * quarter_meridian_km]))
    assert (over.latitude[1], over.longitude[1], over.heading_deg[1]) == pytest.approx((0, -160, 180), abs=1e-3)
    assert follow_geodesic(45, 0, 90, np.array([3000.0])).heading_deg[0] == pytest.approx(114.4, abs=0.2)


def test_periodic_bracket_wraps():
    (below, low_weight), (above, _) = bracket(np.arange(-180, 180, 20), np.array([175.0, 190.0]), periodic=True)
    assert (below.tolist(), above.tolist(), low_weight.tolist()) == ([17, 0], [0, 1], [0.25, 0.5])


def test_sequence_covers_the_globe_by_area():
    latitude, longitude = np.array([sequence_point(index) for index in range(200)]).T
    counts = np.histogram2d(np.sin(np.radians(latitude)), longitude, [4, 5], [(-1, 1), (-180, 180)])[0]
    assert 7 <= counts.min() <= counts.max() <= 13
    assert place_name(-20.5, 184.6) == place_name(-20.5, -175.4) == "20.5S 175.4W"
