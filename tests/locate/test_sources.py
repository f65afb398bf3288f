from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from array_samples import START
from matplotlib.path import Path as Outline

from farfield import InputError, infrasound, locate
from farfield.earth.geodesics import towards
from farfield.locate import simulation, studies
from farfield.locate.likelihood import Reading, log_likelihood, seen_from
from farfield.locate.posterior import Cells, fuse
from farfield.locate.regions import geojson

UTTR, HRR_5 = (41.131, -112.895), (33.5377, -106.333961)
RING = simulation.network(UTTR, np.array([10, 80, 150, 230, 300]), np.array([250, 400, 300, 500, 350]))


def exact(source, places=RING, origin_s=START.timestamp, **more):
    azimuth_deg, range_km = towards(*places.T, *source)
    return [
        locate.Detection(*p, a, origin_s + km / 0.293, **more)
        for p, a, km in zip(places, azimuth_deg, range_km, strict=True)
    ]


def error_km(event, truth):
    return towards(*truth, event.latitude, event.longitude)[1]


def test_hrr_5_from_its_waveforms(reference_data):
    arrays = locate.read_arrays(reference_data / "locate/hrr5", pa_per_count=1)
    (event,) = locate.find_sources(locate.find_bearings(arrays).detections).events
    assert error_km(event, HRR_5) < 35 and event.posterior.level_at(*HRR_5) < 0.95
    assert len(event.posterior.readings) == 7 and event.yield_t["low"] < 45.3 < event.yield_t["high"]


def test_infrapys_detections(reference_data):
    for name, truth in (("HRR-5", HRR_5), ("uttr_2004-06-02", UTTR), ("association_demo", UTTR)):
        found = locate.find_sources(locate.read_detections(reference_data / f"locate/detections/{name}.dets.json"))
        assert found.events[0].posterior.level_at(*truth) < 0.9
    assert found.described()["origin_time_90"][0] < "2004-06-02T17:23:04" < found.described()["origin_time_90"][1]


def test_the_papers_fusion_on_its_own_grids(reference_data):
    table = pd.read_csv(reference_data / "locate/detections/paper_uttr_bearings.csv", index_col=0)
    for row in pd.read_csv(reference_data / "locate/reference/paper_fusion.csv").itertuples():
        stations = table.loc[row.stations.split("+")]
        detections = [
            *map(locate.Detection, stations.lat, stations.lon, stations[f"paper_{row.azimuths}_deg"], strict=True)
        ]
        readings, steps = [Reading(each, 3.5, False) for each in detections], round(1 / row.grid_deg)
        # The reference's coarse grid ends at 115.5 W, which cuts its open regions.
        limits = ((40, 42.5), (-114, -111)) if steps > 10 else ((39, 43), (-115.5, -110))
        axes = (np.arange(low * steps, high * steps + 1) / steps for low, high in limits)
        latitude, longitude = (each.ravel() for each in np.meshgrid(*axes))
        azimuth_deg, range_km = seen_from(readings, latitude, longitude)
        if row.geometry == "flat":
            azimuth_deg = np.degrees(
                np.arctan2(longitude - stations.lon.values[:, None], latitude - stations.lat.values[:, None])
            )
        cell_km2 = (111.195 / steps) ** 2 * np.cos(np.radians(latitude))
        cell_km2 = np.full(latitude.shape, (111 / steps) ** 2) if row.geometry == "flat" else cell_km2
        cells = Cells(log_likelihood(readings, azimuth_deg, range_km), cell_km2)
        best, areas = cells.log_density.argmax(), [row.area75_km2, row.area90_km2, row.area95_km2]
        assert (latitude[best], longitude[best]) == pytest.approx((row.map_lat, row.map_lon), abs=1e-6), row
        assert [*map(cells.area_within, (0.75, 0.9, 0.95))] == pytest.approx(areas, rel=0.01), row
        if steps > 10 and row.geometry == "wgs84" and "printed" not in row.stations:
            facts = locate.find_sources(detections, gate_sd=10).described()
            assert (facts["latitude"], facts["longitude"]) == pytest.approx((row.map_lat, row.map_lon), abs=0.006), row
            assert [facts[f"area_{level}_km2"] for level in (75, 90, 95)] == pytest.approx(areas, rel=0.03), row


