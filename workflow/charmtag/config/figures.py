"""Which figures an analysis gets, given the samples and the columns that it has."""

from collections.abc import Iterator

from charmtag.config.analysis import Analysis
from charmtag.config.columns import ColumnResolver, Use
from charmtag.core.binning import round_bins
from charmtag.core.errors import SettingError, require_known
from charmtag.formats.candidates import DATA, INCLUSIVE_MC, SINGLE_TAGS, daughter_vectors
from charmtag.report.settings import Distribution
from charmtag.selection.diagnosis import HistogramRequest, TopologyCount
from charmtag.selection.histograms import Binning
from charmtag.yields.settings import SpectrumSettings

_SIDEBAND_BINS, _PLANE_BINS = 25, 50


def _all_of(*conditions: str) -> str:
    return " && ".join(f"({condition})" for condition in conditions)


def _between(variable: str, edges: tuple[float, float]) -> str:
    return f"{edges[0]} <= ({variable}) <= {edges[1]}"


def _in_range(spectrum: SpectrumSettings) -> str:
    return _all_of(spectrum.keep, *(_between(axis.variable, axis.range) for axis in spectrum.axes))


def _formulas(figure: Distribution) -> list[str]:
    return [figure.keep, *(axis.variable for axis in (figure.x, figure.y) if axis)]


