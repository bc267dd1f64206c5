"""The causes of a run's failed jobs, gathered from their logs for the end of the terminal."""

from collections.abc import Iterable
from pathlib import Path

from charmtag.core.errors import FINISHED

_SILENT = "ended without a message: it was killed, cancelled or held, or the disk is full"


def _cause(lines: list[str]) -> str | None:
    if errors := [line for line in lines if line.startswith("error: ")]:
        return errors[-1].removeprefix("error: ")
    return lines[-1] if "Traceback (most recent call last):" in lines else None


def causes(logs: Iterable[str]) -> dict[str, str]:
    """Return why a job failed. It may be a group of steps, of which some finished or never ran."""
    lines = {
        log: Path(log).read_text("utf-8", "replace").splitlines() if Path(log).is_file() else []
        for log in sorted(logs)
    }
    unfinished = [
        log for log, text in lines.items() if not (text and text[-1].startswith(FINISHED))
    ]
    stated = {log: cause for log in unfinished if (cause := _cause(lines[log]))}
    return stated or dict.fromkeys((unfinished or [*lines])[:1], _SILENT)
