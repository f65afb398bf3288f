"""What the benchmarks share."""

import statistics
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FARFIELD = str(Path(sys.executable).with_name("farfield"))


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median_seconds(work, repeats=7):
    work()
    return statistics.median(seconds(work) for _ in range(repeats))


def speed_up(work, repeats=9):
    """Two workers over one. They alternate, so that a drift in the machine's speed cancels."""
    work(2)
    return statistics.median(seconds(lambda: work(1)) / seconds(lambda: work(2)) for _ in range(repeats))
