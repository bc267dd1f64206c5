"""JSON Schemas for editors, derived from the settings.

Any file may be just one part of a config. So in these schemas no key is required, `null` may remove
any key, and `from` may stand in any mapping. `charmtag check` checks the merged config.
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
    """Return a schema that also allows null.

    It avoids `anyOf` where it can, because editors explain a fault better if there are no
    alternatives.
    """
    choices = [choice for choice in schema.get("anyOf", []) if choice != {"type": "null"}]
    if len(choices) == 1:
        schema = {key: value for key, value in schema.items() if key != "anyOf"} | choices[0]
    if "const" in schema:
        others = {key: value for key, value in schema.items() if key != "const"}
        schema = others | {"enum": [schema["const"]]}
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
    part = {key: value for key, value in mapping.items() if key not in whole_only}
    if isinstance(part.get("additionalProperties"), dict):
        part["additionalProperties"] = _or_null(part["additionalProperties"])
    keys = {key: _or_null(value) for key, value in part.get("properties", {}).items()}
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
        generated = super().tuple_schema(schema)
        return {"items" if key == "prefixItems" else key: value for key, value in generated.items()}

    def function_before_schema(self, schema: Any) -> Json:
        """Allow what our validators convert: one item for a list, or a number for a text."""
        generated = super().function_before_schema(schema)
        if generated.get("type") == "array":
            return {"anyOf": [generated, generated["items"]]}
        return (
            {"type": ["string", "number", "boolean"]}
            if generated.get("type") == "string"
            else generated
        )

    def function_plain_schema(self, schema: Any) -> Json:
        return {}  # an analysis of either kind: see _link_analyses


def _link_analyses(definitions: Json) -> None:
    """Refer to the schema of an analysis from the keys that hold one, or changes to one.

    The Python types of those keys are too general for pydantic to do this.
    """

    def keys(settings: type) -> Json:
        name = next(
            (key for key in definitions if key.endswith(_qualified(settings))), settings.__name__
        )
        properties: Json = definitions[name]["properties"]
        return properties

    analysis = {"$ref": f"{_DEFINITIONS}{Analysis.__name__}"}
    by_name = _as_part({"additionalProperties": analysis})
    keys(Analysis).update(keys(SeveralSignals) | {"signals": by_name})
    keys(Project)["analyses"] = keys(Source)["variations"] = by_name
    keys(Check)["changes"] = analysis


def _qualified(settings: type) -> str:
    """Pydantic's name for a class whose own name is not unique."""
    return f"{settings.__module__}.{settings.__name__}".replace(".", "__")


def _references(schema: Any, definitions: Json, names: set[str]) -> set[str]:
    """Add the names of all definitions that `schema` refers to, even indirectly, to `names`."""
    if isinstance(schema, dict):
        name = schema.get("$ref", "").removeprefix(_DEFINITIONS)
        if name and name not in names:
            names.add(name)
            _references(definitions[name], definitions, names)
    for part in schema.values() if isinstance(schema, dict) else schema:
        if isinstance(part, dict | list):
            _references(part, definitions, names)
    return names


def schemas() -> dict[str, str]:
    """Return the JSON Schema of each kind of file, as text."""
    roots, shared = TypeAdapter.json_schemas(
        [
            (kind, "validation", TypeAdapter(settings))
            for kind, settings in (_KINDS | {"": SeveralSignals}).items()
        ],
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
