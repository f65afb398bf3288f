"""`tl_pdf`: PDFs of transmission loss from one solve, by a network or by Area Statistics."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import xarray as xr

from farfield.earth.windows import embedded
from farfield.files.errors import InputError
from farfield.learning.model_file import Card, read_card
from farfield.ocean import pdfs
from farfield.ocean.baseline import Baseline, pdfs_in_box, solve_baseline
from farfield.ocean.environment import Environment, Scene, scene_of
from farfield.ocean.grid import Resolution, resolution_for, solve
from farfield.ocean.monte_carlo import MonteCarlo
from farfield.ocean.options import PERCENTILES, Accuracy, Method
from farfield.ocean.patches import Fields, network_inputs
from farfield.ocean.pdf_result import PdfRequest
from farfield.ocean.ramgeo_file import Ramgeo
from farfield.ocean.receivers import Numbers, Receivers
from farfield.ocean.uncertainty import Uncertainty

SHIPPED_MODEL = "ocean_pdf.safetensors"
_BATCH_EXAMPLES = 8192
_NEAREST_MEMBERS = 50
_REMEDY = "use `farfield ocean ensemble`"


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
) -> xr.Dataset:
    """An estimate of what `tl_ensemble` gives, on the same grid. Both methods come from the shipped model by default.

    They stand for the uncertainty of the model's training data: any other `uncertainty` is refused.
    """
    if method not in ("network", "area"):
        raise InputError(f"the method is {method!r}; use network or area")
    scene, path = scene_of(where, frequency_hz, source_depth_m, absorption), Path(model or embedded(SHIPPED_MODEL))
    request, card = PdfRequest(scene, range_step_m, receiver_depth_m, percentiles, figure_of_merit_db), read_card(path)
    if card.get("part") != "ocean":
        raise InputError(f"{path}: not an ocean model; give the model.safetensors that `snakemake ocean` wrote")
    trained, box = card["data"]["config"], card["area_box"]
    for key, value in uncertainty.model_dump(exclude_unset=True).items() if uncertainty else ():
        if value != trained["uncertainty"][key]:
            raise InputError(f"{path.name}: stands for {key}={trained['uncertainty'][key]:g}, not {value:g}; {_REMEDY}")
    if method == "network":
        asked = scene.frequency_hz, scene.source_depth_m, scene.environment.range_m / 1000
        require_trained_for(path, card, scene.environment.name, *asked, f"{_REMEDY}, or --method area")

    resolution = resolution_for(accuracy)
    baseline = solve_baseline(scene, resolution)
    if method == "area":
        pdf = pdfs_in_box(baseline, request.receivers, box)
        how = f"Area Statistics in a box {box['length_m']:g} m long and {box['height_m']:g} m high"
    else:
        pdf, how = _by_network(path, scene, baseline, request.receivers), f"the {card['network']['head']} networks"
    _fill_steep(pdf, scene, request.receivers, resolution)
    _fill_nearest(pdf, scene, request.receivers, trained, resolution)
    seabed = "an unknown seabed" if trained.get("seabed") is None else f"the seabed {trained['seabed']}"
    how = f"one solve and {how} of {path.name}, fitted to synthetic ensembles with {seabed}"
    how += "; a cast shapes the solve, but only an ensemble narrows with it" * bool(scene.environment.measurement)
    settings = {"method": method, "model": path.name, "accuracy": accuracy, "uncertainty": trained["uncertainty"]}
    return request.result(pdf, settings, how)


def require_trained_for(
    path: Path, card: Card, name: str, frequency_hz: float, source_depth_m: float, range_km: float, remedy: str
) -> None:
    for key, words, value, unit in (
        ("frequency_hz", "frequency", frequency_hz, "Hz"),
        ("source_depth_m", "source's depth", source_depth_m, "m"),
        ("range_km", "range", range_km, "km"),
    ):
        low, high = card["ranges"][key]
        if not low <= value <= high:
            raise InputError(
                f"{name}: the {words} is {value:g} {unit}, but {path.name} is for {low:g} to {high:g} {unit}; {remedy}"
            )


def _fill_steep(pdf: np.ndarray, scene: Scene, receivers: Receivers, resolution: Resolution) -> None:
    """No example lies this steeply from the source. The direct path rules there, so give the solve's own bin."""
    steep = receivers.steep_from(scene.source_depth_m)
    near = Receivers(receivers.range_m[steep.any(axis=1)], receivers.depth_m)
    if near.shape[0]:
        section = scene.environment.at_frequency(scene.frequency_hz)
        bins = pdfs.bin_of(solve(section, scene.frequency_hz, scene.source_depth_m, near, resolution))
        pdf[steep] = bins[steep[: len(bins)]][:, None] == np.arange(pdfs.BINS)


def _fill_nearest(pdf: np.ndarray, scene: Scene, receivers: Receivers, trained: Card, resolution: Resolution) -> None:
    """Nor is any nearer than the training's range step. So short a path is cheap to sample."""
    near = Receivers(receivers.range_m[receivers.range_m < trained["range_step_m"]], receivers.depth_m)
    if near.shape[0]:
        monte_carlo = MonteCarlo(scene, Uncertainty(**trained["uncertainty"]), near, resolution)
        histograms = pdfs.Histograms(near.shape)
        for member in range(_NEAREST_MEMBERS):
            histograms.add(monte_carlo.bins(trained["seed"], "nearest", member))
        sampled = pdfs.normalised(histograms.counts)
        np.copyto(pdf[: len(sampled)], sampled, where=np.isfinite(sampled))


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
