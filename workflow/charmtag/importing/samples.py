"""The samples of an analysis's ntuples."""

from pathlib import Path
from typing import Literal

from pydantic import PositiveInt

from charmtag.amplitude.model.schema import Model
from charmtag.core.errors import InputError
from charmtag.formats import candidates
from charmtag.formats.digests import digests_of
from charmtag.formats.tables import open_file
from charmtag.importing.settings import McNtuples, NtupleSample
from charmtag.settings.documents import Name, Settings


class SignalNtuples(McNtuples):
    """Flat MC needs nothing more; other MC gives its model, or maps its generator_density.

    `generated_per` says what the generated counts count, where a tag is the signal's own decay.
    """

    generated_per: Literal["decay", "event"] | None = None
    generated_with: Model | None = None


class Ntuples(Settings):
    data: NtupleSample
    inclusive_mc: McNtuples | None = None
    signal_mc: SignalNtuples | None = None
    background_mc: dict[Name, McNtuples] = {}
    files_per_job: PositiveInt = 20

    @property
    def samples(self) -> dict[str, NtupleSample]:
        """Those that are given, by name."""
        standard = {name: getattr(self, name) for name in candidates.SAMPLES}
        return {name: given for name, given in (standard | self.background_mc).items() if given}


def check_copies(ntuples: Ntuples, key: str) -> None:
    """Refuse two files with the same content in one sample, or in the data and an MC sample.

    Samples may still share a file if they read different trees of it, or apply different cuts.
    """
    seen: dict[tuple[str, str | None, str | None], list[tuple[str, str]]] = {}
    for name, sample in ntuples.samples.items():
        parts = {
            (source.tree, source.cut)
            for table, _, source in sample.sources()
            if table != candidates.GENERATED
        }
        for path, digest in digests_of(sample.paths()).items():
            for tree, cut in parts:
                earlier = seen.setdefault((digest, tree, cut), [])
                for other, twin in earlier:
                    if other in (name, candidates.DATA) and _has_rows(Path(path), tree):
                        where = "too" if other == name else f"of {other}"
                        raise InputError(
                            f"{key}.{candidates.sample_key(name)}.files: {path} holds the same "
                            f"events as {twin} {where}; "
                            "list each file once, and in one of data and MC"
                        )
                earlier.append((name, path))


def _has_rows(path: Path, tree: str | None) -> bool:
    with open_file(path) as file:
        return file.tree(tree).entries > 0
