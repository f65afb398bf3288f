"""A picture of each array's windows and detections."""

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from farfield.files.errors import InputError
from farfield.locate.bearings import Bearings
from farfield.locate.estimators import bearing_deg

MOST_ARRAYS = 30


def plot_bearings(bearings: Bearings) -> Figure:
    """A row for each array: bearing, speed and F against time."""
    if len(bearings.arrays) > MOST_ARRAYS:
        raise InputError(f"a plot holds at most {MOST_ARRAYS} arrays; give fewer")
    figure = Figure((13, 1.2 + 1.9 * len(bearings.arrays)), layout="constrained")
    rows = figure.subplots(len(bearings.arrays), 3, sharex="row", squeeze=False)
    for (direction, speed, strength), each in zip(rows, bearings.arrays, strict=True):
        scan, time = each.scan, _times(each.scan.starts_s + each.windows.length_s / 2)
        style = {"c": np.where(scan.f_statistic > each.threshold, "C0", "0.75"), "s": 6, "linewidths": 0}
        if each.array.line is None:  # on a line, a window has no bearing of its own
            direction.scatter(time, bearing_deg(scan.slowness_s_km), **style)
            speed.scatter(time, 1000 / np.hypot(*scan.slowness_s_km.T).clip(1e-3), **style)
        strength.scatter(time, scan.f_statistic, **style)
        strength.plot(time, each.threshold, "k--", linewidth=0.7)
        peaks = _times(np.array([one.time_s for one in each.detections]))
        shown = (
            (direction, "back_azimuth_deg"),
            (direction, "mirror_back_azimuth_deg"),
            (speed, "trace_velocity_m_s"),
            (strength, "f_statistic"),
        )
        for axes, name in shown:
            axes.plot(peaks, [getattr(one, name) for one in each.detections], "o", color="C3", fillstyle="none")
        direction.set(ylim=(0, 360), yticks=range(0, 361, 90), ylabel=f"{each.array.name}\nBack-azimuth (°)")
        speed.set(ylim=(250, 600), ylabel="Speed (m/s)")
        strength.set(yscale="log", ylabel="F", ylim=(1, max(12, strength.get_ylim()[1] * 1.3)))
        strength.yaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
        strength.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=6))
        strength.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    figure.suptitle(
        f"Windows, blue above the dashed threshold; detections, circled, by {bearings.estimator}. Times are UTC"
    )
    return figure


def _times(seconds: np.ndarray) -> np.ndarray:
    return (1000 * seconds).astype("datetime64[ms]")
