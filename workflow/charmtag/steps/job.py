"""What a step is handed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from charmtag.results.blinding import Blinding

Kind = TypeVar("Kind")


@dataclass(frozen=True)
class Job:
    settings: dict[str, Any]
    inputs: dict[str, list[Path]]
    outputs: dict[str, list[Path]]
    code: str = ""  # the hash of the step's code
    recipe: str = ""  # see formats/recipes.py

    def __getitem__(self, key: str) -> Any:
        return self.settings[key]

    def parsed(self, key: str, kind: type[Kind]) -> Kind:
        return TypeAdapter(kind).validate_python(self.settings[key])

    def optional(self, key: str, kind: type[Kind]) -> Kind | None:
        return None if self.settings[key] is None else self.parsed(key, kind)

    @property
    def blinding(self) -> Blinding | None:
        return self.optional("blinding", Blinding)

    def input(self, name: str) -> Path:
        (path,) = self.inputs[name]
        return path

    def output(self, name: str) -> Path:
        (path,) = self.outputs[name]
        return path
