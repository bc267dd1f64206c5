"""Converting a model from one program's files to another's."""

import json
import textwrap
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any

import yaml

from charmtag.amplitude.exchange.ampgen.model import read_ampgen
from charmtag.amplitude.exchange.draft import Converted
from charmtag.amplitude.exchange.evtgen.writing import evtgen_files
from charmtag.amplitude.exchange.serialization.checks import read_serialization
from charmtag.amplitude.exchange.serialization.writing import serialization_text
from charmtag.amplitude.exchange.sources import at
from charmtag.amplitude.exchange.tfpwa.model import read_tfpwa
from charmtag.amplitude.model.schema import load_model
from charmtag.core.atomic import atomic_path
from charmtag.core.errors import InputError, shortened, warn
from charmtag.settings.documents import Tree
from charmtag.settings.yaml_files import parse_yaml

File = str | PathLike[str]
_YAML = (".yaml", ".yml")
_WIDTH = 110


def convert(
    source: File, target: File, *, parameters: File | None = None, distribution: str | None = None
) -> dict[str, Any]:
    """Convert a model, by the endings of the two files, or raise InputError.

    The result has the `files` that were written, the number of `check_values` that were verified,
    and `notes` on what differs from the source.

    Args:
        source: AmpGen's .opt, amplitude-serialization's .json, or a .yaml of TF-PWA or of ours.
        target: our .yaml, amplitude-serialization's .json, or EvtGen's .cpp.
        parameters: TF-PWA's file of fitted parameters.
        distribution: the one to read, if a .json has several.
    """
    source, target = Path(source), Path(target)
    if (ending := target.suffix.lower()) not in (*_YAML, ".json", ".cpp"):
        raise InputError(f"{target}: its ending tells no format; use .yaml, .json or .cpp")
    converted = _read(source, Path(parameters) if parameters else None, distribution)
    if ending in _YAML:
        texts = _model_files(converted, source, target)
    else:
        with at(source):
            if ending == ".json":
                texts = {target: serialization_text(converted.model, target)}
            else:
                files = evtgen_files(converted.model, target.stem)
                texts = {target.with_suffix(suffix): text for suffix, text in files.items()}
    for path in (path for path in texts if _is_among(path, source, parameters)):
        raise InputError(f"{path}: that would replace an input; give the target another name")
    with ExitStack() as all_or_none:
        for path, text in texts.items():
            all_or_none.enter_context(atomic_path(path)).write_text(text, "utf-8")
    for note in converted.notes:
        warn(note)
    return {
        "files": [*map(str, texts)],
        "check_values": converted.check_values,
        "notes": converted.notes,
    }


def _is_among(path: Path, *inputs: File | None) -> bool:
    return any(path.resolve() == Path(one).resolve() for one in inputs if one)


def _read(source: Path, parameters: Path | None, distribution: str | None) -> Converted:
    ending = source.suffix.lower()
    if ending not in (*_YAML, ".opt", ".json"):
        raise InputError(f"{source}: its ending tells no format; use .opt, .json, .yml or .yaml")
    tree = parse_yaml(source) if ending in _YAML else {}
    if parameters and "particle" not in tree:
        raise InputError(f"{source}: only TF-PWA's configuration takes parameters; leave them out")
    if distribution and ending != ".json":
        raise InputError(f"{source}: only a .json has distributions; leave that out")
    if ending == ".opt":
        return read_ampgen(source)
    if ending == ".json":
        return read_serialization(source, distribution)
    if "particle" in tree:
        return read_tfpwa(source, tree, parameters)
    return Converted(load_model(source), {}, [])


def _model_files(converted: Converted, source: Path, target: Path) -> dict[Path, str]:
    if not converted.tree:
        raise InputError(f"{source}: this is a model file already; end the target in .json or .cpp")
    heading = [f"Converted from {source.name}.", *converted.notes]
    texts = {target: _yaml_text(heading, converted.tree)}
    for name, layout in converted.layouts.items():
        path = target.with_name(f"{target.stem}_{name}.yaml")
        texts[path] = _yaml_text([f"The sample {name} of {source.name}."], layout)
    return texts


def _yaml_text(comments: list[str], tree: Tree) -> str:
    printable = ("".join(filter(str.isprintable, shortened(text, 1000))) for text in comments)
    lines = [f"# {line}\n" for text in printable for line in textwrap.wrap(text, 98)]
    blocks = _Block(json.loads(json.dumps(tree), object_pairs_hook=_styled))
    style: Tree = {"sort_keys": False, "default_flow_style": None, "allow_unicode": True}
    return "".join(lines) + str(yaml.dump(blocks, Dumper=_Dumper, width=_WIDTH, **style))


class _Block(dict[str, Any]):
    """A mapping that is written with one key a line."""


class _Dumper(yaml.SafeDumper):
    pass


_Dumper.add_representer(
    _Block, lambda dumper, keys: dumper.represent_mapping("tag:yaml.org,2002:map", keys, False)
)


def _styled(pairs: list[tuple[str, Any]]) -> Tree:
    return _Block(pairs) if len(str(pairs)) > _WIDTH else dict(pairs)
