"""The page's sections, from the files in a signal's or an analysis's folder."""

from collections.abc import Mapping
from pathlib import Path

from charmtag.branching.settings import BranchingRatio, Published
from charmtag.formats.checksums import provenance_of, verified_sha256
from charmtag.formats.results import read_record
from charmtag.report.attention import Concern, concerns, partial_systematics
from charmtag.report.names import html_decay
from charmtag.report.page import Section, copy_figures
from charmtag.report.selection_records import Diagnosis
from charmtag.report.settings import SignalOnThePage
from charmtag.report.tables.fit_parameters import parameter_tables
from charmtag.report.tables.overview import Provenance, ratio_rows, signal_rows
from charmtag.report.tables.table_layout import TableSet
from charmtag.report.tables.topologies import topology_tables
from charmtag.results.summary import Summary
from charmtag.yields.results import YieldFits


def _section(folder: str, results: Path) -> tuple[Section, Summary]:
    summary = read_record(results / "summary.json", Summary)
    stored = read_record(results / "tables.json", TableSet)
    is_toy = summary.data == "toy"
    return Section(folder, folder, is_toy, summary.blinded, stored.notes, stored.tables), summary


def signal_section(
    folder: str, results: Path, signal: SignalOnThePage, paper: Published | None, figures: Path
) -> Section:
    """Read the `results` of the signal `folder`, and copy its plots to below `figures`."""
    section, summary = _section(folder, results)
    fits = {key: read_record(results / f"yields/{key}.json", YieldFits).fits for key in signal.fits}
    found = list(concerns(summary, fits))
    if "/" not in folder:  # With several signals, the joint section says it once for all.
        found += partial_systematics(summary)
    for name in signal.figures_left_out:
        text = f"the data lack a column of figures.distributions.{name}"
        found.append(
            Concern("missing figure", "selection", f"{text}; map it, or remove the figure")
        )
    topologies = read_record(results / "selected/diagnosis.json", Diagnosis).topologies
    return section._replace(
        title=html_decay(signal.decay.parent, signal.decay.daughters),
        results=list(signal_rows(summary, paper)),
        concerns=found,
        tables=[
            *section.tables,
            *parameter_tables(fits, section.is_toy),
            *topology_tables(topologies, section.is_toy),
        ],
        figures=[
            caption
            for name in signal.plots
            for caption in copy_figures(results / "plots" / name, figures, f"{folder}/{name}")
        ],
    )


def joint_section(
    analysis: str,
    results: Path,
    ratios: Mapping[str, BranchingRatio],
    papers: Mapping[str, Published | None],
) -> Section:
    """Read the joint `results` of an analysis. The `papers` are given by their signals' folders."""
    section, summary = _section(analysis, results)
    by_signal = {signal: papers[f"{analysis}/{signal}"] for signal in summary.signals}
    return section._replace(
        results=list(ratio_rows(summary, ratios, by_signal)),
        concerns=[*concerns(summary, {}), *partial_systematics(summary)],
    )


def summary_provenance(path: Path) -> Provenance:
    stored = provenance_of(path)
    seed, digest = stored["config"]["seed"], verified_sha256(path)
    return Provenance(seed, stored["code"], digest, stored["versions"], stored["sources"])