def test_two_bearings_at_right_angles_have_a_closed_form():
    places = simulation.network(UTTR, np.array([0, 90]), np.array([100, 300]))
    (event,) = locate.find_sources(exact(UTTR, places), bearing_sd_deg=1, use_times=False).events
    assert error_km(event, UTTR) < 0.05
    assert event.posterior.area_within(0.9) == pytest.approx(
        -2 * np.log(0.1) * np.pi * 100 * 300 * np.radians(1) ** 2, rel=0.02
    )


@pytest.mark.parametrize("seed", range(6))
def test_the_refined_grid_misses_nothing_that_a_plain_one_finds(seed):
    random = np.random.default_rng(seed)
    places = simulation.network((0, 0), random.uniform(0, 360, 4), 10 ** random.uniform(1, 2.5, 4))
    readings = [Reading(each, 3.5, bool(seed % 2)) for each in simulation.detections_of((0, 0), 0, places, random)]
    refined = fuse(readings, (0.1, 0.1), 2000)
    axis_deg = np.linspace(-1, 1, 400) * min(4 * refined.area_within(0.95) ** 0.5 / 111 + 0.1, 3)
    logs = refined.log_density_at(*(each.ravel() for each in np.meshgrid(axis_deg, axis_deg)))
    plain = Cells(logs, np.full(logs.shape, 111.32 * 110.57 * np.diff(axis_deg)[0] ** 2))
    assert refined.area_within(0.9) == pytest.approx(plain.area_within(0.9), rel=0.04)


@pytest.mark.parametrize("source", [UTTR, (-15, 179.9), (89.5, 40)])
def test_regions_hold_the_truth(source):
    """benchmarks/locate_coverage.py does this for 500 events at each place."""
    random, levels = np.random.default_rng(0), []
    for _ in range(50):
        places = simulation.network(source, random.uniform(0, 360, 5), random.uniform(100, 600, 5))
        levels.append(studies.located(source, simulation.detections_of(source, 0, places, random))[2])
    assert np.mean(np.array(levels) < 0.9) > 0.8 and 0.38 < np.mean(levels) < 0.62


@pytest.mark.parametrize("use_times", [True, False])
@pytest.mark.parametrize("wild_deg", [25, 90, 180])
def test_a_wild_bearing_does_not_drag_the_answer(use_times, wild_deg):
    first, *others = exact(UTTR)
    wild = replace(first, back_azimuth_deg=first.back_azimuth_deg + wild_deg)
    found = locate.find_sources([wild, *others], use_times=use_times)
    assert error_km(found.events[0], UTTR) < 3 and [each for each, _ in found.leftovers] == [wild]


def test_an_arrays_several_arrivals_count_once():
    firsts = exact(UTTR, f_statistic=9)
    later = [replace(each, time_s=each.time_s + late_s, f_statistic=4) for each in firsts for late_s in (40, 150)]
    (once,), (thrice,) = (locate.find_sources(each).events for each in (firsts, firsts + later))
    assert thrice.posterior.area_within(0.9) == pytest.approx(once.posterior.area_within(0.9), rel=0.02)
    assert len(thrice.detections) == 15


def test_arrays_side_by_side_share_their_weight():
    twins = simulation.network(UTTR, np.array([10, 11, 100, 101]), np.array([300, 305, 300, 305]))
    four, two = (
        locate.find_sources(exact(UTTR, each)).events[0].posterior.area_within(0.9) for each in (twins, twins[::2])
    )
    assert four == pytest.approx(two, rel=0.05)


def test_two_overlapping_events_and_a_persistent_source_are_two_events():
    random, other, volcano = np.random.default_rng(0), (42.5, -111), (38, -118)
    events = [*simulation.detections_of(UTTR, 0, RING, random), *simulation.detections_of(other, 120, RING, random)]
    hum = [
        each for at_s in range(-3600, 3600, 420) for each in simulation.detections_of(volcano, at_s, RING[2:4], random)
    ]
    found = locate.find_sources(events + hum)
    assert sorted(error_km(event, UTTR) < 60 for event in found.events) == [False, True]
    assert min(error_km(event, other) for event in found.events) < 60 and len(found.leftovers) == len(hum)
    steady = locate.find_sources(hum)
    assert steady.events[0].posterior.level_at(*volcano) < 0.99 and "steady or repeating" in steady.notes[0]


