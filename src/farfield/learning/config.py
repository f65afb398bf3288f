"""The keys that every model has."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, JsonValue, model_validator

from farfield.factory.checksums import checksum, checksums_of
from farfield.factory.config import Name, Section
from farfield.learning.custom import source_file

BUFFER_BYTES = 64_000_000  # of examples, held to be shuffled


class SiteSplit(Section):
    seed: int = Field(0, description="Salts the hash that puts each site on one side.")
    held_out_sites: float = Field(0.2, gt=0, lt=1, description="Each site's chance of being kept out of training.")
    validation: float = Field(0.15, gt=0, lt=1, description="Share of the remaining examples that steers training.")
    random_test: float = Field(0.1, ge=0, lt=1, description="Share of them that forms a random test set.")

    @model_validator(mode="after")
    def _leave_some_to_train_on(self) -> Self:
        if self.validation + self.random_test > 0.9:
            raise ValueError("validation and random_test leave nothing to train on; keep their sum to 0.9 or less")
        return self


class SplitConfig(SiteSplit):
    training_members: int = Field(2, ge=1, description="Members from this number on are kept out of training.")
    validate_on_sites: bool = Field(False, description="Validate on whole sites, rather than on examples at each.")


class TrainingConfig(Section):
    seed: int = Field(0, description="For the first weights, the batches and each run's validation set.")
    max_epochs: int = Field(24, ge=1)
    batch_size: int = Field(64, ge=2, description="Examples in a batch.")
    share_inputs: bool = Field(True, description="Batch the examples of one sample together, and encode it once.")
    learning_rate: float = Field(4e-3, gt=0, le=1, description="Adam's first or highest rate.")
    cpu_bf16: bool = Field(False, description="Train in bf16 on a CPU too: faster only with AVX-512 BF16 or AMX.")
    schedule: Literal["cosine", "plateau"] = Field(
        "cosine", description="cosine: warm up, then fall to zero. plateau: a tenth whenever validation stalls."
    )
    plateau_epochs: int = Field(10, ge=1, description="Epochs without progress that count as a stall.")
    early_stopping_epochs: int = Field(20, ge=1, description="Stop after this many epochs without progress.")


class NetworkConfig(Section):
    custom: str | None = Field(None, description="Your own class in place of these layers, as nets.py:MyNet.")
    custom_options: dict[str, JsonValue] = Field({}, description="Keywords for that class.")


class ModelConfig(Section):
    dataset: Name = Field("global", description="The name of the dataset to train on.")
    runs: int = Field(1, ge=1, le=100, description="Independent trainings. The best on validation is kept.")
    network: NetworkConfig = NetworkConfig()
    training: TrainingConfig = TrainingConfig()
    architecture: str
    start_from: str | None = Field(None, description="An emulator to fine-tune: the word shipped, or a model's path.")

    @model_validator(mode="before")
    @classmethod
    def _one_emulator(cls, values: Any) -> Any:
        return {"runs": 1} | values if isinstance(values, dict) and values.get("architecture") == "emulator" else values

    @model_validator(mode="after")
    def _keys_fit_the_architecture(self) -> Self:
        if self.architecture != "emulator" and self.start_from:
            raise ValueError("start_from fine-tunes an emulator; set architecture to emulator")
        if self.architecture == "emulator" and self.network.custom:
            default = type(self).model_fields["architecture"].default
            raise ValueError(f"network.custom replaces the paper's network; set architecture to {default}")
        return self

    @property
    def scored_on(self) -> str:
        return self.dataset

    def own_stages(self) -> dict[str, dict[str, Any]]:
        raise NotImplementedError

    def stages(self) -> dict[str, dict[str, Any]]:
        """What each of the model's stages reads."""
        if (custom := self.network.custom) is None:
            return self.own_stages()
        source, _, kind = custom.rpartition(":")
        named = {"custom": f"{Path(source)}:{kind}", "checksums": {str(path := source_file(custom)): checksum(path)}}
        return {stage: content | named for stage, content in self.own_stages().items()}

    def for_training(self, model_path: Callable[[str], Path], *later_keys: str) -> dict[str, Any]:
        """Less the keys that have no effect on it, and the folder of a custom class, which its card must not show."""
        model = self.model_dump(mode="json", exclude={*later_keys})
        if self.training.schedule != "plateau":
            del model["training"]["plateau_epochs"]
        if self.network.custom:
            model["network"]["custom"] = Path(self.network.custom).name
        else:
            model["network"]["custom_options"] = {}
        if self.architecture == "emulator":
            del model["network"]
        if self.architecture != "emulator" or self.start_from:
            del model["emulator"]
        start = {"checksums": checksums_of([model_path(self.start_from)])} if self.start_from else {}
        return {"model": model} | start


class SeparatelyTested(ModelConfig):
    test_dataset: Name | None = Field(None, description="The dataset to score on. By default, the one trained on.")

    @property
    def scored_on(self) -> str:
        return self.test_dataset or self.dataset


def require_known_datasets(models: Mapping[str, ModelConfig], datasets: Mapping[str, object]) -> None:
    for name, model in models.items():
        if model.dataset not in datasets:
            remedy = f"use one of {', '.join(datasets)}" if datasets else "define it, or drop the model with null"
            raise ValueError(f"models.{name}.dataset is {model.dataset!r}; {remedy}")
        if model.scored_on not in datasets:
            raise ValueError(f"models.{name}.test_dataset is {model.scored_on!r}; use one of {', '.join(datasets)}")
