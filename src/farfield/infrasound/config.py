"""The `infrasound` section of the config."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from farfield.factory.checksums import checksums_of
from farfield.factory.config import DatasetConfig, DropNulls, Name, Section, Time
from farfield.factory.sites import freeze_sites
from farfield.infrasound.maps.config import MapsConfig
from farfield.infrasound.options import (
    FREQUENCY_LIMITS_HZ,
    HIGHEST_TOP_KM,
    WAVE_CORRELATION_KM,
    WAVE_STRENGTH,
    Accuracy,
    model_path,
)
from farfield.infrasound.summary_file import files_read_for
from farfield.infrasound.weather.paths import is_netcdf, weather_files
from farfield.learning.config import ModelConfig, NetworkConfig, SplitConfig, require_known_datasets

# The order of a list carries no meaning, so reordering it must rerun nothing.
_AsSet = AfterValidator(lambda values: sorted(set(values)))
_Azimuth = Annotated[float, Field(ge=-360, le=360), AfterValidator(lambda degrees: degrees % 360)]
_Frequency = Annotated[float, Field(ge=FREQUENCY_LIMITS_HZ[0], le=FREQUENCY_LIMITS_HZ[1] / 2)]
_Widths = Annotated[list[Annotated[int, Field(ge=1, le=16384)]], Field(min_length=1, max_length=5)]


class WaveConfig(Section):
    strength: float = Field(WAVE_STRENGTH, ge=0, le=1.5, description="Times the published amplitudes; 0 for none.")
    correlation_km: float = Field(WAVE_CORRELATION_KM, ge=100, le=20_000, description="Along range.")


class InfrasoundDataset(DatasetConfig):
    date: Time = Field("2021-01-15", description="UTC time of the climatology, and of undated profiles.")  # type: ignore[assignment]
    date_spread_days: float = Field(0, ge=0, le=183, description="Each site draws its time within this of the date.")
    months: Annotated[list[Annotated[int, Field(ge=1, le=12)]], _AsSet] = Field(
        [], description="Each site draws its time in one of these months of the date's year, with no other spread."
    )
    large_scale_perturbations: bool = Field(
        True, description="Give each site a random day's departure from climatology."
    )
    varied: bool = Field(
        False, description="Vary each path's direction, ground, top, lowest layers, waves and spacing of profiles."
    )
    weather: list[str] | str | None = Field(
        None,
        description="Weather-model files or G2S grids, in place of climatology. Each site draws one of their times.",
    )
    extend_weather: bool = Field(False, description="Let climatology take over beyond the weather's area.")
    header_file: str | None = Field(None, description="The #% lines, for atmosphere files that have none.")
    directions_deg: Annotated[list[_Azimuth], _AsSet] = Field([45, 270], min_length=1)
    projections_deg: Annotated[list[Literal[90, 270]], _AsSet] = Field(
        [90, 270], min_length=1, description="90 keeps the along-path wind and 270 reverses it."
    )
    frequencies_hz: Annotated[list[_Frequency], _AsSet] = Field([0.1, 0.2, 0.4, 0.8, 1.6], min_length=1)
    continuous_frequencies: bool = Field(
        False, description="Each slice draws one frequency between each two neighbours in the list, in their place."
    )
    twins: bool = Field(True, description="Solve some slices again 3 % higher, which measures the speckle floor.")
    range_km: int = Field(4000, ge=200, le=20_000, multiple_of=100)
    gravity_waves: WaveConfig = WaveConfig()
    top_km: float | None = Field(None, ge=1, le=HIGHEST_TOP_KM, description="End the air here, for low profiles.")
    accuracy: Accuracy = Field("fast", description="The solver's accuracy setting.")

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if self.weather and self.sites.files:
            raise ValueError("weather needs sites that are places; set sites.files or weather to null")
        if not self.columns:
            raise ValueError("continuous_frequencies draws between frequencies_hz; list two or more")
        return self

    @property
    def columns(self) -> int:
        """The frequencies that a slice is solved at."""
        return len(self.frequencies_hz) - self.continuous_frequencies

    def stages(self) -> tuple[dict[str, dict[str, Any]], int]:
        sites, count = freeze_sites(self.sites, files_read_for)
        header = checksums_of([self.header_file] if self.header_file and (self.sites.files or self.weather) else [])
        weather = checksums_of(weather_files(self.weather)) if self.weather else {}
        recipe = (
            self.recipe() | {"header_file": next(iter(header), None)} | ({"weather": [*weather]} if weather else {})
        )
        return {"simulate": {"recipe": recipe, "sites": sites, "checksums": header | weather}}, count

    def unused_keys(self) -> dict[str, Any]:
        unused = [] if self.weather else ["weather", "extend_weather"]
        if self.sites.files or self.weather:
            unused += ["date_spread_days", "months", "large_scale_perturbations", "varied"]
            if not self.weather or is_netcdf(weather_files(self.weather)[0]):  # profiles may state no time
                unused += ["date"]
        waves = {} if self.gravity_waves.strength else {"gravity_waves": {"correlation_km"}}
        return dict.fromkeys(unused, True) | waves


class CrnnConfig(NetworkConfig):
    filters: _Widths = Field([8, 16, 32], description="Of each convolution block.")
    recurrent: _Widths = Field([64, 64], description="Units of each GRU layer.")
    dense: _Widths = Field([192, 128, 96], description="Units of each dense block.")
    dropout: float = Field(0.05, ge=0, lt=1)


class EmulatorConfig(Section):
    encoder_width: int = Field(384, ge=8, le=4096, description="Of the layer that a slice's frequencies share.")
    width: int = Field(96, ge=8, le=2048, description="Of the layers before and after the recurrent one.")
    state: int = Field(96, ge=8, le=2048, description="Units of the LSTM.")


class UncertaintyConfig(Section):
    dropout_passes: int = Field(20, ge=2, le=1000)


class InfrasoundModel(ModelConfig):
    architecture: Literal["crnn", "emulator"] = Field("crnn", description="`network` sizes one, `emulator` the other.")
    split: SplitConfig = SplitConfig()
    network: CrnnConfig = CrnnConfig()
    emulator: EmulatorConfig = EmulatorConfig()
    uncertainty: UncertaintyConfig = UncertaintyConfig()

    def own_stages(self) -> dict[str, dict[str, Any]]:
        training, is_crnn = self.for_training(model_path, "runs", "uncertainty"), self.architecture == "crnn"
        return {
            "train": training,
            "evaluate": {"runs": self.runs},
            "uncertainty": {"uncertainty": self.uncertainty.model_dump(mode="json") if is_crnn else {}},
        }


class InfrasoundConfig(Section):
    # Raise a stage's number whenever its code gives different results: that reruns it, and all that follows.
    code_versions: ClassVar[dict[str, int]] = {"simulate": 2, "train": 1, "evaluate": 3, "uncertainty": 1}

    datasets: Annotated[dict[Name, InfrasoundDataset], DropNulls] = Field({"global": InfrasoundDataset()})
    models: Annotated[dict[Name, InfrasoundModel], DropNulls] = Field({"crnn": InfrasoundModel()})
    maps: MapsConfig | None = MapsConfig()

    @model_validator(mode="after")
    def _models_have_datasets(self) -> Self:
        require_known_datasets(self.models, self.datasets)
        return self
