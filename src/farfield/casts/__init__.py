"""Measured casts: read them, clean them, and merge them with climatology into full-depth profiles."""

from farfield.lazy import lazy_exports

_EXPORTS = {
    "Cast": "cast",
    "clean": "cleaning",
    "merge": "merging",
    "plot": "plots",
    "read_cast": "readers",
    "read_casts": "readers",
    "write_asvp": "sonar_files",
    "write_svp": "sonar_files",
}
__all__ = list(_EXPORTS)
__getattr__ = lazy_exports(__name__, _EXPORTS)
