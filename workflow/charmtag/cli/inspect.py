"""The `inspect` command, which shows what a file holds and proposes a layout for it.

Its output is valid YAML, because everything except the layout is printed as a comment.
"""

import json
import shutil
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from charmtag.importing.proposal import Description

EXAMPLE = "Example: charmtag inspect data.root --model model.yaml > layout.yaml"
_NO_BREAK = "\u00a0"


def inspect(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A ROOT, NumPy or text file.")],
    tree: Annotated[str | None, typer.Option(metavar="NAME", help="Only this tree.")] = None,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Look for this model's daughters.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print only JSON.")] = False,
) -> None:
    """Show a file's trees and branches, and propose a layout."""
    from charmtag.amplitude.model.schema import load_model
    from charmtag.formats.results import FORMAT
    from charmtag.importing.proposal import describe, most_likely

    decay = None if model is None else load_model(model)
    trees, remark = describe(file, tree, [] if decay is None else [decay.parent, *decay.daughters])
    best = most_likely(trees)
    if as_json:
        content = {
            "trees": list(map(asdict, trees)),
            "layout": best and best.layout,
            "remark": remark,
        }
        print(json.dumps({"format": FORMAT, **content}, indent=1))
        return
    for description in trees:
        _show_tree(description)
    if best is None or best.layout is None:
        _comment(remark or "No four-vectors were found, so there is no layout to propose.")
        return
    for note in best.notes:
        _comment(note)
    if others := [other.name for other in trees if other.layout and other is not best]:
        _comment(f"--tree NAME gives the layout of {', '.join(others)}")
    _show_layout(best.layout)


def _comment(text: str, indent: str = "") -> None:
    width, start = shutil.get_terminal_size((100, 0)).columns, f"# {indent}"
    lines = textwrap.wrap(
        text, max(width, 40), initial_indent=start, subsequent_indent=start, break_long_words=False
    )
    print("\n".join(lines).replace(_NO_BREAK, " "))


def _show_tree(tree: "Description") -> None:
    title = f"tree {tree.name}" if tree.name else "table"
    _comment(f"{title}: {tree.entries} entries, {len(tree.branches)} branches")
    by_type: dict[str, list[str]] = {}
    for name, kind in tree.branches.items():
        by_type.setdefault(kind, []).append(name.replace(" ", _NO_BREAK))
    for kind, names in by_type.items():
        _comment(f"{kind}{': ' if kind else ''}{', '.join(names)}", "  ")
    print()


def _show_layout(layout: dict[str, Any]) -> None:
    import yaml

    print(yaml.safe_dump(layout, sort_keys=False, default_flow_style=None, width=1000), end="")
