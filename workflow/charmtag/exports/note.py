"""The draft of an analysis note, in the order of a BESIII memo.

It takes its numbers, tables and figures from the LaTeX folder, and the user's text from the
project's folder note/, which no run touches.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from charmtag.exports.latex import MACROS, SHARED_TABLES, SIGNS, table_file
from charmtag.exports.latex_figures import latex_figure
from charmtag.exports.latex_macros import Key, macros
from charmtag.exports.latex_text import escaped, listed, typeset
from charmtag.exports.results import Folder, marks_of
from charmtag.formats.results import write_text
from charmtag.report.presentation import in_sentence, result_label
from charmtag.report.repetitions import without_repetitions
from charmtag.report.settings import ALL_NUMBERS_UP_TO
from charmtag.report.tables.table_layout import TextTable

Macros = Mapping[Key, tuple[str, str]]
_PREAMBLE = r"""% Every run replaces this file. Write your text in the project's folder note/,
% in the files that the draft names, and your title, authors and macros in note/preamble.tex.
% Compile it twice with pdflatex, in results/exports. If you work elsewhere, change the two paths.
\documentclass[a4paper,10pt]{article}
\usepackage[margin=2cm]{geometry}
\usepackage{amsmath,array,graphicx,longtable}
\newcommand{\exports}{latex}
\newcommand{\texts}{../../note}
\newcommand{\yourfile}[2]{\InputIfFileExists{\texts/#1}{}{\InputIfFileExists{note/#1}{}{#2}}}
\newcommand{\towrite}[1]{\par{\raggedright\emph{To write: #1}\par}}
\newcommand{\yourtext}[2]{\yourfile{#1.tex}{\towrite{#2
  {\ttfamily\upshape\footnotesize[\detokenize{note/#1.tex}]}}}\par}
\makeatletter
% Graphics that stay together on a page, above their caption.
\newcommand{\notefigure}[2]{\par\addvspace{\bigskipamount}\noindent\begin{minipage}{\linewidth}%
  \def\@captype{figure}\centering#1\par#2\end{minipage}\par\addvspace{\bigskipamount}}
% Starts a new page unless this much of the present one is left.
\newcommand{\needroom}[1]{\par\vskip 0pt plus #1\penalty-100\vskip 0pt plus -#1\vskip #1%
  \penalty9999\vskip -#1\vskip 0pt}
\let\largecaption\@makecaption
\renewcommand{\@makecaption}[2]{\footnotesize\largecaption{#1}{#2}}
\@addtoreset{section}{part}
\makeatother
\setcounter{tocdepth}{1}\renewcommand{\numberline}[1]{\makebox[2em][l]{#1}}
\setlength{\parindent}{0pt}\setlength{\parskip}{0.5em}\setlength{\emergencystretch}{4em}
\renewcommand{\labelitemi}{$\bullet$}
\raggedbottom"""
# Each section's heading, what its author has to add, and the topics that it shows.
_SECTIONS = {
    "introduction": ("Introduction", "the motivation, and earlier results.", ()),
    "samples": ("Data and MC samples", "the data, the software's version and the generators.", ()),
    "selection": (
        "Event selection",
        "the tracks, photons and intermediate particles, and the reason for each cut.",
        ("selection",),
    ),
    "backgrounds": ("Backgrounds", "which backgrounds peak, and how they are treated.", ()),
    "yields": ("Yields and efficiencies", "why these shapes were chosen.", ("yields",)),
    "amplitudes": ("Amplitude analysis", "how the model was chosen.", ("amplitudes",)),
    "results": ("Results", "the comparison with earlier results and predictions.", ("results",)),
    "systematics": ("Systematic uncertainties", "how each source was estimated.", ("systematics",)),
    "checks": ("Checks", "what the toys and the checks show.", ("toys", "checks")),
    "summary": ("Summary", "the conclusions.", ()),
}
_SECTION_OF_TOPIC = {topic: key for key, (*_, topics) in _SECTIONS.items() for topic in topics}
# These tables and figures have a section of their own, whatever their topic.
_SECTION_BY_NAME = {"energies": "samples", "topologies_": "backgrounds", "sidebands": "backgrounds"}
_OPTIONAL = ("yields", "amplitudes", "results")  # These are left out where there are none.


def _section_of(name: str, topic: str) -> str:
    special = (key for start, key in _SECTION_BY_NAME.items() if name.startswith(start))
    return next(special, _SECTION_OF_TOPIC.get(topic, "checks"))


def _headlines(folder: Folder, names: Macros) -> Iterator[str]:
    for quantity in folder.results:
        is_in_a_bin = quantity.name in folder.labels.bins
        if (noun := quantity.kind.headline) and not is_in_a_bin:
            level = f" at {100 * quantity.confidence:g}% CL" if quantity.confidence else ""
            label = result_label(quantity.kind.key, quantity.name, folder.labels)
            words = ", ".join(filter(None, [noun[0].upper() + noun[1:] + level, label]))
            words = label[0].upper() + label[1:] if noun == "value" and label else words
            is_unnamed = folder.signal and label != folder.title
            words += f", in {folder.title}" if is_unnamed else ""
            macro, _ = names[folder.path, quantity.kind.key, quantity.name]
            yield rf"\item {typeset(words)}: \{macro}."


def _main_results(folders: Sequence[Folder], names: Macros) -> Iterator[str]:
    if items := [item for folder in folders for item in _headlines(folder, names)]:
        yield from (r"\begin{itemize}\raggedright", *items, r"\end{itemize}")


def _leads(table: TextTable) -> bool:
    return table.key.startswith("parameters_") or table.key in ("model", "resonances")


def _repeats(table: TextTable, figures: Collection[str]) -> bool:
    """Whether it is a matrix that one of the `figures` shows well enough."""
    is_whole = table.key == "interference" and len(table.rows) <= ALL_NUMBERS_UP_TO
    return table.key in figures and (is_whole or table.key == "correlations")


def _parts(folder: Folder, section: str) -> list[str | TextTable]:
    """Return a folder's paragraphs and tables in a section."""
    drawn = {figure.name.rpartition("/")[2] for figure in folder.details.figures}
    tables = [
        table for table in without_repetitions(folder.all_tables) if not _repeats(table, drawn)
    ]
    tables = [table for table in tables if _section_of(table.key, table.topic) == section]
    return [*folder.methods.get(section, ()), *sorted(tables, key=lambda table: not _leads(table))]


def _shared(folders: Sequence[Folder], section: str) -> list[str | TextTable]:
    """Return the paragraphs and tables that all of several signals have alike."""
    signals = [_parts(folder, section) for folder in folders if not folder.summary.signals]
    first = signals[0] if len(signals) > 1 else []
    # Two results may agree by chance, and are still two.
    given = (part for part in first if isinstance(part, str) or part.key in SHARED_TABLES)
    return [part for part in given if all(part in parts for parts in signals)]


def _line(folder: Folder, part: str | TextTable) -> str:
    return (
        f"{part}\n" if isinstance(part, str) else rf"\input{{\exports/{table_file(folder, part)}}}"
    )


def _content(folder: Folder, section: str, shared: Sequence[str | TextTable]) -> Iterator[str]:
    """Yield a folder's own share of a section: the method, tables, figures, and any doubts."""
    yield from (_line(folder, part) for part in _parts(folder, section) if part not in shared)
    for figure in folder.details.figures:
        if _section_of(figure.name.rpartition("/")[2], figure.topic) == section:
            yield latex_figure(figure, f" [{folder.title}]" * bool(folder.signal))
    if section == "checks" and (concerns := folder.details.concerns):
        yield r"\paragraph{Needs attention.}\mbox{}\nopagebreak\begin{itemize}\raggedright"
        for kind, _, text in concerns:
            yield rf"\item \emph{{{escaped(kind[0].upper() + kind[1:])}}}: {typeset(text)}."
        yield r"\end{itemize}"


def _remarks(folders: Sequence[Folder]) -> list[str]:
    """Return what holds for all tables. Of several signals, their joint tables say it."""
    last = folders[-1]
    return [in_sentence(note, last.labels) for note in last.tables.notes]


def _analysis(folders: Sequence[Folder], names: Macros) -> Iterator[str]:
    """Yield the sections of one analysis. Each of several signals has a subsection in them."""
    for key, (heading, advice, _) in _SECTIONS.items():
        shared = _shared(folders, key)
        contents = [(folder, list(_content(folder, key, shared))) for folder in folders]
        if key in _OPTIONAL and not (shared or any(lines for _, lines in contents)):
            continue
        yield from ("", rf"\needroom{{6cm}}\section{{{heading}}}")
        yield rf"\yourtext{{{folders[0].analysis}/{key}}}{{{advice}}}"
        if key == "introduction":
            yield from (f"{typeset(note)}\n" for note in _remarks(folders))
        if key == "summary":
            yield from _main_results(folders, names)
        yield from ["The following holds for all signals.\n"] * bool(shared)
        yield from (_line(folders[0], part) for part in shared)
        for folder, lines in contents:
            if lines and len(folders) > 1:
                title = typeset(folder.title) if folder.signal else "All signals"
                yield rf"\needroom{{7cm}}\subsection{{{title}}}"
            yield from lines


def _title(folders: Sequence[Folder]) -> str:
    signals = [typeset(folder.title) for folder in folders if not folder.summary.signals]
    title = "; ".join(signals) if any("," in signal for signal in signals) else listed(signals)
    return title + ", blind" * any(folder.summary.blinded for folder in folders)


def _by_analysis(folders: Sequence[Folder]) -> dict[str, list[Folder]]:
    """An analysis's joint results follow those of its signals."""
    grouped: dict[str, list[Folder]] = {}
    for folder in sorted(folders, key=lambda folder: bool(folder.summary.signals)):
        grouped.setdefault(folder.analysis, []).append(folder)
    return {name: grouped[name] for name in dict.fromkeys(one.analysis for one in folders)}


def note_skeleton(
    folders: Sequence[Folder], notices: Sequence[str] = (), names: Macros | None = None
) -> str:
    """Return the note as LaTeX, with a part for each analysis if there are several.

    Args:
        notices: lines that stand below the title.
        names: the macros of all folders, if these are only some.
    """
    marks, analyses = " and ".join(marks_of(folders)), _by_analysis(folders)
    names = names or macros(folders)
    only = next(iter(analyses)) if len(analyses) == 1 else None
    subject = rf"{_title(analyses[only])}\\[1ex]\large " if only else ""
    lines = [
        _PREAMBLE,
        rf"\input{{\exports/{MACROS}}}\input{{\exports/{SIGNS}}}",
        "",
        rf"\title{{{subject}Analysis note{f', with {marks} results' if marks else ''}}}",
        r"\author{}",
        r"\date{}",
        r"\yourfile{preamble.tex}{}",
        *([rf"\yourfile{{{only}/preamble.tex}}{{}}"] if only else []),
        "",
        r"\begin{document}",
        r"\maketitle",
        *(rf"\textbf{{{escaped(line)}}}\par" for line in notices),
        r"\begin{abstract}\noindent",
        rf"\yourtext{{{f'{only}/' if only else ''}abstract}}{{an abstract.}}",
        *(_main_results(analyses[only], names) if only else ()),
        r"\noindent The first uncertainty is statistical, and the last one systematic.",
        "One marked ``other'' comes from the size of the MC, the tags and the fitted inputs.",
        r"\end{abstract}",
        r"\tableofcontents",
    ]
    for parts in analyses.values():
        lines.append(r"\clearpage" + rf"\part{{{_title(parts)}}}" * (not only))
        lines += _analysis(parts, names)
    return "\n".join([*lines, r"\end{document}", ""])


def write_notes(target: Path, folders: Sequence[Folder]) -> None:
    """Write a note for each analysis alone into the LaTeX folder `target`."""
    names = macros(folders)
    for name, parts in _by_analysis(folders).items():
        write_text(target / f"note_{name}.tex", note_skeleton(parts, (), names))