def check_figures(analysis: Analysis) -> None:
    """The toy's columns are known, so a missing one is a mistake. Ntuples may just lack it."""
    uses = []
    for name, figure in analysis.figures.distributions.items():
        key = ("figures", "distributions", name)
        require_known((*key, "selection"), "selection", figure.selection, analysis.selections)
        for cut in figure.without:
            require_known((*key, "without"), "cut", cut, analysis.cuts)
        uses += [Use(key, figure.selection, formula) for formula in _formulas(figure)]
    if analysis.figures.sidebands and (selection := _sideband_selection(analysis)):
        uses.append(Use(("figures", "sidebands"), selection, analysis.figures.sidebands))
    for use in uses if analysis.is_toy else ():
        ColumnResolver(analysis, DATA).columns(use)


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
        self.samples = [sample for sample in (DATA, INCLUSIVE_MC) if sample in analysis.samples]
        self._resolvers = {sample: ColumnResolver(analysis, sample) for sample in self.samples}
        self.read = {sample: self._resolvers[sample].cut_columns() for sample in self.samples}
        self.hidden_table = None if analysis.blind is False else analysis.signal_table
        self.signals = {
            selection: condition
            for selection, condition in self._signal_conditions().items()
            if self._reads(INCLUSIVE_MC, selection, [condition])
        }
        wanted = [*self._configured(), *self._planes(), *self._sidebands()]
        self.requests = list(filter(None, map(self._with_its_samples, wanted)))
        self.topology_counts = list(self._topology_counts())

    def left_out(self) -> list[str]:
        """Return the configured distributions for which the data lack a column."""
        return [
            name
            for name, figure in self.analysis.figures.distributions.items()
            if not self._reads(DATA, figure.selection, _formulas(figure))
        ]

    def _reads(self, sample: str, selection: str, formulas: list[str]) -> bool:
        """Add the formulas' columns to those that are read, if the sample has them all."""
        if sample not in self.samples:
            return False
        try:
            found = [self._resolvers[sample].columns(Use((), selection, f)) for f in formulas]
        except SettingError:
            return False
        self.read[sample][self.analysis.selections[selection].table].update(*found)
        return True

    def _with_its_samples(self, request: HistogramRequest) -> HistogramRequest | None:
        """Only a configured distribution is of use without the data, and sidebands need both."""
        formulas = [request.keep, *(axis.variable for axis in request.axes)]
        is_hidden = self.analysis.selections[request.selection].table == self.hidden_table
        allowed = [sample for sample in request.samples if not (is_hidden and sample == DATA)]
        samples = [sample for sample in allowed if self._reads(sample, request.selection, formulas)]
        if not samples or (request.figure != "distributions" and samples != request.samples):
            return None
        return request._replace(samples=samples)

    def _signal_conditions(self) -> dict[str, str]:
        found = {fit.selection: fit.signal.keep for fit in self.analysis.yields.spectra.values()}
        given = self.analysis.amplitude and self.analysis.amplitude.sample
        return found | ({given.selection: given.signal} if given and given.signal != "true" else {})

    def _configured(self) -> Iterator[HistogramRequest]:
        for name, figure in self.analysis.figures.distributions.items():
            axes = [
                Binning(a.variable, a.range, a.bins, a.lines) for a in (figure.x, figure.y) if a
            ]
            samples = [DATA] if figure.y else [DATA, INCLUSIVE_MC]
            yield HistogramRequest(
                "distributions",
                name,
                figure.selection,
                axes,
                samples,
                figure.keep,
                tuple(figure.without),
            )

    def _window(self, name: str | None) -> tuple[float, float] | None:
        return self.analysis.cuts[name].window if name else None

    def _central(self, fit: SpectrumSettings) -> list[str]:
        """Return the conditions of a fit's windows and of its signal region."""
        windows = [(axis.variable, self._window(axis.window)) for axis in fit.axes]
        regions = [region.keep for region in fit.regions.values()]
        return [_between(variable, window) for variable, window in windows if window] + regions[:1]

    def _planes(self) -> Iterator[HistogramRequest]:
        fit = self.analysis.yields.spectra.get(self.analysis.signal_kind)
        if fit is None or fit.second is None:
            return
        axes = [
            Binning(axis.variable, axis.range, _PLANE_BINS, self._window(axis.window) or ())
            for axis in fit.axes
        ]
        regions = {name: region.keep for name, region in fit.regions.items()}
        for name, keep in (regions or {"": "true"}).items():
            yield HistogramRequest(
                "planes", name, fit.selection, axes, [DATA], _all_of(fit.keep, keep)
            )

    def _sideband_condition(self, fit: SpectrumSettings | None) -> str | None:
        background = self.analysis.amplitude and self.analysis.amplitude.background
        if given := self.analysis.figures.sidebands or (background and background.sidebands):
            return given
        central = self._central(fit) if fit else []
        return f"!({_all_of(*central)})" if central else None

    def _sidebands(self) -> Iterator[HistogramRequest]:
        analysis = self.analysis
        fit, selection = _sideband_fit(analysis), _sideband_selection(analysis)
        if not (selection and (condition := self._sideband_condition(fit))):
            return
        keep = _all_of(condition, _in_range(fit) if fit else "true")
        axes = [
            Binning(axis.variable, axis.range, round_bins(*axis.range, _SIDEBAND_BINS))
            for axis in (fit.axes if fit else ())
        ]
        vectors = daughter_vectors(analysis.momenta, len(analysis.decay.daughters))
        quantities = [f"momentum({vector})" for vector in vectors]
        if background := analysis.amplitude and analysis.amplitude.background:
            groups = (", ".join(vectors[k] for k in group) for group in background.positions)
            quantities = [f"mass({group})" for group in groups]
        for axis in [*axes, *(Binning(formula, bins=_SIDEBAND_BINS) for formula in quantities)]:
            yield HistogramRequest("sidebands", "", selection, [axis], [DATA, INCLUSIVE_MC], keep)

    def _topology_counts(self) -> Iterator[TopologyCount]:
        for kind, fit in self.analysis.yields.spectra.items():
            keep = _all_of(f"!({fit.signal.keep})", _in_range(fit), *self._central(fit))
            column = "tag_decay" if kind == SINGLE_TAGS else "sig_decay"
            if self._reads(INCLUSIVE_MC, fit.selection, [keep, column]):
                yield TopologyCount(kind, fit.selection, keep, column)
