"""The files of a build, and the frozen settings of each stage: all that the rules need to know."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from farfield.app.config import Config, validate_config
from farfield.factory.settings import Stage
from farfield.factory.shards import plan_shards
from farfield.files.errors import InputError

RESULTS = Path("results")
PARTS = ("infrasound", "ocean", "footprint")
_SHARED_CODE_VERSIONS = {"assemble": 1, "report": 1}


class PartBuild:
    """One part's datasets and models. Paths are strings, as Snakemake takes them."""

    def __init__(self, config: Config, part: str) -> None:
        self.part, self.folder, self._section = part, RESULTS / config.run / part, getattr(config, part)
        self.stages: dict[tuple[str, str], Stage] = {}
        self._shards = {}
        site_counts = {}
        for name, dataset in self._section.datasets.items():
            contents, site_counts[name] = dataset.stages()
            digests = {stage: self._add(stage, name, content).digest for stage, content in contents.items()}
            self._add("assemble", name, digests | {"sites": site_counts[name], "members": dataset.members})
            self._shards[name] = plan_shards(site_counts[name], dataset.members, dataset.shard)
        for name, model in self._section.models.items():
            if site_counts[model.dataset] < 2:
                raise InputError(f"config: {part}.models.{name} needs two sites or more, to hold one out; add sites")
            for stage, content in model.stages().items():
                self._add(stage, name, content)

    def _add(self, stage: str, name: str, content: dict[str, Any]) -> Stage:
        version = (_SHARED_CODE_VERSIONS | self._section.code_versions)[stage]
        described = {"part": self.part, "stage": stage, "code_version": version} | content
        self.stages[stage, name] = Stage(self.folder / "settings" / stage / name, described)
        return self.stages[stage, name]

    def settings(self, stage: str, name: str) -> str:
        return str(self.stages[stage, name].path)

    def shards(self, dataset: str) -> list[str]:
        return [f"{self.folder}/datasets/{dataset}/shards/{shard.name}.nc" for shard in self._shards[dataset]]

    def _dataset(self, name: str) -> str:
        return f"{self.folder}/datasets/{name}/dataset.nc"

    def dataset_of(self, model: str) -> str:
        return self._dataset(self._section.models[model].dataset)

    def runs(self, model: str) -> list[str]:
        runs = range(self._section.models[model].runs)
        return [f"{self.folder}/models/{model}/runs/{run}.safetensors" for run in runs]

    def datasets(self) -> list[str]:
        return [self._dataset(name) for name in self._section.datasets]

    def model_folders(self) -> list[str]:
        return [f"{self.folder}/models/{name}" for name in self._section.models]

    def results(self) -> list[str]:
        """Every final output, and every settings file, so that a change is noticed at any depth."""
        outputs = ("model.safetensors", "evaluation", "uncertainty")
        models = [f"{folder}/{output}" for folder in self.model_folders() for output in outputs]
        return [*self.datasets(), *models, *(str(stage.path) for stage in self.stages.values())]


@dataclass(frozen=True)
class Report:
    page: str
    stage: Stage
    results: list[str]

    @property
    def settings(self) -> str:
        return str(self.stage.path)

    def target(self) -> list[str]:
        return [self.page, self.settings, *self.results]


class Build:
    """Everything that a config asks for."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.config = validate_config(values)
        self.folder = RESULTS / self.config.run
        self.parts = {part: PartBuild(self.config, part) for part in PARTS}
        whole = (RESULTS if self.config.run == "demo" else self.folder) / "report.html"
        self.report = self._plan_report(whole, self.folder, list(self.parts.values()))
        self.part_reports = {
            name: self._plan_report(part.folder / "report.html", part.folder, [part])
            for name, part in self.parts.items()
        }

    def _plan_report(self, page: Path, folder: Path, parts: list[PartBuild]) -> Report:
        models = {part.part: part.model_folders() for part in parts}
        content = {"code_version": _SHARED_CODE_VERSIONS["report"], "run": self.config.run, "models": models}
        content["datasets"] = [path for part in parts for path in part.datasets()]
        results = [path for part in parts for path in part.results()]
        return Report(str(page), Stage(folder / "settings" / "report", content), results)

    def freeze(self, path: str) -> None:
        reports = [report.stage for report in (self.report, *self.part_reports.values())]
        for stage in (*reports, *(stage for part in self.parts.values() for stage in part.stages.values())):
            if stage.path == Path(path):
                return stage.freeze()
        raise InputError(f"{path}: the config changed while the build was running; run snakemake again")
