"""A model file in the making, from the resonances, chains and unknowns of another program."""

import cmath
import keyword
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from charmtag.amplitude.exchange.couplings import CouplingWriter, product_text
from charmtag.amplitude.exchange.sources import MOST_CHAINS, at
from charmtag.amplitude.exchange.unknowns import Pair, Unknowns
from charmtag.amplitude.model.schema import Model
from charmtag.settings.documents import FORMAT, Tree, validate
from charmtag.settings.yaml_files import Key

TINY_MASS = 1e-9  # GeV; with it, a massless particle keeps all of its helicities
_SPELLED = str.maketrans({"*": "st", "+": "p", "-": "m", "'": "prime", "(": "", ")": "_"})
_FIXED_ONE = {"magnitude": 1, "phase": 0, "fixed": True}


class Converted(NamedTuple):
    """A model, the `tree` of its file, and `notes` on what differs from the source.

    `layouts` are those of the source's samples, and `check_values` counts those that were verified.
    """

    model: Model
    tree: Tree
    notes: list[str]
    layouts: Mapping[str, Tree] = {}
    check_values: int = 0


class Given(NamedTuple):
    """Stands for an unknown among a resonance's keys. `key` is its parameter's name, if nested."""

    name: str
    default: float
    key: str = ""


def identifier(text: str, taken: Collection[str] = ()) -> str:
    """Return a name that formulas and files accept, and that is not `taken`.

    >>> identifier("K*(892)bar0 pi+", ["Kst892_bar0_pip"])
    'Kst892_bar0_pip_2'
    """
    words = re.sub(r"[^A-Za-z0-9]+", "_", text.translate(_SPELLED)).strip("_")[:60]
    is_plain = words.isidentifier() and not keyword.iskeyword(words) and words not in ("i", "pi")
    return unique(words if is_plain else f"c_{words}", taken)


def unique(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name}_{number}" for number in range(2, len(taken) + 3))
    return next(option for option in (name, *numbered) if option not in taken)


def particle_name(text: str) -> str:
    """Replace what would break a chain or a decay."""
    return re.sub(r"[^\w()*+'~/-]|(?<=-)>", "_", text)[:60] or "_"


def keyed(name: str, origin: str) -> Key:
    """Return a key whose faults are reported at the place in the source that it comes from."""
    key = Key(name)
    key.origin = origin
    return key


@dataclass
class _Amplitude:
    pair: Pair
    barrier: str | None
    chains: dict[str, list[tuple[complex, Sequence[Pair]]]] = field(default_factory=dict)


