"""The exports of the miniature run, and of made-up results with awkward names."""

import csv
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
import yaml
from hepdata_validator.full_submission_validator import FullSubmissionValidator

from charmtag.amplitude.lineshapes.base import Lineshape
from charmtag.api import amplitudes
from charmtag.config.labels import labels_of
from charmtag.exports.csv_files import write_csv_files
from charmtag.exports.hepdata import write_submissions
from charmtag.exports.latex import write_latex
from charmtag.exports.latex_macros import macros
from charmtag.exports.latex_text import equation
from charmtag.exports.model_formulas import LINESHAPES, amplitude_method
from charmtag.exports.models import write_checked_model
from charmtag.exports.note import note_skeleton
from charmtag.exports.results import Folder
from charmtag.exports.yield_formulas import rate_method
from charmtag.formats.results import read_record
from charmtag.pipeline.loading import load_project
from charmtag.pipeline.signals import Pipeline
from charmtag.report.tables.cells import result_table
from charmtag.report.tables.table_layout import TableSet, arranged
from charmtag.results.collection import Results
from charmtag.results.kinds import FRACTIONS
from charmtag.results.quantity import Quantity
from charmtag.steps.export import Export
from helpers import ROOT, TWO_PEAKS, read_json, snakemake, summary_of

AWKWARD = [
    *("=1+1", " @SUM(A1)", 'a,"b";=c', "4189-4219"),
    *(r"\input{nowhere}", "50% & $5 #1 ~x^2 <|>", "[1]*", "ρ⁺ é 中"),
    *("k1", "k_1", "kOne", "k1_value"),
]
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


def made_up(**fields):
    summary = summary_of(**fields)
    tables = [result_table(FRACTIONS, summary.results[FRACTIONS], "", {})]
    stored = TableSet(data="user", blinded=False, title="mine", notes=[], tables=arranged(tables))
    return Folder("mine", summary, stored, ["D+ -> K- pi+ pi+"], [3.773])


def awkward(names=AWKWARD):
    fractions = {name: Quantity(-n / 7, stat=0.02) for n, name in enumerate(names)}
    return made_up(results=Results({FRACTIONS: fractions}))


def tables_of(path):
    return {table.key: table for table in read_record(path, TableSet).tables}


def exported(target, *folders):
    write_latex(target / "latex", folders)
    (target / "note_skeleton.tex").write_text(note_skeleton(folders))
    write_submissions(target / "hepdata", folders)
    write_csv_files(target / "csv", folders)
    return target


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def compiled(exports, tmp_path):
    """Compile the note, and return the characters that it printed."""
    # TeX's row record of the pages needs no program to read the PDF.
    shown = r"\showboxdepth=99 \showboxbreadth=9999 \tracingoutput=1 \input{note_skeleton}"
    command = [
        "pdflatex",
        "-halt-on-error",
        "-jobname=note",
        f"-output-directory={tmp_path}",
        shown,
    ]
    done = subprocess.run(command, cwd=exports, capture_output=True, stdin=subprocess.DEVNULL)
    log = (tmp_path / "note.log").read_text("latin-1")

    assert done.returncode == 0, log[-2000:]
    assert "Missing character" not in log and r"Overfull \hbox" not in log
    return "".join(re.findall(r"^\.+\\O[TM][1LS]/\S+ (\S)$", log, re.M))


def assert_valid(submission):
    validator = FullSubmissionValidator(autoload_remote_schemas=False)
    is_valid = validator.validate(directory=str(submission))

    assert is_valid, [
        message.message for found in validator.get_messages().values() for message in found
    ]


@needs_latex
def test_the_note_compiles_and_shows_the_results(toy, tmp_path):
    tables = tables_of(toy / "results/dp_kskspi/tables.json")
    value = tables["branching_fractions"].rows[0][1].partition(" ")[0]
    printed = compiled(toy / "results/exports", tmp_path)
    lines = (toy / "results/exports/latex/macros.tex").read_text().splitlines()

    assert "withtoyresults" in printed and value in printed
    for figure in toy.glob("results/*/plots/*/*.pdf"):
        name = str(figure.relative_to(toy / "results").with_suffix("")).replace("/plots/", "/")
        assert f"/figures/{name}.pdf}}" in (toy / "results/exports/note_skeleton.tex").read_text()
    assert all("ResultMark{toy}" in line for line in lines if line.startswith(r"\newcommand"))
    assert any(
        rf"\DpKskspiBranchingFractions}}{{\ensuremath{{({value}\pm" in line for line in lines
    )


