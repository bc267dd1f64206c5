"""The LaTeX folder: the macros, and a file for each table."""

from collections.abc import Sequence
from pathlib import Path

from charmtag.exports.latex_macros import macro_file
from charmtag.exports.latex_tables import latex_table
from charmtag.exports.latex_text import declared_signs
from charmtag.exports.results import Folder
from charmtag.formats.results import write_text
from charmtag.report.presentation import labelled
from charmtag.report.repetitions import without_repetitions
from charmtag.report.tables.table_layout import TextTable

MACROS, SIGNS = "macros.tex", "signs.tex"
# The note shows these only once if all signals of an analysis have them alike.
SHARED_TABLES = ("energies", "tag_modes", "cuts", "tags", "parameters_single_tags")


def table_file(folder: Folder, table: TextTable) -> str:
    return f"tables/{folder.path}/{table.key}.tex"


def _caption(folder: Folder, table: TextTable) -> str:
    marks = {"blind": "blind", "toy": "toy data"}
    about = [folder.title] * bool(folder.signal and table.key not in SHARED_TABLES)
    about += [marks[mark] for mark in folder.summary.marks if mark not in table.title.split()]
    first, stop, rest = table.title.partition(". ")
    return first + f" [{', '.join(about)}]" * bool(about) + stop + rest


def write_latex(target: Path, folders: Sequence[Folder], notices: Sequence[str] = ()) -> None:
    """Each of the `notices` is one line, which heads the macros."""
    write_text(target / MACROS, "".join(f"% {line}\n" for line in notices) + macro_file(folders))
    write_text(target / SIGNS, declared_signs())
    for folder in folders:
        shown = without_repetitions(folder.all_tables)
        for stored in {table.key: table for table in (*folder.all_tables, *shown)}.values():
            table = labelled(stored, folder.labels)
            text = latex_table(table, _caption(folder, table), f"tab:{folder.path}/{table.key}")
            write_text(target / table_file(folder, table), text)
