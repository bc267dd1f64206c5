"""The IHEP profile, against an imitation of that cluster's commands."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from helpers import ROOT, TESTS, TINY, all_results, snakemake, snakemake_command

PROFILE = ROOT / "profiles/ihep"
QUICKLY = ("--profile", PROFILE, "--seconds-between-status-checks", "1")


@pytest.fixture
def queue(tmp_path, monkeypatch):
    folder = tmp_path / "queue"
    folder.mkdir()
    for name in ("hep_sub", "hep_q", "hep_rm"):
        code = (TESTS / "cluster/imitated_hep.py").read_text()
        (folder / name).write_text(f"#!{sys.executable}\n{code}")
        (folder / name).chmod(0o755)
    (folder / "fates").touch()
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    return folder


def submissions(queue):
    return [json.loads(line) for line in (queue / "submitted").read_text().splitlines()]


def call(script, *words):
    command = [sys.executable, PROFILE / script, *words]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def submit(queue, fate, command="true"):
    (queue / "fates").write_text(fate)
    properties = {"resources": {"hep_group": "physics", "mem_mb": 900, "hep_walltime": "mid"}}
    Path("job.sh").write_text(f"#!/bin/sh\n# properties = {json.dumps(properties)}\n{command}\n")
    return call("submit.py", "job.sh")


def status(job):
    return call("status.py", job).stdout.strip()


def let_minutes_pass(minutes):
    for pattern in ("*.missed", "*.silent"):
        for marker in Path(".snakemake/ihep").glob(pattern):
            os.utime(marker, (marker.stat().st_mtime - 60 * minutes,) * 2)


@pytest.mark.parametrize(
    ("command", "end", "left"), [("true", "success", []), ("echo why; exit 3", "failed", [".log"])]
)
def test_the_end_of_a_job_that_the_queue_forgot_is_known(queue, command, end, left):
    job = submit(queue, "run", command).stdout.strip()
    while (queue / "0").exists():
        time.sleep(0.05)
    done = call("status.py", job)

    assert (done.stdout.strip(), "why" in done.stderr) == (end, bool(left))
    assert [path.suffix for path in Path(".snakemake/ihep").iterdir()] == left
    assert [submissions(queue)[0][key] for key in ("g", "mem", "wt")] == ["physics", "900", "mid"]


def test_a_refusal_fails_the_submission(queue):
    done = submit(queue, "refuse")

    assert (done.returncode, done.stdout) == (1, "")
    assert "quota exceeded" in done.stderr


@pytest.mark.parametrize(("fate", "is_down"), [("vanish", False), ("wait", True)])
def test_a_lost_job_is_not_awaited_for_ever(queue, fate, is_down):
    job = submit(queue, fate).stdout.strip()
    if is_down:
        (queue / "down").touch()

    assert status(job) == "running"
    let_minutes_pass(60 if is_down else 3)
    assert status(job) == "failed"


def test_an_error_of_hep_q_is_not_taken_for_a_lost_job(queue):
    job = submit(queue, "wait").stdout.strip()
    (queue / "confused").touch()
    status(job)
    let_minutes_pass(10)

    assert status(job) == "running"
    assert (queue / "0").exists()
    for name in ("confused", "0"):
        (queue / name).unlink()
    assert status(job) == "running"  # its exit status may still be on its way


def test_a_waiting_job_can_be_cancelled(queue):
    job = submit(queue, "wait").stdout.strip()

    assert status(job) == "running"
    assert call("cancel.py", job).returncode == 0
    assert not (queue / "0").exists()


def test_a_held_job_is_retried_with_more_memory_and_gives_the_local_numbers(queue, undisturbed):
    expected, target = all_results(undisturbed), "results/dp_kskspi/yields/double_tags.json"
    (undisturbed / target).unlink()
    (queue / "fates").write_text("hold")
    done = snakemake(undisturbed, target, *QUICKLY, base=TINY, cores=1)
    first, second = (int(submission["mem"]) for submission in submissions(queue))

    assert "Job 0 was held" in done.stdout + done.stderr
    assert not (queue / "0").exists()
    assert second == 2 * first
    assert all_results(undisturbed) == expected


def test_a_job_that_outlives_snakemake_leaves_no_stale_result(queue, tmp_path):
    target = "results/dp_kskspi/amplitude/overlaps/1.npz"
    command = snakemake_command(tmp_path, target, *QUICKLY)
    with subprocess.Popen(command) as process:
        while process.poll() is None and not (queue / "0").exists():
            time.sleep(0.001)
        process.kill()  # before it even hears of the submission
    while (queue / "0").exists():
        time.sleep(0.05)
    assert (tmp_path / target).exists()
    snakemake(tmp_path, "--unlock", base=TINY)
    done = snakemake(tmp_path, target, "--dry-run", "--config", "seed=2", base=TINY)

    assert "rule overlap_batch:" in done.stdout


def test_retries_end(queue, tmp_path):
    (queue / "fates").write_text("hold " * 5)
    target = "results/dp_kskspi/amplitude/overlaps/1.npz"
    done = snakemake(tmp_path, target, *QUICKLY, base=TINY, cores=1, check=False)

    assert done.returncode
    assert len(submissions(queue)) == 3
    assert "overlaps_1.log: ended without a message" in done.stderr
