"""The whole workflow in miniature: on toy data, and on ntuples written from them."""

import hashlib
import re
import shutil

import numpy as np
import pytest
import uproot

from boss_writer import write_boss_file
from charmtag.amplitude.model.schema import load_model
from charmtag.core.errors import InputError
from charmtag.formats.candidates import SAMPLES
from charmtag.formats.checksums import provenance_of
from charmtag.pipeline.loading import load_project
from charmtag.pipeline.stage import declared_stages
from helpers import MINIATURE, ROOT, TESTS, read_json, snakemake

RESULTS = "results/ds_kkpipi0"
BOSS = TESTS / "boss_ntuples.yaml"
AFTER_THE_FIT = {
    "amplitude_results",
    "plot_amplitudes",
    "build_model",
    "toys",
    "pulls",
    "branching",
    "vary",
}
AT_THE_END = {"summary", "plot_results", "export", "report", "all"}


@pytest.fixture(scope="module")
def summary(toy):
    return read_json(toy / RESULTS / "summary.json")


@pytest.fixture(scope="module")
def ntuples(toy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("user")
    (folder / "ntuples").mkdir()
    for sample in SAMPLES:
        for path in (toy / RESULTS / "candidates" / sample).iterdir():
            write_boss_file(folder / "ntuples" / f"{sample}_{path.name}", path, sample != "data")
    source = toy / RESULTS / "candidates/data/0.root"
    write_boss_file(folder / "ntuples/data_empty.root", source, is_mc=False, rows=slice(0))
    return folder


def config(folder, analysis):
    path = folder / "change.yaml"
    path.write_text(f"analyses: {{ds_kkpipi0: {{{analysis}}}}}")
    return path


def test_the_generated_values_come_back(summary):
    total = summary["branching_fractions"]["ds_kkpipi0"]

    assert (summary["format"], summary["data"]) == (1, "toy")
    assert total["generated"] == 0.3
    assert total["stat"] < 0.04 * total["value"]
    assert set(summary["closure"]) == {"branching_fraction", "fractions", "phases"}
    assert all(test["probability"] > 0.001 for test in summary["closure"].values()), summary[
        "closure"
    ]
    assert summary["fit"]["signal_events"] > 500
    assert all(0.9 < purity["value"] < 0.995 for purity in summary["purities"].values())
    assert summary["purity_checks"].keys() == summary["purities"].keys()
    for check in summary["purity_checks"].values():
        assert check["value"] == pytest.approx(check["generated"], abs=3 * check["stat"])


@pytest.mark.parametrize("name", ["ds_kskpipi", "dp_kskspi"])
def test_the_other_analyses_recover_what_was_generated(toy, name):
    summary = read_json(toy / "results" / name / "summary.json")
    total = summary["branching_fractions"][name]

    assert total["stat"] < 0.06 * total["value"]
    assert len(summary["closure"]) == 3
    assert all(test["probability"] > 0.001 for test in summary["closure"].values()), summary[
        "closure"
    ]
    assert all(pull["failed"] == 0 for pull in summary["pulls"].values())


def test_the_dalitz_analysis_floats_profiles_and_builds_its_model(toy):
    folder = toy / "results/dp_kskspi"
    snakemake(toy, "results/dp_kskspi/model_building/stepwise.json")
    summary = read_json(folder / "summary.json")
    mass = summary["parameters"]["K*+.mass"]

    assert abs(mass["value"] - mass["generated"]) < 3.3 * mass["stat"]
    assert [-mass["lower"], mass["upper"]] == pytest.approx([mass["stat"]] * 2, rel=0.1)
    assert load_model(folder / "fitted_model.yaml").parameters["K*+.mass"] == mass["value"]
    assert list(load_model(folder / "model_building/selected_model.yaml").amplitudes) == [
        "Kst",
        "KpiS",
    ]
    assert len(summary["candidates"]) == 5
    assert {"dalitz.png", "scans.png"} < {
        path.name for path in (folder / "plots/amplitude").iterdir()
    }


def test_the_summary_has_the_promised_keys(summary):
    assert summary["from_printed_inputs"]["ds_kkpipi0"]["value"] == pytest.approx(0.0542, abs=5e-5)
    assert {"value", "stat", "generated"} <= set(summary["fractions"]["phi_rho"])
    assert summary["phases"]["phi_rho_P"]["generated"] == pytest.approx(-1.46)
    assert set(summary["pulls"]["phases.phi_rho_P"]) == {"mean", "width", "toys", "failed"}
    assert summary["pulls"]["phases.phi_rho_P"]["toys"] == 24


def test_every_step_stays_within_the_memory_that_it_asks_for(toy):
    logs = "".join(path.read_text() for path in toy.glob("logs/**/*.log"))
    used = re.findall(r"^finished (\w+) in .* with (\d+) MB", logs, re.M)

    asked = {s.__module__.split(".")[-1]: s.NEEDS.megabytes for s in declared_stages()}

    assert len(dict(used)) > 15
    assert [(step, megabytes) for step, megabytes in used if int(megabytes) > asked[step]] == []


def test_toy_batches_differ(toy):
    first, second = (np.load(toy / RESULTS / f"toys/tenfold/{n}.npz")["toys/pulls"] for n in (0, 1))

    assert len(np.unique(np.concatenate([first, second])[:, 0])) == 24


def test_plots_tables_and_the_fitted_model_are_written(toy, summary):
    model = load_model(toy / RESULTS / "fitted_model.yaml")

    assert model.amplitudes["a0_rho"].phase == pytest.approx(summary["phases"]["a0_rho"]["value"])
    assert len(list((toy / RESULTS / "plots").rglob("*.png"))) == 17
    assert "toy data" in (toy / RESULTS / "tables.md").read_text().splitlines()[0]


@pytest.mark.parametrize("target", [[], ["ds_kkpipi0"]])
def test_a_second_run_has_nothing_to_do(toy, target):
    done = snakemake(toy, *target)

    assert "Nothing to be done" in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("change", "rules"),
    [
        ("yields: {purity: {label: mass}}", {"plot_yields"}),
        ("figures: {sidebands: sig_mass > 2}", {"diagnose", "plot_selection"}),
        (
            "yields: {double_tags: {polynomial: 2}}",
            {"fit_yields", "plot_yields", "yield_toys", "branching", "vary"},
        ),
        (
            "amplitude: {model: {barrier: {radius: 4}}}",
            {"overlaps", "fit_amplitudes", *AFTER_THE_FIT},
        ),
        (
            "cuts: {ks_mass: {window: [0.488, 0.511]}}",
            {
                "select",
                "diagnose",
                "plot_selection",
                "fit_yields",
                "plot_yields",
                "yield_toys",
                "check_purity",
                "amplitude_samples",
                "fit_amplitudes",
                *AFTER_THE_FIT,
            },
        ),
    ],
)
def test_a_change_reruns_just_what_depends_on_it(toy, tmp_path, change, rules):
    done = snakemake(toy, "--dry-run", configs=[config(tmp_path, change)])

    assert set(re.findall(r"^rule (\w+):", done.stdout + done.stderr, re.M)) == rules | AT_THE_END


