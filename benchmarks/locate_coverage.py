"""How often the credible regions hold the truth, over 500 simulated events at each of three places. About four minutes.

An argument sets another number of events. Each has 3 to 7 arrays, 100 to 800 km away in any direction.
Half have no times, and one in five a wild bearing besides.
"""

import sys
from dataclasses import replace

import numpy as np

from farfield.locate import simulation, studies

PLACES = {"Utah": (41, -113), "the date line": (-15, 179.9), "the North Pole": (89.5, 40)}

for seed, (name, source) in enumerate(PLACES.items()):
    random, found = np.random.default_rng(seed), []
    for number in range(int(sys.argv[1]) if sys.argv[1:] else 500):
        count, wild = random.integers(3, 8), number % 5 == 0
        places = simulation.network(
            source, random.uniform(0, 360, count + wild), random.uniform(100, 800, count + wild)
        )
        detections = simulation.detections_of(source, 0, places, random)
        if wild:
            detections[0] = replace(detections[0], back_azimuth_deg=random.uniform(0, 360))
        found.append(studies.located(source, detections, use_times=number % 2 == 0))
    error_km, _, level = np.transpose(found)
    held = ", ".join(f"{share}: {100 * np.mean(level < share):.1f} %" for share in (0.75, 0.9, 0.95))
    print(f"{name}: {held}; median error {np.median(error_km):.0f} km", flush=True)
