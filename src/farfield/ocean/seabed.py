"""Seabeds: from a grain size, from a material or layers, or by the fixed rule, and how each one varies."""

from dataclasses import dataclass

import numpy as np

from farfield.ocean.options import MATERIALS
from farfield.ocean.section import ATTENUATION, SPEED, Layers

# Grain size in φ, speed over the bottom water's, and density in g/cm³: Hamilton and Bachman (1982). The first column is
# from the APL-UW handbook (1994), and so is the second table, of attenuation in dB a wavelength.
_SPEED_AND_DENSITY = np.array(
    [
        [-1.0, 0.5, 2.5, 3.5, 4.5, 5.0, 6.0, 7.5, 8.5],
        [1.337, 1.201, 1.152, 1.120, 1.086, 1.076, 1.036, 1.012, 0.990],
        [2.492, 2.034, 1.962, 1.878, 1.783, 1.769, 1.575, 1.489, 1.480],
    ]
)
_ATTENUATION = np.array(
    [
        [-1.0, 0.0, 1.0, 2.5, 3.0, 4.5, 5.0, 5.5, 6.0, 6.5, 7.0, 7.5, 8.0, 9.0],
        [0.931, 0.890, 0.898, 0.874, 0.943, 1.178, 0.688, 0.369, 0.211, 0.167, 0.132, 0.106, 0.089, 0.081],
    ]
)
# Hamilton's gain of speed in terrigenous sediment, in km/s, as a polynomial of depth in km. It is held below 2 km.
_GAIN_KM_S, _DEEPEST_GAIN_KM = (0.257, -0.741, 1.304, 0.0), 2.0
_KNOT_SHARES = np.array([0, 0.05, 0.12, 0.22, 0.35, 0.5, 0.65, 0.82, 1])
_ROCK_M_S = 2000.0

RULE = (
    "assumed, as no map of sediment type is used: grain size 2.5 φ (fine sand) in water to 200 m deep, 7.5 φ "
    "(ooze) from 1000 m, and 9 φ (clay) from 4500 m or poleward of 50°; ensembles span 1 to 8.5 φ on shelves and "
    "5 to 9 φ in deep water"
)


@dataclass(frozen=True)
class SeabedDraw:
    """One realisation. An assumed grain size moves `span` of the way to its `quantile`; a known one moves by `phi`."""

    quantile: float = 0.5
    span: float = 0.0
    phi: float = 0.0
    attenuation_factor: float = 1.0
    thickness_factor: float = 1.0


def surface_properties(grain_phi: np.ndarray) -> np.ndarray:
    """[speed ratio, density, attenuation][profile]."""
    sizes, ratios, densities = _SPEED_AND_DENSITY
    tables = (sizes, ratios), (sizes, densities), _ATTENUATION
    return np.array([np.interp(grain_phi, table[0], table[1]) for table in tables])


def assumed_grain_phi(floor_m: np.ndarray, latitude: np.ndarray) -> np.ndarray:
    """The fixed rule, as [typical, coarsest, finest][profile].

    On shelves the middle of the range would be a poor guess: silt absorbs most, so it gives the shortest ranges.
    """
    deep, clay = np.interp(floor_m, [200, 1000], [0, 1]), np.interp(floor_m, [4300, 4500], [0, 1])
    ooze_phi = 7.5 + 1.5 * np.maximum(clay, np.interp(abs(latitude), [49.5, 50], [0, 1]))
    return np.array([2.5 + deep * (ooze_phi - 2.5), 1 + 4 * deep, 8.5 + 0.5 * deep])


@dataclass(frozen=True)
class Sediment:
    """One grain size, growing faster with depth, on a basement. Arrays run by profile.

    `plausible_phi` is [coarsest, finest][profile] if the grain size is only assumed.
    """

    grain_phi: np.ndarray
    plausible_phi: np.ndarray | None
    water_speed_m_s: np.ndarray
    thickness_m: np.ndarray
    basement: str

    @property
    def is_assumed(self) -> bool:
        return self.plausible_phi is not None

    def layers(self, draw: SeabedDraw) -> Layers:
        if self.plausible_phi is None:
            grain_phi = self.grain_phi + draw.phi
        else:
            coarsest, finest = self.plausible_phi
            grain_phi = self.grain_phi + draw.span * (coarsest + draw.quantile * (finest - coarsest) - self.grain_phi)
        depth_m = np.outer(self.thickness_m * draw.thickness_factor, np.append(_KNOT_SHARES, 1))
        values = surface_properties(grain_phi)[:, :, None].repeat(depth_m.shape[1], axis=2)
        values[SPEED] *= self.water_speed_m_s[:, None]
        values[SPEED] += 1000 * np.polyval(_GAIN_KM_S, np.minimum(depth_m / 1000, _DEEPEST_GAIN_KM))
        values[:, :, -1] = np.array(MATERIALS[self.basement])[:, None]
        values[ATTENUATION] *= draw.attenuation_factor
        return Layers(depth_m, values)


@dataclass(frozen=True)
class GivenLayers:
    """The user's layers. Those softer than rock vary as would the grain size that has the surface's speed."""

    given: Layers
    water_speed_m_s: np.ndarray
    is_assumed = False

    def layers(self, draw: SeabedDraw) -> Layers:
        values, (sizes, ratios, _) = self.given.values.copy(), _SPEED_AND_DENSITY
        grain_phi = np.interp(values[SPEED, :, 0] / self.water_speed_m_s, ratios[::-1], sizes[::-1])
        change = surface_properties(grain_phi + draw.phi) / surface_properties(grain_phi)
        values *= np.where(values[SPEED] < _ROCK_M_S, change[:, :, None], 1)
        values[ATTENUATION] *= draw.attenuation_factor
        return Layers(self.given.depth_m * draw.thickness_factor, values)


Seabed = Sediment | GivenLayers
