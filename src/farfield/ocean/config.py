"""The `ocean` section of the config."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from farfield.factory.checksums import checksums_of, full_path
from farfield.factory.config import DatasetConfig, DropNulls, Name, Section, ShardSize, Sites, Time
from farfield.factory.settings import recorded
from farfield.factory.sites import freeze_sites
from farfield.learning.config import NetworkConfig, SeparatelyTested, TrainingConfig, require_known_datasets
from farfield.ocean import options
from farfield.ocean.options import Accuracy
from farfield.ocean.uncertainty import Uncertainty

MIXED_CASES = 80  # that a training batch is drawn from
_ENVIRONMENT_KEYS = {"relief", "water", "seabed", "sediment_thickness", "basement"}


def emulator_mixed_cases(examples_a_case: float) -> int:
    """Up to 2.7 GB. Among a few hundred cases, it would learn their own realisations before the next were read."""
    return max(int(4e6 / examples_a_case), 20)


def emulator_folds(sites: float) -> int:
    """Of which one validates."""
    return min(max(int(sites / 4), 2), 20)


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
    logarithmic: bool = Field(False, description="Draw the frequency and source depth evenly in their logarithms.")
    shelf_share: float | None = Field(
        None, ge=0, le=1, description="Of cases with 15 to 200 m of water at the source; the rest have more."
    )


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
    test_share: float = Field(0.13, ge=0, le=0.5, description="Of the cases, in each of the two test sets.")
    twin_members: int | None = Field(None, ge=8, description="Of a test case's second ensemble. By default, members.")
    varied: bool = Field(False, description="Vary each case's length, uncertainty, seabed, floor, water and receivers.")
    examples_a_case: int | None = Field(None, ge=16, description="Train on only so many of each case's receivers.")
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
        drawn_from = *given, "seed", "cases", "test_share", "input_sha256", *["varied"] * self.varied
        cases = {
            "recipe": {key: described[key] for key in drawn_from},
            "places": [site | {"file": None, "checksums": None} for site in listed],
            "rounds": 1 if listed else -(-count // self.cases.candidates),
        }
        return {
            "cases": cases,
            "simulate": simulation | {"cases_code_version": OceanConfig.code_versions["cases"]},
            "assemble": {"examples_a_case": self.examples_a_case},
        }, count

    def unused_keys(self) -> dict[str, Any]:
        """With the key that only assembly reads. Those left unset are as if absent, so older shards stay current."""
        unused = {"examples_a_case", *(key for key in ("twin_members", "varied") if not getattr(self, key))}
        rules = {
            key for key, unset in (("logarithmic", False), ("shelf_share", None)) if getattr(self.cases, key) is unset
        }
        if self.sites.files:
            unused, rules = unused | _ENVIRONMENT_KEYS, {*CaseRules.model_fields} - {"range_km"}
        elif self.sites.places:
            rules |= {"candidates", "latitude", "longitude", "shelf_share"}
        return dict.fromkeys(unused, True) | {"cases": rules}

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
    loss: Literal["l1", "likelihood"] = Field(
        "l1", description="l1 is the paper's, and needs many realisations a case."
    )


class EmulatorConfig(Section):
    layers: int = Field(4, ge=1, le=12, description="Hidden layers.")
    width: int = Field(128, ge=8, le=4096, description="Units in each.")


class OceanTraining(TrainingConfig):
    max_epochs: int = Field(5, ge=1)
    batch_size: int = Field(512, ge=2, description="Examples in a batch.")
    share_inputs: Literal[False] = Field(False, description="A case's examples are always mixed with others'.")
    learning_rate: float = Field(3e-3, gt=0, le=1, description="AMSGrad's first or highest rate.")


class OceanModel(SeparatelyTested):
    architecture: Literal["patch", "emulator"] = Field(
        "patch", description="`network` sizes one, `emulator` the other."
    )
    runs: int = Field(
        4, ge=1, le=20, description="Patch networks: folds, which are averaged. An emulator: 1, or the best of more."
    )
    network: PdfNetworkConfig = PdfNetworkConfig()
    emulator: EmulatorConfig = EmulatorConfig()
    training: OceanTraining = OceanTraining()
    tuning_trials: int = Field(0, ge=0, le=10_000, description="Optuna's trials of the network and patch; 0 for none.")

    @model_validator(mode="after")
    def _folds_and_trials_are_for_patches(self) -> Self:
        if self.architecture == "patch" and self.runs < 2:
            raise ValueError("runs are the folds of the training cases; give 2 or more")
        if self.architecture == "emulator" and self.tuning_trials:
            raise ValueError("tuning_trials is for patch networks; set architecture to patch")
        return self

    def own_stages(self) -> dict[str, dict[str, Any]]:
        training = self.for_training(options.model_path, "test_dataset", *["runs"] * (self.architecture == "emulator"))
        scoring = {"evaluate": {"dataset": self.scored_on, "runs": self.runs}, "uncertainty": {}}
        return ({"tune": training} if self.tuning_trials else {}) | {"train": training} | scoring


class OceanConfig(Section):
    # Raise a stage's number whenever its code gives different results: that reruns it, and all that follows.
    code_versions: ClassVar[dict[str, int]] = {
        "cases": 1,
        "simulate": 2,
        "assemble": 2,
        "tune": 1,
        "train": 1,
        "evaluate": 2,
        "uncertainty": 1,
    }

    datasets: Annotated[dict[Name, OceanDataset], DropNulls] = Field({"global": OceanDataset()})
    models: Annotated[dict[Name, OceanModel], DropNulls] = Field(
        {
            "histogram": OceanModel(),
            "ln3": OceanModel(network=PdfNetworkConfig(head="ln3")),
            "emulator": OceanModel(
                architecture="emulator", start_from="shipped", training=OceanTraining(max_epochs=2, learning_rate=1e-4)
            ),
        }
    )

    @model_validator(mode="after")
    def _models_have_datasets(self) -> Self:
        require_known_datasets(self.models, self.datasets)
        for name, model in self.models.items():
            if self.datasets[model.dataset].test_share == 0.5 or not self.datasets[model.scored_on].test_share:
                raise ValueError(
                    f"models.{name} needs cases to train and to test on; change test_share or test_dataset"
                )
        return self
