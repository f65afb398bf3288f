"""Names, limits and defaults that the commands and the config share. Nothing here imports numpy."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from farfield.files.shipped import shipped_or_own

Accuracy = Literal["fast", "standard", "high"]
Method = Literal["network", "area"]

FREQUENCY_LIMITS_HZ = (5.0, 5000.0)
MAX_RANGE_KM = 2000.0
MAX_DEPTH_M = 12_000.0
SPEED_LIMITS_M_S = (1300.0, 1700.0)
MAX_NODES = 2_000_000
MAX_STEPS = 20_000_000
MAX_VALUES = 100_000_000
MAX_MEMBERS = 60_000

MEMBERS, MAP_MEMBERS = 200, 20
BAND_OCTAVES, FREQUENCIES_A_BAND = 1 / 3, 3
PERCENTILES = (5.0, 50.0, 95.0)
SHALLOWEST_M = 10.0  # of a drawn case, and of a realisation
SHELF_M = (15.0, 200.0)  # of water under the source
SEDIMENT_THICKNESS_M = 200.0  # the median of GlobSed from 50° S to 65° N
GRAIN_SIZE_LIMITS_PHI = (-1.0, 12.0)
# Speed in m/s, density in g/cm³ and attenuation in dB a wavelength (Jensen et al., Computational Ocean Acoustics).
MATERIALS = {
    "clay": (1500.0, 1.5, 0.2),
    "silt": (1575.0, 1.7, 1.0),
    "sand": (1650.0, 1.9, 0.8),
    "gravel": (1800.0, 2.0, 0.6),
    "moraine": (1950.0, 2.1, 0.4),
    "chalk": (2400.0, 2.2, 0.2),
    "limestone": (3000.0, 2.4, 0.1),
    "basalt": (5250.0, 2.7, 0.1),
}
FAN_DEG, FAN_STEP_DEG = 10.0, 1.0
BINS, LEVELS = 100, 32  # of a PDF, and of a dataset's receivers
CASES_TO_TUNE = 300  # Area Statistics
BASELINE_STEP_M, BASELINE_DEPTHS = 50.0, 256
FEATURES, HARDNESSES = 123, 6  # that the emulator is given of a receiver; and of the seabeds that its rays try
KEPT_MEMBERS, REFINING_MEMBERS, MOST_REFINING = 12, 8, 16  # in a dataset; shown in training; past which none helps
_SHALLOW_WAVELENGTHS = 100


model_path = partial(shipped_or_own, "ocean_pdf.safetensors")


@dataclass(frozen=True)
class Resolution:
    """`steps` are in wavelengths. In one of length n the floor may move by `floor_jump`/√n wavelengths.

    Paths up to `steep_deg` from the horizontal are kept until they have lost `worn_out_db` to the seabed. The floor is
    rounded to one of a cell's `floor_parts`.
    """

    nodes_a_wavelength: float
    steps: tuple[float, ...]
    steep_deg: float
    worn_out_db: float
    floor_jump: float
    floor_parts: int = 8
    precision: Literal["single", "double"] = "single"
    shallow_refinement: float = 1.16

    def nodes_in(self, depth_wavelengths: float) -> float:
        """A wavelength. In shallow water sound meets the floor often, and the elements err most there."""
        return self.nodes_a_wavelength * (self.shallow_refinement if depth_wavelengths < _SHALLOW_WAVELENGTHS else 1)


RESOLUTIONS = {
    "fast": Resolution(3.75, (2, 3, 4, 6, 8, 12), 53, 10, 0.7),
    "standard": Resolution(4.75, (1, 2, 3, 4, 6, 8, 12), 61, 15, 0.42),
    "high": Resolution(16, (1, 2, 4), 61, 40, 0.07, 64, "double", 1),
}
