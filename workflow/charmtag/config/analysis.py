"""One analysis: the settings of all its stages, and the names that they must agree on."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import Annotated, Self

import pydantic
from pydantic import Field

from charmtag.amplitude.model import Model
from charmtag.amplitude.settings import AmplitudeSettings
from charmtag.branching.settings import Branching, Published
from charmtag.descriptors import Decay, parse_decay
from charmtag.documents import Document, Name
from charmtag.errors import SettingError, checked_at, require_known
from charmtag.expressions import parse
from charmtag.formats.candidates import (
    DOUBLE_TAGS,
    ENERGY_TOLERANCE,
    GENERATED,
    SINGLE_TAGS,
    daughter_vectors,
)
from charmtag.importing.settings import Ntuples
from charmtag.modes import TagMode
from charmtag.particles import conjugate
from charmtag.reconstruction.columns import Channels
from charmtag.reconstruction.settings import Reconstruction
from charmtag.selection.settings import CORRECTION_VARIABLES, Correction, Cut, Selection
from charmtag.simulation.settings import ForcedSample
from charmtag.toys.settings import ToyStudy
from charmtag.yields.settings import Axis, SpectrumSettings, Yields

Key = tuple[str | int, ...]


class Analysis(Document):
    """With `ntuples`, the keys dataset, signal_mc and reconstruction are not used."""

    signal: str
    tag_modes: dict[Name, TagMode]
    tags: list[str] = Field(min_length=1)
    energy_groups: dict[Name, Annotated[list[float], Field(min_length=1)]] = Field(min_length=1)
    dataset: str | None = None
    signal_mc: ForcedSample | None = None
    reconstruction: Reconstruction | None = None
    ntuples: Ntuples | None = None
    cuts: dict[Name, Cut] = {}
    selections: dict[Name, Selection]
    corrections: dict[Name, Correction] = {}
    yields: Yields
    amplitude: AmplitudeSettings
    toys: dict[Name, ToyStudy] = {}
    branching: Branching
    published: Published | None = None

    @property
    def is_toy(self) -> bool:
        return self.ntuples is None

    @property
    def energies(self) -> list[float]:
        return [energy for group in self.energy_groups.values() for energy in group]

    @property
    def modes(self) -> dict[str, TagMode]:
        return {name: self.tag_modes[name] for name in self.tags}

    @property
    def mode_ids(self) -> dict[str, int]:
        return {name: mode.id for name, mode in self.modes.items()}

    def tags_among(self, modes: list[str] | None) -> list[str]:
        """Return the tags in use that a setting with these `modes` applies to."""
        return [tag for tag in self.tags if modes is None or tag in modes]

    def channels(self, modes: Iterable[str] | None = None) -> Channels:
        assert self.reconstruction is not None
        return Channels(
            self.reconstruction,
            self.signal,
            {key: self.tag_modes[key] for key in modes or self.tags},
        )

    @pydantic.model_validator(mode="after")
    def _is_consistent(self) -> Self:
        self._check_tags()
        self._check_energies()
        signal = checked_at(("signal",), parse_decay, self.signal)
        if self.is_toy:
            signal = self._check_toy()
        self._check_models(signal)
        for name, cut in self.cuts.items():
            checked_at(("cuts", name), self._check_cut, cut)
        if GENERATED in self.selections:
            raise SettingError(("selections", GENERATED), "a table has this name; choose another")
        for position, (name, selection) in enumerate(self.selections.items()):
            checked_at(("selections", name, "cuts"), self._check_selection, selection, position)
        for name, correction in self.corrections.items():
            checked_at(
                ("corrections", name, "ratio"),
                parse(correction.ratio).columns,
                CORRECTION_VARIABLES,
            )
        for name, spectrum in self.yields:
            checked_at(("yields", name), self._check_spectrum, name, spectrum)
        if bias := self.amplitude.bias_correction:
            require_known(
                ("amplitude", "bias_correction", "study"), "toy study", bias.study, self.toys
            )
        model = self.amplitude.model
        for name, process in self.branching.intermediate.items():
            key = ("branching", "intermediate", name, "fraction")
            require_known(
                key, "amplitude or group", process.fraction, [*model.amplitudes, *model.groups]
            )
        return self

    def _check_modes(self, key: Key, modes: Iterable[str] | None) -> None:
        for mode in modes or ():
            require_known(key, "tag mode", mode, self.tag_modes)

    def _check_tags(self) -> None:
        parent = checked_at(("signal",), lambda: conjugate(parse_decay(self.signal).parent))
        self._check_modes(("tags",), self.tags)
        if len(self.modes) < len(self.tags):
            raise SettingError(("tags",), "a mode is listed twice; remove one")
        ids = Counter(self.mode_ids.values())
        for name, mode in self.modes.items():
            if checked_at(("tag_modes", name, "decay"), parse_decay, mode.decay).parent != parent:
                raise SettingError(
                    ("tag_modes", name, "decay"),
                    f"a tag recoils against the signal; write it for {parent}",
                )
            if ids[mode.id] > 1:
                raise SettingError(
                    ("tag_modes", name, "id"), "another mode has this id; change one"
                )

    def _check_energies(self) -> None:
        ordered = sorted(self.energies)
        for low, high in pairwise(ordered):
            if high - low < 2 * ENERGY_TOLERANCE:
                raise SettingError(
                    ("energy_groups",), f"{low} and {high} are one energy; list it once"
                )

    def _check_toy(self) -> Decay:
        """Check what only toy data need, and return the signal in particle names."""
        for key in ("dataset", "signal_mc", "reconstruction"):
            if getattr(self, key) is None:
                raise SettingError((key,), "toy data need this; add it, or give ntuples")
        settings = self.channels().settings
        signal = checked_at(("signal",), settings.tree, self.signal)
        trees = [
            checked_at(("tag_modes", key), settings.tree, tag.decay)
            for key, tag in self.modes.items()
        ]
        movable = daughter_vectors("sig", len(signal.daughters))
        movable += daughter_vectors("tag", max(len(tree.daughters) for tree in trees))
        for name, fit in settings.fits.items():
            self._check_modes(("reconstruction", "fits", name, "modes"), fit.modes)
            for daughter in fit.move:
                require_known(
                    ("reconstruction", "fits", name, "move"), "daughter", daughter, movable
                )
        return Decay(signal.name, tuple(daughter.name for daughter in signal.daughters))

    def _check_models(self, signal: Decay) -> None:
        models: dict[Key, Model | None] = {("amplitude", "model"): self.amplitude.model}
        if self.ntuples is not None:
            models["ntuples", "signal_mc", "generated_with"] = self.ntuples.signal_mc.generated_with
        elif self.signal_mc is not None:
            models["signal_mc", "model"] = self.signal_mc.model
        for key, model in models.items():
            if model is not None and parse_decay(model.decay) != signal:
                raise SettingError(
                    (*key, "decay"), f"this must be the signal, in its order: {self.signal}"
                )

    def _check_cut(self, cut: Cut) -> None:
        self._check_modes(("modes",), cut.modes)
        self._check_modes(("by_mode",), cut.by_mode)
        for key, wanted in (("by_mode", self.tags_among(cut.modes)), ("by_energy", self.energies)):
            given = getattr(cut, key)
            missing = [] if given is None else [each for each in wanted if each not in given]
            if missing:
                raise SettingError((key,), f"there is no window for {missing[0]}; add one")

    def _check_selection(self, selection: Selection, position: int) -> None:
        for name in selection.cuts:
            require_known((), "cut", name, self.cuts)
            if selection.cuts.count(name) > 1:
                raise ValueError(f"'{name}' is listed twice; remove one")
            if (other := self.cuts[name].among) is not None:
                require_known((), "earlier selection", other, list(self.selections)[:position])

    def _check_spectrum(self, name: str, spectrum: SpectrumSettings) -> None:
        require_known(("selection",), "selection", spectrum.selection, self.selections)
        by_mode = name == SINGLE_TAGS
        table = SINGLE_TAGS if by_mode else DOUBLE_TAGS
        if self.selections[spectrum.selection].table != table:
            raise SettingError(("selection",), f"this fit needs a selection of the table {table}")
        for key, peak in spectrum.peaking.items():
            self._check_modes(("peaking", key, "modes"), peak.modes)
            if peak.modes is not None and not by_mode:
                raise SettingError(
                    ("peaking", key, "modes"), "this fit sums the modes; use mode in keep"
                )
            if key in ("signal", "polynomial", "ARGUS"):
                raise SettingError(("peaking", key), "another component has this name; rename it")
        for place, axis in zip([(), ("second",)], spectrum.axes, strict=False):
            if axis.window is not None:
                checked_at((*place, "window"), self._check_window, axis, by_mode)

    def _check_window(self, axis: Axis, by_mode: bool) -> None:
        require_known((), "cut", str(axis.window), self.cuts)
        cut, (low, high) = self.cuts[str(axis.window)], axis.range
        windows = [*map(cut.by_mode.get, self.tags)] if cut.by_mode and by_mode else [cut.window]
        inside = all(window and low <= window[0] and window[1] <= high for window in windows)
        if cut.variable != axis.variable or not inside:
            raise ValueError(f"name a window on {axis.variable} inside the fit's range")
