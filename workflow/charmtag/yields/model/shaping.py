"""From a component's settings and its MC to its density and the parameters of that."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import effective_size
from charmtag.core.errors import FitError, InputError, suggest
from charmtag.stats.parameters import Constraint, Parameter, Parameters
from charmtag.yields.model import templates
from charmtag.yields.model.channel import SpectrumChannel, Term
from charmtag.yields.model.components import Events
from charmtag.yields.model.densities import (
    Convolved,
    Curve,
    Density,
    Formula,
    Product,
    Surface,
    Table,
)
from charmtag.yields.model.diagonal import DiagonalBand
from charmtag.yields.model.grid import Grid
from charmtag.yields.model.solving import roughly_solved, solve
from charmtag.yields.model.spaces import Line, Plane, Space, observations_of
from charmtag.yields.shapes.base import Guess
from charmtag.yields.shapes.custom import Custom
from charmtag.yields.shapes.peaked import fraction
from charmtag.yields.shapes.settings import CONVOLUTION, FLOATING, ShapeSettings
from charmtag.yields.shapes.smooth import LinearShape
from charmtag.yields.shapes.special import Diagonal, SameAs, Template

_LARGEST_MISFIT = 0.02  # between the cumulative shapes, beyond the MC's own scatter
_CELLS_IN_A_CELL = 5  # of a peak along one axis of a plane


class Factor(NamedTuple):
    """A component's shape along one axis. Its parameters' names start with `label`."""

    label: str
    axis: int
    settings: ShapeSettings
    mc: Events | None


def factors_of(label: str, settings: ShapeSettings, mc: Events | None, axes: int) -> list[Factor]:
    if axes == 1 and settings.needs_two_axes:
        raise InputError(f"{label}: this shape is for two variables; give the fit a second one")
    parts = [(label, settings), (f"{label}.second", settings.second or settings)][:axes]
    return [
        Factor(name, axis, part, None if mc is None else mc.along(axis))
        for axis, (name, part) in enumerate(parts)
    ]


def stated_parameters(factor: Factor, guess: Guess) -> dict[str, Parameter]:
    """Return the shape's parameters by its own names for them, before any fit to MC."""
    found = {}
    for default in factor.settings.form.parameters(guess):
        name, stated = (
            f"{factor.label}.{default.name}",
            factor.settings.parameters.get(default.name),
        )
        found[default.name] = (
            stated.applied_to(default, name) if stated else replace(default, name=name)
        )
    return found


