"""The ocean solver's errors, on RAMGEO's grids and on ours.

    python benchmarks/ocean_accuracy.py [--pdfs CASES]

`--pdfs` also compares 500-member PDFs with those of a grid twice as fine, which takes minutes a case.
"""

import argparse
import sys
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from timing import ROOT

from farfield import ocean
from farfield.ocean.environment import scene_of
from farfield.ocean.grid import RESOLUTIONS

sys.path.insert(0, str(ROOT / "tests"))
from ocean_cases import CASES, averaged_error_db, converged_line, paper_scenes, pekeris_mode_sum_db, reference_line

REAL_PATHS = ("deep_100hz", "slope_325hz", "shelf_500hz", "deep_basalt_100hz")
STANDARD = RESOLUTIONS["standard"]
TWICE_FINER = replace(
    STANDARD,
    nodes_a_wavelength=2 * STANDARD.nodes_a_wavelength,
    steps=tuple(step / 2 for step in STANDARD.steps),
    worn_out_db=2 * STANDARD.worn_out_db,
    floor_jump=STANDARD.floor_jump / 2**1.5,
)


def same_grid():
    print("Against RAMGEO on its grid: median and 99th centile, dB")
    for name in ("pekeris", "asa_wedge", "munk", *REAL_PATHS):
        ours = ocean.transmission_loss(ocean.read_ramgeo(CASES / name / "ramgeo.in"))
        difference = abs(ours.tl_db.values - reference_line(CASES / name)[1])
        print(f"  {name}: {np.median(difference):.4f}, {np.percentile(difference, 99):.3f}")


def mode_sum():
    print("Against the Pekeris mode sum beyond 2 km: median, dB")
    deck = ocean.read_ramgeo(CASES / "pekeris/ramgeo.in")
    for accuracy in (None, *RESOLUTIONS):
        far = ocean.transmission_loss(deck, accuracy=accuracy).sel(range_m=slice(2000, None))
        exact_db = pekeris_mode_sum_db(far.range_m.values, 100 if accuracy else 100 + deck.dz_m / 2)
        print(f"  {accuracy or 'its own grid'}: {np.median(abs(far.tl_db - exact_db)):.2f}")


def own_grid():
    print("Against the converged line: RMS of 1-km averages / pointwise median, dB")
    for name in REAL_PATHS:
        deck, (range_m, converged_db) = ocean.read_ramgeo(CASES / name / "ramgeo.in"), converged_line(CASES / name)
        lines = {"paper": reference_line(CASES / name)[1]}
        for accuracy in RESOLUTIONS:
            whole = replace(deck, range_m=range_m[-1] + 1)
            lines[accuracy] = ocean.transmission_loss(whole, accuracy=accuracy, range_step_m=deck.dr_m).tl_db.values
        errors = {
            key: (averaged_error_db(range_m, db, converged_db), np.median(abs(db - converged_db)))
            for key, db in lines.items()
        }
        print(f"  {name}:", ", ".join(f"{key} {rms:.2f} / {median:.2f}" for key, (rms, median) in errors.items()))


def pdfs(count):
    """All three ensembles are independent, so the L1 to the finer grid holds sampling error too."""
    print("Mean L1 of 500-member PDFs: to a twice finer grid, to a second ensemble, and their ratio")
    decks = [scene_of(ocean.read_ramgeo(CASES / name / "ramgeo.in"), None, None) for name in REAL_PATHS[1:]]
    for scene in (*decks, *paper_scenes(count)):

        def ensemble(seed, accuracy="standard", scene=scene):
            source = scene.frequency_hz, scene.source_depth_m
            return ocean.tl_ensemble(scene.environment, *source, members=500, seed=seed, accuracy=accuracy).pdf

        with patch.dict(RESOLUTIONS, finer=TWICE_FINER):
            ours, others = ensemble(0), (ensemble(1, "finer"), ensemble(2))
        heard = ours[..., -1] < 0.95
        finer, floor = (abs(ours - other).sum("tl_bin", skipna=False).where(heard).mean().item() for other in others)
        name = scene.environment.name.removeprefix(str(CASES))
        case = f"{scene.frequency_hz:.0f} Hz, {scene.environment.deepest_m:.0f} m, {name}"
        print(f"  {case}: {finer:.3f}, {floor:.3f}, {finer / floor:.3f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--pdfs", type=int, default=0, metavar="CASES", help="how many drawn cases, after three reference ones"
    )
    arguments = parser.parse_args()
    same_grid()
    mode_sum()
    own_grid()
    if arguments.pdfs:
        pdfs(arguments.pdfs)
