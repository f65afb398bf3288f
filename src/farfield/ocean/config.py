"""The `ocean` section of the config."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from farfield.factory.checksums import checksums_of, full_path
from farfield.factory.config import DatasetConfig, DropNulls, Name, Section, ShardSize, Sites, Time
from farfield.factory.settings import recorded
from farfield.factory.sites import freeze_sites
from farfield.learning.config import ModelConfig, NetworkConfig, TrainingConfig, require_known_datasets
from farfield.ocean import options
from farfield.ocean.options import Accuracy
from farfield.ocean.uncertainty import Uncertainty

MIXED_CASES = 80  # that a training batch is drawn from
_ENVIRONMENT_KEYS = {"relief", "water", "seabed", "sediment_thickness", "basement"}


def _in_order(pair: tuple[Any, Any]) -> tuple[Any, Any]:
    if pair[0] > pair[1]:
        raise ValueError("give the lower limit first")
    return pair


def _limits(low: float, high: float) -> AfterValidator:
    def check(pair: tuple[float, float]) -> tuple[float, float]:
        if min(pair) < low or max(pair) > high:
            raise ValueError(f"give limits from {low:g} to {high:g}")
        return _in_order(pair)

    return AfterValidator(check)


_Pair = tuple[float, float]
_Paths = Annotated[list[str], BeforeValidator(lambda paths: [paths] if isinstance(paths, str) else paths)]


class CaseRules(Section):
    """Each pair is the limits of an even draw."""

    candidates: int = Field(
        200, ge=1, le=50_000, description="Cases drawn at a time, and kept most representative first."
    )
    latitude: Annotated[_Pair, _limits(-90, 90)] = (-50, 65)
    longitude: Annotated[_Pair, _limits(-180, 360)] = (-180, 180)
    date: Annotated[tuple[Time, Time], AfterValidator(_in_order)] = Field(("2019-01-01", "2019-12-31"))  # type: ignore[assignment]
    frequency_hz: Annotated[_Pair, _limits(*options.FREQUENCY_LIMITS_HZ)] = (50, 150)
    source_depth_m: Annotated[_Pair, _limits(0.1, options.MAX_DEPTH_M)] = (50, 200)
    range_km: Annotated[_Pair, _limits(2, 500)] = Field((30, 40), description="The longest that stays 10 m deep.")
    clearance_m: float = Field(100, ge=0, description="The least water under the source.")


class OceanShardSize(ShardSize):
    sites: int = Field(24, ge=1, description="Cases in one job. Results do not depend on it.")
    members: int = Field(500, ge=1, description="Realisations in one job. Results do not depend on it.")


class OceanSites(Sites):
    count: int = Field(48, ge=1, le=200_000, description="Cases, unless a key below is set.")


class OceanDataset(DatasetConfig):
    sites: OceanSites = OceanSites()
    members: int = Field(60, ge=2, le=options.MAX_MEMBERS, description="Realisations of each case.")
    shard: OceanShardSize = OceanShardSize()
    cases: CaseRules = CaseRules()
    test_share: float = Field(0.13, gt=0, lt=0.5, description="Of the cases, in each of the two test sets.")
    range_step_m: int = Field(500, ge=50, le=1000, multiple_of=50, description="Between receivers.")
    relief: str | None = Field(None, description="A GEBCO or ETOPO file.")
    water: _Paths = Field([], description="WOA, HYCOM or Copernicus files.")
    seabed: float | str | None = Field(None, description="A grain size in φ, a material, or a table of layers.")
    sediment_thickness: float | str = Field(options.SEDIMENT_THICKNESS_M, description="Metres, or a GlobSed file.")
    basement: Literal[tuple(options.MATERIALS)] = "basalt"  # type: ignore[valid-type]
    uncertainty: Uncertainty = Uncertainty()
    accuracy: Accuracy = Field("standard", description="The solver's accuracy setting.")

    def environment_options(self) -> dict[str, Any]:
        """With each file by its full path."""
        given = self.model_dump(include=_ENVIRONMENT_KEYS) | {"water": sorted({*map(full_path, self.water)})}
        for key in ("relief", "seabed", "sediment_thickness"):
            if isinstance(name := given[key], str):
                given[key] = name.lower() if key == "seabed" and name.lower() in options.MATERIALS else full_path(name)
        return given

    def stages(self) -> tuple[dict[str, dict[str, Any]], int]:
        sites, count = freeze_sites(self.sites, lambda path: [path])
        given = {} if self.sites.files else self.environment_options()
        named = *(given.get(key) for key in ("relief", "seabed", "sediment_thickness")), *given.get("water", ())
        files = checksums_of(name for name in named if isinstance(name, str) and name not in options.MATERIALS)
        simulation = {"recipe": self.recipe() | given, "sites": sites, "checksums": files}
        described, listed = recorded(simulation, sites.get("list", [])), sites.get("list", [])
        cases = {
            "recipe": {key: described[key] for key in (*given, "seed", "cases", "test_share", "input_sha256")},
            "places": [site | {"file": None, "checksums": None} for site in listed],
            "rounds": 1 if listed else -(-count // self.cases.candidates),
        }
        return {
            "cases": cases,
            "simulate": simulation | {"cases_code_version": OceanConfig.code_versions["cases"]},
        }, count

    def unused_keys(self) -> dict[str, Any]:
        if self.sites.files:
            return dict.fromkeys(_ENVIRONMENT_KEYS, True) | {"cases": {*CaseRules.model_fields} - {"range_km"}}
        return {"cases": {"candidates", "latitude", "longitude"}} if self.sites.places else {}

    @model_validator(mode="after")
    def _cases_can_be_drawn(self) -> Self:
        if self.sites.grid_step_deg is not None:
            raise ValueError("sites.grid_step_deg would put sources on land; use sites.count, places or files")
        return self


class Patch(Section):
    """The grid of baseline TL around a receiver that the network sees."""

    ranges: int = Field(21, ge=1, le=101)
    depths: int = Field(21, ge=1, le=101)
    range_step: float = Field(250, gt=0, le=1e4)
    depth_step: float = Field(25, gt=0, le=1e4)
    unit: Literal["metre", "wavelength"] = Field("metre", description="Of both steps.")


class PdfNetworkConfig(NetworkConfig):
    head: Literal["histogram", "ln3"] = Field("histogram", description="100 bins, or a three-parameter log-normal.")
    layers: int = Field(3, ge=1, le=12, description="Hidden layers.")
    width: int = Field(96, ge=4, le=4096, description="Units in each.")
    activation: Literal["relu", "elu", "swish"] = "swish"
    patch: Patch = Patch()


class OceanTraining(TrainingConfig):
    max_epochs: int = Field(5, ge=1)
    batch_size: int = Field(512, ge=2, description="Examples in a batch.")
    share_inputs: Literal[False] = Field(False, description="A case's examples are always mixed with others'.")
    learning_rate: float = Field(3e-3, gt=0, le=1, description="AMSGrad's first or highest rate.")


class OceanModel(ModelConfig):
    runs: int = Field(4, ge=2, le=20, description="Folds of the training cases. The model averages their networks.")
    network: PdfNetworkConfig = PdfNetworkConfig()
    training: OceanTraining = OceanTraining()
    tuning_trials: int = Field(0, ge=0, le=10_000, description="Optuna's trials of the network and patch; 0 for none.")

    def own_stages(self) -> dict[str, dict[str, Any]]:
        model = self.for_training()
        return ({"tune": model} if self.tuning_trials else {}) | {"train": model, "evaluate": {}, "uncertainty": {}}


class OceanConfig(Section):
    # Raise a stage's number whenever its code gives different results: that reruns it, and all that follows.
    code_versions: ClassVar[dict[str, int]] = {
        "cases": 1,
        "simulate": 1,
        "assemble": 1,
        "tune": 1,
        "train": 1,
        "evaluate": 1,
        "uncertainty": 1,
    }

    datasets: Annotated[dict[Name, OceanDataset], DropNulls] = Field({"global": OceanDataset()})
    models: Annotated[dict[Name, OceanModel], DropNulls] = Field(
        {"histogram": OceanModel(), "ln3": OceanModel(network=PdfNetworkConfig(head="ln3"))}
    )

    @model_validator(mode="after")
    def _models_have_datasets(self) -> Self:
        require_known_datasets(self.models, self.datasets)
        return self
