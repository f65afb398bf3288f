"""Name, describe and stamp what the library's calls return."""

from collections.abc import Mapping
from typing import Any

import xarray as xr

from farfield.files.provenance import provenance

SOURCE_KEYS = ("path", "environment", "relief", "water", "cast", "seabed", "method", "caution")
_DESCRIPTIONS = {
    "range": ("range from the source", "m"),
    "range_m": ("range from the source", "m"),
    "field_range_m": ("range from the source", "m"),
    "depth": ("depth of the receiver", "m"),
    "depth_m": ("depth", "m"),
    "floor_depth_m": ("depth of the sea floor", "m"),
    "tl_db": ("transmission loss re 1 m", "dB"),
    "field_tl_db": ("transmission loss re 1 m", "dB"),
    "tl_bin": ("middle of a bin of transmission loss re 1 m; the end bins take the tails", "dB"),
    "pdf": ("probability density of transmission loss", "dB-1"),
    "percentile": ("percentile", "percent"),
    "tl_percentile_db": ("percentile of transmission loss re 1 m", "dB"),
    "in_end_bin": ("-1: the percentile is under 41 dB; 1: it is over 139 dB; 0: it is resolved", "1"),
    "figure_of_merit_db": ("figure of merit", "dB"),
    "probability_below": ("probability that transmission loss is below the figure of merit", "1"),
    "members_in_water": ("realisations in which the receiver is above the floor", "1"),
    "launch_deg": ("launch angle, positive downwards", "degree"),
    "ray_depth_m": ("depth of the ray", "m"),
    "travel_time_s": ("travel time along the ray", "s"),
    "surface_bounces": ("reflections from the surface so far", "1"),
    "floor_bounces": ("reflections from the floor so far", "1"),
    "incoherent_tl_db": ("incoherent transmission loss re 1 m, as the mean intensity over a cell of depth", "dB"),
    "level_m": ("depth", "m"),
    "sound_speed_m_s": ("sound speed at the source", "m s-1"),
    "bearing_deg": ("bearing, clockwise from north", "degree"),
    "latitude": ("latitude", "degrees_north"),
    "longitude": ("longitude", "degrees_east"),
    "frequency_hz": ("centre of the band", "Hz"),
    "source_level_db": ("source level of the band re 1 µPa m", "dB"),
    "level_db": ("received level re 1 µPa in the unperturbed environment", "dB"),
    "band_level_db": ("received level of one band re 1 µPa in the unperturbed environment", "dB"),
    "level_percentile_db": ("percentile of the received level re 1 µPa", "dB"),
    "radial_length_m": ("range at which the radial ends", "m"),
    "ends_at_coast": ("1 if land ends the radial", "1"),
    "threshold_db": ("threshold of received level re 1 µPa", "dB"),
    "threshold_range_m": ("farthest range at or above the threshold in the unperturbed environment", "m"),
    "threshold_range_percentile_m": ("percentile of the farthest range at or above the threshold", "m"),
    "beyond_range": ("1 if that range is the radial's end at sea, so that the true one is longer", "1"),
    "percentile_beyond_range": ("1 if that range is the radial's end at sea, so that the true one is longer", "1"),
}


def described(result: xr.Dataset, title: str, settings: Mapping[str, Any], sources: Mapping[str, str]) -> xr.Dataset:
    for name, variable in result.variables.items():
        variable.attrs = dict(zip(("long_name", "units"), _DESCRIPTIONS[str(name)], strict=True))
    result.attrs = provenance(title, settings) | dict(sources)
    return result
