"""Pictures of the ocean's results."""

import json
import textwrap

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from farfield.ocean.results import SOURCE_KEYS

LOSS_LABEL = "Loss (dB re 1 m)"
_LAND = "tan"
_MOST_RANGES_DRAWN = 2000


def plot(result: xr.Dataset) -> Figure:
    """A result of `transmission_loss`, `tl_ensemble`, `tl_pdf`, `trace_rays` or `received_level_map`."""
    figure, settings = Figure(layout="constrained"), json.loads(result.config)
    if "level_db" in result:
        _draw_map(figure, result)
        bands, level_db = result.frequency_hz.values, 10 * np.log10((10 ** (result.source_level_db.values / 10)).sum())
        source = f"{' to '.join(f'{hz:g}' for hz in np.unique(bands[[0, -1]]))} Hz, {level_db:.1f} dB re 1 µPa m in all"
        figure.suptitle(f"{source}, {settings['source_depth_m']:g} m deep")
    else:
        draw = _draw_pdfs if "pdf" in result else _draw_rays if "ray_depth_m" in result else _draw_line
        draw(figure, result, settings)
        figure.suptitle(f"{settings['frequency_hz']:g} Hz, source {settings['source_depth_m']:g} m deep")
    sources = ". ".join(f"{key.title()}: {result.attrs[key]}" for key in SOURCE_KEYS if key in result.attrs)
    figure.supxlabel(
        textwrap.fill(sources, int(16 * figure.get_figwidth())), fontsize="x-small", color="0.3", parse_math=False
    )
    return figure


def draw_loss(axes: Axes, range_km: np.ndarray, depth_m: np.ndarray, tl_db: np.ndarray) -> QuadMesh:
    loudest = 5 * np.floor(np.nanpercentile(tl_db, 1) / 5)
    return _draw_field(axes, range_km, depth_m, tl_db, cmap="magma_r", vmin=loudest, vmax=loudest + 55)


def draw_seabed(axes: Axes, range_km: np.ndarray, floor_m: np.ndarray, bottom_m: float | None = None) -> None:
    """Filled, unless the field below it is to be seen down to `bottom_m`."""
    if bottom_m is None:
        bottom_m = 1.04 * floor_m.max()
        axes.fill_between(range_km, floor_m, bottom_m, color=_LAND, linewidth=0)
    axes.plot(range_km, floor_m, color=_LAND, linewidth=1.5)
    axes.set(xlim=(0, range_km[-1]), ylim=(bottom_m, 0), xlabel="Range (km)", ylabel="Depth (m)")


def _draw_field(axes: Axes, range_km: np.ndarray, depth_m: np.ndarray, values: np.ndarray, **style: object) -> QuadMesh:
    every = 1 + len(range_km) // _MOST_RANGES_DRAWN
    return axes.pcolormesh(range_km[::every], depth_m, values[::every].T, shading="nearest", **style)  # type: ignore[arg-type]


def _draw_line(figure: Figure, result: xr.Dataset, settings: dict) -> None:
    field, range_km = "field_tl_db" in result, result.range_m.values / 1000
    figure.set_size_inches(10, 7.5 if field else 4.2)
    panels = figure.subplots(1 + field, sharex=True, squeeze=False, height_ratios=[1, 1.6][: 1 + field])[:, 0]
    panels[0].plot(range_km, result.tl_db, linewidth=0.6)
    loudest, quietest = np.nanmin(result.tl_db), np.nanpercentile(result.tl_db, 99.5)
    panels[0].set(xlim=(0, range_km[-1]), ylim=(min(quietest + 5, loudest + 140), loudest - 3), ylabel=LOSS_LABEL)
    panels[0].set_title(f"Receiver {settings['receiver_depth_m']:g} m deep", fontsize="medium")
    panels[-1].set_xlabel("Range (km)")
    if field:
        depth_m = result.depth_m.values
        image = draw_loss(panels[1], result.field_range_m.values / 1000, depth_m, result.field_tl_db.values)
        draw_seabed(panels[1], range_km, result.floor_depth_m.values, depth_m[-1] if "dz_m" in settings else None)
        figure.colorbar(image, ax=panels[1], label=LOSS_LABEL, extend="both")


def _draw_pdfs(figure: Figure, result: xr.Dataset, settings: dict) -> None:
    range_km, depth_m, percentile_db = result.range.values / 1000, result.depth.values, result.tl_percentile_db.values
    fields, shares = len(depth_m) > 1, result.percentile.values
    figure.set_size_inches(10, 9 if fields else 4.5)
    panels = figure.subplots(3 if fields else 1, sharex=True, squeeze=False)[:, 0]
    level = abs(depth_m - settings["source_depth_m"]).argmin()
    pdf = result.pdf.values[:, level]
    image = _draw_field(panels[0], range_km, result.tl_bin.values, pdf, cmap="Blues", vmin=0, vmax=0.12)
    figure.colorbar(image, ax=panels[0], label="Probability per dB", extend="max")
    panels[0].plot(range_km, percentile_db[:, level], "k", linewidth=0.6)
    panels[0].set(xlim=(0, range_km[-1]), ylim=(140, 40), ylabel=LOSS_LABEL, xlabel="Range (km)")
    listed = ", ".join(f"{share:g}" for share in shares)
    panels[0].set_title(f"PDF {depth_m[level]:g} m deep, with percentiles {listed}", fontsize="medium")
    if not fields:
        return
    middle = abs(shares - 50).argmin()
    figure.colorbar(
        draw_loss(panels[1], range_km, depth_m, percentile_db[..., middle]), label=LOSS_LABEL, extend="both"
    )
    panels[1].set_title(f"Percentile {shares[middle]:g}", fontsize="medium")
    if "probability_below" in result:
        values, top, label = result.probability_below.values[..., 0], 1, "Probability"
        title = f"Loss below {result.figure_of_merit_db.values[0]:g} dB"
    else:
        values, top, label = percentile_db[..., -1] - percentile_db[..., 0], None, "Spread (dB)"
        title = f"From percentile {shares[0]:g} to {shares[-1]:g}"
    figure.colorbar(_draw_field(panels[2], range_km, depth_m, values, cmap="viridis", vmin=0, vmax=top), label=label)
    panels[2].set_title(title, fontsize="medium")
    for axes in panels[1:]:
        draw_seabed(axes, range_km, result.floor_depth_m.values)
    for axes in panels:
        axes.label_outer()


