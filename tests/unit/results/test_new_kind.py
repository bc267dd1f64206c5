"""Made-up kinds of result, from the step that makes them to the exports.

They are declared here, and added to what the branching-fraction step stores.
"""

import csv
from pathlib import Path

import pytest
import yaml

import made_up
from charmtag.formats.results import read_record
from charmtag.location import PACKAGE
from charmtag.pipeline.code_hash import modules_of
from charmtag.pipeline.execution import execute
from charmtag.pipeline.loading import load_project
from charmtag.pipeline.signals import Pipeline
from charmtag.pipeline.variation_plan import varied_stages
from charmtag.report.labels import Labels
from charmtag.report.tables.overview import signal_rows
from charmtag.results.collection import Results
from charmtag.results.kinds import SIGNAL_YIELD
from charmtag.results.quantity import SHOWN, BlindingRule, Kind, Quantity
from charmtag.results.summary import Summary
from charmtag.steps import branching
from charmtag.steps.import_ntuples import ImportNtuples
from charmtag.steps.summary import Summarise
from charmtag.steps.vary import Vary

RATES = Kind("rates", "Signal rates", "s⁻¹", blinding=SHOWN, headline="rate", scales_with_rate=True)
LIFETIMES = Kind("lifetimes", "Lifetimes", "fs", blinding=BlindingRule(offset=(20.0, 30.0)))
MASSES = Kind("masses", "Masses", "GeV")
SYSTEMATICS = {
    "timing": {"quoted": 0.03},
    "events": {
        "quick": True,
        "variations": {"even": {"yields": {"double_tags": {"keep": "event % 2 == 0"}}}},
    },
}


def with_new_kinds(measure):
    def measure_more(setup, *inputs):
        found = measure(setup, *inputs)
        new = Results(
            {
                RATES: {"run_1": found.results.single(SIGNAL_YIELD).scaled(1 / 1000)},
                LIFETIMES: {"D0": Quantity(410.0, stat=1.0)},
                MASSES: {"D0": Quantity(1.8648, stat=0.0001)},
            }
        )
        return found.replace(results=found.results | new.blinded(setup.blinding))

    return measure_more


def run_to_the_exports(folder, **changes):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(made_up.new_folder(folder, events=10_000))
        measure = with_new_kinds(branching.measure_branching_fraction)
        patch.setattr(branching, "measure_branching_fraction", measure)
        overlay = {"analyses": {"mine": {"systematics": SYSTEMATICS, **changes}}}
        pipeline = Pipeline(load_project(Path.cwd(), (), overlay))
        signal = pipeline.signals["mine"]
        imports = [ImportNtuples(signal, sample, 0) for sample in signal.ntuple_jobs]
        late = [*Vary.jobs(signal), Summarise(signal)]
        for stage in (*imports, *varied_stages(signal), *late):
            execute(stage.job())
        made_up.export_without_figures(pipeline)
    return folder / "results"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return run_to_the_exports(tmp_path_factory.mktemp("new_kind"))


@pytest.fixture
def summary(results):
    return read_record(results / "mine/summary.json", Summary)


def test_it_gets_varied_and_quoted_uncertainties(summary):
    rate, sources = summary.results[RATES]["run_1"], summary.systematics.sources
    halved, timing = (sources[name].errors["rates.run_1"] for name in ("events", "timing"))

    assert halved == pytest.approx(rate.value / 2, abs=3 * rate.stat)
    assert timing == pytest.approx(0.03 * rate.value)
    assert rate.syst**2 == pytest.approx(halved**2 + timing**2)
    assert summary.results[LIFETIMES]["D0"] == Quantity(410, stat=1)


def test_it_reaches_the_tables_and_the_page(results, summary):
    tables = (results / "mine/tables.md").read_text("utf-8")

    assert (
        "## Lifetimes (fs)\n\n|  | result ± stat |\n| --- | --- |\n| D0 | 410.0 ± 1.0 |" in tables
    )
    assert "## Systematic uncertainties of the signal rates, in units of their" in tables
    assert ["rate of run_1", "s⁻¹"] in [row[:2] for row in signal_rows(summary, None, Labels())]


def test_it_reaches_latex_csv_and_hepdata(results, summary):
    exports, rate = results / "exports", summary.results[RATES]["run_1"]
    rows = csv.DictReader((exports / "csv/results.csv").read_text("utf-8").splitlines())
    (row,) = (row for row in rows if row["quantity"] == "rates")
    (table,) = exports.glob("hepdata/mine/table_*_rates.yaml")
    column = yaml.safe_load(table.read_text("utf-8"))["dependent_variables"][0]
    macro = r"\MineLifetimesDZero}{\ensuremath{(410.0\pm1.0)\,\mbox{fs}}}"

    assert macro in (exports / "latex/macros.tex").read_text("utf-8")
    assert r"Rate, run\_1: \MineRatesRunOne" in (exports / "note_skeleton.tex").read_text("utf-8")
    assert (float(row["value"]), float(row["syst"])) == (rate.value, rate.syst)
    assert '"rates","run_1","timing"' in (exports / "csv/systematics.csv").read_text("utf-8")
    assert column["header"] == {"name": "Signal rates", "units": "s⁻¹"}
    assert [error["label"] for error in column["values"][0]["errors"]] == [
        *("stat", "sys,timing", "sys,events")
    ]


def test_a_blind_analysis_applies_its_rule_once_or_hides_it(tmp_path):
    results = run_to_the_exports(tmp_path, blind="until the review")
    found = read_record(results / "mine/summary.json", Summary).results
    texts = [
        path.read_text("utf-8")
        for end in ("json", "md", "csv", "tex", "yaml")
        for path in results.rglob(f"*.{end}")
    ]

    assert 20 <= abs(found[LIFETIMES]["D0"].value - 410) <= 30
    assert not [text for text in texts if "Masses" in text or "1.8648," in text]


@pytest.mark.parametrize("step", ["fit_yields", "fit_amplitudes", "branching", "vary"])
def test_editing_a_table_or_an_export_reruns_no_fit(step):
    folders = {part for path in modules_of(step) for part in path.relative_to(PACKAGE).parts}

    assert not folders & {"report", "exports"}
