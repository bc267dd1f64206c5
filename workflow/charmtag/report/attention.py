"""What a reviewer of the results should look at first."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from charmtag.report.agreement import MEAN_LIMITS, WIDTH_LIMITS, fit_chi2
from charmtag.report.tables.cells import estimate
from charmtag.results import kinds
from charmtag.results.amplitude_fit import LocalMinimum
from charmtag.results.chi2 import chi2_probability
from charmtag.results.quantity import Topic
from charmtag.results.studies import Pull
from charmtag.results.summary import Summary
from charmtag.yields.results import YieldFit

_LEAST_PROBABILITY = 0.01
_LEAST_OF_A_YIELD_FIT = 0.001  # There are many such fits, so a few will be poor by chance.
_NEAR_MINIMUM = 2.0  # in NLL
_SIGMAS = 3
_PURITY_CHECKS = "purity_checks"


class Concern(NamedTuple):
    """`topic` names the part of the page that tells more."""

    kind: str
    topic: Topic
    text: str


def _biases(name: str, pull: Pull) -> Iterator[str]:
    """A mean or width counts if it is out of tolerance, and too far out for a fluctuation."""
    for moment, value, error, (low, high) in (
        ("mean", pull.mean, pull.error_of_mean, MEAN_LIMITS),
        ("width", pull.width, pull.error_of_width, WIDTH_LIMITS),
    ):
        if not low <= value <= high and abs(value - (low + high) / 2) > _SIGMAS * error:
            yield f"{name} has {moment} {value:.2f}"


def _of_toys(study: str, pulls: Mapping[str, Pull], runs: Sequence[Pull]) -> Iterator[Concern]:
    if failed := sum(run.failed for run in runs):
        text = f"{failed} of the {sum(run.toys for run in runs)} toys of {study} failed"
        yield Concern("failed fits", "toys", text)
    if biases := [text for name, pull in pulls.items() for text in _biases(name, pull)]:
        yield Concern("biased pulls", "toys", f"in the toys of {study}, {', '.join(biases)}")


def _of_studies(summary: Summary) -> Iterator[Concern]:
    for name, study in summary.pull_studies.items():
        yield from _of_toys(name, study.pulls, list(study.pulls.values())[:1])
        if lower := study.random_starts.lower:
            text = f"random starts found a lower minimum in {lower} toys of {name}"
            yield Concern("near-equal minima", "toys", text)
    for name, yields in summary.yield_studies.items():
        levels = {f"the yield of {level.truth:.0f}": level for level in yields.levels}
        yield from _of_toys(name, levels, yields.levels)


def _poor(topic: Topic, name: str, chi2: float | None, count: str, probability: float) -> Concern:
    text = f"{name} has χ² = {chi2:.1f} for {count}, p = {probability:.1g}"
    return Concern("poor χ²", topic, text)


def _of_tests(summary: Summary) -> Iterator[Concern]:
    def tested(
        name: str, chi2: float | None, ndof: int | None, probability: float | None
    ) -> Iterator[Concern]:
        if probability is not None and probability < _LEAST_PROBABILITY:
            yield _poor("checks", name, chi2, f"{ndof} degrees of freedom", probability)

    for key, test in summary.closure.items():
        name = f"the closure of the {key.replace('_', ' ')}"
        yield from tested(name, test.chi2, test.ndof, test.probability)
    for key, check in summary.checks.items():
        yield from tested(f"the check {key}", check.chi2, check.ndof, check.probability)
        for part, problem in check.failed.items():
            yield Concern("failed fits", "checks", f"in the check {key}, {part} failed: {problem}")
    if summary.fit:
        test = summary.fit.goodness
        yield from tested("the amplitude fit", test.chi2, test.ndof, test.probability_at_most)
    if summary.fit and (unbinned := summary.fit.unbinned_goodness):
        name = "the amplitude fit's unbinned test"
        yield from tested(name, unbinned.chi2, unbinned.ndof, unbinned.probability)


def _of_minima(minima: Sequence[LocalMinimum]) -> Iterator[Concern]:
    rises = [minimum.nll - minima[0].nll for minimum in minima[1:]]
    if near := [f"{rise:.2f}" for rise in rises if rise < _NEAR_MINIMUM]:
        text = f"the amplitude fit has other minima at ΔNLL = {', '.join(near)}"
        yield Concern("near-equal minima", "checks", text)
    if rises and minima[0].starts == 1:
        text = "only one start found the amplitude fit's best minimum; raise amplitude.starts"
        yield Concern("near-equal minima", "checks", text)


def _of_yield_fit(kind: str, fit: YieldFit) -> Iterator[Concern]:
    for region, part in (fit.regions or {"": fit}).items():
        name = " ".join(filter(None, [kind, fit.name, region]))
        if not part.valid:
            yield Concern("failed fits", "yields", f"the fit {name} failed: {part.problem}")
            continue
        tests = [(chi2_probability(*test), *test) for test in map(fit_chi2, part.plots) if test]
        if tests and min(tests)[0] < _LEAST_OF_A_YIELD_FIT:
            probability, chi2, bins = min(tests)
            yield _poor("yields", f"the fit {name}", chi2, f"{bins} bins", probability)


def _of_variations(summary: Summary) -> Iterator[Concern]:
    for name, worst in summary.systematics.goodness.items():
        if worst.rejected:
            count = f"{worst.rejected_fits} of its {worst.fits} fits are much worse; "
            text = f"in {name}, {count * (worst.fits > 1)}{worst.fit} has {worst.as_text()}"
            yield Concern("rejected variation", "systematics", text)


def _of_inputs(summary: Summary) -> Iterator[Concern]:
    for mass, test in summary.reweighting.items():
        if test.probability is not None and test.probability < _LEAST_OF_A_YIELD_FIT:
            name = f"the Dalitz reweighting in {mass}"
            yield _poor("results", name, test.chi2, f"{test.ndof} bins", test.probability)
    for name, cut in summary.optimised_cuts.items():
        if count := sum(cut.at_limits.values()):
            text = (
                f"{count} of the {cut.values} optimised values of {name} lie on the limits of "
                f"their scans; widen those of {', '.join(cut.at_limits)}, or fix them"
            )
            yield Concern("cut at its limit", "selection", text)
    for check in (q for q in summary.results if q.kind.key == _PURITY_CHECKS):
        if check.generated is not None and abs(check.value - check.generated) > _SIGMAS * (
            check.statistical_error()
        ):
            text = (
                f"in {check.name}, the fit of the inclusive MC gives {estimate(check, 100)}%, "
                f"where its true purity is {100 * check.generated:.1f}%"
            )
            yield Concern("biased purity", check.kind.topic, text)


def partial_systematics(summary: Summary) -> Iterator[Concern]:
    if left_out := summary.systematics.left_out:
        text = f"the totals leave out {', '.join(left_out)}; set variations: all"
        yield Concern("partial systematics", "systematics", text)
    elif not summary.systematics.sources:
        yield Concern("partial systematics", "results", "no systematic uncertainty is configured")


def checks_not_run(summary: Summary, has_true_decays: bool) -> Iterator[Concern]:
    """Yield the usual checks that would apply to a signal, but of which it has no result."""
    missing = []
    if summary.fit and not summary.pull_studies:
        missing.append("no toys test the amplitude fit's pulls; add toys")
    if summary.fit and not summary.candidates and not summary.blinded:
        missing.append("no further amplitude was tried; add amplitude.model_building.candidates")
    if summary.fit and sum(minimum.starts for minimum in summary.fit.minima) == 1:
        missing.append("no random start looked for other minima; raise amplitude.starts")
    if summary.results[kinds.SIGNAL_YIELD] and not summary.yield_studies:
        missing.append("no toys test the fit of the signal's yield; add yield_toys")
    if summary.results[kinds.BRANCHING_FRACTIONS] and not summary.checks:
        missing.append(
            "the branching fraction was not compared between parts of the sample; add checks, "
            "and set variations: all unless they are quick"
        )
    if not has_true_decays:
        missing.append(
            "no background was counted by its true decay; that needs inclusive MC with the "
            "columns tag_decay and sig_decay"
        )
    return (Concern("not run", "checks", text) for text in missing)


def concerns(summary: Summary, fits: Mapping[str, Sequence[YieldFit]]) -> Iterator[Concern]:
    """Yield the doubts about a summary and its yield `fits`, which are given by file name."""
    yield from (Concern("warning", "results", text) for text in summary.warnings)
    for kind, of_a_kind in fits.items():
        for fit in of_a_kind:
            yield from _of_yield_fit(kind, fit)
    yield from _of_tests(summary)
    yield from _of_inputs(summary)
    yield from _of_variations(summary)
    yield from _of_minima(summary.fit.minima if summary.fit else [])
    yield from _of_studies(summary)
