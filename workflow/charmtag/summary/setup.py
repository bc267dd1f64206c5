"""The share of an analysis's configuration from which its summary is made."""

from dataclasses import dataclass

from charmtag.branching.settings import Branching, Published
from charmtag.results.blinding import Blinding
from charmtag.results.records import Origin
from charmtag.selection.settings import Correction
from charmtag.simulation.generator.table_fractions import ToySignal
from charmtag.systematics.settings import Source


@dataclass(frozen=True)
class SummarySetup:
    """What the summary of the signal `name` needs beside the stages' results.

    Attributes:
        toy_signal: how the toy generated the signal, if it has a branching fraction.
        counts_forced_only: without tags, the signal MC counts only the meson that is forced.
        sources: those that this run evaluates. It has `left_out` the others.
        largest_study: the toy study of the amplitude fit whose pulls are the main ones.
        scales: for toy data, each process's share of the luminosity.
    """

    name: str
    daughters: list[str]
    tag_decays: dict[str, str]
    data: Origin
    blinding: Blinding | None
    branching: Branching
    published: Published | None
    corrections: dict[str, Correction]
    toy_signal: ToySignal | None
    counts_forced_only: bool
    warnings: list[str]
    sources: dict[str, Source]
    left_out: list[str]
    largest_study: str | None
    scales: dict[str, float]
