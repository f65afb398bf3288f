"""Turn what the user says of the seabed into a model of it, and a line that describes it."""

from pathlib import Path

import numpy as np

from farfield.earth.geodesics import Track
from farfield.earth.relief import sediment_thickness_m
from farfield.files.errors import InputError, require_between
from farfield.files.text import parse_number
from farfield.ocean import user_tables
from farfield.ocean.options import GRAIN_SIZE_LIMITS_PHI, MATERIALS, SEDIMENT_THICKNESS_M
from farfield.ocean.seabed import RULE, GivenLayers, Seabed, Sediment, assumed_grain_phi
from farfield.ocean.section import Layers


def choose_seabed(
    seabed: float | str | Path | None,
    thickness: float | str | Path,
    basement: str,
    track: Track | None,
    floor_m: np.ndarray,
    bottom_m_s: np.ndarray,
) -> tuple[Seabed, str]:
    materials, grain = ", ".join(MATERIALS), _number_in(seabed)
    if seabed is not None and grain is None:
        if (thickness, basement) != (SEDIMENT_THICKNESS_M, "basalt"):
            raise InputError(
                f"the seabed {seabed} is complete; leave out the thickness and basement, or give a grain size"
            )
        if (material := str(seabed).lower()) in MATERIALS:
            knots, source = np.array([0, *MATERIALS[material]])[:, None], f"a half-space of {material}"
        elif Path(str(seabed)).is_file():
            knots, source = user_tables.read_layers(Path(str(seabed))), Path(str(seabed)).name
        else:
            raise InputError(f"the seabed is {str(seabed)!r}; give a grain size in φ, a table, or one of {materials}")
        tiled = knots[:, None].repeat(len(floor_m), axis=1)
        return GivenLayers(Layers(tiled[0], tiled[1:]), bottom_m_s), source
    if basement not in MATERIALS:
        raise InputError(f"the basement is {basement!r}; give one of {materials}")

    if (metres := _number_in(thickness)) is not None:
        require_between("the sediment's thickness", metres, 0, 20_000, "m")
        thickness_m, over = np.full(len(floor_m), metres), f"{metres:g} m thick, on {basement}"
    elif track is None:
        raise InputError(f"{thickness}: needs a position; give --lat, --lon, --bearing and --date, or a thickness in m")
    else:
        path = Path(str(thickness))
        thickness_m, over = sediment_thickness_m(path, track), f"as thick as in {path.name}, on {basement}"
    if grain is None:
        rule = assumed_grain_phi(floor_m, track.latitude if track else np.zeros(len(floor_m)))
        return Sediment(rule[0], rule[1:], bottom_m_s, thickness_m, basement), f"{RULE}; {over}"
    require_between("the grain size", grain, *GRAIN_SIZE_LIMITS_PHI, "φ")
    return Sediment(np.full(len(floor_m), grain), None, bottom_m_s, thickness_m, basement), f"{grain:g} φ, {over}"


def _number_in(value: object) -> float | None:
    try:
        return parse_number(str(value))
    except ValueError:
        return None
