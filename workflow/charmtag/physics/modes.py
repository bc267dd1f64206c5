"""Decay modes as they are reconstructed: down to tracks and photons."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from charmtag.physics.descriptors import Decay, check_conservation, parse_decay
from charmtag.physics.missing import is_missing
from charmtag.physics.particles import conjugate, species
from charmtag.settings.documents import Label, Settings

ELECTRONS = ("e+", "e-")
# The particles that leave a track, by the key of their cut in `reconstruction`.
TRACK_KINDS = {
    "pions": ("pi+", "pi-"),
    "kaons": ("K+", "K-"),
    "electrons": ELECTRONS,
    "muons": ("mu+", "mu-"),
    "protons": ("p+", "anti-p-"),
}
KIND_OF_TRACK = {name: kind for kind, names in TRACK_KINDS.items() for name in names}
DETECTED = (*KIND_OF_TRACK, "gamma")


class TagMode(Settings):
    """`id` is the number that stands for the mode in candidate tables."""

    id: int
    decay: str
    label: Label = None


class DecayTree(NamedTuple):
    """A particle with its decay, down to tracks, photons and perhaps a missing particle.

    `label` is the key of an intermediate particle in `reconstruction.particles`.
    """

    name: str
    label: str = ""
    daughters: tuple["DecayTree", ...] = ()

    @classmethod
    def from_json(cls, nested: list[Any]) -> "DecayTree":
        name, label, daughters = nested
        return cls(name, label, tuple(map(cls.from_json, daughters)))

    @property
    def decay(self) -> Decay:
        return Decay(self.name, tuple(daughter.name for daughter in self.daughters))

    def of_other_flavour(self) -> "DecayTree":
        """Return the same final state, from the parent's antiparticle."""
        return self._replace(name=conjugate(self.name))

    def conjugate(self) -> "DecayTree":
        daughters = tuple(daughter.conjugate() for daughter in self.daughters)
        return DecayTree(conjugate(self.name), self.label, daughters)

    def with_charge(self, charge: int) -> "DecayTree":
        """Return the tree as written for +1, and its conjugate for −1."""
        return self if charge > 0 else self.conjugate()

    def descendants(self) -> Iterator["DecayTree"]:
        for daughter in self.daughters:
            yield daughter
            yield from daughter.descendants()

    @property
    def is_self_conjugate(self) -> bool:
        return self.decay.is_self_conjugate

    @property
    def is_track(self) -> bool:
        return self.name in KIND_OF_TRACK

    @property
    def is_missing(self) -> bool:
        return not self.daughters and is_missing(self.name)

    @property
    def missing(self) -> int | None:
        """The position of the daughter that is not detected, if there is one."""
        return next((k for k, daughter in enumerate(self.daughters) if daughter.is_missing), None)

    @property
    def charm(self) -> int:
        return self.decay.charm


def decay_tree(text: str, intermediates: Mapping[str, str], label: str = "") -> DecayTree:
    """Expand a decay through `intermediates`, a map from labels to decays.

    Each daughter must be a detected particle, a label, or a particle that is the parent of exactly
    one label's decay, or else its antiparticle. One daughter of the charmed hadron may be missing.
    """
    decay = parse_decay(text)
    others = {key: value for key, value in intermediates.items() if key != label}
    daughters = tuple(_daughter(name, others) for name in decay.daughters)
    check_conservation(Decay(decay.parent, tuple(daughter.name for daughter in daughters)))
    missing = [daughter.name for daughter in daughters if daughter.is_missing]
    if missing and label:
        raise ValueError(
            f"{missing[0]} is not detected, so the {decay.parent} has no measured mass; "
            "write its daughters in the signal itself"
        )
    if len(missing) > 1:
        raise ValueError(
            f"{' and '.join(missing)} are not detected, but a tag determines only one missing "
            "particle; choose a decay with one"
        )
    return DecayTree(decay.parent, label, daughters)


def _daughter(name: str, intermediates: Mapping[str, str]) -> DecayTree:
    if name in DETECTED:
        return DecayTree(name)
    parents = {label: parse_decay(text).parent for label, text in intermediates.items()}
    labels = [name] if name in parents else [label for label in parents if parents[label] == name]
    if not labels and conjugate(name) in parents.values():
        return _daughter(conjugate(name), intermediates).conjugate()
    if len(labels) > 1:
        raise ValueError(f"{name} has several decays; write one of {', '.join(labels)} instead")
    if not labels and is_missing(name):
        return DecayTree(name)
    if not labels:
        raise ValueError(
            f"{species(name).name} is not detected; give its decay under reconstruction.particles"
        )
    return decay_tree(intermediates[labels[0]], intermediates, labels[0])
