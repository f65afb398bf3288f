"""One realisation of a case. A test case gets a second, independent one."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from farfield.factory.settings import recorded
from farfield.factory.simulation import Simulator
from farfield.ocean import pdfs
from farfield.ocean.config import OceanConfig, OceanDataset
from farfield.ocean.grid import resolution_for
from farfield.ocean.monte_carlo import MonteCarlo
from farfield.ocean.options import MAX_MEMBERS
from farfield.ocean.pipeline import layout
from farfield.ocean.pipeline.cases import Case, case_at


class OceanSimulator(Simulator):
    """`settings["cases"]` holds what `draw_cases` made."""

    code_version = OceanConfig.code_versions["simulate"]
    title = "Ocean transmission-loss PDF dataset"
    variables = layout.SHARD_VARIABLES

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__(settings)
        self.recipe = OceanDataset.model_validate(settings["recipe"])
        self.axes = layout.receiver_axes(self.recipe)
        ocean = "Environments are the user's ramgeo.in files" if self.from_files else _sources(recorded(settings))
        self.comment = f"{ocean}. Their perturbations are synthetic, from Farfield's uncertainty model."
        self.comment += " Their seabeds, floors, water and amplitudes are varied at random." * self.recipe.varied

    def site_name(self, index: int) -> str:
        return self.settings["cases"][index]["name"]

    def prepare(self, index: int) -> tuple[Case, MonteCarlo]:
        recipe, case = self.recipe, case_at(self.settings, index)
        scene = case.scene(recipe)
        receivers = layout.case_receivers(recipe, case.name, scene)
        return case, MonteCarlo(scene, case.uncertainty(recipe), receivers, resolution_for(recipe.accuracy))

    def solve(self, prepared: tuple[Case, MonteCarlo], index: int, member: int) -> list[dict[str, Any]]:
        case, monte_carlo = prepared

        def binned(*twin: str) -> np.ndarray:
            bins = monte_carlo.bins(self.recipe.seed, case.name, member, *twin)
            return layout.padded(bins, len(self.axes["range_m"]), pdfs.IN_SEABED)

        bins = binned()
        twinned = case.set != "training" and member < (self.recipe.twin_members or MAX_MEMBERS)
        twin_bins = binned("twin") if twinned else np.full_like(bins, pdfs.IN_SEABED)
        return [{"site": case.site, "bins": bins, "twin_bins": twin_bins}]


SIMULATOR = OceanSimulator


def _sources(described: Mapping[str, Any]) -> str:
    relief, water = described["relief"] or "ETOPO5", ", ".join(described["water"]) or "Levitus and WOA climatology"
    seabed = "an assumed seabed" if described["seabed"] is None else f"the seabed {described['seabed']}"
    return f"Environments rest on {relief}, {water} and {seabed}"
