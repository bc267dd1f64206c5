"""The report's page, which needs nothing but the figures beside it."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from charmtag.report.attention import Concern
from charmtag.report.drawing.figure_index import DOTS_PER_INCH, FORMATS, Caption, read_captions
from charmtag.report.math_text import as_html, as_plain
from charmtag.report.settings import TEMPLATE
from charmtag.report.tables.overview import RESULT_HEADER, Row
from charmtag.report.tables.table_layout import TextTable

FIGURES = "figures"
_LONG = 45  # letters
# The figure that sums an analysis up is the first whose path has one of these, tried in turn.
_KEY_FIGURES = (
    "/amplitude/projections",
    "/binned/",
    "/double_tags_data",
    "/untagged_data",
    "_data",
)
_HEADINGS = {
    "results": "Results",
    "selection": "Selection",
    "yields": "Yields and efficiencies",
    "amplitudes": "Amplitude fit",
    "toys": "Toy studies",
    "systematics": "Systematic uncertainties",
    "checks": "Checks",
}


class Section(NamedTuple):
    """A signal, or the signals of one analysis together. Its texts may hold math.

    A figure's name is its path without an ending: from the page, or from the note's folder.
    """

    folder: str
    title: str
    is_toy: bool
    is_blind: bool
    notes: list[str]
    tables: Sequence[TextTable]
    results: Sequence[Row] = ()
    concerns: Sequence[Concern] = ()
    figures: Sequence[Caption] = ()

    def topics(self) -> list[str]:
        held = {table.topic for table in self.tables} | {figure.topic for figure in self.figures}
        return [topic for topic in _HEADINGS if topic in held]


def _by_analysis(sections: Sequence[Section]) -> dict[str, list[Section]]:
    grouped: dict[str, list[Section]] = {}
    for section in sections:
        grouped.setdefault(section.folder.partition("/")[0], []).append(section)
    return grouped


def _key_figure(sections: Sequence[Section]) -> Caption | None:
    figures = [figure for section in sections for figure in section.figures]
    ends = [("/" + "/".join(figure.name.split("/")[-2:]), figure) for figure in figures]
    return next((figure for part in _KEY_FIGURES for end, figure in ends if part in end), None)


def copy_figures(
    source: Path, figures: Path, below: str, formats: Sequence[str] = FORMATS
) -> list[Caption]:
    """Copy a folder's figures to `figures`/`below`, and return them as the page names them."""
    target, captions = figures / below, read_captions(source)
    target.mkdir(parents=True, exist_ok=True)
    for name in (f"{caption.name}.{ending}" for caption in captions for ending in formats):
        shutil.copyfile(source / name, target / name)
    return [caption._replace(name=f"{FIGURES}/{below}/{caption.name}") for caption in captions]


def _column_classes(table: TextTable) -> list[str]:
    """Numbers stand on the right, words on the left, and long texts may wrap."""

    def kind(cells: Sequence[str]) -> str:
        longest = max((len(as_plain(c) if "$" in c else c) for c in cells), default=0)
        has_words = any(cell[:1].isalpha() or cell[:1] == "$" for cell in cells)
        return "text" if longest > _LONG and has_words else "words" * has_words

    return ["words", *map(kind, list(zip(*table.rows, strict=True))[1:])]


def page(
    sections: Sequence[Section],
    savings: Sequence[TextTable],
    provenance: Sequence[TextTable],
    failures: Mapping[str, Sequence[str]],
) -> str:
    """`failures` holds the analyses that are left out, each with the causes."""
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"math": as_html, "plain": as_plain}
    constants = {
        "analyses": _by_analysis(sections),
        "key_figure": _key_figure,
        "headings": _HEADINGS,
        "column_classes": _column_classes,
        "header": RESULT_HEADER,
        "dpi": DOTS_PER_INCH,
    }
    return environment.from_string(TEMPLATE.read_text("utf-8")).render(
        sections=sections, savings=savings, provenance=provenance, failures=failures, **constants
    )
