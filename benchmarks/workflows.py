"""Whole runs of Snakemake. They are long, so they run only when they are named."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.answers import Answer, largest_pull
from benchmarks.dry_run import seconds_of_second_dry_run
from benchmarks.measuring import ROOT, Row, command, events, ratio_row, within
from benchmarks.workload import OURS, RELEASE, Bench

_NTUPLES = 10_000


def _compiled_files() -> set[Path]:
    return set(Path(os.environ.get("NUMBA_CACHE_DIR", Path.home() / ".cache/charmtag")).rglob("*"))


def _branching_fractions(results: Path) -> Answer:
    """Return each over its generated value, since the releases' examples differ in a sub-decay."""
    return {
        f"{path.parent.name}.{name}": (quoted["value"] / truth, quoted["stat"] / truth)
        for path in results.glob("*/summary.json")
        for name, quoted in json.loads(path.read_text())["branching_fractions"].items()
        if quoted.get("stat") and (truth := quoted.get("generated"))
    }


def _default_run(python: Path, checkout: Path, cores: int) -> tuple[float, Answer]:
    """Run the examples in a copy of the checkout. A run that had to compile is repeated."""
    while True:
        with tempfile.TemporaryDirectory() as name:
            folder, compiled = Path(name), _compiled_files()
            for part in ("workflow", "config", "resources", "profiles"):
                shutil.copytree(checkout / part, folder / part)
            shutil.copy2(checkout / "Snakefile", folder)
            time = command(python, "snakemake", "--cores", cores, folder=folder).seconds
            if _compiled_files() <= compiled:
                return time, _branching_fractions(folder / "results")


def default_run_rows(bench: Bench) -> Iterator[Row]:
    time, ours = _default_run(OURS, ROOT, 8)
    their_time, theirs = _default_run(bench.both_releases[1], bench.release, 8)
    pull = largest_pull({name: ours[name] for name in theirs}, theirs) / 2**0.5
    same = within(pull, 4, "branching fractions within {}σ")
    call = "`snakemake --cores 8`"
    yield ratio_row("the default run", call, time, RELEASE, their_time, same)
    their_time, theirs = _default_run(OURS, ROOT, 2)
    same = within(largest_pull(ours, theirs), 1e-6, "branching fractions within {}σ")
    yield ratio_row("the default run", call, time, "`--cores 2`", their_time, same)


def dry_run_rows(bench: Bench) -> Iterator[Row]:
    count = bench.size(_NTUPLES, least=10)
    ours, theirs = (
        seconds_of_second_dry_run(python, checkout, count)
        for python, checkout in zip(bench.both_releases, (ROOT, bench.release), strict=True)
    )
    work = f"a second dry run with {events(count)} ntuples"
    yield ratio_row(work, "`snakemake -n`", ours, RELEASE, theirs, "")
