"""A made-up explosion, heard through one random day's atmosphere, for a build with no event of its own."""

from datetime import datetime

import numpy as np

from farfield.earth.geodesics import towards
from farfield.factory.seeds import random_stream
from farfield.files.times import seconds_of
from farfield.infrasound.seasonal import climatology
from farfield.infrasound.tau_p import first_hops, stratified
from farfield.locate import simulation
from farfield.locate.arrays import Array

SOURCE, ORIGIN = (41.131, -112.895), datetime(2021, 7, 15, 18)
_AZIMUTHS_DEG, _RANGES_KM = np.array([215, 262, 305, 350, 110.0]), np.array([260, 430, 240, 330, 300.0])
_DURATION_S, _RATE_HZ, _WEATHER_SEED = 2400, 20.0, 1000
_STEADY_HUM = simulation.Wave(250, 0.5, band_hz=(0.2, 0.9))


def simulated_arrays() -> list[Array]:
    """Each hears the ray that lands nearest to it, a weaker and later one, and a steady hum."""
    air, random, arrays = climatology(*SOURCE, ORIGIN, weather_seed=_WEATHER_SEED), random_stream(0, "event"), []
    places = simulation.network(SOURCE, _AZIMUTHS_DEG, _RANGES_KM)
    for number, (place, azimuth_deg, range_km) in enumerate(zip(places, _AZIMUTHS_DEG, _RANGES_KM, strict=True)):
        along, across = (air.slice(azimuth_deg, range_km, wind_deg) for wind_deg in (0, 90))
        fan = first_hops(stratified(along, across, range_km), 0, np.arange(1, 45.0))
        ray = np.nanargmin(
            abs(np.maximum(np.rint(range_km / fan.range_km), 1) * fan.range_km - range_km) + 50 * fan.duct
        )
        bearing_deg = float(towards(place[0], place[1], *SOURCE)[0]) - fan.deviation_deg[ray]
        time_s, speed_m_s = range_km * fan.travel_time_s[ray] / fan.range_km[ray], fan.trace_velocity_m_s[ray]
        waves = [
            simulation.Wave(bearing_deg, size, time_s + late_s, 12, speed_m_s) for size, late_s in ((3, 0), (1.5, 110))
        ]
        sensors_m = simulation.sensor_places_m(4 + number % 3, 300 + 150 * number)
        samples = simulation.waveforms(sensors_m, [*waves, _STEADY_HUM], _DURATION_S, _RATE_HZ, random)
        arrays.append(simulation.array_of(f"S{number + 1}", place, sensors_m, samples, seconds_of(ORIGIN), _RATE_HZ))
    return arrays
