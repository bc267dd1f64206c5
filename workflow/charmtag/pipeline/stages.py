"""The stages from candidates to a branching fraction, with the files that connect them.

The rules of the nominal analysis take their inputs from here, and a variation repeats those
stages that it changes. Paths are relative to a signal's folder.
"""

from collections.abc import Iterator
from typing import NamedTuple

from charmtag.config.analysis import Analysis
from charmtag.formats.candidates import DATA, INCLUSIVE_MC, SAMPLES, SIGNAL_MC, SINGLE_TAGS
from charmtag.pipeline.slices import Slices

BRANCHING, FIT, OVERLAPS = "branching.json", "amplitude/fit.json", "amplitude/overlaps.npz"
_OPTIMISED, _SAMPLES = "selected/optimised_cuts.json", "amplitude/samples.npz"


class Stage(NamedTuple):
    """`part` is the result that it serves: amplitude, branching, or both."""

    step: str
    wildcards: dict[str, str]
    part: str
    inputs: dict[str, list[str]]
    outputs: dict[str, str]

    @property
    def label(self) -> str:
        return " ".join([self.step, *self.wildcards.values()])


def candidate_files(share: Slices, analysis: str, sample: str) -> list[str]:
    return [f"candidates/{sample}/{chunk}.root" for chunk in share.chunks(analysis, sample)]


def _selected(samples: list[str]) -> dict[str, list[str]]:
    return {sample: [f"selected/{sample}.npz"] if sample in samples else [] for sample in SAMPLES}


def _fits(own: Analysis, *kinds: str) -> list[str]:
    return [f"yields/{kind}.json" for kind in kinds if kind in own.yields.spectra]


def result_files(own: Analysis) -> dict[str, list[str]]:
    """Without a branching fraction, the yields themselves are results."""
    return {
        "branching": [BRANCHING] if own.has_branching else [],
        "yields": [] if own.has_branching else _fits(own, SINGLE_TAGS, own.signal_kind),
        "fit": [FIT] if own.amplitude else [],
    }


def stages(share: Slices, analysis: str, candidates: dict[str, list[str]]) -> Iterator[Stage]:
    """Yield the stages in an order in which they can run."""
    own = share.analyses[analysis]
    optimised = [_OPTIMISED] if own.optimised_cuts else []
    if optimised:
        inputs = {key: candidates[key] for key in (INCLUSIVE_MC, SIGNAL_MC)}
        yield Stage("optimise", {}, "both", inputs, {"optimised": _OPTIMISED})
    for sample in own.samples:
        inputs = {"candidates": candidates[sample], "optimised": optimised}
        outputs = {
            "selected": f"selected/{sample}.npz",
            "cut_flow": f"selected/{sample}_cut_flow.json",
        }
        yield Stage("select", {"sample": sample}, "both", inputs, outputs)
    for kind in own.yields.spectra:
        part = "amplitude" if kind == "purity" else "branching"
        inputs = _selected(share.fitted_samples(analysis, kind))
        yield Stage("fit_yields", {"kind": kind}, part, inputs, {"fits": f"yields/{kind}.json"})
    if own.amplitude:
        inputs = _selected([DATA, SIGNAL_MC, *[INCLUSIVE_MC] * own.amplitude.has_mc_background])
        inputs["purity"] = _fits(own, "purity")
        yield Stage("amplitude_samples", {}, "amplitude", inputs, {"samples": _SAMPLES})
        yield Stage("overlaps", {}, "amplitude", {}, {"overlaps": OVERLAPS})
        inputs = {"samples": [_SAMPLES], "overlaps": [OVERLAPS]}
        yield Stage("fit_amplitudes", {}, "amplitude", inputs, {"fit": FIT})
    if not own.has_branching:
        return
    samples = [SIGNAL_MC, *([INCLUSIVE_MC] if own.yields.single_tags else [])]
    inputs = _selected([DATA, INCLUSIVE_MC, SIGNAL_MC] if own.branching.dalitz else samples) | {
        "single_tags": _fits(own, SINGLE_TAGS),
        "signal_fit": _fits(own, own.signal_kind),
        "fit": [FIT] if own.amplitude else [],
    }
    yield Stage("branching", {}, "branching", inputs, {"results": BRANCHING})


def nominal_stages(share: Slices, analysis: str) -> list[Stage]:
    candidates = {sample: candidate_files(share, analysis, sample) for sample in SAMPLES}
    return list(stages(share, analysis, candidates))
