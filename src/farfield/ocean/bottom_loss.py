"""How much a plane wave loses in one bounce off the seabed, roughly: enough to choose a range step by."""

import cmath
import math

import numpy as np

from farfield.compiling import kernel
from farfield.ocean.section import LOSS_PER_DB_WAVELENGTH


@kernel()
def bounce_loss_db(
    depth_m: np.ndarray, values: np.ndarray, frequency_hz: float, water_speed_m_s: float, angles: np.ndarray
) -> np.ndarray:
    """The loss under each profile of `Layers` at each grazing angle in radians, as [profile, angle].

    Each layer is taken as uniform, and the echoes of its boundaries add as energies.
    """
    profiles, knots = depth_m.shape
    result = np.empty((profiles, len(angles)))
    for profile in range(profiles):
        for column, angle in enumerate(angles):
            horizontal = math.cos(angle) / water_speed_m_s
            admittance, reaching, returned = complex(math.sin(angle) / water_speed_m_s), 1.0, 1e-9
            for knot in range(knots):
                thickness_m = depth_m[profile, knot + 1] - depth_m[profile, knot] if knot + 1 < knots else np.inf
                if thickness_m * frequency_hz < 0.02 * water_speed_m_s:
                    continue
                speed, density, attenuation = (
                    values[0, profile, knot],
                    values[1, profile, knot],
                    values[2, profile, knot],
                )
                vertical = cmath.sqrt((complex(1, LOSS_PER_DB_WAVELENGTH * attenuation) / speed) ** 2 - horizontal**2)
                reflected = abs((admittance - vertical / density) / (admittance + vertical / density)) ** 2
                returned += reaching * reflected
                reaching *= (1 - reflected) * math.exp(
                    -8 * math.pi * frequency_hz * vertical.imag * min(thickness_m, 1e5)
                )
                admittance = vertical / density
                if reaching < 1e-3:
                    break
            result[profile, column] = -10 * math.log10(returned)
    return result
