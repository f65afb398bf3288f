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
