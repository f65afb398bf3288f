"""A data factory for long-range propagation."""

from farfield import footprint, infrasound, ocean
from farfield.files.errors import InputError
from farfield.learning.custom import use_network

__version__ = "0.1.0"
__all__ = ["InputError", "footprint", "infrasound", "ocean", "use_network"]
