"""The stages of the `casts` target."""

from farfield.lazy import lazy_exports

__getattr__ = lazy_exports(__name__, {"merge": "stages", "score": "stages", "report_blocks": "report"})
