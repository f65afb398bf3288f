"""Constants of air, as STILT has them."""

from typing import Any

from numba.extending import register_jitable

GRAVITY = 9.80616
DRY_GAS_CONSTANT = 287.04
HEAT_CAPACITY = 1005.0
THETA_EXPONENT = 0.286
VON_KARMAN = 0.4
VAPOUR_BUOYANCY = 0.61  # virtual temperature is T (1 + 0.61 q)


@register_jitable
def dry_density(pressure_pa: Any, temperature_k: Any, humidity: Any) -> Any:
    return pressure_pa * (1 - humidity) / (DRY_GAS_CONSTANT * temperature_k * (1 + VAPOUR_BUOYANCY * humidity))
