"""Made-up waveforms and detections, for studies and for a build with no event of its own."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from farfield.earth.geodesics import follow_geodesic, towards
from farfield.locate.arrays import Array, Sensor
from farfield.locate.detections import Detection
from farfield.locate.likelihood import PICK_S, TYPICAL_PACES
from farfield.locate.options import BEARING_SD_DEG
from farfield.locate.records import Piece


@dataclass(frozen=True)
class Wave:
    """Random sound in a band, under a Gaussian envelope. `amplitude` is its greatest RMS."""

    back_azimuth_deg: float
    amplitude: float
    time_s: float = 0.0
    width_s: float = np.inf
    speed_m_s: float = 350.0
    band_hz: tuple[float, float] = (0.3, 4.0)

    @property
    def slowness(self) -> np.ndarray:
        angle = np.radians(self.back_azimuth_deg)
        return 1000 / self.speed_m_s * np.array([np.sin(angle), np.cos(angle)])


def sensor_places_m(count: int, aperture_m: float) -> np.ndarray:
    """As [sensor, east or north]: an uneven ring, which has no strong aliases."""
    turn = np.arange(count)
    places = (1 - 0.3 * (turn * 0.618 % 1)) * np.exp(2j * np.pi * (turn + 0.25 * (turn % 2)) / count)
    places *= aperture_m / abs(places[:, None] - places).max()
    return np.stack([places.real, places.imag], axis=1)


def waveforms(
    places_m: np.ndarray, waves: Iterable[Wave], duration_s: float, rate_hz: float, random: np.random.Generator
) -> np.ndarray:
    """As [sensor, sample], with white noise whose RMS from 0.3 to 4 Hz is one."""
    time_s = np.arange(round(duration_s * rate_hz)) / rate_hz
    frequency_hz = np.fft.rfftfreq(len(time_s), 1 / rate_hz)
    total = random.normal(0, (rate_hz / 2 / np.ptp(Wave.band_hz)) ** 0.5, (len(places_m), len(time_s)))
    for wave in waves:
        in_band = (frequency_hz > wave.band_hz[0]) & (frequency_hz < wave.band_hz[1])
        sound = np.fft.irfft(np.fft.rfft(random.standard_normal(len(time_s))) * in_band, len(time_s))
        sound *= wave.amplitude / sound.std() * np.exp(-0.5 * ((time_s - wave.time_s) / wave.width_s) ** 2)
        early_s = places_m @ wave.slowness / 1000
        total += np.fft.irfft(np.fft.rfft(sound) * np.exp(2j * np.pi * np.outer(early_s, frequency_hz)), len(time_s))
    return total


def array_of(
    name: str, place: Sequence[float], places_m: np.ndarray, samples: np.ndarray, start_s: float, rate_hz: float
) -> Array:
    def sensor(number: int) -> Sensor:
        piece = Piece(start_s, rate_hz, samples.shape[1], lambda first, stop: samples[number, first:stop])
        return Sensor(f"{name}{number}", places_m[number, 0], places_m[number, 1], np.nan, [piece])

    return Array(name, place[0], place[1], [*map(sensor, range(len(samples)))])


def network(source: Sequence[float], azimuths_deg: np.ndarray, ranges_km: np.ndarray) -> np.ndarray:
    """Arrays' places round a source, as [array, latitude or longitude]."""
    track = follow_geodesic(source[0], source[1], azimuths_deg, ranges_km)
    return np.stack([track.latitude, track.longitude], axis=1)


def detections_of(
    source: Sequence[float], origin_s: float, places: np.ndarray, random: np.random.Generator
) -> list[Detection]:
    """One at each array, with the errors that the default fusion assumes."""
    azimuth_deg, range_km = towards(*places.T, *source)
    _, mean, sd = TYPICAL_PACES[:, random.choice(TYPICAL_PACES.shape[1], len(places), p=TYPICAL_PACES[0])]
    bearings_deg, times_s = (
        random.normal(azimuth_deg, BEARING_SD_DEG) % 360,
        random.normal(origin_s + range_km * random.normal(mean, sd), PICK_S),
    )
    return [
        Detection(place[0], place[1], bearing, time_s)
        for place, bearing, time_s in zip(places.tolist(), bearings_deg, times_s, strict=True)
    ]