class Draft:
    """Couplings keep the source's values. Its constants go into the chains' coefficients.

    `head` holds the file's keys up to its resonances.
    """

    def __init__(self, source: object, unknowns: Unknowns, head: Tree) -> None:
        self._source, self.unknowns, self.head = source, unknowns, head
        self.groups: dict[str, list[str]] = {}
        self._resonances: dict[str, Tree] = {}
        self._requests: dict[str, str] = {}
        self._leaders: dict[str, str] = {}
        self._amplitudes: dict[str, _Amplitude] = {}
        self._inner: dict[Pair, str] = {}
        self._couplings: Tree = {}
        self._notes: dict[str, None] = {}
        self._chains = 0

    def note(self, text: str) -> None:
        self._notes[text] = None

    def _note_on(self, name: str, text: str) -> None:
        self.note(f"{self.unknowns.table[name].origin}: {name}: {text}")

    def start(self, given: Given) -> float:
        return self.unknowns.values.get(given.name, given.default)

    def constant(self, given: Given) -> float:
        """Return the value of an unknown that cannot float in a model file."""
        if self.unknowns.moves(given.name):
            self._note_on(given.name, "it floats in the source, but is fixed here")
        return self.start(given)

    def resonance(self, name: str, keys: Tree, origin: str) -> str:
        """Add a resonance, whose `keys` may hold `Given`s, and `Pair`s as its terms.

        Return its name, which gets a number if another has the same name but other keys.
        """
        request = repr((name, keys))
        if request not in self._requests:
            taken = [*self._resonances, *self.head["particles"]]
            name = self._requests[request] = keyed(unique(particle_name(name), taken), origin)
            flags: Tree = {"floating": [], "constrained": {}, "equals": {}}
            stated = {key: self._stated(name, key, item, flags) for key, item in keys.items()}
            self._resonances[name] = stated | {key: names for key, names in flags.items() if names}
        return self._requests[request]

    def _stated(self, resonance: str, key: str, value: Any, flags: Tree) -> Any:
        if isinstance(value, dict):
            return {k: self._stated(resonance, k, item, flags) for k, item in value.items()}
        if isinstance(value, list):
            return [self._stated(resonance, key, item, flags) for item in value]
        if not isinstance(value, Given):
            return value
        key, root = value.key or key, self.unknowns.root(value.name)
        if self.unknowns.moves(root) != {root}:
            return self.constant(value)
        unknown = self.unknowns.table[root]
        if root in self._leaders:
            flags["equals"][key] = self._leaders[root]
        elif unknown.sigma:
            flags["constrained"][key] = unknown.sigma
        else:
            flags["floating"].append(key)
        if unknown.bounds:
            self._note_on(root, "it has no bounds here")
        self._leaders.setdefault(root, f"{resonance}.{key}")
        return self.start(value)

    def amplitude(self, label: str, pair: Pair, origin: str, barrier: str | None = None) -> str:
        """Return the name of the amplitude with this coupling and this barrier, new or not."""
        for name, amplitude in self._amplitudes.items():
            if (amplitude.pair, amplitude.barrier) == (pair, barrier):
                return name
        name = keyed(identifier(label, self._taken()), origin)
        self._amplitudes[name] = _Amplitude(pair, barrier)
        return name

    def add_chain(
        self, amplitude: str, chain: str, number: complex, factors: Sequence[tuple[str, Pair]] = ()
    ) -> None:
        """Add a chain times a `number` and further couplings, each of which comes with a label."""
        self._chains += 1
        if self._chains > MOST_CHAINS:
            raise ValueError(f"the model has more than {MOST_CHAINS} chains; use fewer")
        if not cmath.isfinite(number):
            raise ValueError("its normalisation is not finite; check the masses and widths")
        pairs = []
        for label, pair in factors:
            if self.unknowns.moves(*pair[:2]) or pair.value(self.unknowns.values) != 1:
                pairs.append(pair)
                if pair not in self._inner:
                    name = identifier(label, self._taken())
                    self._inner[pair] = keyed(name, self.unknowns.table[pair.first].origin)
        self._amplitudes[amplitude].chains.setdefault(chain, []).append((number, pairs))

    def finished(self) -> Converted:
        names = self._names()
        with at(self._source):
            writer = CouplingWriter(self.unknowns, names, self._declare, self._note_on)
            couplings = {name: writer.keys(pair) for pair, name in self._inner.items()}
            amplitudes = {name: self._written(name, names, writer) for name in self._amplitudes}
            resonances = {
                name: _with_terms(keys, writer) for name, keys in self._resonances.items()
            }
            reference = _reference(amplitudes)
        amplitudes[reference].pop("fixed", None)
        blocks = {"resonances": resonances, "couplings": couplings | self._couplings}
        tree = {"format": FORMAT, **self.head, **{k: block for k, block in blocks.items() if block}}
        tree |= {"reference": reference, "amplitudes": amplitudes}
        tree |= {"groups": self.groups} if self.groups else {}
        model = validate(Model, tree, str(self._source))
        return Converted(model, tree, list(self._notes))

    def _taken(self) -> list[str]:
        return [*self._amplitudes, *self._inner.values(), *self._couplings]

    def _declare(self, unknown: str, keys: Tree) -> str:
        name = identifier(unknown, self._taken())
        self._couplings[name] = keys
        return name

    def _names(self) -> dict[Pair, str]:
        names = dict(self._inner)
        for resonance, keys in self._resonances.items():
            for term, pair in keys.get("terms", {}).items():
                if pair is not None:
                    names.setdefault(pair, f"{resonance}.{term}")
        for name, amplitude in self._amplitudes.items():
            names.setdefault(amplitude.pair, name)
        return names

    def _written(self, name: str, names: Mapping[Pair, str], writer: CouplingWriter) -> Tree:
        amplitude = self._amplitudes[name]
        pair, barrier, chains = amplitude.pair, amplitude.barrier, amplitude.chains
        keys = writer.keys(pair) if names[pair] == name else {"equals": names[pair]}
        coefficients: Tree = {}
        for chain, summands in chains.items():
            text = " + ".join(
                product_text(n, [names[factor] for factor in pairs]) for n, pairs in summands
            )
            coefficients[chain] = float(text) if re.fullmatch(r"-?[\d.]+(e.\d+)?", text) else text
        is_plain = list(coefficients.values()) == [1]
        written = {"chain": next(iter(coefficients))} if is_plain else {"chains": coefficients}
        return {**keys, **({"barrier": barrier} if barrier else {}), **written}


def _with_terms(keys: Tree, writer: CouplingWriter) -> Tree:
    """A term without a pair is 1."""
    terms = keys.get("terms", {})
    written = {k: _FIXED_ONE if pair is None else writer.keys(pair) for k, pair in terms.items()}
    return keys | ({"terms": written} if terms else {})


def _reference(amplitudes: Mapping[str, Tree]) -> str:
    """Take the first coupling that the source fixes, or else its first."""
    untied = [name for name, keys in amplitudes.items() if keys.get("magnitude")]
    if not untied:
        raise ValueError("no decay of the parent has a coupling of its own other than 0; give one")
    return max(untied, key=lambda name: {True: 2, None: 0}.get(amplitudes[name].get("fixed"), 1))
