"""Names and limits that commands, the config and the report need without loading the model."""

from functools import partial
from typing import Literal

from farfield.files.shipped import shipped_or_own

MixingDepth = Literal["richardson", "file"]
GENERATED = "generated"
MOST_HOURS = 720
MOST_PARTICLES = 1_000_000
MOST_CELLS = 250_000_000  # in all of one footprint's layers
HIGHEST_RECEPTOR_M = 20_000

SETS = {
    "held_out_sites_and_times": "Held-out sites and times",
    "held_out_sites": "Held-out sites, at training times",
    "held_out_times": "Training sites, at held-out times",
    "random_test": "The paper's random split",
    "seen": "Sites and times of training",
}
METHODS = {"footnet": "FootNet", "emulator": "The emulator", "guess": "Its first guess alone"}
METHODS |= {"plume": "Plume alone", "floor": "Another seed"}
COMPLEX_RELIEF_M, LOW_RECEPTOR_M = 100, 20
LOG_FLOOR = -20.0  # a dataset's cells are empty below this ln(foot)
PATCH_KM = 10  # of the flux maps that concentrations are scored over
INTERVAL_FACTOR = "concentration_interval_factor"  # the attribute that bounds an emulated concentration either way
TRAJECTORIES = 256
# What the first guess sums along them, with the amount a square kilometre below which each fades from the logarithm.
GUESSED = {
    "influence": 1e-8,
    "sampled minutes": 3e-6,
    "their age in hours": 3e-5,
    "mixed minutes": 3e-6,
    "minutes": 1e-5,
}
FIELDS = ("u10", "v10", "boundary_layer", "surface_pressure")
CHANNELS = ("plume", "U10M", "V10M", "PBLH", "PRSS")
KEPT_WEATHER_BYTES = 2_000_000_000
MOST_PERMUTED = 1000  # footprints, as in the paper
_CELLS_AT_ONCE = 100_000


def examples_at_once(cells: int) -> int:
    """Footprints of so many cells each way to predict, or to fit, together."""
    return max(_CELLS_AT_ONCE // cells**2, 2)


def knot_count(cells: int) -> int:
    """The emulator's own cells, each way."""
    return min(cells, 80)


def predicted_comment(origin: str, card: dict) -> str:
    """What a network's footprint says of itself, after the `origin` of its weather."""
    return f'{origin} A network made this footprint. Of its training only: "{card["data"]["comment"]}"'


model_path = partial(shipped_or_own, "footprint.safetensors")
