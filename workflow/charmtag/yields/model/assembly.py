"""The model of one spectrum: its cells, its terms and their parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import ceil, log2

import numpy as np

from charmtag.core.arrays import Array
from charmtag.core.errors import InputError, suggest
from charmtag.stats.parameters import Parameter, Parameters
from charmtag.yields.model.channel import SpectrumChannel, Term
from charmtag.yields.model.components import SIGNAL, Component, Events, Spectrum, Windows
from charmtag.yields.model.densities import Density, Table
from charmtag.yields.model.grid import CELLS, Grid
from charmtag.yields.model.shaping import Factor, Shaper, factors_of, stated_parameters
from charmtag.yields.model.spaces import (
    Line,
    Observations,
    Plane,
    Probe,
    Space,
    centres_of,
    observations_of,
)
from charmtag.yields.shapes.base import Guess
from charmtag.yields.shapes.settings import SizeSettings
from charmtag.yields.shapes.smooth import LinearShape, unit_interval
from charmtag.yields.shapes.special import SameAs, Template

FEWEST_FOR_A_SHAPE = 10
# For one variable and for two: the fewest and the most cells on an axis, and those in the width of
# a formula and of a template. Interpolation widens a formula's peak by less than 10⁻⁴.
_CELLS = {1: (CELLS, 2**17, 32.0, 12.0), 2: (200, 800, 16.0, 2.0)}


def label_of(category: str, name: str) -> str:
    return f"{category}.{name}" if category != "" else name


def summed(components: Mapping[str, Array]) -> Array:
    return np.sum(list(components.values()), axis=0)


class SpectrumModel:
    """It serves any events like those of `spectrum`. `guesses` has one for each component and axis.

    The yields that are `unstarted` take their starts from the events that are fitted. Polynomials
    that are `expanded` have a term for each shape of their basis, and a matrix from those sizes to
    their coefficients.
    """

    def __init__(
        self, spectrum: Spectrum, guesses: Mapping[str, Sequence[Guess]], category: str = ""
    ) -> None:
        self.ranges, self.bins, self.components = (
            spectrum.ranges,
            spectrum.bins,
            spectrum.components,
        )
        self.category, self.typical_weight = category, spectrum.data.typical_weight
        factors = {
            name: factors_of(self.label(name), component.shape, component.mc, len(self.ranges))
            for name, component in self.components.items()
        }
        grids = [
            self._grid(axis, factors, guesses, len(spectrum.data))
            for axis in range(len(self.ranges))
        ]
        self.space: Space = Line(grids[0]) if len(grids) == 1 else Plane(grids)
        self.terms: list[Term] = []
        self.unstarted: set[str] = set()
        self.expanded: dict[str, Array] = {}
        self.sizes: list[Parameter] = []
        shaper = Shaper(self.space)
        for name, component in self.components.items():
            if isinstance(form := component.shape.form, LinearShape) and self._may_expand(name):
                self._expand(name, form)
            else:
                density = shaper.add(name, factors[name], guesses[name], component.mc)
                is_signed = any(factor.settings.form.IS_SIGNED for factor in factors[name])
                self.terms.append(self._term(name, component, density, is_signed))
        self.parameters = Parameters([*self.sizes, *shaper.parameters])
        self.bandwidths, self.gaussians = shaper.bandwidths, shaper.gaussians
        self.harmless = shaper.harmless | {
            (size.name, bound) for size in self.sizes for bound in size.bounds
        }
        self.yield_names = {term.size[0] for term in self.terms if ".size_" not in term.size[0]}
        self._guarded = self._guards()
        self.peak_names = {
            name
            for term in self.terms
            if not self.components[term.component].shape.form.IS_SMOOTH
            for name in term.density.names
        }
        self.has_template = any(c.shape.has_template for c in self.components.values())
        self.uncertain_templates = [
            name
            for name, component in self.components.items()
            if Template(mc_statistics=True)
            in (component.shape.form, (component.shape.second or component.shape).form)
        ]

    def label(self, name: str) -> str:
        return label_of(self.category, name)

    def _grid(
        self,
        axis: int,
        factors: Mapping[str, Sequence[Factor]],
        guesses: Mapping[str, Sequence[Guess]],
        events: int,
    ) -> Grid:
        """Return cells that resolve the narrowest peak."""
        (low, high), (fewest, most, in_formula, in_template) = (
            self.ranges[axis],
            _CELLS[len(self.ranges)],
        )
        # The widening must stay far below the error of the width, which falls with the events.
        needed, in_formula = float(fewest), max(in_formula, 1.5 * events**0.25)
        for name in factors:
            factor, guess = factors[name][axis], guesses[name][axis]
            starts = {key: p.value for key, p in stated_parameters(factor, guess).items()}
            if isinstance(factor.settings.form, Template):
                if factor.mc is not None and len(factor.mc) >= FEWEST_FOR_A_SHAPE:
                    needed = max(needed, in_template * (high - low) / guess.width)
            elif width := factor.settings.form.narrowest(guess, starts):
                needed = max(needed, in_formula * (high - low) / width)
        cells = min(fewest * 2 ** ceil(log2(needed / fewest)), most)
        if self.bins and len(self.ranges) == 2:
            cells = ceil(cells / self.bins[axis]) * self.bins[axis]
        return Grid(low, high, cells)

    def _may_expand(self, name: str) -> bool:
        component = self.components[name]
        is_plain = not (component.shape.parameters or component.shape.convolutions or component.mc)
        is_free = component.size == SizeSettings() and not any(component.windows)
        is_used = any(
            other.size.relative_to == name or other.shape.form == SameAs(component=name)
            for other in self.components.values()
        )
        return len(self.ranges) == 1 and is_plain and is_free and not is_used

    def _expand(self, name: str, form: LinearShape) -> None:
        x = unit_interval(self.space.grids[0])
        rows, integrals = form.basis(x)
        is_signed, self.expanded[name] = form.IS_BASIS_SIGNED, form.conversion(x)
        for k, (row, integral) in enumerate(zip(rows, integrals, strict=True)):
            is_whole = integral == integrals.sum() == 1
            size = self.label(f"{name}.yield" if is_whole else f"{name}.size_{k}")
            bounds = (-np.inf if is_signed else 0.0, np.inf)
            self.sizes.append(Parameter(size, 0.0, 10 * self.typical_weight, bounds))
            self.terms.append(Term(name, Table(row), (size,), integral, is_background=is_signed))
            if integral:
                self.unstarted.add(size)

    def _term(self, name: str, component: Component, density: Density, is_signed: bool) -> Term:
        size, label = component.size, self.label(name)
        window = self.window(component.windows)
        term = Term(
            name, density, (), 1.0, None if window is None else (density, window), is_signed
        )
        factors = []
        if size.factor:
            number = size.factor.number or 1.0
            default = Parameter("factor", number, 0.1 * abs(number))
            factors.append(size.factor.applied_to(default, f"{label}.factor"))
        has_smooth = any(other.shape.form.IS_SMOOTH for other in self.components.values())
        bounds = (-np.inf if name == SIGNAL and has_smooth else 0.0, np.inf)
        if size.relative_to is None:
            unit = 1 / abs(factors[0].value or 1) if factors else 1.0
            step = unit * np.sqrt(abs(size.number or 0) / unit + 1)
            default = Parameter("scale" if factors else "yield", 0.0, step, bounds)
        else:
            default = Parameter("ratio", 0.1, 0.02, bounds)
            parent = self._parent(label, size.relative_to, component)
            term = term._replace(size=parent.size, counted=parent.counted)
        factors.insert(0, size.applied_to(default, f"{label}.{default.name}"))
        if size.number is None and size.relative_to is None:
            self.unstarted.add(factors[0].name)
        self.sizes += factors
        return term._replace(size=(*(factor.name for factor in factors), *term.size))

    def _parent(self, label: str, name: str, child: Component) -> Term:
        earlier = {term.component: term for term in self.terms}
        if name not in earlier:
            raise InputError(
                f"{label}: relative_to: no earlier component is called '{name}'; "
                f"{suggest(name, earlier)}"
            )
        if any(child.windows):
            raise InputError(f"{label}: a ratio is one of whole yields; remove the window")
        return earlier[name]

    def window(self, windows: Windows) -> Probe | None:
        """Return None for the whole range."""
        return self.space.window(windows) if any(windows) else None

    def _guards(self) -> Probe | None:
        """Return the places at which the expectation must not be negative, if it can be.

        Peaks that scale with another component count as part of a polynomial background.
        Otherwise a broad one would hold the polynomial at its bound, and could only lower the
        yield.
        """
        places, is_signed = [self.space.lattice()], any(term.is_background for term in self.terms)
        for row, term in enumerate(self.terms):
            if is_signed and self.components[term.component].size.relative_to:
                self.terms[row] = term._replace(is_background=True)
            elif not term.is_background and self.parameters[term.size[0]].bounds[0] < 0:
                table = self._unit(term, self.parameters.start, self.space.everywhere())[0]
                places.append(centres_of(self.space, table.argmax(0, keepdims=True)))
        return self.space.points(np.vstack(places)) if is_signed or len(places) > 1 else None

    @property
    def may_be_negative(self) -> bool:
        return self._guarded is not None

    def channel(self, events: Events, parameters: Parameters) -> SpectrumChannel:
        """`events` lie in the range, and `parameters` are the model's, perhaps changed."""
        observations = observations_of(self.space, events, self.bins)
        return SpectrumChannel(self.terms, parameters, observations, self._guarded)

    def asimov_channel(self, parameters: Parameters, weight: float) -> SpectrumChannel:
        """Return a channel whose data are just what the `parameters` expect at their start.

        They stand for events that all have this `weight`.
        """
        expected = summed(self.tables(parameters.start)).ravel()
        filled = np.flatnonzero(expected > 0)
        events = Events(centres_of(self.space, filled), expected[filled])
        probe, counts, _ = self.space.summed(events, self.bins)
        observations = Observations(probe, counts, weight * counts, weight, is_signed=False)
        return SpectrumChannel(self.terms, parameters, observations, self._guarded)

    def _unit(self, term: Term, values: Array, probe: Probe | None) -> list[Array]:
        sets = values[None, self.parameters.positions(term.shape_names)]
        return [part[0] for part in term.unit(sets, [] if probe is None else [probe])]

    def expected(self, values: Array, probe: Probe | None) -> dict[str, Array]:
        """Return each component's expectation at a probe, or in the whole range.

        `values` are in the order of the model's `parameters`.
        """
        found: dict[str, Array] = {}
        for term in self.terms:
            size = values[self.parameters.positions(term.size)].prod()
            part = size * self._unit(term, values, probe)[0]
            found[term.component] = (
                found[term.component] + part if term.component in found else part
            )
        return found

    def tables(self, values: Array) -> dict[str, Array]:
        """Return each component's expectation in each cell, with one axis for each variable."""
        shape = [grid.cells for grid in self.space.grids]
        found = self.expected(values, self.space.everywhere())
        return {name: cells.reshape(shape) for name, cells in found.items()}

    def projected(self, values: Array, axis: int, edges: Array) -> dict[str, Array]:
        """Return each component's expectation between the `edges` of one variable."""
        grid, others = self.space.grids[axis], tuple({*range(len(self.ranges))} - {axis})
        tables = self.tables(values).items()
        return {name: grid.integrals(cells.sum(axis=others), edges) for name, cells in tables}

    def probabilities(self, values: Array, probe: Probe) -> dict[str, Array]:
        """Return the same for one event of each component, whatever its yield."""
        found = {}
        for term in self.terms:
            if term.component not in self.expanded:
                part, total = self._unit(term, values, probe)
                found[term.component] = part / total
        expected, totals = self.expected(values, probe), self.expected(values, None)
        for name in self.expanded:  # an empty polynomial is taken as flat
            flat = probe.of(np.full((1, self.space.grids[0].cells), 1 / self.space.grids[0].cells))
            is_filled = totals[name] > 1e-6 * self.typical_weight
            found[name] = expected[name] / totals[name] if is_filled else flat[0]
        return {name: found[name] for name in self.components}

    def polynomial(self, name: str, values: Array) -> Array:
        """Return the yield and c1, c2, ... of a polynomial that is `expanded`."""
        terms = [term for term in self.terms if term.component == name]
        sizes = values[self.parameters.positions(term.size[0] for term in terms)]
        first, *others = self.expanded[name] @ sizes
        total = sizes @ [term.integral for term in terms]
        return np.append(total, np.divide(others, first if first > 0 else np.nan))

    def changed(self, fixed: Mapping[str, float], centres: Mapping[str, float]) -> Parameters:
        """Return the parameters with some `fixed`, and with other `centres` of constraints."""
        if not fixed and not centres:
            return self.parameters
        found = []
        for name, parameter in self.parameters.items():
            if name in centres and parameter.constraint:
                constraint = parameter.constraint._replace(centre=centres[name])
                parameter = replace(parameter, constraint=constraint)
            if name in fixed:
                parameter = replace(
                    parameter, value=fixed[name], is_fixed=True, bounds=(-np.inf, np.inf)
                )
            found.append(parameter)
        return Parameters(found)
