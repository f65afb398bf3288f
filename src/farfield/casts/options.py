"""Names and defaults that the commands and the config share. Nothing here imports numpy."""

from typing import Literal, get_args

Method = Literal["anomaly", "append", "shift", "multi-fidelity", "climatology"]
METHODS: tuple[Method, ...] = get_args(Method)
Form = Literal["csv", "nc", "png", "asvp", "svp"]
SUFFIXES = tuple(f".{form}" for form in get_args(Form))
NAME_MARK = "{name}"
DEEPEST_M = 12_000.0  # of any profile, and the depth to which Kongsberg's sonars want one
BAND_SDS = 1.645  # either way, for a 90 % band
FADE_KM = 75.0  # where the ensembles' eddies keep about 1/e of their correlation
SPEED_COLUMN = {"sound_speed_m_s": ("sound_speed", "speed", "speed_m_s", "c", "c_m_s", "sound_velocity", "sv")}
SPEED_UNITS = ("m/s", "m s-1", "m/sec", "meters per second")
