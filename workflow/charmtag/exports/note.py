"""The skeleton of an analysis note, which takes all its numbers from the LaTeX folder."""

from collections.abc import Iterator, Mapping, Sequence

from charmtag.exports.latex import MACROS, table_file
from charmtag.exports.latex_macros import Key, macros
from charmtag.exports.latex_text import escaped
from charmtag.exports.results import Folder, marks_of

_PREAMBLE = r"""% WRITE IN A COPY: every run replaces this file, and no run touches a copy.
%     cp note_skeleton.tex note.tex && pdflatex note && pdflatex note
% The copy's numbers and tables still follow each run. If you move it, change \exports.
\documentclass[a4paper,10pt]{article}
\usepackage[margin=2cm]{geometry}
\usepackage{array,longtable}
\newcommand{\exports}{latex}
\newcommand{\towrite}[1]{\par\noindent\emph{To write: #1}\par\nopagebreak}
\setcounter{tocdepth}{1}
\raggedbottom"""
_SECTIONS = {
    "selection": ("Samples and selection", "the samples, and the reason for each cut."),
    "yields": ("Yields and efficiencies", "the fits' shapes, and the backgrounds."),
    "amplitudes": ("Amplitude analysis", "how the model was chosen."),
    "toys": ("Toy studies", "what the pulls show."),
    "checks": ("Checks", "what was checked, and what came of it."),
    "systematics": ("Systematic uncertainties", "how each source was estimated."),
    "results": ("Results", "the comparison with earlier results and with predictions."),
}


def _headlines(folder: Folder, names: Mapping[Key, tuple[str, str]]) -> Iterator[str]:
    for quantity in folder.results:
        if noun := quantity.kind.headline:
            level = f" at {100 * quantity.confidence:g}% CL" if quantity.confidence else ""
            words = ", ".join(filter(None, [noun[0].upper() + noun[1:] + level, quantity.name]))
            macro, _ = names[folder.path, quantity.kind.key, quantity.name]
            yield rf"\noindent {escaped(words)}: \{macro}.\par"


def _section(folder: Folder, names: Mapping[Key, tuple[str, str]]) -> Iterator[str]:
    title = folder.tables.title
    if not title.startswith(folder.path):
        title = f"{folder.path}, {title}"
    yield rf"\clearpage\section{{{escaped(title + ', blind' * folder.summary.blinded)}}}"
    yield r"\begin{flushleft}"
    yield from (rf"{escaped(note)}\par" for note in folder.tables.notes)
    yield r"\medskip"
    yield from _headlines(folder, names)
    yield r"\end{flushleft}"
    for topic, (heading, advice) in _SECTIONS.items():
        if tables := [table for table in folder.tables.tables if table.topic == topic]:
            yield from ("", rf"\subsection{{{heading}}}", rf"\towrite{{{advice}}}")
            yield from (rf"\input{{\exports/{table_file(folder, table)}}}" for table in tables)
    yield ""


def note_skeleton(folders: Sequence[Folder], notices: Sequence[str] = ()) -> str:
    """Return the note as LaTeX. Each of the `notices` is one line below its title."""
    marks = " and ".join(marks_of(folders))
    names = macros(folders)
    lines = [
        _PREAMBLE,
        rf"\input{{\exports/{MACROS}}}",
        "",
        rf"\title{{Analysis note{f', with {marks} results' if marks else ''}}}",
        r"\author{}",
        r"\date{}",
        "",
        r"\begin{document}",
        r"\maketitle",
        *(rf"\noindent\textbf{{{escaped(line)}}}\par" for line in notices),
        r"\towrite{an abstract, in a copy of this skeleton, since every run replaces it.}",
        r"\medskip\noindent First uncertainties are statistical, and last ones systematic.",
        "One marked as other is from the MC, the tags and the fitted inputs, and is in neither.",
        r"\tableofcontents",
        "",
        *(line for folder in folders for line in _section(folder, names)),
        r"\end{document}",
    ]
    return "\n".join(lines) + "\n"
