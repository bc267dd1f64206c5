"""Plot a signal's yield fits, failed ones too."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from charmtag.config.labels import labels_of
from charmtag.core.arrays import Array
from charmtag.expressions import parse
from charmtag.formats.candidates import INCLUSIVE_MC, SINGLE_TAGS
from charmtag.formats.results import read_record, read_tables
from charmtag.formats.subsets import passing, subset
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import READS_TABLES
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Paths, SignalStage
from charmtag.report.labels import Labels
from charmtag.report.style_settings import PlotStyle
from charmtag.report.variable_labels import Term
from charmtag.results.records import Origin
from charmtag.steps.fit_by_charge import FitByCharge
from charmtag.steps.fit_yields import FitYields
from charmtag.steps.named_fit import FitByName
from charmtag.steps.select import Select
from charmtag.yields.results import YieldFit, YieldFits


class TagBackground(NamedTuple):
    """How the selected inclusive MC tells true single tags, the `signal`, from their background."""

    selection: str
    variable: str
    signal: str
    energy_groups: dict[str, list[float]]
    mode_ids: dict[str, int]


@dataclass(frozen=True)
class StepSettings:
    axes: dict[str, list[Term]]  # the labels of each fit's variables
    labels: Labels
    tag_background: TagBackground | None
    data: Origin
    style: PlotStyle


@dataclass(frozen=True)
class PlotYields(SignalStage):
    OUTPUTS = {"plots": "results/{analysis}/plots/yields/"}
    NEEDS = READS_TABLES

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        return [cls(signal)] if signal.analysis.plotted_fits else []

    def _tag_background(self) -> TagBackground | None:
        analysis, fit = self.analysis, self.analysis.yields.single_tags
        if fit is None or fit.signal.sample != INCLUSIVE_MC:
            return None
        return TagBackground(
            fit.selection, fit.variable, fit.signal.keep, analysis.energy_groups, analysis.mode_ids
        )

    def inputs(self) -> Paths:
        tables = Select.tables(self.signal, [INCLUSIVE_MC] if self._tag_background() else [])
        by_charge = [] if self.signal.blinding else FitByCharge.files(self.signal)
        fits = FitYields.files(self.signal) + FitByName.files(self.signal)
        return tables | {"fits": fits, "by_charge": by_charge}

    def settings(self) -> StepSettings:
        analysis, labels = self.analysis, labels_of(self.analysis)
        return StepSettings(
            {
                kind: [labels.notation().term(axis.variable, axis.label) for axis in fit.axes]
                for kind, fit in analysis.plotted_fits.items()
            },
            labels,
            self._tag_background(),
            self.signal.origin,
            analysis.figures.style.for_plots(),
        )


def _mc_background(path: Path, tags: TagBackground) -> Callable[[YieldFit, Array], Array]:
    background = passing(read_tables(path, tags.selection)[tags.selection], f"!({tags.signal})")

    def histogram(fit: YieldFit, edges: Array) -> Array:
        rows = subset(background, tags.energy_groups[str(fit.group)], tags.mode_ids[str(fit.mode)])
        return np.histogram(parse(tags.variable)(rows), edges, weights=rows["weight"])[0]

    return histogram


def _by_charge(paths: list[Path], kind: str) -> list[YieldFit]:
    """Return the fits of each charge, with that charge in the name of their group."""
    return [
        fit.replace(group="_".join(filter(None, [fit.group, fit.charge_name])))
        for path in paths
        if path.stem == kind
        for fit in read_record(path, YieldFits).fits
    ]


def run(job: Job[StepSettings]) -> None:
    from charmtag.report.drawing.figure_folder import FigureFolder
    from charmtag.report.plots.yield_fits import plot_yield_fits

    settings = job.settings
    figures = FigureFolder(job.output("plots"), settings.data, settings.style)
    for (kind, axes), path in zip(settings.axes.items(), job.inputs["fits"], strict=True):
        fits, tags = read_record(path, YieldFits).fits, settings.tag_background
        in_mc = (
            _mc_background(job.input(INCLUSIVE_MC), tags) if tags and kind == SINGLE_TAGS else None
        )
        by_charge = _by_charge(job.inputs["by_charge"], kind)
        if kind == SINGLE_TAGS:
            plot_yield_fits(figures, kind, fits, axes, settings.labels, in_mc)
            plot_yield_fits(figures, kind, by_charge, axes, settings.labels)
        else:
            plot_yield_fits(figures, kind, fits + by_charge, axes, settings.labels)
