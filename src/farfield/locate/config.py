"""The config of the `locate` target."""

from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from farfield.factory.checksums import checksums_of
from farfield.factory.config import Section, Time
from farfield.files.patterns import matching_files
from farfield.infrasound.summary_file import files_read_for
from farfield.locate.options import BEARING_SD_DEG, FALSE_ALARMS, GATE_SD, SOUND_SPEED_M_S, WIND_MEMBERS, Estimator


class BearingsConfig(Section):
    method: Estimator = Field("bartlett", description="The one whose bearings locate the source. All are compared.")
    band_hz: tuple[float, float] | None = Field(None, description="By default 0.5 to 3.")
    window_s: float | None = Field(None, gt=0, description="By default 20, or more for a wide array.")
    step_s: float | None = Field(None, gt=0, description="By default half a window.")
    false_alarms: float = Field(FALSE_ALARMS, gt=0, le=0.5)
    sound_speed_m_s: float = Field(SOUND_SPEED_M_S, ge=280, le=380)
    pa_per_count: float | None = Field(None, gt=0, description="Calibrates every sensor.")


class SourceConfig(Section):
    bearing_sd_deg: float = Field(BEARING_SD_DEG, ge=0.05, le=45)
    gate_sd: float = Field(GATE_SD, ge=2, le=1000, description="A bearing that misses by more is left over.")
    use_times: bool = True
    max_range_km: float | None = Field(None, ge=2, le=20_000)
    least_arrays: int | None = Field(None, ge=2)
    atmosphere: str | None = Field(None, description="A profile file or the word climatology, to correct for wind.")
    date: Time | None = Field(None, description="Of the climatology, if the detections have no times.")
    members: int = Field(WIND_MEMBERS, ge=1, le=1000)


class LocateConfig(Section):
    code_versions: ClassVar = {"bearings": 1, "source": 1, "studies": 1}
    outputs: ClassVar = {"bearings": "bearings", "source": "source", "studies": "studies"}

    event: list[str] | str | None = Field(
        None, description="A folder, files or patterns. By default, a simulated event."
    )
    bearings: BearingsConfig = BearingsConfig()
    source: SourceConfig = SourceConfig()
    study_trials: int = Field(20, ge=0, le=10_000, description="Of each point of the studies; 0 for none.")

    def stages(self) -> dict[str, dict[str, Any]]:
        files = checksums_of(
            matching_files(self.event, "config: locate.event", "**/*") if self.event is not None else []
        )
        sizes = {"bytes": sum(Path(path).stat().st_size for path in files)}
        bearings = self.bearings.model_dump(
            mode="json", exclude={"method"} | ({"pa_per_count"} if not files else set())
        )
        name = self.source.atmosphere
        air = checksums_of(files_read_for(Path(name)) if name and name.lower() != "climatology" else [])
        source = self.source.model_dump(mode="json", exclude=set() if name else {"members", "date"})
        source |= {"atmosphere": next(iter(air), name and name.lower())}
        return {
            "bearings": {"recipe": bearings, "checksums": files} | sizes,
            "source": {"recipe": source, "method": self.bearings.method, "checksums": air},
            "studies": {"trials": self.study_trials},
        }
