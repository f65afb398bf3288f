"""Score the merges on the 760 real deep casts in FARFIELD_REFERENCE_DATA, or fit the default to them.

python benchmarks/cast_holdout.py check    five folds of whole groups, each with its own fit; about three minutes
python benchmarks/cast_holdout.py fit      rewrites src/farfield/data/cast_covariance.json
"""

import os
import sys
from pathlib import Path

import numpy as np
from cast_fit import fit
from timing import ROOT

from farfield import casts
from farfield.casts import atlas, holdout
from farfield.casts.options import METHODS
from farfield.files.atomic import write_json

sys.path.append(str(ROOT / "tests"))
from cast_samples import linear_columns

DATA, FOLDS = Path(os.environ["FARFIELD_REFERENCE_DATA"]), 5
TESTS = (
    ("cut at 760 m", 760, False, METHODS),
    ("with XBT errors", 760, True, METHODS[:3]),
    ("cut at 460 m", 460, False, METHODS[:3]),
    ("cut at 100 m", 100, False, METHODS[:3]),
)


def embedded_columns(deep):
    return [atlas.column_at(*cast.place(), holdout.LEVELS_M) for cast in deep]


def check(deep):
    groups = [cast.group for cast in deep]
    names, group = np.unique(groups, return_inverse=True)
    fold = np.random.default_rng(0).permutation(len(names))[group] % FOLDS
    for title, columns in (("linear", linear_columns(DATA, deep)), ("embedded", embedded_columns(deep))):
        rest = (
            [each for each in zip(deep, columns, fold, strict=True) if each[2] != left_out] for left_out in range(FOLDS)
        )
        fits = [fit(*[*zip(*some, strict=True)][:2]) for some in rest]
        for test, cut_m, noisy, methods in TESTS:
            random = np.random.default_rng(0) if noisy else None
            found = [
                holdout.errors_m_s(cast, column, cut_m, methods, random, fits[own])
                for cast, column, own in zip(deep, columns, fold, strict=True)
            ]
            for method in found[0]:
                scores = holdout.summary(np.array([each[method] for each in found]), cut_m, groups)
                print(
                    f"{title:10}{test:17}{method:16}",
                    *(f"{key} {value or 0:.3f}" for key, value in scores.items()),
                    flush=True,
                )


if __name__ == "__main__":
    deep = casts.read_casts(DATA / "casts/deep_casts.nc")
    if sys.argv[1] == "fit":
        write_json(ROOT / "src/farfield/data/cast_covariance.json", fit(deep, embedded_columns(deep)))
    else:
        check(deep)
