"""The variables in which a fit is drawn: their values, their labels and their bins."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.plot_settings import (
    PARENT,
    SEMILEPTONIC_VARIABLES,
    BuiltIn,
    Variable,
    built_in_variables,
)
from charmtag.amplitude.samples.decay_angles import semileptonic_variables
from charmtag.amplitude.samples.variables import Combination, ordering_partners
from charmtag.core.arrays import Array, Table
from charmtag.core.binning import round_bins, round_edges
from charmtag.core.errors import InputError
from charmtag.expressions import parse
from charmtag.physics.angles import cos_helicity
from charmtag.physics.kinematics import as_columns, mass, to_rest_frame
from charmtag.physics.notation import particle_math

BINS = 40
_SEMILEPTONIC_LABELS = ("$q^2$", r"$\cos\theta_V$", r"$\cos\theta_\ell$", r"$\chi$")
_UNITS = {"m": "GeV", "s": "GeV$^2$", "q2": "GeV$^2$", "chi": "rad"}
_RANKS = {2: ["low", "high"], 3: ["low", "mid", "high"]}
_RANGES_OF_ANGLES = {"cos_theta_V": (-1, 1), "cos_theta_l": (-1, 1), "chi": (-np.pi, np.pi)}


class DecayVariables:
    """Evaluates expressions of a `model`'s decays, which have the shape (events, daughters, 4)."""

    def __init__(self, model: Model, events: Array) -> None:
        self._model, self._events = model, events
        self._table: Table = {"": np.zeros(len(events))}  # the columns that were needed so far

    def __call__(self, text: str) -> Array:
        return np.asarray(parse(text)(self._columns(text)), dtype=float)

    def passes(self, text: str) -> Array:
        return parse(text).passes(self._columns(text))

    def _columns(self, text: str) -> Table:
        built_in = built_in_variables(self._model)
        for name in parse(text).names - self._table.keys():
            if name in built_in:
                self._table[name] = self._built_in(*built_in[name])
            elif name in SEMILEPTONIC_VARIABLES:
                self._table |= semileptonic_variables(self._model, self._events)
            else:
                self._table |= self._vectors
        return self._table

    @cached_property
    def _vectors(self) -> Table:
        at_rest = to_rest_frame(self._events, self._events.sum(axis=1, keepdims=True))
        columns = as_columns(PARENT, at_rest.sum(axis=1))
        for position in range(at_rest.shape[1]):
            columns |= as_columns(f"p{position + 1}", at_rest[:, position])
        return columns

    def _built_in(self, kind: str, daughters: Combination) -> Array:
        system = self._events[:, list(daughters)].sum(axis=1)
        if kind == "cos":
            return cos_helicity(self._events[:, daughters[0]], system, self._events.sum(axis=1))
        return mass(system) ** (1 if kind == "m" else 2)


def variable_name(kind: str, daughters: Combination) -> str:
    """Return a built-in variable's name, such as m12, for `daughters` in any order."""
    return BuiltIn(kind, tuple(sorted(daughters))).name


def _sorted_with(model: Model, position: int) -> list[int]:
    """Return the daughters among which `ordered` sorts this one, if it does."""
    kinds = model.daughter_kinds
    same = [k for k, kind in enumerate(kinds) if kind == kinds[position]]
    return same if len(same) > 1 else []


def daughters_math(model: Model, daughters: Combination, is_ordered: bool = True) -> str:
    """Typeset some daughters. Those that were sorted by a mass are marked low and high.

    Others with the same name are numbered in the order of the decay, as in the selection's plots.
    """
    names, symbols = model.daughter_names, []
    for position in daughters:
        name, same = names[position], _sorted_with(model, position)
        symbol = particle_math(name)
        namesakes = {k for k, other in enumerate(names) if other == name}
        are_alike = len({model.daughter_kinds[k] for k in namesakes}) == 1
        if namesakes <= {*daughters} or (are_alike and not is_ordered):
            symbols.append(symbol)
        elif same and is_ordered:
            ranks = _RANKS.get(len(same)) or [f"rank\\ {k + 1}" for k in range(len(same))]
            symbols.append(rf"{symbol}(\mathrm{{{ranks[same.index(position)]}}})")
        else:
            symbols.append(f"{symbol}({names[: position + 1].count(name)})")
    return " ".join(symbols)


