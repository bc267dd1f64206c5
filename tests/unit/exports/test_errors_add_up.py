"""Every table and export gives the same total error, which counts each cause once."""

import csv
import math
import re

import numpy as np
import pytest
import yaml

from charmtag.branching.settings import Branching, BranchingRatio, Published
from charmtag.derived.completion import with_jointly_derived
from charmtag.derived.settings import Derivations
from charmtag.exports.csv_files import write_csv_files
from charmtag.exports.hepdata import write_submissions
from charmtag.exports.latex_macros import macros
from charmtag.exports.results import Folder
from charmtag.report.labels import Labels
from charmtag.report.tables.analysis import joint_tables, signal_tables
from charmtag.report.tables.overview import ratio_rows, signal_rows
from charmtag.report.tables.setup import Setup
from charmtag.results import kinds
from charmtag.results.branching_fraction import BranchingResults
from charmtag.results.collection import Results
from charmtag.results.quantity import Quantity
from charmtag.results.uncertainties import VariationResult
from charmtag.summary.joint import joint_summary
from charmtag.summary.setup import SummarySetup
from charmtag.summary.signal import StageOutputs, summarise
from charmtag.systematics.settings import Source

RATIOS = {"R": BranchingRatio(numerator="a", denominator="b")}
QUOTED = {"tracking": {"quoted": 0.025, "correlated": False}}
MC, TAGS = {"mc": {"computed": "mc_stat"}}, {"tags": {"computed": "tag_stat"}}
# Relative errors: of the total from the data, the tags, the MC and tracking; of the fraction.
OF_TOTAL, OF_FRACTION = math.hypot(0.03, 0.02, 0.024, 0.025), math.hypot(0.05, 0.04)


def summarised(name, sources, tags=None, variations=(), paper=None):
    tags = tags or {"D- -> K+ pi- pi-": 1.0}
    branching = BranchingResults(
        data="user",
        branching_fraction=Quantity(1, stat=0.03, tag_stat=0.02, mc_stat=0.024).scaled(0.04),
        sensitivity=1,
        results=Results({kinds.SIGNAL_YIELD: {"": Quantity(1000, stat=30, mc_stat=20)}}),
        shared_errors={"tag_stat": {"the same tags": 0.02}},
        tag_shares={f"tag{k}": share for k, share in enumerate(tags.values())},
    )
    fraction = Quantity(0.4, stat=0.02, mc_stat=0.016, lower=-0.016, upper=0.024)
    setup = SummarySetup(
        name=name,
        daughters=[],
        tag_decays={f"tag{k}": decay for k, decay in enumerate(tags)},
        data="user",
        blinding=None,
        branching=Branching(subdecays=1, intermediate={"part": {"fraction": "f"}}),
        published=paper,
        corrections={},
        toy_signal=None,
        counts_forced_only=False,
        warnings=[],
        sources={key: Source.model_validate(source) for key, source in sources.items()},
        left_out=[],
        largest_study=None,
        scales={},
    )
    fitted = Results({kinds.FRACTIONS: {"f": fraction}})
    return summarise(setup, StageOutputs(fitted, branching, variations=variations))


def joined(**signals):
    summaries, shifts = ({name: pair[k] for name, pair in signals.items()} for k in (0, 1))
    return joint_summary("both", summaries, shifts, RATIOS), summaries


def adds_up_to(error, text):
    """Whether the errors after a value in a text give this relative total, within their rounding.

    Of an interval, the mean of the two sides counts.
    """
    text = re.sub(r"\^\{(.*?)\}_\{(.*?)\}", r" \1 \2", text)
    value, *errors = re.findall(r"\+[\d.]+ -[\d.]+|\d[\d.]*", text)
    sizes = np.array([np.mean([abs(float(side)) for side in e.split()]) for e in errors])
    rounding = np.array([max(0.5 / 10 ** len(e.rpartition(".")[2]), 1e-9) for e in errors])
    rounding[["." not in e for e in errors]] = 0.5
    low, high = np.linalg.norm([(sizes - rounding).clip(0), sizes + rounding], axis=1)
    return low <= error * float(value) <= high


def shown_everywhere(folder, kind, name, target, table_key=None, label=None):
    """Return one result with its errors, as its table, its macros, HEPData and CSV give it."""
    table = next(table for table in folder.tables.tables if table.key == (table_key or kind.key))
    (row,) = (row for row in table.rows if row[0] == (label or name))
    bodies = {
        key[3:]: body for key, (_, body) in macros([folder]).items() if key[1:3] == (kind.key, name)
    }
    parts = [bodies.get((part,), "") for part in ("value", "stat", "other_stat", "syst")]
    write_csv_files(target, [folder])
    rows = csv.DictReader((target / "results.csv").read_text().splitlines())
    (cells,) = (row for row in rows if (row["quantity"], row["name"]) == (kind.key, name))
    write_submissions(target, [folder])
    (path,) = target.glob(f"{folder.path}/table_?_{kind.key}.yaml")
    (column,) = yaml.safe_load(path.read_text())["dependent_variables"]
    entry = column["values"][list(folder.results[kind]).index(name)]
    errors = [
        e.get("symerror") or "+{plus} {minus}".format(**e["asymerror"]) for e in entry["errors"]
    ]
    texts = [" ".join(row[1:]), bodies[()], " ".join(parts), " ".join([entry["value"], *errors])]
    texts.append(" ".join(cells[key] for key in ("value", "stat", "other_stat", "syst")))
    return [*texts, f"{cells['value']} {cells['total_error']}"]


