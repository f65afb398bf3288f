"""Time a merge against the number of samples, a thousand casts through the command, and a fan of rays."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from timing import FARFIELD, ROOT, median_seconds

from farfield import casts, ocean
from farfield.casts.pipeline.simulated import simulated_casts

sys.path.append(str(ROOT / "tests"))
from cast_samples import edf_text, made_cast, sargasso_c


def library():
    for samples in (1000, 10_000, 100_000, 1_000_000):
        depth_m = np.linspace(0, 1850, samples)
        noise = np.random.default_rng(0).normal(0, 0.01, samples)
        cast = made_cast(depth_m, sargasso_c(depth_m) + noise, 36 - depth_m / 1800 + noise, "XCTD-2")
        casts.merge(cast)
        print(f"an XCTD of {samples:,} samples: {1000 * median_seconds(partial(casts.merge, cast), 7):.0f} ms")


def command(folder):
    """Each is a T-5 at its own place."""
    depth_m = np.linspace(0, 1830, 2900)
    for _, cast in zip(range(1000), simulated_casts(), strict=False):
        temperature_c = np.interp(depth_m, cast.depth_m, cast.values["temperature_c"])
        text = edf_text(depth_m, temperature_c, "T-5", 6.828, (cast.latitude, cast.longitude))
        (folder / f"{cast.name}.edf").write_text(text, "latin-1")
    for title, given in (("one cast", min(folder.iterdir())), ("1000 casts", folder)):
        run = partial(
            subprocess.run, [FARFIELD, "cast", "merge", given, "-o", folder / "out"], check=True, capture_output=True
        )
        print(f"{title} through the command: {median_seconds(run, 1):.1f} s")


def rays():
    where = ocean.build_environment(bearing_deg=90, range_km=100, cast=made_cast(np.arange(0, 760, 0.65)))
    trace = partial(ocean.trace_rays, where, 100, 300)
    trace()
    print(f"a fan and its loss, to 100 km through a cast: {median_seconds(trace, 3):.2f} s")


if __name__ == "__main__":
    library()
    with tempfile.TemporaryDirectory() as name:
        command(Path(name))
    rays()
