"""The shipped infrasound emulator: its scores on real air, its speed, and the IMS network's maps.

python benchmarks/infrasound_emulator.py real even [MODEL ...]     or odd, the months to develop against
python benchmarks/infrasound_emulator.py climatology
python benchmarks/infrasound_emulator.py speed
python benchmarks/infrasound_emulator.py network [FOLDER]
python benchmarks/infrasound_emulator.py hrr5

All but `speed` read FARFIELD_REFERENCE_DATA.
"""

import os
import resource
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import xarray as xr
from timing import FARFIELD, ROOT, median_seconds, seconds

from farfield import infrasound
from farfield.earth.places import sequence_point
from farfield.infrasound.config import InfrasoundDataset
from farfield.infrasound.options import model_path
from farfield.infrasound.pipeline import evaluate
from farfield.infrasound.pipeline.fine_tuning import build_dataset

PAPER_HZ, OTHER_HZ = [0.1, 0.2, 0.4, 0.8, 1.6], [0.14, 0.3, 0.55, 1.15]
SHOWN = (
    "rmse_db",
    "baseline_rmse_db",
    "le_pichon_rmse_db",
    "speckle_floor_db",
    "mrae_percent",
    "rezeroed_mrae_percent",
)


def reference(name):
    return Path(os.environ["FARFIELD_REFERENCE_DATA"]) / "infrasound" / name


def real_profiles(folder, months):
    """Each day of the even months and infraGA's files; or every fourth day of the odd ones."""
    days = xr.load_dataset(reference("atmospheres/stochprop/g2s_2011_daily.nc"))
    days = days.isel(time=days.time.dt.month % 2 == (months == "odd"))
    header = f"Fields = [ Z(km), T(K), U(m/s), V(m/s), R(kg/m3), P(Pa) ]\nGround Height = {days.ground_height_km}"
    for time in days.time.values[:: 4 if months == "odd" else 1]:
        table = [days.altitude, *(days[name].sel(time=time) for name in ("t", "u", "v", "rho", "p"))]
        np.savetxt(folder / f"{str(time)[:10]}.met", np.transpose(table), header=header)
    if months == "even":
        shutil.copytree(reference("atmospheres/infraga"), folder, dirs_exist_ok=True)
    return [*map(str, folder.rglob("*.met")), *map(str, folder.rglob("*summary.dat"))]


def real(months, *models):
    dataset = ROOT / f"results/g2s_{months}/dataset.nc"
    if not dataset.exists():
        with TemporaryDirectory() as folder:
            recipe = {"sites": {"files": real_profiles(Path(folder), months)}, "members": 1, "accuracy": "standard"}
            recipe |= {
                "directions_deg": [25, 100],
                "frequencies_hz": PAPER_HZ + OTHER_HZ,
                "gravity_waves": {"strength": 0},
            }
            build_dataset(InfrasoundDataset.model_validate(recipe), dataset.parent, None)
    for model in models or [None]:
        (scores,) = evaluate(model_path(model), dataset)["sets"].values()
        print(f"{model or 'shipped'}: {scores['all']['examples']} examples\n{'':10}", *SHOWN, "coverage_percent")
        for name, row in ({"all": scores["all"]} | scores["by_frequency"] | scores["by_wind"]).items():
            print(f"{name:10}", *(f"{row.get(key) or np.nan:{len(key)}.2f}" for key in (*SHOWN, "coverage_percent")))


def climatology():
    """How often the interval from climatology alone holds the solver's loss on one day: synthetic, and then real."""

    def coverage(cases):
        held = np.zeros(3)
        for place, azimuths, day in cases:
            solved = infrasound.transmission_loss(day, azimuths, [0.15, 0.6], 4000, range_step_km=5).smoothed_tl_db
            for column, spread in enumerate((True, False)):
                ours = infrasound.predict(infrasound.climatology(*place), azimuths, [0.15, 0.6], weather_spread=spread)
                held[column] += ((ours.tl_low_db <= solved) & (solved <= ours.tl_high_db) & (solved < 100)).sum()
            held[2] += (solved < 100).sum()
        return f"{100 * held[0] / held[2]:.1f} %, and {100 * held[1] / held[2]:.1f} % with --no-weather-spread"

    places = [(*sequence_point(50_000 + index), f"2021-{index % 12 + 1:02d}-10") for index in range(120)]
    pairs = [[47 * index % 180, 47 * index % 180 + 180] for index in range(120)]
    days = [infrasound.climatology(*place, weather_seed=index) for index, place in enumerate(places)]
    print("synthetic days:", coverage(zip(places, pairs, days, strict=True)))
    with TemporaryDirectory() as folder:
        files = real_profiles(Path(folder), "odd")
        places = [(39.1, -84.5, f"{Path(file).stem}T18:00") for file in files]
        print("real days, each one profile held over the path:", coverage(zip(places, pairs, files, strict=False)))


