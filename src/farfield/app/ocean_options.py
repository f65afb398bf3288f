"""The groups of options that the ocean's commands share, and how each becomes the library's arguments."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from farfield import ocean
from farfield.app.arguments import LIST, number_list
from farfield.casts.options import FADE_KM, Method
from farfield.files.errors import InputError
from farfield.ocean.options import MATERIALS, PERCENTILES, SEDIMENT_THICKNESS_M

if TYPE_CHECKING:
    from farfield.ocean.environment import Environment
    from farfield.ocean.ramgeo_file import Ramgeo


def _in_panel(panel: str) -> Any:
    return lambda *names, help: Option(*names, help=help, rich_help_panel=panel)


place_option, _data, _cast = map(_in_panel, ("Place", "Data", "Cast"))
random_option, solver_option = map(_in_panel, ("Uncertainty", "Solver"))
Absorption = Annotated[
    bool | None,
    solver_option("--absorption/--no-absorption", help="By the water. Default: on, but off for a ramgeo.in."),
]
RangeStep = Annotated[float | None, Option(help="Spacing of the output in m. Default: a round number.")]


@dataclass(frozen=True)
class Place:
    lat: Annotated[float | None, place_option(help="The source's latitude.")] = None
    lon: Annotated[float | None, place_option(help="The source's longitude.")] = None
    date: Annotated[str | None, place_option(help="As 2020-02-15.")] = None
    range_km: Annotated[float | None, place_option("--range", help="Greatest range in km.")] = None


@dataclass(frozen=True)
class Data:
    relief: Annotated[Path | None, _data(help="A GEBCO or ETOPO file. Default: embedded, 5′.")] = None
    water: Annotated[list[Path] | None, _data(help="A WOA, HYCOM or Copernicus file; may be repeated.")] = None
    floor_table: Annotated[Path | None, _data(help="Columns range_km and depth_m.")] = None
    speed_table: Annotated[Path | None, _data(help="Columns depth_m, sound_speed_m_s, and optionally range_km.")] = None
    seabed: Annotated[
        str | None,
        _data(help=f"A grain size in φ, a table of layers, or {', '.join(MATERIALS)}. Default: a fixed rule."),
    ] = None
    sediment_thickness: Annotated[
        str | None, _data(help=f"Metres, or a GlobSed file. Default: {SEDIMENT_THICKNESS_M:g}.")
    ] = None
    basement: Annotated[str | None, _data(help="The material under the sediment. Default: basalt.")] = None
    cast: Annotated[Path | None, _cast(help="A cast to merge into the water. It also gives the place and date.")] = None
    cast_index: Annotated[int | None, _cast(help="Which cast, if its file has several.")] = None
    cast_method: Annotated[Method | None, _cast(help="How it is merged. Default: anomaly.")] = None
    cast_fade_km: Annotated[float | None, _cast(help=f"Where its weight falls to 1/e. Default: {FADE_KM:g}.")] = None

    def __post_init__(self) -> None:
        if self.cast is None and any(name.startswith("cast_") for name in self.given()):
            raise InputError("an option is about a cast, but there is none; give --cast FILE")

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def files(self) -> list[Path]:
        values = (each for value in self.given().values() for each in (value if isinstance(value, list) else [value]))
        return [Path(str(value)) for value in values]


@dataclass(frozen=True)
class Randomness:
    uncertainty: Annotated[
        list[str] | None,
        random_option(help="An amplitude, as depth_percent=1; may be repeated. See docs/ocean_uncertainty.md."),
    ] = None
    percentiles: Annotated[str, random_option(help=f"To report: {LIST}.")] = ",".join(f"{p:g}" for p in PERCENTILES)

    def arguments(self) -> dict[str, Any]:
        pairs = [item.partition("=") for text in self.uncertainty or () for item in text.split(",")]
        if not all(equals for _, equals, _ in pairs):
            raise InputError(f"--uncertainty is {' '.join(self.uncertainty or ())!r}; write it as depth_percent=1.5")
        amplitudes = ocean.Uncertainty.checked({key.strip(): value for key, _, value in pairs}, "--uncertainty")
        return {"uncertainty": amplitudes, "percentiles": number_list(self.percentiles, "--percentiles")}


@dataclass(frozen=True)
class PdfGrid:
    range_step: RangeStep = None
    receiver_depth: Annotated[str | None, Option(help=f"In m: {LIST}. Default: the whole column.")] = None
    figure_of_merit: Annotated[str | None, Option(help=f"Give the probability of a TL below this, in dB: {LIST}.")] = (
        None
    )

    def arguments(self) -> dict[str, Any]:
        return {
            "range_step_m": self.range_step,
            "receiver_depth_m": optional_list(self.receiver_depth, "--receiver-depth"),
            "figure_of_merit_db": optional_list(self.figure_of_merit, "--figure-of-merit"),
        }


def optional_list(text: str | None, option: str) -> list[float] | None:
    return None if text is None else number_list(text, option)


def open_environment(ramgeo: Path | None, place: Place, bearing: float | None, data: Data) -> Environment | Ramgeo:
    if ramgeo is None:
        return ocean.build_environment(place.lat, place.lon, bearing, place.date, place.range_km, **data.given())
    if data.given() or place != Place() or bearing is not None:
        raise InputError(f"{ramgeo}: is a whole environment; leave out the options of place and data, or leave it out")
    return ocean.read_ramgeo(ramgeo)
