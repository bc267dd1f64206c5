"""The whole configuration: loaded, merged and checked before any job starts."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import Field, PrivateAttr

from charmtag.amplitude.model.sharing import require_shared_alike
from charmtag.branching.settings import BranchingRatio
from charmtag.config.analysis import Analysis, Key
from charmtag.config.checks.consistency import CheckedAnalysis
from charmtag.config.checks.derivations import check_joint
from charmtag.config.checks.ntuples import check_ntuple_settings
from charmtag.config.shared_tags import tag_digest
from charmtag.core.errors import SettingError, checked_at, require_known
from charmtag.derived.settings import Derivations
from charmtag.formats.candidates import sample_key
from charmtag.location import SHIPPED
from charmtag.settings.documents import Document, Name, Tree
from charmtag.simulation.settings import BUNDLED_TABLES, Dataset

_RESERVED = ("all", "datasets", "exports", "report", "variations")


@cache
def reserved_names() -> set[str]:
    """Return the names that an analysis may not have.

    An analysis gives its name to a folder below results/ and to a rule, so it must not clash with
    the workflow's folders and rules.
    """
    rules = "".join(path.read_text("utf-8") for path in SHIPPED.glob("workflow/rules/*.smk"))
    return {*_RESERVED, *re.findall(r"^(?:rule|use rule \w+ as) (\w+)", rules, re.MULTILINE)}


class SeveralSignals(Document):
    """In a file, the keys beside `signals`, `ratios` and `joint` hold for every signal."""

    signals: dict[Name, CheckedAnalysis] = Field(min_length=1)
    ratios: dict[Name, BranchingRatio] = {}
    joint: Derivations = Derivations()

    @pydantic.model_validator(mode="after")
    def _divides_measured_signals(self) -> Self:
        for name in (name for name, signal in self.signals.items() if not signal.has_branching):
            message = "each of several signals needs this; add it, or make it an analysis alone"
            raise SettingError(("signals", name, "branching"), message)
        measured = [name for name, signal in self.signals.items() if not signal.branching.limit]
        for name, ratio in self.ratios.items():
            for key in ("numerator", "denominator"):
                require_known(
                    ("ratios", name, key), "measured signal", getattr(ratio, key), measured
                )
        checked_at(("joint",), check_joint, self.joint, self.signals)
        return self


def has_signals(tree: Any) -> bool:
    return isinstance(tree, dict) and "signals" in tree


def _of_its_kind(tree: Any) -> Analysis | SeveralSignals:
    return (SeveralSignals if has_signals(tree) else CheckedAnalysis).model_validate(tree)


class Project(Document):
    seed: int = 1
    variations: Literal["all", "quick"] = "all"
    unreviewed: list[str] | None = None  # keys of the analyses that hold an example's numbers
    datasets: dict[Name, Dataset] = {}
    analyses: dict[
        Name, Annotated[Analysis | SeveralSignals, pydantic.PlainValidator(_of_its_kind)]
    ] = Field(min_length=1)
    _tree: Tree = PrivateAttr()

    def _signals(self) -> Iterator[tuple[str, Key, Analysis]]:
        for name, entry in self.analyses.items():
            if isinstance(entry, Analysis):
                yield name, ("analyses", name), entry
            else:
                for signal, analysis in entry.signals.items():
                    yield f"{name}/{signal}", ("analyses", name, "signals", signal), analysis

    @cached_property
    def signals(self) -> dict[str, Analysis]:
        """Every signal's analysis, by its folder below results/."""
        return {folder: analysis for folder, _, analysis in self._signals()}

    @cached_property
    def combinations(self) -> dict[str, SeveralSignals]:
        return {
            name: entry
            for name, entry in self.analyses.items()
            if isinstance(entry, SeveralSignals)
        }

    def signals_of(self, name: str) -> dict[str, Analysis]:
        """Return the signals of the analysis `name`, or the one signal whose folder is `name`."""
        return {
            folder: analysis
            for folder, analysis in self.signals.items()
            if name in (folder, folder.partition("/")[0])
        }

    @cached_property
    def tag_digests(self) -> dict[str, str]:
        """By folder, the `tag_digest` of each signal that shares it within its analysis."""
        shared: dict[str, str] = {}
        for name in self.combinations:
            digests = {
                folder: tag_digest(signal) for folder, signal in self.signals_of(name).items()
            }
            counts = Counter(digests.values())
            shared |= {k: digest for k, digest in digests.items() if digest and counts[digest] > 1}
        return shared

    def partners_of(self, folder: str) -> list[str]:
        """Return the signals whose amplitudes are fitted together with this one's."""
        links = [
            {k, *signal.amplitude.together_with}
            for k, signal in self.signals.items()
            if signal.amplitude
        ]
        group = {folder}
        while added := set[str]().union(*(link for link in links if link & group)) - group:
            group |= added
        return sorted(group - {folder})

    def folders(self, analyses: Iterable[str]) -> list[str]:
        """Return the folders below results/ that hold a summary of these analyses.

        An analysis's folder comes before those of its signals.
        """
        return [*{folder: None for name in analyses for folder in (name, *self.signals_of(name))}]

    def runs(self, is_quick: bool) -> bool:
        """Whether the default target includes a variation or a check."""
        return is_quick or self.variations == "all"

    def written(self, folder: str) -> tuple[Tree, Key]:
        """Return the whole config as the files have it, and the key of a signal in it."""
        return self._tree, next(key for name, key, _ in self._signals() if name == folder)

    def config_of(self, folder: str) -> Tree:
        """Return a config without includes that gives one analysis or signal, with its partners."""
        folders = [
            folder,
            *(partner for k in self.signals_of(folder) for partner in self.partners_of(k)),
        ]
        analyses: Tree = {}
        for name, _, signal in (path.partition("/") for path in folders):
            written = self._tree["analyses"][name]
            if not signal:
                analyses[name] = written
            elif name not in folders:
                kept = analyses.setdefault(name, {"signals": {}})
                kept["signals"][signal] = written["signals"][signal]
        signals = (analysis for path in folders for analysis in self.signals_of(path).values())
        used = {analysis.dataset for analysis in signals if analysis.is_toy}
        return {
            "format": self.format,
            "seed": self.seed,
            "variations": self.variations,
            "datasets": {key: self._tree["datasets"][key] for key in self.datasets if key in used},
            "analyses": analyses,
        }

    @pydantic.model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for name, dataset in self.datasets.items():
            if (
                dataset.decay_table not in BUNDLED_TABLES
                and not Path(dataset.decay_table).is_file()
            ):
                message = (
                    f"no such file; give an EvtGen table's path, or {', '.join(BUNDLED_TABLES)}"
                )
                raise SettingError(("datasets", name, "decay_table"), message)
        for name in self.unreviewed or ():
            require_known(("unreviewed",), "key of an analysis", name, Analysis.model_fields)
        for _, key, analysis in self._signals():
            if key[1] in reserved_names() or key[-1] in _RESERVED:
                raise SettingError(key, "the workflow uses this name itself; choose another")
            if key[-1] in analysis.branching.intermediate:
                raise SettingError(
                    (*key, "branching", "intermediate", key[-1]),
                    "the analysis has this name; choose another",
                )
            checked_at(key, self._check_reviewed, analysis)
            checked_at(key, self.check_inputs, analysis)
        for folder, key, analysis in self._signals():
            if analysis.amplitude and analysis.amplitude.together_with:
                checked_at((*key, "amplitude", "together_with"), self._check_partners, folder)
        return self

    def _check_partners(self, folder: str) -> None:
        fitted = {name: signal for name, signal in self.signals.items() if signal.amplitude}
        for name in self.partners_of(folder):
            require_known((), "signal with an amplitude fit", name, fitted)
        group = {name: fitted[name] for name in (folder, *self.partners_of(folder))}
        if len({(signal.is_toy, signal.blind is False) for signal in group.values()}) > 1:
            raise ValueError(
                "one fit cannot mix toys with ntuples, or blind with open; make them alike"
            )
        require_shared_alike({name: signal.amplitude_fit.model for name, signal in group.items()})

    def _check_reviewed(self, analysis: Analysis) -> None:
        written = [name for name in analysis.model_fields_set if getattr(analysis, name)]
        left = [name for name in self.unreviewed or () if name in written]
        if left and not analysis.is_toy:
            raise SettingError(
                (left[0],),
                f"the example's numbers must not enter a result on your ntuples; enter yours or "
                f"delete them in {', '.join(left)}, then strike each key from unreviewed",
            )

    def check_inputs(self, analysis: Analysis) -> None:
        """Raise SettingError if the dataset or the ntuples do not suit `analysis`."""
        (self._check_dataset if analysis.is_toy else check_ntuple_settings)(analysis)

    def _check_dataset(self, analysis: Analysis) -> None:
        require_known(("dataset",), "dataset", str(analysis.dataset), self.datasets)
        dataset = self.datasets[str(analysis.dataset)]
        for (name, sample), energy in product(analysis.forced_samples.items(), analysis.energies):
            key, process = (*sample_key(name).split("."), "process"), sample.process
            require_known(key, "process", process, dataset.processes)
            require_known(("energy_groups",), "energy", str(energy), map(str, dataset.luminosities))
            if not round(
                dataset.processes[process].scale * dataset.expected_events(process, energy)
            ):
                raise SettingError(
                    ("energy_groups",),
                    f"the dataset has no {process} events at {energy}; raise its scale",
                )
