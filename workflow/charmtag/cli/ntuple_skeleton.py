"""A template of the `ntuples` settings, which lists every column that an analysis reads.

The template maps each column to a branch of the same name. So it reads charmtag's candidate tables
as it is, and users replace the branch names with theirs.
"""

from collections.abc import Iterable, Iterator
from textwrap import indent

from charmtag.config.analysis import Analysis
from charmtag.formats.candidates import (
    BACKGROUND_MC,
    DATA,
    GENERATED,
    GENERATED_COLUMNS,
    INCLUSIVE_MC,
    SAMPLES,
    SIGNAL_MC,
    daughter_vectors,
)
from charmtag.physics.kinematics import COMPONENTS, vector_columns
from charmtag.pipeline.columns import optimiser_columns, sample_columns

_BESIDE_THE_TREE = {
    "charge": "positive for the decays as written, negative for their conjugates",
    "weight": "default 1; it scales the inclusive MC to the data's luminosity",
    "generator_density": "leave it out for flat phase space",
}
_MEANINGS = {
    "energy": "of the collision",
    "mode": "a tag's id; with a tree for each tag, list the trees and give numbers",
    "tag_candidate": "tells apart an event's tags of one mode and charge",
}


def _columns_read(analysis: Analysis, sample: str) -> dict[str, set[str]]:
    read = {
        table: {*columns}
        for table, columns in reversed(sample_columns(analysis, sample).read.items())
    }
    if analysis.optimised_cuts and sample in (INCLUSIVE_MC, SIGNAL_MC):
        for table, columns in optimiser_columns(analysis, sample).read.items():
            read[table] |= {*columns}
    return read


def _vector(name: str) -> str:
    pairs = zip(COMPONENTS, vector_columns(name), strict=True)
    return f"{{{', '.join(f'{key}: {column}' for key, column in pairs)}}}"


def _entries(analysis: Analysis, read: set[str]) -> dict[str, dict[str, str]]:
    """Return a table's lines by name, for each part of its layout."""

    def lines(names: Iterable[str], meanings: dict[str, str]) -> dict[str, str]:
        return {
            name: f"{name}: {name}" + (f"  # {meanings[name]}" if name in meanings else "")
            for name in names
        }

    stems = sorted(name.removesuffix("_px") for name in read if name.endswith("_px"))
    vectors = [name for name in stems if read >= {*vector_columns(name)}]
    daughters = daughter_vectors(analysis.momenta, len(analysis.decay.daughters))
    if not {*daughters} <= {*vectors}:
        daughters = []
    plain = read.difference({"file"}, _BESIDE_THE_TREE, *map(vector_columns, vectors))
    return {
        "": lines((name for name in _BESIDE_THE_TREE if name in read), _BESIDE_THE_TREE),
        "daughters": {
            name: f"- {_vector(name)}  # {particle}"
            for name, particle in zip(daughters, analysis.decay.daughters, strict=False)
        },
        "columns": lines(sorted(plain), _MEANINGS),
        "vectors": {name: f"{name}: {_vector(name)}" for name in vectors if name not in daughters},
    }


def _table(analysis: Analysis, table: str, read: set[str], in_data: set[str]) -> Iterator[str]:
    """Yield the YAML lines of one table.

    The data's layout defines YAML anchors. The MC's layout refers to those, and adds the columns
    that only MC has. `in_data` holds the columns that the data's layout has; it is empty for the
    data themselves.
    """
    known = _entries(analysis, in_data)
    yield f"{table}:" if in_data else f"{table}: &{table}"
    yield f"  <<: *{table}" if in_data else f"  tree: {table}"
    for part, entries in _entries(analysis, read).items():
        new = [line for name, line in entries.items() if name not in known[part]]
        if new and part:
            is_merged = part != "daughters"
            yield f"  {part}:" + (f" &{table}_{part}" if is_merged and not in_data else "")
            new = [f"<<: *{table}_{part}", *new] if is_merged and known[part] else new
        yield from (indent(line, "    " if part else "  ") for line in new)


def skeleton(analysis: Analysis, folder: str) -> str:
    """Return the template as YAML text, with each sample's files below `folder`."""
    in_data, blocks = _columns_read(analysis, DATA), []
    for sample in (*SAMPLES, *analysis.backgrounds):
        lines = [f"files: {folder}/{sample}/*.root"]
        for table, read in _columns_read(analysis, sample).items():
            lines += _table(analysis, table, read, set() if sample == DATA else in_data[table])
        if sample in (INCLUSIVE_MC, SIGNAL_MC):
            lines += [
                f"{GENERATED}:  # the true decays before any cut; or give generated_counts",
                f"  tree: {GENERATED}",
                f"  columns: {{{', '.join(f'{name}: {name}' for name in GENERATED_COLUMNS)}}}",
            ]
        blocks.append("\n".join([f"{sample}:", *(f"  {line}" for line in lines)]))
    standard, backgrounds = blocks[: len(SAMPLES)], "\n".join(blocks[len(SAMPLES) :])
    if backgrounds:
        standard.append(f"{BACKGROUND_MC}:\n{indent(backgrounds, '  ')}")
    return "\n\n".join(standard)
