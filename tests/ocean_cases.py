"""The ocean's reference cases, and cases drawn by the paper's rules. The tests and `benchmarks/` both use them."""

from pathlib import Path

import numpy as np
from scipy.special import hankel1

from farfield import ocean
from farfield.ocean.config import OceanDataset
from farfield.ocean.pipeline.cases import Case, draw_cases

CASES = Path(__file__).parent / "data/ocean"


def reference_line(folder, name="tl_line"):
    return np.loadtxt(folder / f"{name}.csv.gz", delimiter=",", skiprows=1).T


def converged_line(folder):
    return reference_line(folder, "tl_line_fine" if "basalt" in folder.name else "tl_line_converged")


def kilometre_averages_db(range_m, tl_db):
    """Of intensity, over each whole kilometre."""
    kilometre = ((range_m - 1e-3) // 1000).astype(int)
    intensity = np.bincount(kilometre, 10 ** (-np.asarray(tl_db, float) / 10)) / np.bincount(kilometre)
    return -10 * np.log10(intensity[: int(range_m[-1] // 1000)])


def averaged_error_db(range_m, tl_db, reference_db):
    difference = kilometre_averages_db(range_m, tl_db) - kilometre_averages_db(range_m, reference_db)
    return float(np.sqrt(np.mean(difference**2)))


def paper_scenes(count, seed=1):
    """The first of 200 candidates in their representative order."""
    recipe = OceanDataset(seed=seed, cases={"frequency_hz": (50, 600), "range_km": (30, 100)})
    return [Case(**case).scene(recipe) for case in draw_cases(recipe.stages()[0]["simulate"])[:count]]


def pekeris_mode_sum_db(range_m, floor_m, source_m=36.0, receiver_m=46.0):
    """The trapped modes at 100 Hz of water at 1500 m/s over a half-space of 1700 m/s, 1.5 g/cm³ and 0.5 dB/λ."""
    omega, density = 2 * np.pi * 100, 1.5
    water, seabed = omega / 1500, omega / 1700 * (1 + 0.5j / (40 * np.pi * np.log10(np.e)))

    def decay(vertical):
        return np.sqrt(water**2 - seabed**2 - vertical**2)

    orders = np.arange(1, int(decay(0).real * floor_m / np.pi + 0.5) + 1)
    vertical = (orders - 0.5) * np.pi / floor_m + 0j
    for _ in range(100):
        vertical = (orders * np.pi - np.arctan(density * vertical / decay(vertical))) / floor_m
    phase = vertical * floor_m
    norm = floor_m / 2 - np.sin(2 * phase) / (4 * vertical) + np.sin(phase) ** 2 / (2 * density * decay(vertical))
    shapes = np.sin(vertical * source_m) * np.sin(vertical * receiver_m) / norm
    return -20 * np.log10(abs(np.pi * hankel1(0, np.outer(range_m, np.sqrt(water**2 - vertical**2))) @ shapes))


def write_table(path, header, *rows):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
    return path


def uniform_sea(folder, floor, range_km, speed_m_s=1500, **options):
    """Water of one sound speed. `floor` is a depth, or (range in km, depth) pairs."""
    points = [(0, floor), (range_km, floor)] if np.isscalar(floor) else floor
    return ocean.build_environment(
        range_km=range_km,
        floor_table=write_table(folder / "floor.csv", "range_km,depth_m", *points),
        speed_table=write_table(folder / "speed.csv", "depth_m,sound_speed_m_s", (0, speed_m_s), (12000, speed_m_s)),
        **options,
    )
