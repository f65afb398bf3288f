import numpy as np
import pandas as pd
import pytest
import xarray as xr
from stilt_cases import COMMITTED

from farfield.footprint.cells import Cells
from farfield.footprint.dilution import diluted
from farfield.footprint.gridding import Gridder


@pytest.fixture(scope="module")
def table(reference_data):
    return pd.read_csv(reference_data / "footprint/gridding_check/particles.csv.gz").sort_values(
        ["time", "indx"], ascending=[False, True]
    )


def test_dilution_is_stilts(table):
    for _, particle in table.groupby("indx"):
        plume_m, feet = 10.0, []
        for row in particle.itertuples():
            foot, plume_m = diluted(
                row.foot, plume_m, -60.0 * row.time, 60 * row.samt, row.sigw, row.tlgr, row.mlht, row.dens
            )
            feet.append(foot)
        assert feet == pytest.approx(particle.foot_hnf.values, rel=1e-9)


def misplaced_share(rows, grid, expected):
    gridder = Gridder(Cells.between(*grid), rows.shape[1], hourly=True)
    for block in np.array_split(rows, 7, axis=1):
        gridder.add(block)
    assert gridder.layers.sum(axis=(1, 2)) == pytest.approx(expected.sum(axis=(1, 2)), rel=1e-5)
    return abs(gridder.layers - expected).sum() / expected.sum()


def test_gridding_is_stilts_when_particles_outrun_the_cells_and_the_grid():
    stored = np.load(COMMITTED / "fast_rows.npz")
    assert misplaced_share(stored["rows"].astype(float), (-100.3, -99.94, 39.91, 40.15, 0.003), stored["layers"]) < 1e-5


def test_gridding_is_stilts_on_its_own_table(reference_data, table):
    """The table has four decimals, so some positions lie on an edge, where the edge's rounding decides their cell."""
    rows, box = table[["long", "lati", "foot_hnf"]].values.T.reshape(3, 120, 200).copy(), (-100.6, -99.9, 39.8, 40.2)
    folder = reference_data / "footprint/gridding_check"
    expected = {step: xr.load_dataset(next(folder.glob(f"res{step}_*"))).foot.values[::-1] for step in (0.01, 0.002)}
    for step, layers in expected.items():
        assert misplaced_share(rows, (*box, step), layers) < 0.01
    for positions, first in zip(rows, box[::2], strict=False):
        edges = first - 3 * 0.01 + 0.01 * np.arange(100)  # STILT counts from the edge of its padding
        cell = np.searchsorted(edges, positions, "right")
        positions[:] = positions.clip(edges[cell - 1] + 1e-9, edges[cell] - 1e-9)
    assert misplaced_share(rows, (*box, 0.01), expected[0.01]) < 1e-5


def test_a_kernel_has_stilts_width_and_reaches_in_from_outside():
    rows = np.zeros((3, 1441, 2))
    rows[0], rows[2, -1, 0] = [0.005, 2.005], 2
    width = 0.06 * 2**0.25
    whole, cut = (Gridder(Cells.between(west, 1, -1.005, 1.005, 0.01), 1441, hourly=False) for west in (-1, 0.05))
    for gridder in (whole, cut):
        gridder.add(rows)
    along = whole.layers[0].sum(axis=0)
    assert along.sum() == pytest.approx(1, rel=1e-5)
    assert np.count_nonzero(along) == 2 * int(300 * width) + 1
    assert along[107] / along[100] == pytest.approx(np.exp(-0.5 * (0.07 / width) ** 2), rel=1e-5)
    assert cut.layers == pytest.approx(whole.layers[:, :, 105:])