@pytest.mark.parametrize("use_times", [True, False])
def test_nearly_parallel_bearings_give_a_long_region(use_times):
    places = simulation.network(UTTR, np.array([0, 2, 4]), np.array([400, 500, 600]))
    facts = locate.find_sources(exact(UTTR, places), use_times=use_times).described()
    assert facts["area_90_km2"] > 1e5 and not facts["bounded"] and "nearly parallel" in facts["cautions"][1]


def test_events_among_many_random_detections_get_a_caution():
    random = np.random.default_rng(0)
    noise = [locate.Detection(*place, *random.uniform(0, [360, 86_400])) for place in RING[:4] for _ in range(40)]
    real, *chance = locate.find_sources(exact(UTTR, origin_s=40_000) + noise).described()["events"]
    assert not real["cautions"] and chance and all("by chance" in each["cautions"][-1] for each in chance)


def test_dates_alone_are_not_arrival_times():
    found = locate.find_sources(
        [replace(each, time_s=3600.0 * (number % 2)) for number, each in enumerate(exact(UTTR))]
    )
    assert error_km(found.events[0], UTTR) < 3 and found.described()["origin_time"] is None


def test_bearings_that_do_not_meet_are_refused():
    away = [replace(each, back_azimuth_deg=each.back_azimuth_deg + 180) for each in exact(UTTR, RING[::2])]
    with pytest.raises(InputError, match="do not meet"):
        locate.find_sources(away)
    with pytest.raises(InputError, match="one array"):
        locate.find_sources([away[0], replace(away[0], back_azimuth_deg=5)])


def test_a_mirror_is_settled_by_the_other_arrays():
    first, *others = exact(UTTR, RING[:3])
    paired = replace(first, back_azimuth_deg=77, mirror_back_azimuth_deg=first.back_azimuth_deg)
    assert (
        len((event := locate.find_sources([paired, *others]).events[0]).detections) == 3 and error_km(event, UTTR) < 3
    )


def test_rays_undo_the_winds_drift():
    """In winter, arrays to the north and south both point downwind of the source."""
    places, detections = simulation.network(UTTR, np.array([5, 170, 60, 130]), np.array([250, 260, 230, 450])), []
    for each in exact(UTTR, places, START.timestamp - 182 * 86400):
        azimuth_deg, range_km = map(float, towards(*UTTR, each.latitude, each.longitude))
        rays = infrasound.trace_rays(
            infrasound.climatology(*UTTR, "2021-01-14T18:00"), azimuth_deg, range_km=1.3 * range_km
        ).to_pandas()
        ray = rays.loc[(abs(rays.range_km - range_km) + rays.turning_height_km).idxmin()]
        time_s = each.time_s + range_km / ray.celerity_km_s - range_km / 0.293
        detections.append(replace(each, back_azimuth_deg=each.back_azimuth_deg - ray.deviation_deg, time_s=time_s))
    plain, corrected = (
        locate.find_sources(detections, atmosphere=air, members=12).events[0] for air in (None, "climatology")
    )
    assert error_km(corrected, UTTR) < 0.5 * error_km(plain, UTTR) and corrected.posterior.level_at(*UTTR) < 0.9


@pytest.mark.parametrize("source", [UTTR, (-15, 179.99), (89.95, 40)])
def test_geojson_rings_hold_their_area_and_the_source(source):
    places = simulation.network(source, np.array([0, 100, 230]), np.array([300, 300, 300]))
    (point, _, region, *_) = geojson(locate.find_sources(exact(source, places)))["features"]
    ((ring,),), (longitude, latitude) = region["geometry"]["coordinates"], point["geometry"]["coordinates"]
    x, y = np.radians(ring).T
    area_km2 = -(6371**2) * np.trapezoid(np.sin(y), x)
    assert area_km2 == pytest.approx(region["properties"]["area_km2"], rel=0.03) and ring[0] == ring[-1]
    assert Outline(ring).contains_points([(longitude + turn, latitude) for turn in (-360, 0, 360)]).any()
