"""The plots of an amplitude fit in the Python interface."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from charmtag.amplitude.fitting.result import Result
from charmtag.amplitude.model.labels import amplitude_labels
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.plot_settings import (
    AmplitudePlots,
    Components,
    EfficiencyPlane,
    ProjectionSettings,
)
from charmtag.amplitude.samples.sample import Sample
from charmtag.amplitude.summary.dalitz_plot import dalitz_plot
from charmtag.amplitude.summary.efficiency_maps import default_planes, efficiency_maps
from charmtag.amplitude.summary.projections import MOMENTS, Comparison
from charmtag.core.errors import InputError, SettingError, suggest
from charmtag.results.amplitude_plots import FitProjection
from charmtag.settings.documents import Schema, validate

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.cm import ScalarMappable
    from matplotlib.figure import Figure

COMPONENT_WORDS = ("groups", "amplitudes", "none")
_DALITZ_VIEWS = ("data", "fit", "pulls")


def checked(schema: type[Schema], keys: dict[str, Any], model: Model, source: str) -> Schema:
    """Return the settings of a plot, or raise InputError if they do not suit the `model`."""
    settings = validate(schema, keys, source)
    try:
        settings.check(model)  # type: ignore[attr-defined]
    except SettingError as error:
        raise InputError(f"{source}: {'.'.join(map(str, error.key))}: {error}") from None
    return settings


def checked_components(components: Components, model: Model, source: str) -> Components:
    if isinstance(components, str) and components not in COMPONENT_WORDS:
        words = ", ".join(COMPONENT_WORDS)
        raise InputError(f"{source}: components: give a list of names, or one of {words}")
    return checked(AmplitudePlots, {"components": components}, model, source).components


class FitPlots:
    """Compares a fit with its data. `FitResult` has all these methods."""

    def __init__(self, result: Result, samples: Sequence[Sample]) -> None:
        self._result, self._samples = result, samples
        self._comparisons: dict[str, Comparison] = {}

    @cached_property
    def _labels(self) -> dict[str, str]:
        return amplitude_labels(self._result.stated)

    def _compared(self, components: Components = "groups") -> Comparison:
        model, key = self._result.stated, repr(components)
        if key not in self._comparisons:
            chosen = checked_components(components, model, "plot")
            self._comparisons[key] = Comparison(model, self._result.fitted, self._samples, chosen)
        return self._comparisons[key]

    def _projection(
        self, moment: int | None, components: Components, keys: dict[str, Any]
    ) -> FitProjection:
        keys = keys | {"moments": [] if moment is None else [moment]}
        settings = checked(ProjectionSettings, keys, self._result.stated, "projection")
        return self._compared(components).project(settings)[0]

    def projection(
        self,
        variable: str,
        *,
        moment: int | None = None,
        components: Components = "groups",
        **options: Any,
    ) -> dict[str, Any]:
        """Return the numbers that `plot` would draw, with the same arguments.

        Returns:
            The bins' `edges`; arrays with one entry a bin of the data's `counts` and `variances`,
            the fit's `total` and the `pulls`; the fit's `components` by name; and the `goodness`,
            a dict with `chi2`, `ndof` and `probability`, or None if there are too few events.
        """
        plot = self._projection(moment, components, options | {"variable": variable})
        numbers = plot.given("edges", "counts", "variances", "total", "pulls", "components")
        return numbers | {"goodness": plot.goodness.as_json() if plot.goodness else None}

    def plot(
        self,
        axes: "Axes",
        pull_axes: "Axes | None" = None,
        *,
        variable: str = "m12",
        moment: int | None = None,
        components: Components = "groups",
        **options: Any,
    ) -> None:
        """Draw the data, the fit and its components into matplotlib `axes`, and perhaps the pulls.

        Args:
            variable: an expression of masses like m12 (GeV), their squares like s12, helicity
                angles like cos12, and the four-momenta p1, p2, ... in the parent's rest frame.
            moment: weight the events by the Legendre polynomial of this order, in the helicity
                angle of the pair whose mass is the `variable`.
            components: "groups", "amplitudes", "none", or a list of their names.
            options: the `range`, the number of `bins`, the axis's `label`, a cut `keep`, a factor
                `weight`, and `symmetrise` to share events among the orders of identical daughters.
        """
        from charmtag.api.amplitude_drawing import draw_projection  # matplotlib is slow to import

        plot = self._projection(moment, components, options | {"variable": variable})
        draw_projection(plot, self._labels, axes, pull_axes)

    def figure(
        self,
        variables: Sequence[str] = (),
        *,
        moments: Sequence[str] = (),
        components: Components = "groups",
    ) -> "Figure":
        """Return a matplotlib figure with a panel for each of the `variables`, or for every mass.

        For each pair's mass in `moments`, such as m12, it has the Legendre moments 0 to 4.
        """
        from charmtag.api.amplitude_drawing import draw_projections

        compared = self._compared(components)
        wanted = wanted_projections(self._result.stated, variables, moments)
        plots = [plot for settings in wanted for plot in compared.project(settings)]
        if not (plots := plots or compared.projections()):
            raise InputError(
                "plot: no mass of this decay varies; name a variable, such as an angle"
            )
        return draw_projections(plots, self._labels)

    def plot_dalitz(self, axes: "Axes", show: str = "pulls") -> "ScalarMappable":
        """Draw the "data", the "fit" or the "pulls". `figure.colorbar` takes what is returned."""
        from charmtag.api.amplitude_drawing import draw_dalitz

        if show not in _DALITZ_VIEWS:
            raise InputError(f"show: unknown view '{show}'; {suggest(show, _DALITZ_VIEWS)}")
        if (plot := dalitz_plot(self._compared())) is None:
            raise InputError("a Dalitz plot needs three daughters and no narrow pair; use plot")
        return draw_dalitz(plot, show, axes)

    def plot_efficiency(
        self, axes: "Axes", x: str | dict[str, Any] = "", y: str | dict[str, Any] = ""
    ) -> "ScalarMappable":
        """Draw the efficiency relative to its mean. `figure.colorbar` takes what is returned.

        `x` and `y` are expressions, or dicts with a `variable` and its `range`, `bins` and `label`.
        By default, they are those of the Dalitz plot, or the masses of two pairs.
        """
        from charmtag.api.amplitude_drawing import draw_efficiency

        model = self._result.stated
        plane = None if x or y else next(iter(default_planes(model).values()), None)
        given = {"x": x, "y": y}.items()
        keys = {
            k: {"variable": axis} if isinstance(axis, str) else axis for k, axis in given if axis
        }
        plane = plane or checked(EfficiencyPlane, keys, model, "plot_efficiency")
        return draw_efficiency(efficiency_maps(self._compared(), {"": plane})[""], axes)


def wanted_projections(
    model: Model, variables: Sequence[str], moments: Sequence[str]
) -> list[ProjectionSettings]:
    """Return the settings of some projections and of some pairs' moments, or raise InputError."""
    variables, moments = ([one] if isinstance(one, str) else one for one in (variables, moments))
    keys: list[dict[str, Any]] = [{"variable": text} for text in variables]
    keys += [{"variable": text, "moments": MOMENTS} for text in moments]
    return [checked(ProjectionSettings, one, model, "projection") for one in keys]
