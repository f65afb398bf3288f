"""A map of located events."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from farfield.earth.geodesics import follow_geodesic, offset_from, on_plane_km
from farfield.earth.places import longitude_near, place_name
from farfield.earth.relief import open_relief
from farfield.locate.options import LEVELS
from farfield.locate.regions import outlines
from farfield.locate.sources import Event, Sources

_PIXELS = 160


def plot_sources(sources: Sources, truth: tuple[float, float] | None = None) -> Figure:
    """The network with every event, and a closer view of the best one. Distances from that one are true."""
    figure, best = Figure((12, 6.6), layout="constrained"), sources.events[0]
    centre, panels = (best.latitude, best.longitude), figure.subplots(1, 2)
    for axes, events in zip(panels, (sources.events, [best]), strict=True):
        shown = [_draw_event(axes, event, centre, number) for number, event in enumerate(events, start=1)]
        if truth is not None:
            axes.plot(*on_plane_km(*centre, *truth), "k*", markersize=10, label="the true source")
        points_km = np.hstack([part for each in shown for part in (each if axes is panels[0] else each[:1])])
        middle_km, reach_km = (points_km.max(axis=1) + points_km.min(axis=1)) / 2, 0.6 * np.ptp(points_km, axis=1).max()
        _draw_earth(axes, centre, middle_km, reach_km)
    panels[1].legend(fontsize="small", ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
    facts = best.described()
    when = f" at {facts['origin_time']}" if facts["origin_time"] else ""
    where = place_name(round(centre[0], 3), round(centre[1], 3))
    figure.suptitle(f"Event 1: {where}{when}; 0.90 region {facts['area_90_km2']:,.0f} km²")
    remarks = ". ".join(text[0].upper() + text[1:] for text in (*facts["cautions"], *sources.notes))
    figure.supxlabel(textwrap.fill(remarks, 170), fontsize="small", color="0.3", parse_math=False)
    return figure


def _draw_event(axes: Axes, event: Event, centre: tuple[float, float], number: int) -> list[np.ndarray]:
    """Gives the points of its regions, and of its arrays."""
    colour, rings_km, arrays_km = f"C{number - 1}", [], []
    for level, style in zip(LEVELS, ("-", "--", ":"), strict=True):
        for index, ring in enumerate(ring for polygon in outlines(event.posterior, level) for ring in polygon):
            rings_km.append(on_plane_km(*centre, ring.latitude, ring.longitude))
            axes.plot(*rings_km[-1], style, color=colour, label=None if index else f"{level:.2f} region")
    for index, (reading, range_km) in enumerate(
        zip(event.posterior.readings, event.posterior.range_km[:, event.posterior.log_density.argmax()], strict=True)
    ):
        seen = reading.detection
        arrays_km.append(on_plane_km(*centre, [seen.latitude], [seen.longitude]))
        for bearing_deg in filter(np.isfinite, (seen.back_azimuth_deg, seen.mirror_back_azimuth_deg)):
            ray = follow_geodesic(
                seen.latitude, seen.longitude, bearing_deg + reading.shift_deg, np.linspace(0, 1.3 * range_km, 40)
            )
            axes.plot(*on_plane_km(*centre, ray.latitude, ray.longitude), color=colour, linewidth=0.5, alpha=0.7)
        axes.plot(*arrays_km[-1], "k^", label=None if index else "an array, and its bearing")
        axes.annotate(
            seen.array,
            tuple(arrays_km[-1][:, 0]),
            (4, 4),
            textcoords="offset points",
            fontsize="small",
            parse_math=False,
        )
    axes.plot(
        *on_plane_km(*centre, event.latitude, event.longitude),
        "+",
        color=colour,
        markersize=10,
        label="the likeliest place",
    )
    return [np.hstack(rings_km), np.hstack(arrays_km)]


def _draw_earth(axes: Axes, centre: tuple[float, float], middle_km: np.ndarray, reach_km: float) -> None:
    east_km, north_km = np.meshgrid(*(each + np.linspace(-reach_km, reach_km, _PIXELS) for each in middle_km))
    places = offset_from(*centre, east_km.ravel(), north_km.ravel())
    with open_relief(None) as relief:
        land = relief.depth_m(places).reshape(east_km.shape) <= 0
    axes.contourf(east_km, north_km, land, [-0.5, 0.5, 1.5], colors=["#e8f1f8", "#f7f4ec"], zorder=0)
    longitude = longitude_near(places.longitude, centre[1])
    for values, label in (
        (places.latitude, _parallel),
        (np.where(abs(longitude - centre[1]) < 170, longitude, np.nan), _meridian),
    ):
        lines = axes.contour(
            east_km,
            north_km,
            values.reshape(east_km.shape),
            locator=MaxNLocator(5),
            colors="0.7",
            linewidths=0.4,
            linestyles="-",
        )
        axes.clabel(lines, fmt=label, inline=False, fontsize="x-small", colors="0.45")
    limits = {"xlim": east_km[0, [0, -1]], "ylim": north_km[[0, -1], 0]}
    axes.set(**limits, aspect=1, xlabel="East of event 1 (km)", ylabel="North of event 1 (km)")


def _meridian(longitude: float) -> str:
    return place_name(0, longitude).split()[1]


def _parallel(latitude: float) -> str:
    return place_name(latitude, 0).split()[0]
