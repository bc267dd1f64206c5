"""A tiny run of the workflow gives the same numbers, whatever happens to it."""

import hashlib
import re
import resource
import shutil
import subprocess
import time
from contextlib import suppress
from importlib.metadata import version

import numpy as np
import psutil
import pytest

from charmtag.amplitude.fitting.stored import read_overlaps
from charmtag.formats.checksums import provenance_of, verify_all
from charmtag.pipeline.loading import load_project, project_from
from helpers import ROOT, TINY, all_results, snakemake, snakemake_command

RESULTS = "results/dp_kskspi"


def kill_with_all_its_jobs(process):
    leader = psutil.Process(process.pid)
    leader.suspend()
    for member in [*leader.children(recursive=True), leader]:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    process.wait()


def killed_after(folder, jobs, delay):
    """Run on one core until `jobs` more have finished, and for `delay` seconds after that."""
    command = snakemake_command(folder, "--cores", "1")
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        finished = (line for line in process.stderr if line.startswith("finished "))
        for _ in range(jobs):
            next(finished)
        time.sleep(delay)
        assert process.poll() is None
        kill_with_all_its_jobs(process)


def test_a_full_disk_and_kills_at_random_moments_change_no_number(undisturbed, tmp_path, rng):
    full = subprocess.run(
        snakemake_command(tmp_path, "--cores", "1"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**19,) * 2),
        capture_output=True,
        text=True,
        check=False,
    )
    causes = full.stderr.partition("These jobs failed:")[2]
    assert full.returncode
    assert f"mc_0.log: {RESULTS}/candidates/signal_mc/0.root: cannot be written" in causes
    assert not list(tmp_path.glob("results/**/signal_mc/*"))

    for _ in range(4):
        killed_after(tmp_path, rng.integers(2, 6), rng.uniform(0, 1))
        assert verify_all(tmp_path / "results")
        snakemake(tmp_path, "--unlock", base=TINY)
    snakemake(tmp_path, base=TINY, cores=1)

    assert all_results(tmp_path) == all_results(undisturbed)
    assert not list(tmp_path.glob("results/**/*.partial"))


def test_a_flipped_bit_stops_its_readers_until_the_file_is_made_again(undisturbed, tmp_path):
    folder = shutil.copytree(undisturbed, tmp_path / "copy")
    damaged, selected = f"{RESULTS}/candidates/data/0.root", f"{RESULTS}/selected/data.npz"
    content = bytearray((folder / damaged).read_bytes())
    content[len(content) // 2] ^= 4
    (folder / damaged).write_bytes(content)
    done = snakemake(folder, selected, base=TINY, check=False)

    assert f"select_data.log: {damaged}: is damaged" in done.stderr
    assert not (folder / selected).exists()
    (folder / damaged).unlink()
    snakemake(folder, selected, base=TINY)
    assert all_results(folder) == all_results(undisturbed)


def test_damage_fails_a_variations_job_and_is_not_stored_as_its_result(undisturbed, tmp_path):
    folder = shutil.copytree(undisturbed, tmp_path / "copy")
    (folder / RESULTS / "amplitude/samples.npz").write_bytes(b"")
    target = f"{RESULTS}/variations/barrier_radius_up/result.json"
    done = snakemake(folder, target, "--allowed-rules", "vary", base=TINY, check=False)

    assert "samples.npz: is damaged" in done.stderr
    assert not (folder / target).exists()


def test_every_result_records_how_it_was_made(undisturbed):
    paths = [*undisturbed.glob("results/**/*.json"), *undisturbed.glob("results/**/*.root")]
    records = {path: provenance_of(path) for path in paths}

    assert len(records) > 20
    for record in records.values():
        for name in ("charmtag", "numpy", "iminuit"):
            assert record["versions"][name] == version(name)
        assert re.match("[0-9a-f]{16}", record["code"])
    fit = records[undisturbed / RESULTS / "amplitude/fit.json"]
    assert (fit["settings"]["seed"], fit["settings"]["starts"]) == (1, 3)
    assert fit["inputs"] == {
        name: hashlib.sha256((undisturbed / name).read_bytes()).hexdigest()
        for name in (f"{RESULTS}/amplitude/{stem}.npz" for stem in ("samples", "overlaps"))
    }


def test_the_summary_holds_its_whole_config(undisturbed):
    config = provenance_of(undisturbed / RESULTS / "summary.json")["config"]
    recorded, given = project_from(config, "the summary", []), load_project(ROOT, [TINY])

    assert (recorded.seed, recorded.variations) == (given.seed, given.variations)
    assert (recorded.datasets, recorded.signals) == (given.datasets, given.signals)


def test_batches_of_phase_space_are_independent_and_joined_by_their_sizes(undisturbed):
    joined, large, small = (
        read_overlaps(undisturbed / RESULTS / f"amplitude/overlaps{name}.npz")
        for name in ("", "/0", "/1")
    )
    scale = np.sqrt(np.outer(joined.diagonal(), joined.diagonal())).real

    assert 1e-5 < np.abs((large - small) / scale).max() < 0.02
    assert joined == pytest.approx((20 * large + small) / 21)


def test_snakemake_has_no_lint(tmp_path):
    done = snakemake(tmp_path, "--lint", "text", base=TINY)

    assert "workflow is in a good condition" in done.stdout + done.stderr
