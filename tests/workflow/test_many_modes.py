"""Several signals against the same tags: one fit of those, and one table."""

import csv
import re
from pathlib import Path

import pytest

from charmtag.pipeline.execution import execute
from charmtag.pipeline.loading import load_project
from charmtag.pipeline.signals import Pipeline
from charmtag.pipeline.variation_plan import varied_stages
from charmtag.settings.documents import overlay
from charmtag.steps.combine import Combine
from charmtag.steps.fit_shared_tags import FitSharedTags
from charmtag.steps.fit_yields import FitYields
from charmtag.steps.summary import Summarise
from charmtag.steps.vary import Vary
from charmtag.yields import tagging
from helpers import ROOT, read_json, run_in
from made_up import export_without_figures
from made_up_modes import SECOND, SIGNAL, configure, import_ntuples, tagged, write_samples

SYSTEMATICS = {
    "tag_fit": {"variations": {"sloped": {"yields": {"single_tags": {"polynomial": 1}}}}},
    "signal_cut": {"variations": {"narrow": {"cuts": {"signal": {"keep": "mbc > 1.841"}}}}},
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def mode(signal, **changes):
    cuts = {"signal": {"keep": "mbc > 1.835"}}
    selections = {"double_tags": {"cuts": ["signal"]}}
    more = {"cuts": cuts, "selections": selections, "systematics": SYSTEMATICS}
    return overlay(overlay(tagged(signal), more), changes)


def two_modes(**changes):
    ratios = {"r": {"numerator": "b", "denominator": "a"}}
    return {"signals": {"a": mode(SIGNAL), "b": mode(SECOND, **changes)}, "ratios": ratios}


def run_signal(pipeline, signal):
    """Run a signal's jobs in this process, with the shared ones that are still missing."""
    import_ntuples(signal)
    for stage in (*varied_stages(signal), *Vary.jobs(signal), Summarise(signal)):
        for path in (Path(path) for paths in stage.inputs().values() for path in paths):
            if "shared_tags" in path.parts and not path.exists():
                execute(FitSharedTags(pipeline, path.parts[1], path.parent.name, path.stem).job())
        execute(stage.job())


def test_shared_tags_are_fitted_once_and_change_no_result(monkeypatch):
    write_samples(15_000, {SECOND: 0.2}, signals=[SIGNAL, SECOND])
    pipeline = configure(both=two_modes(), b=mode(SECOND))
    fitted, by_group = [], tagging.by_group
    monkeypatch.setattr(tagging, "by_group", lambda *args: fitted.append(1) or by_group(*args))
    counts = []
    for signal in pipeline.signals.values():
        run_signal(pipeline, signal)
        counts.append(len(fitted) - sum(counts))
    execute(Combine(pipeline, "both").job())
    export_without_figures(pipeline)
    results = Path("results")
    joint, alone = read_json(results / "both/summary.json"), read_json(results / "b/summary.json")
    with (results / "exports/csv/modes.csv").open() as file:
        rows = {(row["analysis"], row["signal"]): row for row in csv.DictReader(file)}

    # Both charges together and each alone: as they are, and with the sloped background. A signal
    # on its own also repeats them for the cut on its double tags.
    assert counts == [2 * 3, 0, 3 * 3]
    for name in ("summary.json", "yields/single_tags.json", "asymmetry/single_tags.json"):
        assert read_json(results / "both/b" / name) == read_json(results / "b" / name), name
    of_the_tags = joint["ratios"]["r"].get("tag_stat", 0) / joint["ratios"]["r"]["value"]
    fraction = alone["branching_fractions"]["b"]
    assert of_the_tags < 0.05 * fraction["tag_stat"] / fraction["value"]
    assert list(rows) == [("both", "a"), ("both", "b"), ("b", "")]
    assert float(rows["both", "b"]["asymmetry"]) == alone["asymmetries"]["b"]["value"]
    assert float(rows["both", "b"]["branching_fraction_syst"]) == fraction["syst"]
    assert "CP asymmetry" in (results / "exports/latex/tables/both/modes.tex").read_text()


def test_the_workflow_plans_one_job_for_each_setting_of_the_tags():
    write_samples(100, signals=[SIGNAL, SECOND])
    signals = {f"mode{k}": mode(SIGNAL, branching={"asymmetry": False}) for k in range(3)}
    configure(all_modes={"signals": signals})
    planned = run_in(Path.cwd(), "snakemake", "-n", "--cores", "1")

    assert re.search(r"^fit_shared_tags +2$", planned, re.MULTILINE)
    assert len(re.findall(r"input: \S+shared_tags/\w+/single_tags.json$", planned, re.M)) == 3


def sharing(pipeline):
    jobs = (FitYields(signal, "single_tags") for signal in pipeline.signals.values())
    return [job.signal.name for job in jobs if "shared" in job.inputs()]


@pytest.mark.parametrize(
    "change",
    [
        {"yields": {"single_tags": {"bins": 20}}},
        {"yields": {"single_tags": {"signal": {"sample": "signal_mc"}}}},
        {"cuts": {"in_range": {"keep": "mbc > 1.85"}}},
        {"tags": ["k_pi"]},
        {"blind": True},
        {"ntuples": {"data": {"single_tags": {"cut": "evt > 5"}}}},
        {"ntuples": {"inclusive_mc": {"files": "other.root"}}},
    ],
)
def test_a_signal_with_other_tags_fits_its_own(change):
    write_samples(100, signals=[SIGNAL, SECOND])
    Path("other.root").write_bytes(Path("inclusive.root").read_bytes())
    analysis = two_modes()
    analysis["signals"]["c"] = mode(SIGNAL, **change)

    assert sharing(configure(both=analysis)) == ["a", "b"]


def test_toy_signals_share_tags_unless_those_are_reconstructed_otherwise():
    def shared_with(**reconstruction):
        second = {"tags": ["k_pi", "k_pi_pi0", "k_pi_pi_pi"], "reconstruction": reconstruction}
        second["branching"] = {"coherence": {"cp_even_fraction": [0.5, 0]}}
        analyses = dict.fromkeys(["ds_kkpipi0", "ds_kskpipi", "dp_kskspi", "ds_rare_ee"])
        analyses["d_kpiomega"] = {"signals": {"ks_pi0_omega": second}}
        return sharing(Pipeline(load_project(ROOT, [], {"analyses": analyses})))

    only_the_signals = {"signal": {"mass": [1.8, 1.9]}, "particles": {"ks": {"keep": "chi2 < 50"}}}

    assert shared_with(**only_the_signals) == ["k_pi_omega", "ks_pi0_omega"]
    assert shared_with(particles={"pi0": {"mass": [0.12, 0.15]}}) == []
