"""How fast one core generates, detects and reconstructs inclusive Ds*Ds events."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic_core import to_jsonable_python

from charmtag.config.project import load_project
from charmtag.core.memory import keep_freed_memory
from charmtag.formats.candidates import INCLUSIVE_MC
from charmtag.pipeline.slices import Slices
from charmtag.simulation import plan
from charmtag.steps import decay_table, simulate
from charmtag.steps.job import Job

_ROOT = Path(__file__).resolve().parents[1]
_DATASET, _PROCESS, _ENERGY, _SIGNAL = "ds", "ds_star_ds", 4.178, "ds_kkpipi0"


def _job(settings: dict[str, Any], inputs: dict[str, list[Path]], **outputs: list[Path]) -> Job:
    return Job(to_jsonable_python(settings), inputs, outputs)


def _seconds(share: Slices, signals: list[str], events: int, table: Path) -> float:
    """Return the CPU time of one job of inclusive MC."""
    (blocks,) = plan.jobs({(_PROCESS, _ENERGY): events}, events)
    settings = share.simulate(_DATASET, INCLUSIVE_MC, "0") | {"blocks": blocks}
    readers = dict(zip(share.readers(_DATASET), settings["readers"], strict=True))
    settings["readers"] = [readers[signal] for signal in signals]
    with TemporaryDirectory() as folder:
        candidates = [Path(folder, f"{number}.root") for number in range(len(signals))]
        start = time.process_time()
        simulate.run(_job(settings, {"table": [table]}, candidates=candidates))
        return time.process_time() - start


def events_per_second(all_signals: bool) -> float:
    """Reconstruct for ds_kkpipi0 alone, or for every signal of the dataset.

    The time includes a job's set-up and its files, but neither imports nor compilation.
    """
    keep_freed_memory()
    share = Slices(load_project(_ROOT, [_ROOT / "config/paper.yaml"]))
    signals = share.readers(_DATASET) if all_signals else [_SIGNAL]
    with TemporaryDirectory() as folder:
        table = Path(folder, "decay_table.json")
        decay_table.run(_job(share.decay_table(_DATASET), {}, table=[table]))
        _seconds(share, signals, plan.BLOCK_EVENTS, table)
        events = share.datasets[_DATASET].events_per_job
        return events / min(_seconds(share, signals, events, table) for _ in range(3))
