"""Which figures an analysis gets, given the samples and the columns that it has."""

from collections.abc import Iterator
from typing import Any

from charmtag.config.analysis import Analysis
from charmtag.config.columns import Use, cut_columns, resolved_for
from charmtag.core.errors import SettingError, require_known
from charmtag.formats.candidates import DATA, INCLUSIVE_MC, SINGLE_TAGS, daughter_vectors
from charmtag.report.settings import Distribution
from charmtag.selection.diagnosis import Census, Request
from charmtag.selection.histograms import Binning
from charmtag.yields.settings import SpectrumSettings

_SIDEBAND_BINS, _PLANE_BINS = 25, 50


def plot_folders(own: Analysis) -> list[str]:
    wanted = {
        "selection": True,
        "yields": own.yields.spectra,
        "amplitude": own.amplitude,
        "results": own.toys or own.yield_toys or own.branching.dalitz or own.branching.limit,
    }
    return [name for name, reason in wanted.items() if reason]


def has_tag_background(own: Analysis) -> bool:
    """Whether the selected inclusive MC tells true single tags from their background."""
    fit = own.yields.single_tags
    return fit is not None and fit.signal.sample == INCLUSIVE_MC


def _all_of(*conditions: str) -> str:
    return " && ".join(f"({own})" for own in conditions)


def _between(variable: str, edges: tuple[float, float]) -> str:
    return f"{edges[0]} <= ({variable}) <= {edges[1]}"


def _in_range(spectrum: SpectrumSettings) -> str:
    return _all_of(spectrum.keep, *(_between(own.variable, own.range) for own in spectrum.axes))


def _formulas(own: Distribution) -> list[str]:
    return [own.keep, *(axis.variable for axis in (own.x, own.y) if axis)]


def check_figures(analysis: Analysis) -> None:
    """The toy's columns are known, so a missing one is a mistake. Ntuples may just lack it."""
    uses = []
    for name, own in analysis.figures.distributions.items():
        key = ("figures", "distributions", name)
        require_known((*key, "selection"), "selection", own.selection, analysis.selections)
        for cut in own.without:
            require_known((*key, "without"), "cut", cut, analysis.cuts)
        uses += [Use(key, own.selection, formula) for formula in _formulas(own)]
    if analysis.figures.sidebands and (selection := _sideband_selection(analysis)):
        uses.append(Use(("figures", "sidebands"), selection, analysis.figures.sidebands))
    for use in uses if analysis.is_toy else ():
        resolved_for(analysis, DATA, use)


def _sideband_fit(analysis: Analysis) -> SpectrumSettings | None:
    """An amplitude fit depends most on the MC's background, so its sample comes first."""
    return analysis.yields.spectra.get("purity" if analysis.amplitude else analysis.signal_kind)


def _sideband_selection(analysis: Analysis) -> str | None:
    if analysis.amplitude:
        return analysis.amplitude_selection
    fit = _sideband_fit(analysis)
    return fit.selection if fit else None