def test_a_failed_fit_is_plotted_but_feeds_no_table_and_stops_no_other_analysis(toy, tmp_path):
    folder = shutil.copytree(toy, tmp_path / "copy")
    for name in ("yields/double_tags.json", "summary.json"):
        (folder / "results/ds_kskpipi" / name).unlink()
    change = config(tmp_path, "yields: {double_tags: {signal: {keep: 'sig_matched && event < 0'}}}")
    targets = ["ds_kkpipi0", "results/ds_kskpipi/summary.json"]
    done = snakemake(folder, *targets, configs=[change], check=False)
    causes = done.stderr.partition("These jobs failed:")[2]

    assert done.returncode
    assert "double_tags.json: 1 of 1 fits failed (data: only 0 MC candidates" in causes
    assert (folder / "results/ds_kskpipi/summary.json").exists()
    assert not (folder / RESULTS / "branching.json").exists()
    assert (folder / RESULTS / "tables.md").read_text() == (toy / RESULTS / "tables.md").read_text()
    assert (folder / RESULTS / "plots/yields/double_tags_data.png").exists()


def numbers(tree, path=()):
    if isinstance(tree, dict | list):
        items = tree.items() if isinstance(tree, dict) else enumerate(tree)
        return {
            key: value
            for name, branch in items
            for key, value in numbers(branch, (*path, name)).items()
        }
    return {path: tree} if isinstance(tree, int | float) else {}


