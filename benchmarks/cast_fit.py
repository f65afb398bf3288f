"""Fit the constants of the casts' Gaussian process, by how well it predicts real deep casts below several cuts."""

import numpy as np
import torch

from farfield.casts import covariance, holdout, leroy
from farfield.casts.profile import CTD_NOISE, PROBE_NOISE_C

CUTS_M = (100, 460, 760)
# Fewer levels than the scores have, but each one just above a cut.
LEVELS = np.unique(np.r_[0:11:2, 10:60:4, 44:48, 60:76:3, 74:78, 77:100:3, 100:201:8])
FIRST = {
    "season_m": 300,
    "stretch_m": 300,
    "surface_c": 0.8,
    "surface_decay_m": 150,
    "surface_length_m": 100,
    "deep_c": 0.3,
    "deep_decay_m": 2000,
    "deep_length_m": 900,
    "heave_m": 55,
    "heave_length_m": 570,
    "fine_heave_m": 5,
    "fine_length_m": 30,
    "neighbours": 0.5,
    "neighbours_length_m": 1500,
    "months": 0.5,
    "salt_surface": 0.3,
    "salt_surface_decay_m": 150,
    "salt_surface_length_m": 200,
    "salt_deep": 0.1,
    "salt_deep_decay_m": 1000,
    "salt_deep_length_m": 1000,
}
# Too few casts go below 2000 m to fit the floor under each spread.
ASSUMED = {"abyss_c": 0.03, "salt_abyss": 0.005}


def fit(casts, columns):
    """The columns are on `holdout.LEVELS_M`."""
    torch.set_num_threads(1)  # the matrices are small
    each = [covariance.traits_of(column) for column in columns]
    traits = covariance.Traits(*map(_tensor, each[0][:2]), *map(_tensor, [*zip(*each, strict=True)][2:]))
    true_c, true_salinity = np.swapaxes([*map(holdout.truth, casts, columns, strict=True)], 0, 1)
    atlas_c, atlas_salinity = (np.array([getattr(c, name) for c in columns]) for name in ("temperature_c", "salinity"))
    heat, salt = _tensor(true_c - atlas_c), _tensor(true_salinity - atlas_salinity)
    per_degree, per_salt = map(_tensor, leroy.speed_slopes(atlas_c, atlas_salinity, holdout.LEVELS_M))
    weights, heat = ~heat.isnan() * torch.gradient(traits.depth_m)[0], heat.nan_to_num()
    first = torch.tensor([*FIRST.values()], dtype=torch.float64).log()
    logs = first.clone().requires_grad_()
    optimiser = torch.optim.LBFGS([logs], max_iter=30, line_search_fn="strong_wolfe")

    def loss():
        optimiser.zero_grad()
        k = dict(zip(FIRST, logs.exp(), strict=True)) | ASSUMED
        terms, salt_terms = (f(k, traits, torch) for f in (covariance.temperature_terms, covariance.salinity_terms))
        anomaly, prior = heat + covariance.distrusted_season_c(k, traits, torch), _covariance(terms)
        salt_variance = covariance.variance(salt_terms)
        total = 0.002 * ((logs - first) ** 2).sum() + _surprise(salt**2, salt_variance).mean()
        for cut_m in CUTS_M:
            seen = int((traits.depth_m <= cut_m).sum())
            mean, variance, _ = _predicted(prior, anomaly, seen, PROBE_NOISE_C)
            error = (mean - anomaly[:, seen:]) * per_degree[:, seen:] - (salt * per_salt)[:, seen:]
            variance = variance * per_degree[:, seen:] ** 2 + (salt_variance * per_salt**2)[:, seen:]
            share = weights[:, seen:] / weights[:, seen:].sum(1, keepdim=True)
            total += (share * error**2).sum(1).sqrt().mean().log()
            total += 0.5 * (share * _surprise(error**2, variance)).sum(1).mean()
        # How each level follows from those above it settles the fine scales.
        total += 0.15 * _predicted(prior, anomaly, seen, CTD_NOISE)[2]
        total += 0.15 * _predicted(_covariance(salt_terms)[None], salt, seen, CTD_NOISE)[2]
        total.backward()
        return total

    optimiser.step(loss)
    return {name: float(f"{value:.3g}") for name, value in zip(FIRST, logs.exp().tolist(), strict=True)} | ASSUMED


def _tensor(values):
    return torch.tensor(np.array(values)[..., LEVELS], dtype=torch.float64)


def _covariance(terms):
    return covariance.covariance(terms, terms, torch)


def _surprise(square, variance):
    """Student's negative log likelihood, with five degrees of freedom: real errors have heavy tails."""
    return 0.5 * variance.log() + 3 * torch.log1p(square / variance / 3)


def _predicted(prior, anomaly, seen, noise):
    root = torch.linalg.cholesky(prior[:, :seen, :seen] + noise**2 * torch.eye(seen))
    explained, whitened = (
        torch.linalg.solve_triangular(root, side, upper=False)
        for side in (prior[:, :seen, seen:], anomaly[:, :seen, None])
    )
    variance = (prior.diagonal(dim1=1, dim2=2)[:, seen:] - (explained**2).sum(1)).clamp(1e-5)
    steps = root.diagonal(dim1=1, dim2=2)
    return (explained.mT @ whitened)[..., 0], variance, _surprise((whitened[..., 0] * steps) ** 2, steps**2).mean()