class Shaper:
    """Makes the densities of one spectrum, and gathers their `parameters`.

    `harmless` lists the bounds, as (name, value), at which a valid fit may end. By the label of a
    shape, `bandwidths` has the width of a template's smoothing, and `gaussians` the names of a
    convolution's parameters.
    """

    def __init__(self, space: Space) -> None:
        self.space = space
        self.densities: dict[str, Density] = {}
        self.parameters: list[Parameter] = []
        self.harmless: set[tuple[str, float]] = set()
        self.bandwidths: dict[str, float] = {}
        self.gaussians: dict[str, list[str]] = {}

    def add(
        self, name: str, factors: Sequence[Factor], guesses: Sequence[Guess], mc: Events | None
    ) -> Density:
        space, settings = self.space, factors[0].settings
        density: Density
        if isinstance(space, Line):
            density = self._curve(factors[0], guesses[0], space.grids[0])
        elif settings.second is None and isinstance(settings.form, SameAs):
            density = self._borrowed(factors[0])
        elif settings.second is None and isinstance(settings.form, Template):
            assert mc is not None
            density = self._joint_template(space, factors[0], guesses, mc)
        elif isinstance(settings.form, Diagonal):
            corner = max(grid.high for grid in space.grids)
            found = stated_parameters(factors[0], guesses[0]._replace(high=corner))
            self.parameters += found.values()
            density = DiagonalBand(space, [parameter.name for parameter in found.values()])
        else:
            curves = []
            for factor, guess, grid in zip(factors, guesses, space.grids, strict=True):
                split = 1 if factor.settings.form.IS_SMOOTH else _CELLS_IN_A_CELL
                curves.append(
                    self._curve(factor, guess, Grid(grid.low, grid.high, split * grid.cells))
                )
            density = Product(curves, space.shape)
        self.densities[name] = density
        return density

    def _borrowed(self, factor: Factor) -> Density:
        form = factor.settings.form
        assert isinstance(form, SameAs)
        if form.component not in self.densities:
            raise InputError(
                f"{factor.label}: no earlier component is called '{form.component}'; "
                f"{suggest(form.component, self.densities)}"
            )
        return self.densities[form.component]

    def _curve(self, factor: Factor, guess: Guess, grid: Grid) -> Curve:
        form, count = factor.settings.form, factor.settings.convolutions
        if isinstance(form, SameAs):
            source = self._borrowed(factor)
            borrowed = source.projection(factor.axis) if isinstance(source, Surface) else source
            if not isinstance(borrowed, Curve):
                raise InputError(
                    f"{factor.label}: {form.component} has no projection; give a shape"
                )
            return borrowed
        if isinstance(form, Template):
            return self._template(factor, guess, grid)
        found = stated_parameters(factor, guess)
        if isinstance(form, Custom):
            starts = {key: parameter.value for key, parameter in found.items()}
            found = {key: replace(p, step=form.step(grid, starts, key)) for key, p in found.items()}
        found = _from_mc(factor, found, grid)
        self.parameters += found.values()
        self.harmless |= {(found[key].name, at) for key, at in form.harmless_bounds().items()}
        names = {key: parameter.name for key, parameter in found.items()}
        if not count:
            return Formula(form, grid, names)
        # A floating mean already does what the Gaussian's shift would.
        is_located = "mean" in found and found["mean"].is_fixed
        gaussians = self._gaussians(factor, guess, count, 0.3 * guess.width, is_located)
        widths = [gaussians[1], *(name for key, name in names.items() if key.startswith("sigma"))]
        if form.ABSORBS_SMEARING and all(self._is_loose(factor, name) for name in widths):
            raise InputError(
                f"{widths[0]} does the same as {widths[1]}; fix one of them, or set gaussians: 0"
            )
        padded, kept = (grid, slice(None)) if isinstance(form, LinearShape) else grid.padded()
        return Convolved(Formula(form, padded, names, kept), padded, kept, gaussians, [0.0] * count)

    def _is_loose(self, factor: Factor, name: str) -> bool:
        """Whether only this shape's own events can determine a parameter."""
        parameter = next(parameter for parameter in self.parameters if parameter.name == name)
        return name.startswith(f"{factor.label}.") and not (
            parameter.is_fixed or parameter.constraint
        )

    def _template(self, factor: Factor, guess: Guess, grid: Grid) -> Curve:
        assert factor.mc is not None
        centres, bandwidth = templates.unfolded(grid, factor.mc)
        self.bandwidths[factor.label], count = bandwidth, factor.settings.convolutions
        if not count:
            shape = grid.convolved(centres, bandwidth)
            return Table(shape / shape.sum())
        names = self._gaussians(factor, guess, count, bandwidth, may_narrow=True)
        is_stated = [keys[1] in factor.settings.parameters for keys in CONVOLUTION[:count]]
        variances = [bandwidth**2 * stated for stated in is_stated]
        return Convolved(Table(centres), grid, slice(None), names, variances)

    def _gaussians(
        self,
        factor: Factor,
        guess: Guess,
        count: int,
        width: float,
        may_shift: bool = True,
        may_narrow: bool = False,
    ) -> list[str]:
        """Add the parameters of a convolution, and return their names."""
        defaults = _gaussian(guess, width, 0, may_shift)
        if count == 2:
            defaults += [*_gaussian(guess, 4 * width, 1), fraction(CONVOLUTION[1][2], 0.04)]
        self.gaussians[factor.label] = [self._added(factor, p, may_narrow).name for p in defaults]
        return self.gaussians[factor.label]

    def _added(self, factor: Factor, default: Parameter, may_narrow: bool = False) -> Parameter:
        """A template that `may_narrow` has the whole `width` of its Gaussians as a parameter."""
        key, stated = default.name, factor.settings.parameters.get(default.name)
        if stated:
            parameter = stated.applied_to(default, f"{factor.label}.{key}")
        else:
            shown = key.replace("smearing", "width") if may_narrow else key
            parameter = replace(default, name=f"{factor.label}.{shown}")
        if key.startswith("smear"):
            self.harmless.add((parameter.name, default.bounds[0]))
        self.parameters.append(parameter)
        return parameter

    def _joint_template(
        self, plane: Plane, factor: Factor, guesses: Sequence[Guess], mc: Events
    ) -> Surface:
        """Its first Gaussian acts along the first axis, and its second along the second."""
        shifts, smearings, floating = [0.0, 0.0], [0.0, 0.0], {}
        for axis, guess in enumerate(guesses[: factor.settings.convolutions]):
            pair = [self._added(factor, p) for p in _gaussian(guess, 0.3 * guess.width, axis)]
            if all(parameter.is_fixed for parameter in pair):
                shifts[axis], smearings[axis] = (parameter.value for parameter in pair)
            else:
                floating[axis] = [parameter.name for parameter in pair]
        table = templates.smoothed(plane, mc, shifts, smearings)
        return templates.JointTemplate(plane, table, floating)


