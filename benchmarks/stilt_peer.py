"""Run a working copy of STILT (uataq/stilt, after its own setup) on a case, through its own R functions."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import xarray as xr

from farfield.footprint.weather.arl_file import DECOMPRESSORS

# Only hycs_std, the dilution and the gridding are timed: not R's start, nor reading the particles back.
_DRIVER = """
a <- commandArgs(TRUE); n <- suppressWarnings(as.numeric(a))
suppressMessages({library(dplyr); library(ncdf4); library(raster)})
for (file in dir(file.path(a[1], "r/src"), "[.]r$", full.names = TRUE)) source(file)
dyn.load(file.path(a[1], "r/src/permute.so"))
invisible(file.copy(dir(file.path(a[1], "exe"), full.names = TRUE), "."))
columns <- c("time", "indx", "long", "lati", "zagl", "foot", "mlht", "dens", "samt", "sigw", "tlgr")
when <- as.POSIXct(a[2], "%Y-%m-%dT%H:%M", tz = "UTC")
invisible(write_setup(columns, numpar = 1000, maxpar = 1000, kmixd = n[3], kmix0 = 150, krand = 4))
invisible(write_control(list(run_time = when, lati = n[4], long = n[5], zagl = n[6]), 0.01, n[7], met_files = "./met"))
moving <- system.time(system("./hycs_std > log 2>&1"))[[3]]
rows <- read_particle("PARTICLE_STILT.DAT", columns)
gridding <- system.time(calc_footprint(calc_plume_dilution(rows, 1000, n[6], 0.5), NULL, when,
                                       xmn = n[8], xmx = n[9], ymn = n[10], ymx = n[11], xres = n[12]) -> foot)[[3]]
writeBin(as.vector(apply(foot$footprint$values, 1:2, sum)), "foot.bin")
cat(moving, gridding)
"""


def run_stilt(folder, case):
    """The seconds of hycs_std and of the gridding, and the footprint summed over time. STILT seeds from the clock."""
    keys = ("lat", "lon", "zagl_m", "hours", "xmn", "xmx", "ymn", "ymx", "res_deg")
    arguments = [
        folder.resolve(),
        case["time_utc"],
        "0" if "KMIXD=0" in case["settings"] else "3",
        *map(case.get, keys),
    ]
    with (
        tempfile.TemporaryDirectory() as name,
        DECOMPRESSORS.get(case["met_file"].suffix, open)(case["met_file"], "rb") as met,
    ):
        scratch = Path(name)
        (scratch / "met").write_bytes(met.read())
        (scratch / "driver.r").write_text(_DRIVER)
        said = subprocess.run(
            ["Rscript", "driver.r", *arguments], cwd=scratch, capture_output=True, text=True, check=True
        )
        foot = np.fromfile(scratch / "foot.bin").reshape(1, *xr.load_dataset(case["footprint"]).foot.shape[1:])
    return *map(float, said.stdout.split()[-2:]), xr.Dataset({"foot": (("time", "lat", "lon"), foot)})
