"""The files of a build, and the frozen settings of each stage: all that the rules need to know."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from farfield.app.config import Config, validate_config
from farfield.factory.cost import START_MEMORY_MB, Work
from farfield.factory.settings import Stage
from farfield.factory.shards import Shard, ShardFolder, missing_shards, require_few_enough
from farfield.files.errors import InputError

RESULTS = Path("results")
PARTS = ("infrasound", "ocean", "footprint")
TOOLS = ("casts", "locate")
SHARED_CODE_VERSIONS = {"assemble": 1, "report": 5}
_STAGE_OF_RULE = {"examples": "assemble", "history": "train"}


class PartBuild:
    """One part's datasets and models. Paths are strings, as Snakemake takes them."""

    def __init__(self, config: Config, part: str, read: Callable[[str, Callable[[], Any]], Any]) -> None:
        self.part, self.folder, self.section = part, RESULTS / config.run / part, getattr(config, part)
        self.stages: dict[tuple[str, str], Stage] = {}
        self._wholes: dict[str, Shard] = {}
        self._shard_folders: dict[str, ShardFolder] = {}
        for name, dataset in self.section.datasets.items():
            contents, sites = read(f"{part}.datasets.{name}", dataset.stages)
            self._wholes[name] = whole = Shard(range(sites), range(dataset.members))
            require_few_enough(whole, dataset.shard, f"config: {part}.datasets.{name}")
            for stage, content in contents.items():
                self._add(stage, name, content)
            folder = ShardFolder(self.folder / "datasets" / name / "shards", self.stages["simulate", name].content)
            self._shard_folders[name] = folder
            counts = {"values": folder.digest(whole.sites), "sites": sites, "members": dataset.members}
            self._add("assemble", name, contents.get("assemble", {}) | counts)
        for name, model in self.section.models.items():
            if len(self._wholes[model.dataset].sites) < 2:
                raise InputError(f"config: {part}.models.{name} needs two sites or more, to hold one out; add sites")
            for stage, content in read(f"{part}.models.{name}", model.stages).items():
                self._add(stage, name, content)

    def _add(self, stage: str, name: str, content: dict[str, Any]) -> None:
        version = (SHARED_CODE_VERSIONS | self.section.code_versions)[stage]
        described = {"part": self.part, "stage": stage, "code_version": version} | content
        self.stages[stage, name] = Stage(self.folder / "settings" / stage / name, described)

    def settings(self, stage: str, name: str) -> str:
        return str(self.stages[stage, name].path)

    def shards(self, dataset: str) -> list[str]:
        """Those that are finished and current, and those that fill the gaps among them."""
        folder, whole = self._shard_folders[dataset], self._wholes[dataset]
        finished = folder.finished(whole)
        missing = missing_shards(whole, self.section.datasets[dataset].shard, finished)
        return [str(folder.path_of(shard)) for shard in (*finished, *missing)]

    def allowed_failures(self, dataset: str) -> int:
        return int(self._wholes[dataset].size * self.section.datasets[dataset].max_failed_percent / 100)

    def _dataset(self, name: str) -> str:
        return f"{self.folder}/datasets/{name}/dataset.nc"

    def dataset_of(self, model: str) -> str:
        return self._dataset(self.section.models[model].dataset)

    def test_dataset_of(self, model: str) -> str:
        return self._dataset(self.section.models[model].scored_on)

    def runs(self, model: str) -> list[str]:
        runs = range(self.section.models[model].runs)
        return [f"{self.folder}/models/{model}/runs/{run}.safetensors" for run in runs]

    def datasets(self) -> list[str]:
        return [self._dataset(name) for name in self.section.datasets]

    def model_folders(self) -> list[str]:
        return [f"{self.folder}/models/{name}" for name in self.section.models]

    def results(self) -> list[str]:
        outputs = ("model.safetensors", "evaluation", "uncertainty")
        return [*self.datasets(), *(f"{folder}/{output}" for folder in self.model_folders() for output in outputs)]

    @cached_property
    def _costs(self) -> dict[str, Any]:
        kind = import_module(f"farfield.{self.part}.cost").Costs
        return {
            name: kind(dataset, self.stages["simulate", name].content, len(self._wholes[name].sites))
            for name, dataset in self.section.datasets.items()
        }

    def work(self, stage: str, wildcards: Mapping[str, str]) -> Work:
        if "dataset" in wildcards:
            shard = [Shard.named(wildcards["shard"])] if "shard" in wildcards else []
            return getattr(self._costs[wildcards["dataset"]], stage)(*shard)
        model, hours = (
            self.section.models[wildcards["model"]],
            [int(wildcards["hours"])] if "hours" in wildcards else [],
        )
        dataset = model.scored_on if stage in ("evaluate", "uncertainty") else model.dataset
        return getattr(self._costs[dataset], stage)(model, *hours)


