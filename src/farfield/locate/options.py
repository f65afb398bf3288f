"""Names and defaults that the commands and the config share. Nothing here imports numpy."""

from typing import Literal, get_args

Estimator = Literal["bartlett", "capon", "fk", "sbl"]
ESTIMATORS: tuple[Estimator, ...] = get_args(Estimator)
BAND_HZ = (0.5, 3.0)
FALSE_ALARMS = 0.01
SOUND_SPEED_M_S = 340.0
BEARING_SD_DEG = 3.5  # of a path through unknown winds, from earthquakes in the western United States
GATE_SD = 4.0  # a bearing that misses by more deviations is not of the event
LEVELS = (0.75, 0.90, 0.95)
WIND_MEMBERS = 24
SIGNAL_DB, SNAPSHOTS, RESOLVED_SHARE = 10.0, 16, 0.8  # of the study of two sources
