"""`predict`: smoothed transmission loss and its interval, by the emulator."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import lru_cache
from itertools import count
from pathlib import Path

import numpy as np
import torch
import xarray as xr

from farfield.factory.fanout import fan_out, worker_count
from farfield.factory.seeds import random_stream
from farfield.files.errors import InputError
from farfield.files.provenance import provenance
from farfield.infrasound.atmosphere import Atmosphere
from farfield.infrasound.emulator.air import PathAir
from farfield.infrasound.emulator.fans import Fan, Fans
from farfield.infrasound.emulator.features import cell_features
from farfield.infrasound.emulator.network import load_emulator
from farfield.infrasound.ensemble import Ensemble, central_range
from farfield.infrasound.gravity_waves import GravityWaves
from farfield.infrasound.options import FREQUENCY_LIMITS_HZ, STORED_RANGE_STEP_KM, USUAL_RANGE_KM, model_path
from farfield.infrasound.results import as_asked, as_atmosphere, described, number_axis
from farfield.infrasound.smoothing import CAP_DB
from farfield.infrasound.sweep import MAX_VALUES
from farfield.learning.inference import torch_threads

_EXAMPLES_A_TASK = 90
_DESCRIPTIONS = {
    "tl_db": ("80-km mean of the loss re the free field at 1 km, capped at 100 dB, by the emulator", "dB"),
    "tl_low_db": ("lower end of the 90 % interval", "dB"),
    "tl_high_db": ("upper end of the 90 % interval", "dB"),
}


class Model:
    """A loaded emulator. Open one with `open_model`."""

    def __init__(self, path: Path) -> None:
        self._network, card = load_emulator(path)
        self.name, self.range_km = "shipped" if path == model_path(None) else str(path), card["ranges"]["range_km"]
        self._limits_hz = card["ranges"]["frequencies_hz"][0], card["ranges"]["frequencies_hz"][-1]

    def require_within(self, frequencies_hz: Sequence[float], range_km: float) -> None:
        lowest_hz, highest_hz = self._limits_hz
        outside = [f"{each:g} Hz" for each in frequencies_hz if not lowest_hz - 1e-9 <= each <= highest_hz + 1e-9]
        outside += [f"a range of {range_km:g} km"] * (not STORED_RANGE_STEP_KM <= range_km <= self.range_km)
        if outside:
            raise InputError(
                f"the emulator covers {lowest_hz:g} to {highest_hz:g} Hz and {STORED_RANGE_STEP_KM} to "
                f"{self.range_km:g} km, not {outside[0]}; use `farfield infrasound tl`, or a map's --method solver"
            )

    @torch.inference_mode()
    def run(self, air: PathAir, frequencies_hz: Sequence[float], range_km: float) -> np.ndarray:
        """The loss, and the interval's reach below and above it, uncapped, as [3, path, frequency, range]."""
        network, paths = self._network, len(air.temperature_k)
        batch = {
            "features": torch.from_numpy(cell_features(air)),
            "slice": torch.arange(paths).repeat_interleave(len(frequencies_hz)),
            "frequency_hz": torch.tensor(frequencies_hz).repeat(paths),
            "ranges": torch.tensor(int(range_km / STORED_RANGE_STEP_KM + 1e-9)),
        }
        result = network.uncapped({name: value.to(network.input_mean.device) for name, value in batch.items()})
        result[1:] *= network.interval_factor
        return result.unflatten(1, (paths, -1)).cpu().numpy()


def open_model(model: str | Path | None) -> Model:
    path = model_path(model)
    return _opened(path, path.stat().st_mtime_ns if path.exists() else 0)


@lru_cache(2)
def _opened(path: Path, _: int) -> Model:
    return Model(path)


