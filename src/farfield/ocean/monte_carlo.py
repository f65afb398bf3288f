"""Solve random realisations of a scene, and bin their TL."""

import numpy as np

from farfield.factory.seeds import random_stream
from farfield.files.errors import InputError
from farfield.ocean import pdfs
from farfield.ocean.environment import Scene
from farfield.ocean.grid import Resolution, solve
from farfield.ocean.perturbation import Draw, Perturber
from farfield.ocean.receivers import Receivers
from farfield.ocean.section import Section
from farfield.ocean.uncertainty import Uncertainty


class MonteCarlo:
    """A realisation depends only on its seed and identity, so any thread may make any one."""

    def __init__(self, scene: Scene, uncertainty: Uncertainty, receivers: Receivers, resolution: Resolution) -> None:
        self._scene, self._receivers, self._resolution = scene, receivers, resolution
        self.perturber = Perturber(scene, uncertainty)

    def section(self, seed: int, *identity: int | str) -> Section:
        return self.perturber.realise(random_stream(seed, *identity))

    @staticmethod
    def draw(seed: int, *identity: int | str) -> Draw:
        return Draw.of(random_stream(seed, *identity))

    def bins(self, seed: int, *identity: int | str) -> np.ndarray:
        """As [range, depth]."""
        scene, receivers, section = self._scene, self._receivers, self.section(seed, *identity)
        tl_db = solve(section, scene.frequency_hz, scene.source_depth_m, receivers, self._resolution)
        if not np.isfinite(tl_db).all():  # binning would hide it
            raise InputError(f"{scene.frequency_hz:g} Hz: a realisation's loss is not finite; check the environment")
        return np.where(receivers.in_water(section), pdfs.bin_of(tl_db), np.uint8(pdfs.IN_SEABED))
