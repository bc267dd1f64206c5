"""Turning what a caller gives into settings and checked events."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.samples.screening import screen
from charmtag.amplitude.samples.variables import Combination, independent_combinations
from charmtag.core.arrays import Array
from charmtag.core.errors import InputError
from charmtag.formats.events.files import Events
from charmtag.settings.documents import Schema, load_settings, validate

File = str | PathLike[str]
Source = File | Mapping[str, Any]


def settings_from(schema: type[Schema], source: Source) -> Schema:
    if isinstance(source, Mapping):
        return validate(schema, dict(source), schema.__name__.lower())
    return load_settings(schema, Path(source))


def as_events(model: Model, events: Events | Array, name: str) -> Events:
    checked = events if isinstance(events, Events) else Events(events, source=name)
    checked.check(len(model.daughters))
    return checked


def usable_events(model: Model, events: Events, fate: str) -> Array:
    return screen(model.parent, model.daughters, events.momenta, events.source, fate)


@contextmanager
def as_input_error(source: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        key = ".".join(map(str, getattr(error, "key", ())))
        raise InputError(": ".join(filter(None, [source, key, str(error)]))) from None


def independent_pairs(model: Model) -> list[Combination]:
    """Return pairs of daughters whose masses are independent, and none of which is fixed."""
    return independent_combinations(len(model.daughters), model.narrow_masses)
