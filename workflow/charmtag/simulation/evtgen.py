"""Reading the part of an EvtGen decay table that a set of particles can reach."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from decaylanguage import DecFileParser, data

from charmtag.errors import InputError
from charmtag.particles import species
from charmtag.simulation.settings import BUNDLED_TABLES

# Particles that reach the detector, whatever the table says of them.
_STABLE = {"pi+", "pi-", "K+", "K-", "K_L0", "mu+", "mu-", "n0", "anti-n0"}


def read_decay_table(table: str, particles: Iterable[str]) -> dict[str, Any]:
    """Map each name to the real `particle` behind it and its [fraction, daughters] `channels`."""
    path = Path(str(data.basepath / BUNDLED_TABLES[table]) if table in BUNDLED_TABLES else table)
    try:
        parser = DecFileParser(path)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about particles that we never reach
            parser.parse()
    except Exception as error:  # the parser raises many kinds
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"{path}: no EvtGen decay table ({reason}); check decay_table") from None
    aliases, unstable = parser.dict_aliases(), set(parser.list_decay_mother_names()) - _STABLE
    found: dict[str, Any] = {}
    pending = sorted(particles)
    while pending:
        name = pending.pop()
        if name in found:
            continue
        channels = _channels(parser, name) if name in unstable else []
        try:
            found[name] = {"particle": species(aliases.get(name, name)).name, "channels": channels}
        except ValueError as error:
            raise InputError(f"{path}: {error}") from None
        pending += [daughter for _, daughters in channels for daughter in daughters]
    return found


def _channels(parser: DecFileParser, name: str) -> list[tuple[float, list[str]]]:
    daughters = {daughter for mode in parser.list_decay_modes(name) for daughter in mode}
    modes: Any = parser.build_decay_chains(name, stable_particles=daughters)[name]
    return [(mode["bf"], list(mode["fs"])) for mode in modes if mode["bf"] > 0]
