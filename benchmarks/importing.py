"""Importing one tree that is stored in one basket, and in many."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import uproot

from benchmarks.measuring import Row, seconds, timed
from charmtag.core.arrays import chunks, take
from charmtag.importing.settings import McNtuples
from charmtag.pipeline.job import USERS_FILES, Job
from charmtag.steps import import_ntuples

_ROWS, _SMALL_BASKET = 4_000_000, 50_000


def _import_time(folder: Path, basket: int) -> float:
    rng, path = np.random.default_rng(1), folder / f"{basket}.root"
    table = {"evt": np.arange(_ROWS), "mBC": rng.normal(1.87, 0.002, _ROWS)}
    with uproot.recreate(path) as file:
        tree = file.mktree("tags", {name: column.dtype for name, column in table.items()})
        for rows in chunks(_ROWS, basket):
            tree.extend(take(table, rows))
    columns = {"run": 1, "event": "evt", "energy": 3.773, "mode": 0, "tag_mbc": "mBC"}
    layout = {"files": "*", "single_tags": {"charge": 1, "columns": columns}}
    settings = import_ntuples.StepSettings(
        "data", McNtuples.model_validate(layout), 0, "sig", [0.4937, 0.1396], 1.865, {}, {}
    )
    job = Job(
        "import_ntuples",
        settings,
        {USERS_FILES: [path]},
        {"candidates": [folder / "candidates.root"]},
    )
    return timed(partial(import_ntuples.run, job), repeats=3)[0]


def basket_rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        one, many = (_import_time(Path(folder), basket) for basket in (_ROWS, _SMALL_BASKET))
    result = f"{one / many:.2f} times as long"
    yield Row(
        "import 4M rows in one basket",
        seconds(one),
        f"80 baskets {seconds(many)}",
        result,
        "",
        None,
    )
