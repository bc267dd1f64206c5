"""The columns that reconstruction writes, known before any event is read."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from charmtag.formats import candidates
from charmtag.formats.candidates import daughter_vectors
from charmtag.kinematics import vector_columns
from charmtag.modes import DecayTree, TagMode
from charmtag.reconstruction.settings import PROPERTIES, SIDE_VARIABLES, Reconstruction

INTEGERS = {
    **dict.fromkeys(("file", "run", "mode", "tag_candidate"), "i4"),
    **dict.fromkeys(("event", "tag_decay", "sig_decay"), "i8"),
    "charge": "i1",
    **dict.fromkeys(("tag_matched", "tag_generated", "sig_matched", "sig_generated"), "?"),
}
DOUBLES = ("energy", "weight", "generator_density")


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
    """An analysis's signal and tags, with the settings that reconstruct them."""

    settings: Reconstruction
    signal_decay: str
    modes: Mapping[str, TagMode]

    @property
    def signal(self) -> DecayTree:
        return self.settings.tree(self.signal_decay)

    @property
    def tags(self) -> dict[str, DecayTree]:
        return {name: self.settings.tree(mode.decay) for name, mode in self.modes.items()}

    def columns(self, sample: str) -> dict[str, list[str]]:
        """Return the columns of each candidate table of a sample."""
        tags = list(self.tags.values())
        single = [*candidates.COMMON, "tag_candidate"]
        single += [name for tree in tags for name in self._side("tag", tree, sample)]
        double = single + self._side("sig", self.signal, sample)
        vectors = [name for tree in tags for name in _photons("tag", tree)]
        vectors += _photons("sig", self.signal)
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
        if sample == candidates.SIGNAL_MC:
            double.append("generator_density")
            vectors += daughter_vectors("true", len(self.signal.daughters))
        double += [column for name in vectors for column in vector_columns(name)]
        return {
            candidates.SINGLE_TAGS: list(dict.fromkeys(single)),
            candidates.DOUBLE_TAGS: list(dict.fromkeys(double)),
        }

    def _side(self, prefix: str, tree: DecayTree, sample: str) -> list[str]:
        names = list(SIDE_VARIABLES)
        labels = [each.label for each in tree.descendants() if each.label]
        for label, own in zip(labels, numbered(labels), strict=True):
            names += [f"{own}_{key}" for key in PROPERTIES[self.settings.particles[label].fit]]
        if sample != candidates.DATA:
            names += ["matched", "generated", "decay"]
        vectors = daughter_vectors(prefix, len(tree.daughters))
        return [f"{prefix}_{name}" for name in names] + [
            column for name in vectors for column in vector_columns(name)
        ]


def _photons(prefix: str, tree: DecayTree) -> list[str]:
    count = sum(each.name == "gamma" for each in tree.descendants())
    return daughter_vectors(f"{prefix}_gamma", count)
