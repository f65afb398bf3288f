"""The amplitudes of the uncertainty model, shared by the commands and the config."""

from pydantic import Field

from farfield.factory.config import Section


class Uncertainty(Section):
    """Standard deviations, unless a description says otherwise. Zero turns a source of uncertainty off."""

    depth_percent: float = Field(2.0, ge=0, le=20, description="Of the water depth.")
    depth_least_m: float = Field(3.0, ge=0, le=500, description="Of the water depth, where the percentage is less.")
    depth_correlation_km: float = Field(25.0, ge=1, le=1000, description="Exponential, along range.")
    season_days: float = Field(30.0, ge=0, le=182, description="The date shifts evenly by up to this either way.")
    eddy_c: float = Field(0.75, ge=0, le=5, description="Of the temperature in the top 300 m.")
    eddy_correlation_km: float = Field(100.0, ge=5, le=1000, description="Where the correlation crosses zero.")
    internal_wave_m: float = Field(7.3, ge=0, le=30, description="Displacement at a buoyancy frequency of 3 cycles/h.")
    internal_wave_correlation_km: float = Field(10.0, ge=1, le=1000, description="Exponential, along range.")
    seabed_span: float = Field(1.0, ge=0, le=1, description="Share of an assumed seabed's plausible range.")
    grain_size_phi: float = Field(1.0, ge=0, le=5, description="Of a seabed that is given.")
    log_attenuation: float = Field(0.4, ge=0, le=1.5, description="Of the logarithm of the seabed's attenuation.")
    log_thickness: float = Field(0.3, ge=0, le=1.5, description="Of the logarithm of the layers' thickness.")


# What a varied dataset draws each amplitude within.
VARIED_LIMITS = {
    "depth_percent": (0, 15),
    "depth_least_m": (0, 10),
    "depth_correlation_km": (5, 100),
    "season_days": (0, 182),
    "eddy_c": (0, 3),
    "eddy_correlation_km": (20, 400),
    "internal_wave_m": (0, 20),
    "internal_wave_correlation_km": (2, 50),
    "seabed_span": (0, 1),
    "grain_size_phi": (0, 3),
    "log_attenuation": (0, 1),
    "log_thickness": (0, 1),
}
