"""Fit the single tags or the signal for each charge, for a CP asymmetry."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from charmtag.core.arrays import Table
from charmtag.formats.candidates import CHARGES, SINGLE_TAGS
from charmtag.formats.results import read_json, read_selected, sealed, write_json
from charmtag.pipeline.job import Job
from charmtag.pipeline.signals import Signal
from charmtag.steps import fit_yields
from charmtag.steps.fit_yields import FitYields
from charmtag.yields.results import YieldFit, YieldFits


@dataclass(frozen=True)
class StepSettings:
    fit: fit_yields.StepSettings
    is_blind: bool


@dataclass(frozen=True)
class FitByCharge(FitYields):
    """A tag that cannot tell the flavour is left out, and so are its double tags."""

    OUTPUTS = {"fits": "results/{analysis}/asymmetry/{kind}.json"}
    HAS_RESULTS = False
    IS_IN_CHECKS = False
    SHARED = "single_tags_by_charge"

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        analysis = signal.analysis
        kinds = [SINGLE_TAGS] * bool(analysis.tags) + [analysis.signal_kind]
        return [cls(signal, kind) for kind in kinds if analysis.branching.asymmetry]

    def settings(self) -> StepSettings:  # type: ignore[override]
        fit, modes = super().settings(), self.signal.modes_with_flavour
        keep = f"({fit.spectrum.keep}) && mode in {[*modes.values()]}"
        spectrum = fit.spectrum.model_copy(update={"keep": keep})
        # No event has both of its rows in one charge, and the yields are hidden as a whole.
        fit = replace(fit, cp_tags={}, symmetric_modes=[], blinding=None)
        fit = replace(fit, spectrum=spectrum, mode_ids=modes)
        return StepSettings(fit, self.signal.blinding is not None)


def _fits_of(
    charge: int, fit: fit_yields.StepSettings, tables: Mapping[str, Table]
) -> list[YieldFit]:
    keep = f"({fit.spectrum.keep}) && charge == {charge}"
    of_charge = replace(fit, spectrum=fit.spectrum.model_copy(update={"keep": keep}))
    return [found.replace(charge=charge) for found in fit_yields.fitted(of_charge, tables)]


def write_fits(path: Path, settings: StepSettings, tables: Mapping[str, Table]) -> None:
    """Even the single tags are sealed while blind, since a tag mode may be a blind signal too."""
    fits = [fit for charge in CHARGES for fit in _fits_of(charge, settings.fit, tables)]
    content = YieldFits(data=settings.fit.data, fits=fits).as_json()
    write_json(path, sealed(content) if settings.is_blind else content)


def run(job: Job[StepSettings]) -> None:
    if job.inputs.get("shared"):
        content = read_json(job.input("shared"))
        write_json(job.output("fits"), sealed(content) if job.settings.is_blind else content)
    else:
        tables = read_selected(job.inputs, job.settings.fit.spectrum.selection)
        write_fits(job.output("fits"), job.settings, tables)
