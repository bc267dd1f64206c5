"""What all commands share: help, version, progress; and charmtag check on toy analyses."""

import json
import subprocess
import sys
from importlib.metadata import version

import pytest
from typer.main import get_command

from charmtag.cli.main import app
from helpers import ROOT


@pytest.mark.parametrize("name", get_command(app).commands)
def test_help_has_an_example(charmtag, name):
    example = " ".join(charmtag(name, "--help")[0].partition("Example:")[2].split())

    assert f"charmtag {name}" in example


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "charmtag", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split()[-1].partition(".")[0] for line in done.stderr.splitlines()}

    assert "typer" in imported
    assert not imported & {"numpy", "pydantic", "numba", "uproot", "snakemake", "matplotlib"}


def test_the_version_and_the_places(charmtag):
    assert charmtag("--version")[0] == f"charmtag {version('charmtag')}\n"
    assert charmtag("where", "snakefile")[0] == f"{ROOT / 'Snakefile'}\n"
    assert charmtag("where", "manual")[0] == f"{ROOT / 'docs'}\n"


def test_progress_shows_on_a_terminal_only_and_leaves_the_json_clean(charmtag, monkeypatch):
    generate = ["generate", "peaks.yaml", "--events", 300, "--output", "a.npy"]
    assert charmtag(*generate)[1] == ""
    charmtag(*generate[:3], 3000, "--flat", "--output", "flat.npy")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("TTY_COMPATIBLE", "1")

    for words, label in (
        (generate, "Generating"),
        (["fractions", "peaks.yaml", "--events", 1000], "Integrating"),
        (["fit", "peaks.yaml", "--data", "a.npy", "--norm", "flat.npy"], "Searching"),
        (["toys", "peaks.yaml", "--events", 300, "--toys", 2], "Fitting toys"),
    ):
        result, shown = charmtag(*words, "--json")
        assert result["format"] == 1
        assert label in shown


def test_check_outside_an_analysis_says_where_to_go(charmtag):
    assert "has no config/config.yaml" in charmtag("check", status=2)[1]
    assert "nowhere is no folder" in charmtag("check", "--directory", "nowhere", status=2)[1]


def test_check_evaluates_the_model_and_reads_a_decay_table(charmtag, project, tmp_path):
    def refusal(analysis, datasets):
        analyses = dict.fromkeys(project.analyses) | {"dp_kskspi": analysis}
        (tmp_path / "mine.yaml").write_text(json.dumps({"analyses": analyses, **datasets}))
        return charmtag("check", "--configfile", "mine.yaml", status=2)[1]

    (tmp_path / "shapes.py").write_text(
        "def broken(s, sa, sb, wave, **rest):\n    return s[[0, 1]]\n"
    )
    shape = {"shape": "custom", "function": "shapes.py:broken"}
    broken = {"amplitude": {"model": {"resonances": {"K*+": shape}}}}
    (tmp_path / "own.dec").write_text("Decay D+\nno table")

    assert "mine.yaml:1: analyses.dp_kskspi.amplitude.model: " in refusal(broken, {})
    assert "own.dec:1: this Decay has no Enddecay" in refusal(
        {}, {"datasets": {"psi3770": {"decay_table": "own.dec"}}}
    )