def azimuth_groups(azimuths: int, frequencies: int, workers: int | None) -> list[np.ndarray]:
    """Indices, in groups whose air stays in a core's cache."""
    groups = max(-(-azimuths // max(_EXAMPLES_A_TASK // max(frequencies, 3), 1)), worker_count(workers))
    return np.array_split(np.arange(azimuths), min(groups, azimuths))


def predict(
    atmosphere: Atmosphere | str | Path,
    azimuth_deg: float | Sequence[float],
    frequency_hz: float | Sequence[float],
    range_km: float | None = None,
    *,
    model: str | Path | None = None,
    members: int = 0,
    gravity_waves: GravityWaves | None = None,
    seed: int = 0,
    weather_spread: bool = True,
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> xr.Dataset:
    """Smoothed loss from ground to ground in dB re the free field at 1 km, every 5 km, with a 90 % interval.

    Parameters
    ----------
    atmosphere, azimuth_deg, frequency_hz, workers, progress : as in `transmission_loss`.
    range_km : by default 4000, or the model's whole range if that is less.
    model : the path of an emulator; by default the shipped one.
    members : add this many realisations of `gravity_waves`, drawn from `seed`. `tl_db` is then their mean.
    weather_spread : where climatology stands in for the day's stratosphere, let the interval include a day's
        departure from it.
    """
    emulator, azimuths = open_model(model), number_axis("azimuth", azimuth_deg, -360, 360, "degrees")
    frequencies = number_axis("frequency", frequency_hz, *FREQUENCY_LIMITS_HZ, "Hz")
    range_km = min(emulator.range_km, USUAL_RANGE_KM) if range_km is None else range_km
    emulator.require_within(frequencies, range_km)
    if not members and gravity_waves not in (None, GravityWaves()):
        raise InputError("the gravity waves' strength and correlation apply only to an ensemble; set members")
    air = as_atmosphere(atmosphere)
    ranges_km = np.arange(STORED_RANGE_STEP_KM, range_km + 1e-6, STORED_RANGE_STEP_KM)
    ensemble, fans = Ensemble.round(air, members, seed, weather_spread), Fans(air, range_km)
    shape = 3, len(azimuths), len(frequencies), len(ranges_km)
    if (size := max(math.prod(shape), 3 * members * len(frequencies) * len(ranges_km))) > MAX_VALUES:
        raise InputError(f"the job would hold {size:.3g} values, over the limit of {MAX_VALUES:.0e}; split it")
    waves = gravity_waves or GravityWaves()
    winds = [
        fans.waves_m_s(waves, random_stream(seed, "waves", member)) if members else None
        for member in range(len(ensemble.days))
    ]
    values, finished = np.empty(shape, np.float32), count(1)
    groups = azimuth_groups(len(azimuths), len(frequencies), workers)

    def run(group: np.ndarray) -> None:
        fan = Fan(fans, np.array(azimuths)[group])
        runs = [
            emulator.run(fan.air(*member), frequencies, range_km) for member in zip(ensemble.days, winds, strict=True)
        ]
        as_given = None if ensemble.has_waves else emulator.run(fan.air(), frequencies, range_km)
        values[:, group] = _with_interval(as_given, runs)
        if progress is not None:
            progress(next(finished), len(groups))

    with torch_threads(1):  # tasks run side by side, and most of their work is not torch's
        fan_out(run, groups, workers)
    axes = {"azimuth_deg": azimuths, "frequency_hz": frequencies, "range_km": ranges_km}
    result = xr.Dataset({name: ([*axes], each) for name, each in zip(_DESCRIPTIONS, values, strict=True)}, axes)
    settings = {"range_km": range_km, "model": emulator.name, "source_height_km": 0, "receiver_height_km": 0}
    settings |= {"members": len(ensemble.days), "seed": seed} if ensemble.days else {}
    settings |= {"gravity_waves": asdict(waves)} if members else {}
    result.attrs = provenance("Emulated smoothed infrasound transmission loss", settings)
    return as_asked(described(result, air, [ensemble.remark], _DESCRIPTIONS), azimuth_deg, frequency_hz)


def _with_interval(as_given: np.ndarray | None, runs: list[np.ndarray]) -> np.ndarray:
    """[loss, low, high], capped. The members' spread and the network's own error add in quadrature."""
    if runs:
        members_db = np.minimum([run[0] for run in runs], CAP_DB)
        loss_db = members_db.mean(axis=0) if as_given is None else np.minimum(as_given[0], CAP_DB)
        low_db, high_db = central_range(members_db)
        own_db = np.mean([run[1:] - (run[0] - CAP_DB).clip(0) for run in runs], axis=0).clip(0)
        below_db, above_db = np.hypot(own_db, np.clip([loss_db - low_db, high_db - loss_db], 0, None))
    else:
        assert as_given is not None
        loss_db, below_db, above_db = as_given
    return np.minimum([loss_db, loss_db - below_db, loss_db + above_db], CAP_DB)
