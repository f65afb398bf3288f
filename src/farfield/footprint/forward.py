"""Footprints times fluxes: the modelled enhancements, and the sparse matrix H."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from scipy import sparse

from farfield.earth.places import longitude_near
from farfield.earth.windows import open_grids
from farfield.files.errors import InputError
from farfield.files.patterns import matching_files
from farfield.files.provenance import provenance
from farfield.footprint.fluxes import HOUR_S, FluxMap
from farfield.footprint.maps import box_of
from farfield.footprint.options import INTERVAL_FACTOR
from farfield.footprint.regridding import Edges, Regridder
from farfield.footprint.stored import Stored, read_footprint
from farfield.footprint.units import PPM

Footprints = str | Path | Iterable[str | Path | xr.Dataset]
Progress = Callable[[int, int], None] | None


@dataclass(frozen=True)
class FluxFile:
    path: str | Path
    variable: str | None = None
    units: str | None = None
    species: str | None = None


@dataclass(frozen=True)
class Response:
    """How each footprint answers a flux map. Maps are [row, column], in µmol m-2 s-1 and averaged over the hours seen.

    `sensitivity` is [footprint, cell]: the ppm that a cell adds if its flux moves by its `spread`.
    """

    enhancement_ppm: np.ndarray
    share_off_grid: np.ndarray
    interval_factor: np.ndarray  # NaN unless the footprint is emulated
    sensitivity: sparse.csr_array
    mean_flux: np.ndarray
    mean_spread: np.ndarray
    edges: Edges
    latitudes: np.ndarray
    longitudes: np.ndarray
    comment: str


def read_footprints(footprints: Footprints) -> list[Stored]:
    given = [footprints] if isinstance(footprints, str | Path | xr.Dataset) else list(footprints)
    held = [each for each in given if isinstance(each, xr.Dataset)]
    named = [each for each in given if not isinstance(each, xr.Dataset)]
    paths = matching_files(named, "footprints", "**/*foot.nc") if named or not held else []
    # STILT's output folder links to each file a second time.
    return [*map(read_footprint, held), *map(read_footprint, {path.resolve(): path for path in paths}.values())]


def respond(
    footprints: Sequence[Stored],
    flux_file: FluxFile,
    spread: Callable[[np.ndarray], np.ndarray] = abs,
    progress: Progress = None,
) -> Response:
    path = Path(flux_file.path)
    enhancement_ppm, off_grid, rows = np.zeros(len(footprints)), np.zeros(len(footprints)), {}
    factors, hours_s = np.zeros(len(footprints)), set[float]()
    comments = set()
    with open_grids(path) as file:
        flux = FluxMap(path, file, _joint_box(footprints), flux_file.variable, flux_file.units, flux_file.species)
        for done, index in enumerate(np.argsort([each.time_s for each in footprints], kind="stable"), start=1):
            footprint = footprints[index]
            layers, about = footprint.layers(), footprint.attributes
            periods = _periods(footprint, flux, float(about.get("hours", 1)))
            hours_s.update(*periods)
            comments.add(about.get("comment", ""))
            enhancement_ppm[index], on_grid, rows[index] = _apply(footprint, layers, periods, flux, spread)
            off_grid[index] = _share_off_grid(layers, on_grid, about.get("total"))
            factors[index] = about.get(INTERVAL_FACTOR, np.nan)
            if progress is not None:
                progress(done, len(footprints))
        shares = _shares(flux, hours_s).items()
        mean_flux = sum(share * flux.step(step) for step, share in shares)
        mean_spread = sum(share * spread(flux.step(step)) for step, share in shares)
    sensitivity = sparse.vstack([rows[index] for index in range(len(rows))], format="csr")
    maps = mean_flux, mean_spread, flux.edges, flux.latitudes, flux.longitudes
    comment = " ".join(sorted(comments)).strip()
    return Response(enhancement_ppm, off_grid, factors, sensitivity, *maps, comment)  # type: ignore[arg-type]


def _share_off_grid(layers: np.ndarray, on_grid: float, total: float | None) -> float:
    """NaN for a footprint that reaches its own grid's edge and does not tell its total."""
    if total is None and (layers[:, [0, -1]].any() or layers[:, :, [0, -1]].any()):
        return np.nan
    total = max(total or 0, layers.sum(dtype=float))
    return round(max(1 - on_grid / total, 0), 6) if total else 0


