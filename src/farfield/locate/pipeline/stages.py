"""Measure an event's bearings by every estimator, locate it, and run the studies."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from farfield import locate
from farfield.earth.geodesics import towards
from farfield.factory.checksums import require_unchanged
from farfield.factory.fanout import fan_out, one_blas_thread
from farfield.files.atomic import read_json, write_json
from farfield.files.errors import InputError
from farfield.files.outputs import write_csv
from farfield.locate import results
from farfield.locate.detections import as_table
from farfield.locate.options import ESTIMATORS

_TABLES = (".csv", ".json")


def bearings(settings: Mapping[str, Any], folder: Path, threads: int | None) -> None:
    """Of an event's files, those named sensors.* or *.xml give positions, and other tables give more detections."""
    from farfield.locate.pipeline.simulated import SOURCE, simulated_arrays
    from farfield.locate.plots import MOST_ARRAYS
    from farfield.locate.records import waveform_format

    require_unchanged(settings["checksums"])
    paths, options = [*map(Path, settings["checksums"])], dict(settings["recipe"])
    waveforms = [path for path in paths if waveform_format(path)]
    sensors = [path for path in paths if path.suffix.lower() == ".xml" or path.stem.lower() == "sensors"]
    tables = [path for path in paths if path.suffix.lower() in _TABLES and path not in sensors]
    if paths and not (waveforms or tables):
        raise InputError(f"{paths[0].parent}: holds no SAC, miniSEED, .csv or .json file; check locate.event")
    arrays = locate.read_arrays(waveforms, sensors, pa_per_count=options.pop("pa_per_count")) if waveforms else []
    arrays, notes = arrays if paths else simulated_arrays(), list[str]()
    for estimator in ESTIMATORS if arrays else ():
        found = locate.find_bearings(arrays, estimator, **options, workers=threads)
        pictures = [folder / "windows.png"] * (estimator == "bartlett" and len(arrays) <= MOST_ARRAYS)
        results.write_bearings(found, [folder / f"{estimator}.csv", *pictures])
        notes = notes or found.notes
    if tables:
        given = as_table(locate.read_detections(tables))
        write_csv(folder / "given.csv", given, [*map(str, given)], [])
    write_json(folder / "summary.json", {"truth": None if paths else SOURCE, "notes": notes})


def source(settings: Mapping[str, Any], folder: Path, threads: int | None) -> None:
    require_unchanged(settings["checksums"])
    measured = folder.with_name("bearings")
    truth, rows = read_json(measured / "summary.json")["truth"], {}
    estimators = [each for each in ESTIMATORS if (measured / f"{each}.csv").exists()] or [settings["method"]]
    for estimator in estimators:
        tables = [path for path in (measured / f"{estimator}.csv", measured / "given.csv") if path.exists()]
        try:
            found = locate.find_sources(locate.read_detections(tables), **settings["recipe"], workers=threads)
        except InputError as error:
            if estimator == settings["method"]:
                raise InputError(f"{tables[0]}: {error}") from None
            continue
        rows[estimator] = found.events[0].described()
        if truth:
            best = found.events[0].posterior
            rows[estimator] |= {
                "error_km": float(towards(*truth, *best.peak)[1]),
                "level_at_truth": best.level_at(*truth),
            }
        if estimator == settings["method"]:
            results.write_sources(found, [folder / f"source.{form}" for form in ("json", "geojson", "png")], truth)
    write_json(folder / "estimators.json", {"method": settings["method"], "estimators": rows})


def studies(settings: Mapping[str, Any], folder: Path, threads: int | None) -> None:
    from farfield.locate.pipeline import figures
    from farfield.locate.studies import ARRAYS, LAYOUTS, layout, resolution

    trials, found = settings["trials"], dict[str, Any]()
    if trials:
        with one_blas_thread():
            found["resolution"] = {name: resolution(*array, trials) for name, array in ARRAYS.items()}
            found["layouts"] = {
                name: dict(
                    zip(values, fan_out(lambda each: layout(*each, trials), [*values.values()], threads), strict=True)
                )
                for name, values in LAYOUTS.items()
            }
        figures.draw_resolution(folder / "resolution.png", found["resolution"])
        figures.draw_layouts(folder / "layouts.png", found["layouts"])
    write_json(folder / "studies.json", found | {"trials": trials})
