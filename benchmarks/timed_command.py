"""Run a `farfield` command, and write how its time divides among the library's public functions.

    python benchmarks/timed_command.py TIMES.json infrasound tl ...

Each moment goes to the innermost public function of each thread that is in one, in equal shares.
"""

import json
import resource
import sys
import threading
import time
from collections import Counter, defaultdict
from functools import wraps
from importlib import import_module
from importlib.machinery import SourceFileLoader
from inspect import isfunction
from pathlib import Path

PARTS = ("infrasound", "ocean", "footprint", "casts", "locate")
PUBLIC = {
    f"{part}.{name}": f"farfield.{part}.{module}"
    for part in PARTS
    for name, module in import_module(f"farfield.{part}")._EXPORTS.items()
    if name.islower()
}
events = []


def timed(name, function):
    @wraps(function)
    def call(*arguments, **keywords):
        events.append((time.perf_counter(), threading.get_ident(), name))
        try:
            return function(*arguments, **keywords)
        finally:
            events.append((time.perf_counter(), threading.get_ident(), None))

    return call


def timing_exports(execute):
    def execute_and_wrap(loader, module):
        execute(loader, module)
        for name, home in PUBLIC.items():
            if home == module.__name__ and isfunction(function := getattr(module, name.partition(".")[2])):
                setattr(module, function.__name__, timed(name, function))

    return execute_and_wrap


def shares_s():
    stacks, totals, before_s = defaultdict(list), Counter(), 0
    for time_s, thread, name in sorted(events, key=lambda event: event[0]):
        active = [stack[-1] for stack in stacks.values() if stack]
        for each in active:
            totals[each] += (time_s - before_s) / len(active)
        stacks[thread].append(name) if name else stacks[thread].pop()
        before_s = time_s
    return totals


if __name__ == "__main__":
    SourceFileLoader.exec_module = timing_exports(SourceFileLoader.exec_module)
    from farfield.app import cli

    target = Path(sys.argv.pop(1))
    try:
        cli.main()
    finally:
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        target.write_text(json.dumps({"functions_s": shares_s(), "peak_mb": peak_mb}))
