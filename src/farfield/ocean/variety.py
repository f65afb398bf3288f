"""Vary a training case in the ways that users' own cases differ from climatology over an assumed seabed.

They have measured floors and profiles, known seabeds, flat textbook channels, and other amplitudes of uncertainty. The
shares and sizes here are judgement.
"""

from dataclasses import replace

import numpy as np

from farfield.ocean.environment import Environment, Scene
from farfield.ocean.options import GRAIN_SIZE_LIMITS_PHI, MATERIALS, SHALLOWEST_M
from farfield.ocean.perturbation import Perturber
from farfield.ocean.seabed import GivenLayers, Seabed, SeabedDraw, Sediment
from farfield.ocean.section import Layers
from farfield.ocean.uncertainty import VARIED_LIMITS, Uncertainty

_ROUGH_STEP_M = 250.0
_MATERIAL_TABLE = np.array([*MATERIALS.values()])


def varied_uncertainty(usual: Uncertainty, random: np.random.Generator) -> Uncertainty:
    if random.random() < 0.3:
        return usual
    amplitudes, overall = usual.model_dump(), _between(random, 0.03, 1) if random.random() < 0.3 else 1.0
    for key, (low, high) in VARIED_LIMITS.items():
        kind = random.random()
        if kind > 0.4:
            amplitudes[key] = _between(random, low or high / 30, high)
        if not low:
            amplitudes[key] *= overall * (kind < 0.88)
    return Uncertainty(**amplitudes)


def varied_floor(environment: Environment, random: np.random.Generator) -> Environment:
    """Flat, under one profile and with no place; or with the roughness that a coarse relief lacks."""
    section, kind = environment.section, random.random()
    if kind < 0.12:
        first, seabed = np.zeros(len(section.profile_range_m), int), environment.seabed
        assert isinstance(seabed, Sediment)
        plausible_phi = None if seabed.plausible_phi is None else seabed.plausible_phi[:, first]
        by_profile = {name: getattr(seabed, name)[first] for name in ("grain_phi", "water_speed_m_s", "thickness_m")}
        flat_m = np.full_like(section.floor_depth_m, section.floor_depth_m[0])
        flat = replace(section, floor_depth_m=flat_m, speed_m_s=section.speed_m_s[first])
        water = {name: getattr(environment, name)[first] for name in ("temperature_c", "salinity")}
        environment = replace(environment, section=flat, seasonal_change_c=None, absorption=kind < 0.04, **water)
        return _on(environment, replace(seabed, plausible_phi=plausible_phi, **by_profile))
    if kind > 0.35:
        return environment
    range_m = np.append(np.arange(0, environment.range_m, _ROUGH_STEP_M), environment.range_m)
    length_m = np.geomspace(700, 20e3, 30)[:, None]
    waves = (length_m / 20e3) ** 0.7 * np.sin(2 * np.pi * (range_m / length_m + random.random(length_m.shape)))
    smooth_m, share = section.floor_at(range_m), _between(random, 0.003, 0.03) * (waves - waves[:, :1]).sum(axis=0)
    rough_m = np.clip(smooth_m * (1 + share), np.minimum(smooth_m, 2 * SHALLOWEST_M), environment.deepest_m)
    return replace(environment, section=replace(section, floor_range_m=range_m, floor_depth_m=rough_m))


def varied_water(scene: Scene, random: np.random.Generator) -> Environment:
    """Sometimes one day's water, with its eddies and internal waves."""
    environment = scene.environment
    if random.random() > 0.25:
        return environment
    day = Perturber(scene, Uncertainty(depth_percent=0, depth_least_m=0)).realise(random)
    return replace(environment, section=replace(environment.section, speed_m_s=day.speed_m_s))


def varied_seabed(environment: Environment, random: np.random.Generator) -> Environment:
    """Assumed, a grain size, a half-space or layers."""
    seabed, kind = environment.seabed, random.random()
    assert isinstance(seabed, Sediment)
    same = np.ones_like(seabed.grain_phi)
    if kind < 0.7:
        if random.random() < 0.4:
            basement = str(random.choice(["basalt", "basalt", "limestone", "chalk"]))
            seabed = replace(seabed, thickness_m=same * _between(random, 5, 3000), basement=basement)
        if kind > 0.45:
            coarsest, finest = GRAIN_SIZE_LIMITS_PHI
            seabed = replace(seabed, grain_phi=same * random.uniform(coarsest, min(finest, 9.5)), plausible_phi=None)
        return _on(environment, seabed)
    layers = 1 if kind < 0.85 else int(random.integers(2, 5))
    rows = np.sort(random.choice(len(_MATERIAL_TABLE), layers, p=np.array([3, 4, 6, 3, 1, 1, 1, 1]) / 20))
    values = (_MATERIAL_TABLE[rows] * random.lognormal(0, [0.015, 0.08, 0.5], (layers, 3))).T
    depth_m = np.cumsum([0, *(_between(random, 2, 300) for _ in range(layers - 1))])
    if random.random() < 0.6:  # jumps, and not gradients
        depth_m, values = depth_m.repeat(2)[1:], values.repeat(2, axis=1)[:, :-1]
    given = Layers(np.outer(same, depth_m), values[:, None] * same[:, None])
    return _on(environment, GivenLayers(given, seabed.water_speed_m_s))


def _on(environment: Environment, seabed: Seabed) -> Environment:
    return replace(environment, seabed=seabed, section=replace(environment.section, seabed=seabed.layers(SeabedDraw())))


def _between(random: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))