def _draw_rays(figure: Figure, result: xr.Dataset, settings: dict) -> None:
    """A row for each method: its sound speed, its rays and their loss."""
    methods = result if "cast_method" in result.dims else result.expand_dims(cast_method=[""])
    range_km, rows = result.range_m.values / 1000, methods.sizes["cast_method"]
    figure.set_size_inches(13, 2 + 2.3 * rows)
    panels = figure.subplots(rows, 3, sharex="col", sharey=True, squeeze=False, width_ratios=[1, 3, 3])
    loudest = 5 * np.floor(np.nanpercentile(result.incoherent_tl_db, 2) / 5)
    for (speeds, rays, losses), name in zip(panels, methods.cast_method.values, strict=True):
        one = methods.sel(cast_method=name)
        speeds.plot(one.sound_speed_m_s, one.level_m)
        speeds.set(xlabel="Speed (m/s)", ylabel="Depth (m)", title=name)
        for ray_m, bounces in zip(one.ray_depth_m.values, one.floor_bounces.values, strict=True):
            rays.plot(range_km, ray_m, "C1" if bounces.any() else "C0", linewidth=0.5)
        style = {"cmap": "magma_r", "vmin": loudest, "vmax": loudest + 40}
        image = _draw_field(losses, range_km, one.depth_m.values, one.incoherent_tl_db.values, **style)
        for axes in (rays, losses):
            draw_seabed(axes, range_km, one.floor_depth_m.values)
    for axes in panels.flat:
        axes.label_outer()
    panels[0, 1].set_title("Rays; orange ones meet the floor", fontsize="medium")
    panels[0, 2].set_title(
        f"Incoherent loss of the fan from {settings['fan_deg'][0]:g}° to {settings['fan_deg'][1]:g}°", fontsize="medium"
    )
    figure.colorbar(image, ax=panels, label=LOSS_LABEL, extend="both", aspect=12 + 8 * rows)


def _draw_map(figure: Figure, result: xr.Dataset) -> None:
    maps = [("Unperturbed", result.level_db, result.get("threshold_range_m"))]
    for share in np.unique(result.percentile.values[[0, -1]]) if "percentile" in result.coords else ():
        at = result.sel(percentile=share)
        maps.append((f"Percentile {share:g}", at.level_percentile_db, at.get("threshold_range_percentile_m")))
    figure.set_size_inches(max(4.2 * len(maps), 9), 6.5 if len(maps) > 1 else 8)
    bearings, range_km = np.radians(result.bearing_deg.values), result.range_m.values / 1000
    gaps = np.diff(bearings, append=bearings[0] + 2 * np.pi)
    half_width = min(gaps.min(), np.radians(45)) / 2
    edges_km = np.append(0, range_km)
    low, high = np.nan_to_num(np.nanpercentile(result.level_db[:, range_km >= range_km[-1] / 100], [2, 99.5]))
    style = {"cmap": "magma", "vmin": max(low - 5, high - 80), "vmax": high}
    panels = figure.subplots(1, len(maps), subplot_kw={"projection": "polar"}, squeeze=False)[0]
    outline = [withStroke(linewidth=2.5, foreground="w")]
    for axes, (title, level_db, reach_m) in zip(panels, maps, strict=True):
        for bearing, row, length_m in zip(bearings, level_db.values, result.radial_length_m.values, strict=True):
            wedge = bearing + np.linspace(-half_width, half_width, 7)
            axes.fill_between(wedge, length_m / 1000, range_km[-1], color=_LAND, linewidth=0)
            image = axes.pcolormesh(wedge, edges_km, row[:, None].repeat(len(wedge) - 1, axis=1), **style)
        for index, row in enumerate([] if reach_m is None else reach_m):
            # The line is left open across a gap in the radials.
            closing = np.where(gaps > 3 * half_width, np.nan, 1)[:, None] ** [0, 0, 1]
            angles, radii = bearings[:, None] + half_width * np.array([-1, 1, 1]), row.values[:, None] * closing / 1000
            label = f"Farthest range at {row.threshold_db.item():g} dB"
            axes.plot(
                np.append(angles, angles[0, 0] + 2 * np.pi),
                np.append(radii, radii[0, 0]),
                f"C{(9, 2, 0, 8)[index % 4]}",
                label=label,
            )
        axes.set(theta_zero_location="N", theta_direction=-1, ylim=(0, range_km[-1]), xlabel=title)
        axes.yaxis.set_major_formatter("{x:g} km")
        axes.grid(alpha=0.3)
        for tick in axes.get_yticklabels():
            tick.set(path_effects=outline, fontsize="x-small")
    figure.colorbar(
        image, ax=panels, label="Received level (dB re 1 µPa)", location="bottom", shrink=0.5, extend="both"
    )
    if "threshold_db" in result.coords:
        panels[0].legend(loc="upper left", bbox_to_anchor=(-0.15, 1.2), fontsize="small")
