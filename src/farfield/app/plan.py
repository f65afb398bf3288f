"""Sum up the jobs of a dry run: how many, why, and what they cost."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from farfield.app.needs import SHARD_MINUTES, Needs, Site
from farfield.factory.settings import Stage, frozen_in
from farfield.files.atomic import read_json

_MOST_CHANGES_NAMED, _LONGEST_VALUE = 3, 40
_INPUT_FILES = {"checksums", "sites.list"}
_KEYS = {"code_version": "Farfield's code for it", "cases_code_version": "Farfield's code for the cases"}


@dataclass(frozen=True)
class Job:
    """`after` holds the rules of the jobs that will remake its inputs, and `newer` the inputs that already are."""

    rule: str
    wildcards: dict[str, str]
    settings: str
    forced: bool
    after: frozenset[str]
    newer: Sequence[str]


def summary(site: Site, jobs: Sequence[Job]) -> dict[str, Any]:
    """A row for each rule and dataset or model, in the order given, and the totals."""
    groups = defaultdict(list)
    for job in jobs:
        groups[job.rule, job.wildcards.get("dataset") or job.wildcards.get("model", "")].append(job)
    stages, advice = [], []
    for (rule, name), some in groups.items():
        needs = [site.needs(rule, job.wildcards) for job in some]
        stages.append({"rule": rule, "name": name, "why": _why(site, some)} | _costs(needs))
        advice += _shard_advice(site, rule, name, needs) + _time_advice(site, rule, name, needs)
    total = _costs([site.needs(job.rule, job.wildcards) for job in jobs])
    return {"stages": stages, "total": total, "advice": advice, "calibrated": site.rates.calibrated}


def _costs(needs: Sequence[Needs]) -> dict[str, Any]:
    return {
        "jobs": len(needs),
        "core_hours": sum(each.cpu_s for each in needs) / 3600,
        "gpu_hours": sum(each.gpus * each.wall_s for each in needs) / 3600,
        "longest_job_minutes": max((each.wall_s for each in needs), default=0) / 60,
        "peak_memory_gb": max((each.memory_mb for each in needs), default=0) / 1e3,
        "disk_gb": sum(each.disk_bytes for each in needs) / 1e9,
    }


def totals_line(total: Mapping[str, Any]) -> str:
    return (
        f"{total['jobs']:,} jobs: {rounded(total['core_hours'])} core-hours, {rounded(total['gpu_hours'])} GPU-hours, "
        f"{rounded(total['peak_memory_gb'])} GB of memory in the largest, {rounded(total['disk_gb'])} GB of disk"
    )


def rounded(value: float) -> str:
    """Two significant figures, without an exponent."""
    return f"{float(f'{value:.2g}'):,.7f}".rstrip("0").rstrip(".")


def _shard_advice(site: Site, rule: str, name: str, needs: Sequence[Needs]) -> list[str]:
    minutes, total_minutes = max(each.wall_s for each in needs) / 60, sum(each.cpu_s for each in needs) / 60
    low, high = SHARD_MINUTES
    if not (site.on_slurm and rule.endswith("_simulate") and (minutes > high or minutes < low < total_minutes / 2)):
        return []
    key = f"{rule.partition('_')[0]}.datasets.{name}.shard"
    change = (
        f"{rounded(2 * low / minutes)} times larger"
        if minutes < low
        else f"{rounded(2 * minutes / high)} times smaller"
    )
    return [
        f"{key}: each takes {rounded(minutes)} minutes, and a cluster does best with {low} to {high}; make it {change}"
    ]


def _time_advice(site: Site, rule: str, name: str, needs: Sequence[Needs]) -> list[str]:
    tries = math.ceil(max(each.wall_s for each in needs) / 60 / site.most_minutes)
    if not site.on_slurm or tries == 1:
        return []
    remedy = f"it goes on from its checkpoints if you give --retries {tries + 1}" if resumes(rule) else "raise that"
    return [f"{rule} of {name} needs up to {tries} times FARFIELD_MAX_HOURS; {remedy}"]


def _why(site: Site, jobs: Sequence[Job]) -> str:
    job, stages = jobs[0], site.build.stages
    stage = stages[job.settings]
    changes = _changes(stage)
    if stage.content.get("stage") == "simulate":  # its counts are frozen with the assembly
        joining = site.build.parts[stage.content["part"]].stages["assemble", job.wildcards["dataset"]]
        changes += _changes(joining)
    if changes:
        more = len(changes) - _MOST_CHANGES_NAMED
        return "; ".join(changes[:_MOST_CHANGES_NAMED]) + f"; and {more} more" * (more > 0)
    if job.forced:
        return "forced"
    if not frozen_in(stage.folder):
        return "not built yet"
    if earlier := sorted({rule for each in jobs for rule in each.after} - {"freeze_settings"}):
        return f"follows {', '.join(earlier)}"
    newer = [Path(path).name for path in job.newer if path not in stages]
    return f"{newer[0]} is newer" if newer else "unfinished, or its files were deleted"


def _changes(stage: Stage) -> list[str]:
    if stage.path.exists():
        return []
    try:
        before = [read_json(path) for path in frozen_in(stage.folder)]
    except ValueError:
        return ["its settings file was damaged"]
    now = json.loads(json.dumps(stage.content))
    return [*dict.fromkeys(change for old in before for change in _differences(old, now, ()))]


def _differences(old: Any, new: Any, path: tuple[str, ...]) -> Iterator[str]:
    key = ".".join(part for part in path if part not in ("recipe", "model", "input_sha256"))
    if _bare(old) == _bare(new) or key in ("values", "rounds"):  # these follow from others
        return
    if key in _KEYS:
        yield f"{_KEYS[key]} changed"
    elif key in _INPUT_FILES and old and new:
        yield from _input_changes(key, old, new)
    elif isinstance(old, dict) and isinstance(new, dict):
        # A key that comes into use, or goes out of it, only follows another's change.
        for name in sorted(old.keys() | new.keys() if "custom" in key or not path else old.keys() & new.keys()):
            yield from _differences(old.get(name), new.get(name), (*path, name))
    elif max(len(json.dumps(_bare(value))) for value in (old, new)) > _LONGEST_VALUE:
        yield f"{key} changed"
    elif key not in _INPUT_FILES:
        yield f"{key}: {json.dumps(_bare(old))} → {json.dumps(_bare(new))}"


def _bare(value: Any) -> Any:
    """Moving a file changes no result."""
    if isinstance(value, list):
        return [*map(_bare, value)]
    return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value


def _input_changes(key: str, old: Any, new: Any) -> Iterator[str]:
    if key == "sites.list":
        listed = [[site | {"file": None, "checksums": None} for site in sites] for sites in (old, new)]
        if listed[0] != listed[1]:
            yield "the list of sites changed"
        old, new = (
            {path: digest for site in sites for path, digest in site["checksums"].items()} for sites in (old, new)
        )
    before, after = ({(Path(path).name, digest) for path, digest in files.items()} for files in (old, new))
    names = {name for name, _ in before}
    for name in sorted({name for name, _ in after - before}):
        yield f"{name} {'changed' if name in names else 'is new'}"


def resumes(rule: str) -> bool:
    """Whether its jobs keep a checkpoint."""
    return rule.endswith(("_train", "_history", "_tune"))
