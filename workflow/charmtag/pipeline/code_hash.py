"""A hash of a step's code, so that editing a module reruns exactly the steps that import it.

It follows import statements, and cannot follow a module that is loaded by its name. A test sees to
it that no step does that. A step's `Stage` is left out, with the imports that only it needs:
Snakemake sees the settings and the files that it gives.
"""

import ast
import hashlib
import json
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

from charmtag.core.errors import StorageError
from charmtag.formats.results import write_text
from charmtag.location import PACKAGE


@cache
def _sources(package: Path) -> dict[Path, bytes]:
    """Read all modules at once, so that a stored hash is of the code that names its file."""
    return {path: path.read_bytes() for path in sorted(package.rglob("*.py")) if path.is_file()}


@cache
def _paths(package: Path, module: str) -> list[Path]:
    """Return the files that importing `module` runs: its own, and those of its packages."""
    parts = module.split(".")[1:]
    stems = (package.joinpath(*parts[:depth]) for depth in range(1, len(parts) + 1))
    files = (path for stem in stems for path in (stem.with_suffix(".py"), stem / "__init__.py"))
    return [path for path in files if path in _sources(package)]


def _names_in(statements: Iterable[ast.stmt]) -> set[str]:
    nodes = (node for statement in statements for node in ast.walk(statement))
    return {node.id for node in nodes if isinstance(node, ast.Name)}


def _is_stage(statement: ast.stmt) -> bool:
    assignments = (part for part in getattr(statement, "body", ()) if isinstance(part, ast.Assign))
    return isinstance(statement, ast.ClassDef) and "OUTPUTS" in _names_in(assignments)


def _drop_stages(step: ast.Module) -> None:
    used = _names_in(statement for statement in step.body if not _is_stage(statement))
    kept = [s for s in step.body if not _is_stage(s) or getattr(s, "name", "") in used]
    used = _names_in(kept)
    for statement in kept:
        if isinstance(statement, ast.ImportFrom):
            statement.names = [n for n in statement.names if (n.asname or n.name) in used]
    step.body = [s for s in kept if not isinstance(s, ast.ImportFrom) or s.names]


@cache
def _examine(package: Path, path: Path) -> tuple[str, set[Path]]:
    """Return a module's code without comments and docstrings, and the modules it imports."""
    tree, names = ast.parse(_sources(package)[path]), []
    folder = ".".join(path.parent.relative_to(package.parent).parts)
    if path.parent.name == "steps":
        _drop_stages(tree)
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), folder)
            names += [f"{module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(
            node
        ):
            del node.body[0]
    ours = (name for name in names if name.startswith(f"{package.name}."))
    return ast.dump(tree), {file for name in ours for file in _paths(package, name)}


def modules_of(step: str, package: Path = PACKAGE) -> list[Path]:
    """Return the files of a step and of all that it imports from `package`."""
    pending, seen = {package / "steps" / f"{step}.py"}, set[Path]()
    while pending:
        seen |= pending
        pending = {module for path in pending for module in _examine(package, path)[1]} - seen
    return sorted(seen)


@cache
def _store(package: Path) -> Path:
    """Return the file in the user's cache with the steps' hashes for exactly these sources."""
    digest = hashlib.sha256(sys.version.encode())  # syntax trees differ between versions
    for path, source in _sources(package).items():
        digest.update(f"\0{path.relative_to(package.parent)}\0".encode() + source)
    home = os.environ.get("XDG_CACHE_HOME") or Path("~/.cache").expanduser()
    return Path(home, "charmtag", "code_hashes", f"{digest.hexdigest()[:32]}.json")


@cache
def code_hash(step: str, package: Path = PACKAGE) -> str:
    """Return 16 digits that change with the code that `step` runs.

    Parsing all modules takes longer than the rest of a dry run, so the hashes are stored.
    """
    known: dict[str, str] = {}
    with suppress(OSError, RuntimeError, ValueError, TypeError):
        known = dict(json.loads(_store(package).read_bytes()))
    if step not in known:
        code = "".join(_examine(package, path)[0] for path in modules_of(step, package))
        known[step] = hashlib.sha256(code.encode()).hexdigest()[:16]
        with suppress(StorageError, RuntimeError):  # the latter without a home folder
            write_text(_store(package), json.dumps(known))
    return known[step]