class ToolBuild:
    """A part with no datasets or models, or the infrasound maps. Each stage is one job, which writes one folder."""

    def __init__(self, run: str, part: str, section: Any, read: Callable[[str, Callable[[], Any]], Any]) -> None:
        self.part, self.folder, self.section = part, RESULTS / run / part, section
        self.stages: dict[str, Stage] = {}
        for stage, content in (read(part, self.section.stages) if self.section else {}).items():
            described = {"part": part, "stage": stage, "code_version": self.section.code_versions[stage]} | content
            self.stages[stage] = Stage(self.folder / "settings" / stage, described)

    def settings(self, stage: str) -> str:
        return str(self.stages[stage].path)

    def results(self) -> list[str]:
        return [f"{self.folder}/{self.section.outputs[stage]}" for stage in self.stages]

    def work(self, stage: str, wildcards: Mapping[str, str]) -> Work:
        return getattr(import_module(f"farfield.{self.part}.cost"), stage)(self.stages[stage].content)


@dataclass(frozen=True)
class Report:
    page: str
    stage: Stage
    results: list[str]

    @property
    def settings(self) -> str:
        return str(self.stage.path)

    def target(self) -> list[str]:
        return [self.page, *self.results]

    def work(self) -> Work:
        models = sum(map(len, self.stage.content["models"].values())) + len(self.stage.content["tools"]) / 4
        draws = bool(self.stage.content["models"].get("ocean"))
        return Work(
            {"python.start_report": 1, "python.start_figure": draws / 2},
            START_MEMORY_MB["netcdf"] + 50 * draws,
            1.2e6 * models,
        )


class Build:
    """Everything that a config asks for. With `read`, from an earlier `snapshot`, no input file is looked at."""

    def __init__(self, values: Mapping[str, Any], read: dict[str, Any] | None = None) -> None:
        self.config, self._read = validate_config(values), read or {}
        self.folder = RESULTS / self.config.run
        self.parts = {part: PartBuild(self.config, part, self._read_once) for part in PARTS}
        self.tools = {
            tool: ToolBuild(self.config.run, tool, getattr(self.config, tool), self._read_once) for tool in TOOLS
        }
        self.maps = ToolBuild(self.config.run, "infrasound", self.config.infrasound.maps, self._read_once)
        self._every: dict[str, PartBuild | ToolBuild] = {**self.parts, **self.tools}
        whole = (RESULTS if self.config.run == "demo" else self.folder) / "report.html"
        self.report = self._plan_report(whole, self.folder, list(self._every.values()))
        self.part_reports = {
            name: self._plan_report(part.folder / "report.html", part.folder, [part])
            for name, part in self._every.items()
        }
        reports = [report.stage for report in (self.report, *self.part_reports.values())]
        stages = (*reports, *(stage for part in (*self._every.values(), self.maps) for stage in part.stages.values()))
        self.stages = {str(stage.path): stage for stage in stages}

    def _read_once(self, key: str, read: Callable[[], Any]) -> Any:
        if key not in self._read:
            self._read[key] = read()
        return self._read[key]

    def snapshot(self) -> dict[str, Any]:
        """The keywords that make this same build again, whatever has been edited since."""
        return {"values": self.config.model_dump(mode="json"), "read": self._read}

    def _plan_report(self, page: Path, folder: Path, every: list[PartBuild | ToolBuild]) -> Report:
        parts = [part for part in every if isinstance(part, PartBuild)]
        models = {part.part: sorted(part.model_folders()) for part in parts}
        content: dict[str, Any] = {
            "code_version": SHARED_CODE_VERSIONS["report"],
            "run": self.config.run,
            "models": models,
        }
        content["datasets"] = [path for part in parts for path in sorted(part.datasets())]
        content["tools"] = {part.part: str(part.folder) for part in every if part not in parts and part.stages}
        content["maps"] = self.maps.results() if self.parts["infrasound"] in every else []
        results = [path for part in every for path in part.results()] + content["maps"]
        return Report(str(page), Stage(folder / "settings" / "report", content), results)

    def work(self, rule: str, wildcards: Mapping[str, str]) -> Work:
        """Of one job."""
        part, _, stage = rule.partition("_")
        if part not in self._every:
            return self.part_reports.get(wildcards.get("part", ""), self.report).work()
        owner = self.maps if part == self.maps.part and stage in self.maps.stages else self._every[part]
        return owner.work(_STAGE_OF_RULE.get(stage, stage), wildcards)
