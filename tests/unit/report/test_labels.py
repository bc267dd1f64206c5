"""Labels in decay notation, and the tables and remarks that show them."""

import pytest
from matplotlib.mathtext import MathTextParser

from charmtag.amplitude.fitting.stored import write_model
from charmtag.amplitude.model.labels import amplitude_labels, given_labels, with_labels
from charmtag.amplitude.model.schema import Model
from charmtag.config.labels import labels_of
from charmtag.core.errors import InputError
from charmtag.pipeline.loading import load_project
from charmtag.pipeline.signals import Pipeline
from charmtag.pipeline.stage import are_equal
from charmtag.pipeline.variation_plan import varied_stages
from charmtag.pipeline.variations import plan_of
from charmtag.report.attention import checks_not_run
from charmtag.report.labels import Labels
from charmtag.report.math_text import as_html, as_plain
from charmtag.report.presentation import labelled
from charmtag.report.selection_records import CutFlows
from charmtag.report.tables.amplitudes import amplitude_table
from charmtag.report.tables.selection import cut_flows
from charmtag.report.tables.table_layout import TextTable
from charmtag.results import kinds
from charmtag.results.collection import Results
from charmtag.results.quantity import Quantity
from charmtag.settings.documents import load_settings, overlay, validate
from helpers import ROOT, summary_of

CHAINS = {
    "rho_s": "D0[S]{rho0{pi+,pi-},K*bar0{K-,pi+}}",
    "rho_d": "D0[D]{rho0{pi+,pi-},K*bar0{K-,pi+}}",
    "a1": "D0{a1(1260)+[S]{rho0{pi+,pi-},pi+},K-}",
    "flat": "D0{Kpi_S{K-,pi+},rho0{pi+,pi-}}",
}
MODEL = {
    "decay": "D0 -> K- pi+ pi+ pi-",
    "resonances": {
        "K*bar0": {"jp": "1-", "mass": 0.896, "width": 0.047},
        "a1(1260)+": {"jp": "1+", "mass": 1.23, "width": 0.4},
        "Kpi_S": {"jp": "0+", "shape": "flat"},
    },
    "reference": "a1",
    "amplitudes": {k: {"chain": c, "magnitude": 1, "phase": 0} for k, c in CHAINS.items()},
    "groups": {"vv": ["rho_s", "rho_d"], "mine": {"amplitudes": ["a1", "flat"], "label": "rest"}},
}


def test_amplitudes_and_groups_read_as_their_decays():
    labels = amplitude_labels(validate(Model, MODEL, ""))

    assert {name: as_plain(label) for name, label in labels.items()} == {
        "rho_s": "[ρ0K*0]S",
        "rho_d": "[ρ0K*0]D",
        "a1": "a1(1260)+[ρ0π+]SK−",
        "flat": "(K−π+)Sρ0",
        "vv": "ρ0K*0",
        "mine": "rest",
    }
    for label in labels.values():
        MathTextParser("path").parse(label)


@pytest.mark.parametrize(
    ("labels", "message"),
    [({"rho": "x"}, "unknown resonance"), ({"vv": "$x"}, "not closed"), ({"vv": "\to"}, "quotes")],
)
def test_a_bad_label_is_refused(labels, message):
    with pytest.raises(InputError, match=f"labels.*{message}"):
        validate(Model, MODEL | {"labels": labels}, "")


def test_a_label_changes_the_settings_of_no_selection_or_fit(project):
    mine = {"label": "mine"}
    changes = mine | {"cuts": {"best_tag": mine}, "tag_modes": {"ks_pi": mine}}
    changes |= {"amplitude": {"model": {"amplitudes": {"Kst": mine}}}}
    changes |= {"systematics": {"radii": mine}}
    changed = load_project(ROOT, changes={"analyses": {"dp_kskspi": changes}})
    before, after = (Pipeline(one).signals["dp_kskspi"] for one in (project, changed))
    labels = labels_of(after.analysis)

    assert {labels.signal, labels.cuts["best_tag"], labels.tags["ks_pi"]} == {"mine"}
    assert {labels.amplitudes["Kst"], labels.sources["radii"]} == {"mine"}
    for old, new in zip(varied_stages(before), varied_stages(after), strict=True):
        assert are_equal(old.settings(), new.settings()), old.label


