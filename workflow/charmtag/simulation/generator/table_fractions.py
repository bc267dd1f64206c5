"""The branching fractions that the toy generates, summed over all routes through its table."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from math import factorial, prod
from typing import NamedTuple

from charmtag.physics.descriptors import Decay
from charmtag.physics.modes import DecayTree
from charmtag.physics.particles import species
from charmtag.physics.topology import OMEGA, UNITS
from charmtag.simulation.generator.decay_table import TableEntry, without_replaced_taus

FinalState = tuple[str, ...]  # sorted names, with resonances looked through
Fractions = dict[FinalState, float]


class ToySignal(NamedTuple):
    """A signal as its MC forces it and as it is reconstructed, and the dataset's own decays."""

    forced: Decay
    reconstructed: DecayTree
    replaced: list[tuple[Decay, float]]  # with their branching fractions


class TableFractions:
    """Computes true branching fractions from a table as `read_decay_table` returns it."""

    def __init__(self, particles: Mapping[str, TableEntry]) -> None:
        self._particles = particles
        self._final_states = cache(self._summed_over_routes)

    def _summed_over_routes(self, name: str) -> Fractions:
        return self._of_channels(self._particles[name]["channels"])

    def _of_channels(self, channels: Sequence[tuple[float, Sequence[str]]]) -> Fractions:
        total = sum(fraction for fraction, _ in channels)
        fractions = defaultdict[FinalState, float](float)
        for fraction, daughters in channels:
            states: Fractions = {(): fraction / total}
            for daughter in daughters:
                particle = self._particles[daughter]["particle"]
                of_daughter: Fractions = (
                    {(particle,): 1.0} if particle in UNITS else self._final_states(daughter)
                )
                states = _together(states, of_daughter)
            for state, share in states.items():
                fractions[state] += share
        return fractions

    def branching_fraction(self, signal: ToySignal) -> float:
        """Return the branching fraction with which the toy generates the signal.

        As in the generator, the table's final states share what the replaced decays leave over,
        except for those that are too heavy.
        """
        decay = signal.forced
        given = {
            tuple(sorted(either.daughters)): fraction
            for replaced, fraction in signal.replaced
            for either in (replaced, replaced.conjugate())
            if either.parent == decay.parent
        }
        if (wanted := tuple(sorted(decay.daughters))) in given:
            return given[wanted]
        table = without_replaced_taus(self._particles, [decay for decay, _ in signal.replaced])
        from_table = {
            state: share
            for state, share in self._of_channels(table[decay.parent]["channels"]).items()
            if state not in given and _least_mass(state) < species(decay.parent).mass
        }
        scale = (1 - sum(given.values())) / sum(from_table.values()) if from_table else 0.0
        generated = defaultdict(float, {state: scale * x for state, x in from_table.items()})
        for daughters, fraction in given.items():
            for state, share in self._of_channels([(1.0, daughters)]).items():  # a τ decays on
                generated[state] += fraction * share
        return self._share_of(generated, [DecayTree(name) for name in decay.daughters])

    def subdecays(self, signal: ToySignal) -> float:
        """Return the share of the signal's decays that go on as they are reconstructed."""
        forced = {tuple(sorted(signal.forced.daughters)): 1.0}
        return self._share_of(forced, signal.reconstructed.daughters)

    def _share_of(self, states: Fractions, wanted: Sequence[DecayTree]) -> float:
        """As in truth matching, an ω stands for its daughters unless it is wanted itself."""
        names, total = tuple(sorted(tree.name for tree in wanted)), 0.0
        for state, share in states.items():
            if state.count(OMEGA) > names.count(OMEGA):
                rest = tuple((Counter(state) - Counter([OMEGA])).elements())
                total += self._share_of(_together({rest: share}, self._final_states(OMEGA)), wanted)
            elif state == names:
                onward = (
                    self._share_of(self._final_states(tree.name), tree.daughters)
                    for tree in wanted
                    if tree.daughters
                )
                total += share * prod(onward) * _orders(names) / _orders(wanted)
        return total


def _together(first: Fractions, second: Fractions) -> Fractions:
    fractions = defaultdict[FinalState, float](float)
    for one, one_share in first.items():
        for other, other_share in second.items():
            fractions[tuple(sorted(one + other))] += one_share * other_share
    return fractions


def _orders(things: Sequence[object]) -> int:
    """Return the number of ways to swap equal things. Two η may share two decays in two ways."""
    return prod(map(factorial, Counter(things).values()))


def _least_mass(state: FinalState) -> float:
    """The ω is broad enough for the generator to make it as light as its three pions."""
    return sum(3 * species("pi+").mass if name == OMEGA else species(name).mass for name in state)
