"""Sources, their shorthand and rules, and which stages a variation repeats."""

import numpy as np
import pytest
from pydantic_core import to_json

from charmtag.amplitude.sampling.overlaps import overlaps_near, phase_space_overlaps
from charmtag.branching.derived import Measured
from charmtag.branching.printed import printed_systematic
from charmtag.branching.settings import Branching, BranchingRatio, Limit, Published
from charmtag.core.errors import FitError, InputError
from charmtag.pipeline.loading import load_project
from charmtag.pipeline.signals import Pipeline
from charmtag.pipeline.variations import plan_of, variations_in_use, variations_of
from charmtag.results.branching_fraction import BranchingResults
from charmtag.results.collection import Results
from charmtag.results.kinds import FRACTIONS, MAGNITUDES, PHASES
from charmtag.results.quantity import Quantity
from charmtag.results.uncertainties import VariationResult
from charmtag.settings.documents import validate
from charmtag.steps.simulate import Simulate
from charmtag.systematics.budget import SourceEvaluator, require_valid
from charmtag.systematics.combination import merged, ratio_slopes
from charmtag.systematics.consistency import consistency
from charmtag.systematics.limits import final_limit
from charmtag.systematics.rules import SourceShifts, totals
from charmtag.systematics.settings import Source
from charmtag.systematics.shifts import compared, shifts_between
from helpers import ROOT, example_alone, pull_study, two_peaks


@pytest.fixture(scope="module")
def signals():
    return Pipeline(load_project(ROOT, [ROOT / "config/paper.yaml"])).signals


@pytest.fixture
def plan(tmp_path):
    def of(source, analysis="ds_kkpipi0", name="mine"):
        text = f"analyses:\n  {analysis}:\n    systematics:\n      own: {source}\n"
        (tmp_path / "mine.yaml").write_text(text)
        return plan_of(
            Pipeline(example_alone(analysis, tmp_path / "mine.yaml")).signals[analysis], name
        )

    return of


def branching_results(value, **fields):
    return BranchingResults(data="toy", branching_fraction=Quantity(value), sensitivity=1, **fields)


@pytest.mark.parametrize(
    ("name", "printed"), [("ds_kkpipi0", 3.2), ("ds_kskpipi", 3.3), ("dp_kskspi", 1.6)]
)
def test_the_printed_sources_add_up_and_are_all_configured(project, name, printed):
    analysis = project.signals[name]

    assert round(100 * printed_systematic(analysis.published), 1) == printed
    assert 100 * analysis.published.total_systematic == pytest.approx(printed)
    assert analysis.published.systematics.keys() <= analysis.systematics.keys()


@pytest.mark.parametrize("name", ["ds_kkpipi0", "ds_kskpipi", "dp_kskspi"])
def test_the_printed_amplitude_systematics_add_up_and_are_all_configured(project, name):
    analysis = project.signals[name]
    paper, budget = analysis.published, analysis.published.amplitude_systematics

    assert {*budget.sources} - {*analysis.systematics} == {"total"}
    assert paper.significances.keys() <= analysis.amplitude.model.amplitudes.keys()
    for kind in ("phases", "fractions", "ratios"):
        assert getattr(budget, kind).keys() == getattr(paper, kind).keys()
        for *sources, total in getattr(budget, kind).values():
            assert np.linalg.norm(sources) == pytest.approx(total, abs=0.02)


@pytest.mark.parametrize("numbers", [[1], [1, -0.1], [1, 0.1, -0.1], [1, 0.1, 0.1, 0.1]])
def test_a_published_result_needs_its_errors(numbers):
    with pytest.raises(InputError, match=r"fractions\.a: write \[value, stat\]"):
        validate(Published, {"reference": "", "fractions": {"a": numbers}}, "paper.yaml")


