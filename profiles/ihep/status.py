#!/usr/bin/env python3
"""Print running, success or failed for the job CLUSTER-NAME of submit.py."""

from __future__ import annotations

import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

FOLDER = Path(".snakemake/ihep")
HELD, ACTIVE, ENDED, GONE = "H", {"I", "R", "S", "<", ">"}, {"C", "X"}, "gone"
# Seconds until a job has failed: an exit status takes time to cross the shared file system,
# and a scheduler that does not answer may come back.
PATIENCE_IF_GONE, PATIENCE_IF_SILENT = 120, 1800


def answer_of(*command: str) -> str | None:
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.check_output(command, text=True, timeout=60)
    return None


def queue_state(cluster: str) -> str | None:
    """Return the letter in the job's row, or GONE, or None if hep_q gives no proper answer.

    hep_q exits with 0 after an error too. Only its total of 0 jobs says that the job is gone.
    """
    table = answer_of("hep_q", "-i", cluster) or ""
    for words in map(str.split, table.splitlines()):
        if words and words[0].partition(".")[0] == cluster:
            state = next((word for word in words if word in (HELD, *ACTIVE, *ENDED)), None)
            if state is not None:
                return GONE if state in ENDED else state
    return GONE if re.search(r"(?<!\d)0 jobs;", table) else None


def seconds_since_first(marker: Path) -> float:
    if not marker.exists():
        marker.touch()
    return time.time() - marker.stat().st_mtime


def remove(job: Path, *suffixes: str) -> None:
    for suffix in suffixes:
        job.with_suffix(suffix).unlink(missing_ok=True)


def failure(cluster: str, job: Path, reason: str) -> str:
    log = job.with_suffix(".log")
    print(f"Job {cluster} {reason}.", file=sys.stderr)
    if log.exists():
        last = log.read_text("utf-8", "replace").splitlines()[-30:]
        print(f"The end of {log}:", *last, sep="\n", file=sys.stderr)
    remove(job, ".sh", ".exit", ".missed", ".silent")
    return "failed"


def status(cluster: str, job: Path) -> str:
    if job.with_suffix(".exit").exists():
        code = job.with_suffix(".exit").read_text().strip()
        if code != "0":
            return failure(cluster, job, f"ended with status {code}")
        remove(job, ".sh", ".exit", ".missed", ".silent", ".log")
        return "success"
    state = queue_state(cluster)
    if state in ACTIVE:
        remove(job, ".missed", ".silent")
        return "running"
    # Each has its own clock, or the first proper answer after a long silence would end the job.
    marker, patience = (".missed", PATIENCE_IF_GONE) if state else (".silent", PATIENCE_IF_SILENT)
    if state != HELD and seconds_since_first(job.with_suffix(marker)) < patience:
        return "running"
    answer_of("hep_rm", cluster)  # so that it cannot run beside its retry
    reasons = {HELD: "was held", GONE: "left the queue without an exit status"}
    return failure(cluster, job, reasons.get(state, "is lost, since hep_q does not answer"))


if __name__ == "__main__":
    cluster, _, name = sys.argv[1].partition("-")
    FOLDER.mkdir(parents=True, exist_ok=True)
    print(status(cluster, FOLDER / name))
