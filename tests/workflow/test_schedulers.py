"""A tiny run of the workflow on real one-node schedulers, which need root.

SCHEDULERS names those to test, as in `SCHEDULERS=slurm,htcondor make test`. The scripts in
tests/cluster say what each needs.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from helpers import ROOT, TESTS, all_results, snakemake_command

PATIENCE = 1500  # seconds


@contextmanager
def running(name):
    """Yield a working folder, and the words that run a command as a user of the scheduler."""
    if name not in os.environ.get("SCHEDULERS", "").split(","):
        pytest.skip(f"SCHEDULERS does not name {name}")
    # munge refuses a socket below pytest's private folders.
    with tempfile.TemporaryDirectory() as state:
        Path(state).chmod(0o755)
        (folder := Path(state, "work")).mkdir()
        reads = ":".join(map(str, [ROOT, sys.prefix, sys.base_prefix]))
        script = ["env", f"CLUSTER_STATE={state}", f"CLUSTER_READS={reads}"]
        script.append(TESTS / f"cluster/{name}.sh")
        try:
            subprocess.run([*script, "start"], check=True)
            yield folder, [*script, "run"]
        finally:
            subprocess.run([*script, "stop"], check=False)


def run_and_disturb(command, folder, disturb):
    """Return what Snakemake printed. `disturb` is called once, while a job simulates events."""
    with (folder / "terminal").open("w") as terminal:
        process = subprocess.Popen(command, stdout=terminal, stderr=terminal)
    try:
        end = time.monotonic() + PATIENCE
        while not list(folder.glob("results/**/candidates/*/.*.partial")):
            assert process.poll() is None and time.monotonic() < end
            time.sleep(0.1)
        disturb()
        assert process.wait(PATIENCE) == 0
    finally:
        process.kill()
        printed = (folder / "terminal").read_text()
        print(printed[-8000:])
    return printed


def test_slurm_gives_the_local_numbers_though_jobs_are_cancelled(request):
    with running("slurm") as (folder, as_user):
        options = ["--profile", ROOT / "profiles/slurm", "--slurm-status-command", "squeue"]
        options += ["--slurm-init-seconds-before-status-checks", "1"]
        options += ["--seconds-between-status-checks", "1"]
        printed = run_and_disturb(
            [*as_user, *snakemake_command(folder, *options)],
            folder,
            lambda: subprocess.run([*as_user, "scancel", "--state=RUNNING"], check=True),
        )
        listed = subprocess.check_output([*as_user, "squeue", "-h", "-t", "all", "-o", "%T %C"])
        states = listed.decode().splitlines()

        assert all_results(folder) == all_results(request.getfixturevalue("undisturbed"))
        assert set(states) == {"CANCELLED 1", "COMPLETED 1"}
        remote_steps = re.findall(r"^\s*rule \w+:", printed, re.MULTILINE)
        assert len(states) < len(remote_steps)  # without groups, each attempt would be a job


def test_htcondor_gives_the_local_numbers_though_jobs_are_held(request):
    with running("htcondor") as (folder, as_user):
        options = ["--profile", ROOT / "profiles/htcondor", "--seconds-between-status-checks", "1"]
        printed = run_and_disturb(
            [*as_user, *snakemake_command(folder, *options)],
            folder,
            lambda: subprocess.run([*as_user, "condor_hold", "-all"], check=True),
        )

        assert "is held" in printed
        assert all_results(folder) == all_results(request.getfixturevalue("undisturbed"))
