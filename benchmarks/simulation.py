"""How fast one core generates, detects and reconstructs inclusive Ds*Ds events."""

import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from charmtag.core.memory import keep_freed_memory
from charmtag.formats.candidates import INCLUSIVE_MC
from charmtag.pipeline.job import Job
from charmtag.pipeline.loading import load_project
from charmtag.pipeline.signals import Pipeline, Signal
from charmtag.simulation import plan
from charmtag.steps import decay_table, simulate

_ROOT = Path(__file__).resolve().parents[1]
_DATASET, _PROCESS, _ENERGY = "ds", "ds_star_ds", 4.178


def _seconds(signals: list[Signal], events: int, table: Path) -> float:
    """Return the CPU time of one job of inclusive MC."""
    (blocks,) = plan.jobs({(_PROCESS, _ENERGY): events}, events)
    settings = simulate.Simulate.settings_for(signals, _DATASET, INCLUSIVE_MC, 0)
    with TemporaryDirectory() as folder:
        candidates = [Path(folder, f"{number}.root") for number in range(len(signals))]
        files = {"table": [table]}, {"candidates": candidates}
        start = time.process_time()
        simulate.run(Job("simulate", replace(settings, blocks=blocks), *files))
        return time.process_time() - start


def events_per_second(scale: float) -> float:
    """Reconstruct for every signal of the dataset, in a job of `scale` times the usual size.

    The time includes a job's set-up and its files, but neither imports nor compilation.
    """
    keep_freed_memory()
    pipeline = Pipeline(load_project(_ROOT, [_ROOT / "config/paper.yaml"]))
    signals = pipeline.readers(_DATASET)
    with TemporaryDirectory() as folder:
        table = Path(folder, "decay_table.json")
        settings = decay_table.ReadDecayTable(pipeline, _DATASET).settings()
        decay_table.run(Job("decay_table", settings, {}, {"table": [table]}))
        _seconds(signals, plan.BLOCK_EVENTS, table)
        events = max(round(scale * signals[0].dataset.events_per_job), plan.BLOCK_EVENTS)
        return events / _seconds(signals, events, table)
