"""Infrasound transmission loss through the atmosphere, and its emulators."""

from farfield.lazy import lazy_exports

_EXPORTS = {
    "GravityWaves": "gravity_waves",
    "climatology": "seasonal",
    "plot_rays": "ray_plots",
    "plot_transmission_loss": "tl_plots",
    "read_atmosphere": "profile_file",
    "trace_rays": "rays",
    "transmission_loss": "transmission",
}
__all__ = list(_EXPORTS)
__getattr__ = lazy_exports(__name__, _EXPORTS)