def test_tables_hold_the_papers_windows_and_numbers_as_printed(toy):
    tables = tables_of(toy / "results/ds_kkpipi0/tables.json")

    assert tables["energies"].rows[0] == ["4.178", "4178", "220.0", "2.050 to 2.180"]
    assert tables["tag_modes"].rows[0][::2] == ["ks_k", "1.948 to 1.991"]
    assert tables["fractions"].rows[0][-1] == "38.68 ± 1.42 ± 2.17"
    assert ["K1270_Kstpi_S.2", "-1.41421"] in [row[::2] for row in tables["model"].rows]


def test_hepdata_is_valid_and_its_sources_add_up_to_the_total(toy):
    folder = toy / "results/exports/hepdata/dp_kskspi"
    total = read_json(toy / "results/dp_kskspi/summary.json")["branching_fractions"]["dp_kskspi"]
    _, *tables = yaml.safe_load_all((folder / "submission.yaml").read_text())
    data = yaml.safe_load((folder / tables[0]["data_file"]).read_text())
    first = data["dependent_variables"][0]["values"][0]
    errors = {error["label"]: float(error["symerror"]) for error in first["errors"]}
    stat, sources = errors["stat"], [n for key, n in errors.items() if key.startswith("sys,")]

    assert_valid(folder)
    assert all(table["description"].startswith("TOY DATA") for table in tables)
    assert float(first["value"]) == pytest.approx(total["value"], abs=total["stat"] / 7)
    assert stat == pytest.approx(total["stat"], rel=1 / 7)
    assert np.linalg.norm(sources) == pytest.approx(total["syst"], rel=0.05)


def test_csv_has_every_digit(toy):
    summary = read_json(toy / "results/ds_kkpipi0/summary.json")
    rows = rows_of(toy / "results/exports/csv/results.csv")
    phases = {
        row["name"]: float(row["value"])
        for row in rows
        if (row["analysis"], row["quantity"]) == ("ds_kkpipi0", "phases")
    }

    assert phases == {name: phase["value"] for name, phase in summary["phases"].items()}
    assert {row["data"] for row in rows} == {"toy"}


def assert_reproduced(folder, charmtag, model):
    rows = rows_of(folder / "check_values.csv")
    printed, _ = charmtag("intensity", model, folder / "events.dat")
    numbers = np.array([[*row.values()][2:] for row in rows], dtype=float)
    total = (numbers[:, 1::2] + 1j * numbers[:, 2::2]).sum(axis=1)

    assert [float(number) for number in printed.split()] == pytest.approx(numbers[:, 0], rel=1e-9)
    assert abs(total) ** 2 == pytest.approx(numbers[:, 0], rel=1e-12)


def test_the_command_reproduces_the_check_values(toy, charmtag):
    folder = toy / "results/exports/models/ds_kkpipi0"

    assert_reproduced(folder, charmtag, folder / "model.yaml")
    assert_reproduced(folder, charmtag, toy / "results/ds_kkpipi0/fitted_model.yaml")
    for ending in ("cpp", "hh", "dec"):
        assert "Fitted to toy data." in (folder / f"Evt_ds_kkpipi0.{ending}").read_text()


def test_a_users_lineshape_travels_with_its_model(tmp_path, charmtag):
    source = tmp_path / "mine.py"
    source.write_text("def pole(s, sa, sb, wave):\n    return 1 / (1 - s - 0.1j)\n")
    name, first = next(iter(TWO_PEAKS["resonances"].items()))
    shape = {"jp": first["jp"], "shape": "custom", "function": f"{source}:pole"}
    model = amplitudes.load_model(
        TWO_PEAKS | {"resonances": TWO_PEAKS["resonances"] | {name: shape}}
    )
    write_checked_model(tmp_path / "made", model, "user", 1)
    source.unlink()
    moved = (tmp_path / "made").rename(tmp_path / "moved")

    assert_reproduced(moved, charmtag, moved / "model.yaml")


def test_a_rerun_gives_the_same_bytes_and_spares_the_users_note(toy):
    exports = toy / "results/exports"
    (exports / "note.tex").write_text("my own words")
    before = contents(exports)
    (exports / "latex/macros.tex").unlink()
    snakemake(toy, "--force", "export")

    assert contents(exports) == before


@needs_latex
def test_names_stay_text_in_latex(tmp_path):
    printed = compiled(exported(tmp_path, awkward([*AWKWARD, "long" * 50])), tmp_path)

    for text in ("input", "nowhere", "50%&$5#1", "[1]*", "[U+4E2D]"):
        assert text in printed


