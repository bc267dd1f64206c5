"""The distributions, the plots and the page."""

import re
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest
from scipy import stats

from charmtag.config.figures import FigurePlan
from charmtag.core.errors import InputError
from charmtag.physics.topology import decay_code
from charmtag.pipeline.loading import load_project
from charmtag.report.agreement import fit_chi2, pulls_of_two
from charmtag.report.attention import Concern, concerns
from charmtag.report.drawing.figure_folder import FigureFolder
from charmtag.report.drawing.figure_index import Caption
from charmtag.report.page import Section, page
from charmtag.report.plots.selection import Labelled, plot_distributions
from charmtag.report.selection_records import Distribution, Optimum
from charmtag.report.tables.table_layout import TextTable
from charmtag.report.tables.topologies import true_decay
from charmtag.report.variable_labels import Term
from charmtag.results.collection import Results
from charmtag.results.quantity import Kind, Quantity
from charmtag.selection.cuts import Selector
from charmtag.selection.diagnosis import Diagnosis, HistogramRequest, TopologyCount
from charmtag.selection.histograms import Binning
from charmtag.selection.settings import Cut, Selection
from charmtag.stats.counts import poisson_interval
from charmtag.systematics.rules import totals as systematic_totals
from charmtag.yields.results import FitPlot, YieldFit
from helpers import ROOT, pull_study, read_json, snakemake, summary_of

HOSTILE = '<script>alert("$\\x{")</script>'


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.ids, self.links, self.text = set(), [], set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.ids += [value for key, value in attributes if key == "id"]
        self.links |= {value for key, value in attributes if key in ("href", "src")}

    def handle_data(self, data):
        self.text += f"{data} "


def diagnosed(sample, hidden=None):
    """Events 1 and 2 fail one cut each, and 3 fails both. Event 0 has two candidates."""
    table = {key: np.zeros(5) for key in ("file", "run", "mode", "charge")} | {
        "event": np.array([0, 0, 1, 2, 3]),
        "energy": np.full(5, 4.0),
        "weight": np.array([1.0, 2, 4, 8, 16]),
        "x": np.array([0.5, 0.6, 3, 0.5, 3]),
        "y": np.array([0.0, 0, 0, 9, 9]),
        "matched": np.array([0, 1, 0, 0, 0]),
        "decay": np.array([7, 8, 9, 9, 9]),
    }
    cuts = {"x": Cut(variable="x", window=(0, 1)), "one": Cut(best="x"), "y": Cut(reject="y > 5")}
    diagnosis = Diagnosis(
        Selector(cuts, {"signal": 0}, [4.0]),
        {"all": Selection(table="single_tags", cuts=list(cuts))},
        {"all": "matched"},
        [
            HistogramRequest(
                "distributions", "", "all", [Binning("y", (0, 10), 2)], [sample], "true", ("y",)
            )
        ],
        [TopologyCount("fit", "all", "!matched", "decay")],
    )
    diagnosis.add(sample, {"single_tags": table}, hidden)
    return diagnosis.content()


def totals(plot):
    return {name: series["counts"].sum() for name, series in plot["series"].items()}


def test_an_n_minus_one_plot_holds_what_fails_no_other_cut():
    data, mc = diagnosed("data"), diagnosed("inclusive_mc")

    assert [totals(panel) for panel in data["cuts"]] == [{"data": 1 + 2 + 4}, {"data": 1 + 2 + 8}]
    assert [panel["axes"][0]["lines"] for panel in data["cuts"]] == [[0, 1], [5]]
    assert totals(mc["cuts"][0]) == {"MC signal": 2, "MC background": 1 + 4}
    assert data["panels"][0]["series"]["data"]["counts"].tolist() == [1, 8]
    assert mc["topologies"][0]["decays"] == [(7, 1)]


def test_nothing_is_counted_of_a_hidden_table():
    content = diagnosed("data", hidden="single_tags")

    assert [panel["series"] for panel in content["cuts"] + content["panels"]] == [{}] * 3


def test_error_bars_are_garwoods():
    counts, tail = np.array([1.0, 2, 5, 30, 1000]), stats.norm.sf(1)
    low, high = poisson_interval(counts)

    assert counts - low == pytest.approx(counts - stats.gamma.ppf(tail, counts), rel=0.01)
    assert high - counts == pytest.approx(stats.gamma.isf(tail, counts + 1) - counts, rel=0.01)