def _gaussian(guess: Guess, width: float, number: int, may_shift: bool = True) -> list[Parameter]:
    """A peak that moves or widens by an eighth of the range is not the MC's."""
    shift, smearing = CONVOLUTION[number][:2]
    reach = (guess.high - guess.low) * (1 if number else 1 / 8)
    return [
        Parameter(shift, 0.0, 0.3 * width, (-reach, reach), is_fixed=not may_shift),
        Parameter(smearing, width, 0.3 * width, (width / 50, reach + width)),
    ]


def _from_mc(factor: Factor, found: Mapping[str, Parameter], grid: Grid) -> dict[str, Parameter]:
    """Fit the MC, and give its values to the parameters that are not stated otherwise."""
    settings = factor.settings.parameters
    uses = {
        key: settings[key].mc if key in settings else "fixed" if factor.mc is not None else None
        for key, parameter in found.items()
        if key in settings or not parameter.is_fixed
    }
    if factor.mc is None:
        for key in (key for key, use in uses.items() if use):
            raise InputError(f"{factor.label}.{key}: there is no MC to fit; give some, or a value")
        return dict(found)
    floating = [key for key in uses if settings.get(key, FLOATING).value is None]
    if not floating:
        return dict(found)
    values, errors = _fitted_to_mc(factor, found, floating, grid, "constrained" in uses.values())
    changed = dict(found)
    for key in floating:
        if uses[key] == "constrained" and not errors[key] > 0:
            raise FitError(f"the MC gives {factor.label}.{key} no error; fix it with mc: fixed")
        if settings.get(key, FLOATING).start is None:
            changed[key] = replace(found[key], value=values[key], is_fixed=uses[key] == "fixed")
        if uses[key] == "constrained":
            changed[key] = replace(changed[key], constraint=Constraint(values[key], errors[key]))
    return changed


def _fitted_to_mc(
    factor: Factor,
    found: Mapping[str, Parameter],
    floating: Sequence[str],
    grid: Grid,
    needs_errors: bool,
) -> tuple[dict[str, float], dict[str, float]]:
    """Without errors, the parameters need not all be told apart."""
    assert factor.mc is not None
    form, weights = factor.settings.form, factor.mc.weights
    names = {key: f"{factor.label}.{key}" for key in found}
    curve, size = Formula(form, grid, names), float(weights.sum())
    parameters = [
        replace(parameter, name=names[key], is_fixed=key not in floating)
        for key, parameter in found.items()
    ]
    channel = SpectrumChannel(
        [Term(factor.label, curve, ("size",))],
        Parameters([*parameters, Parameter("size", size, is_fixed=True)]),
        observations_of(Line(grid), factor.mc, [grid.cells]),
    )
    if needs_errors:
        optimum = solve([channel]).optimum
        if optimum.problem:
            raise FitError(f"in the fit to the MC of {factor.label}, {optimum.problem}")
        best, errors = optimum.values, np.sqrt(optimum.covariance.diagonal())
    else:
        best, errors = roughly_solved(channel), np.zeros(len(channel.parameters))
    excess = curve.cells(best[None, :-1])[0] - templates.shares_of(grid, factor.mc)
    if not np.abs(excess.cumsum()).max() < _LARGEST_MISFIT + 2 / np.sqrt(effective_size(weights)):
        raise FitError(
            f"the shape {form.NAME} does not describe the MC of {factor.label}; use another, "
            "such as template"
        )
    return dict(zip(found, best.tolist(), strict=False)), dict(
        zip(found, errors.tolist(), strict=False)
    )
