"""What has no peer: the simulation, threads, and the time to a first answer."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import yaml

from benchmarks import workload
from benchmarks.measuring import ROOT, Row, run, seconds
from charmtag.amplitude.samples.gaussians import kernel_sum
from charmtag.amplitude.sampling.overlaps import phase_space_overlaps, sample_overlaps
from charmtag.core.threads import THREADS


def _wall_time(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def simulation_rows() -> Iterator[Row]:
    for all_signals, what in ((False, "ds_kkpipi0"), (True, "all seven Ds signals")):
        rate = run("simulation.events_per_second", all_signals)
        target = ("", None) if all_signals else ("100k a second", rate >= 1e5)
        work = f"generate, detect and reconstruct inclusive Ds*Ds events for {what}"
        yield Row(
            work, f"{1e6 / rate:.1f} µs an event", "", f"{rate / 1000:.0f}k a second", *target
        )


def thread_rows(count: int) -> Iterator[Row]:
    events, weights = next(workload.mc_batches(count))
    points, widths = events[: count // 4, :, 0], np.full(3000, 0.05)
    works: dict[str, Callable[[], object]] = {
        "overlaps of MC": lambda: sample_overlaps(workload.AMPLITUDES.basis, events, weights),
        "integral over phase space": lambda: phase_space_overlaps(workload.MODEL, count),
        "kernel density": lambda: kernel_sum(points, points[:3000], widths, widths),
    }
    for name, work in works.items():
        times = []
        for threads in "21" * 10:  # in turn, since a machine's speed drifts
            os.environ[THREADS] = threads
            times.append(_wall_time(work, 1))
        two, one = min(times[::2]), min(times[1::2])
        result = f"{one / two:.2f}×", "1.7×", one / two >= 1.7
        yield Row(f"two threads: {name}", seconds(two), f"one thread {seconds(one)}", *result)


def start_up_rows() -> Iterator[Row]:
    def command(*words: str | Path) -> None:
        subprocess.run([sys.executable, "-m", "charmtag", *words], check=True, capture_output=True)

    reference = ROOT / "tests/reference/ds_kkpipi0.yaml"
    model = yaml.safe_load(reference.read_text())

    def changed(folder: str) -> None:
        model["amplitudes"].popitem()
        model["resonances"]["phi"]["width"] *= 1.01
        Path(folder, "model.yaml").write_text(yaml.safe_dump(model | {"groups": {}}))
        command("intensity", Path(folder, "model.yaml"), reference.with_suffix(".dat"))

    with tempfile.TemporaryDirectory() as folder:
        first = _wall_time(lambda: changed(folder), 3)
    work = "`charmtag intensity` with a changed model, from the shell"
    yield Row(work, seconds(first), "", "", "under 3 s", first < 3)
    answer = _wall_time(lambda: command("--help"), 3)
    yield Row("`charmtag --help`", seconds(answer), "", "", "under 0.5 s", answer < 0.5)
