"""Write the results of the ocean's commands. A table has one column for each percentile or figure of merit."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from farfield import ocean
from farfield.app.ocean_options import Data
from farfield.files import outputs
from farfield.files.errors import InputError

if TYPE_CHECKING:
    import xarray as xr


def checked(
    targets: list[Path] | None, own_input: Path | None, data: Data, *suffixes: str, tables: Sequence[Path] = ()
) -> list[Path]:
    inputs = [*filter(None, [own_input]), *data.files()]
    for target in targets or ():
        outputs.check_output(target, (".csv", ".nc", ".png", *suffixes), inputs)
    for table in tables:
        outputs.check_output(table, (".csv",), inputs)
        if table.resolve() in (target.resolve() for target in targets or ()):
            raise InputError(f"{table}: is named for two outputs; give each its own file")
    return targets or []


def write_loss(result: xr.Dataset, targets: list[Path], field: bool) -> None:
    from farfield.ocean.ramgeo_output import write_tl_grid, write_tl_line

    table, columns = result, ["range_m", "tl_db"]
    if field:
        table = result[["field_tl_db"]].rename(field_range_m="range_m", field_tl_db="tl_db")
        columns = ["range_m", "depth_m", "tl_db"]
    _write(result, table, columns, targets, "in dB re 1 m")
    for target in targets:
        if writer := {".line": write_tl_line, ".grid": write_tl_grid}.get(target.suffix.lower()):
            writer(target, result)


def write_pdfs(result: xr.Dataset, targets: list[Path]) -> None:
    table = result[["range", "depth"]]
    table = table.assign(
        _columns(result, "tl_percentile_db", "tl_p{:g}_db") | _columns(result, "in_end_bin", "p{:g}_in_end_bin")
    )
    table = table.assign(_columns(result, "probability_below", "probability_tl_below_{:g}", "figure_of_merit_db"))
    table = table.rename(range="range_m", depth="depth_m")
    _write(result, table, ["range_m", "depth_m", *map(str, table)], targets, "in dB re 1 m; nan is in the seabed")


def write_rays(result: xr.Dataset, targets: list[Path], field: bool) -> None:
    rays = ["launch_deg", "range_m", "ray_depth_m", "travel_time_s", "surface_bounces", "floor_bounces"]
    columns = ["cast_method"] * ("cast_method" in result.dims) + (
        ["range_m", "depth_m", "incoherent_tl_db"] if field else rays
    )
    _write(result, result, columns, targets, "with loss in dB re 1 m; nan is where no ray arrives")


def write_map(result: xr.Dataset, targets: list[Path], ranges: Path | None) -> None:
    levels = result[["level_db"]].assign(_columns(result, "level_percentile_db", "level_p{:g}_db"))
    columns = ["bearing_deg", "range_m", "latitude", "longitude", *map(str, levels)]
    _write(result, levels, columns, targets, "in dB re 1 µPa; nan is on land or in the seabed")
    if ranges:
        table = result[["threshold_range_m", "beyond_range", "radial_length_m", "ends_at_coast"]]
        table = table.assign(_columns(result, "threshold_range_percentile_m", "threshold_range_p{:g}_m"))
        table = table.assign(_columns(result, "percentile_beyond_range", "p{:g}_beyond_range"))
        remarks = _remarks(result, "the farthest range at each threshold; beyond_range marks a lower bound")
        outputs.write_csv(ranges, table, ["threshold_db", "bearing_deg", *map(str, table)], remarks)


def _columns(result: xr.Dataset, name: str, pattern: str, axis: str = "percentile") -> dict[str, xr.DataArray]:
    values = result[axis].values if name in result else ()
    return {pattern.format(value): result[name].sel({axis: value}, drop=True) for value in values}


def _remarks(result: xr.Dataset, meaning: str) -> list[str]:
    from farfield.ocean.results import SOURCE_KEYS

    return [
        f"{result.title}, {meaning} (Farfield {result.farfield_version})",
        *(f"{key}: {result.attrs[key]}" for key in SOURCE_KEYS if key in result.attrs),
        outputs.settings_remark(result),
    ]


def _write(result: xr.Dataset, table: xr.Dataset, columns: list[str], targets: list[Path], meaning: str) -> None:
    outputs.write_each(targets, result, table, columns, _remarks(result, meaning), lambda: ocean.plot(result))
