"""Time every command, and the public functions under it, on a small, a usual and a tenfold input.

    python benchmarks/interfaces.py [--cold] [WORD ...]    # the commands that hold a word, or all in 15 minutes

`--cold` first runs the small input with nothing compiled. A command's kernel is its computing call, less the public
readers, writers and plots within that. Growth is the tenfold input's time over ten times the usual one's.
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import chdir
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from timed_command import PUBLIC
from timing import ROOT, median_seconds, seconds

SITE = "--lat -38 --lon 62 --date 2023-08-09T12:00"
SEA = "--lat -35 --lon -20 --bearing 65 --date 2023-08-09 --source-depth 40"
FEET = "feet{n} --flux flux.nc -o out.csv"
# Each command's kernel, its arguments for a size n, and n for the small and the usual input.
JOBS = {
    "infrasound tl": ("transmission_loss", "air.met --azimuth 1:{n}:1 --freq 0.3,0.9 --range 3000 -o out.csv", 1, 36),
    "infrasound tl, ERA5": (
        "transmission_loss",
        "era5.nc --lat -38 --lon 62 --date 2021-01-15 --azimuth 50 --freq 0.9 --range {n} -o out.png",
        100,
        800,
    ),
    "infrasound tl, climatology": (
        "transmission_loss",
        f"climatology {SITE} --azimuth 1:{{n}}:1 --freq 0.5 -o out.nc",
        1,
        36,
    ),
    "infrasound rays": ("trace_rays", "air.met --azimuth 1:{n}:1 -o out.csv -o out.png", 1, 8),
    "infrasound predict": ("predict", "air.met --azimuth 0.1:{tenth}:0.1 --freq 0.3,0.6,0.9 -o out.nc", 1, 360),
    "infrasound map": (
        "loss_map predict",
        f"climatology {SITE} --freq 0.3 --azimuth-step {{step}} -o out.nc -o out.png",
        8,
        72,
    ),
    "infrasound detectability": (
        "detectability",
        "climatology --date 2023-08-09 --stations stations{n}.csv --members 3 -o out.nc -o out.png",
        2,
        4,
    ),
    "infrasound finetune": ("fine_tune", "air.met other.met --paths {n} --epochs 2 -o out.safetensors", 24, 40),
    "ocean tl": ("transmission_loss", f"{SEA} --range {{n}} --freq 700 --field -o out.nc -o out.png", 2, 40),
    "ocean tl, ramgeo.in": ("transmission_loss", "r{n}.in -o tl.line -o tl.grid", 2, 60),
    "ocean rays": ("trace_rays", f"{SEA} --range {{n}} --freq 150 --field -o out.nc -o out.png", 2, 40),
    "ocean ensemble": ("tl_ensemble", f"{SEA} --range 40 --freq 130 --members {{n}} -o out.nc -o out.png", 4, 150),
    "ocean pdf": ("tl_pdf", f"{SEA} --range {{n}} --freq 450 --range-step 50 --members 8 -o out.nc", 5, 10),
    "ocean map": (
        "received_level_map",
        "--lat 56 --lon 2 --date 2023-08-09 --range 30 --source-depth 12 --freq 80,160 --source-level 200,200 "
        "--members {n} -o out.nc -o out.png",
        1,
        10,
    ),
    "footprint run": ("compute_footprints", "generated --receptors r{n}.csv --grid 8 14 46 50 0.01 -o run", 1, 15),
    "footprint run, a column": (
        "compute_footprints",
        "generated --receptor 48 11 0 --time 2023-08-09 --column-top 3000 --averaging-kernel kernel.csv "
        "--particles {n} --grid 8 14 46 50 0.01 -o out.png",
        100,
        10_000,
    ),
    "footprint predict": ("predict_footprints", "generated --receptors r{n}.csv -o feet{n}", 1, 150),
    "footprint concentrations": ("model_concentrations", FEET, 1, 150),
    "footprint invert": ("invert_fluxes", f"r{{n}}.csv {FEET} -o out.png", 1, 150),
    "cast show": ("read_casts", "long{n}.edf", 1, 30),
    "cast merge": ("merge", "casts{n} -o merged/ -o merged/{{name}}.asvp", 1, 30),
    "cast merge, one": ("merge", "long{n}.edf -o out.svp -o out.png", 1, 30),
    "locate bearings": ("find_bearings", "array{n} -o out.csv -o out.png", 1, 12),
    "locate source": ("find_sources", "bearings{n}.csv -o out.png", 1, 8),
}


def sizes(command):
    small, usual = JOBS[command][2:]
    return small, usual, 10 * usual


def write_inputs():
    import model_weather
    import numpy as np
    import xarray as xr
    from array_samples import stream_of
    from cast_samples import edf_text, sargasso_c, write_xbt
    from pyproj import Geod
    from samples import jet_table, write_profile

    from farfield import ocean
    from farfield.locate.simulation import Wave

    def table(name, header, rows):
        Path(name).write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))

    write_profile(Path("air.met"), jet_table(140, 55)), write_profile(Path("other.met"), jet_table(140, -35))
    start, random = datetime(2023, 8, 9), np.random.default_rng(0)
    axes = {"lat": np.arange(45.025, 51, 0.05), "lon": np.arange(7.025, 15, 0.05)}
    xr.DataArray(np.ones((120, 160)), axes, name="flux", attrs={"units": "umol/m2/s"}).to_netcdf("flux.nc")
    model_weather.era5_pressure_levels(2).to_netcdf("era5.nc")
    table("kernel.csv", "pressure_hpa,averaging_kernel", ((1000, 1), (500, 0.8)))
    for n in sizes("ocean tl, ramgeo.in"):
        ocean.write_ramgeo(f"r{n}.in", ocean.build_environment(-35, -20, 65, "2023-08-09", n), 400, 40)
    for n in sizes("infrasound detectability"):
        table(f"stations{n}.csv", "code,lat,lon", ((i, *random.uniform((-60, -180), (60, 180))) for i in range(n)))
    for n in {*sizes("footprint run"), *sizes("footprint predict")}:
        rows = ((start + timedelta(hours=i // 5), 48 + i % 5 / 10, 11, 25, 412, 410) for i in range(n))
        table(f"r{n}.csv", "time,lat,lon,height_m,co2_ppm,background", rows)
    for n in sizes("cast merge"):
        depth_m = np.linspace(0, 900, 1000 * n)
        Path(f"long{n}.edf").write_bytes(edf_text(depth_m, sargasso_c(depth_m)).encode("latin-1"))
        Path(f"casts{n}").mkdir()
        for i in range(n):
            write_xbt(Path(f"casts{n}/{i}.edf"), position=(f"{25 + i % 12} 30.0N", f"{35 + i // 12} 10.0W"))
    for n in sizes("locate bearings"):  # tens of minutes, with a wave in each hour
        Path(f"array{n}").mkdir()
        waves = [Wave(37 * i % 360, 3, 300 + 3600 * i, 12) for i in range(-(-n // 6))]
        for trace in stream_of(waves, 6, duration_s=600 * n):
            trace.write(f"array{n}/{trace.id}.sac", format="SAC")
    for n in sizes("locate source"):  # events, each heard by four arrays
        rows = []
        for event, (latitude, longitude) in enumerate(random.uniform((46, 8), (50, 14), (n, 2))):
            for place in ((44, 6), (52, 7), (52, 16), (44, 15)):
                azimuth, _, range_m = Geod(ellps="WGS84").inv(*place[::-1], longitude, latitude)
                rows.append((start + timedelta(hours=5 * event, seconds=range_m // 300), *place, azimuth % 360))
        table(f"bearings{n}.csv", "time,latitude,longitude,back_azimuth_deg", rows)


def run(command, n, **environment):
    arguments = JOBS[command][1].format(n=n, tenth=n / 10, step=360 / n)
    words = [*command.partition(",")[0].split(), *arguments.split()]
    line = [sys.executable, ROOT / "benchmarks/timed_command.py", "times.json", *words]
    done = []
    took_s = seconds(lambda: done.append(subprocess.run(line, env=os.environ | environment, capture_output=True)))
    if done[0].returncode:
        sys.exit(f"{command} {arguments}: {done[0].stderr.decode()[-1000:]}")
    return json.loads(Path("times.json").read_text()) | {"s": took_s}


def library_calls():
    """The public functions that no command calls, each as a function of its size, with the small and usual sizes."""
    from farfield import casts, footprint, infrasound, ocean

    receptor, grid = footprint.Receptor(48, 11, 25, "2023-08-09"), (8, 14, 46, 50, 0.01)
    paths = {n: ocean.build_environment(-35, -20, 65, "2023-08-09", n) for n in sizes("ocean tl, ramgeo.in")}
    return {
        "casts.read_cast": (lambda n: casts.read_cast(f"long{n}.edf"), 1, 30),
        "footprint.compute_footprint": (
            lambda n: footprint.compute_footprint("generated", receptor, grid, particles=n),
            100,
            3000,
        ),
        "infrasound.climatology": (lambda n: infrasound.climatology(-38, 62, "2023-08-09").slice(50, n), 100, 1500),
        "ocean.write_ramgeo": (lambda n: ocean.write_ramgeo("out.in", paths[n], 400, 40), 2, 60),
    }


def main():
    words, reached = [word for word in sys.argv[1:] if word != "--cold"], set()
    print("| command | first run | small | usual | tenfold | its memory | over its kernel | growth |")
    for command in [each for each in JOBS if not words or any(word in each for word in words)]:
        first = "--cold" in sys.argv and run(command, sizes(command)[0], NUMBA_CACHE_DIR=command)
        run(command, sizes(command)[0])
        small, usual, large = (run(command, n) for n in sizes(command))
        kernel_s = sum(
            s for name, s in large["functions_s"].items() if name.partition(".")[2] in JOBS[command][0].split()
        )
        times = " | ".join(f"{each['s']:.1f} s" if each else "" for each in (first, small, usual, large))
        ratios = f"{large['s'] / kernel_s:.2f} | {large['s'] / usual['s'] / 10:.2f}"
        print(f"| `{command}` | {times} | {large['peak_mb']:.0f} MB | {ratios} |")
        for name in large["functions_s"]:
            each_s = ", ".join(f"{each['functions_s'].get(name, 0):.2f}" for each in (small, usual, large))
            print(f"    {name}: {each_s} s", file=sys.stderr, flush=True)
        reached |= {*large["functions_s"]}
    for name, (call, small, usual) in library_calls().items():
        if not words or any(word in name for word in words):
            times_s = (median_seconds(partial(call, n), 3) for n in (small, usual, 10 * usual))
            print(f"{name}:", ", ".join(f"{each:.3f}" for each in times_s), "s")
            reached.add(name)
    if not words:
        print("Not reached:", *sorted(PUBLIC.keys() - reached))


if __name__ == "__main__":
    sys.path.insert(0, str(ROOT / "tests"))
    if sys.argv[1:] == ["--inputs"]:
        write_inputs()
    else:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            # Apart, as a child's peak memory starts from its parent's.
            subprocess.run([sys.executable, ROOT / "benchmarks/interfaces.py", "--inputs"], check=True)
            main()