def fingerprints(folder):
    return {
        f"ntuples/{path.name}": (
            hashlib.sha256(path.read_bytes()).hexdigest(),
            path.stat().st_ctime,
        )
        for path in (folder / "ntuples").iterdir()
    }


def test_boss_ntuples_give_the_numbers_of_the_candidates_they_hold(ntuples, summary):
    before = fingerprints(ntuples)
    done = snakemake(ntuples, f"{RESULTS}/summary.json", configs=[BOSS])
    imported = read_json(ntuples / RESULTS / "summary.json")
    expected = {
        key: value
        for key, value in numbers(summary).items()
        if not {"generated", "closure", "luminosity_scales"} & set(key)
        or key[0] == "purity_checks"  # their truth is the inclusive MC's, which ntuples have too
    }

    assert imported["data"] == "user"
    assert len(expected) > 500
    assert numbers(imported) == pytest.approx(expected, rel=1e-5)
    assert "data_empty.root: tree 'DT': double_tags: empty, so it counts as 0" in done.stderr
    assert not (ntuples / "results/datasets").exists()
    assert fingerprints(ntuples) == before
    assert provenance_of(ntuples / RESULTS / "summary.json")["sources"] == {
        name: checksum for name, (checksum, _) in before.items()
    }


def refusal(folder, *configs):
    done = snakemake(folder, configs=configs, check=False)
    assert done.returncode == 2
    assert not (folder / "results").exists()
    (message,) = [line for line in done.stderr.splitlines() if not line.startswith("Using ")]
    return message


def test_an_unknown_key_stops_the_run_before_any_job(tmp_path):
    assert "change.yaml:1: analyses.ds_kkpipi0.cutz: unknown key" in refusal(
        tmp_path, config(tmp_path, "cutz: 1")
    )


def test_bad_ntuples_stop_the_run_before_any_job(ntuples, tmp_path, monkeypatch):
    files = shutil.copytree(ntuples / "ntuples", tmp_path / "ntuples")
    monkeypatch.chdir(tmp_path)

    def on_loading(text):
        change = config(tmp_path, f"ntuples: {{data: {text}}}")
        with pytest.raises(InputError) as error:
            load_project(ROOT, [MINIATURE, BOSS, change])
        (message,) = str(error.value).splitlines()
        return message

    assert "the branch 'mSgi' is missing; did you mean 'mSig'?" in on_loading(
        "{double_tags: {columns: {sig_mass: mSgi}}}"
    )
    assert "column 'chi2_c3' is missing" in on_loading("{double_tags: {columns: {chi2_c3: null}}}")
    assert "no file matches 'nowhere/*.root'" in on_loading("{files: nowhere/*.root}")
    whole = (files / "data_1.root").read_bytes()
    (files / "data_1.root").write_bytes(whole[: len(whole) // 2])
    assert "data_1.root: truncated" in refusal(tmp_path, BOSS)
    with uproot.recreate(files / "data_1.root") as file:
        file.mktree("Other", {"x": float})
    assert "data_1.root: has no tree 'KsK'" in on_loading("{}")
