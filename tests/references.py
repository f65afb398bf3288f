"""Compare the solver with stored ePape cases. The tests and `benchmarks/` both use it."""

import csv

import numpy as np

from farfield import infrasound

_SAMPLE_KM = 5.0
_SAMPLES_IN_80_KM = 16


def reference_cases(folder):
    with (folder / "epape/cases.csv").open() as file:
        return {case["name"]: case for case in csv.DictReader(file)}


def converged_loss(path):
    """Range and positive loss. The first row is ePape's starter, which depends on its grid."""
    table = np.genfromtxt(path, delimiter=",", names=True)[1:]
    return table["range_km"], -table["tl_converged_db"]


def solve_case(folder, case, **options):
    return infrasound.transmission_loss(
        infrasound.read_atmosphere(folder / case["atmosphere"]),
        float(case["azimuth_deg"]),
        float(case["frequency_hz"]),
        float(case["range_km"]),
        lossless="--lossless" in case["options"],
        **options,
    )


def epape_absorber(case):
    return {"absorber": "epape", "top_km": 180 if "--maxheight_km 180" in case["options"] else None}


def errors_db(range_km, tl_db, reference_km, reference_db):
    """The median error and the RMS of its 80-km running mean, with |p| interpolated to every 5 km."""
    samples_km = np.arange(_SAMPLE_KM, min(range_km[-1], reference_km[-1]), _SAMPLE_KM)
    samples_km = samples_km[samples_km >= max(range_km[0], reference_km[0])]
    ours, theirs = (
        np.interp(samples_km, ranges, 10 ** (-np.asarray(loss, float) / 20))
        for ranges, loss in ((range_km, tl_db), (reference_km, reference_db))
    )
    error = 20 * np.log10(theirs / ours)
    running_mean = np.convolve(error, np.ones(_SAMPLES_IN_80_KM) / _SAMPLES_IN_80_KM, "valid")
    return float(np.median(abs(error))), float(np.sqrt(np.mean(running_mean**2)))


def case_errors_db(folder, case, **options):
    result = solve_case(folder, case, **options)
    reference = converged_loss(folder / f"epape/{case['name']}.csv")
    return errors_db(result.range_km.values, result.tl_db.values, *reference)
