"""From infrasound arrays' waveforms to detections, bearings and a source's position."""

from farfield.lazy import lazy_exports

_EXPORTS = {
    "Detection": "detections",
    "find_bearings": "bearings",
    "find_sources": "sources",
    "plot_bearings": "plots",
    "plot_sources": "maps",
    "read_arrays": "arrays",
    "read_detections": "detections",
}
__all__ = list(_EXPORTS)
__getattr__ = lazy_exports(__name__, _EXPORTS)
