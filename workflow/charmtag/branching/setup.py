"""The share of an analysis's configuration from which its branching fraction is computed."""

from dataclasses import dataclass

from charmtag.branching.settings import Branching
from charmtag.formats.subsets import CountedCandidates
from charmtag.results.blinding import Blinding
from charmtag.results.records import Origin
from charmtag.selection.settings import Correction


@dataclass(frozen=True)
class BranchingSetup:
    """Without tags, `tag_decays` is empty and the signal is the only mode.

    Attributes:
        counted: which candidates the signal's yield counts.
        energy_groups: the energies of each, in GeV.
        cp_tags: the tag modes under "cp_even" and "cp_odd". They only measure the CP content.
        single_tag_selection: empty if the single tags are not fitted.
        doubly_generated: the tag modes for which an event of signal MC holds two signal decays.
    """

    branching: Branching
    counted: CountedCandidates
    corrections: dict[str, Correction]
    energy_groups: dict[str, list[float]]
    mode_ids: dict[str, int]
    cp_tags: dict[str, list[str]]
    tag_decays: dict[str, str]
    single_tag_selection: str
    doubly_generated: list[str]
    data: Origin
    blinding: Blinding | None

    @property
    def cp_modes(self) -> list[str]:
        return [mode for modes in self.cp_tags.values() for mode in modes]
