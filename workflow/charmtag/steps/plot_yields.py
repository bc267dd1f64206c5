"""Plot a signal's yield fits, failed ones too."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from charmtag.core.arrays import Table
from charmtag.expressions import parse
from charmtag.formats.candidates import DATA, INCLUSIVE_MC, SINGLE_TAGS
from charmtag.formats.results import read_json, read_tables
from charmtag.formats.subsets import passing, subset
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import READS_TABLES
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Paths, SignalStage
from charmtag.results.records import Origin
from charmtag.steps.fit_yields import FitYields
from charmtag.steps.select import Select


class TagBackground(NamedTuple):
    """How the selected inclusive MC tells true single tags, the `signal`, from their background."""

    selection: str
    variable: str
    signal: str
    energy_groups: dict[str, list[float]]
    mode_ids: dict[str, int]


@dataclass(frozen=True)
class StepSettings:
    labels: dict[str, list[str]]  # of each fit's axes
    decays: dict[str, str]  # of the tags
    signal: str
    tag_background: TagBackground | None
    data: Origin


@dataclass(frozen=True)
class PlotYields(SignalStage):
    OUTPUTS = {"plots": "results/{analysis}/plots/yields/"}
    NEEDS = READS_TABLES

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        return [cls(signal)] if signal.analysis.yields.spectra else []

    def _tag_background(self) -> TagBackground | None:
        analysis, fit = self.analysis, self.analysis.yields.single_tags
        if fit is None or fit.signal.sample != INCLUSIVE_MC:
            return None
        return TagBackground(
            fit.selection, fit.variable, fit.signal.keep, analysis.energy_groups, analysis.mode_ids
        )

    def inputs(self) -> Paths:
        tables = Select.tables(self.signal, [INCLUSIVE_MC] if self._tag_background() else [])
        return tables | {"fits": FitYields.files(self.signal)}

    def settings(self) -> StepSettings:
        analysis, decay = self.analysis, self.analysis.measured_decay
        return StepSettings(
            {
                kind: [axis.label or axis.variable for axis in fit.axes]
                for kind, fit in analysis.yields.spectra.items()
            },
            {name: mode.decay for name, mode in analysis.modes.items()},
            " ".join([decay.parent, "->", *decay.daughters]),
            self._tag_background(),
            self.signal.origin,
        )


def _add_mc_background(fits: list[dict[str, Any]], mc: Table, tags: TagBackground) -> None:
    background = passing(mc, f"!({tags.signal})")
    for fit in (own for own in fits if own["sample"] == DATA):
        own = subset(background, tags.energy_groups[fit["group"]], tags.mode_ids[fit["mode"]])
        for plot in fit.get("plots", [])[:1]:
            values = parse(tags.variable)(own)
            plot["mc_background"] = np.histogram(values, plot["edges"], weights=own["weight"])[0]


def run(job: Job[StepSettings]) -> None:
    from charmtag.report.plots.figure_folder import Album
    from charmtag.report.plots.spectra import plot_yield_fits

    album = Album(job.output("plots"), job.settings.data)
    for (kind, labels), path in zip(job.settings.labels.items(), job.inputs["fits"], strict=True):
        fits = read_json(path)["fits"]
        if kind == SINGLE_TAGS and (tags := job.settings.tag_background):
            name = tags.selection
            _add_mc_background(fits, read_tables(job.input("inclusive_mc"), name)[name], tags)
        plot_yield_fits(album, kind, fits, labels, job.settings.signal, job.settings.decays)
