"""A valid yield fit, as the Python interface returns it."""

import math
from collections.abc import Mapping
from html import escape
from numbers import Integral
from typing import TYPE_CHECKING, Any

from charmtag.core.errors import InputError, suggest
from charmtag.core.seeds import stream
from charmtag.formats.results import plain
from charmtag.settings.documents import validate
from charmtag.stats.weights import SWeights
from charmtag.yields.inference import quoting
from charmtag.yields.inference.settings import LimitSettings
from charmtag.yields.inference.sweights import SPlot
from charmtag.yields.model.components import SIGNAL, Spectrum
from charmtag.yields.model.fit import SpectrumFit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SIGNAL_YIELD = f"{SIGNAL}.yield"


def _rounded(value: float, error: float | None) -> tuple[str, str]:
    """Keep the decimals that give the error two digits."""
    if not error:
        return f"{value:.7g}", ""
    decimals = max(1 - math.floor(math.log10(error)), 0)
    return f"{value:.{decimals}f}", f"{error:.{decimals}f}"


class YieldResult:
    """`summary` holds the numbers, as `charmtag yields --json` prints them.

    Parameters have names like signal.yield and signal.mean, or the name under which they are
    shared. In a simultaneous fit, a category's own names start with that of the category.
    """

    def __init__(self, fit: SpectrumFit, spectra: Mapping[str, Spectrum]) -> None:
        self._fit, self._spectra = fit, spectra
        self.summary: dict[str, Any] = plain(quoting.summary_of(fit))
        self.yields, self.parameters = self.summary["yields"], self.summary["parameters"]
        self.correlations = quoting.correlations_of(fit).as_json()

    def _rows(self) -> list[tuple[str, ...]]:
        rows: list[tuple[str, ...]] = [("parameter", "value", "error", "status")]
        for name, row in self.parameters.items():
            rows.append(
                (name, *_rounded(row["value"], row["stat"]), row["status"].replace("_", " "))
            )
        return rows

    def _footer(self) -> str:
        goodness = self.summary["goodness"]
        text = (
            f"{self.summary['events']} events, χ²/ndof = {goodness['chi2']:.1f}/{goodness['ndof']}"
        )
        probability = goodness["probability"]
        return text if probability is None else f"{text}, p = {probability:.2g}"

    def __repr__(self) -> str:
        rows = self._rows()
        a, b, c = (max(len(row[k]) for row in rows) for k in range(3))
        lines = [
            f"{name:<{a}}  {value:>{b}}  {error:>{c}}  {status}"
            for name, value, error, status in rows
        ]
        return "\n".join([*lines, self._footer()])

    def _repr_html_(self) -> str:
        """A notebook shows this table."""
        lines = []
        for number, row in enumerate(self._rows()):
            tag = "td" if number else "th"
            lines.append(
                "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"
            )
        return f"<table>{''.join(lines)}</table><p>{self._footer()}</p>"

    def _category(self, category: str) -> Spectrum:
        if category not in self._spectra:
            raise InputError(f"unknown category '{category}'; {suggest(category, self._spectra)}")
        return self._spectra[category]

    def interval(self, name: str = _SIGNAL_YIELD) -> dict[str, float]:
        """Return the MINOS errors `lower` and `upper` of a parameter."""
        return self._fit.interval(name)._asdict()

    def significance(self, name: str = _SIGNAL_YIELD) -> float:
        """Return the local significance of a yield, √(2ΔNLL) at 0. A deficit has 0."""
        return self._fit.significance(name)

    def scan(self, name: str = _SIGNAL_YIELD) -> dict[str, Any]:
        """Return the profile likelihood of a yield from 0 up, as `values` and `delta_nll`."""
        return dict(zip(("values", "delta_nll"), self._fit.scan(name), strict=True))

    def upper_limit(
        self,
        name: str = _SIGNAL_YIELD,
        *,
        confidence: float = 0.9,
        method: str = "bayesian",
        systematic: float = 0.0,
        toys: int = 0,
        seed: int = 0,
    ) -> float:
        """Return the limit on a yield or a shared branching fraction, "bayesian" or by "cls".

        `systematic` is the relative uncertainty of the efficiency. CLs uses asymptotic formulas,
        or else so many `toys` for each tested value.
        """
        keys = {"confidence": confidence, "method": method, "systematic": systematic, "toys": toys}
        settings = validate(LimitSettings, keys, "upper_limit")
        return quoting.upper_limit(self._fit, name, settings, stream(seed, "cls"))

    def pulls(self, toys: int, seed: int = 0) -> dict[str, Any]:
        """Draw toys from the fitted model and fit them. Return the `mean` and `width` of pulls."""
        return plain(quoting.pulls_of(self._fit, toys, stream(seed, "toys")))

    def sweights(self, component: str = SIGNAL, category: str = "") -> SWeights:
        """Return a component's sWeight for each event that was given, 0 outside the range."""
        given = self._category(category)
        weights = SPlot(self._fit, category).with_modes(component)
        return weights.among(given.data.are_within(given.ranges))

    def plot(
        self,
        axes: "Axes",
        pull_axes: "Axes | None" = None,
        *,
        bins: int | None = None,
        variable: int = 0,
        category: str = "",
        log: bool = False,
        unit: str = "",
    ) -> None:
        """Draw the data, the fit and its components into matplotlib `axes`, and perhaps the pulls.

        Args:
            axes: they get the data, and the curves with labels for `axes.legend()`.
            pull_axes: they get the pull of each bin.
            bins: their number. By default those of a binned fit, or about 50 of a round width.
            variable: 1 for the second one of a fit in two.
            category: its name, in a simultaneous fit.
            log: whether the scale of the events is logarithmic.
            unit: of the variable, for the bins' width in the label. For GeV that is given in MeV.
        """
        from charmtag.api.drawing import draw_spectrum  # matplotlib is slow to import

        if variable not in range(len(self._category(category).ranges)):
            raise InputError(f"variable: the fit has none with the number {variable}; count from 0")
        if bins is not None and not (isinstance(bins, Integral) and bins > 0):
            raise InputError(f"bins: give their number, not {bins!r:.40}")
        draw_spectrum(self._fit, axes, pull_axes, bins, variable, category, log, unit)
