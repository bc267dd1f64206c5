"""One HEPData submission for each analysis."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import yaml

from charmtag.exports.results import Folder, MatrixCells, marks_of
from charmtag.formats.results import write_text
from charmtag.report.presentation import result_label
from charmtag.report.tables.rounding import fixed, rounded, rounded_limit, significant
from charmtag.results.binned import BinnedRates
from charmtag.results.kinds import PARTIAL_RATES
from charmtag.results.quantity import RATE, Kind, Quantity

Yaml = Mapping[str, object]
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
    columns: dict[str, list[Yaml]]
    units: str = ""
    bins: Yaml | None = None  # an independent variable with edges, in place of labels


def _label(text: str) -> dict[str, str]:
    """HEPData refuses a name like 4189-4219, which it takes for a bin."""
    return {"value": text.replace("-", "–") if _LOOKS_LIKE_A_BIN.fullmatch(text) else text}


def _entry(quantity: Quantity, sources: Mapping[str, float]) -> Yaml:
    errors: dict[str, float | None]
    if quantity.lower is not None and quantity.upper is not None:
        errors = {"minus": quantity.lower, "plus": quantity.upper}
    else:
        errors = {"stat": quantity.stat}
    errors["MC stat" if quantity.stat is None else "other stat"] = quantity.other_error()
    errors = {label: error for label, error in errors.items() if error and math.isfinite(error)}
    value, _, *texts = rounded(quantity.value, quantity.syst, *errors.values())
    shown = dict(zip(errors, texts, strict=True))
    # Each source keeps two digits, or their sum in quadrature would miss the total.
    shown |= {f"sys,{name}": significant(error, 2) for name, error in sources.items()}
    found: list[Yaml] = []
    if shown.keys() & {"minus", "plus"}:
        sides = {side: shown.pop(side, "0") for side in ("minus", "plus")}
        found.append({"asymerror": sides, "label": "stat"})
    found += [{"symerror": text, "label": key} for key, text in shown.items() if float(text)]
    return {"value": value, "errors": found} if found else {"value": value}


def _process(folder: Folder, quantity: Quantity) -> str:
    """Return a result's label, whose math HEPData typesets. Without one, its name says all."""
    label = result_label(quantity.kind.key, quantity.name, folder.labels)
    return "" if label == quantity.name else label


def _of_a_kind(kind: Kind, folders: list[Folder]) -> _Table:
    rows = [(folder, quantity) for folder in folders for quantity in folder.results[kind].values()]
    columns: dict[str, list[Yaml]]
    if all(quantity.confidence for _, quantity in rows):
        columns = {
            "upper limit": [{"value": rounded_limit(limit.value)} for _, limit in rows],
            "confidence level": [{"value": limit.confidence} for _, limit in rows],
        }
    else:
        columns = {kind.label: [_entry(q, folder.systematics(q)) for folder, q in rows]}
    labels = {
        "signal": [folder.signal for folder, _ in rows],
        "decay": [", ".join(dict.fromkeys(folder.decays)) for folder, _ in rows],
        "name": [quantity.name for _, quantity in rows],
        "process": [_process(folder, quantity) for folder, quantity in rows],
    }
    units = "" if kind.unit in ("%", RATE) else kind.unit  # Such numbers are shares of 1 here.
    return _Table(kind.key, kind.label, folders, labels, columns, units)


def _of_a_binning(folder: Folder, binned: BinnedRates) -> _Table:
    rates = [folder.results[PARTIAL_RATES][name] for name in binned.names]
    bins = {
        "header": {"name": binned.label} | ({"units": binned.unit} if binned.unit else {}),
        "values": [{"low": low, "high": high} for low, high in pairwise(binned.edges.tolist())],
    }
    return _Table(
        f"{PARTIAL_RATES.key}_{binned.name}",
        f"{PARTIAL_RATES.label} in {binned.name}, for {folder.path}",
        [folder],
        {},
        {PARTIAL_RATES.label: [_entry(rate, folder.systematics(rate)) for rate in rates]},
        PARTIAL_RATES.unit,
        bins,
    )


