"""`tl_pdf`: PDFs of transmission loss from one solve, by a network or by Area Statistics."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from farfield.files.errors import InputError, require_between
from farfield.learning.model_file import Card, is_emulator, read_card
from farfield.ocean import pdfs
from farfield.ocean.baseline import Baseline, pdfs_in_box, solve_baseline
from farfield.ocean.ensemble import tl_ensemble
from farfield.ocean.environment import Environment, Scene, scene_of
from farfield.ocean.grid import Resolution, resolution_for, solve
from farfield.ocean.monte_carlo import MonteCarlo
from farfield.ocean.options import (
    MAX_MEMBERS,
    MEMBERS,
    MOST_REFINING,
    PERCENTILES,
    SHELF_M,
    Accuracy,
    Method,
    model_path,
)
from farfield.ocean.patches import Fields, network_inputs
from farfield.ocean.pdf_result import PdfRequest
from farfield.ocean.ramgeo_file import Ramgeo
from farfield.ocean.receivers import Numbers, Receivers, require_values
from farfield.ocean.seabed import GivenLayers
from farfield.ocean.section import SPEED
from farfield.ocean.uncertainty import VARIED_LIMITS, Uncertainty

_BATCH_EXAMPLES = 8192
_NEAREST_MEMBERS, _TRAPPING_RATIO = 50, 1.03
_REMEDY = "use `farfield ocean ensemble`"
_LIMITED = {
    "frequency_hz": ("frequency", "Hz"),
    "source_depth_m": ("source's depth", "m"),
    "range_km": ("range", "km"),
    "water_m": ("depth of water at the source", "m"),
}


def tl_pdf(
    where: Environment | Ramgeo,
    frequency_hz: float | None = None,
    source_depth_m: float | None = None,
    *,
    method: Method = "network",
    model: str | Path | None = None,
    uncertainty: Uncertainty | None = None,
    range_step_m: float | None = None,
    receiver_depth_m: Numbers | None = None,
    percentiles: Sequence[float] = PERCENTILES,
    figure_of_merit_db: Numbers | None = None,
    accuracy: Accuracy = "standard",
    absorption: bool | None = None,
    members: int = 0,
    seed: int = 0,
    workers: int | None = None,
) -> xr.Dataset:
    """An estimate of what `tl_ensemble` gives, on the same grid. Both methods come from the shipped model by default.

    An emulator follows `uncertainty`, and is refined by so many `members`: the first realisations of `tl_ensemble`.
    Area Statistics and the patch networks stand for the uncertainty of their training data, and refuse any other.
    """
    if method not in ("network", "area"):
        raise InputError(f"the method is {method!r}; use network or area")
    scene, path = scene_of(where, frequency_hz, source_depth_m, absorption), model_path(model)
    request, card = PdfRequest(scene, range_step_m, receiver_depth_m, percentiles, figure_of_merit_db), read_card(path)
    if card.get("part") != "ocean":
        raise InputError(f"{path}: not an ocean model; give the model.safetensors that `snakemake ocean` wrote")
    trained, emulated = card["data"]["config"], method == "network" and is_emulator(card)
    name = path.name if method == "network" else "Area Statistics"
    remedy = _REMEDY + ", or leave out --method area" * (method == "area" and is_emulator(card))
    amplitudes = _amplitudes(name, trained, uncertainty, emulated and trained.get("varied", False), remedy)
    require_between("members", members, 0, MAX_MEMBERS, "realisations")
    members = min(members, MOST_REFINING)
    if method == "network":
        asked = {"frequency_hz": scene.frequency_hz, "source_depth_m": scene.source_depth_m}
        asked |= {"range_km": scene.environment.range_m / 1000, "water_m": float(scene.environment.section.floor_at(0))}
        require_trained_for(path, card, scene.environment.name, asked, _REMEDY)

    resolution, receivers = resolution_for(accuracy), request.receivers
    settings: dict[str, Any] = {"method": method, "model": path.name, "accuracy": accuracy}
    if emulated and _barely_traps(scene):
        sampling: dict[str, Any] = {"members": MEMBERS, "seed": seed, "accuracy": accuracy}
        grid: dict[str, Any] = {"range_step_m": range_step_m, "receiver_depth_m": receiver_depth_m}
        grid |= {"uncertainty": amplitudes, "workers": workers}
        pdf = tl_ensemble(scene.environment, scene.frequency_hz, scene.source_depth_m, **grid, **sampling).pdf.values
        how = f"Monte Carlo of {MEMBERS} synthetic realisations, as the emulator errs on a shelf with so slow a seabed"
        return request.result(pdf, settings | sampling | {"uncertainty": amplitudes.model_dump()}, how)
    if emulated:
        from farfield.ocean.emulator.prediction import emulated_pdfs  # torch, which Area Statistics is spared

        require_values(math.prod(receivers.shape) * 4 * members, "widen the range step, or give fewer members")
        lattice_m = np.array(card["receiver_range_m"])
        pdf, loss_db = emulated_pdfs(path, scene, amplitudes, receivers, resolution, lattice_m, members, seed, workers)
        solves, kept_share = "one solve" + f", {members} realisations" * bool(members), 0.25 * trained.get("varied", 0)
        how = f"{solves} and the emulator {path.name}, fitted to synthetic ensembles"
        settings |= {"members": members, "seed": seed} if members else {}
    else:
        pdf, how = _from_baseline(path, card, method, scene, receivers, resolution)
        loss_db, kept_share = None, 0
    _fill_steep(pdf, scene, receivers, resolution, loss_db)
    sampled = _nearest_pdfs(scene, receivers, trained, amplitudes, resolution)
    nearest = pdf[: len(sampled)]
    np.copyto(nearest, sampled + kept_share * (nearest - sampled), where=np.isfinite(sampled))
    return request.result(pdf, settings | {"uncertainty": amplitudes.model_dump()}, how)


def _barely_traps(scene: Scene) -> bool:
    """Over given layers as slow as the water, modes cut off. Rays miss that, and the emulator errs by tens of dB."""
    section, seabed = scene.environment.section, scene.environment.seabed
    slow = section.seabed.values[SPEED, :, 0] < _TRAPPING_RATIO * seabed.water_speed_m_s
    return isinstance(seabed, GivenLayers) and (slow & (section.floor_at(section.profile_range_m) < SHELF_M[1])).any()


def _amplitudes(name: str, trained: Card, given: Uncertainty | None, varied: bool, remedy: str) -> Uncertainty:
    """Those that are given, and otherwise the model's own."""
    usual, own = trained["uncertainty"], given.model_dump(exclude_unset=True) if given else {}
    for key, value in own.items():
        low, high = VARIED_LIMITS[key] if varied else (usual[key], usual[key])
        if value != usual[key] and not low <= value <= high:
            limits = f"{key} from {low:g} to {high:g}" if varied else f"{key}={low:g}"
            raise InputError(f"{name}: stands for {limits}, not {value:g}; {remedy}")
    return Uncertainty(**usual | own)


