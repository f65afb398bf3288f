"""The `footprint` section of the config."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from farfield.factory.checksums import checksums_of
from farfield.factory.config import DatasetConfig, DropNulls, Name, Section, ShardSize, Sites, Time
from farfield.factory.sites import freeze_sites
from farfield.files.patterns import matching_files
from farfield.footprint.options import (
    GENERATED,
    HIGHEST_RECEPTOR_M,
    MOST_HOURS,
    MOST_PARTICLES,
    MixingDepth,
    model_path,
)
from farfield.learning.config import NetworkConfig, SeparatelyTested, SiteSplit, TrainingConfig, require_known_datasets

_Hours = Annotated[list[Annotated[int, Field(ge=0, le=MOST_HOURS)]], AfterValidator(lambda hours: sorted(set(hours)))]
_Height = Annotated[float, Field(ge=0, le=HIGHEST_RECEPTOR_M)]


class Region(Section):
    latitude: tuple[float, float] = (-60, 60)
    longitude: tuple[float, float] = (-180, 180)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        (south, north), (west, east) = self.latitude, self.longitude
        if not (-85 <= south <= north <= 85 and -180 <= west <= east <= min(west + 360, 360)):
            raise ValueError("give latitude as [south, north] within 85 degrees, and longitude as [west, east]")
        return self


class FootprintSites(Sites):
    count: int = Field(120, ge=1, le=1_000_000, description="Sites spread over the region, unless a key below is set.")


class FootprintShard(ShardSize):
    sites: int = Field(60, ge=1, description="Sites in one job. Results do not depend on it.")
    members: int = Field(100, ge=1, description="Times in one job. Results do not depend on it.")


class FootprintDataset(DatasetConfig):
    sites: FootprintSites = FootprintSites()
    members: int = Field(12, ge=1, le=100_000, description="Times at each site. Always 1 with sites.files.")
    shard: FootprintShard = FootprintShard()
    weather: list[str] | str = Field(GENERATED, description="ARL, WRF or ERA5 files, or generated.", min_length=1)
    region: Region = Field(Region(), description="Where sites.count spreads its sites.")
    start: Time = Field("2020-01-01", description="The first time at each site, in UTC.")  # type: ignore[assignment]
    hours_between: float = Field(731, ge=1 / 60, le=9000, description="From each time to the next.")
    height_m: _Height | tuple[_Height, _Height] = Field(
        10, description="Of the receptors, above ground. A [low, high] is drawn from, evenly in the logarithm."
    )
    hours: float = Field(12, ge=1, le=MOST_HOURS, description="How far back the particles go.")
    particles: int = Field(200, ge=2, le=MOST_PARTICLES)
    mixing_depth: MixingDepth = "richardson"
    cells: int = Field(32, ge=16, le=1024, multiple_of=16, description="Each way, centred on the receptor.")
    cell_km: float = Field(6, ge=0.05, le=100)
    history_hours: _Hours = Field([0, 6], description="The inputs are kept at these hours before the receptor.")
    input_cells: int | None = Field(
        None, ge=16, multiple_of=2, description="Keep FootNet's inputs on fewer, larger cells. Default: cells."
    )
    first_guess: bool = Field(False, description="Also keep the emulator's input, which needs the upper air.")
    twin_every: int = Field(3, ge=1, description="One footprint in this many is run again with another seed.")

    @model_validator(mode="before")
    @classmethod
    def _one_time_a_file(cls, values: Any) -> Any:
        sites = values.get("sites") if isinstance(values, dict) else None
        return values | {"members": 1} if isinstance(sites, dict) and sites.get("files") else values

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.sites.files and "weather" not in self.model_fields_set:
            raise ValueError("sites.files gives footprints, whose inputs need the weather that made them; set weather")
        if self.sites.grid_step_deg:
            raise ValueError("sites.grid_step_deg is not used for footprints; set sites.count and region")
        if 0 not in self.history_hours:
            raise ValueError("history_hours lacks 0, the receptor's own time; add it")
        if isinstance(self.height_m, tuple) and not 0 < self.height_m[0] <= self.height_m[1]:
            raise ValueError("give height_m as one number, or as [low, high] above zero")
        if (self.input_cells or 0) > self.cells:
            raise ValueError("input_cells is more than cells; lower it")
        return self

    def stages(self) -> tuple[dict[str, dict[str, Any]], int]:
        sites, count = freeze_sites(self.sites, lambda path: [path])
        checksums = checksums_of([] if self.weather == GENERATED else matching_files(self.weather, "weather", "*"))
        recipe = self.recipe() | {"weather": sorted(checksums) or GENERATED}
        return {"simulate": {"recipe": recipe, "sites": sites, "checksums": checksums}}, count

    def shares_weather(self, from_files: bool) -> bool:
        """Whether weather is kept from one footprint for the next. Generated weather is not, unless times are close."""
        return not from_files and (self.weather != GENERATED or 4 * self.hours_between <= self.hours)

    def unused_keys(self) -> dict[str, Any]:
        tracing = ("start", "hours_between", "height_m", "particles", "twin_every")
        placed = self.sites.files or self.sites.places
        unused = [key for key in ("input_cells", "first_guess") if not getattr(self, key)] + ["region"] * bool(placed)
        if self.sites.files:
            unused += tracing if self.first_guess else (*tracing, "mixing_depth")
        return dict.fromkeys(unused, True)


class FootNetConfig(NetworkConfig):
    widths: list[Annotated[int, Field(ge=2, le=2048)]] = Field(
        [16, 32, 32], min_length=1, max_length=4, description="Of each block on the way down; half on the way up."
    )
    history_hours: int = Field(6, ge=0, description="Use the dataset's inputs up to this many hours back.")
    wind_scale: float = Field(0.6, gt=0, description="Multiplies the winds in m/s. The paper's is 10.")
    log_floor: float = Field(-8, ge=-20, le=-5, description="The target is ln(foot) less this, and 0 below it.")
    mass_weight: float = Field(
        0.06, ge=0, description="Of the squared error of ln(total) in the loss. The paper has 0."
    )
    quarter_turns: bool = Field(
        True, description="Turn each training batch by a random right angle. The paper does not."
    )
    open_output: bool = Field(True, description="In filled cells, train through the last ReLU. The paper does not.")
    fitted_cut: bool = Field(True, description="Empty the faintest cells, as many as training has. The paper does not.")


class EmulatorConfig(Section):
    widths: list[Annotated[int, Field(ge=2, le=2048)]] = Field(
        [16, 32, 64], min_length=1, max_length=4, description="At each halving of the knots."
    )


class TimeSplit(SiteSplit):
    held_out_sites: float = Field(0.25, gt=0, lt=1, description="Each site's chance of being kept out of training.")
    held_out_times: float = Field(0.25, gt=0, lt=1, description="This share of the times, the latest, is kept out.")
    validation: float = Field(0.08, gt=0, lt=1, description="Share of the remaining examples that steers training.")


class FootNetTraining(TrainingConfig):
    max_epochs: int = Field(24, ge=1)
    batch_size: int = Field(16, ge=2, description="Examples in a batch.")
    learning_rate: float = Field(2.5e-3, gt=0, le=1, description="Adam's first or highest rate.")


class FootprintModel(SeparatelyTested):
    architecture: Literal["footnet", "emulator"] = Field(
        "footnet", description="`network` sizes one, `emulator` the other."
    )
    runs: int = Field(
        3, ge=1, le=100, description="FootNet: the ensemble's members. An emulator: 1, or the best of more."
    )
    split: TimeSplit = TimeSplit()
    network: FootNetConfig = FootNetConfig()
    emulator: EmulatorConfig = EmulatorConfig()
    training: FootNetTraining = FootNetTraining()
    compared_history_hours: _Hours = Field([0], description="One more network is trained with each, to compare.")

    @model_validator(mode="before")
    @classmethod
    def _no_histories_to_compare(cls, values: Any) -> Any:
        is_emulator = isinstance(values, dict) and values.get("architecture") == "emulator"
        return values | {"compared_history_hours": []} if is_emulator else values

    def own_stages(self) -> dict[str, dict[str, Any]]:
        training = self.for_training(model_path, "runs", "compared_history_hours", "test_dataset")
        del training["model"]["training"]["share_inputs"]  # a footprint is one example
        scoring = self.model_dump(include={"runs", "compared_history_hours", "test_dataset"}, exclude_none=True)
        return {"train": training, "evaluate": scoring, "uncertainty": {}}


class FootprintConfig(Section):
    # Raise a stage's number whenever its code gives different results: that reruns it, and all that follows.
    code_versions: ClassVar[dict[str, int]] = {"simulate": 1, "train": 2, "evaluate": 1, "uncertainty": 2}

    datasets: Annotated[dict[Name, FootprintDataset], DropNulls] = Field({"global": FootprintDataset()})
    models: Annotated[dict[Name, FootprintModel], DropNulls] = Field({"footnet": FootprintModel()})

    @model_validator(mode="after")
    def _models_have_inputs(self) -> Self:
        require_known_datasets(self.models, self.datasets)
        for name, model in self.models.items():
            dataset, tested = self.datasets[model.dataset], self.datasets[model.scored_on]
            if any(getattr(dataset, key) != getattr(tested, key) for key in ("cells", "cell_km", "hours")):
                raise ValueError(f"models.{name}: its datasets differ in cells, cell_km or hours; make them alike")
            kept_hours = {*dataset.history_hours} & {*tested.history_hours}
            if model.architecture == "emulator":
                if not (dataset.first_guess and tested.first_guess):
                    raise ValueError(
                        f"models.{name} has the architecture emulator; set its dataset's first_guess to true"
                    )
            elif lacking := {model.network.history_hours, *model.compared_history_hours} - kept_hours:
                raise ValueError(
                    f"models.{name} asks for {min(lacking)} hours of history; add that to its dataset's history_hours"
                )
            if dataset.members < 2 and not (dataset.sites.files or dataset.sites.places):
                raise ValueError(f"models.{name} needs two times or more, to hold one out; raise its dataset's members")
        return self
