"""`fine_tune`: the workflow's stages in one call, from a user's own atmospheres to a better emulator for them."""

from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from farfield.factory.assembly import assembling, join
from farfield.factory.fanout import worker_count
from farfield.factory.shards import Shard, ShardFolder
from farfield.factory.simulation import simulate
from farfield.factory.sites import site_at
from farfield.files.atomic import atomic_path, partial_beside
from farfield.files.errors import InputError, require_between
from farfield.infrasound.config import InfrasoundDataset, InfrasoundModel
from farfield.infrasound.emulator.network import load_emulator
from farfield.infrasound.options import model_path
from farfield.infrasound.pipeline.evaluation import evaluate
from farfield.infrasound.pipeline.simulation import SIMULATOR
from farfield.infrasound.pipeline.training import train
from farfield.infrasound.weather.opening import WeatherArchive
from farfield.infrasound.weather.paths import Paths, is_netcdf, weather_files
from farfield.learning.config import SiteSplit
from farfield.learning.inference import torch_threads
from farfield.learning.model_file import read_card, read_weights, save_model
from farfield.learning.splits import held_out_sites

_BANDS, _LEAST_DIRECTIONS, _MOST_DIRECTIONS, _LEAST_SITES_TO_HOLD_OUT = 3, 4, 180, 5
_TRAINING = {"learning_rate": 2e-4, "batch_size": 96}


def fine_tune(
    atmospheres: Paths,
    target: str | Path,
    *,
    place: tuple[float, float] | None = None,
    extend: bool = False,
    header: str | None = None,
    paths: int = 2000,
    range_km: int | None = None,
    epochs: int = 6,
    model: str | Path | None = None,
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> dict[str, dict[str, Any]]:
    """Solve about so many `paths` through the atmospheres, train `model` further on them, and write it to `target`.

    The atmospheres are profile and summary files, or netCDF weather: round one `place`, or else over the globe.
    Returns the scores `before` and `after`, on examples that were kept out of training.
    """
    require_between("the number of paths", paths, 20, 1_000_000)
    files, target, start = weather_files(atmospheres), Path(target), model_path(model)
    limits = load_emulator(start)[1]["ranges"]
    lowest_hz, highest_hz = limits["frequencies_hz"][0], limits["frequencies_hz"][-1]
    edges_hz = [lowest_hz * (highest_hz / lowest_hz) ** (band / _BANDS) for band in range(_BANDS)] + [highest_hz]
    sites, site_count = _sites(files, place, extend, paths)
    directions = min(max(round(paths / 2 / site_count), _LEAST_DIRECTIONS), _MOST_DIRECTIONS)
    recipe = sites | {"members": 1, "header_file": header, "range_km": range_km or limits["range_km"], "twins": False}
    recipe |= {"frequencies_hz": edges_hz, "continuous_frequencies": highest_hz > lowest_hz}
    recipe |= {"directions_deg": [(index + 0.5) * 180 / directions for index in range(directions)]}
    dataset = InfrasoundDataset.checked(recipe | {"gravity_waves": {"strength": 0}}, "fine-tuning")
    require_between("the range", dataset.range_km, 200, limits["range_km"], "km")
    own = {"architecture": "emulator", "start_from": str(start), "training": _TRAINING | {"max_epochs": epochs}}
    settings = InfrasoundModel.checked(own | {"split": _split(dataset)}, "fine-tuning").stages()["train"]
    with partial_beside(target) as folder, atomic_path(target) as partial, torch_threads(worker_count(workers)):
        data = build_dataset(dataset, folder, workers, progress)
        train(settings, data, 0, partial)
        card = read_card(partial)
        # With the new card, the old weights are scored on the same examples.
        save_model(before := folder / "before.safetensors", read_weights(start), card)
        sets = {when: evaluate(path, data)["sets"] for when, path in (("before", before), ("after", partial))}
        save_model(partial, read_weights(partial), card | {"scores": {k: v["all"] for k, v in sets["after"].items()}})
    name = next(iter(sets["after"]))
    return {when: {"set": name} | scores[name]["all"] for when, scores in sets.items()}


def build_dataset(
    dataset: InfrasoundDataset, folder: Path, workers: int | None, progress: Callable[[int, int], None] | None = None
) -> Path:
    """As one shard, without the workflow."""
    stages, sites = dataset.stages()
    settings = stages["simulate"] | {"part": "infrasound", "code_version": SIMULATOR.code_version}
    shards, whole = ShardFolder(folder / "shards", settings), Shard(range(sites), range(dataset.members))
    for failure in simulate(SIMULATOR, settings, shards.path_of(whole), workers, whole.size, progress):
        raise InputError(failure.cause)
    counts = {"values": shards.digest(whole.sites), "sites": sites, "members": dataset.members}
    with assembling(shards.path, settings, counts, 0) as opened:
        join(opened, folder / "dataset.nc")
    return folder / "dataset.nc"


def _sites(files: Sequence[Path], place: tuple[float, float] | None, extend: bool, paths: int) -> tuple[dict, int]:
    names, most = [*map(str, files)], max(paths // (2 * _LEAST_DIRECTIONS), 1)
    if not is_netcdf(files[0]):
        if place or extend:
            raise InputError(f"{files[0]}: --lat, --lon and --extend apply only to netCDF weather; leave them out")
        return {"sites": {"files": names}}, len(files)
    weather = {"weather": names, "extend_weather": extend}
    if place is None:
        return weather | {"sites": {"count": most}}, most
    times = WeatherArchive(files).times
    places = [{"latitude": place[0], "longitude": place[1], "date": time} for time in times[:: -(-len(times) // most)]]
    return weather | {"sites": {"places": places}}, len(places)


def _split(dataset: InfrasoundDataset) -> dict[str, Any]:
    """Whole sites are held out if there are enough, and otherwise examples at random."""
    stages, sites = dataset.stages()
    names = {site_at(stages["simulate"]["sites"], index).name for index in range(sites)}
    if len(names) < _LEAST_SITES_TO_HOLD_OUT:
        return {"held_out_sites": 1e-9}
    seed = next(seed for seed in count() if 0.1 <= len(held_out_sites(names, SiteSplit(seed=seed))) / len(names) <= 0.3)
    return {"seed": seed, "random_test": 0}