class FigurePlan:
    """What the step `diagnose` fills, and the columns that it reads for that."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.samples = [own for own in (DATA, INCLUSIVE_MC) if own in analysis.samples]
        self.read = {sample: cut_columns(analysis, sample) for sample in self.samples}
        self.hidden_table = None if analysis.blind is False else analysis.signal_table
        self.signals = {
            selection: condition
            for selection, condition in self._signal_conditions().items()
            if self._reads(INCLUSIVE_MC, selection, [condition])
        }
        wanted = [*self._configured(), *self._planes(), *self._sidebands()]
        self.requests = [own for own in map(self._with_its_samples, wanted) if own]
        self.censuses = list(self._censuses())

    def settings(self) -> dict[str, Any]:
        read = {
            sample: {table: sorted(columns) for table, columns in tables.items()}
            for sample, tables in self.read.items()
        }
        keys = ("hidden_table", "signals", "requests", "censuses")
        return {"read": read} | {key: getattr(self, key) for key in keys}

    def left_out(self) -> list[str]:
        """Return the configured distributions for which the data lack a column."""
        return [
            name
            for name, own in self.analysis.figures.distributions.items()
            if not self._reads(DATA, own.selection, _formulas(own))
        ]

    def _reads(self, sample: str, selection: str, formulas: list[str]) -> bool:
        """Add the formulas' columns to those that are read, if the sample has them all."""
        if sample not in self.samples:
            return False
        try:
            found = [resolved_for(self.analysis, sample, Use((), selection, f)) for f in formulas]
        except SettingError:
            return False
        self.read[sample][self.analysis.selections[selection].table].update(*found)
        return True

    def _with_its_samples(self, own: Request) -> Request | None:
        """Only a configured distribution is of use without the data, and sidebands need both."""
        formulas = [own.keep, *(axis.variable for axis in own.axes)]
        is_hidden = self.analysis.selections[own.selection].table == self.hidden_table
        allowed = [sample for sample in own.samples if not (is_hidden and sample == DATA)]
        samples = [sample for sample in allowed if self._reads(sample, own.selection, formulas)]
        if not samples or (own.figure != "distributions" and samples != own.samples):
            return None
        return own._replace(samples=samples)

    def _signal_conditions(self) -> dict[str, str]:
        found = {own.selection: own.signal.keep for own in self.analysis.yields.spectra.values()}
        given = self.analysis.amplitude and self.analysis.amplitude.sample
        return found | ({given.selection: given.signal} if given and given.signal != "true" else {})

    def _configured(self) -> Iterator[Request]:
        for name, own in self.analysis.figures.distributions.items():
            axes = [Binning(a.variable, a.range, a.bins, a.lines) for a in (own.x, own.y) if a]
            samples = [DATA] if own.y else [DATA, INCLUSIVE_MC]
            yield Request(
                "distributions", name, own.selection, axes, samples, own.keep, tuple(own.without)
            )

    def _window(self, name: str | None) -> tuple[float, float] | None:
        return self.analysis.cuts[name].window if name else None

    def _central(self, fit: SpectrumSettings) -> list[str]:
        """Return the conditions of a fit's windows and of its signal region."""
        windows = [(axis.variable, self._window(axis.window)) for axis in fit.axes]
        regions = [own.keep for own in fit.regions.values()]
        return [_between(variable, window) for variable, window in windows if window] + regions[:1]

    def _planes(self) -> Iterator[Request]:
        fit = self.analysis.yields.spectra.get(self.analysis.signal_kind)
        if fit is None or fit.second is None:
            return
        axes = [
            Binning(own.variable, own.range, _PLANE_BINS, self._window(own.window) or ())
            for own in fit.axes
        ]
        for name, keep in ({k: own.keep for k, own in fit.regions.items()} or {"": "true"}).items():
            yield Request("planes", name, fit.selection, axes, [DATA], _all_of(fit.keep, keep))

    def _sideband_condition(self, fit: SpectrumSettings | None) -> str | None:
        background = self.analysis.amplitude and self.analysis.amplitude.background
        if given := self.analysis.figures.sidebands or (background and background.sidebands):
            return given
        central = self._central(fit) if fit else []
        return f"!({_all_of(*central)})" if central else None

    def _sidebands(self) -> Iterator[Request]:
        analysis = self.analysis
        fit, selection = _sideband_fit(analysis), _sideband_selection(analysis)
        if not (selection and (condition := self._sideband_condition(fit))):
            return
        keep = _all_of(condition, _in_range(fit) if fit else "true")
        axes = [
            Binning(own.variable, own.range, _SIDEBAND_BINS) for own in (fit.axes if fit else ())
        ]
        vectors = daughter_vectors(analysis.momenta, len(analysis.decay.daughters))
        quantities = [f"momentum({own})" for own in vectors]
        if background := analysis.amplitude and analysis.amplitude.background:
            groups = (", ".join(vectors[k] for k in own) for own in background.positions)
            quantities = [f"mass({own})" for own in groups]
        for axis in [*axes, *(Binning(own, bins=_SIDEBAND_BINS) for own in quantities)]:
            yield Request("sidebands", "", selection, [axis], [DATA, INCLUSIVE_MC], keep)

    def _censuses(self) -> Iterator[Census]:
        for kind, fit in self.analysis.yields.spectra.items():
            keep = _all_of(f"!({fit.signal.keep})", _in_range(fit), *self._central(fit))
            column = "tag_decay" if kind == SINGLE_TAGS else "sig_decay"
            if self._reads(INCLUSIVE_MC, fit.selection, [keep, column]):
                yield Census(kind, fit.selection, keep, column)
