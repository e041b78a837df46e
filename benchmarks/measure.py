"""Clocks and memory gauges."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from random import Random
from time import perf_counter
from timeit import timeit

import numpy as np

Call = Callable[[], object]

# Calls made before a kernel is timed, since it is specialized while it is being called.
WARM_UP_CALLS = 4

_SAMPLE_SECONDS = 0.001
_MIN_ROUNDS = 3
_MAX_ROUNDS = 50

# A call shorter than this may fit in the caches, which the other calls of a round have changed.
_CACHED_SECONDS = 0.002


def seconds(call: Call) -> float:
    start = perf_counter()
    call()
    return perf_counter() - start


def best_times[Key](calls: Mapping[Key, Call], budget: float) -> dict[Key, float]:
    """Each call's best time in seconds, over interleaved rounds that share out `budget` seconds."""
    best = {key: seconds(call) for key, call in calls.items()}
    spent = dict(best)
    for rounds in range(1, _MAX_ROUNDS):
        # A call gains from one before it on the same arrays, so the order changes in each round.
        for key, call in Random(rounds).sample(list(calls.items()), len(calls)):
            if rounds >= _MIN_ROUNDS and spent[key] > budget / len(calls):
                continue
            if best[key] < _CACHED_SECONDS:
                spent[key] += seconds(call)
            repeats = int(_SAMPLE_SECONDS / best[key]) + 1
            elapsed = timeit(call, number=repeats)
            spent[key] += elapsed
            best[key] = min(best[key], elapsed / repeats)
    return best


def memcpy(size: int) -> Call:
    """A call that copies `size` bytes between buffers whose pages are already mapped."""
    return partial(np.copyto, np.ones(size, np.uint8), np.ones(size, np.uint8))


def _status_bytes(field: str) -> int:
    (kibibytes,) = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024


def resident_bytes() -> int:
    return _status_bytes("VmRSS")


def peak_resident_bytes() -> int:
    return _status_bytes("VmHWM")
