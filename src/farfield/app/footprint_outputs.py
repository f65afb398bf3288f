"""What the footprint commands write and say."""

import math
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any

from farfield import footprint
from farfield.files import outputs
from farfield.files.errors import InputError
from farfield.files.times import stamp
from farfield.footprint.options import INTERVAL_FACTOR

if TYPE_CHECKING:
    import xarray as xr

    from farfield.earth.weather.source import Weather

SUFFIXES = (".nc", ".csv", ".png")
RECEPTOR_COLUMNS = ["time", "latitude", "longitude", "height_m"]
_TOTALS = ("prior_total", "prior_total_sd", "posterior_total", "posterior_total_sd")


class FootprintWriter:
    """Writes one footprint to each target, or many into a folder under STILT's names."""

    def __init__(self, targets: Sequence[Path], many: bool, inputs: Sequence[Path]) -> None:
        self._targets, self._in_folder = targets, many or (len(targets) == 1 and targets[0].is_dir())
        if many and (len(targets) > 1 or targets[0].suffix.lower() in SUFFIXES or targets[0].is_file()):
            raise InputError(f"{targets[0]}: a table of receptors gives a file for each; give one folder")
        for target in () if self._in_folder else targets:
            outputs.check_output(target, SUFFIXES, inputs)

    def __call__(self, result: xr.Dataset) -> dict[str, Any]:
        for target in [self._targets[0] / f"{result.receptor}_foot.nc"] if self._in_folder else self._targets:
            match target.suffix.lower():
                case ".nc":
                    footprint.write_footprint(target, result)
                case ".png":
                    outputs.write_figure(target, footprint.plot_footprint(result))
                case ".csv":
                    filled = result.foot.to_series().loc[lambda foot: foot > 0].reset_index().to_xarray()
                    outputs.write_csv(
                        target,
                        filled,
                        ["time", "lat", "lon", "foot"],
                        [result.comment, f"foot is in {result.foot.units}"],
                    )
        return result.attrs | {
            "on_grid": float(result.foot.values.sum(dtype=float)),
            "particles": result.sizes.get("particle"),
        }


def weather_summary(weather: Weather) -> str:
    period = "any"
    if not isinstance(weather, footprint.GeneratedWeather):
        times_s = weather.known_times_s(-math.inf, math.inf)
        period = f"{len(times_s):,}, from {stamp(times_s[0])} to {stamp(times_s[-1])} UTC"
    grid = weather.grid
    lines = f"area   {grid.reach}", f"nodes  {grid.rows} x {grid.columns}", f"times  {period}"
    return "\n  ".join([weather.name, *lines, f"holds  {', '.join(sorted(weather.quantities))}"])


def say_footprints(written: Sequence[dict[str, Any]]) -> None:
    count, on_grid = len(written), sum(each["on_grid"] for each in written)
    opening = "The total" if count == 1 else f"{count:,} footprints. Their mean total"
    lines = [f"{opening} on the grid is {on_grid / count:.4g} ppm per umol m-2 s-1."]
    if particles := written[0]["particles"]:
        total, left = sum(each["total"] for each in written), [each["particles_left_domain"] for each in written]
        among = f", in {sum(map(bool, left)):,} of the footprints" * (count > 1 and any(left))
        lines += [
            f"{max(1 - on_grid / total, 0) if total else 0:.1%} of the influence fell off the grid.",
            f"{sum(left):,} of {count * particles:,} particles left the weather's domain{among}.",
        ]
        if total and not on_grid:
            lines.append("Check the grid, and the sign of the longitude.")
        if "asl" in written[0]["receptor"] and count == 1:
            lines.append(f"The receptor is {written[0]['release_height_m']:.0f} m above the weather's terrain.")
    else:
        lines.append("Influence beyond the grid, often most of it, is left out; `farfield footprint run` measures it.")
    if INTERVAL_FACTOR in written[0]:
        error = median(each[INTERVAL_FACTOR] for each in written) - 1
        typically = "typically " * (count > 1)
        lines.append(f"Over a patchy flux, the 90 % interval against the particles is {typically}+-{error:.0%}.")
        if lost := [each["share_left_domain"] for each in written if each["share_left_domain"]]:
            among = f", in {len(lost):,} of the footprints" * (count > 1)
            lines.append(f"Up to {max(lost):.1%} of the trajectories left the weather's domain{among}.")
    print(*lines, written[0]["comment"], sep="\n", file=sys.stderr)


def inversion_summary(result: xr.Dataset) -> dict[str, Any]:
    scalars = ("reduced_chi_squared", "degrees_of_freedom", "background_offset", "background_offset_sd")
    shares = result.share_off_grid
    unknown = int(shares.isnull().sum())  # the rest are those that lose least, so their mean would mislead
    return {
        "observations": result.sizes["observation"],
        "rows_skipped": result.rows_skipped,
        "rows_with_an_error": result.rows_with_an_error,
        **{name: float(result[name]) for name in scalars},
        "units": result.observed.units,
        "mean_share_off_grid": None if unknown else float(shares.mean()),
        "greatest_share_off_grid": None if unknown else float(shares.max()),
        "unknown_shares_off_grid": unknown,
        "total_units": result.prior_total.units,
        "regions": {
            region: {name: float(result[name][index]) for name in _TOTALS}
            for index, region in enumerate(result.region.values.tolist())
        },
        "comment": result.comment,
    }


def say_inversion(summary: dict[str, Any]) -> None:
    lines = [
        "{observations:,} observations in {units}, {rows_with_an_error:,} with an error; {rows_skipped:,} skipped.",
        "Reduced chi-squared {reduced_chi_squared:.2f}; {degrees_of_freedom:.1f} degrees of freedom for signal.",
        "Background offset: {background_offset:.3g} +- {background_offset_sd:.2g} {units}.",
    ]
    if summary["unknown_shares_off_grid"]:
        lines += [
            "{unknown_shares_off_grid:,} footprints run off their own grids, by shares that are not known.",
            "The background must include what lies beyond them.",
        ]
    else:
        lines += ["Share off the grid: mean {mean_share_off_grid:.1%}, most {greatest_share_off_grid:.1%}."]
    print("\n".join([*lines, "Totals in {total_units}, with one standard deviation:"]).format(**summary))
    for name, totals in summary["regions"].items():
        sd = totals["posterior_total_sd"]
        decimals = max(2 - math.floor(math.log10(sd)), 0) if sd > 0 else 2
        numbers = (f"{value:,.{decimals}f}" for value in totals.values())
        print(f"  {name}:", "prior {} +- {}, posterior {} +- {}".format(*numbers))
    if summary["reduced_chi_squared"] >= 3:
        print("Reduced chi-squared is far from 1: the errors assumed are too small. Check units, and --model-error.")
    elif summary["reduced_chi_squared"] <= 1 / 3:
        print("Reduced chi-squared is far from 1: the errors assumed are too large. Check --model-error.")
    print(summary["comment"])
