"""Underwater transmission loss, its uncertainty, and emulators of its PDF."""

from farfield.lazy import lazy_exports

_EXPORTS = {
    "Uncertainty": "uncertainty",
    "build_environment": "survey",
    "plot": "plots",
    "read_ramgeo": "ramgeo_file",
    "received_level_map": "mapping",
    "tl_ensemble": "ensemble",
    "tl_pdf": "prediction",
    "trace_rays": "rays",
    "transmission_loss": "transmission",
    "write_ramgeo": "ramgeo_output",
}
__all__ = list(_EXPORTS)
__getattr__ = lazy_exports(__name__, _EXPORTS)
