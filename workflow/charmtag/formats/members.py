"""The plain values inside a tree's branches, named as in ROOT: leaflist.x, muon.fP.fX."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import awkward as ak
import uproot

from charmtag.core.arrays import chunks


class Member(NamedTuple):
    """A branch or RNTuple field, and the fields that lead to the value inside its objects."""

    branch: Any
    fields: tuple[str, ...] = ()


def _is_unsplit_clones(branch: Any) -> bool:
    return getattr(branch, "typename", "") == "TClonesArray" and isinstance(branch, uproot.TBranch)


def _as_record(stored: Any) -> Any:
    if not isinstance(stored, uproot.Model):
        return stored
    return {
        name: _as_record(member)
        for name, member in stored.all_members.items()
        if not name.startswith("@")
    }


def read_entries(branch: Any, start: int | None, stop: int | None) -> Any:
    """Return an awkward array. uproot gives an unsplit TClonesArray only as Python objects."""
    if not _is_unsplit_clones(branch):
        return branch.array(entry_start=start, entry_stop=stop)
    entries = branch.array(entry_start=start, entry_stop=stop, library="np")
    records = [_as_record(clone) for entry in entries for clone in entry]
    # If all these entries are empty, the objects' type must come from another entry.
    typed = ak.Array(records) if records else ak.Array(_first_object(branch))[:0]
    return (
        ak.unflatten(typed, [len(entry) for entry in entries]) if len(entries) else typed[None][:0]
    )


def _first_object(branch: Any) -> list[Any]:
    for rows in chunks(branch.num_entries, 100):
        for entry in branch.array(entry_start=rows.start, entry_stop=rows.stop, library="np"):
            if len(entry):
                return [_as_record(entry[0])]
    return []


def _is_plain(branch: Any) -> bool:
    """Whether the branch's type shows, without reading it, that it holds plain numbers."""
    kind = getattr(branch, "interpretation", None)
    kind = kind.content if isinstance(kind, uproot.AsJagged) else kind
    return isinstance(kind, uproot.AsDtype) and kind.to_dtype.base.names is None


def _paths(values: Any) -> Iterator[tuple[str, ...]]:
    if not values.fields:
        yield ()
    for field in values.fields:
        if not field.startswith("@"):  # uproot's own, which only an empty tree has
            yield from ((field, *rest) for rest in _paths(values[field]))


def _inside(branch: Any) -> list[tuple[str, ...]]:
    if _is_plain(branch):
        return [()]
    try:
        # We read one entry of a TTree, because uproot gives objects a different structure if it
        # reads none.
        return list(_paths(read_entries(branch, 0, int(isinstance(branch, uproot.TBranch)))))
    except Exception:  # an object that uproot cannot read matters only if it is used
        return [()]


def _split(branches: Any, outer: str = "") -> Iterator[tuple[str, str, Any]]:
    """Yield the full name, the short name and the branch, for each that is not split further."""
    for branch in branches:
        short_name = (
            re.sub(r"(\[\w*\])+$|\.$", "", branch.name) if outer or branch.branches else branch.name
        )
        # A split member may repeat the names of its owners, as P3.Px does below evt.P3.
        owners = outer.split(".") if outer else []
        parts = short_name.split(".")
        repeated = max(
            depth for depth in range(len(parts)) if parts[:depth] == owners[len(owners) - depth :]
        )
        name = ".".join([*owners, *parts[repeated:]])
        if branch.branches:
            yield from _split(branch.branches, name)
        else:
            yield name, short_name, branch


def members_of(tree: Any) -> tuple[dict[str, Member], dict[str, Member]]:
    """Return the members by their full names, and by the shorter ones that are unambiguous."""
    if isinstance(tree, uproot.TTree):
        leaves = list(_split(tree.branches))
    else:
        leaves = [(field.name, field.name, field) for field in tree.fields]
    full: dict[str, Member] = {}
    short: dict[str, list[Member]] = {}
    for name, short_name, branch in leaves:
        for fields in _inside(branch):
            full[".".join([name, *fields])] = member = Member(branch, fields)
            short.setdefault(".".join([short_name, *fields]), []).append(member)
    return full, {
        key: members[0] for key, members in short.items() if len(members) == 1 and key not in full
    }
