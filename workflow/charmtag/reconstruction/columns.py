"""The columns that reconstruction writes, known before any event is read."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from charmtag.core.errors import SettingError
from charmtag.formats import candidates
from charmtag.formats.candidates import daughter_vectors
from charmtag.physics.kinematics import vector_columns
from charmtag.physics.missing import MISSING_COLUMNS
from charmtag.physics.modes import DecayTree, TagMode
from charmtag.reconstruction.settings import PROPERTIES, SIDE_VARIABLES, Reconstruction, Side

INTEGERS = {
    **dict.fromkeys(("file", "run", "mode", "tag_candidate"), "i4"),
    **dict.fromkeys(("event", "tag_decay", "sig_decay"), "i8"),
    **dict.fromkeys(("charge", "extra_tracks", "extra_photons"), "i1"),
    **dict.fromkeys(("tag_matched", "tag_generated", "sig_matched", "sig_generated"), "?"),
}
DOUBLES = ("energy", "weight", "generator_density")
VETO_COLUMNS = ("extra_tracks", "extra_photons", "extra_energy", "extra_energy_max")
TRANSITION_COLUMNS = (*vector_columns("transition"), "transition_mrec")


def numbered(labels: list[str]) -> Iterator[str]:
    """Tell repeated labels apart.

    >>> list(numbered(["ks", "pi0", "ks"]))
    ['ks', 'pi0', 'ks2']
    """
    seen: Counter[str] = Counter()
    for label in labels:
        seen[label] += 1
        yield label if seen[label] == 1 else f"{label}{seen[label]}"


@dataclass(frozen=True)
class Channels:
    """A signal and its tags, if any, with the settings that reconstruct them."""

    settings: Reconstruction
    signal_decay: str
    modes: Mapping[str, TagMode]
    generated_daughters: int

    @cached_property
    def signal(self) -> DecayTree:
        return self.settings.tree(self.signal_decay)

    @cached_property
    def tags(self) -> dict[str, DecayTree]:
        return {name: self.settings.tree(mode.decay) for name, mode in self.modes.items()}

    @property
    def tag_side(self) -> Side:
        assert self.settings.tag is not None
        return self.settings.tag

    @property
    def has_true_q2(self) -> bool:
        """Whether the signal MC's true daughters are those of a signal with a missing particle."""
        daughters = self.signal.daughters
        return self.signal.missing is not None and len(daughters) == self.generated_daughters

    def check_missing_particle(self) -> None:
        """Raise SettingError if nothing determines a missing particle, at a key of the analysis."""
        for name, tree in self.tags.items():
            if tree.missing is not None:
                raise SettingError(
                    ("tag_modes", name, "decay"),
                    f"{tree.daughters[tree.missing].name} is not detected, but a tag must be "
                    "fully reconstructed; choose another mode",
                )
        if self.signal.missing is None:
            return
        if not self.modes:
            raise SettingError(("tags",), "only a tag determines a missing particle; list some")
        for name, fit in self.settings.fits.items():
            if "four_momentum" not in fit.constraints and "signal" in fit.constraints:
                raise SettingError(
                    ("reconstruction", "fits", name, "constraints"),
                    "the signal has a missing particle, so its mass needs four_momentum and the "
                    "tag; add that, or remove signal",
                )

    def columns(self, sample: str) -> dict[str, list[str]]:
        """Return the columns of each candidate table of a sample."""
        signal = self._side("sig", self.signal, self.settings.signal, sample)
        signal += _vectors(_photons("sig", self.signal))
        if sample == candidates.SIGNAL_MC:
            true = daughter_vectors("true", self.generated_daughters)
            signal += ["generator_density", *_vectors(true)]
            signal += ["true_q2"] if self.has_true_q2 else []
        if not self.modes:
            return {candidates.SINGLE_TAGS: [*candidates.COMMON, *signal]}
        tags = list(self.tags.values())
        single = [*candidates.COMMON, "tag_candidate"]
        single += [name for tree in tags for name in self._side("tag", tree, self.tag_side, sample)]
        double = single + signal
        if self.signal.missing is not None:
            double += [*MISSING_COLUMNS, *VETO_COLUMNS]
            double += TRANSITION_COLUMNS if self.settings.excited else ()
        vectors = [name for tree in tags for name in _photons("tag", tree)]
        for name, fit in self.settings.fits.items():
            if fit.modes is not None and not self.modes.keys() & fit.modes:
                continue
            double.append(f"chi2_{name}")
            if self.settings.has_photon(fit) and fit.photon_from is None:
                double.append(f"{name}_excited_tag")
                vectors.append(f"{name}_photon")
            if fit.keep_momenta:
                vectors += daughter_vectors(f"{name}_sig", len(self.signal.daughters))
                for tree in [] if fit.signal_only else tags:
                    vectors += daughter_vectors(f"{name}_tag", len(tree.daughters))
        return {
            candidates.SINGLE_TAGS: list(dict.fromkeys(single)),
            candidates.DOUBLE_TAGS: list(dict.fromkeys(double + _vectors(vectors))),
        }

    def _side(self, prefix: str, tree: DecayTree, side: Side, sample: str) -> list[str]:
        names = [*SIDE_VARIABLES, *side.extras]
        labels = [node.label for node in tree.descendants() if node.label]
        for label, stem in zip(labels, numbered(labels), strict=True):
            names += [f"{stem}_{key}" for key in PROPERTIES[self.settings.particles[label].fit]]
        if sample != candidates.DATA:
            names += [f"{stem}_matched" for stem in numbered(labels)]
            names += ["matched", "generated", "decay"]
        vectors = daughter_vectors(prefix, len(tree.daughters))
        tracks = [
            name
            for name, daughter in zip(vectors, tree.daughters, strict=True)
            if daughter.is_track
        ]
        return [
            *(f"{prefix}_{name}" for name in names),
            *_vectors(vectors),
            *(f"{name}_{key}" for name in tracks for key in side.track_columns),
        ]


def _vectors(names: list[str]) -> list[str]:
    return [column for name in names for column in vector_columns(name)]


def _photons(prefix: str, tree: DecayTree) -> list[str]:
    count = sum(node.name == "gamma" for node in tree.descendants())
    return daughter_vectors(f"{prefix}_gamma", count)
