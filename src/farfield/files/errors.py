"""The error for anything that the user can mend."""


class InputError(ValueError):
    """Bad input. The message is one line that names the file, the field and the remedy."""


def require_between(name: str, value: float, low: float, high: float, unit: str = "") -> None:
    """Refuse a value outside [low, high], and NaN."""
    if not low <= value <= high:
        unit = f" {unit}".rstrip()
        raise InputError(f"{name} is {value:g}{unit}; give a value from {low:g} to {high:g}{unit}")
