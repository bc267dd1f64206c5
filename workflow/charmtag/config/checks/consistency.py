"""Checks that the stages of an analysis agree on names and decays."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import Self

import pydantic

from charmtag.amplitude.model.schema import Model
from charmtag.config.analysis import Analysis, Key
from charmtag.config.checks.background_mc import check_background_mc
from charmtag.config.checks.derivations import check_derivations
from charmtag.config.checks.named_fits import check_named_fits
from charmtag.config.checks.parts import check_parts
from charmtag.config.checks.results import check_results
from charmtag.config.figures import check_figures
from charmtag.core.errors import SettingError, checked_at, require_known
from charmtag.expressions import parse
from charmtag.formats.candidates import (
    DOUBLE_TAGS,
    ENERGY_TOLERANCE,
    GENERATED,
    SINGLE_TAGS,
    daughter_vectors,
)
from charmtag.physics.descriptors import Decay, parse_decay
from charmtag.physics.particles import conjugate
from charmtag.physics.topology import OMEGA
from charmtag.selection.settings import CORRECTION_VARIABLES, Cut, Selection, in_running_order
from charmtag.simulation.settings import with_omega_decayed
from charmtag.yields.named.settings import NamedFit
from charmtag.yields.settings import Axis, SpectrumSettings


class CheckedAnalysis(Analysis):
    @pydantic.model_validator(mode="after")
    def _is_consistent(self) -> Self:
        self._check_tags()
        self._check_energies()
        if self.is_toy:
            self._check_toy()
        self._check_models()
        check_background_mc(self)
        for name, cut in self.cuts.items():
            checked_at(("cuts", name), self._check_cut, cut)
        if GENERATED in self.selections:
            raise SettingError(("selections", GENERATED), "a table has this name; choose another")
        for name, selection in self.selections.items():
            checked_at(("selections", name, "cuts"), self._check_selection, selection)
        checked_at(("selections",), in_running_order, self.selections, self.cuts)
        for name, correction in self.corrections.items():
            if correction.particles:
                key = ("corrections", name, "ratio")
                checked_at(key, parse(correction.ratio).columns, CORRECTION_VARIABLES)
        check_parts(self)
        for name, spectrum in self.yields.spectra.items():
            checked_at(("yields", name), self._check_spectrum, name, spectrum)
        for name, fit in self.fits.items():
            checked_at(("fits", name), self._check_named_fit, fit)
        check_named_fits(self)
        check_results(self)
        check_derivations(self)
        check_figures(self)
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

    def _check_toy(self) -> None:
        for key in ("dataset", "signal_mc", "reconstruction"):
            if getattr(self, key) is None:
                raise SettingError((key,), "toy data need this; add it, or give ntuples")
        settings = self.channels().settings
        signal = checked_at(("signal",), settings.tree, self.signal)
        trees = {
            key: checked_at(("tag_modes", key), settings.tree, tag.decay)
            for key, tag in self.modes.items()
        }
        self.channels().check_missing_particle()
        if trees and settings.tag is None:
            raise SettingError(("reconstruction", "tag"), "tags need this; add it")
        if settings.fits and not trees:
            raise SettingError(("reconstruction", "fits"), "these fit double tags; remove them")
        for key, tree in trees.items():
            if tree.is_self_conjugate and not signal.is_self_conjugate:
                raise SettingError(("tags",), f"{key} has no flavour, but the signal has; drop it")
        movable = daughter_vectors("sig", len(signal.daughters))
        movable += daughter_vectors(
            "tag", max((len(tree.daughters) for tree in trees.values()), default=0)
        )
        for name, fit in settings.fits.items():
            self._check_modes(("reconstruction", "fits", name, "modes"), fit.modes)
            for daughter in fit.move:
                require_known(
                    ("reconstruction", "fits", name, "move"), "daughter", daughter, movable
                )

    def _check_models(self) -> None:
        models: dict[Key, Model | None] = {
            ("amplitude", "model"): self.amplitude.model if self.amplitude else None
        }
        decays: dict[Key, Decay] = {}
        if self.ntuples is not None:
            given = self.ntuples.signal_mc
            models["ntuples", "signal_mc", "generated_with"] = (
                given.generated_with if given else None
            )
        elif self.signal_mc is not None:
            decays["signal_mc", self.signal_mc.decay_key] = self.signal_mc.decay
            is_reweighted = self.amplitude or self.branching.dalitz
            if self.has_branching and not (self.signal_mc.is_unweighted or is_reweighted):
                raise SettingError(
                    ("signal_mc", "density"), "nothing reweights this MC; write model"
                )
        decays |= {
            (*key, "decay"): parse_decay(model.decay) for key, model in models.items() if model
        }
        for key, decay in decays.items():
            through_omega = OMEGA in decay.daughters and not self.amplitude
            if decay != self.decay and not (
                through_omega and self.decay.same_as(with_omega_decayed(decay))
            ):
                raise SettingError(key, f"this must be the signal, in its order: {self.signal}")
        dalitz = self.branching.dalitz
        if (
            dalitz
            and self.is_toy
            and self.signal_mc
            and parse_decay(dalitz.decay) != self.signal_mc.decay
        ):
            raise SettingError(
                ("branching", "dalitz", "decay"), "write the signal MC's, in its order"
            )

    def _check_cut(self, cut: Cut) -> None:
        self._check_modes(("modes",), cut.modes)
        self._check_modes(("by_mode",), cut.by_mode)
        for key, wanted in (("by_mode", self.tags_among(cut.modes)), ("by_energy", self.energies)):
            given = getattr(cut, key)
            missing = [] if given is None else [case for case in wanted if case not in given]
            if missing:
                raise SettingError((key,), f"there is no window for {missing[0]}; add one")

    def _check_selection(self, selection: Selection) -> None:
        if selection.table == DOUBLE_TAGS and not self.tags:
            raise ValueError("without tags, the table is single_tags; select from that")
        for name in selection.cuts:
            require_known((), "cut", name, self.cuts)
            if selection.cuts.count(name) > 1:
                raise ValueError(f"'{name}' is listed twice; remove one")
            if (other := self.cuts[name].among) is not None:
                require_known((), "selection", other, self.selections)

    def _check_spectrum(self, name: str, spectrum: SpectrumSettings) -> None:
        require_known(("selection",), "selection", spectrum.selection, self.selections)
        by_mode = name == SINGLE_TAGS
        table = SINGLE_TAGS if by_mode else self.signal_table
        if self.selections[spectrum.selection].table != table:
            raise SettingError(("selection",), f"this fit needs a selection of the table {table}")
        # A consistency check splits single and double tags alike, so `keep` may use only the
        # columns that both have.
        if by_mode and parse(spectrum.keep).names - {"charge", "mode"}:
            raise SettingError(
                ("keep",), "double tags must share it; make it a cut of the selection"
            )
        self._check_peaks_and_windows(spectrum, by_mode, "use mode in keep")

    def _check_named_fit(self, fit: NamedFit) -> None:
        require_known(("selection",), "selection", fit.selection, self.selections)
        self._check_peaks_and_windows(fit, fit.is_by_tag, "write categories: tag")

    def _check_peaks_and_windows(self, fit: SpectrumSettings, by_mode: bool, remedy: str) -> None:
        for key, peak in fit.peaking.items():
            self._check_modes(("peaking", key, "modes"), peak.modes)
            if peak.modes is not None and not by_mode:
                raise SettingError(("peaking", key, "modes"), f"this fit sums the modes; {remedy}")
        for place, axis in zip([(), ("second",)], fit.axes, strict=False):
            if axis.window is not None:
                checked_at((*place, "window"), self._check_window, axis, by_mode)

    def _check_window(self, axis: Axis, by_mode: bool) -> None:
        require_known((), "cut", str(axis.window), self.cuts)
        cut, (low, high) = self.cuts[str(axis.window)], axis.range
        windows = [*map(cut.by_mode.get, self.tags)] if cut.by_mode and by_mode else [cut.window]
        inside = all(window and low <= window[0] and window[1] <= high for window in windows)
        if cut.variable != axis.variable or not inside:
            raise ValueError(f"name a window on {axis.variable} inside the fit's range")
