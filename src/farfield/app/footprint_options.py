"""The options that footprint commands share, and what they stand for."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from farfield import footprint
from farfield.files.errors import InputError
from farfield.footprint.options import GENERATED

if TYPE_CHECKING:
    from farfield.footprint.receptors import Receptor

_WHERE, _FLUX = "Receptors", "Flux map"
Met = Annotated[list[str], Argument(help=f"ARL, WRF or ERA5 files, patterns or folders; or the word {GENERATED}.")]
Feet = Annotated[list[str], Argument(help="Footprint files, patterns or folders, in STILT's layout.")]


@dataclass(frozen=True)
class ReceptorOptions:
    receptor: Annotated[
        tuple[float, float, float] | None,
        Option(metavar="LAT LON HEIGHT_M", help="One receptor. Its height is above ground.", rich_help_panel=_WHERE),
    ] = None
    time: Annotated[str | None, Option(help="Its time in UTC, as 2020-07-15T21:00.", rich_help_panel=_WHERE)] = None
    receptors: Annotated[
        Path | None, Option(help="Or a table with time, latitude, longitude and height_m.", rich_help_panel=_WHERE)
    ] = None

    def read(self, **more: Any) -> list[Receptor]:
        """`more` describes a single receptor further."""
        if self.receptors is None and self.receptor is not None and self.time is not None:
            return [footprint.Receptor(*self.receptor, self.time, **more)]
        if self.receptors is None or self.receptor is not None or self.time is not None:
            raise InputError("give either --receptor LAT LON HEIGHT_M with --time, or --receptors with a table")
        if any(more.values()):
            raise InputError(
                f"{self.receptors}: a table gives altitude_m, column_top_m and averaging_kernel as columns; "
                "drop the option"
            )
        named: dict[str, Receptor] = {}
        for each in footprint.read_receptors(self.receptors):
            if named.setdefault(each.name, each) != each:
                raise InputError(
                    f"{self.receptors}: two receptors would both be written as {each.name}; run them apart"
                )
        return list(named.values())


@dataclass(frozen=True)
class FluxOptions:
    flux: Annotated[Path, Option(help="A netCDF map: steady, in time, or of 24 hours.", rich_help_panel=_FLUX)]
    flux_variable: Annotated[str | None, Option(help="If the file holds several.", rich_help_panel=_FLUX)] = None
    flux_units: Annotated[str | None, Option(help="In place of the file's.", rich_help_panel=_FLUX)] = None
    species: Annotated[
        str | None, Option(help="co2, ch4, co, n2o or c: picks the gas, and converts masses.", rich_help_panel=_FLUX)
    ] = None
