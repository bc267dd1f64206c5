"""What people read in place of the configuration's names."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Labels:
    """Each label is text with math between dollar signs, and is looked up by its name.

    Attributes:
        amplitudes: of amplitudes, their parts, groups and ratios, without the parent.
        decays: the same with the parent, for tables.
        processes: of the intermediate processes that get a branching fraction.
        signals: of the signal by its name, or of all signals of an analysis.
        daughters: the signal's, as math without dollar signs.
    """

    signal: str = ""
    tags: dict[str, str] = field(default_factory=dict)
    cuts: dict[str, str] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    amplitudes: dict[str, str] = field(default_factory=dict)
    decays: dict[str, str] = field(default_factory=dict)
    resonances: dict[str, str] = field(default_factory=dict)
    processes: dict[str, str] = field(default_factory=dict)
    signals: dict[str, str] = field(default_factory=dict)
    daughters: list[str] = field(default_factory=list)


def in_words(name: str) -> str:
    """Return the label of a name that has none.

    >>> in_words("signal_shape")
    'signal shape'
    """
    return name.replace("_", " ").strip() or name
