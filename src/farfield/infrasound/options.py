"""The solver's options and their limits. Light enough for commands and the config to import."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

from farfield.files.errors import InputError, require_between
from farfield.files.shipped import shipped_or_own

Accuracy = Literal["fast", "standard", "high"]
Absorber = Literal["sponge", "epape"]

FREQUENCY_LIMITS_HZ = (0.01, 20.0)
RANGE_LIMITS_KM = (0.1, 20_000.0)
HIGHEST_TOP_KM = 300.0
MAX_RANGE_STEPS = 200_000
WAVE_STRENGTH = 0.3  # gives the paper's mean extremes of ±25 m/s
WAVE_CORRELATION_KM = 300.0
WEATHER_MEMBERS = 19  # the fewest whose range holds one more nine times in ten
PROFILE_SPACING_KM = 100.0
USUAL_RANGE_KM, SHIPPED_RANGE_KM = 4000, 8000  # the default of a prediction or loss map, and the shipped model's most
STORED_HEIGHTS, STORED_RANGE_STEP_KM = 433, 5  # in a dataset
# Above the ground: where the emulator takes the effective sound speed, and the temperature and pressure.
FINE_HEIGHTS_M = (*range(0, 64_000, 100), *range(64_000, 96_000, 200), *range(96_000, 160_000, 1000))
STATE_HEIGHTS_M = range(0, 160_001, 4000)
GUIDE_STEPS, GUIDE_CURVES = 10, 6  # of the emulator's coarse PE: steps in a cell, and levels near the ground at each
FEATURES = 350  # of a cell, ending with those curves


model_path = partial(shipped_or_own, "infrasound_tl.safetensors")


@dataclass(frozen=True)
class Resolution:
    nodes_per_wavelength: float  # of the shortest vertical wavelength
    max_dz_m: float  # resolves the profile where the wavelength would not
    step_wavelengths: float
    extinction_db: float  # the column ends where a vertical round trip loses this much
    # Single precision's round-off, 80 dB below the sound aloft, would fill the first shadow zone.
    double_until_m: float
    fit_centre: float = 0.0


RESOLUTIONS = {
    "fast": Resolution(4.0, 150.0, 6.0, 20.0, 0.0),
    "standard": Resolution(5.5, 100.0, 5.0, 40.0, 200e3),
    "high": Resolution(10.0, 40.0, 2.0, 120.0, math.inf),
}


@dataclass(frozen=True)
class SolverOptions:
    """Everything about a run but its atmosphere, azimuth and frequency. `transmission_loss` describes each."""

    range_km: float
    range_step_km: float = 1.0
    source_height_km: float = 0.0
    receiver_height_km: float = 0.0
    accuracy: Accuracy = "standard"
    top_km: float | None = None
    absorber: Absorber = "sponge"
    lossless: bool = False
    reduced_pressure: bool = False

    def __post_init__(self) -> None:
        require_between("the range", self.range_km, *RANGE_LIMITS_KM, "km")
        finest_km = max(0.001, self.range_km / MAX_RANGE_STEPS)
        require_between("the range step", self.range_step_km, finest_km, self.range_km, "km")
        require_between("the source height", self.source_height_km, 0, 120, "km")
        require_between("the receiver height", self.receiver_height_km, 0, 120, "km")
        if self.top_km is not None:
            require_between("the top", self.top_km, 1, HIGHEST_TOP_KM, "km")
        for name, choices in (("accuracy", get_args(Accuracy)), ("absorber", get_args(Absorber))):
            if getattr(self, name) not in choices:
                raise InputError(f"{name} is {getattr(self, name)!r}; choose one of {', '.join(choices)}")

    @property
    def highest_end_km(self) -> float:
        return max(self.source_height_km, self.receiver_height_km)

    @property
    def range_count(self) -> int:
        return math.floor(self.range_km / self.range_step_km + 1e-9)
