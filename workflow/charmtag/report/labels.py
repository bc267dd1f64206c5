"""What people read in place of the configuration's names."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Labels:
    """Each label is text with math between dollar signs, and is looked up by its name.

    Attributes:
        amplitudes: of amplitudes, their parts, groups and ratios, without the parent.
        decays: the same with the parent, for tables.
    """

    signal: str = ""
    tags: dict[str, str] = field(default_factory=dict)
    cuts: dict[str, str] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    amplitudes: dict[str, str] = field(default_factory=dict)
    decays: dict[str, str] = field(default_factory=dict)
    resonances: dict[str, str] = field(default_factory=dict)


def in_words(name: str) -> str:
    """Return the label of a name that has none.

    >>> in_words("signal_shape")
    'signal shape'
    """
    return name.replace("_", " ").strip() or name
