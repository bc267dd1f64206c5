"""What the page and the note show of a signal or an analysis, from the files in its folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from charmtag.branching.settings import BranchingRatio, Published
from charmtag.formats.checksums import provenance_of, verified_sha256
from charmtag.formats.results import read_record, read_records
from charmtag.report.attention import Concern, checks_not_run, concerns, partial_systematics
from charmtag.report.drawing.figure_index import FORMATS, Caption
from charmtag.report.labels import Labels
from charmtag.report.page import Section, copy_figures
from charmtag.report.presentation import in_sentence, labelled
from charmtag.report.repetitions import without_repetitions
from charmtag.report.selection_records import Diagnosis
from charmtag.report.tables.fit_parameters import parameter_tables
from charmtag.report.tables.overview import Provenance, ratio_rows, signal_rows
from charmtag.report.tables.table_layout import TableSet, TextTable
from charmtag.report.tables.topologies import topology_tables
from charmtag.results.summary import Summary
from charmtag.yields.results import YieldFits


class Details(NamedTuple):
    """What a folder holds beside its summary and its stored tables."""

    tables: Sequence[TextTable] = ()
    concerns: Sequence[Concern] = ()
    figures: Sequence[Caption] = ()


class SignalFiles(NamedTuple):
    """A signal's `diagnoses` of the selection, of which there is one, yield `fits` and `plots`."""

    diagnoses: list[Path]
    fits: list[Path]
    plots: list[Path]

    @classmethod
    def below(cls, results: Path, inputs: Mapping[str, Sequence[Path]]) -> "SignalFiles":
        """Pick from a job's `inputs` those of the signal whose folder is `results`."""
        return cls(*([p for p in inputs[key] if p.parents[1] == results] for key in cls._fields))


def read_details(
    folder: str,
    summary: Summary,
    files: SignalFiles,
    labels: Labels,
    figures: Path,
    formats: Sequence[str] = FORMATS,
) -> Details:
    """Read the `files` of a folder, and copy its plots in these `formats` to below `figures`."""
    fits = {path.stem: read_record(path, YieldFits).fits for path in files.fits}
    diagnoses = read_records(files.diagnoses, Diagnosis)
    topologies = [found for diagnosis in diagnoses for found in diagnosis.topologies]
    found, is_toy = list(concerns(summary, fits)), summary.data == "toy"
    if "/" not in folder:  # With several signals, their joint section says it once for all.
        found += partial_systematics(summary)
    if not summary.signals:
        found += checks_not_run(summary, bool(topologies))
    captions = [
        caption
        for plots in files.plots
        for caption in copy_figures(plots, figures, f"{folder}/{plots.name}", formats)
    ]
    return Details(
        [*parameter_tables(fits, is_toy, labels.units), *topology_tables(topologies, is_toy)],
        [concern._replace(text=in_sentence(concern.text, labels)) for concern in found],
        [caption._replace(text=in_sentence(caption.text, labels)) for caption in captions],
    )


def _section(
    folder: str, files: SignalFiles, results: Path, labels: Labels, figures: Path
) -> tuple[Section, Summary]:
    summary = read_record(results / "summary.json", Summary)
    stored = read_record(results / "tables.json", TableSet)
    details = read_details(folder, summary, files, labels, figures)
    tables = without_repetitions([*stored.tables, *details.tables])
    section = Section(
        *(folder, labels.signal or folder, summary.data == "toy", summary.blinded),
        notes=[in_sentence(note, labels) for note in stored.notes],
        tables=[labelled(table, labels) for table in tables],
        concerns=details.concerns,
        figures=details.figures,
    )
    return section, summary


def signal_section(
    folder: str,
    results: Path,
    files: SignalFiles,
    figures_left_out: Sequence[str],
    paper: Published | None,
    labels: Labels,
    figures: Path,
) -> Section:
    """Read the `results` of the signal `folder`, and copy its plots to below `figures`.

    `figures_left_out` are the configured distributions for which the data lack a column.
    """
    section, summary = _section(folder, files, results, labels, figures)
    found = list(section.concerns)
    for name in figures_left_out:
        text = f"the data lack a column of figures.distributions.{name}"
        found.append(
            Concern("missing figure", "selection", f"{text}; map it, or remove the figure")
        )
    return section._replace(results=list(signal_rows(summary, paper, labels)), concerns=found)


def joint_section(
    analysis: str,
    results: Path,
    ratios: Mapping[str, BranchingRatio],
    papers: Mapping[str, Published | None],
    labels: Labels,
) -> Section:
    """Read the joint `results` of an analysis. The `papers` are given by their signals' folders."""
    section, summary = _section(analysis, SignalFiles([], [], []), results, labels, results)
    by_signal = {signal: papers[f"{analysis}/{signal}"] for signal in summary.signals}
    return section._replace(results=list(ratio_rows(summary, ratios, by_signal, labels)))


def summary_provenance(path: Path) -> Provenance:
    stored = provenance_of(path)
    seed, digest = stored["config"]["seed"], verified_sha256(path)
    return Provenance(seed, stored["code"], digest, stored["versions"], stored["sources"])
