"""The tutorial, run as it is printed, and charmtag check on its files."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import ODD_NAME, ROOT, read_json

PAGE = (ROOT / "docs/tutorial.md").read_text()
NTUPLES, ANALYSIS = "config/ntuples/dp_kkpi.yaml", "config/analyses/dp_kkpi.yaml"
ODD_NTUPLE = """ntuples/toy_data_1 'a' "b" $HOME $(c) < d; {.root"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A YAML block is the file that its first line names. The folder and a file get odd names."""
    script = [
        text if language == "sh" else f"cat > {text.split()[1]} <<'END'\n{text}END\n"
        for language, text in re.findall(r"```(\w+)\n(.*?)```", PAGE, re.S)
    ]
    script.insert(1, f"mv ntuples/toy_data_1.root {shlex.quote(ODD_NTUPLE)}\n")
    start = tmp_path_factory.mktemp("tutorial") / ODD_NAME
    start.mkdir()
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-e", "-c", "".join(script)],
        cwd=start,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        check=False,
    )
    assert not done.returncode, done.stderr[-5000:]
    return start / "kkpi"


@pytest.fixture
def changed(folder, tmp_path):
    """Copies the analysis to where the command runs, with one text replaced."""

    def replace(name, old, new):
        shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
        text = (tmp_path / name).read_text()
        assert old in text
        (tmp_path / name).write_text(text.replace(old, new))

    return replace


def test_the_branching_fraction_is_the_generated_one(folder):
    summary = read_json(folder / "results/dp_kkpi/summary.json")
    found = summary["branching_fractions"]["dp_kkpi"]
    generated = float(re.search(r"\) = (.*)\.\n", (folder / "ntuples/README.txt").read_text())[1])
    error = sum(found[key] ** 2 for key in ("stat", "tag_stat", "mc_stat")) ** 0.5

    assert summary["data"] == "user"
    assert abs(found["value"] - generated) < 3 * error < 0.2 * generated
    assert found["syst"] > 0.013 * found["value"]  # two kaons and a pion
    assert "published" not in (folder / "results/dp_kkpi/tables.md").read_text().lower()


def test_check_reports_on_every_sample(folder, charmtag):
    report, printed = charmtag("check", "--directory", folder, "--json")
    analysis = report["analyses"]["dp_kkpi"]

    assert (analysis["data"], analysis["variations"], printed) == ("user", 1, "")
    for sample in ("data", "inclusive_mc", "signal_mc"):
        assert any(f"ntuples.{sample}.double_tags" in line for line in analysis["inputs"])


def test_check_shows_no_counts_of_blind_data(changed, charmtag):
    changed(ANALYSIS, "tags: [k_pi_pi]", "tags: [k_pi_pi]\nblind: true")
    lines = [line for line in charmtag("check")[0].splitlines() if "ntuples.data" in line]

    assert lines == ["  analyses.dp_kkpi.ntuples.data: checked; its counts are blind"]


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        (ANALYSIS, "bins: 100", "bin: 100", r"dp_kkpi.yaml:24: \S+bin: .*did you mean 'bins'"),
        (NTUPLES, "tree: DTag", "tree: DTag\n    unit: MeV", "data.double_tags.*unit"),
        (NTUPLES, "sigMBC", "sigMbc", "did you mean 'sigMBC'"),
        (
            ANALYSIS,
            "{mc_smearing: {sig_delta_e: {width: 0.004}}}",
            "{ntuples: {signal_mc: {double_tags: {unit: MeV}}}}",
            "smeared.*signal_mc.double_tags.*unit",
        ),
    ],
)
def test_check_names_a_mistake(changed, charmtag, name, old, new, message):
    changed(name, old, new)
    out, printed = charmtag("check", status=2)

    assert re.search(message, printed)
    assert (out, len(printed.splitlines())) == ("", 1)


def test_check_finds_a_bad_variation_that_is_not_in_use(changed, charmtag, tmp_path):
    changed(ANALYSIS, "width: 0.004", "width: -1")
    (tmp_path / "quick.yaml").write_text("variations: quick")
    printed = charmtag("check", "--configfile", "quick.yaml", status=2)[1]

    assert re.search(r"dp_kkpi.yaml:\d+: \S+delta_e.*in smeared.*width", printed)


@pytest.mark.parametrize("part", ["{run}", "<logs>"])
def test_an_ntuple_name_that_snakemake_would_change_is_refused(changed, charmtag, tmp_path, part):
    changed(NTUPLES, "toy_data_*", "toy_data_0*")
    (tmp_path / "ntuples/toy_data_0.root").rename(tmp_path / f"ntuples/toy_data_0{part}.root")

    assert f"data.files: the workflow cannot take the '{part}'" in charmtag("check", status=2)[1]


def test_an_amplitude_fit_asks_for_the_generated_momenta(changed, charmtag, tmp_path):
    model = {
        "decay": "D+ -> K- K+ pi+",
        "reference": "phi",
        "amplitudes": {"phi": {"chain": "D+{phi{K-,K+},pi+}", "magnitude": 1, "phase": 0}},
    }
    fit = {"model": model, "momenta": "sig", "sample": {"selection": "double_tags", "purity": 1}}
    fit["goodness"] = {"masses": [[1, 2]]}
    changed(ANALYSIS, "\nbranching:", f"\namplitude: {json.dumps(fit)}\nbranching:")

    _, printed = charmtag("check", status=2)

    assert "map those under vectors, as true1, true2, true3" in printed