@pytest.mark.parametrize("name", ["ds_kkpipi0", "ds_kskpipi", "dp_kskspi"])
def test_numbers_per_track_add_up_to_the_papers(project, name):
    analysis = project.signals[name]
    nominal = Measured(name, analysis.branching, branching_results(1.0), Results())
    budget = SourceEvaluator(nominal, analysis.decay.daughters, {}, {})
    quoted = {
        key: budget.of(source, []) for key, source in analysis.systematics.items() if source.quoted
    }

    assert len(quoted) >= 3
    for key, source in totals(quoted, [f"branching_fractions.{name}"]).sources.items():
        assert source.kind == "quoted"
        assert [*source.errors.values()] == pytest.approx(
            [analysis.published.systematics[key]], abs=0.0005
        )


@pytest.mark.slow
def test_the_papers_configuration_runs_every_variation_and_none_changes_the_toy_data(signals):
    def data_of(signal):
        return to_json(Simulate.settings_for([signal], "dataset", "data", 0))

    assert sum(len(variations_of(signal)) for signal in signals.values()) > 200
    for signal in signals.values():
        assert variations_in_use(signal) == list(variations_of(signal))
        for name in variations_of(signal):
            plan = plan_of(signal, name)
            assert plan.new_samples in ([], ["signal_mc"])
        assert data_of(plan.candidates) == data_of(signal)


def test_the_shorthand_moves_each_parameter_up_and_down(signals):
    def varied(name):
        return plan_of(signals["ds_kkpipi0"], name).varied.analysis.amplitude

    nominal = signals["ds_kkpipi0"].analysis.amplitude.model.parameters
    for name, changed in {
        "K1_1270_width_down": {"K1(1270).width": 0.080},
        "Kstp_mass_up": {"K*+.mass": 0.89192},
        "a0_channels_2_coupling_up": {"a0.coupling2": 0.311672},
    }.items():
        assert varied(name).model.parameters == pytest.approx(nominal | changed)
    assert varied("background_purity_shift_down").background.purity_shift == -1
    assert (
        "f1420_KstK"
        in plan_of(
            signals["ds_kskpipi"], "with_f1420_KstK"
        ).varied.analysis.amplitude.model.amplitudes
    )


SELECT = ["select data", "select inclusive_mc", "select signal_mc"]
AMPLITUDE = ["fit_yields purity", "amplitude_samples", "fit_amplitudes"]
YIELDS = ["fit_yields single_tags", "fit_yields double_tags"]
CUT = "{cuts: {ks_mass: {window: [0.488, 0.511]}}}"


@pytest.mark.parametrize(
    ("overlay", "affects", "stages"),
    [
        (
            "{amplitude: {model: {barrier: {radius: 4}}}}",
            "both",
            ["overlaps", "fit_amplitudes", "branching"],
        ),
        (CUT, "both", [*SELECT, *YIELDS, *AMPLITUDE, "branching"]),
        (CUT, "amplitude", [*SELECT, *AMPLITUDE]),
        (CUT, "branching", [*SELECT, *YIELDS, "branching"]),
        (
            "{yields: {double_tags: {polynomial: 2}}}",
            "both",
            ["fit_yields double_tags", "branching"],
        ),
        ("{branching: {subdecays: 0.9}}", "both", ["branching"]),
        ("{signal_mc: {events: 5}}", "amplitude", ["candidates signal_mc", SELECT[2], *AMPLITUDE]),
    ],
)
def test_a_variation_repeats_what_it_touches(plan, overlay, affects, stages):
    assert plan(f"{{affects: {affects}, variations: {{mine: {overlay}}}}}").labels == stages


