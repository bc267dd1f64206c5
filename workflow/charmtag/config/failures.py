"""The causes of a run's failed jobs, gathered from their logs for the end of the terminal."""

import sys
from collections.abc import Iterable
from pathlib import Path

from charmtag.errors import FINISHED

_SILENT = "ended without a message: it was killed or cancelled, or the disk is full"


def cause_in(log: str) -> str | None:
    """Return why a step failed, or None if it did not.

    >>> cause_in("warning: few events\\nerror: a.root: truncated\\n")
    'a.root: truncated'
    """
    lines = log.splitlines()
    if lines and lines[-1].startswith(FINISHED):
        return None
    if errors := [line for line in lines if line.startswith("error: ")]:
        return errors[-1].removeprefix("error: ")
    return lines[-1] if "Traceback (most recent call last):" in lines else _SILENT


def report_failures(logs_of_jobs: Iterable[Iterable[str]]) -> None:
    """Each failed job may be a group of steps, of which some finished or never started."""
    print("These jobs failed:", file=sys.stderr)
    for logs in sorted(sorted(map(Path, own)) for own in logs_of_jobs):
        texts = {log: log.read_text("utf-8", "replace") for log in logs if log.is_file()}
        causes = {log: cause for log, text in texts.items() if (cause := cause_in(text))}
        lost = dict.fromkeys(logs[:1], "was cancelled, held or lost by the scheduler")
        for log, cause in (causes or lost).items():
            print(f"  {log}: {cause}", file=sys.stderr)
