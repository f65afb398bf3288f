"""The `infrasound.maps` section of the config."""

from typing import Any, ClassVar

from pydantic import Field

from farfield.factory.checksums import checksums_of, full_path
from farfield.factory.config import Section, Time
from farfield.infrasound.maps.options import GLOBE, LEAST_STATIONS, NOISE_SD_DB, PROBABILITY, Explosive, Method
from farfield.infrasound.options import USUAL_RANGE_KM, WEATHER_MEMBERS, model_path
from farfield.infrasound.weather.paths import weather_files

MADE_UP_STATIONS, _MADE_UP_MEMBERS = 30, 3
_ERUPTION = "2022-01-15T04:00:00"


class LossMapConfig(Section):
    latitude: float = Field(-20.55, ge=-90, le=90, description="Of the source; by default Hunga Tonga.")
    longitude: float = Field(-175.39, ge=-180, le=360)
    frequencies_hz: list[float] = Field([0.4], min_length=1, max_length=6)
    range_km: float = Field(USUAL_RANGE_KM, ge=10, le=20_000)
    azimuth_step_deg: float = Field(3, ge=0.1, le=90)
    method: Method = "both"


class DetectabilityConfig(Section):
    stations: str | None = Field(None, description="A table of them. By default a made-up network, evenly spread.")
    noise: str | None = Field(None, description="A table of median noise.")
    noise_curve: str | None = Field(None, description="For stations with none of their own: low, typical or high.")
    noise_sd_db: float = Field(NOISE_SD_DB, ge=0, le=30)
    snr_db: float = Field(0, ge=-40, le=60)
    region: tuple[float, float, float, float] = Field(GLOBE, description="West, east, south and north.")
    step_deg: float = Field(2, ge=0.01, le=90)
    range_km: float | None = Field(None, ge=5, description="Farther stations hear nothing. By default the model's.")
    least_stations: int = Field(LEAST_STATIONS, ge=1)
    probability: float = Field(PROBABILITY, ge=0.01, le=0.999)
    explosive: Explosive = "chemical"
    without: list[str] = Field([], description="Stations that drop out. By default, the one that matters most.")
    members: int | None = Field(None, ge=1, le=100, description="By default 19, or 3 for the made-up network.")


class MapsConfig(Section):
    code_versions: ClassVar = {"map": 1, "detectability": 2}
    outputs: ClassVar = {"map": "maps/loss", "detectability": "maps/detectability"}

    weather: list[str] | str | None = Field(None, description="Weather files. By default, climatology.")
    extend_weather: bool = Field(False, description="Let climatology take over beyond the weather's area.")
    date: Time | None = Field(None, description="By default the weather's one time, or that of Hunga Tonga's eruption.")
    model: str = Field("shipped", description="Or the path of an emulator.")
    loss: LossMapConfig | None = LossMapConfig()
    detectability: DetectabilityConfig | None = DetectabilityConfig()

    def stages(self) -> dict[str, dict[str, Any]]:
        weather = checksums_of(weather_files(self.weather)) if self.weather else {}
        date = self.date.isoformat() if self.date else None if weather else _ERUPTION
        shared = {"weather": [*weather], "extend": self.extend_weather and bool(weather), "date": date}
        stages = {}
        for stage, section in (("map", self.loss), ("detectability", self.detectability)):
            if section is not None:
                recipe = section.model_dump(mode="json")
                if "members" in recipe and recipe["members"] is None:
                    recipe["members"] = WEATHER_MEMBERS if recipe["stations"] else _MADE_UP_MEMBERS
                recipe |= {} if recipe.get("method") == "solver" else {"model": model_path(self.model)}
                files = {key: full_path(recipe[key]) for key in ("stations", "noise", "model") if recipe.get(key)}
                stages[stage] = shared | {"recipe": recipe | files, "checksums": weather | checksums_of(files.values())}
        return stages
