"""The figures of evaluation and uncertainty."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from farfield.files.outputs import write_figure
from farfield.ocean import pdfs
from farfield.ocean.baseline import DEPTHS, RANGE_STEP_M
from farfield.ocean.pipeline.held_out import TestCase
from farfield.ocean.pipeline.scores import GOOD_L1, L1_EDGES, RANGE_BANDS_KM, Tally, label_of
from farfield.ocean.plots import LOSS_LABEL, draw_loss, draw_seabed

_STYLES = {"network": "C1", "area": "C0", "one_sample": "C7", "floor": "k"}


def _colour(method: str) -> str:
    return _STYLES.get(method, "C3" if method.startswith("refined") else "C2")


def draw_error_maps(target: Path, case: TestCase, errors: dict[str, np.ndarray]) -> None:
    baseline, figure = case.baseline, Figure(figsize=(11, 6), layout="constrained")
    range_km = RANGE_STEP_M / 1000 * np.arange(1, len(baseline.wet) + 1)
    panels = figure.subplots(2, 2, sharex=True, sharey=True).ravel()
    image = draw_loss(panels[0], range_km, baseline.depth_step_m * np.arange(1, DEPTHS + 1), baseline.tl_db)
    figure.colorbar(image, ax=panels[0], label=LOSS_LABEL)
    panels[0].set_title("Baseline field", fontsize="medium")
    for axes, method in zip(panels[1:], ("network", "area", "floor"), strict=True):
        l1 = np.full(case.scored.shape, np.nan)
        l1[case.scored] = errors[method]
        image = axes.pcolormesh(
            case.receivers.range_m / 1000, case.receivers.depth_m, l1.T, cmap="Reds", vmin=0, vmax=1.5
        )
        figure.colorbar(image, ax=axes, label="L1 error", extend="max")
        axes.set_title(f"{label_of(method)}, mean {np.nanmean(errors[method]):.3f}", fontsize="medium")
    for axes in panels:
        draw_seabed(axes, range_km, baseline.depth_step_m * baseline.wet)
        axes.label_outer()
    figure.suptitle(case.name, fontsize="medium", parse_math=False)
    write_figure(target, figure)


def draw_examples(target: Path, case: TestCase, area: np.ndarray, l1: np.ndarray) -> None:
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    ranges, levels = np.nonzero(case.scored)
    for axes, percent in zip(figure.subplots(1, 3), (10, 50, 95), strict=True):
        i = np.argsort(l1)[percent * len(l1) // 100]
        axes.stairs(case.truth[i], pdfs.EDGES_DB, color="0.8", fill=True, label="Monte Carlo")
        for method, pdf in (("area", area[i]), ("network", case.predicted["network"][i])):
            axes.plot(pdfs.CENTRES_DB, pdf, _STYLES[method], label=label_of(method))
        low, high = pdfs.percentiles_db(case.truth[i], (1, 99))
        where = f"{case.receivers.range_m[ranges[i]] / 1000:g} km, {case.receivers.depth_m[levels[i]]:.0f} m deep"
        axes.set(xlabel=LOSS_LABEL, xlim=(low - 12, high + 12))
        axes.set_title(f"{percent}th percentile, L1 {l1[i]:.2f}: {where}", fontsize="small")
    figure.axes[0].set_ylabel("Probability per dB")
    figure.axes[0].legend(fontsize="small")
    write_figure(target, figure)


def draw_distributions(target: Path, tally: Tally) -> None:
    figure = Figure(figsize=(11, 3.8), layout="constrained")
    density, cumulative, by_range = figure.subplots(1, 3)
    cheap = [method for method in tally.histograms if method.startswith("monte_carlo")]
    for method, histogram in tally.histograms.items():
        shares = 100 * histogram.sum(axis=0) / max(histogram.sum(), 1)
        style = {"color": _colour(method), "label": label_of(method)}
        if method in cheap:
            cumulative.plot(
                L1_EDGES[1:], np.cumsum(shares), "--", alpha=(cheap.index(method) + 1) / len(cheap), **style
            )
            continue
        cumulative.plot(L1_EDGES[1:], np.cumsum(shares), **style)
        if method != "one_sample":
            density.stairs(shares, L1_EDGES, **style)
            means = [tally.summary(band).get("mean_l1", {}).get(method, np.nan) for band in RANGE_BANDS_KM]
            by_range.plot([band.replace(" km", "") for band in RANGE_BANDS_KM], means, "o-", color=style["color"])
    for axes, label in ((density, "Examples (%)"), (cumulative, "Examples with a lower L1 (%)")):
        axes.axvline(GOOD_L1, color="0.7", linewidth=0.8, zorder=0)
        axes.set(xlabel="L1 error", ylabel=label, xlim=(0, 2), ylim=(0, None))
    by_range.set(xlabel="Range (km)", ylabel="Mean L1 error", ylim=(0, None))
    figure.legend(*cumulative.get_legend_handles_labels(), loc="outside lower center", ncols=4, fontsize="small")
    write_figure(target, figure)


def draw_reliability(target: Path, percentiles: np.ndarray, observed: dict[str, np.ndarray]) -> None:
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    axes.axhline(0, color="k", linewidth=0.8)
    for method, shares in observed.items():
        axes.plot(percentiles, shares - percentiles, f"{_colour(method)}o-", label=label_of(method))
    axes.set(xlabel="Predicted probability of a lower TL (%)", ylabel="Observed less predicted (points)", xlim=(0, 100))
    axes.legend()
    write_figure(target, figure)
