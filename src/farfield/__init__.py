"""A data factory for long-range propagation."""

from farfield import infrasound, ocean
from farfield.files.errors import InputError

__version__ = "0.1.0"
__all__ = ["InputError", "infrasound", "ocean"]