def ordering_note(model: Model) -> str:
    """Say what low and high mean, if the decay has identical daughters."""
    kinds, names, sentences = model.daughter_kinds, model.daughter_names, []
    for position, kind in enumerate(kinds):
        if _sorted_with(model, position)[:1] == [position]:
            partners = ordering_partners(kinds, kind)
            system = " ".join(particle_math(names[k]) for k in partners)
            is_first = names.count(names[partners[0]]) > len(partners)
            variable = f"mass with {'the first ' * is_first}${system}$"
            sentences.append(
                f"Low and high order the identical ${particle_math(names[position])}$ by their "
                + ("energy in the parent's frame." if position in partners else f"{variable}.")
            )
    return " ".join(sentences)


def axis_label(model: Model, axis: Variable, is_ordered: bool = True) -> tuple[str, str]:
    """Return the label of an axis, and the unit of its variable if that is known."""
    text, unit = axis.variable, ""
    if built_in := built_in_variables(model).get(text):
        text, unit = _built_in_label(model, built_in, is_ordered), _UNITS.get(built_in.kind, "")
    elif text in SEMILEPTONIC_VARIABLES:
        text, unit = _SEMILEPTONIC_LABELS[SEMILEPTONIC_VARIABLES.index(text)], _UNITS.get(text, "")
    else:
        text = text.replace("$", r"\$")
    return axis.label or text + f" ({unit})" * bool(unit), unit


def _built_in_label(model: Model, variable: BuiltIn, is_ordered: bool) -> str:
    system = daughters_math(model, variable.daughters, is_ordered)
    if variable.kind == "cos":
        first = daughters_math(model, variable.daughters[:1], is_ordered)
        return rf"$\cos\theta({first}$ in ${system})$"
    return f"$M{'^2' * (variable.kind == 's')}({system})$"


def kinematic_range(model: Model, text: str) -> tuple[float, float] | None:
    """Return the limits of a built-in variable. Narrow particles shrink those of the masses."""
    if built_in := built_in_variables(model).get(text):
        if built_in.kind == "cos":
            return -1.0, 1.0
        if model.narrow_masses:
            return None
        masses = np.array([daughter.mass for daughter in model.daughters])
        low, power = masses[list(built_in.daughters)].sum(), 1 if built_in.kind == "m" else 2
        return low**power, (low + model.parent.mass - masses.sum()) ** power
    if text == "q2":
        return 0.0, model.highest_lepton_mass**2
    return _RANGES_OF_ANGLES.get(text)


def bin_edges(model: Model, axis: Variable, values: Sequence[Array], bins: int = BINS) -> Array:
    """Return the edges that the `axis` asks for, or else about so many `bins` of a round width.

    They cover the variable's kinematic range, or else the `values`.
    """
    low, high = axis.range or kinematic_range(model, axis.variable) or _span(axis, values)
    if axis.bins or (low, high) in _RANGES_OF_ANGLES.values():
        return np.linspace(low, high, (axis.bins or bins) + 1)
    if axis.range:
        return np.linspace(low, high, round_bins(low, high, bins) + 1)
    return round_edges(low, high, bins)


def _span(axis: Variable, values: Sequence[Array]) -> tuple[float, float]:
    finite = np.concatenate(values)
    finite = finite[np.isfinite(finite)]
    if not len(finite):
        raise InputError(f"'{axis.variable}' has a value in no event; check it, and any cut")
    low, high = float(finite.min()), float(finite.max())
    return (low, high) if high - low > 1e-9 * max(abs(high), 1) else (low - 0.5, high + 0.5)
