"""`transmission_loss`: one solve, on a `ramgeo.in`'s grid or on ours."""

from dataclasses import replace

import numpy as np
import xarray as xr

from farfield.files.errors import InputError
from farfield.ocean.environment import Environment, require_in_water, scene_of, with_absorption
from farfield.ocean.grid import resolution_for, solve
from farfield.ocean.options import Accuracy
from farfield.ocean.ramgeo_file import Ramgeo
from farfield.ocean.ramgeo_grid import field_nodes, on_ramgeo_grid
from farfield.ocean.receivers import plan_receivers, require_values
from farfield.ocean.results import described
from farfield.ocean.solver import loss_db, pressure

_TITLE = "Ocean transmission loss"
_LINE_POINTS, _FIELD_POINTS = (1000, 1), (500, 200)


def transmission_loss(
    where: Environment | Ramgeo,
    frequency_hz: float | None = None,
    source_depth_m: float | None = None,
    receiver_depth_m: float | None = None,
    *,
    field: bool = False,
    accuracy: Accuracy | None = None,
    range_step_m: float | None = None,
    absorption: bool | None = None,
) -> xr.Dataset:
    """`tl_db(range_m)` in dB re 1 m at the receiver's depth, and with `field`, `field_tl_db(field_range_m, depth_m)`.

    A `ramgeo.in` is solved on its own grid, as RAMGEO would, unless an `accuracy` asks for ours. In any other
    environment the receiver is as deep as the source by default.
    """
    if isinstance(where, Ramgeo):
        given = {"frequency_hz": frequency_hz, "source_depth_m": source_depth_m, "receiver_depth_m": receiver_depth_m}
        changes = {name: value for name, value in given.items() if value is not None}
        if accuracy is None:
            if frequency_hz not in (None, where.frequency_hz) or range_step_m is not None:
                raise InputError(f"{where.path}: its grid fixes the frequency and range step; give an accuracy as well")
            return _as_ramgeo(replace(where, **changes), field, bool(absorption))  # type: ignore[arg-type]
        receiver_depth_m = changes.get("receiver_depth_m", where.receiver_depth_m)

    scene, accuracy = scene_of(where, frequency_hz, source_depth_m, absorption), accuracy or "standard"
    environment, resolution = scene.environment, resolution_for(accuracy)
    receiver_depth_m = scene.source_depth_m if receiver_depth_m is None else receiver_depth_m
    line = plan_receivers(environment, range_step_m, receiver_depth_m, _LINE_POINTS, 1)
    grids = [line, plan_receivers(environment, range_step_m, None, _FIELD_POINTS, 1)] if field else [line]
    section = environment.at_frequency(scene.frequency_hz)
    tl_db = [
        np.where(
            grid.in_water(section), solve(section, scene.frequency_hz, scene.source_depth_m, grid, resolution), np.nan
        )
        for grid in grids
    ]
    result = _line(line.range_m, tl_db[0][:, 0], section.floor_at(line.range_m))
    if field:
        result = _with_field(result, grids[1].range_m, grids[1].depth_m, tl_db[1])
    settings = scene.settings | {"receiver_depth_m": receiver_depth_m, "accuracy": accuracy}
    return described(result, _TITLE, settings, environment.sources)


def _as_ramgeo(deck: Ramgeo, field: bool, absorption: bool) -> xr.Dataset:
    section, grid = on_ramgeo_grid(deck)
    require_in_water(str(deck.path), deck.source_depth_m, float(section.floor_at(0)))
    if absorption:
        section = with_absorption(section, deck.frequency_hz)
    range_m, depth_m = grid.edges_m, deck.dz_m * field_nodes(deck) if field else np.empty(0)
    in_field = slice(deck.range_stride - 1, None, deck.range_stride)
    require_values(len(range_m[in_field]) * len(depth_m), f"raise ndr or ndz, or lower zmplt, in {deck.path}")
    if field and not len(range_m[in_field]) * len(depth_m):
        raise InputError(f"{deck.path}: the field has no points; lower ndr or ndz, or raise zmplt")
    counts = np.ones(len(range_m), np.int64)
    counts[in_field] += len(depth_m)
    probes = grid.probes(np.append(deck.receiver_depth_m, depth_m))
    values = pressure(section, grid, deck.source_depth_m, np.arange(len(range_m)), probes, counts)
    if not np.isfinite(values).all():
        raise InputError(f"{deck.path}: the march is unstable; set ns to 1 and rs to 0, or shorten dr")
    on_line = np.cumsum(counts) - counts
    result = _line(range_m, loss_db(values[on_line], range_m), section.floor_at(range_m))
    if field:
        field_db = loss_db(np.delete(values, on_line).reshape(-1, len(depth_m)), range_m[in_field, None])
        result = _with_field(result, range_m[in_field], depth_m, field_db)
    kept = "frequency_hz", "source_depth_m", "receiver_depth_m", "range_m", "dr_m", "dz_m", "terms"
    settings = {name: getattr(deck, name) for name in kept} | {"absorption": absorption, "precision": grid.precision}
    sources = {"environment": deck.description}
    if result.floor_depth_m.values.max() > deck.bottom_m:
        sources["caution"] = "the floor goes below zmax, where, as in RAMGEO, the grid's end reflects in its place"
    return described(result, _TITLE, settings, sources)


def _line(range_m: np.ndarray, tl_db: np.ndarray, floor_m: np.ndarray) -> xr.Dataset:
    return xr.Dataset({"tl_db": ("range_m", tl_db), "floor_depth_m": ("range_m", floor_m)}, {"range_m": range_m})


def _with_field(result: xr.Dataset, range_m: np.ndarray, depth_m: np.ndarray, tl_db: np.ndarray) -> xr.Dataset:
    axes = {"field_range_m": range_m, "depth_m": depth_m}
    return result.assign_coords(axes).assign(field_tl_db=(tuple(axes), tl_db))