def require_trained_for(path: Path, card: Card, name: str, asked: Mapping[str, float], remedy: str) -> None:
    for key, value in asked.items():
        (low, high), (words, unit) = card["ranges"].get(key, (0, math.inf)), _LIMITED[key]
        if not low <= value <= high:
            raise InputError(
                f"{name}: the {words} is {value:g} {unit}, but {path.name} is for {low:g} to {high:g} {unit}; {remedy}"
            )


def _from_baseline(
    path: Path, card: Card, method: Method, scene: Scene, receivers: Receivers, resolution: Resolution
) -> tuple[np.ndarray, str]:
    """By Area Statistics or the patch networks, and the words for how."""
    baseline, box, seabed = solve_baseline(scene, resolution), card["area_box"], card["data"]["config"].get("seabed")
    if method == "area":
        pdf = pdfs_in_box(baseline, receivers, box)
        how = f"Area Statistics in a box {box['length_m']:g} m long and {box['height_m']:g} m high"
    else:
        pdf, how = _by_network(path, scene, baseline, receivers), f"the {card['network']['head']} networks"
    how = f"one solve and {how} of {path.name}, fitted to synthetic ensembles"
    how += " with an unknown seabed" if seabed is None else f" with the seabed {seabed}"
    return pdf, how + "; a cast shapes the solve, but does not narrow the PDF" * bool(scene.environment.measurement)


def _fill_steep(
    pdf: np.ndarray, scene: Scene, receivers: Receivers, resolution: Resolution, loss_db: np.ndarray | None
) -> None:
    """No example lies this steeply from the source. The direct path rules there, so give the solve's own bin."""
    steep = receivers.steep_from(scene.source_depth_m)
    near = Receivers(receivers.range_m[steep.any(axis=1)], receivers.depth_m)
    if near.shape[0]:
        if loss_db is None:
            section = scene.environment.at_frequency(scene.frequency_hz)
            loss_db = solve(section, scene.frequency_hz, scene.source_depth_m, near, resolution)
        pdf[steep] = pdfs.bin_of(loss_db)[steep[: len(loss_db)]][:, None] == np.arange(pdfs.BINS)


def _nearest_pdfs(
    scene: Scene, receivers: Receivers, trained: Card, uncertainty: Uncertainty, resolution: Resolution
) -> np.ndarray:
    """Few examples, or none, are nearer than the training's range step. So short a path is cheap to sample."""
    near = Receivers(receivers.range_m[receivers.range_m < trained["range_step_m"]], receivers.depth_m)
    histograms = pdfs.Histograms(near.shape)
    if near.shape[0]:
        monte_carlo = MonteCarlo(scene, uncertainty, near, resolution)
        for member in range(_NEAREST_MEMBERS):
            histograms.add(monte_carlo.bins(trained["seed"], "nearest", member))
    return pdfs.normalised(histograms.counts)


def _by_network(path: Path, scene: Scene, baseline: Baseline, receivers: Receivers) -> np.ndarray:
    import torch  # a second that Area Statistics is spared

    from farfield.learning.inference import predict
    from farfield.ocean.network import load_ensemble

    network, _ = load_ensemble(path)
    fields = Fields(
        baseline.tl_db[None], baseline.wet[None], *np.array([[baseline.depth_step_m], [scene.frequency_hz]])
    )
    ranges, depths = (axis.ravel() for axis in np.meshgrid(*baseline.nearest(receivers), indexing="ij"))
    pdf = np.empty((len(ranges), pdfs.BINS), np.float32)
    for first in range(0, len(ranges), _BATCH_EXAMPLES):
        some = slice(first, first + _BATCH_EXAMPLES)
        inputs = network_inputs(network.config.patch, fields, 0 * ranges[some], ranges[some], depths[some])
        pdf[some] = predict(network, {"inputs": torch.from_numpy(inputs)}).numpy()
    return pdf.reshape(*receivers.shape, pdfs.BINS)
