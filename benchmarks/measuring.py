"""Timing a piece of work, here or in a process of its own. It needs only the standard library."""

import importlib
import os
import pickle
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

ROOT = Path(__file__).parent.parent
Result = TypeVar("Result")
_REPEAT_SECONDS, _MOST_REPEATS = 3.0, 30


class Row(NamedTuple):
    """A line of the table. `ratio` is the peer's cost over ours."""

    work: str
    call: str
    ours: str
    peer: str = ""
    ratio: str = ""
    agreement: str = ""


class Finished(NamedTuple):
    """A command's CPU time with that of its children, its output, and its peak memory."""

    seconds: float
    output: str
    gigabytes: float


def once(work: Callable[[], Result]) -> tuple[float, Result]:
    """Return the CPU time of some work, and its result."""
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def fastest(measure: Callable[[], Any], most: int = 3) -> Any:
    """Repeat a measurement, whose first entry is a time, until that has added up to 3 s."""
    runs = [measure()]
    while len(runs) < most and sum(run[0] for run in runs) < _REPEAT_SECONDS:
        runs.append(measure())
    return min(runs, key=lambda run: run[0])


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    """Return the least CPU time of some runs in this process, and the result."""
    return fastest(lambda: once(work), _MOST_REPEATS)


def seconds(value: float) -> str:
    if value >= 100:
        return f"{value:.0f} s"
    return f"{value:.3g} s" if value >= 0.1 else f"{1000 * value:.3g} ms"


def events(count: int) -> str:
    if count >= 10**6:
        return f"{count / 1e6:g}M"
    return f"{count / 1000:g}k" if count >= 10**4 else str(count)


def within(difference: float, limit: float, what: str) -> str:
    """Refuse to compare the times of two different answers."""
    if not abs(difference) < limit:
        found = what.format(f"{difference:.2g}").lstrip(",; ")
        raise SystemExit(f"the answers differ: {found}, above {limit}")
    return what.format(f"{abs(difference):.1g}")


def ratio_row(work: str, call: str, ours: float, peer: str, theirs: float, agreement: str) -> Row:
    ratio = f"{float(f'{theirs / ours:.2g}'):g}×"
    return Row(work, call, seconds(ours), f"{peer}: {seconds(theirs)}", ratio, agreement)


def _environment(python: Path) -> dict[str, str]:
    """Another Python gets its own programs first, and none of our packages."""
    search = f"{python.parent}{os.pathsep}{os.environ['PATH']}"
    is_ours = python == Path(sys.executable)
    kept = {key: value for key, value in os.environ.items() if is_ours or key != "PYTHONPATH"}
    return kept | {"PATH": search}


def run(function: str, *arguments: Any, python: Path = Path(sys.executable)) -> Any:
    """Call benchmarks.MODULE.NAME in a new process of `python`, which is an absolute path."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "exchange")
        path.write_bytes(pickle.dumps(arguments, protocol=4))
        ended = subprocess.run(
            [python, "-m", "benchmarks.measuring", function, path],
            cwd=ROOT,
            env=_environment(python),
            capture_output=True,
            text=True,
        )
        if ended.returncode:
            raise SystemExit(f"{function} failed:\n{ended.stderr[-3000:]}")
        return pickle.loads(path.read_bytes())


def watched(words: Sequence[str], folder: Path) -> tuple[float, str, float]:
    """Run a command. Its peak memory starts from this process's, so call this through `run`."""
    ended = subprocess.run(words, cwd=folder, check=True, stdout=subprocess.PIPE, text=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime, ended.stdout, usage.ru_maxrss * 1024 / 1e9


def command(python: Path, program: str, *words: object, folder: Path = ROOT) -> Finished:
    """Run a `program` that is installed beside `python`, as from the shell."""
    line = [str(python.with_name(program)), *map(str, words)]
    return Finished(*run("measuring.watched", line, folder, python=python))


if __name__ == "__main__":
    module, _, name = sys.argv[1].rpartition(".")
    exchange = Path(sys.argv[2])
    called = getattr(importlib.import_module(f"benchmarks.{module}"), name)
    exchange.write_bytes(pickle.dumps(called(*pickle.loads(exchange.read_bytes())), protocol=4))
