"""Reading the part of an EvtGen decay table that a set of particles can reach.

The toy ignores EvtGen's decay models, so a table may name any. We use only the data files of
`decaylanguage`, because its parser refuses models that it does not know, and keeps the first of two
definitions rather than the last.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, cast

from decaylanguage import data
from decaylanguage.dec.enums import known_decay_models

from charmtag.core.errors import InputError, shortened
from charmtag.core.text_files import open_text
from charmtag.core.units import require_gev
from charmtag.physics.particles import conjugate, species
from charmtag.physics.topology import UNITS, is_parent
from charmtag.simulation.generator.decay_table import TableEntry
from charmtag.simulation.settings import BUNDLED_TABLES

# Particles that reach the detector, whatever the table says of them.
_STABLE = {"pi+", "pi-", "K+", "K-", "K_L0", "mu+", "mu-", "n0", "anti-n0"}
# These steer decay models, lineshapes and radiation, for which the toy has its own.
_IGNORED = re.compile(
    r"End|(yes|no|normal)Photos|JetSetPar|Pythia\w+Param|LS[A-Z]+|BlattWeisskopf\w*"
    r"|ChangeMass(Min|Max)|Include(Birth|Decay)Factor|SetLineshapePW"
)
_WORDS_AFTER = {"Alias": 2, "ChargeConj": 2, "CopyDecay": 2, "Decay": 1, "CDecay": 1, "Define": 2}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_SAME_MASS = 0.0005  # GeV

Channel = tuple[float, list[str]]


class _Definition(NamedTuple):
    """A particle's decays as defined at `line`: its `channels`, or a copy of `source`'s."""

    line: int
    channels: list[Channel]
    source: str | None = None
    is_conjugate: bool = False


class _Table:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.aliases: dict[str, str] = {}
        self._conjugates: dict[str, str] = {}
        self._constants: set[str] = set()
        self._models = {*known_decay_models}
        self._latest: dict[str, _Definition] = {}
        self._counts: Counter[str] = Counter()
        self._poles: dict[str, tuple[int, list[float]]] = {}
        with open_text(path, lenient=True) as file:
            words = (re.findall(r"[^\s;,]+|;", text.partition("#")[0]) for text in file)
            lines = ((number, tokens) for number, tokens in enumerate(words, 1) if tokens)
            for number, tokens in lines:
                self._statement(number, tokens, lines)

    def _error_at(self, line: int, message: str) -> InputError:
        return InputError(f"{self.path}:{line}: {message}")

    def _statement(
        self, line: int, words: list[str], rest: Iterator[tuple[int, list[str]]]
    ) -> None:
        command, *names = words
        if len(names) < _WORDS_AFTER.get(command, 0):
            raise self._error_at(line, f"{command} lacks a name; add it")
        if command == "Decay":
            self._define(names[0], _Definition(line, list(self._block(line, names[1:], rest))))
        elif command == "CDecay":
            self._define(names[0], _Definition(line, [], names[0], is_conjugate=True))
        elif command == "CopyDecay":
            self._define(names[0], _Definition(line, [], names[1]))
        elif command == "Alias":
            self.aliases[names[0]] = names[1]
        elif command == "ChargeConj":
            self._conjugates |= {names[0]: names[1], names[1]: names[0]}
        elif command == "Define":
            self._constants.add(names[0])
        elif command == "ModelAlias":
            self._models.update(names[:1])
            while ";" not in words:
                words = next(rest, (0, [";"]))[1]
        elif command == "Particle":
            if not (len(names) in (2, 3) and all(map(_NUMBER.fullmatch, names[1:]))):
                raise self._error_at(line, "write Particle NAME MASS WIDTH, in GeV")
            self._poles[names[0]] = line, [float(number) for number in names[1:]]
        elif not _IGNORED.fullmatch(command):
            raise self._error_at(
                line,
                f"'{shortened(command, 40)}' starts nothing that we read in an EvtGen decay table; "
                "remove the line, or check decay_table",
            )

    def _define(self, name: str, definition: _Definition) -> None:
        self._latest[name] = definition
        self._counts[name] += 1

    def _block(
        self, start: int, pending: list[str], rest: Iterator[tuple[int, list[str]]]
    ) -> Iterator[Channel]:
        for line, words in rest:
            for word in words:
                if word == "Enddecay" and not pending:
                    return
                if word in ("Enddecay", "Decay"):
                    raise self._error_at(line, "a ; or an Enddecay is missing above; add it")
                if word != ";":
                    pending.append(word)
                elif pending:
                    yield self._channel(line, pending)
                    pending = []
        raise self._error_at(start, "this Decay has no Enddecay; add it")

    def _channel(self, line: int, words: list[str]) -> Channel:
        """Split a decay line into its fraction and its daughters.

        The daughters end at the decay model. That is the first word that we know as a model, or
        else the last word before the model's numbers.
        """
        fraction, *names = (word for word in words if word != "PHOTOS")
        if not _NUMBER.fullmatch(fraction):
            raise self._error_at(
                line, f"'{shortened(fraction, 40)}' is no fraction; start with one"
            )
        for end, word in enumerate([*names, "0"]):
            if word in self._models:
                break
            is_constant = word.lstrip("-") in self._constants and not self._is_particle(word)
            if _NUMBER.fullmatch(word) or is_constant:
                end -= 1
                if end < 0 or self._is_particle(names[end]):
                    raise self._error_at(line, "this decay has no model; end it with PHSP;")
                break
        # Without its semicolon, a line would take the next one for its model's parameters.
        for number, name in zip(names[end:], names[end + 1 :], strict=False):
            if _NUMBER.fullmatch(number) and name in _STABLE:
                raise self._error_at(line, "a ; is missing above; add it")
        return float(fraction), names[:end]

    def _is_particle(self, name: str) -> bool:
        with suppress(ValueError):
            return bool(species(self.aliases.get(name, name)))
        return False

    def _conjugate(self, name: str) -> str:
        if name in self._conjugates:
            return self._conjugates[name]
        if name in self.aliases and not species(self.aliases[name]).self_conjugate:
            raise ValueError(f"the alias {name} has no conjugate; add a ChargeConj line")
        return name if name in self.aliases else conjugate(name)

    def channels(self, name: str, waiting: tuple[str, ...] = ()) -> list[Channel]:
        """Return a particle's decays by its last definition.

        If only one of two conjugate particles is redefined, the new decays hold for both.
        """
        definition = self._latest.get(name)
        if definition is None:
            return []
        if name in waiting:
            raise self._error_at(
                definition.line, f"the decays of {name} refer to themselves; list them"
            )
        with suppress(ValueError):
            partner = self._conjugate(name)
            other = self._latest.get(partner)
            is_newer = other and other.line > definition.line and not other.is_conjugate
            if is_newer and self._counts[partner] > self._counts[name]:
                definition = _Definition(definition.line, [], name, is_conjugate=True)
        if definition.source is None:
            return definition.channels
        if not definition.is_conjugate:
            return self.channels(definition.source, (*waiting, name))
        channels = self.channels(self._conjugate(name), (*waiting, name))
        return [(share, [*map(self._conjugate, names)]) for share, names in channels if share > 0]

    def pole(self, name: str) -> dict[str, float]:
        """Return the `mass` and `width` that a Particle line gives a resonance or its conjugate."""
        particle, names = self.aliases.get(name, name), {name}
        with suppress(ValueError):
            names.add(self._conjugate(name))
        if not (
            given := [self._poles[candidate] for candidate in names if candidate in self._poles]
        ):
            return {}
        line, values = max(given)
        try:
            pole = dict(zip(("mass", "width"), map(require_gev, values), strict=False))
        except ValueError as error:
            raise self._error_at(line, str(error)) from None
        if not (particle in UNITS or is_parent(particle)):
            return pole
        if any(
            abs(getattr(species(particle), key) - value) > _SAME_MASS for key, value in pole.items()
        ):
            raise self._error_at(
                line, f"the reconstruction takes {particle} from the PDG tables; remove this line"
            )
        return {}


def read_decay_table(table: str, particles: Iterable[str]) -> dict[str, TableEntry]:
    """Return the entries of `particles` and of all that they can decay to, by name.

    `table` is the path of an EvtGen table, or the name of a bundled one.
    """
    path = Path(str(data.basepath / BUNDLED_TABLES[table]) if table in BUNDLED_TABLES else table)
    parsed, entries, pending = _Table(path), dict[str, TableEntry](), sorted(particles)
    while pending:
        name = pending.pop()
        if name in entries:
            continue
        try:
            particle = species(parsed.aliases.get(name, name)).name
            channels = (
                []
                if name in _STABLE
                else [channel for channel in parsed.channels(name) if channel[0] > 0]
            )
            if is_parent(particle) and not all(daughters for _, daughters in channels):
                raise ValueError(
                    f"a decay of {name} has no daughters, since it is left to Pythia; "
                    "give a decay_table that lists them"
                )
            entry = {"particle": particle, "channels": channels} | parsed.pole(name)
            entries[name] = cast(TableEntry, entry)
        except ValueError as error:
            raise InputError(f"{path}: {error}") from None
        pending += [daughter for _, daughters in channels for daughter in daughters]
    return entries
