"""One HEPData submission for each analysis."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from charmtag.exports.results import LIMITS, Folder, Kind, Matrix
from charmtag.formats.results import write_text
from charmtag.report.tables.cells import Summary, other_statistics
from charmtag.report.tables.rounding import fixed, rounded, rounded_limit, significant

_MISSING = "-"
_LOOKS_LIKE_A_BIN = re.compile(r"[-+\d.eE\s]+")
_LONGEST_KEYWORD = 128
_WARNINGS = {
    "blind": "BLIND: results carry hidden factors or offsets; do not publish them.",
    "toy": "TOY DATA: these are not measurements.",
}


class _Table(NamedTuple):
    key: str
    title: str
    folders: list[Folder]
    labels: dict[str, list[str]]
    columns: dict[str, list[dict[str, Any]]]
    units: str = ""


def _label(text: str) -> dict[str, str]:
    """HEPData refuses a name like 4189-4219, which it takes for a bin."""
    return {"value": text.replace("-", "–") if _LOOKS_LIKE_A_BIN.fullmatch(text) else text}


def _entry(own: Summary, sources: dict[str, float]) -> dict[str, Any]:
    if own.get("lower") and own.get("upper"):
        errors = {"minus": own["lower"], "plus": own["upper"]}
    else:
        errors = {"stat": own["stat"]} if "stat" in own else {"MC stat": own.get("mc_stat")}
    value, _, *texts = rounded(own["value"], own.get("syst"), *errors.values())
    shown = dict(zip(errors, texts, strict=True))
    # Two digits each, or their sum in quadrature would miss the total.
    shown |= {f"sys,{name}": significant(error, 2) for name, error in sources.items()}
    found: list[dict[str, Any]] = []
    if "minus" in shown:
        sides = {side: shown.pop(side) for side in ("minus", "plus")}
        found.append({"asymerror": sides, "label": "stat"})
    found += [{"symerror": text, "label": key} for key, text in shown.items() if float(text or 0)]
    return {"value": value} | ({"errors": found} if found else {})


def _of_a_kind(parts: list[tuple[Folder, Kind]]) -> _Table:
    kind = parts[0][1]
    rows = [(folder, name, own) for folder, each in parts for name, own in each.results.items()]
    if kind.key in LIMITS:
        columns = {
            "upper limit": [{"value": rounded_limit(own["value"])} for *_, own in rows],
            "confidence level": [{"value": own["confidence"]} for *_, own in rows],
        }
    else:
        entries = [_entry(own, folder.systematics(kind.key, name)) for folder, name, own in rows]
        columns = {kind.title: entries}
        # A column, and no error: any of these that is listed as a source is among the errors.
        others = [other_statistics(own) if "stat" in own else None for *_, own in rows]
        if any(others):
            columns["MC and other statistical errors"] = [
                {"value": rounded(None, own)[1] or _MISSING} for own in others
            ]
    labels = {
        "signal": [folder.signal for folder, *_ in rows],
        "decay": [", ".join(dict.fromkeys(folder.decays)) for folder, *_ in rows],
        "name": [name for _, name, _ in rows],
    }
    units = kind.unit if kind.scale == 1 else ""
    return _Table(kind.key, kind.title, [folder for folder, _ in parts], labels, columns, units)


def _of_a_matrix(folder: Folder, matrix: Matrix) -> _Table:
    rows, columns, values = zip(*matrix.cells, strict=True)
    return _Table(
        matrix.key,
        f"{matrix.title}, for {folder.path}",
        [folder],
        {"row": list(rows), "column": list(columns)},
        {matrix.title: [{"value": fixed(own, 4) or _MISSING} for own in values]},
    )


def _tables(folders: Sequence[Folder]) -> Iterator[_Table]:
    by_kind: dict[str, list[tuple[Folder, Kind]]] = {}
    # The joint folder is last, so that its ratios follow the branching fractions.
    for folder in sorted(folders, key=lambda own: not own.signal):
        for kind in folder.kinds():
            by_kind.setdefault(kind.key, []).append((folder, kind))
    yield from map(_of_a_kind, by_kind.values())
    yield from (_of_a_matrix(folder, own) for folder in folders for own in folder.matrices())


def _marks(folders: Sequence[Folder]) -> list[str]:
    return sorted({mark for own in folders for mark in own.marks})


def _described(text: str, folders: Sequence[Folder]) -> str:
    is_partial = any(own.summary["systematics"]["partial"] for own in folders)
    partial = ["The systematic uncertainties are partial."] * is_partial
    return " ".join([*(_WARNINGS[mark] for mark in _marks(folders)), f"{text}.", *partial])


def _data(table: _Table) -> dict[str, Any]:
    marks = _marks(table.folders)
    qualifiers = {"qualifiers": [{"name": "DATA", "value": " ".join(marks)}]} if marks else {}
    units = {"units": table.units} if table.units else {}
    return {
        "independent_variables": [
            {"header": {"name": name}, "values": [_label(text) for text in texts]}
            for name, texts in table.labels.items()
            if any(texts)
        ],
        "dependent_variables": [
            {"header": {"name": name, **units}, **qualifiers, "values": values}
            for name, values in table.columns.items()
        ],
    }


def _listing(table: _Table, number: int) -> dict[str, Any]:
    reactions = (decay.replace("->", "-->") for own in table.folders for decay in own.decays)
    keywords = {
        "reactions": list(dict.fromkeys(text[:_LONGEST_KEYWORD] for text in reactions)),
        "cmenergies": sorted({energy for own in table.folders for energy in own.energies}),
    }
    return {
        "name": " ".join([f"Table {number}", *(f"({own})" for own in _marks(table.folders))]),
        "description": _described(table.title, table.folders),
        "keywords": [{"name": name, "values": values} for name, values in keywords.items()],
        "data_file": f"table_{number}_{table.key}.yaml",
    }


class _WithoutAnchors(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _write(path: Path, *documents: dict[str, Any]) -> None:
    write_text(path, yaml.dump_all(documents, None, _WithoutAnchors, sort_keys=False))


def write_submissions(target: Path, folders: Sequence[Folder]) -> None:
    for analysis in dict.fromkeys(own.analysis for own in folders):
        parts = [own for own in folders if own.analysis == analysis]
        documents = [{"comment": _described(f"Results of the analysis {analysis}", parts)}]
        for number, table in enumerate(_tables(parts), 1):
            documents.append(_listing(table, number))
            _write(target / analysis / documents[-1]["data_file"], _data(table))
        _write(target / analysis / "submission.yaml", *documents)
