"""What a reviewer of the results should look at first."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from charmtag.report.agreement import MEAN_LIMITS, WIDTH_LIMITS, fit_chi2
from charmtag.results.chi2 import chi2_probability

Result = Mapping[str, Any]
_LEAST_PROBABILITY = 0.01
_LEAST_OF_A_YIELD_FIT = 0.001  # there are many of them
_NEAR_MINIMUM = 2.0  # in NLL
_SIGMAS = 3


class Concern(NamedTuple):
    """`topic` names the part of the page that tells more."""

    kind: str
    topic: str
    text: str


def _biases(name: str, pull: Result) -> Iterator[str]:
    """A pull counts if it is out of tolerance, and not just by the chance of few toys."""
    if pull["width"] is None:
        return
    error = pull["width"] / math.sqrt(pull["toys"] - pull["failed"])
    tests = (("mean", MEAN_LIMITS, error), ("width", WIDTH_LIMITS, error / math.sqrt(2)))
    for key, (low, high), sigma in tests:
        if not low <= pull[key] <= high and abs(pull[key] - (low + high) / 2) > _SIGMAS * sigma:
            yield f"{name} has {key} {pull[key]:.2f}"


def _of_toys(study: str, pulls: Mapping[str, Result], runs: Sequence[Result]) -> Iterator[Concern]:
    if failed := sum(own["failed"] for own in runs):
        text = f"{failed} of the {sum(own['toys'] for own in runs)} toys of {study} failed"
        yield Concern("failed fits", "toys", text)
    if biases := [text for name, own in pulls.items() for text in _biases(name, own)]:
        yield Concern("biased pulls", "toys", f"in the toys of {study}, {', '.join(biases)}")


def _of_studies(summary: Result) -> Iterator[Concern]:
    for name, study in summary.get("pull_studies", {}).items():
        yield from _of_toys(name, study["pulls"], list(study["pulls"].values())[:1])
        if lower := study["random_starts"]["lower"]:
            text = f"random starts found a lower minimum in {lower} toys of {name}"
            yield Concern("near-equal minima", "toys", text)
    for name, study in summary.get("yield_studies", {}).items():
        levels = {f"the yield of {own['truth']:.0f}": own for own in study["levels"]}
        yield from _of_toys(name, levels, study["levels"])


def _poor(topic: str, name: str, chi2: float, count: str, probability: float) -> Concern:
    return Concern(
        "poor χ²", topic, f"{name} has χ² = {chi2:.1f} for {count}, p = {probability:.1g}"
    )


def _of_tests(summary: Result) -> Iterator[Concern]:
    tests = {f"the closure of the {k.replace('_', ' ')}": n for k, n in summary["closure"].items()}
    tests |= {f"the check {name}": own for name, own in summary.get("checks", {}).items()}
    if "fit" in summary:
        tests["the amplitude fit"] = summary["fit"]["goodness"]
    for name, own in tests.items():
        probability = own.get("probability_at_most", own.get("probability", 1))
        if probability < _LEAST_PROBABILITY:
            yield _poor(
                "checks", name, own["chi2"], f"{own['ndof']} degrees of freedom", probability
            )
        for part, problem in own.get("failed", {}).items():
            yield Concern("failed fits", "checks", f"in {name}, {part} failed: {problem}")


def _of_minima(minima: Sequence[Result]) -> Iterator[Concern]:
    rises = [own["nll"] - minima[0]["nll"] for own in minima[1:]]
    if near := [f"{own:.2f}" for own in rises if own < _NEAR_MINIMUM]:
        text = f"the amplitude fit has other minima at ΔNLL = {', '.join(near)}"
        yield Concern("near-equal minima", "checks", text)
    if rises and minima[0]["starts"] == 1:
        text = "only one start found the amplitude fit's best minimum; raise amplitude.starts"
        yield Concern("near-equal minima", "checks", text)


def _of_yield_fit(kind: str, fit: Result) -> Iterator[Concern]:
    for region, own in fit.get("regions", {"": fit}).items():
        name = " ".join(filter(None, [kind, fit["sample"], fit["group"], fit["mode"], region]))
        if not own["valid"]:
            yield Concern("failed fits", "yields", f"the fit {name} failed: {own['problem']}")
            continue
        tests = [(chi2_probability(*n), *n) for n in map(fit_chi2, own["plots"]) if n]
        if tests and min(tests)[0] < _LEAST_OF_A_YIELD_FIT:
            probability, chi2, bins = min(tests)
            yield _poor("yields", f"the fit {name}", chi2, f"{bins} bins", probability)


def partial_systematics(summary: Result) -> Iterator[Concern]:
    if left_out := summary["systematics"]["left_out"]:
        text = f"the totals leave out {', '.join(left_out)}; set variations: all"
        yield Concern("partial systematics", "systematics", text)
    elif not summary["systematics"]["sources"]:
        yield Concern("partial systematics", "results", "no systematic uncertainty is configured")


def concerns(summary: Result, fits: Mapping[str, Sequence[Result]]) -> Iterator[Concern]:
    """`fits` holds the yield fits by their kind."""
    yield from (Concern("warning", "results", text) for text in summary.get("warnings", ()))
    for kind, each in fits.items():
        for fit in each:
            yield from _of_yield_fit(kind, fit)
    yield from _of_tests(summary)
    yield from _of_minima(summary.get("fit", {}).get("minima", []))
    yield from _of_studies(summary)