def test_pulls_between_data_and_weighted_mc_are_standard(rng):
    found = pulls_of_two(rng.poisson(60, 4000), 1.0, 2.5 * rng.poisson(24, 4000), 2.5)

    assert (found.mean(), found.std()) == pytest.approx((0, 1), abs=0.06)


def projection(counts, total):
    edges = np.arange(len(counts) + 1)
    return FitPlot(edges=edges, counts=counts, variances=counts, total=total, components={})


def test_chi2_joins_sparse_bins():
    plot = projection([1, 2, 12, 7, 0], [3, 3, 10, 5, 1])

    assert fit_chi2(plot) == pytest.approx((9 / 6 + 4 / 10 + 1 / 6, 3))


def test_a_decay_code_reads_back():
    code = decay_code("D-", ["pi-", "K+", "pi-"])

    assert true_decay(code) == r"$D^{+} \to K^{-} \pi^{+} \pi^{+}$"
    assert true_decay(12.5) == "code 12.5"


def summary_with(mean=0.0, toys=300, failed=0, rise=50.0, probability=0.5):
    fit = {
        "nll": -9.0,
        "goodness": {"chi2": 90, "ndof": 60, "probability_at_most": probability},
        "minima": [{"nll": -9.0, "starts": 5}, {"nll": rise - 9, "starts": 2}],
    }
    return summary_of(fit=fit, pull_studies={"study": pull_study({"phases.a": mean}, toys, failed)})


@pytest.mark.parametrize(
    ("change", "kinds"),
    [
        ({}, []),
        ({"mean": 0.3}, ["biased pulls"]),
        ({"mean": 0.3, "toys": 20}, []),
        ({"failed": 1}, ["failed fits"]),
        ({"rise": 0.5}, ["near-equal minima"]),
        ({"probability": 0.005}, ["poor χ²"]),
    ],
)
def test_what_needs_attention(change, kinds):
    assert [concern.kind for concern in concerns(summary_with(**change), {})] == kinds


def test_a_yield_fit_that_misses_its_data_needs_attention():
    plot = projection([100, 160, 40], [100] * 3)
    fit = YieldFit(sample="data", group="low", valid=True, plots=[dict(plot)])
    (found,) = concerns(summary_of(), {"purity": [fit]})

    assert found.text.startswith("the fit purity data low has χ² = 72.0 for 3 bins")


def test_a_rejected_variation_a_poor_reweighting_and_a_biased_purity_need_attention():
    checks = Kind("purity_checks", "Purities in MC", "%", topic="checks")
    purities = {
        "biased": Quantity(0.969, stat=0.004, generated=0.942),
        "fine": Quantity(0.95, stat=0.004, generated=0.942),
    }
    worst = {"chi2": 582, "ndof": 126, "fit": "tags", "fits": 24, "rejected_fits": 3}
    goodness = {"bad": worst | {"rejected": True}, "good": worst | {"chi2": 130}}
    summary = summary_of(
        results=Results({checks: purities}),
        reweighting={"M(a b)": {"chi2": 80, "ndof": 24, "probability": 6e-8}}
        | {"M(b c)": {"chi2": 30, "ndof": 24, "probability": 0.18}},
        optimised_cuts={"wide": {"values": 8, "at_limits": {"low": 3}}}
        | {"inside": {"values": 8, "at_limits": {}}},
        systematics=systematic_totals({}, []).given() | {"goodness": goodness},
    )
    found = {concern.kind: concern.text for concern in concerns(summary, {})}

    assert len(list(concerns(summary, {}))) == 4
    assert "M(a b) has χ² = 80.0 for 24 bins" in found["poor χ²"]
    assert found["cut at its limit"].startswith("3 of the 8 optimised values of wide")
    assert found["biased purity"].startswith(
        "in biased, the fit of the inclusive MC gives 96.9 ± 0.4"
    )
    assert found["rejected variation"].startswith("in bad, 3 of its 24 fits")


def test_an_optimum_on_either_end_of_its_scan_is_at_a_limit():
    scans = {name: [[1, 2, 3], [0, 0, 0]] for name in "abc"}
    values = {"a": 1, "b": 2, "c": 3}
    optimum = Optimum(group={}, values=values, figure=0, signal=0, background=0, scans=scans)

    assert optimum.at_limits() == ["a", "c"]


def test_users_words_stay_text_on_the_page():
    table = TextTable("key", "results", HOSTILE, [HOSTILE], [[HOSTILE]])
    section = Section(
        *("mine", f"${HOSTILE}", False, False, [HOSTILE], [table]),
        results=[[HOSTILE]],
        concerns=[Concern("poor χ²", "checks", HOSTILE)],
        figures=[Caption("a", "toys", HOSTILE, (1, 1))],
    )
    parsed = Parsed(page([section], [], [table], {HOSTILE: [HOSTILE]}))

    assert "script" not in parsed.tags
    assert HOSTILE in parsed.text
    assert "toy data" not in parsed.text


