"""Variations on the real workflow in miniature: what they rerun, and what they find."""

import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

from charmtag.physics.kinematics import wrap
from helpers import MINIATURE, ROOT, read_json, snakemake

RESULTS = "results/ds_kkpipi0"
LINESHAPE = """
def peak(s, sa, sb, wave, mass, width):
    return 1 / (mass**2 - s - 1j * mass * width)
"""
MINE = """
analyses:
  ds_kkpipi0:
    systematics:
      mine:
        variations:
          narrow_ks: {cuts: {ks_mass: {window: [0.493, 0.502]}}}
          worse_tracking: {corrections: {tracking: {ratio: 0.98}}}
          other_reference: {amplitude: {model: {reference: Kst_Kst_S}}}
          turned:
            amplitude: {model: {reference: phi_rho_P, amplitudes: {phi_rho_P: {phase: 1.5}}}}
          own_rho:
            amplitude: {model: {resonances: {rho+: {shape: custom, function: "shapes.py:peak"}}}}
          fewer_mc: {signal_mc: {events: 40000}}
"""


def target(name):
    return f"{RESULTS}/variations/{name}/result.json"


NAMES = re.findall(r"^ {10}(\w+):", MINE, re.M)
TARGETS = [*map(target, NAMES)]


def jobs(done):
    return re.findall(r"^(?:local)?rule (\w+):", done.stdout + done.stderr, re.M)


def varied(done):
    return set(re.findall(r"wildcards: .*variation=(\w+)", done.stdout + done.stderr))


def times(folder):
    files = (path for path in (folder / "results").rglob("*") if path.is_file())
    return {path: path.stat().st_mtime_ns for path in files if "variations" not in path.parts}


@pytest.fixture(scope="module")
def config(toy):
    (toy / "shapes.py").write_text(LINESHAPE)
    (toy / "mine.yaml").write_text(MINE)
    return toy / "mine.yaml"


@pytest.fixture(scope="module")
def results(toy, config):
    before = times(toy)
    done = snakemake(toy, *TARGETS, configs=[config])

    assert sorted(jobs(done)) == ["simulate_varied_signal"] + ["vary"] * 6
    assert times(toy) == before  # no nominal file, and so no toy data, has changed
    return {name: read_json(toy / target(name)) for name in NAMES}


def shift_of_the_total(result):
    branching_fraction = result["results"]["branching_fractions"]["ds_kkpipi0"]
    return branching_fraction["shift"] / branching_fraction["nominal"]


def test_a_model_variation_runs_alone_and_shows_its_shifts(toy):
    before = times(toy)
    done = snakemake(toy, target("K1_1270_mass_up"))
    result = read_json(toy / target("K1_1270_mass_up"))
    phases = result["results"]["phases"]

    assert jobs(done) == ["vary"]
    assert result["stages"] == ["overlaps", "fit_amplitudes"]
    assert times(toy) == before
    assert "Variation K1_1270_mass_up, toy data" in done.stderr
    assert re.search(r"phases.K1270_Krho +\S+ +[+-]", done.stderr)
    # Raising a pole by δm lowers its phase near the peak by 2 δm/Γ, and its coupling makes up.
    assert phases["K1270_Krho"]["shift"] == pytest.approx(2 * 0.007 / 0.087, rel=0.5)
    assert abs(phases["phi_rho_P"]["shift"]) < 0.01


def test_a_cut_variation_reruns_from_the_selection_on(results):
    varied = results["narrow_ks"]
    total = varied["results"]["branching_fractions"]["ds_kkpipi0"]

    assert varied["stages"][0] == "select data"
    assert {"fit_yields single_tags", "fit_amplitudes", "branching"} < set(varied["stages"])
    assert 0 < abs(total["barlow"]) < 3.3
    assert abs(total["shift"]) < 3.3 * total["shift_error"] < 3.3 * total["stat"]
    assert {"double_tags", "single_tags 4178 ks_k", "amplitudes"} < varied["goodness"].keys()


def test_known_effects_give_their_shifts(results):
    turned = results["other_reference"]["results"]
    phases, fractions = turned["phases"], turned["fractions"]
    turn = -phases["Kst_Kst_S"]["nominal"] + phases["Kst_Kst_S"]["value"]

    assert shift_of_the_total(results["worse_tracking"]) == pytest.approx(
        (0.99 / 0.98) ** 3 - 1, abs=1e-6
    )
    assert abs(shift_of_the_total(results["other_reference"])) < 1e-5
    assert results["other_reference"]["goodness"]["amplitudes"]["delta_nll"] == pytest.approx(
        0, abs=0.01
    )
    assert max(abs(fraction["shift"]) for fraction in fractions.values()) < 1e-4
    assert [phase["shift"] for phase in phases.values()] == pytest.approx(
        [wrap(turn)] * 14, abs=1e-3
    )


def test_phase_shifts_wrap(results):
    phases = results["turned"]["results"]["phases"]
    turn = wrap(1.5 - phases["phi_rho_P"]["nominal"])

    assert max(abs(phase["value"] - phase["nominal"]) for phase in phases.values()) > np.pi
    assert [phase["shift"] for phase in phases.values()] == pytest.approx([turn] * 14, abs=1e-3)