def _of_a_matrix(folder: Folder, matrix: MatrixCells) -> _Table:
    rows, columns, values = zip(*matrix.cells, strict=True)
    texts = [fixed(n, 4) if matrix.is_bounded else f"{n:.6g}" for n in values]
    return _Table(
        matrix.key,
        f"{matrix.title}, for {folder.path}",
        [folder],
        {"row": list(rows), "column": list(columns)},
        {matrix.title: [{"value": text or _MISSING} for text in texts]},
    )


def _tables(folders: Sequence[Folder]) -> Iterator[_Table]:
    by_kind: dict[Kind, list[Folder]] = {}
    # The joint folder is last, so that its ratios follow the branching fractions.
    for folder in sorted(folders, key=lambda folder: not folder.signal):
        for kind in folder.results.kinds:
            by_kind.setdefault(kind, []).append(folder)
    yield from (
        _of_a_kind(kind, holders) for kind, holders in by_kind.items() if kind != PARTIAL_RATES
    )
    yield from (_of_a_binning(f, binned) for f in folders for binned in f.summary.binned.values())
    yield from (_of_a_matrix(folder, cells) for folder in folders for cells in folder.matrices())


def _described(text: str, folders: Sequence[Folder]) -> str:
    is_partial = any(folder.summary.systematics.partial for folder in folders)
    partial = ["The systematic uncertainties are partial."] * is_partial
    return " ".join([*(_WARNINGS[mark] for mark in marks_of(folders)), f"{text}.", *partial])


def _data(table: _Table) -> Yaml:
    marks = marks_of(table.folders)
    qualifiers = {"qualifiers": [{"name": "DATA", "value": " ".join(marks)}]} if marks else {}
    units = {"units": table.units} if table.units else {}
    return {
        "independent_variables": [table.bins]
        if table.bins
        else [
            {"header": {"name": name}, "values": [_label(text) for text in texts]}
            for name, texts in table.labels.items()
            if any(texts)
        ],
        "dependent_variables": [
            {"header": {"name": name, **units}, **qualifiers, "values": values}
            for name, values in table.columns.items()
        ],
    }


def _listing(table: _Table, number: int) -> Yaml:
    reactions = (decay.replace("->", "-->") for folder in table.folders for decay in folder.decays)
    keywords = {
        "reactions": list(dict.fromkeys(text[:_LONGEST_KEYWORD] for text in reactions)),
        "cmenergies": sorted({energy for folder in table.folders for energy in folder.energies}),
    }
    return {
        "name": " ".join([f"Table {number}", *(f"({mark})" for mark in marks_of(table.folders))]),
        "description": _described(table.title, table.folders),
        "keywords": [{"name": name, "values": values} for name, values in keywords.items()],
        "data_file": f"table_{number}_{table.key}.yaml",
    }


class _WithoutAnchors(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    def ignore_aliases(self, data: object) -> bool:
        return True


def _write(path: Path, *documents: Yaml) -> None:
    write_text(path, yaml.dump_all(documents, None, _WithoutAnchors, sort_keys=False))


def write_submissions(target: Path, folders: Sequence[Folder]) -> None:
    """Write a folder below `target` for each analysis, with its submission.yaml and its tables."""
    for analysis in dict.fromkeys(folder.analysis for folder in folders):
        parts = [folder for folder in folders if folder.analysis == analysis]
        documents: list[Yaml] = [
            {"comment": _described(f"Results of the analysis {analysis}", parts)}
        ]
        for number, table in enumerate(_tables(parts), 1):
            documents.append(_listing(table, number))
            _write(target / analysis / str(documents[-1]["data_file"]), _data(table))
        _write(target / analysis / "submission.yaml", *documents)
