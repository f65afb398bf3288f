"""Print the solver's errors: against the reference cases, and against its own finest setting on random slices.

FARFIELD_REFERENCE_DATA=... python benchmarks/infrasound_accuracy.py
"""

import os
import sys
from pathlib import Path

import numpy as np

from farfield import infrasound

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import references

FREQUENCIES_HZ = [0.1, 0.2, 0.4, 0.8, 1.6]
SLICES = 40


def reference_table(folder):
    print("| case | ePape | fast | standard | high |\n| --- | --- | --- | --- | --- |")
    for name, case in references.reference_cases(folder).items():
        if name.endswith("_fine"):  # the same problem as its namesake
            continue
        errors = [(float(case["err_median_db"]), float(case["err_rms_80km_db"]))]
        for accuracy in ("fast", "standard", "high"):
            errors.append(references.case_errors_db(folder, case, accuracy=accuracy, **references.epape_absorber(case)))
        print(f"| `{name}` |", " | ".join(f"{median:.2f} / {smoothed:.2f}" for median, smoothed in errors), "|")
    case = references.reference_cases(folder)["g2s_up_0.2hz_top180"]
    print(
        "\nwith every default, g2s_up_0.2hz_top180: {:.2f} / {:.2f}\n".format(*references.case_errors_db(folder, case))
    )


def convergence_table():
    random = np.random.default_rng(2027)
    errors = {"fast": [], "standard": []}
    for seed in range(SLICES):
        place = np.degrees(np.arcsin(random.uniform(-1, 1))), random.uniform(-180, 180)
        air = infrasound.climatology(*place, f"2021-{seed % 12 + 1:02d}-10", weather_seed=seed)
        run = air, random.uniform(0, 360), FREQUENCIES_HZ, 4000
        finest = infrasound.transmission_loss(*run, members=1, seed=seed, accuracy="high")
        for accuracy, rows in errors.items():
            error = infrasound.transmission_loss(*run, members=1, seed=seed, accuracy=accuracy) - finest
            audible = abs(error.tl_db).where(finest.smoothed_tl_db < 100)
            rows.append([audible.median("range_km"), np.sqrt((error.smoothed_tl_db**2).mean("range_km"))])
    print("| setting | error | " + " | ".join(f"{f} Hz" for f in FREQUENCIES_HZ) + " |\n" + "| --- " * 7 + "|")
    for accuracy, rows in errors.items():
        for name, values in zip(("median", "smoothed RMS"), np.array(rows).swapaxes(0, 1), strict=True):
            cells = (f"{mean:.2f} ({worst:.1f})" for mean, worst in zip(values.mean(0), values.max(0), strict=True))
            print(f"| {accuracy} | {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    if os.environ.get("FARFIELD_REFERENCE_DATA"):
        reference_table(Path(os.environ["FARFIELD_REFERENCE_DATA"]) / "infrasound")
    convergence_table()