@pytest.mark.parametrize("text", [r"$\href{x}{y}$", "$a{$", "$}$", "5 $", "$<b>^$"])
def test_faulty_math_stays_text(text):
    assert as_html(text).unescape() == text


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("abs(mass(sig1, sig3) - 0.5) >= 0.1 && !mine", "|M(Kπ(2)) − 0.5| ≥ 0.1 GeV and not mine"),
        ("veto: 0.4 < mass(tag2, tag3) < 0.5", "veto: 0.4 < Mtag(ηX3) < 0.5 GeV"),
        ("tag_ks2_chi2 < 100 || !(a && b)", "χ2tag(KS0(2)) < 100 or not (a and b)"),
        ("sig_delta_e from -0.02 to 0.02", "-0.02 ≤ ΔEsig ≤ 0.02 GeV"),
        ("the smallest (a - (b - c)) * 2, per mode", "the smallest (a − (b − c)) × 2, per mode"),
        ("dE / 2 > 3", "my ΔE / 2 > 3 MeV"),
        ("p4[0][1] > 1", "p4[0][1] > 1"),
    ],
)
def test_a_cut_reads_as_in_a_paper(written, shown):
    table = TextTable("cuts", "selection", "", ["cut", "requirement"], [["mine", written]])
    labels = Labels(
        signals={"a": "a"},
        daughters=["K", r"\pi", r"\pi"],
        tag_daughters={"mine": ["K", r"\eta", ""]},
        variables={"(dE)": r"my $\Delta E$ (MeV)"},
    )
    ((_, requirement),) = labelled(table, labels).rows

    assert as_plain(requirement) == shown
    MathTextParser("path").parse(requirement)


def test_the_examples_tags_bins_and_backgrounds_have_their_notation(project):
    labels = labels_of(project.signals["ds_kkpipi0"])
    in_bins = labels_of(load_project(ROOT, [ROOT / "config/more.yaml"]).signals["d0_kenu"])

    assert as_plain(labels.notation("ks_veto").term("mass(tag2, tag3)").text) == "Mtag(π+π−)"
    assert as_plain(labels.notation("veto_abc").term("mass(tag1, sig4)").text) == "M(π0 [X1]tag)"
    assert as_plain(labels.components["d_to_ks_pi"]) == "D− → KS0π−"
    assert in_bins.bins["q2_1"] == "−0.1 ≤ $q^2$ < 0.2 GeV²"


def test_a_written_model_keeps_its_labels(tmp_path):
    given = MODEL | {"labels": {"Kpi_S": "Kπ wave"}}
    given["amplitudes"] = overlay(MODEL["amplitudes"], {"a1": {"label": "$a_1$ K"}})
    model = validate(Model, given, "")
    stored = Model.model_validate(model.model_dump(mode="json"))
    write_model(tmp_path / "model.yaml", with_labels(stored, given_labels(model)), "")
    labels = amplitude_labels(load_settings(Model, tmp_path / "model.yaml"))

    assert labels == amplitude_labels(model) != amplitude_labels(stored)
    assert (labels["a1"], labels["mine"]) == ("$a_1$ K", "rest")


def test_a_variation_may_remove_an_amplitude_that_is_drawn_and_scanned():
    removal = {"amplitude": {"model": {"amplitudes": {"KpiS": None}}}}
    changes = {"amplitude": {"plots": {"components": ["Kst", "KpiS"]}}}
    changes["systematics"] = {"model": {"variations": {"without": removal}}}
    others = dict.fromkeys(["ds_kkpipi0", "ds_kskpipi", "d_kpiomega", "ds_rare_ee"])
    project = load_project(ROOT, changes={"analyses": others | {"dp_kskspi": changes}})
    plan = plan_of(Pipeline(project).signals["dp_kskspi"], "without")

    assert [*plan.varied.analysis.amplitude.model.amplitudes] == ["Kst"]
    assert "fit_amplitudes" in plan.labels


def test_a_cut_flow_has_the_signal_mcs_efficiencies():
    def flow(sample, *counts):
        left = {f"cut{k}": {"candidates": 2 * n, "events": n} for k, n in enumerate(counts)}
        return CutFlows(sample=sample, selections={"mine": left})

    (table,) = cut_flows([flow("data", 9, 8, 7, 6, 5), flow("signal_mc", 200, 100, 80, 0, 0)])

    assert [row[-2] for row in table.rows] == ["100.0", "50.0", "80.0", "0.0", ""]
    assert [row[-1] for row in table.rows] == ["100.0", "50.0", "40.0", "0.0", "0.0"]


def test_one_table_has_phases_fractions_and_significances():
    phases = {"a": Quantity(0), "b": Quantity(1.23, stat=0.12, syst=0.05)}
    fractions = {"both": Quantity(0.9, stat=0.01), "a": Quantity(0.7, stat=0.02)}
    fractions["b"] = Quantity(0.4, stat=0.03)
    summary = summary_of(
        results=Results({kinds.PHASES: phases, kinds.FRACTIONS: fractions}),
        interference={"names": ["a", "b"], "matrix": [[0.7, -0.1], [-0.1, 0.4]]},
        significances={"b": {"delta_nll": 20, "significance": 6.0}},
    )

    assert amplitude_table(summary).rows == [
        ["a", "0 (fixed)", "70.0 ± 2.0", ""],
        ["b", "1.23 ± 0.12 ± 0.05", "40.0 ± 3.0", "6.0"],
        ["sum of the amplitudes", "", "110.0", ""],
        ["both", "", "90.0 ± 1.0", ""],
    ]


def test_only_checks_that_apply_are_missed():
    counted = summary_of(signal_yield={"value": 50, "stat": 8})

    assert [*checks_not_run(summary_of(), has_true_decays=True)] == []
    assert ["yield_toys" in found.text for found in checks_not_run(counted, False)] == [True, False]
