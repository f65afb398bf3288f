"""Print the footprints' tables in docs/validation.md: likeness to STILT, and the twin inversion."""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from stilt_peer import run_stilt
from timing import ROOT

sys.path.insert(0, str(ROOT / "tests"))
import twin_experiment
from stilt_cases import departures, reference_cases, run_case, tolerance

SEEDS, PEER_SEEDS, DRAWS = 40, 8, 200


def row(name, case, scores):
    """The first run's scores, their mean and spread over all, and how many runs meet every tolerance."""
    scores = np.array(scores) * [100, 1, 1]
    met = (abs(scores) < np.array([100, 1, 1]) * tolerance(case)).all(axis=1).sum()
    cells = (
        f"{first:+.{digits}f} ({mean:+.{digits}f} ± {sd:.{digits}f})"
        for first, mean, sd, digits in zip(
            scores[0], scores.mean(axis=0), scores.std(axis=0, ddof=1), (1, 3, 3), strict=True
        )
    )
    print(f"| {name} |", " | ".join(cells), f"| {met} of {len(scores)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder of reference data.")
    parser.add_argument("--stilt", type=Path, help="A working copy of STILT, to rerun the noisiest case with.")
    options = parser.parse_args()
    cases = reference_cases(options.data)
    for name, case in cases.items():
        row(f"`{name}`", case, [departures(case, run_case(case, seed=seed)) for seed in range(SEEDS)])

    twin = twin_experiment.build_twin()
    with tempfile.TemporaryDirectory() as folder:
        result = twin_experiment.known_change(twin, Path(folder))
        city = result.sel(region="city")
        print(f"city over its prior, truly 0.7: {city.posterior_total / city.prior_total:.3f}", end=" ")
        print(
            f"± {city.posterior_total_sd / city.prior_total:.3f}, from ± {city.prior_total_sd / city.prior_total:.3f}"
        )
        print(f"offset, truly 3: {result.background_offset:.2f} ± {result.background_offset_sd:.2f} ppm")
        shares = twin_experiment.coverage_over_draws(twin, Path(folder), DRAWS)
    print(
        "coverage of all cells {:.1%}, well-seen cells {:.1%}, totals {:.1%}, offsets {:.1%}".format(*shares),
        flush=True,
    )
    if options.stilt:
        case = cases["diurnal"]
        row(
            "STILT itself, `diurnal`",
            case,
            [departures(case, run_stilt(options.stilt, case)[2]) for _ in range(PEER_SEEDS)],
        )


if __name__ == "__main__":
    main()
