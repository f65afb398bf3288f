"""Multi-frequency sparse Bayesian learning: one power for each back-azimuth and speed, shared by all frequencies."""

import numpy as np
from scipy.ndimage import maximum_filter

from farfield.locate.beams import Beams

_BEARINGS, _SLOWNESSES_S_KM = 360, np.linspace(1000 / 600, 1000 / 285, 28)
_PASSES, _PASSES_A_CHECK, _SETTLED, _NEGLIGIBLE = 80, 10, 1e-4, 1e-3
_IN_THE_DARK = 0.6  # this share of the nodes, those with the weakest beams, is left out from the start
_LEAST_NOISE = 1e-3
_CANDIDATES, _REFINEMENTS = 4, 6
# A second source must explain this many times what fitting noise would, and have this share of the first's power.
_OVER_NOISE, _LEAST_SHARE = 2.0, 0.1


class SparseLearner:
    """Holds an array's dictionary, as the pairs' phases at every node. On a line, the nodes are half of one ring."""

    def __init__(self, beams: Beams, line: np.ndarray | None = None) -> None:
        self._beams = beams
        bearings = np.radians(np.arange(_BEARINGS) * 360 / _BEARINGS)
        self.nodes = np.stack([np.sin(bearings), np.cos(bearings)], axis=1) * _SLOWNESSES_S_KM[:, None, None]
        if line is not None:
            self.nodes = np.outer(_SLOWNESSES_S_KM[-1] * np.cos(bearings / 2), line)[None]
        delays_s = (self.nodes.reshape(-1, 2) @ beams.baselines_km.T).astype(np.float32)
        phases = delays_s[:, None] * (2 * np.pi * beams.frequencies_hz[:, None]).astype(np.float32)
        self._table = np.stack([np.cos(phases), np.sin(phases)], axis=-1).reshape(len(delays_s), -1)

    def sources(self, snapshots: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """One or two slownesses, the stronger first, each with the snapshots less the other source.

        Snapshots are [snapshot, sensor, frequency], with a mean power of one at each frequency.
        """
        data, sensors = snapshots.T.astype(complex), snapshots.shape[1]
        peaks = self.peaks(self._powers(data @ data.conj().mT / len(snapshots)))[: 1 if sensors < 3 else _CANDIDATES]
        one, left_by_one, _ = self._fitted(data, peaks[:1])
        # One source may hold two of the highest peaks, so several are tried as the second.
        pairs = (self._fitted(data, peaks[[0, other]]) for other in range(1, len(peaks)))
        two, left_by_two, powers = min(pairs, key=lambda fit: fit[1], default=(one, left_by_one, np.ones(1)))
        if (left_by_one / left_by_two - 1) * (sensors - 2) > _OVER_NOISE and powers.min() > _LEAST_SHARE * powers.max():
            return [two[number] for number in np.argsort(-powers)]
        return one

    def peaks(self, powers: np.ndarray) -> np.ndarray:
        """The slownesses of the local maxima of a value at each node, the highest first."""
        grid = powers.reshape(self.nodes.shape[:2])
        tops = np.flatnonzero((grid == maximum_filter(grid, 3, mode=("nearest", "wrap"))) & (grid > grid.min()))
        return self.nodes.reshape(-1, 2)[tops[np.argsort(-powers[tops])] if len(tops) else [0]]

    def steered(self, matrices: np.ndarray, table: np.ndarray | None = None) -> np.ndarray:
        """Σ over frequencies of aᴴ M a at each node, for [..., frequency, sensor, sensor]."""
        upper = np.ascontiguousarray(matrices[(..., *self._beams.pairs)], np.complex64).view(np.float32)
        traces = np.einsum("...fii->...", matrices).real.astype(np.float32)
        return traces + 2 * (self._table if table is None else table) @ upper.reshape(*traces.shape, -1).T

    def _powers(self, covariance: np.ndarray) -> np.ndarray:
        sensors, (rows, columns) = covariance.shape[-1], self._beams.pairs
        beam = self.steered(covariance)
        active = np.flatnonzero(beam >= np.quantile(beam, _IN_THE_DARK))
        table, powers = self._table[active], beam[active] ** 2
        powers /= powers.sum()
        noise, model = np.full(len(covariance), 0.1), np.zeros_like(covariance)
        for number in range(1, _PASSES + 1):
            model[:, rows, columns] = (powers @ table).view(np.complex64).reshape(len(model), -1)
            model[:, columns, rows] = model[:, rows, columns].conj()
            model[:, range(sensors), range(sensors)] = (noise + powers.sum())[:, None]
            inverse = np.linalg.inv(model)
            wanted, given = self.steered(np.stack([inverse @ covariance @ inverse, inverse]), table).T
            before, powers = powers, powers * np.maximum(wanted, 0) / np.maximum(given, 1e-6)
            settled, kept = abs(powers - before).sum() < _SETTLED * before.sum(), powers > _NEGLIGIBLE * powers.max()
            if 0 < kept.sum() < 0.7 * len(kept):
                table, active, powers = table[kept], active[kept], powers[kept]
            if settled or not number % _PASSES_A_CHECK:
                whole = np.bincount(active, powers, len(self._table))
                if settled:
                    break
                basis = np.linalg.qr(self._beams.steering(self.peaks(whole)[: min(2, sensors - 1)]))[0]
                left = (
                    np.einsum("fii->f", covariance).real
                    - np.einsum("fik,fik->f", basis.conj(), covariance @ basis).real
                )
                noise = np.maximum(left / (sensors - basis.shape[-1]), _LEAST_NOISE)
        return whole

    def _fitted(
        self, data: np.ndarray, slowness: np.ndarray
    ) -> tuple[list[tuple[np.ndarray, np.ndarray]], float, np.ndarray]:
        """Move each source off the grid, on the data less the other. Also gives the power left over, and each one's."""
        for _ in range(_REFINEMENTS):
            steering = self._beams.steering(slowness)
            gram = steering.conj().mT @ steering + 1e-3 * np.eye(len(slowness))
            amplitudes = np.linalg.solve(gram, steering.conj().mT @ data)
            waves = np.einsum("fnk,fkl->kfnl", steering, amplitudes)
            left = data - waves.sum(axis=0)
            own = left + waves
            cross = (own @ own.conj().mT)[(..., *self._beams.pairs)].mT
            slowness = self._beams.refined(cross, slowness, steps=1)
        found = [(each, alone.T) for each, alone in zip(slowness, own, strict=True)]
        return found, (abs(left) ** 2).sum() + 1e-12, np.median((abs(amplitudes) ** 2).mean(axis=2), axis=0)
