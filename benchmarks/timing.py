"""Times one row: checks that every rival gives our values, then races them in turns."""

import json
import time
import timeit
import tracemalloc
from collections.abc import Mapping

import numpy as np

from seqtok import Ragged


def best(calls, seconds, prepare=None, clock=time.perf_counter):
    """Best seconds per call, over interleaved rounds. ``prepare`` runs untimed before each call."""
    loops, result = dict.fromkeys(calls, 1), dict.fromkeys(calls, float("inf"))
    rounds, deadline = 0, time.perf_counter() + seconds
    while rounds < 3 or time.perf_counter() < deadline:
        for name, call in calls.items():
            if prepare:
                prepare()
            taken = timeit.timeit(call, timer=clock, number=loops[name])
            result[name] = min(result[name], taken / loops[name])
            loops[name] = 1 if prepare else max(1, int(0.01 / result[name]))
        rounds += 1
    return result


def same(a, b):
    a, b = (list(x.values()) if isinstance(x, Mapping) else x for x in (a, b))
    a, b = ((x.ids, x.offsets) if isinstance(x, Ragged) else x for x in (a, b))
    if hasattr(a, "shape") or hasattr(b, "shape"):
        a, b = np.asarray(a), np.asarray(b)
        if a.shape != b.shape:
            return False
        return np.allclose(a, b, atol=1e-5) if a.dtype.kind == "f" else np.array_equal(a, b)
    if isinstance(a, (list, tuple)) and a and not isinstance(a[0], (int, str)):
        return len(a) == len(b) and all(map(same, a, b))
    return a == b


def row(
    label,
    ours,
    rivals,
    *,
    agree=same,
    floor=None,
    output=None,
    per=1,
    prepare=None,
    seconds=1.5,
    clock=time.perf_counter,
):
    """Prints one result as JSON.

    ``rivals`` are raced, but for "hf", which is slow enough to disturb the others and is timed
    after them. ``agree`` is None where they do other work, as the same call on clean input does.
    ``output`` gives a result's bytes, for the ratio of peak memory to it.
    """
    for name, rival in rivals.items() if agree else ():
        if not agree(ours(), rival()):
            raise SystemExit(f"{label}: {name} and seqtok disagree")
    result = {"label": label}
    if output:
        tracemalloc.start()
        size = output(ours())
        result["memory"] = tracemalloc.get_traced_memory()[1] / size
        tracemalloc.stop()
    raced = {name: call for name, call in rivals.items() if name != "hf"}
    calls = {"seqtok": ours, **raced, **({"floor": floor} if floor else {})}
    times = best(calls, seconds, prepare, clock)
    if "hf" in rivals:
        times |= best({"hf": rivals["hf"]}, min(seconds, 0.2), prepare, clock)
    print(
        json.dumps(result | {"seconds": {name: t / per for name, t in times.items()}}), flush=True
    )
