"""A hash of a step's code, so that editing a module reruns exactly the steps that import it."""

import ast
import hashlib
from functools import cache
from pathlib import Path

from charmtag.location import PACKAGE


def _path(package: Path, module: str) -> Path | None:
    stem = package.joinpath(*module.split(".")[1:])
    return next(
        (path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()), None
    )


@cache
def _examine(package: Path, path: Path) -> tuple[str, set[Path]]:
    """Return a module's code without comments and docstrings, and the modules it imports."""
    tree = ast.parse(path.read_bytes())
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            names += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(
            node
        ):
            del node.body[0]
    imported = (_path(package, name) for name in names if name.startswith(f"{package.name}."))
    return ast.dump(tree), set(filter(None, imported))


@cache
def code_hash(step: str, package: Path = PACKAGE) -> str:
    pending, seen = {package / "steps" / f"{step}.py"}, set()
    while pending:
        seen |= pending
        pending = {each for path in pending for each in _examine(package, path)[1]} - seen
    code = "".join(_examine(package, path)[0] for path in sorted(seen))
    return hashlib.sha256(code.encode()).hexdigest()[:16]