def speed():
    sys.path.insert(0, str(ROOT / "tests"))
    import model_weather

    azimuths = [*range(360)]
    with TemporaryDirectory() as name, tarfile.open(ROOT / "tests/data/slice_january.tar.xz") as archive:
        archive.extractall(folder := Path(name), filter="data")
        model_weather.era5_pressure_levels(2).to_netcdf(folder / "era5.nc")
        atmospheres = {
            "40 profiles": lambda: infrasound.read_atmosphere(folder / "summary.dat"),
            "one profile": lambda: infrasound.read_atmosphere(folder / "profile01.dat"),
            "climatology": lambda: infrasound.climatology(-20.5, -175.4, "2022-01-15"),
            "a 2° weather file": lambda: infrasound.read_weather(folder / "era5.nc", "2021-01-15").at(45, -30),
        }
        for name, opened in atmospheres.items():
            infrasound.transmission_loss(opened(), 0, 0.1, 300)
            solver_s = seconds(lambda air=opened: infrasound.transmission_loss(air(), azimuths, PAPER_HZ, 4000))
            ours_s = median_seconds(
                lambda air=opened: infrasound.predict(air(), azimuths, PAPER_HZ, weather_spread=False), 5
            )
            print(
                f"{name}: solver {solver_s:.1f} s, emulator {ours_s:.2f} s, {solver_s / ours_s:.0f} times, with reading"
            )
        air = atmospheres["climatology"]()
        print(f"climatology with its members: {seconds(lambda: infrasound.predict(air, azimuths, PAPER_HZ)):.1f} s")
        for azimuth, frequency in (("90", "0.4"), ("0:359:1", ",".join(map(str, PAPER_HZ)))):
            command = [
                FARFIELD,
                "infrasound",
                "predict",
                folder / "summary.dat",
                "--azimuth",
                azimuth,
                "--freq",
                frequency,
            ]
            took_s = median_seconds(
                lambda words=command: subprocess.run([*words, "-o", folder / "a.nc"], check=True), 1
            )
            print(f"the command, at {azimuth} and {frequency} Hz: {took_s:.1f} s")


def network(folder=ROOT / "results/ims"):
    for date in ("2021-01-15", "2021-07-15"):
        target, stations = Path(folder) / f"{date}.nc", reference("network/ims_stations.csv")
        command = [FARFIELD, "infrasound", "detectability", "climatology", "--date", date, "--stations", stations]
        command += ["-o", target, "-o", target.with_suffix(".png")]
        took_s = seconds(lambda words=command: subprocess.run(words, check=True))
        print(f"{date}: {took_s:.0f} s, {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6:.2f} GB")
    maps = xr.concat([xr.load_dataset(path).yield_t for path in sorted(Path(folder).glob("*.nc"))], "date")
    area = np.cos(np.radians(maps.latitude))
    print(
        "per cent of the globe where 210 t is detected:",
        100 * (maps <= 210).weighted(area).mean(["latitude", "longitude"]).values,
    )
    print("in both months, over 50 and 95 % of the globe (t):", infrasound.yield_over_area(maps.max("date"), [50, 95]))


def hrr5():
    from farfield.locate import read_arrays

    weather, (latitude, longitude) = infrasound.SeasonalWeather("2012-08-27T23:00"), (33.5377, -106.334)
    region = (longitude - 0.01, longitude + 0.01, latitude - 0.01, latitude + 0.01)
    arrays = read_arrays([reference("../locate/hrr5")])
    stations = [infrasound.Station(each.name, each.latitude, each.longitude) for each in arrays]
    for group in (stations, *([each] for each in stations)):
        found = [
            infrasound.detectability(
                weather, group, region=region, least_stations=min(len(group), 2), probability=chance
            )
            for chance in (0.5, 0.9)
        ]
        print(*(each.code for each in group), "at 0.5 and 0.9:", *(f"{each.yield_t.item():.2g} t" for each in found))


if __name__ == "__main__":
    {each.__name__: each for each in (real, climatology, speed, network, hrr5)}[sys.argv[1]](*sys.argv[2:])
