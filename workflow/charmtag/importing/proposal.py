"""What a file holds, and a layout for it, guessed from its first rows."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from charmtag.core.arrays import Table, length
from charmtag.core.errors import InputError
from charmtag.expressions import parse
from charmtag.expressions.rows import dimensions, holds_reals
from charmtag.expressions.spelling import ENTRY
from charmtag.formats.events.known_layouts import Keys, quoted, recognise
from charmtag.formats.events.layout import Vector
from charmtag.formats.tables import Rows, numbered, open_file
from charmtag.importing.decay_search import Decay, find_decays, particle_of
from charmtag.importing.sentinels import sentinels_in
from charmtag.importing.vector_search import FoundVector, evaluated, find_vectors
from charmtag.physics.particles import Species

_ROWS = 840  # a multiple of every number of daughters up to 8
_USUAL_NAMES = {
    "charge": ("charm", "flavour", "flavor", "charge"),
    "weight": ("weight", "sweight", "wgt", "eventweight"),
    "generator_density": ("generatordensity", "genpdf"),
}
_USUAL_COLUMNS = {
    "run": ("run", "runno", "runnumber", "runid", "irun"),
    "event": ("event", "evt", "evtno", "eventno", "eventnumber", "eventid", "evtid", "ievt", "rec"),
    "energy": ("ecms", "ecm", "energy", "sqrts"),
    "mode": ("mode", "tagmode"),
}


@dataclass
class Description:
    """One tree. `branches` gives each one's type, and `notes` say what to check in the layout."""

    name: str
    entries: int
    branches: dict[str, str]
    layout: Keys | None = None
    notes: list[str] = field(default_factory=list)
    parent: str | None = None


def _first_rows(rows: Rows) -> Table:
    """Return the branches that can be read."""

    def first(names: list[str]) -> Table:
        return next(rows.read_in_chunks(names, _ROWS), (0, {}))[1]

    names = rows.branches if rows.name else [*rows.branches, *rows.short_names]
    with suppress(InputError):
        return first(names)
    table: Table = {}
    for name in names:
        with suppress(InputError):
            table |= first([name])
    if rows.entries and rows.branches and not table:
        first(rows.branches)  # the whole file is damaged
    return table


def _type_of(name: str, table: Table) -> str:
    if name not in table:
        return "unreadable" if table else ""
    values = table[name]
    if not isinstance(values, np.ndarray):
        *sizes, kind = str(values.type.content).replace("var", "").split(" * ")
    else:
        kind = "string" if values.dtype.kind == "U" else values.dtype.name
        sizes = list(map(str, values.shape[1:]))
    return kind.removeprefix("u").rstrip("0123456789") + "".join(f"[{size}]" for size in sizes)


def _known_decay(keys: Keys, table: Table, model: Sequence[Species]) -> list[Decay]:
    lines = keys.get("lines_per_event", 1)
    whole = length(table) // lines * lines
    if lines > 1:
        table = {name: values[:whole].reshape(-1, lines) for name, values in table.items()}
    listed = enumerate(keys["daughters"] if whole else [], 1)
    vectors = [
        evaluated(f"particle {position} of the file", "", components, table)
        for position, components in listed
    ]
    valid = list(filter(None, vectors))
    # Real px and py take both signs. Columns that are never negative are indices or squared masses.
    if len(valid) < len(vectors) or not any((vector.p3[:, :2] < 0).any() for vector in valid):
        return []
    return find_decays(valid, model, True)


def _unnamed_dalitz(rows: Rows, table: Table) -> Keys:
    """Two positive columns, or three with a constant sum, beside any that count the rows."""
    reals = {
        name: table[name] for name in rows.branches if name in table and holds_reals(table[name])
    }
    positive = [
        name
        for name, values in reals.items()
        if values.ndim == 1 and (values > 0).all() and (values % 1).any()
    ]
    total = sum(table[name] for name in positive)
    is_dalitz = len(positive) == 2 or (len(positive) == 3 and np.std(total) < 0.01 * np.mean(total))
    if rows.branches != numbered(len(rows.branches)) or not is_dalitz:
        return {}
    return {"dalitz": dict(zip(("s12", "s13"), positive, strict=False))}


def _spread(decay: Decay) -> float:
    """Return how much the total squared mass varies between events, relative to its median.

    It is smallest if a plain table is split into the right number of daughters.
    """
    p4 = sum(vector.p4(decay.scale, 0.0) for vector in decay.vectors)
    squares = np.square(p4) @ [1, -1, -1, -1]
    return max(0.03, float(np.nanmedian(np.abs(squares / np.nanmedian(squares) - 1))))


