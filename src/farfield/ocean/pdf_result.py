"""What an ensemble and a prediction are asked for, and the result that both give."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from farfield.ocean import pdfs
from farfield.ocean.environment import Scene
from farfield.ocean.receivers import Numbers, plan_receivers, require_values, rising
from farfield.ocean.results import described

_LEAST_RANGES_AND_DEPTHS = (100, 25)
_RESOLVED_DB = pdfs.EDGES_DB[1], pdfs.EDGES_DB[-2]


class PdfRequest:
    """Checked before any work is done."""

    def __init__(
        self,
        scene: Scene,
        range_step_m: float | None,
        depth_m: Numbers | None,
        percentiles: Sequence[float],
        figure_of_merit_db: Numbers | None,
    ) -> None:
        self._scene, self._percentiles = scene, rising("a percentile", percentiles, 0.1, 99.9, "%")
        self._merits_db = np.empty(0)
        if figure_of_merit_db is not None:
            self._merits_db = rising("the figure of merit", figure_of_merit_db, *_RESOLVED_DB, "dB")
        self.receivers = plan_receivers(scene.environment, range_step_m, depth_m, _LEAST_RANGES_AND_DEPTHS, pdfs.BINS)
        summaries = len(self._percentiles) + len(self._merits_db)
        require_values(math.prod(self.receivers.shape) * summaries, "give fewer percentiles or figures of merit")

    def result(
        self, pdf: np.ndarray, settings: Mapping[str, Any], method: str, members_in_water: np.ndarray | None = None
    ) -> xr.Dataset:
        receivers, environment, grid = self.receivers, self._scene.environment, ("range", "depth")
        pdf[~receivers.in_water(environment.section)] = np.nan
        percentile_db = np.moveaxis(pdfs.percentiles_db(pdf, self._percentiles.tolist()), 0, -1)
        in_end_bin = (percentile_db > _RESOLVED_DB[1]).astype(np.int8) - (percentile_db < _RESOLVED_DB[0])
        result = xr.Dataset(
            {
                "pdf": ((*grid, "tl_bin"), pdf),
                "tl_percentile_db": ((*grid, "percentile"), percentile_db),
                "in_end_bin": ((*grid, "percentile"), in_end_bin),
                "floor_depth_m": ("range", environment.section.floor_at(receivers.range_m)),
            },
            {
                "range": receivers.range_m,
                "depth": receivers.depth_m,
                "tl_bin": pdfs.CENTRES_DB,
                "percentile": self._percentiles,
            },
        )
        if len(self._merits_db):
            below = np.stack([pdfs.probability_below(pdf, merit_db) for merit_db in self._merits_db], axis=-1)
            result = result.assign_coords(figure_of_merit_db=self._merits_db)
            result["probability_below"] = (*grid, "figure_of_merit_db"), below
        if members_in_water is not None:
            result["members_in_water"] = grid, members_in_water.astype(np.int32)
        sources = environment.sources | {"method": method}
        return described(result, "PDFs of ocean transmission loss", self._scene.settings | dict(settings), sources)
