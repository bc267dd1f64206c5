"""Checksums, provenance and atomic outputs, on single files and single steps."""

import hashlib
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import uproot

from charmtag.core.atomic import atomic_path
from charmtag.core.errors import FitError, StorageError
from charmtag.formats.checksums import provenance_of, stamp, verified_sha256
from charmtag.formats.results import read_json, read_tables, write_json, write_tables, write_text
from charmtag.formats.trees import write_root
from charmtag.pipeline.after_failure import causes
from charmtag.pipeline.execution import execute
from charmtag.pipeline.job import Job

RECORD = {"sources": {"a\n'b'.root": "12"}}
TABLE = {"x": np.arange(50.0)}


def write_tree(path):
    with write_root(path) as writer:
        writer.extend("t", TABLE)


KINDS = {
    ".json": (lambda path: write_json(path, TABLE), read_json),
    ".npz": (lambda path: write_tables(path, {"t": TABLE}), lambda path: read_tables(path)["t"]),
    ".root": (write_tree, lambda path: uproot.open({path: "t"}).arrays(library="np")),
}


@pytest.fixture(params=KINDS)
def stamped(request, tmp_path):
    path = tmp_path / f"file{request.param}"
    KINDS[path.suffix][0](path)
    stamp(path, RECORD)
    return path


def test_a_stamped_file_reads_as_before(stamped):
    ((name, values),) = KINDS[stamped.suffix][1](stamped).items()

    assert (name, list(values)) == ("x", list(range(50)))
    assert verified_sha256(stamped) == hashlib.sha256(stamped.read_bytes()).hexdigest()
    assert provenance_of(stamped) == ({} if stamped.suffix == ".npz" else RECORD)


def test_any_flipped_bit_and_any_cut_is_noticed(stamped, rng):
    whole = stamped.read_bytes()
    places = [0, *rng.integers(len(whole), size=40), *range(len(whole) - 70, len(whole))]
    for number, place in enumerate(places):
        flipped = bytearray(whole)
        flipped[place] ^= 1 << rng.integers(8)
        for kind, content in {"flipped": flipped, "cut": whole[:place]}.items():
            path = stamped.with_stem(f"{kind}{number}")
            path.write_bytes(content)
            with pytest.raises(StorageError, match=f"{path.name}: is damaged.*delete it"):
                verified_sha256(path)


def test_verify_names_every_damaged_file(charmtag, tmp_path):
    paths = [tmp_path / f"results/{name}.json" for name in "abc"]
    for path in paths:
        write_json(path, TABLE)
        stamp(path, {})

    assert charmtag("verify", "--json")[0]["intact_files"] == 3
    for path in paths[1:]:
        path.write_text(path.read_text().replace("49.0", "48.0"))
    message = charmtag("verify", status=2)[1]
    assert [f"{path.name}: is damaged" in message for path in paths] == [False, True, True]
    assert "holds no results" in charmtag("verify", "nowhere", status=2)[1]


@pytest.fixture
def run_step(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def call(run, settings=None, **inputs):
        monkeypatch.setitem(
            sys.modules, "charmtag.steps.trial", SimpleNamespace(run=run, StepSettings=dict)
        )
        outputs = {"result": [Path("out/result.json")], "plots": [Path("out/plots")]}
        execute(Job("trial", settings or {}, inputs, outputs))
        return provenance_of(Path("out/result.json"))

    return call


def write_both(job):
    write_json(job.output("result"), TABLE)
    write_text(job.output("plots") / "a.txt", "a")


def test_a_step_that_fails_late_leaves_no_output(run_step):
    def fail(job):
        write_both(job)
        raise FitError("late")

    with pytest.raises(FitError):
        run_step(fail)
    assert not list(Path("out").iterdir())


def test_a_step_replaces_old_outputs_and_clears_what_a_killed_one_left(run_step):
    write_text(Path("out/plots/old.txt"), "old")
    killed = atomic_path(Path("out/result.json"))
    killed.__enter__().write_text("half")
    run_step(write_both)

    assert sorted(map(str, Path("out").rglob("*"))) == [
        "out/plots",
        "out/plots/a.txt",
        "out/result.json",
    ]


def test_a_users_files_are_recorded_and_a_blinding_phrase_is_not(run_step):
    for name in ("mine.root", "weights.txt", "shape.py"):
        Path(name).write_text(name)
    settings = {
        "side_files": {"weights.txt": 1},
        "model": {"resonances": {"R": {"function": "shape.py:own"}}},
        "jobs": [{"blinding": ["open sesame", "x", False]}],
        "config": {"analyses": {"x": {"blind": "open sesame"}}},
    }
    record = run_step(write_both, settings, users_files=[Path("mine.root")])
    first = Path("out/result.json").rename("first.json")
    expected = {
        name: hashlib.sha256(name.encode()).hexdigest()
        for name in ("mine.root", "weights.txt", "shape.py")
    }

    assert record["sources"] == run_step(write_both, earlier=[first])["sources"] == expected
    assert "sesame" not in json.dumps(record)


FINISHED = "warning: few\nfinished select in 1.0 s with 90 MB\n"


@pytest.mark.parametrize(
    ("logs", "failed", "cause"),
    [
        ([FINISHED, "", "error: a.json: 1 of 1 fits failed\n"], "2", "a.json: 1 of 1 fits failed"),
        (["Traceback (most recent call last):\n  File x\nMemoryError\n"], "0", "MemoryError"),
        ([FINISHED, "warning: few\n", ""], "1", "ended without a message"),
    ],
)
def test_the_logs_of_a_group_give_the_cause_of_its_failure(
    tmp_path, monkeypatch, logs, failed, cause
):
    monkeypatch.chdir(tmp_path)
    for number, text in enumerate(logs):
        Path(str(number)).write_text(text)
    ((log, found),) = causes(["0", "1", "2"]).items()

    assert (log, found[: len(cause)]) == (failed, cause)
