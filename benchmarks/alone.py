"""What has no peer: the simulation, and threads."""

import os
import time
from collections.abc import Iterator

import charmtag
from benchmarks.measuring import Row, events, ratio_row, run, within
from benchmarks.workload import KKPIPI0, Bench

_INTEGRAL_EVENTS = 4_000_000


def simulation_rows(bench: Bench) -> Iterator[Row]:
    rate = run("simulation.events_per_second", bench.scale)
    work = "generate, detect and reconstruct inclusive Ds\\*Ds events for all Ds signals"
    yield Row(work, "a job of the rule `simulate`", f"{rate / 1000:.0f}k events a second")


def thread_rows(bench: Bench) -> Iterator[Row]:
    count, runs = bench.size(_INTEGRAL_EVENTS), []
    for threads in "21" * 3:  # in turn, since a machine's speed drifts
        os.environ["CHARMTAG_THREADS"] = threads
        model, start = charmtag.load_model(bench.unseen(KKPIPI0)), time.perf_counter()
        total = charmtag.fractions(model, count)["sum"]
        runs.append((time.perf_counter() - start, total))
    (two, ours), (one, theirs) = min(runs[::2]), min(runs[1::2])
    work = f"fractions from {events(count)} events on two threads, in wall time"
    same = within(ours / theirs - 1, 1e-6, "their sum within {}")
    yield ratio_row(work, "`fractions`", two, "one thread", one, same)