def test_a_figure_takes_any_label_and_comes_out_the_same_twice(tmp_path, monkeypatch):
    axis = {"variable": "x"}
    series = {"data": {"counts": [3, 0], "variances": [3, 0]}}
    plot = Distribution(title=HOSTILE, selection="", axes=[axis], edges=[[0, 1, 2]], series=series)
    for day in ("1", "86400000"):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", day)
        plot_distributions(
            FigureFolder(tmp_path / day, "user"), [Labelled(plot, [Term(HOSTILE)])], {}
        )

    for name in ("distributions.png", "distributions.pdf"):
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "86400000" / name).read_bytes()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("selection: double_tag", "selection: unknown selection"),
        ("without: [ks_masses]", "without.*: unknown cut"),
        ("x: {variable: sig_ks_mas}", "the column 'sig_ks_mas' is missing"),
        ("y: null", "regions: these are boxes in a plane"),
    ],
)
def test_a_bad_figure_is_named(tmp_path, change, message):
    figures = f"{{distributions: {{ks_masses: {{{change}}}}}}}"
    others = "ds_kkpipi0: null, ds_kskpipi: null, d_kpiomega: null, ds_rare_ee: null"
    (tmp_path / "c.yaml").write_text(f"analyses: {{{others}, dp_kskspi: {{figures: {figures}}}}}")

    with pytest.raises(InputError, match=f"figures.distributions.ks_masses.*{message}"):
        load_project(ROOT, [tmp_path / "c.yaml"])


def test_a_blind_analysis_asks_for_no_data_of_its_signal(project):
    analysis = project.signals["d_kpiomega/ks_pi_omega"]
    shown, blind = (FigurePlan(analysis.model_copy(update={"blind": n})) for n in (False, True))

    assert {request.figure for request in shown.requests} == {
        "distributions",
        "planes",
        "sidebands",
    }
    assert [request.samples for request in blind.requests] == [["inclusive_mc"]] * 2


def test_a_copy_of_the_page_is_whole_and_shows_every_plot(toy, tmp_path):
    folder = shutil.copytree(toy / "results/report", tmp_path / "copy")
    parsed = Parsed((folder / "index.html").read_text("utf-8"))
    files = {link for link in parsed.links if not link.startswith(("#", "data:"))}
    plots = {
        f"figures/{path.relative_to(toy / 'results')}".replace("/plots/", "/")
        for ending in ("png", "pdf")
        for path in toy.glob(f"results/*/plots/*/*.{ending}")
    }
    total = read_json(toy / "results/dp_kskspi/summary.json")["branching_fractions"]["dp_kskspi"]
    shown = re.search(r"dp_kskspi\s+toy data\s+branching fraction % (\S+) ± (\S+)", parsed.text)

    assert files == plots and all((folder / name).is_file() for name in files)
    assert {link[1:] for link in parsed.links if link.startswith("#")} <= set(parsed.ids)
    assert len(parsed.ids) == len(set(parsed.ids))
    assert float(shown[1]) == pytest.approx(100 * total["value"], abs=float(shown[2]) / 5)
    assert "toy data" in parsed.text and "BESIII" not in parsed.text
    assert "partial systematics" in parsed.text and "by true decay" in parsed.text


def test_an_intermediate_process_stands_beside_its_published_value(toy):
    for path in ("report/index.html", "ds_kkpipi0/tables.md"):
        assert "5.59 ± 0.15" in (toy / "results" / path).read_text()


def test_the_planes_hold_the_candidates_that_were_fitted(toy):
    folder = toy / "results/dp_kskspi"
    panels = read_json(folder / "selected/diagnosis.json")["panels"]
    regions = read_json(folder / "yields/double_tags.json")["fits"][0]["regions"]

    assert {
        panel["title"]: np.sum(panel["series"]["data"]["counts"])
        for panel in panels
        if panel["figure"] == "planes"
    } == {name: sum(fit["plots"][0]["counts"]) for name, fit in regions.items()}


def test_snakemakes_own_report_has_the_plots(toy, tmp_path):
    snakemake(toy, "results/dp_kskspi/plots/amplitude", "--report", tmp_path / "report.html")

    assert "projections.png" in (tmp_path / "report.html").read_text("utf-8")