@pytest.mark.parametrize("listed", [{}, MC, MC | TAGS], ids=["none", "mc", "mc and tags"])
def test_a_signals_errors_add_up_alike_whatever_its_sources_hold(listed, tmp_path):
    summary, _ = summarised("a", QUOTED | listed)
    tables = signal_tables(summary, "", None, Setup({}, {}, {}, {}, {}, None), [], None)
    folder, of_product = Folder("a", summary, tables, [], []), math.hypot(OF_TOTAL, OF_FRACTION)
    expected = {
        (kinds.BRANCHING_FRACTIONS, "a"): OF_TOTAL,
        (kinds.BRANCHING_FRACTIONS, "part"): of_product,
        (kinds.PRODUCTS, "f"): of_product,
        (kinds.FRACTIONS, "f"): OF_FRACTION,
    }
    for (kind, name), error in expected.items():
        for text in shown_everywhere(folder, kind, name, tmp_path):
            assert adds_up_to(error, text), text
    in_one_cell = shown_everywhere(
        folder, kinds.SIGNAL_YIELD, "", tmp_path, "signal", "signal yield"
    )
    on_the_page = [" ".join(row[2:]) for row in signal_rows(summary, None, Labels())]
    *sources, total = (
        float(row[1]) for t in tables.tables if t.key == "systematics" for row in t.rows
    )

    assert all(adds_up_to(math.hypot(0.03, 0.02), text) for text in in_one_cell)
    assert [*map(adds_up_to, [OF_TOTAL, of_product], on_the_page)] == [True, True]
    assert len(sources) == 1 + len(listed)
    assert math.hypot(*sources) == pytest.approx(total, rel=0.02)


HOLDINGS = [({}, {}), (MC | TAGS, MC | TAGS), (MC | TAGS, {}), (TAGS, {"other_name": TAGS["tags"]})]


@pytest.mark.parametrize(("first", "second"), HOLDINGS)
def test_a_ratios_errors_add_up_alike_whatever_the_signals_sources_hold(first, second, tmp_path):
    summary, signals = joined(a=summarised("a", QUOTED | first), b=summarised("b", QUOTED | second))
    papers = {"a": None, "b": None}
    folder = Folder("both", summary, joint_tables(summary, signals, papers, RATIOS), [], [])
    (row,) = ratio_rows(summary, RATIOS, papers, Labels())
    error = math.sqrt(2) * math.hypot(0.03, 0.024, 0.025)  # the tags cancel

    for text in (*shown_everywhere(folder, kinds.RATIOS, "R", tmp_path), " ".join(row[2:])):
        assert adds_up_to(error, text), text
    assert summary.systematics.total["branching_fractions.b"] == pytest.approx(
        signals["b"].results[kinds.BRANCHING_FRACTIONS]["b"].syst
    )


@pytest.mark.parametrize(("first", "second"), [*HOLDINGS, (MC, {"mc": {"quoted": 0.01}})])
def test_a_formula_has_the_errors_of_the_same_ratio(first, second):
    pairs = {"a": summarised("a", QUOTED | first), "b": summarised("b", QUOTED | second)}
    summary, signals = joined(**pairs)
    shifts = {name: pair[1] for name, pair in pairs.items()}
    settings = Derivations(derived={"R": "a.branching_fraction / b.branching_fraction"})

    summary = with_jointly_derived(summary, signals, shifts, settings, {"a": "", "b": ""}, {})

    ratio, formula = (summary.results.by_key()[f"{kind}.R"] for kind in ("ratios", "derived"))
    for error in ("value", "stat", "tag_stat", "mc_stat", "other_stat", "syst"):
        assert formula.error(error) == pytest.approx(ratio.error(error), abs=1e-8), error


def tag_fit_variation(name):
    results = {"branching_fractions": {name: {"value": 0.04004, "nominal": 0.04, "shift": 4e-5}}}
    return [VariationResult(variation="v", source="s", stages=[], data="user", results=results)]


@pytest.mark.parametrize(
    "source",
    [
        {"quoted": 0.001, "correlated": "tags"},
        {"quoted": {"tag0": 0.001, "tag1": 0.001}},
        {"variations": {"v": {"yields": {"single_tags": {"gaussians": 2}}}}},
    ],
)
@pytest.mark.parametrize(("others", "correlation"), [("xy", 1), ("xz", 0.5), ("uv", 0)])
def test_a_source_of_the_tags_cancels_as_far_as_they_are_shared(source, others, correlation):
    signals = {
        name: summarised(name, {"s": source}, dict.fromkeys(tags, 0.5), tag_fit_variation(name))
        for name, tags in (("a", "xy"), ("b", others))
    }
    total = joined(**signals)[0].systematics.total

    assert total["branching_fractions.a"] == pytest.approx(4e-5)
    assert total.get("ratios.R", 0) == pytest.approx(
        0.001 * math.sqrt(2 - 2 * correlation), abs=2e-6
    )


@pytest.mark.parametrize(
    ("printed", "shown"), [({}, ""), ({"R": [0.9, -0.1, 0.2]}, "0.9 +0.2 -0.1")]
)
def test_only_a_printed_ratio_is_shown_as_published(printed, shown):
    paper = Published(reference="", branching_fraction=[0.04, 0.001], ratios=printed)
    summary, _ = joined(a=summarised("a", {}), b=summarised("b", {}))

    rows = ratio_rows(summary, RATIOS, {"a": paper, "b": paper}, Labels())
    assert [row[-1] for row in rows] == [shown]