@needs_latex
def test_the_note_takes_the_users_text_and_prints_every_formula(tmp_path):
    (tmp_path / "note/mine").mkdir(parents=True)
    (tmp_path / "note/mine/summary.tex").write_text("Myownwords: D⁰ → π⁺π⁻, $χ² ≤ 5$", "utf-8")
    formulas = [f"{words}{equation(formula)}{rest}" for words, formula, rest in LINESHAPES.values()]
    analysis = load_project(ROOT, [ROOT / "config/more.yaml"]).signals["lc_pkpi"]
    labels = labels_of(analysis)
    formulas += amplitude_method(analysis.amplitude, labels.decays, labels.resonances)
    formulas += rate_method(analysis.branching, has_tags=False, has_bins=True)
    folder = replace(awkward([r"$x^2^3'_{\bar K}$", r"$\input{x}$"]), methods={"results": formulas})
    printed = compiled(exported(tmp_path / "results/exports", folder), tmp_path)

    assert Lineshape.ALL.keys() - LINESHAPES.keys() == {"formula", "custom"}
    assert "Myownwords" in printed and "theconclusions" not in printed
    assert "themotivation" in printed and "helicityformalism" in printed


def test_a_measurement_and_a_search_of_one_final_state_have_different_titles(project):
    folders = Export(Pipeline(project)).settings().folders

    assert folders["ds_rare_ee/rho_phi"].decays == ["D_s+ -> rho+ phi, phi -> e+ e-"]
    assert folders["ds_rare_ee/pi_pi0_ee"].decays == ["D_s+ -> pi+ pi0 e+ e-"]


def test_names_stay_text_in_csv_and_hepdata(tmp_path):
    rows = rows_of(exported(tmp_path, awkward()) / "csv/results.csv")

    assert [row["name"] for row in rows] == ["'=1+1", "' @SUM(A1)", *AWKWARD[2:]]
    assert float(rows[1]["value"]) == -1 / 7
    assert_valid(tmp_path / "hepdata/mine")
    assert not any(
        re.search(rb"(?i)\btoy data|{toy}|\"toy", text) for text in contents(tmp_path).values()
    )


def test_macro_names_are_letters_and_never_pass_to_another_result():
    before, after = (
        {name: key for key, (name, _) in macros([awkward(names)]).items()}
        for names in (["k_1", "rho"], ["rho", *AWKWARD])
    )

    assert len(after) == 3 * (1 + len(AWKWARD))
    assert all(re.fullmatch("[A-Za-z]+", name) for name in after)
    assert before.keys() & after.keys() == {f"MineFractionsRho{k}" for k in ("", "Value", "Stat")}


def test_a_blind_search_is_labelled_and_has_no_observed_limit(tmp_path):
    fitted = {"value": 2e-5, "stat": 1e-5}
    limit = {"value": None, "confidence": 0.9, "systematic": 0, "fitted": fitted}
    limit["expected"] = {"median": 4.01e-5}
    exported(tmp_path, made_up(blinded=True, limits={"mine": limit}))
    rows = rows_of(tmp_path / "csv/results.csv")

    assert {(row["quantity"], row["blinded"]) for row in rows} == {
        ("expected_limits", "true"),
        ("fitted_branching_fractions", "true"),
    }
    assert r"4.1\times10^{-5}\ResultMark{blind}" in (tmp_path / "latex/macros.tex").read_text()
    assert "with blind results" in (tmp_path / "note_skeleton.tex").read_text()
    assert "BLIND" in (tmp_path / "hepdata/mine/submission.yaml").read_text()
    assert_valid(tmp_path / "hepdata/mine")


def test_the_inputs_of_a_branching_fraction_are_exported(tmp_path):
    stored = {
        "flat_efficiency": {"value": 0.15, "mc_stat": 0.002},
        "coherence_correction": {"value": 0.961, "stat": 0.012},
    }
    rows = rows_of(exported(tmp_path, made_up(**stored)) / "csv/results.csv")
    defined = (tmp_path / "latex/macros.tex").read_text()

    assert {row["quantity"]: float(row["value"]) for row in rows} == {
        "flat_efficiency": 0.15,
        "coherence_correction": 0.961,
    }
    assert r"\MineFlatEfficiency}{\ensuremath{(15.00\pm0.20)\,\%}}" in defined
    assert_valid(tmp_path / "hepdata/mine")


def test_a_blind_fit_is_no_input_of_the_exports():
    project = load_project(ROOT, changes={"analyses": {"dp_kskspi": {"blind": True}}})

    assert [*Export(Pipeline(project)).settings().models] == ["ds_kkpipi0", "ds_kskpipi"]
