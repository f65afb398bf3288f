"""One cast, as its file has it or as cleaning leaves it."""

from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property
from pathlib import Path

import gsw
import numpy as np

from farfield.casts.probes import Probe
from farfield.files.errors import InputError, require_between
from farfield.files.times import parse_time

TEMPERATURE, SALINITY, SPEED = "temperature_c", "salinity", "sound_speed_m_s"


@dataclass(frozen=True)
class Cut:
    """What one step of cleaning left out. With `only`, it took just that quantity from the samples."""

    reason: str
    samples: int
    from_m: float | None
    to_m: float | None
    only: str | None = None

    def __str__(self) -> str:
        ends = dict.fromkeys(f"{end:z.1f}" for end in (self.from_m, self.to_m) if end is not None)
        where = f" at {' to '.join(ends)} m" * bool(ends)
        what = f"{self.only} of " * bool(self.only) + f"{self.samples} sample" + "s" * (self.samples != 1)
        return f"{what}{where}: {self.reason}"


@dataclass(frozen=True, eq=False)
class Cast:
    """`vertical` is depth in m, or pressure in dbar if `in_dbar`. `values` holds each quantity that was measured.

    Temperatures are in situ on ITS-90, and salinity is practical. `flagged` marks what the file itself calls bad, and
    `spare` holds a second set of sensors. A `minor` cast only supplements another in its file.
    """

    path: Path
    vertical: np.ndarray
    values: dict[str, np.ndarray]
    time: datetime | None = None
    latitude: float | None = None
    longitude: float | None = None
    in_dbar: bool = False
    format: str = "table"
    index: int | None = None
    probe: Probe | None = None
    needs_hanawa: bool = False
    flagged: dict[str, np.ndarray] = field(default_factory=dict)
    spare: dict[str, np.ndarray] = field(default_factory=dict)
    minor: bool = False
    group: str = ""
    notes: tuple[str, ...] = ()
    cuts: tuple[Cut, ...] | None = None  # None until it is cleaned

    @cached_property
    def depth_m(self) -> np.ndarray:
        if not self.in_dbar:
            return self.vertical
        known_dbar = np.where(abs(self.vertical) < 2e4, self.vertical, np.nan)
        return -gsw.z_from_p(known_dbar.clip(0), 45 if self.latitude is None else self.latitude) + known_dbar.clip(
            None, 0
        )

    @property
    def name(self) -> str:
        return str(self.path) if self.index is None else f"{self.path}, cast {self.index}"

    @property
    def measured(self) -> str:
        """The quantity that a merge follows."""
        return TEMPERATURE if TEMPERATURE in self.values else SPEED

    def placed(
        self, latitude: float | None = None, longitude: float | None = None, time: str | date | None = None
    ) -> Cast:
        """With whichever of these are given in place of the file's."""
        if latitude is not None:
            require_between("the latitude", latitude, -90, 90, "degrees")
        if longitude is not None:
            require_between("the longitude", longitude, -180, 360, "degrees")
        given = {"latitude": latitude, "longitude": longitude, "time": None if time is None else parse_time(time)}
        return replace(self, **{name: value for name, value in given.items() if value is not None})  # type: ignore[arg-type]

    def filled(self, latitude: float | None, longitude: float | None, time: str | date | None) -> Cast:
        """With these only where the file states none."""
        return self.placed(latitude, longitude, time).placed(self.latitude, self.longitude, self.time)

    def place(self) -> tuple[float, float, datetime]:
        if self.latitude is None or self.longitude is None or self.time is None:
            options = {"--lat": self.latitude, "--lon": self.longitude, "--date": self.time}
            missing = [option for option, value in options.items() if value is None]
            lacks = "date" if missing == ["--date"] else "position"
            cause = next((note for note in self.notes if note.startswith(f"its {lacks}")), f"states no {lacks}")
            raise InputError(f"{self.name}: {cause}; give {' and '.join(missing)}")
        return self.latitude, self.longitude, self.time
