"""Print the footprints' figures in docs/performance.md. Run it on an idle machine."""

import argparse
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

import netCDF4
import numpy as np
import xarray as xr
from stilt_peer import run_stilt
from timing import FARFIELD, ROOT, median_seconds, seconds, speed_up

from farfield import footprint

sys.path.insert(0, str(ROOT / "tests"))
import weather_files
from stilt_cases import reference_cases, run_case

GRID = (-104, -96, 36, 44, 0.01)


def hourly_receptors(count):
    start = weather_files.START + timedelta(hours=24)
    return [footprint.Receptor(40, -100, 10 + 40 * (i % 2), start + timedelta(hours=i // 2)) for i in range(count)]


def against_stilt(cases, stilt):
    for name in ("diurnal", "gdas_barbados", "convective", "ngm_illinois"):
        case = cases[name]
        before = median_seconds(lambda case=case: run_case(case))
        moving, gridding = (
            run_stilt(stilt, case)[:2] if stilt else (float(case["cpu_hycs_s"]), float(case["cpu_gridding_s"]))
        )
        ours = (before + median_seconds(lambda case=case: run_case(case))) / 2
        source = "run here" if stilt else "as recorded"
        print(
            f"{name}: {ours:.3f} s; STILT {source} {moving:.1f} + {gridding:.1f} s: {(moving + gridding) / ours:.0f}x"
        )


def linearity(case):
    for particles, hours in ((1000, 24), (10_000, 24), (100_000, 24), (100_000, 12), (100_000, 6)):
        took = median_seconds(lambda p=particles, h=hours: run_case(case, particles=p, hours=h), 1)
        print(f"{particles:,} particles, {hours} h: {took:.2f} s, {1e6 * took / particles / hours:.1f} ms a thousand")


def scaling():
    weather = footprint.GeneratedWeather()
    many = hourly_receptors(32)
    gain = speed_up(lambda workers: footprint.compute_footprints(weather, many, GRID, workers=workers, keep=len), 3)
    print(f"32 receptors, two cores over one: {gain:.2f}x")


def command(*arguments):
    """Seconds and peak megabytes."""
    process = subprocess.Popen(
        [FARFIELD, "footprint", *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    waited = []
    took = seconds(lambda: waited.extend(os.wait4(process.pid, 0)))
    assert waited[1] == 0
    return f"{took:.1f} s, {waited[2].ru_maxrss / 1024:.0f} MB"


def through_the_command(folder):
    table = folder / "receptors.csv"
    rows = [f"{each.time},40,-100,{each.height_m}" for each in hourly_receptors(48)]
    table.write_text("\n".join(["time,lat,lon,height_m", *rows]))
    one = ["--receptor", 40, -100, 10, "--time", "2021-06-02", "--grid", *GRID]
    command("run", "generated", *one, "-o", folder / "foot.nc")  # which may compile
    print("command, one receptor:", command("run", "generated", *one, "-o", folder / "foot.nc"))
    many = ["--receptors", table, "--grid", *GRID, "-o", folder / "feet"]
    for threads in (1, 2):
        print(f"command, 48 receptors, {threads} threads:", command("run", "generated", *many, "--threads", threads))


def inverting(folder, count=500):
    """The footprints above stand for many, each under another name."""
    axes = {"lat": np.arange(36.02, 44, 0.04), "lon": np.arange(-103.98, -96, 0.04)}
    xr.DataArray(np.ones((200, 200)), axes, name="flux", attrs={"units": "umol/m2/s"}).to_netcdf(folder / "flux.nc")
    made, rows = sorted((folder / "feet").iterdir()), ["time,lat,lon,height_m,co2_ppm,background"]
    (folder / "many").mkdir()
    for index in range(count):
        source = made[index % len(made)]
        with netCDF4.Dataset(shutil.copy(source, folder / f"many/{index}_foot.nc"), "a") as file:
            file.receptor = f"{source.name[:12]}_-100_40_{index}"
        rows.append(f"{source.name[:12]},40,-100,{index},412,410")
    (folder / "observations.csv").write_text("\n".join(rows))
    arguments = folder / "observations.csv", folder / "many", "--flux", folder / "flux.nc"
    print(f"command, inverting {count} such footprints for 40,000 cells:", command("invert", *arguments))


def on_a_large_file(folder):
    """HRRR's grid. Six hours of it stand in for a day, as writing them is slow."""
    nodes = weather_files.conic_nodes(meridian=-97.5, step_km=3, rows=1059, columns=1799)
    write = "import sys, pickle, weather_files as w; w.write_arl(*pickle.load(sys.stdin.buffer))"
    job = pickle.dumps((folder / "large.arl", weather_files.Air(200), nodes, range(7), "sigma"))
    subprocess.run(
        [sys.executable, "-c", write], input=job, cwd=ROOT / "tests", check=True
    )  # so that its memory is not counted
    one = ["--receptor", 40, -100, 10, "--time", "2021-06-01T06:00", "--hours", 6, "--grid", *GRID]
    size = f"{(folder / 'large.arl').stat().st_size / 1e9:.1f} GB"
    print(f"command, 6 h in {size} of 3-km ARL:", command("run", folder / "large.arl", *one, "-o", folder / "foot.nc"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stilt", type=Path, help="A working copy of STILT, after its own setup.")
    stilt, data = parser.parse_args().stilt, os.environ.get("FARFIELD_REFERENCE_DATA")
    with tempfile.TemporaryDirectory() as folder:  # first, as a child's peak memory starts from its parent's
        through_the_command(Path(folder))
        inverting(Path(folder))
        on_a_large_file(Path(folder))
    if data:
        against_stilt(reference_cases(Path(data)), stilt)
        linearity(reference_cases(Path(data))["diurnal"])
    scaling()


if __name__ == "__main__":
    main()
