"""JSON Schemas for editors, derived from the settings.

Any file may be one part of a whole, so no key is required, `null` may remove any key, and `from`
may stand in any mapping. `charmtag check` judges the whole.
"""

import json
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from charmtag.amplitude.model.schema import Model
from charmtag.config.analysis import Analysis
from charmtag.config.project import Project, SeveralSignals
from charmtag.formats.events.layout import Layout
from charmtag.importing.samples import Ntuples
from charmtag.physics.modes import TagMode
from charmtag.settings.documents import INCLUDE
from charmtag.simulation.settings import Dataset
from charmtag.systematics.settings import Check, Source

Json = dict[str, Any]
_KINDS: dict[str, Any] = {
    "config": Project,
    "analysis": Analysis,
    "model": Model,
    "layout": Layout,
    "ntuples": Ntuples,
    "dataset": Dataset,
    "systematics": dict[str, Source],
    "tags": dict[str, TagMode],
}
_DEFINITIONS = "#/definitions/"
_INCLUDE = {"type": "string", "description": "A file whose content the keys beside this change."}


def _or_null(schema: Json) -> Json:
    """Editors explain a fault better where there are no alternatives to choose among."""
    if len(choices := [own for own in schema.get("anyOf", []) if own != {"type": "null"}]) == 1:
        schema = {key: own for key, own in schema.items() if key != "anyOf"} | choices[0]
    if "const" in schema:
        schema = {key: own for key, own in schema.items() if key != "const"} | {
            "enum": [schema["const"]]
        }
    if "enum" in schema:
        schema = schema | {"enum": [*schema["enum"], None]}
    if "anyOf" in schema:
        return schema | {"anyOf": [*choices, {"type": "null"}]}
    if "type" in schema:
        kinds = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
        return schema | {"type": list(dict.fromkeys([*kinds, "null"]))}
    return schema


def _as_part(mapping: Json) -> Json:
    whole_only = ("required", "minProperties", "propertyNames")
    part = {key: own for key, own in mapping.items() if key not in whole_only}
    if isinstance(part.get("additionalProperties"), dict):
        part["additionalProperties"] = _or_null(part["additionalProperties"])
    keys = {key: _or_null(own) for key, own in part.get("properties", {}).items()}
    return part | {"type": ["object", "null"], "properties": keys | {INCLUDE: _INCLUDE}}


class _AsWritten(GenerateJsonSchema):
    """Describes what files hold, in draft 7, which editors know best."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def dict_schema(self, schema: Any) -> Json:
        return _as_part(super().dict_schema(schema))

    def model_fields_schema(self, schema: Any) -> Json:
        return _as_part(super().model_fields_schema(schema))

    def tuple_schema(self, schema: Any) -> Json:
        own = super().tuple_schema(schema)
        return {"items" if key == "prefixItems" else key: value for key, value in own.items()}

    def function_before_schema(self, schema: Any) -> Json:
        """Such a validator takes one item for a list, or a number for an expression."""
        own = super().function_before_schema(schema)
        if own.get("type") == "array":
            return {"anyOf": [own, own["items"]]}
        return {"type": ["string", "number", "boolean"]} if own.get("type") == "string" else own

    def function_plain_schema(self, schema: Any) -> Json:
        return {}  # an analysis of either kind: see _link_analyses


def _link_analyses(definitions: Json) -> None:
    """Say where an analysis stands, or an overlay of one, which the types leave open."""

    def keys(settings: type) -> Json:
        name = next(
            (key for key in definitions if key.endswith(_qualified(settings))), settings.__name__
        )
        found: Json = definitions[name]["properties"]
        return found

    analysis = {"$ref": f"{_DEFINITIONS}{Analysis.__name__}"}
    by_name = _as_part({"additionalProperties": analysis})
    keys(Analysis).update(signals=by_name, ratios=keys(SeveralSignals)["ratios"])
    keys(Project)["analyses"] = keys(Source)["variations"] = by_name
    keys(Check)["changes"] = analysis


def _qualified(settings: type) -> str:
    """Pydantic's name for a class whose own name is not unique."""
    return f"{settings.__module__}.{settings.__name__}".replace(".", "__")


def _references(schema: Any, definitions: Json, found: set[str]) -> set[str]:
    if isinstance(schema, dict):
        name = schema.get("$ref", "").removeprefix(_DEFINITIONS)
        if name and name not in found:
            found.add(name)
            _references(definitions[name], definitions, found)
    for part in schema.values() if isinstance(schema, dict) else schema:
        if isinstance(part, dict | list):
            _references(part, definitions, found)
    return found


def schemas() -> dict[str, str]:
    """Return the text of each kind's schema."""
    roots, shared = TypeAdapter.json_schemas(
        [(k, "validation", TypeAdapter(own)) for k, own in (_KINDS | {"": SeveralSignals}).items()],
        ref_template=_DEFINITIONS + "{model}",
        schema_generator=_AsWritten,
    )
    definitions = shared["$defs"]
    _link_analyses(definitions)
    texts = {}
    for kind in _KINDS:
        root = roots[kind, "validation"]
        used = sorted(_references(root, definitions, set()))
        schema = {
            "$schema": "http://json-schema.org/draft-07/schema#",
            "title": f"charmtag: {kind}",
            "allOf": [root],
            "definitions": {name: definitions[name] for name in used},
        }
        texts[kind] = json.dumps(schema, indent=1) + "\n"
    return texts
