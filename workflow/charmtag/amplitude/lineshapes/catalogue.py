"""The resonances of a model file. A new lineshape is one more class, in a module imported here."""

from collections.abc import Mapping
from typing import Annotated, Any

import pydantic

from charmtag.amplitude.lineshapes import custom, flatte, k_matrix, s_waves, spline  # noqa: F401
from charmtag.amplitude.lineshapes.base import (
    DEFAULT_SHAPE,
    Lineshape,
    parse_lineshape,
    schema_of_all_shapes,
)
from charmtag.amplitude.lineshapes.shapes import Narrow
from charmtag.physics.resonances import listed


def _completed(name: str, given: Any) -> Any:
    """Give a resonance those of the PDG's properties that its shape needs and its file omits."""
    given = {} if given is None else given
    if not isinstance(given, Mapping):
        return given
    shape = Lineshape.ALL.get(str(given.get("shape") or DEFAULT_SHAPE))
    needed = (
        [key for key, field in shape.model_fields.items() if field.is_required()] if shape else []
    )
    missing = [key for key in ("jp", "mass", "width") if key in needed and given.get(key) is None]
    if not missing or (found := listed(name)) is None:
        return given
    added: dict[str, Any] = {key: getattr(found, key) for key in missing if getattr(found, key)}
    if found.is_narrow and "width" in missing and not given.get("shape"):
        added = {key: value for key, value in added.items() if key != "width"}
        added["shape"] = Narrow.NAME
    if found.decays_weakly and "weak" not in given:
        added["weak"] = True
    return {**given, **added}


def _with_listed_properties(given: Any) -> Any:
    if not isinstance(given, Mapping):
        return given
    return {name: _completed(str(name), keys) for name, keys in given.items()}


Resonance = Annotated[
    pydantic.SerializeAsAny[Lineshape],
    pydantic.BeforeValidator(parse_lineshape, json_schema_input_type=schema_of_all_shapes()),
]
Resonances = Annotated[dict[str, Resonance], pydantic.BeforeValidator(_with_listed_properties)]
