"""Every chain of two-body decays that some resonances allow.

A resonance that the PDG lists must conserve charge, strangeness and G parity, and lie within two
widths of its reach. The rules of spin and parity are those of any chain.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import combinations, product
from math import prod

from charmtag.amplitude.lineshapes.shapes import Narrow
from charmtag.amplitude.model.schema import Model
from charmtag.physics.descriptors import Descriptor, WaveLabel, parse_chain
from charmtag.physics.resonances import Listed, has_stated_charge, listed

_REACH = 2  # in widths
_MOST_CHAINS = 500
_Parts = tuple[Descriptor, ...]  # daughters, and narrow particles with their decays


def allowed_chains(
    model: Model, names: Sequence[str], final_states: Mapping[str, Sequence[str]], highest_wave: int
) -> list[str]:
    """Return those that the `model` lacks. It must list the resonances `names`."""
    if model.form_factors:
        raise ValueError("a semileptonic decay has one chain a resonance; list it under amplitudes")
    for name in names:
        if name not in final_states and listed(name) is None:
            raise ValueError(f"the decays of {name} are not known; list them under final_states")
    return _Enumeration(model, names, final_states, highest_wave).new_chains()


class _Enumeration:
    def __init__(
        self,
        model: Model,
        names: Sequence[str],
        final_states: Mapping[str, Sequence[str]],
        highest_wave: int,
    ) -> None:
        self._model, self._names, self._highest_wave = model, names, highest_wave
        self._final_states = {
            n: [sorted(t.split()) for t in texts] for n, texts in final_states.items()
        }
        self._resolver = model.resolver()
        self._known = [
            parse_chain(t)
            for amplitude in model.amplitudes.values()
            for t in amplitude.coefficients
        ]
        # A vertex that the model has keeps its order of daughters, and with that its sign.
        vertices = [vertex for chain in self._known for vertex in (chain, *chain.resonances())]
        self._orders = {(vertex.name, *(d.name for d in vertex.daughters)) for vertex in vertices}
        self._particles = cache(self._particles_of)

    def new_chains(self) -> list[str]:
        parts = tuple(sorted(self._stable_parts(self._known[0]), key=self._position))
        known = {self._canonical(chain, None) for chain in self._known}
        new = [
            candidate
            for candidate in self._decays(None, parts)
            if self._canonical(candidate, None) not in known
        ]
        if len(new) > _MOST_CHAINS:
            raise ValueError(
                f"they allow {len(new)} chains; list fewer, for {_MOST_CHAINS} at most"
            )
        return [*map(str, new)]

    def _position(self, part: Descriptor) -> int:
        return self._model.daughter_names.index(part.final_state()[0])

    def _stable_parts(self, particle: Descriptor) -> Iterator[Descriptor]:
        for daughter in particle.daughters:
            if not daughter.daughters or isinstance(self._model.resonances[daughter.name], Narrow):
                yield daughter
            else:
                yield from self._stable_parts(daughter)

    def _canonical(self, particle: Descriptor, mother: str | None) -> object:
        """Return what is the same however a chain orders its daughters and spells its waves."""
        wave: object = None
        if len(particle.daughters) == 2:
            with suppress(ValueError):  # a resonance with its own list of waves names none
                wave = self._resolver.vertex(mother, particle.daughters).wave(particle.wave)
        below = Counter(self._canonical(daughter, daughter.name) for daughter in particle.daughters)
        return particle.name, wave, frozenset(below.items())

    def _particles_of(self, parts: _Parts) -> list[Descriptor]:
        if len(parts) == 1:
            return list(parts)
        names = (name for name in self._names if self._can_give(name, parts))
        return [decay for name in names for decay in self._decays(name, parts)]

    def _decays(self, mother: str | None, parts: _Parts) -> list[Descriptor]:
        distinct: dict[object, Descriptor] = {}
        name, places = mother or self._model.parent.name, range(len(parts))
        for size in range(len(parts) - 1, (len(parts) - 1) // 2, -1):
            for chosen in combinations(places, size):
                first = tuple(parts[k] for k in chosen)
                second = tuple(parts[k] for k in places if k not in chosen)
                for a, b in product(self._particles(first), self._particles(second)):
                    pair = (b, a) if (name, b.name, a.name) in self._orders else (a, b)
                    for wave in self._waves(mother, pair):
                        decay = Descriptor(name, wave, pair)
                        distinct.setdefault(self._canonical(decay, mother), decay)
        return list(distinct.values())

    def _waves(self, mother: str | None, pair: _Parts) -> Sequence[WaveLabel | None]:
        if mother and not self._is_strong_and_open(mother, pair):
            return []
        try:
            lowest, *others = self._resolver.vertex(mother, pair).independent_waves()
        except ValueError:
            return []
        if not others or (mother and self._model.resonances[mother].waves):
            return [None]
        highest = max(self._highest_wave, lowest.orbital or 0)
        return [wave for wave in (lowest, *others) if (wave.orbital or 0) <= highest]

    def _is_strong_and_open(self, mother: str, pair: _Parts) -> bool:
        parities = [
            hadron and hadron.g_parity for hadron in map(listed, (mother, *(d.name for d in pair)))
        ]
        if mother in (daughter.name for daughter in pair):
            return False
        if mother not in self._final_states and prod(sign or 0 for sign in parities) == -1:
            return False
        lightest = sum(self._mass_range(daughter.name)[0] for daughter in pair)
        return (
            not any(daughter.daughters for daughter in pair)
            or self._mass_range(mother)[1] > lightest
        )

    def _mass_range(self, name: str) -> tuple[float, float]:
        if name not in self._model.resonances:
            return (mass := self._model.species(name).mass), mass
        shape = self._model.resonances[name]
        if isinstance(shape, Narrow):
            return shape.mass, shape.mass
        mass, width = shape.peak()
        return (mass - _REACH * width, mass + _REACH * width) if width else (0.0, float("inf"))

    def _can_give(self, name: str, parts: _Parts) -> bool:
        if name in self._final_states:
            return sorted(part.name for part in parts) in self._final_states[name]
        mother, daughters = listed(name), [listed(part.name) or _NO_HADRON for part in parts]
        assert mother is not None
        charge = sum(
            self._model.species(n).charge or 0 for part in parts for n in part.final_state()
        )
        strangeness = {*map(sum, product(*(daughter.strangeness for daughter in daughters)))}
        if has_stated_charge(name):
            conserves = charge == mother.charge and bool(strangeness & mother.strangeness)
        else:  # it names a whole multiplet, with its antiparticles
            conserves = abs(charge) <= 1 + name.startswith("Delta")
            conserves &= bool({*map(abs, strangeness)} & {*map(abs, mother.strangeness)})
        threshold = sum(self._mass_range(part.name)[0] for part in parts)
        everything = self._model.threshold(range(len(self._model.daughters)))
        low, high = self._mass_range(name)
        return (
            conserves
            and high > threshold
            and low < self._model.parent.mass - everything + threshold
        )


_NO_HADRON = Listed(None, None, None, False, False, 0, frozenset([0]), None)
