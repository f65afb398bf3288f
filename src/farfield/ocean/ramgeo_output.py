"""Write RAMGEO's files: `ramgeo.in`, `tl.line` and `tl.grid`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from farfield.files.atomic import atomic_path, write_text
from farfield.ocean.environment import Environment, scene_of
from farfield.ocean.grid import REFERENCE_SPEED_M_S, resolution_for, sponge_m
from farfield.ocean.options import Accuracy
from farfield.ocean.ramgeo_file import Ramgeo
from farfield.ocean.section import ATTENUATION, Section

if TYPE_CHECKING:
    import xarray as xr

# RAMGEO's scheme is of second order, so it needs more nodes than ours. The first is the paper's grid.
_NODES_A_WAVELENGTH = {"fast": 5, "standard": 20, "high": 80}
_SPONGE_DB_A_WAVELENGTH = 10.0
_FIELD_RANGES, _FIELD_DEPTHS = 500, 250


def write_ramgeo(
    path: str | Path,
    where: Environment | Ramgeo,
    frequency_hz: float | None = None,
    source_depth_m: float | None = None,
    receiver_depth_m: float | None = None,
    accuracy: Accuracy = "standard",
) -> None:
    """Save an environment as a `ramgeo.in`, which has no absorption in the water."""
    resolution_for(accuracy)
    scene = scene_of(where, frequency_hz, source_depth_m)
    if receiver_depth_m is None:
        receiver_depth_m = where.receiver_depth_m if isinstance(where, Ramgeo) else scene.source_depth_m
    environment, depths_m = scene.environment, (scene.source_depth_m, receiver_depth_m)
    title = "; ".join(f"{key}: {text}" for key, text in environment.sources.items())
    nodes = _NODES_A_WAVELENGTH[accuracy]
    write_text(
        Path(path), ramgeo_text(title, environment.section, environment.range_m, scene.frequency_hz, depths_m, nodes)
    )


def ramgeo_text(
    title: str,
    section: Section,
    range_m: float,
    frequency_hz: float,
    source_and_receiver_m: tuple[float, float],
    nodes_a_wavelength: float,
) -> str:
    """Points lie on the grid, at most one to a node or step, because RAMGEO garbles closer ones."""
    dr_m = float(f"{REFERENCE_SPEED_M_S / frequency_hz:.6g}")
    dz_m, sponges_m = float(f"{dr_m / nodes_a_wavelength:.6g}"), sponge_m(section, frequency_hz)
    corners_m, floor_m = section.floor_points(range_m)
    bottom_m = floor_m.max() + sponges_m.sum(axis=1).max()
    strides = math.ceil(range_m / dr_m / _FIELD_RANGES), math.ceil(floor_m.max() / dz_m / _FIELD_DEPTHS)
    lines = [
        " ".join(title.split()),
        "{:.8g} {:.8g} {:.8g}    freq zs zr".format(frequency_hz, *source_and_receiver_m),
        f"{range_m:.8g} {dr_m:g} {strides[0]}    rmax dr ndr",
        f"{bottom_m:.6g} {dz_m:g} {strides[1]} {floor_m.max():.6g}    zmax dz ndz zmplt",
        f"{REFERENCE_SPEED_M_S:g} 8 1 0    c0 np ns rs",
    ]
    corners_m = _on_grid(corners_m, dr_m)
    lines += _block(corners_m, section.floor_at(corners_m), "range depth")
    levels_m = _on_grid(section.depth_m[section.depth_m < bottom_m - dz_m], dz_m)
    for profile, (start_m, thickness_m) in enumerate(sponges_m):
        lines += [f"{section.profile_range_m[profile]:.8g}    start range"] * (profile > 0)
        lines += _block(levels_m, np.interp(levels_m, section.depth_m, section.speed_m_s[profile]), "z c_water")
        knots_m, ramp = section.seabed.depth_m[profile], np.linspace(0, 1, 4)
        # A boundary becomes the two nodes on either side of it.
        nodes = (
            np.concatenate([knots_m[knots_m < start_m + thickness_m - dz_m], start_m + ramp * (thickness_m - dz_m)])
            / dz_m
        )
        depth_m = dz_m * np.union1d(np.floor(nodes), np.ceil(nodes))
        values = np.array([np.interp(depth_m, knots_m, row) for row in section.seabed.values[:, profile]])
        values[ATTENUATION] += _SPONGE_DB_A_WAVELENGTH * np.maximum((depth_m - start_m) / thickness_m, 0) ** 2
        for row, label in zip(values, ("z c_seabed", "z density", "z attenuation"), strict=True):
            lines += _block(depth_m, row, label)
    return "\n".join(lines) + "\n"


def _on_grid(positions_m: np.ndarray, step_m: float) -> np.ndarray:
    return step_m * np.unique(np.rint(positions_m / step_m))


def _block(positions_m: np.ndarray, values: np.ndarray, label: str) -> list[str]:
    lines = [f"{position:.9g} {value:.7g}" for position, value in zip(positions_m, values, strict=True)]
    return [f"{lines[0]}    {label}", *lines[1:], "-1 -1"]


def write_tl_line(target: Path, result: xr.Dataset) -> None:
    with atomic_path(target) as partial:
        np.savetxt(partial, np.column_stack([result.range_m, result.tl_db]), "%16.6f")


def write_tl_grid(target: Path, result: xr.Dataset) -> None:
    """Fortran's sequential records: the number of depths, and then the loss at those depths for each range."""
    values = result.field_tl_db.values.astype(np.float32)
    records = np.pad(values.view(np.int32), ((0, 0), (1, 1)), constant_values=4 * values.shape[1])
    with atomic_path(target) as partial, partial.open("wb") as file:
        np.array([4, values.shape[1], 4], np.int32).tofile(file)
        records.tofile(file)
