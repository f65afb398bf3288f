"""The workflow's stages for the ocean."""

from farfield.lazy import lazy_exports

_EXPORTS = {
    "draw_cases": "cases",
    "SIMULATOR": "simulation",
    "build_examples": "assembly",
    "tune": "tuning",
    "train": "training",
    "merge_runs": "training",
    "evaluate": "evaluation",
    "score_table": "report_section",
    "measure_uncertainty": "uncertainty",
    "comparison_blocks": "comparison",
    "report_blocks": "report_section",
}
__all__ = list(_EXPORTS)
__getattr__ = lazy_exports(__name__, _EXPORTS)
