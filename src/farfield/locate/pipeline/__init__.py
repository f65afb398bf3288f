"""The stages of the `locate` target."""

from farfield.lazy import lazy_exports

_EXPORTS = {"bearings": "stages", "source": "stages", "studies": "stages", "report_blocks": "report"}
__getattr__ = lazy_exports(__name__, _EXPORTS)
