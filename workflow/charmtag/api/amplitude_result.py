"""The result of an amplitude fit, and all that can be asked of it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from charmtag.amplitude.building.builder import ModelBuilder
from charmtag.amplitude.building.candidates import Candidates
from charmtag.amplitude.fitting.members import Member
from charmtag.amplitude.fitting.profiles import Profiler
from charmtag.amplitude.fitting.result import Result
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.samples.sample import Sample
from charmtag.amplitude.summary.argand import argand_plots
from charmtag.amplitude.summary.unbinned import unbinned_goodness
from charmtag.api.amplitude_plots import FitPlots
from charmtag.api.amplitude_tables import html_tables
from charmtag.api.arguments import Source, as_input_error, independent_pairs, settings_from
from charmtag.core.errors import InputError, suggest
from charmtag.core.seeds import stream
from charmtag.formats.results import plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BUILDING_STARTS = 5


class FitResult(FitPlots):
    """A valid fit. `summary` holds its numbers, and `model` generates events again.

    A notebook displays it as tables.
    """

    def __init__(
        self,
        result: Result,
        samples: list[Sample],
        counts: dict[str, dict[str, int]],
        seed: int,
        partners: Sequence[Member] = (),
    ) -> None:
        super().__init__(result, samples)
        self._seed, self._partners = seed, partners
        self.model = result.model
        rest = {"minima": result.fit.minima, "events": counts}
        self.summary: dict[str, Any] = plain(
            {"valid": True, "nll": result.fit.nll, **result.quoted().as_json(), **rest}
        )
        self.interference = result.interference().as_json()
        self.correlations = result.correlations().as_json()

    def _repr_html_(self) -> str:
        result, events = self._result, self.summary["events"]["data"]["used"]
        return html_tables(result.stated, result.quoted(), result.fit.nll, events)

    def interval(self, name: str) -> dict[str, float]:
        """Return the MINOS errors `lower` and `upper` of a parameter such as phases.rho."""
        return Profiler(self._result, self._samples, self._partners).interval(name).as_json()

    def scan(self, name: str) -> dict[str, Any]:
        """Return the profile likelihood of a parameter, as `values` and `delta_nll`."""
        return Profiler(self._result, self._samples, self._partners).scan(name).as_json()

    def goodness(self) -> dict[str, float]:
        """Return the unbinned test of the fit: its `chi2`, `ndof` and `probability`."""
        fitted, kinds = self._result.fitted, self.model.daughter_kinds
        return unbinned_goodness(
            fitted, self._samples, kinds, independent_pairs(self.model)
        ).as_json()

    def plot_argand(self, resonance: str, axes: "Axes") -> None:
        """Draw a spline in the complex plane, with the error ellipses of its knots."""
        from charmtag.api.drawing import draw_argand

        if resonance not in (plots := argand_plots(self._result)):
            raise InputError(
                f"'{resonance}' is no spline of the model; {suggest(resonance, plots)}"
            )
        draw_argand(plots[resonance], axes)

    def _builder(self, candidates: Source | None) -> ModelBuilder:
        parsed = Candidates() if candidates is None else settings_from(Candidates, candidates)
        rng = stream(self._seed, "building")
        with as_input_error("candidates"):
            return ModelBuilder(
                self.model, parsed, self._samples, _BUILDING_STARTS, rng, self._partners
            )

    def significances(self) -> dict[str, dict[str, float]]:
        """Return each amplitude's significance on removal."""
        return plain(self._builder(None).significances())

    def try_candidates(self, candidates: Source) -> dict[str, dict[str, Any]]:
        """Return the significance of each candidate when it is added alone."""
        return plain(self._builder(candidates).scan())

    def stepwise(
        self, candidates: Source | None = None, threshold: float = 4.0, start: Sequence[str] = ()
    ) -> tuple[Model, list[dict[str, Any]]]:
        """Return the selected model and the steps to it, from the amplitudes `start` or all."""
        selected, steps = self._builder(candidates).stepwise(start, threshold)
        return selected, plain(steps)

    def lasso(self, candidates: Source | None = None) -> tuple[Model, list[dict[str, Any]]]:
        """Return the model that a scan of the LASSO's penalty selects, and the scan's points."""
        selected, points = self._builder(candidates).lasso()
        return selected, plain(points)