def test_another_decay_model_keeps_the_optimised_cuts_and_the_data(signals):
    assert plan_of(signals["ds_rare_ee/k_pi0_ee"], "resonant_hadrons").labels == [
        "candidates signal_mc",
        "select signal_mc",
        "fit_yields untagged",
        "branching",
    ]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("{variations: {mine: {amplitude: {model: {barrier: {radius: 3}}}}}}", "changes no result"),
        ("{variations: {mine: {yields: {purity: {label: x}}}}}", "changes no result"),
        ("{variations: {mine: {cutz: 1}}}", "cutz: unknown key 'cutz'; did you mean 'cuts'?"),
        ("{variations: {mine: {cuts: {c3_fit: {keep: chi2_c9 < 1}}}}}", "'chi2_c9' is missing"),
        ("{variations: {mine: {reconstruction: {hopeless_chi2: 9}}}}", "needs the raw events"),
        ("{variations: {mine: {dataset: psi3770}}}", "in mine"),
        ("{variations: {mine: {toys: {}}}}", "cannot vary toys"),
        ("{variations: {rho_breit_wigner: {tags: [ks_k]}}}", "rho_lineshape has a variation"),
        ("{vary: {amplitude: {model: {resonances: {phy: {mass: 1}}}}}}", "did you mean 'phi'?"),
        ("{vary: {amplitude: {momenta: 1}}}", "only a number varies"),
        ("{vary: {amplitude: {starts: 1}}, quoted: 0.01}", "give one of"),
        ("{quoted: 1.5}", "not in percent"),
        ("{quoted: {kaon: 0.01}}", "unknown particle 'kaon'"),
        ("{computed: fit_bias, study: tenfould}", "did you mean 'tenfold'?"),
        ("{rule: largest_limit, vary: {amplitude: {starts: 1}}}", "has no limit"),
    ],
)
def test_a_bad_source_is_refused_with_its_line(plan, source, message):
    with pytest.raises(
        InputError, match=r"mine\.yaml:4: analyses\.ds_kkpipi0\.systematics\.own"
    ) as refusal:
        plan(source)

    assert message in str(refusal.value)


def source(rule, correlated=True, **groups):
    shifts = {
        key: {f"{key}{k}": shift for k, shift in enumerate(group)} for key, group in groups.items()
    }
    return SourceShifts(kind="varied", rule=rule, correlated=correlated, groups=shifts)


@pytest.mark.parametrize(
    ("rule", "error"),
    [
        ("largest", 4),
        ("quadrature", 5),
        ("spread", np.std([3, -1, 2, -4], ddof=1)),
        ("largest_limit", 0),
    ],
)
def test_the_rules(rule, error):
    shifts = source(rule, mass=[{"x": 3}, {"x": -1}], width=[{"x": 2}, {"x": -4}])

    assert totals({"source": shifts}, ["x"]).total.get("x", 0) == pytest.approx(error)


def test_totals_keep_the_correlations():
    opposite = source("largest", a=[{"x": 2.9, "y": -3}, {"x": -3, "y": 2.9}])
    result = totals({"opposite": opposite, "one": source("largest", b=[{"x": 4}])}, ["x", "y"])

    assert result.total == pytest.approx({"x": 5, "y": 3})
    assert result.correlations.matrix[0, 1] == pytest.approx(-9 / 15)


@pytest.mark.parametrize(("correlated", "error"), [(True, 0.01), (False, np.hypot(0.03, 0.02))])
def test_a_shared_source_cancels_in_a_ratio(correlated, error):
    values, ratios = {"a": 2.0, "b": 4.0}, {"R": BranchingRatio(numerator="a", denominator="b")}
    signals = {
        name: source(
            "quadrature", correlated, quoted=[{f"branching_fractions.{name}": share * values[name]}]
        )
        for name, share in (("a", 0.03), ("b", 0.02))
    }
    shifts = merged([*signals.values()]).propagated(ratio_slopes(values, ratios))
    found = totals({"source": shifts}, ["ratios.R"])

    assert found.total["ratios.R"] == pytest.approx(0.5 * error)


