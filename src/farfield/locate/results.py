"""Write bearings and sources, in the form that each file's suffix asks for."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from farfield import locate
from farfield.files import outputs
from farfield.files.atomic import write_json
from farfield.files.provenance import provenance
from farfield.locate.detections import as_table

if TYPE_CHECKING:
    from farfield.locate.bearings import Bearings
    from farfield.locate.sources import Sources


def write_bearings(bearings: Bearings, targets: Sequence[Path]) -> None:
    windows = {each.array.name: vars(each.windows) for each in bearings.arrays}
    table = as_table(bearings.detections).assign_attrs(
        provenance("Infrasound detections", {"estimator": bearings.estimator, "windows": windows})
    )
    remarks = [f"{table.title}, by {bearings.estimator} (Farfield {table.farfield_version})", *bearings.notes]
    remarks += [
        f"{name}: {each['band_hz'][0]:g} to {each['band_hz'][1]:g} Hz in windows of {each['length_s']:g} s"
        for name, each in windows.items()
    ]
    table.attrs["comment"] = "; ".join(bearings.notes)
    outputs.write_each(targets, table, table, [*map(str, table)], remarks, lambda: locate.plot_bearings(bearings))


def write_sources(sources: Sources, targets: Sequence[Path], truth: tuple[float, float] | None = None) -> None:
    for target in targets:
        match target.suffix.lower():
            case ".json":
                write_json(target, sources.described())
            case ".geojson":
                from farfield.locate.regions import geojson

                write_json(target, geojson(sources))
            case ".png":
                outputs.write_figure(target, locate.plot_sources(sources, truth))
