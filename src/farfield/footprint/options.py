"""Names and limits that commands, the config and the report need without loading the model."""

from typing import Literal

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
METHODS = {"footnet": "FootNet", "plume": "Plume alone", "floor": "Another seed"}
COMPLEX_RELIEF_M = 100
FIELDS = ("u10", "v10", "boundary_layer", "surface_pressure")
CHANNELS = ("plume", "U10M", "V10M", "PBLH", "PRSS")
KEPT_WEATHER_BYTES = 2_000_000_000
MOST_PERMUTED = 1000  # footprints, as in the paper
_CELLS_AT_ONCE = 100_000


def examples_at_once(cells: int) -> int:
    """Footprints of so many cells each way to predict, or to fit, together."""
    return max(_CELLS_AT_ONCE // cells**2, 2)
