"""The ocean's reference cases, and cases drawn by the paper's rules. The tests and `benchmarks/` both use them."""

from pathlib import Path

import numpy as np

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
    return [Case(**case).scene(recipe) for case in draw_cases(recipe.stages()[0]["cases"])[:count]]
