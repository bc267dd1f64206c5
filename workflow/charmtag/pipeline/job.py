"""One run of a step: its settings and its files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

SettingsType = TypeVar("SettingsType", covariant=True)
# The name of the input that holds a user's own files. They carry no checksum, and their dates say
# nothing, so the step's settings hold their SHA-256.
USERS_FILES = "users_files"


@dataclass(frozen=True)
class Job(Generic[SettingsType]):
    """The `settings` travel in JSON's types. A step gets them as its own `StepSettings`.

    `step` names a module in charmtag.steps, and `code` is the hash of what that module runs.
    """

    step: str
    settings: SettingsType
    inputs: dict[str, list[Path]]
    outputs: dict[str, list[Path]]
    code: str = ""
    recipe: str = ""  # see formats/recipes.py

    def input(self, name: str) -> Path:
        (path,) = self.inputs[name]
        return path

    def output(self, name: str) -> Path:
        (path,) = self.outputs[name]
        return path
