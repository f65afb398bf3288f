"""The config of the `casts` target."""

from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import Field

from farfield.casts.options import DEEPEST_M, Form, Method
from farfield.factory.checksums import checksums_of
from farfield.factory.config import Section, Time
from farfield.files.errors import InputError
from farfield.files.patterns import matching_files


class CastPlace(Section):
    latitude: float | None = Field(None, ge=-90, le=90)
    longitude: float | None = Field(None, ge=-180, le=360)
    date: Time | None = None


class CastsConfig(Section):
    code_versions: ClassVar = {"merge": 1, "score": 1}
    outputs: ClassVar = {"merge": "merged", "score": "evaluation"}

    files: list[str] | str | None = Field(None, description="A folder, a path or a pattern, or a list of them.")
    simulated: int = Field(40, ge=1, le=10_000, description="Without files, so many casts are made up.")
    places: dict[str, CastPlace] = Field({}, description="By a file's name: a position or date that it lacks.")
    water: list[str] | str = Field([], description="WOA, HYCOM or Copernicus files. By default, the embedded ocean.")
    method: Method = "anomaly"
    max_depth_m: float | None = Field(None, ge=1, le=DEEPEST_M, description="By default, just below the sea floor.")
    formats: list[Form] = Field(["csv"], min_length=1, description="Each cast is written in each.")
    cuts_m: list[Annotated[int, Field(ge=10, le=1900, multiple_of=10)]] = Field(
        [460, 760], description="To score the methods, deeper casts are hidden below each of these."
    )

    def stages(self) -> dict[str, dict[str, Any]]:
        paths = matching_files(self.files, "config: casts.files", "*") if self.files is not None else []
        water = matching_files(self.water, "config: casts.water", "*.nc") if self.water else []
        if paths and (unknown := self.places.keys() - {path.name for path in paths}):
            raise InputError(f"config: casts.places names {min(unknown)}, which is not among the files; correct it")
        files, grids = checksums_of(paths), checksums_of(water)
        source = (
            {"files": [*files], "places": self.model_dump(mode="json")["places"]}
            if paths
            else {"simulated": self.simulated}
        )
        shared = source | {
            "water": [*grids],
            "checksums": files | grids,
            "bytes": [Path(path).stat().st_size for path in files],
        }
        merging = {"method": self.method, "max_depth_m": self.max_depth_m, "formats": sorted({*self.formats})}
        return {"merge": shared | merging, "score": shared | {"cuts_m": sorted({*self.cuts_m})}}
