"""The peak memory of every rule, on the demo's datasets and on ones with ten times the sites. About eight minutes.

Solves are kept cheap and epochs few, as neither bears on how memory grows.
"""

from collections import defaultdict

from measured_builds import full_config, measure

BRIEF = {"training": {"max_epochs": 1}}
CHEAP = {
    "infrasound": {
        "datasets": {"global": {"frequencies_hz": [0.02, 0.03, 0.04, 0.05, 0.06]}},
        "models": {"crnn": BRIEF | {"uncertainty": {"dropout_passes": 4}}},
    },
    "ocean": {
        "datasets": {"global": {"members": 4, "cases": {"frequency_hz": [20, 30]}}},
        "models": {"histogram": BRIEF | {"runs": 2, "tuning_trials": 1}, "ln3": None},
    },
    "footprint": {"datasets": {"global": {"hours": 1, "particles": 50}}, "models": {"footnet": BRIEF | {"runs": 1}}},
}


def peaks_mb(times):
    config = full_config(CHEAP)
    for part in CHEAP:
        config[part]["datasets"]["global"]["sites"]["count"] *= times
    peaks = defaultdict(float)
    for job in measure(config, 2):
        peaks[job.rule] = max(peaks[job.rule], job.memory_mb)
    return peaks


if __name__ == "__main__":
    small, large = peaks_mb(1), peaks_mb(10)
    for rule in sorted(small):
        print(f"{rule:24}{small[rule]:6.0f} MB{large[rule]:6.0f} MB{large[rule] / small[rule]:6.2f}")