def test_an_intermediate_process_moves_with_its_total_and_its_fraction():
    settings = Branching(subdecays=1, intermediate={"part": {"fraction": "f", "subdecays": 0.5}})
    fitted = Results({FRACTIONS: {"f": Quantity(0.4, stat=0.02)}})
    nominal = Measured("all", settings, branching_results(0.05, tag_shares={"t": 0.25}), fitted)
    budget = SourceEvaluator(nominal, ["K-"], {"s": pull_study({"fractions.f": 0.8})}, {})
    sources = {"tag": Source(quoted={"t": 0.12}), "bias": Source(computed="fit_bias", study="s")}
    total = totals(budget.shifts(sources, []).sources, list(nominal.varied.by_key())).total

    assert total["branching_fractions.all"] == pytest.approx(0.05 * 0.03)
    assert total["branching_fractions.part"] == pytest.approx(0.04 * np.hypot(0.03, 0.04))


def test_phase_shifts_wrap_and_barlows_test_needs_another_sample():
    nominal = Results({PHASES: {"a": Quantity(3.13, stat=0.04)}})
    varied = Results({PHASES: {"a": Quantity(-3.13, stat=0.05), "new": Quantity(1.0)}})
    phases, shift = compared(nominal, varied, changes_sample=True)["phases"], 2 * np.pi - 6.26

    assert [phases["a"].shift, phases["a"].in_errors, phases["a"].barlow] == pytest.approx(
        [shift, shift / 0.04, shift / 0.03]
    )
    assert phases["new"].as_json() == {"value": 1.0}
    assert compared(nominal, varied, changes_sample=False)["phases"]["a"].barlow is None


def variation(name, **fields):
    return VariationResult(variation=name, group=name, stages=[], data="toy", **fields)


def test_the_largest_limit_is_taken_and_smeared():
    scan = {"yields": [0, 20], "delta_nll": [0, 20]}
    others = [
        variation(name, sensitivity=sensitivity, likelihood=scan)
        for name, sensitivity in (("lower", 0.9), ("higher", 1.2))
    ]
    nominal = branching_results(0.0, likelihood=scan)
    sharp, smeared = (final_limit(nominal, others, systematic, Limit()) for systematic in (0, 0.18))

    assert (sharp.variation, sharp.value) == ("higher", pytest.approx(1.2 * 2.303, abs=0.002))
    assert smeared.value > 1.05 * sharp.value
    assert smeared.without_systematics == pytest.approx(2.303, abs=0.001)


def test_parts_that_disagree_or_fail_are_reported():
    def part(name, value):
        return variation(name, branching_fraction=Quantity(value, stat=0.3, mc_stat=0.4))

    broken = variation("c", valid=False, problem="no candidates")

    assert consistency([part("a", 1), part("b", 3)]).chi2 == pytest.approx(8)
    assert consistency([part("a", 1), broken]).as_json().keys() == {"parts", "failed"}
    with pytest.raises(FitError, match=r"1 of 2 variations failed: c \(no candidates\)"):
        require_valid([part("a", 1), broken])


@pytest.mark.slow
def test_overlaps_near_the_nominal_ones_add_no_noise():
    nominal, varied = two_peaks(), two_peaks(resonances={"V": {"width": 0.155}})
    parts = phase_space_overlaps(nominal, 2_000_000)
    scale = np.sqrt(np.outer(parts.diagonal(), parts.diagonal()).real)
    # The same events for both models give the change itself precisely.
    change = phase_space_overlaps(varied, 2_000_000) - parts

    assert np.abs((overlaps_near(nominal, nominal, parts, 1) - parts) / scale).max() < 1e-10
    assert np.abs(change / scale).max() > 0.02
    assert np.abs((overlaps_near(varied, nominal, parts, 1) - parts - change) / scale).max() < 3e-4


def test_rounding_is_no_shift():
    nominal, varied = (
        Results({MAGNITUDES: {"reference": Quantity(first), "other": Quantity(second, 0.1)}})
        for first, second in ((1.0, 2.0), (1 - 2**-53, 2 + 2**-30))
    )

    assert shifts_between(nominal, varied) == {
        "magnitudes.reference": 0,
        "magnitudes.other": 2**-30,
    }
