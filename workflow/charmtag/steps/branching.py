"""Compute the efficiencies and the branching fraction, with tags or without."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from charmtag.branching.measure import measure_branching_fraction
from charmtag.branching.setup import BranchingSetup
from charmtag.branching.signal_mc import SignalMC
from charmtag.branching.single_tags import SingleTag, fitted_tags, given_tags
from charmtag.branching.weights import Reweighting, to_dalitz_plot, to_fitted_model
from charmtag.config.analysis import Analysis
from charmtag.config.columns import Use, correction_uses, spectrum_uses
from charmtag.formats.candidates import (
    DATA,
    GENERATED,
    INCLUSIVE_MC,
    SAMPLES,
    SIGNAL_MC,
    SINGLE_TAGS,
    daughter_vectors,
)
from charmtag.formats.results import read_tables, write_json
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import READS_TABLES
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Part, Paths, SignalStage, VariedStage, result_files
from charmtag.steps.fit_amplitudes import FitAmplitudes
from charmtag.steps.fit_yields import FitYields
from charmtag.steps.select import Select
from charmtag.yields.results import valid_fits

StepSettings = BranchingSetup


@dataclass(frozen=True)
class MeasureBranching(VariedStage):
    OUTPUTS = {"results": "results/{analysis}/branching.json"}
    NEEDS = READS_TABLES

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        return [cls(signal)] if signal.analysis.has_branching else []

    @classmethod
    def or_yields(cls, signal: Signal, base: type[SignalStage]) -> dict[str, list[str]]:
        """Return the files that hold a signal's branching fraction, or else its `yields`.

        The `results` of all other stages with that `base` are among them.
        """
        analysis = signal.analysis
        kinds = () if analysis.has_branching else (SINGLE_TAGS, analysis.signal_kind)
        return {
            "branching": cls.files(signal),
            "yields": FitYields.of_kinds(signal, *kinds),
            "results": result_files(signal, base),
        }

    @classmethod
    def columns(cls, analysis: Analysis, sample: str) -> Iterator[Use]:
        if not analysis.has_branching:
            return
        selection, dalitz = analysis.signal_fit.selection, analysis.branching.dalitz
        if sample == SIGNAL_MC or (sample == INCLUSIVE_MC and dalitz):
            yield from spectrum_uses(("yields", analysis.signal_kind), analysis.signal_fit)
        for formula in (*dalitz.masses, dalitz.keep) if dalitz else ():
            yield Use(("branching", "dalitz"), selection, formula)
        if sample == SIGNAL_MC:
            yield from correction_uses(analysis, selection)
        if sample == SIGNAL_MC and (analysis.amplitude or dalitz):
            true = daughter_vectors("true", 3 if dalitz else len(analysis.decay.daughters))
            purpose = (
                "The efficiency is reweighted at the generated four-vectors; map those under "
                f"vectors, as {', '.join(true)}"
            )
            for formula in (*true, "generator_density"):
                yield Use(("ntuples", SIGNAL_MC), selection, formula, purpose=purpose)

    @property
    def part(self) -> Part:
        return "branching"

    def inputs(self) -> Paths:
        signal, analysis = self.signal, self.analysis
        samples = [SIGNAL_MC, *([INCLUSIVE_MC] if analysis.yields.single_tags else [])]
        return Select.tables(signal, SAMPLES if analysis.branching.dalitz else samples) | {
            "single_tags": FitYields.of_kinds(signal, SINGLE_TAGS),
            "signal_fit": FitYields.of_kinds(signal, analysis.signal_kind),
            "fit": FitAmplitudes.files(signal),
        }

    def settings(self) -> StepSettings:
        analysis, single_tags = self.analysis, self.analysis.yields.single_tags
        # The summary computes intermediate branching fractions and limits.
        used = {"pairs": self.signal.pairs, "intermediate": {}, "limit": None, "asymmetry": False}
        return StepSettings(
            analysis.branching.model_copy(update=used),
            self.signal.counted["signal"],
            analysis.corrections,
            analysis.energy_groups,
            analysis.mode_ids,
            analysis.cp_tags,
            tag_decays={name: mode.decay for name, mode in analysis.modes.items()},
            single_tag_selection=single_tags.selection if single_tags else "",
            # The toy's signal MC counts only its forced meson, on both sides of the ratio.
            doubly_generated=[] if analysis.is_toy else analysis.tags_like_the_signal,
            data=self.signal.origin,
            blinding=self.signal.blinding,
        )


def reweighting(
    setup: BranchingSetup, inputs: Mapping[str, list[Path]], mc: SignalMC
) -> Reweighting:
    """Return the weights of the signal `mc`, given the `inputs` of a `MeasureBranching`."""
    dalitz, counted = setup.branching.dalitz, setup.counted
    if inputs["fit"]:
        return to_fitted_model(inputs["fit"][0], mc.table, mc.contributions)
    if dalitz is None:
        return Reweighting(np.ones(len(mc.contributions)))
    name = counted.selection
    data, inclusive = (read_tables(inputs[key][0], name)[name] for key in (DATA, INCLUSIVE_MC))
    return to_dalitz_plot(dalitz, counted, data, inclusive, mc.table)


def _single_tags(job: Job[StepSettings]) -> list[SingleTag]:
    setup = job.settings
    if setup.branching.tag_table:
        return list(given_tags(setup))
    if not setup.tag_decays:
        return []
    inclusive = read_tables(job.input(INCLUSIVE_MC), setup.single_tag_selection, GENERATED)
    return list(fitted_tags(setup, valid_fits(job.input("single_tags")), inclusive))


def run(job: Job[StepSettings]) -> None:
    setup, fits = job.settings, valid_fits(job.input("signal_fit"))
    mc = SignalMC(
        setup, read_tables(job.input(SIGNAL_MC), setup.counted.selection, GENERATED), fits[0]
    )
    tags, weights = _single_tags(job), reweighting(setup, job.inputs, mc)
    results = measure_branching_fraction(setup, fits, tags, mc, weights)
    write_json(job.output("results"), results)
