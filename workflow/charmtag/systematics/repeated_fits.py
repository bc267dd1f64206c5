"""The fits that a variation repeats, as the files and settings from which they are judged."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from charmtag.amplitude.settings import Goodness
from charmtag.formats.subsets import CountedCandidates
from charmtag.yields.settings import SpectrumSettings


class SignalFit(NamedTuple):
    """The fit of the signal's yield, which leaves out the CP tags. `tables` are by sample."""

    spectrum: SpectrumSettings
    windows: list[tuple[float, float] | None]
    counted: CountedCandidates
    cp_tag_ids: list[int]
    tables: dict[str, list[Path]]
    fit: Path


class AmplitudeFit(NamedTuple):
    fit: Path
    samples: Path
    goodness: Goodness


@dataclass(frozen=True)
class RepeatedFits:
    """Each pair is (nominal, varied). A fit that the variation leaves alone has none.

    Attributes:
        changes_sample: the variation changes which of the data are fitted.
        independent: the samples in which it has other events than the nominal analysis.
    """

    yields: tuple[list[Path], list[Path]]
    signal: tuple[SignalFit, SignalFit] | None
    amplitudes: tuple[AmplitudeFit, AmplitudeFit] | None
    changes_sample: bool
    independent: list[str]

    def nominal_files(self) -> list[Path]:
        files = list(self.yields[0])
        if self.signal:
            files += [path for paths in self.signal[0].tables.values() for path in paths]
        return files + ([self.amplitudes[0].samples] if self.amplitudes else [])
