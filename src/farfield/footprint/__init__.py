"""Surface-flux footprints by backward particles, their emulator, and flux inversions."""

from farfield.lazy import lazy_exports

_EXPORTS = {
    "AveragingKernel": "receptors",
    "GeneratedWeather": "weather.generated",
    "Receptor": "receptors",
    "compute_footprint": "simulation",
    "compute_footprints": "simulation",
    "invert_fluxes": "inversion",
    "model_concentrations": "forward",
    "plot_footprint": "plots",
    "plot_inversion": "plots",
    "predict_footprints": "prediction",
    "read_averaging_kernel": "receptor_tables",
    "read_receptors": "receptor_tables",
    "read_weather": "weather.opening",
    "write_footprint": "stilt_layout",
}
__all__ = list(_EXPORTS)
__getattr__ = lazy_exports(__name__, _EXPORTS)