def test_other_signal_mc_is_simulated_for_that_variation_alone(toy, results):
    assert results["fewer_mc"]["stages"][:2] == ["candidates signal_mc", "select signal_mc"]
    assert 0 < abs(shift_of_the_total(results["fewer_mc"])) < 0.1
    total = results["fewer_mc"]["results"]["branching_fractions"]["ds_kkpipi0"]
    assert abs(total["shift"]) < 3.3 * total["shift_error"]


def test_an_edit_reruns_only_its_own_variation_and_a_comment_or_a_label_none(toy, results):
    edited = MINE.replace("0.493", "0.494").replace("analyses:", "# a comment\nanalyses:")
    edited = edited.replace(
        "    systematics:", "    yields: {purity: {label: M}}\n    systematics:"
    )
    (toy / "edited.yaml").write_text(edited)
    done = snakemake(toy, *TARGETS, "--dry-run", configs=[toy / "edited.yaml"])

    assert (jobs(done), varied(done)) == (["vary"], {"narrow_ks"})


def listed(folder, config):
    command = [sys.executable, "-m", "charmtag", "variations", "ds_kkpipi0", "--json"]
    command += ["--configfile", MINIATURE, "--configfile", config]
    printed = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
    return {row["variation"]: row for row in json.loads(printed)["variations"]}


def test_editing_a_users_lineshape_makes_its_variation_stale(toy, config, results):
    (toy / "shapes.py").write_text(LINESHAPE.replace("1j", "1.1j"))
    rows = listed(toy, config)
    (toy / "shapes.py").write_text(LINESHAPE)

    assert {name for name, row in rows.items() if row["state"] == "stale"} == {"own_rho"}
    assert [rows[name]["state"] for name in ("narrow_ks", "phi_mass_up")] == [
        "up to date",
        "not run",
    ]
    assert rows["own_rho"]["stages"] == ["overlaps", "fit_amplitudes", "branching"]


def test_editing_our_lineshapes_reruns_their_users_but_a_comment_does_not(toy, tmp_path):
    for name in ("workflow", "config", "resources"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "Snakefile", tmp_path)
    path = tmp_path / "workflow/charmtag/amplitude/lineshapes/barriers.py"

    def after(text):
        path.write_text(text)
        # The copy's place is in every command, so only the tracked settings and code count.
        arguments = [target("rho_breit_wigner"), "--dry-run", "--rerun-triggers", "mtime", "params"]
        return set(jobs(snakemake(toy, *arguments, root=tmp_path)))

    assert after(path.read_text() + "# a comment\n") == set()
    assert {"overlaps", "fit_amplitudes", "vary"} < after(
        path.read_text().replace("* 4**k", "* 3**k")
    )


def test_totals_reach_every_result_and_say_that_they_are_partial(toy):
    summary = read_json(toy / RESULTS / "summary.json")
    systematics, total = summary["systematics"], summary["branching_fractions"]["ds_kkpipi0"]
    by_source = [
        source["errors"].get("branching_fractions.ds_kkpipi0", 0)
        for source in systematics["sources"].values()
    ]
    rho = read_json(toy / target("rho_breit_wigner"))["results"]["phases"]["phi_rho_D"]["shift"]

    assert total["syst"] == pytest.approx(np.linalg.norm(by_source))
    assert systematics["sources"]["rho_lineshape"]["errors"]["phases.phi_rho_D"] == abs(rho)
    assert summary["phases"]["phi_rho_D"]["syst"] >= abs(rho) > 0
    assert (
        summary["branching_fractions"]["phi_rho"]["syst"]
        > 0.029 * summary["branching_fractions"]["phi_rho"]["value"]
    )
    assert systematics["partial"] and "masses_and_widths" in systematics["left_out"]
    assert summary["checks"]["by_charge"]["probability"] > 0.001
    assert re.search(
        r"\*\*partial\*\*.*tracking \(quoted\)", (toy / RESULTS / "tables.md").read_text(), re.S
    )


def test_a_failed_variation_is_named_and_stops_the_total(toy, tmp_path):
    folder = shutil.copytree(toy, tmp_path / "copy")
    change = "{yields: {double_tags: {signal: {keep: sig_matched && event < 0}}}}"
    source = f"{{signal_shape: {{variations: {{hopeless: {change}}}}}}}"
    (tmp_path / "c.yaml").write_text(f"analyses: {{ds_kkpipi0: {{systematics: {source}}}}}")
    done = snakemake(folder, f"{RESULTS}/summary.json", configs=[tmp_path / "c.yaml"], check=False)

    assert done.returncode
    assert re.search(
        r"no systematic total, since 1 of 3 variations failed: hopeless \(.*only 0 MC", done.stderr
    )
    assert not (folder / RESULTS / "summary.json").exists()


def test_an_unknown_variation_gets_the_nearest_name(toy):
    done = snakemake(toy, target("rho_breitwigner"), check=False)

    assert done.returncode
    assert "has no variation 'rho_breitwigner'; did you mean 'rho_breit_wigner'?" in done.stderr
    assert "Traceback" not in done.stderr
