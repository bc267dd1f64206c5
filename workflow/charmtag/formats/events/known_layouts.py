"""The layouts that need no description: those of other fitters, and plain tables."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from charmtag.core.errors import InputError
from charmtag.formats.events.column_names import ampgen_order, spelled
from charmtag.formats.events.layout import PER_EVENT
from charmtag.formats.tables import MATRIX, Rows, numbered, place_of
from charmtag.physics import kinematics

Keys = dict[str, Any]  # a layout as its YAML file would hold it

ENERGIES = ("e", "en", "pe", "p_e", "energy", "p0")
_PAIR = r"s_?{0}|m_?{0}_?(sq|2|\^2)|m2_?{0}|msq_?{0}"


def quoted(branch: str) -> str:
    """Return a branch's name as an expression."""
    is_plain = re.fullmatch(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", branch, re.ASCII)
    return branch if is_plain else f"`{branch}`"


def _optional(branches: Sequence[str], names: Mapping[str, str]) -> Keys:
    spellings = {key: spelled(name, branches) for key, name in names.items()}
    return {key: quoted(name) for key, name in spellings.items() if name}


def _keys(branches: Sequence[str], vectors: list[list[str]], **optional: str) -> Keys:
    """Return a layout. Each vector lists the branches of E, px, py, pz, or of px, py, pz."""
    daughters = [
        dict(zip(kinematics.COMPONENTS[-len(components) :], components, strict=True))
        for components in vectors
    ]
    return {"daughters": daughters} | _optional(branches, optional)


def _of_a_fitter(rows: Rows, daughters: int, wanted: Sequence[str]) -> Keys | None:
    branches = rows.branches

    def stems(pattern: str) -> list[str]:
        return [
            match[1] for name in branches if (match := re.fullmatch(pattern, name, re.IGNORECASE))
        ]

    def branch(name: str) -> str:
        return quoted(spelled(name, branches) or name)

    axes = ("E", "Px", "Py", "Pz")
    if energies := spelled("E_FinalState", branches):  # AmpTools
        for _, first in rows.read_in_chunks([energies], 1):
            daughters = len(first[energies][0])
            break
        lists = [branch(f"{axis}_FinalState") for axis in axes]
        return _keys(
            branches,
            [[f"{array}[{index}]" for array in lists] for index in range(daughters)],
            weight="Weight",
        )
    if names := sorted(stems(r"En(P\d+)")):  # AmpTools' tutorial
        vectors = [[branch(axis + name) for axis in ("En", *axes[1:])] for name in names]
        return _keys(branches, vectors, weight="weight")
    if names := sorted(stems(r"(_\d+_.+)_Px")):  # AmpGen
        names, charge = ampgen_order(names, wanted, place_of(rows))
        vectors = [[branch(f"{name}_{axis}") for axis in axes] for name in names]
        keys = _keys(branches, vectors, weight="weight", generator_density="genPdf")
        return keys | ({"charge": "-1"} if charge < 0 else {})
    names = [
        name
        for name in stems(r"(.+)_px")
        if name.lower() != "beam" and spelled(f"{name}_e", branches)
    ]
    if rows.name.lower() in ("events", "") and names:  # laddu, and our own
        vectors = [list(map(branch, kinematics.vector_columns(name))) for name in names]
        return _keys(branches, vectors, **{key: key for key in PER_EVENT})
    return None


def _of_dalitz_variables(rows: Rows, daughters: int) -> Keys | None:
    variables = {
        f"s{pair}": quoted(name)
        for pair in ("12", "13", "23")
        for name in rows.branches
        if re.fullmatch(_PAIR.format(pair), name, re.IGNORECASE)
    }
    if daughters != 3 or len(variables) < 2:
        return None
    optional = _optional(rows.branches, {key: key for key in PER_EVENT})
    return {"dalitz": dict(list(variables.items())[:2])} | optional


def _a_particle_a_line(columns: Sequence[str], daughters: int) -> Keys:
    vectors = [[f"{quoted(name)}[{line}]" for name in columns] for line in range(daughters)]
    return {"lines_per_event": daughters} | _keys([], vectors)


def _of_a_header(rows: Rows, daughters: int) -> Keys | None:
    named = {name.lower().replace("_", ""): name for name in rows.branches}
    if rows.name or not named.keys() >= {"px", "py", "pz"}:
        return None
    energy = [named[name] for name in ENERGIES if name in named][:1]
    columns = [*energy, named["px"], named["py"], named["pz"]]
    # A particle's charge is not the decay's.
    optional = {"weight": f"{quoted(named['weight'])}[0]"} if "weight" in named else {}
    return _a_particle_a_line(columns, daughters) | optional


def _of_a_shape(rows: Rows, daughters: int) -> Keys | None:
    """Guess from the number of columns. Each particle has E, px, py, pz, or px, py, pz."""
    columns = numbered(len(rows.branches))
    if rows.name:
        return None
    if rows.branches == [MATRIX]:
        first = next(rows.read_in_chunks([MATRIX], 1), (0, {MATRIX: np.empty((0, daughters, 4))}))
        shape = first[1][MATRIX].shape[1:]
        if shape not in ((daughters, 4), (daughters, 3)):
            raise InputError(
                f"{rows.path}: has the shape {(rows.entries, *shape)}; "
                f"the model needs (events, {daughters}, 4)"
            )
        vectors = [
            [f"{MATRIX}[{daughter}][{mu}]" for mu in range(shape[1])]
            for daughter in range(daughters)
        ]
        return _keys([], vectors)
    is_incomplete = any(name.lower() in ("px", "py", "pz") for name in rows.branches)
    if is_incomplete or not {*columns} <= {*rows.branches, *rows.short_names}:
        return None
    if len(columns) in (3, 4):
        return _a_particle_a_line(columns, daughters)
    if len(columns) in (3 * daughters, 4 * daughters):
        return _keys([], np.reshape(columns, (daughters, -1)).tolist())
    return None


def recognise(rows: Rows, daughters: int, names: Sequence[str] = ()) -> Keys | None:
    """Return the layout of a tree or table with `daughters` particles, if it is a known one.

    If the file names its particles, they are put into the order of the daughters' `names`.
    """
    kinds = (_of_dalitz_variables, _of_a_header, _of_a_shape)
    others = filter(None, (kind(rows, daughters) for kind in kinds))
    return _of_a_fitter(rows, daughters, names) or next(others, None)