def _search(rows: Rows, table: Table, model: Sequence[Species]) -> tuple[Keys, list[Decay]]:
    known, dalitz = [], None
    for count in [len(model) - 1] if model else range(2, 9):
        with suppress(InputError):
            keys = recognise(rows, count, [daughter.name for daughter in model[1:]]) or {
                "daughters": []
            }
            if "dalitz" in keys:
                dalitz = keys
            elif decays := _known_decay(keys, table, model):
                known.append((keys, decays))
    if known:
        return min(known, key=lambda guess: _spread(guess[1][0]))
    decays = find_decays(find_vectors(table), model, False)
    return {} if decays else dalitz or _unnamed_dalitz(rows, table), decays


def _daughter(vector: FoundVector, scale: float) -> dict[str, str]:
    keys = {key: vector.keys[key] for key in Vector.model_fields if key in vector.keys}
    if "mass" in keys and scale != 1:
        keys["mass"] += " / 1000"
    return keys


def _notes(decays: list[Decay], has_model: bool) -> list[str]:
    best, notes = decays[0], []
    for position, vector in enumerate(best.vectors, 1):
        if vector.mass is None:
            notes.append(f"daughter {position}: {vector.name}, whose mass the model gives")
            continue
        mass = best.scale * vector.mass
        like = f", like a {name}" if (name := particle_of(mass)) else ""
        notes.append(f"daughter {position}: {vector.name}, of mass {mass:.4f} GeV{like}")
    if best.parent:
        notes.append(f"together they have the mass {best.mass:.4f} GeV, like a {best.parent}")
    else:
        kind = "not the model's parent" if has_model else "no usual parent"
        notes.append(f"together they have the mass {best.mass:.4f} GeV, which is {kind}")
    if has_model:
        notes.append("masses do not tell a particle from its antiparticle: check their order")
    else:
        notes.append(
            "list the daughters in your model's order; --model FILE does it by their masses"
        )
    others = (", ".join(vector.name for vector in other.vectors) for other in decays[1:])
    return notes + [f"other four-vectors: {names}" for names in others]


def _by_usual_name(usual: dict[str, tuple[str, ...]], table: Table) -> dict[str, str]:
    plain = {
        name.lower().removeprefix("m_").replace("_", ""): quoted(name)
        for name, values in table.items()
        if dimensions(values) == 1 and values.dtype.kind != "U"
    }
    matches = {
        key: [plain[name] for name in names if name in plain] for key, names in usual.items()
    }
    return {key: branches[0] for key, branches in matches.items() if branches}


def _other_keys(table: Table) -> Keys:
    keys: Keys = _by_usual_name(_USUAL_NAMES, table)
    if "charge" in keys and not parse(keys["charge"]).passes(table).all():
        del keys["charge"]  # a neutral meson's electric charge
    plain = (values for values in table.values() if isinstance(values, np.ndarray))
    if sentinels := sorted(set().union(*map(sentinels_in, plain))):
        keys["missing"] = sentinels
    if columns := _by_usual_name(_USUAL_COLUMNS, table):
        if "energy" in columns and np.median(parse(columns["energy"])(table)) > 1000:
            columns["energy"] += " / 1000"
        keys["columns"] = columns | {"event": columns.get("event", ENTRY)}
    return keys


def _described(rows: Rows, model: Sequence[Species]) -> Description:
    table = _first_rows(rows)
    types = {name: _type_of(name, table) for name in rows.branches}
    description = Description(rows.name, rows.entries, types)
    keys, decays = _search(rows, table, model) if table else ({}, [])
    if decays:
        best, description.notes = decays[0], _notes(decays, bool(model))
        in_mev, description.parent = best.scale != 1, best.parent
        keys = keys | {"daughters": [_daughter(vector, best.scale) for vector in best.vectors]}
    elif keys:
        in_mev = np.nanmedian(parse(next(iter(keys["dalitz"].values())))(table)) > 1000
        description.notes = ["check that the pairs are numbered like your model's daughters"]
    else:
        return description
    head = ({"tree": rows.name} if rows.name else {}) | {"unit": "MeV" if in_mev else "GeV"}
    description.layout = head | keys | ({} if "lines_per_event" in keys else _other_keys(table))
    if "charge" in description.layout:
        description.notes.append(
            "check that charge is positive for the decay as your model writes it"
        )
    return description


def describe(
    path: Path, tree: str | None, model: Sequence[Species]
) -> tuple[list[Description], str | None]:
    """Describe `tree`, or every tree; or say why the file is of no use as it is.

    `model` is a parent and its daughters, or empty.
    """
    with open_file(path) as file, np.errstate(all="ignore"):
        if file.remark and not tree:
            return [], f"{path} {file.remark}"
        return [
            _described(file.tree(name), model) for name in ([tree] if tree else file.trees)
        ], None


def most_likely(trees: list[Description]) -> Description | None:
    """Return the tree whose layout is proposed: one with a known parent, and most daughters."""
    return max(
        (tree for tree in trees if tree.layout),
        key=lambda tree: (bool(tree.parent), len((tree.layout or {}).get("daughters", ""))),
        default=None,
    )
