"""`tl_ensemble`: PDFs of transmission loss by Monte Carlo."""

import threading
from collections.abc import Callable, Sequence

import xarray as xr

from farfield.factory.fanout import available_cores, fan_out
from farfield.files.errors import require_between
from farfield.ocean import pdfs
from farfield.ocean.environment import Environment, scene_of
from farfield.ocean.grid import resolution_for
from farfield.ocean.monte_carlo import MonteCarlo
from farfield.ocean.options import MAX_MEMBERS, MEMBERS, PERCENTILES, Accuracy
from farfield.ocean.pdf_result import PdfRequest
from farfield.ocean.ramgeo_file import Ramgeo
from farfield.ocean.receivers import Numbers
from farfield.ocean.uncertainty import Uncertainty


def tl_ensemble(
    where: Environment | Ramgeo,
    frequency_hz: float | None = None,
    source_depth_m: float | None = None,
    *,
    members: int = MEMBERS,
    seed: int = 0,
    uncertainty: Uncertainty | None = None,
    range_step_m: float | None = None,
    receiver_depth_m: Numbers | None = None,
    percentiles: Sequence[float] = PERCENTILES,
    figure_of_merit_db: Numbers | None = None,
    accuracy: Accuracy = "standard",
    absorption: bool | None = None,
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> xr.Dataset:
    """`pdf(range, depth, tl_bin)` over random realisations of the environment, with percentiles.

    With `figure_of_merit_db` it also gives the probability that TL is lower. A `ramgeo.in` brings its own source.
    """
    require_between("members", members, 1, MAX_MEMBERS, "realisations")
    scene, uncertainty = scene_of(where, frequency_hz, source_depth_m, absorption), uncertainty or Uncertainty()
    request = PdfRequest(scene, range_step_m, receiver_depth_m, percentiles, figure_of_merit_db)
    monte_carlo = MonteCarlo(scene, uncertainty, request.receivers, resolution_for(accuracy))
    histograms, lock, done = pdfs.Histograms(request.receivers.shape), threading.Lock(), 0

    def add(member: int) -> None:
        nonlocal done
        bins = monte_carlo.bins(seed, member)
        with lock:
            histograms.add(bins)
            done += 1
            if progress is not None:
                progress(done, members)

    block = 100 * (workers or available_cores())  # so that the list of tasks does not grow either
    for first in range(0, members, block):
        fan_out(add, range(first, min(first + block, members)), workers)
    settings = {"members": members, "seed": seed, "accuracy": accuracy, "uncertainty": uncertainty.model_dump()}
    method = f"Monte Carlo: {members} realisations of a synthetic uncertainty model"
    return request.result(pdfs.normalised(histograms.counts), settings, method, histograms.counts.sum(axis=-1))
