"""Running widths of resonances with three or more daughters, from the model's own sub-decays.

Γ(m) is proportional to the integral of the decay's squared amplitude over its phase space at the
mass m. For two daughters, that is the usual running width.
"""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from charmtag.amplitude.lineshapes.base import Lineshape
from charmtag.amplitude.lineshapes.shapes import WidthTable
from charmtag.amplitude.model.chains import Chain, Node
from charmtag.amplitude.model.couplings import stated_couplings
from charmtag.amplitude.model.factors import memberships
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.sampling.overlaps import phase_space_overlaps
from charmtag.amplitude.sampling.phase_space import Sampler
from charmtag.amplitude.spin.formulas import Formulas
from charmtag.core.errors import SettingError
from charmtag.core.seeds import stream

_MASSES, _EVENTS, _FRACTION_EVENTS = 60, 8000, 200_000
_DIGITS = 5  # so that all machines agree, and no job reruns for a last digit


def width_tables(model: Model) -> dict[str, Lineshape]:
    """Return the resonances that need a table, each with its table."""
    return _tabulated(_Content(model))


class _Content:
    """Stands for a model in a cache, since every variation of an analysis loads it again."""

    def __init__(self, model: Model) -> None:
        self.model, self._text = model, model.model_dump_json()

    def __hash__(self) -> int:
        return hash(self._text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Content) and self._text == other._text


@lru_cache(maxsize=64)
def _tabulated(content: _Content) -> dict[str, Lineshape]:
    """Fractions become couplings while these widths are constant. Light resonances come first."""
    model, constant = content.model, WidthTable(masses=[0, 1], widths=[1, 1])

    def with_table(name: str, table: WidthTable) -> Model:
        shape = model.resonances[name].model_copy(update={"width_table": table})
        return model.model_copy(update={"resonances": model.resonances | {name: shape}})

    sizes = {node.name: len(node.leaves) for node in model.resonant_nodes()}
    names = sorted(model.widths_to_compute(), key=sizes.__getitem__)
    for name in names:
        model = with_table(name, constant)
    has_fractions = any(one.fraction is not None for one in model.amplitudes.values())
    parts = phase_space_overlaps(model, _FRACTION_EVENTS) if has_fractions else None
    coefficients = memberships(model)[0] @ stated_couplings(model, parts)
    for name in names:
        model = with_table(name, _table(model, name, _decays(model, name, coefficients.tolist())))
    return {name: model.resonances[name] for name in names}


def _decays(model: Model, name: str, coefficients: list[complex]) -> list[Chain]:
    """Return the chains from a resonance down, with the couplings of its richest production."""
    by_production: dict[Node, list[Chain]] = {}
    for chain, coupling in zip(model.chains, coefficients, strict=True):
        first = next((one for one in chain.trees[0].resonant_nodes() if one.name == name), None)
        if first is None or chain.polarisation:
            continue
        # Take the first daughters of their kinds, and only the permutations among those.
        found = [
            (sign, one, tree)
            for sign, tree in zip(chain.signs, chain.trees, strict=True)
            for one in tree.resonant_nodes()
            if one.name == name and len(one.leaves) == len(first.leaves)
        ]
        production = min(_without_decay(tree, node) for _, node, tree in found)
        kept = {
            node: sign for sign, node, tree in found if _without_decay(tree, node) == production
        }
        weight = coupling * chain.coefficient
        decay = Chain(chain.amplitude, chain.part, weight, tuple(kept), tuple(kept.values()))
        by_production.setdefault(production, []).append(decay)
    sizes = {key: [abs(one.coefficient) for one in found] for key, found in by_production.items()}
    chains = by_production[
        max(sizes, key=lambda key: (np.count_nonzero(sizes[key]), sum(sizes[key])))
    ]
    # Candidates have no couplings yet.
    return chains if any(one.coefficient for one in chains) else [replace(chains[0], coefficient=1)]


def _without_decay(tree: Node, node: Node) -> Node:
    if tree == node:
        return Node(node.name, node.spin, node.leaves)
    return tree._replace(children=tuple(sorted(_without_decay(one, node) for one in tree.children)))


def _table(model: Model, name: str, chains: list[Chain]) -> WidthTable:
    trees, (pole, _) = [tree for one in chains for tree in one.trees], model.resonances[name].peak()
    low, high = model.mass_range(trees[0])
    if not pole > low:
        raise SettingError(
            ("resonances", name, "mass"),
            f"below {low:.4f} GeV it has no width by its sub-decays; use shape: constant_width",
        )
    grid = np.linspace(low, max(high, 1.01 * pole), _MASSES)[1:]
    masses = np.unique(np.round([*grid, pole], _DIGITS)).tolist()
    rates = np.array([_rate(model, chains, trees, mass) for mass in masses])
    widths = rates / np.interp(pole, masses, rates)
    rounded = [float(f"{width:.{_DIGITS}g}") for width in widths]
    return WidthTable(masses=[round(low, _DIGITS), *masses], widths=[0.0, *rounded])


def _rate(model: Model, chains: list[Chain], trees: list[Node], mass: float) -> float:
    """All masses use the same random numbers, so that the table is smooth."""
    sampler = Sampler(model, trees=trees, mass=mass)
    events = sampler.draw_by_channel(_EVENTS, stream(0, "running width"))
    formulas = Formulas(model, dict(zip(sampler.leaves, events.transpose(1, 2, 0), strict=True)))
    totals = (sum(state) for state in zip(*map(formulas.chain, chains), strict=True))
    intensity = sum(np.abs(total) ** 2 for total in totals)
    return sampler.volume * float(np.mean(intensity / sampler.density(events)))