def _joint_box(footprints: Sequence[Stored]) -> tuple[float, float, float, float]:
    boxes = np.array([box_of(each.edges) for each in footprints])
    boxes[:, :2] += longitude_near(boxes[:, :1], boxes[0, 0]) - boxes[:, :1]
    return boxes[:, 0].min(), boxes[:, 1].max(), boxes[:, 2].min(), boxes[:, 3].max()


def _periods(footprint: Stored, flux: FluxMap, hours: float) -> list[list[float]]:
    """The starts of the hours that each layer stands for."""
    if not footprint.summed:
        return [[start_s] for start_s in footprint.starts_s.tolist()]
    if flux.changes_within_a_day:
        raise InputError(
            f"{footprint.name}: is summed over time, but {flux.path} changes within a day; "
            "give hourly footprints, or a steady flux"
        )
    return [(footprint.time_s - HOUR_S * np.arange(1, np.ceil(hours) + 1)).tolist()]


def _shares(flux: FluxMap, hours_s: Iterable[float]) -> dict[int, float]:
    totals: Counter = Counter()
    for start_s in hours_s:
        totals.update(flux.steps_in_hour(start_s))
    return {step: total / totals.total() for step, total in totals.items()}


def _apply(
    footprint: Stored,
    layers: np.ndarray,
    periods: list[list[float]],
    flux: FluxMap,
    spread: Callable[[np.ndarray], np.ndarray],
) -> tuple[float, float, sparse.csr_array]:
    """The enhancement, the influence that lies on the flux's cells, and the row of H."""
    by_step: dict[int, Any] = {}
    for layer, hours_s in zip(layers, periods, strict=True):
        for step, share in _shares(flux, hours_s).items():
            by_step[step] = by_step.get(step, 0) + share * layer
    regrid, enhancement_ppm, on_grid = Regridder(footprint.edges, flux.edges), 0.0, 0.0
    cells, values = [], []
    for step, layer in by_step.items():
        moved, row, column = regrid.filled(layer)
        fluxes = flux.step(step)[row, column]
        enhancement_ppm, on_grid = enhancement_ppm + moved @ fluxes, on_grid + moved.sum()
        cells.append(np.ravel_multi_index((row, column), flux.shape))
        values.append(moved * spread(fluxes))
    where = np.concatenate(cells)
    return (
        enhancement_ppm,
        on_grid,
        sparse.csr_array((np.concatenate(values), (0 * where, where)), (1, np.prod(flux.shape))),
    )


def receptor_table(footprints: Sequence[Stored], response: Response) -> xr.Dataset:
    columns = {
        "time": np.array([each.time_s for each in footprints]).astype("datetime64[s]"),
        **{name: [getattr(each, name) for each in footprints] for name in ("latitude", "longitude", "height_m")},
        "share_off_grid": response.share_off_grid,
    }
    return xr.Dataset({name: ("observation", values) for name, values in columns.items()})


def model_concentrations(
    footprints: Footprints,
    flux: str | Path,
    *,
    flux_variable: str | None = None,
    flux_units: str | None = None,
    species: str | None = None,
    progress: Progress = None,
) -> xr.Dataset:
    """What a flux map adds at each footprint's receptor, as `enhancement_ppm`, in order of time."""
    stored = sorted(read_footprints(footprints), key=lambda each: each.time_s)
    response = respond(stored, FluxFile(flux, flux_variable, flux_units, species), progress=progress)
    result = receptor_table(stored, response)
    for unit in ("ppm", "ppb"):
        result[f"enhancement_{unit}"] = ("observation", response.enhancement_ppm / PPM[unit], {"units": unit})
    if np.isfinite(response.interval_factor).any():
        # Sources and sinks may cancel, but their errors need not.
        sources_ppm = (response.sensitivity.sum(axis=1) + response.enhancement_ppm) / 2
        factors = response.interval_factor ** np.array([[-1], [1]])
        ends = sources_ppm * factors + (response.enhancement_ppm - sources_ppm) / factors
        for name, end in zip(("low", "high"), ends, strict=True):
            described = {"units": "ppm", "long_name": f"{name} end of the emulator's 90 % interval"}
            result[f"enhancement_{name}_ppm"] = ("observation", end, described)
    about = provenance("Modelled concentrations", {"flux": Path(flux).name, "species": species})
    return result.assign_attrs(about, comment=response.comment)
