"""One signal's analysis: the settings of all its stages."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Annotated, Any, Self

import pydantic
from pydantic import Field

from charmtag.amplitude.settings import AmplitudeSettings
from charmtag.binned.settings import Binning
from charmtag.branching.settings import Branching, Published
from charmtag.core.errors import require_known
from charmtag.derived.settings import (
    LIFETIME,
    Constant,
    Derivations,
    FormulaOrText,
    RateFit,
    pdg_lifetime,
)
from charmtag.expressions import parse, using_aliases
from charmtag.formats.candidates import (
    DOUBLE_TAGS,
    SAMPLES,
    SIGNAL_MC,
    SINGLE_TAGS,
    UNTAGGED,
    sample_key,
)
from charmtag.importing.samples import Ntuples
from charmtag.importing.settings import NtupleSample
from charmtag.physics.descriptors import Decay, parse_decay
from charmtag.physics.modes import TagMode
from charmtag.physics.notation import as_descriptor
from charmtag.physics.particles import species
from charmtag.reconstruction.columns import Channels
from charmtag.reconstruction.settings import Reconstruction
from charmtag.report.settings import Figures
from charmtag.selection.settings import (
    Correction,
    Cut,
    Selecting,
    Selection,
    Smearing,
    in_running_order,
)
from charmtag.settings.documents import Document, Energy, Label, Name, overlay
from charmtag.simulation.settings import ForcedBackground, ForcedSample
from charmtag.systematics.settings import Check, Source
from charmtag.toys.settings import ToyStudy, YieldStudy
from charmtag.yields.named.settings import NamedFit
from charmtag.yields.settings import SpectrumSettings, Yields

Key = tuple[str | int, ...]


def ntuples_key(sample: str) -> Key:
    """Return the key of a sample's ntuples in an analysis."""
    return ("ntuples", *sample_key(sample).split("."))


def _with_inherited_keys(given: Any) -> Any:
    """Lay each named fit's keys over those of the yield fit that it is `like`."""
    if not (isinstance(given, dict) and isinstance(given.get("fits"), dict)):
        return given
    yields, fits = given.get("yields"), dict(given["fits"])
    known = (
        {kind: keys for kind, keys in yields.items() if keys} if isinstance(yields, dict) else {}
    )
    for name, fit in fits.items():
        if isinstance(fit, dict) and fit.get("like") is not None:
            require_known(("fits", name, "like"), "yield fit", str(fit["like"]), known)
            fits[name] = overlay(known[fit["like"]], fit)
    return given | {"fits": fits}


class Analysis(Document):
    """With `ntuples`, the keys dataset, signal_mc, background_mc and reconstruction are unused."""

    signal: str
    label: Label = None
    blind: bool | int | str = False
    tag_modes: dict[Name, TagMode] = {}
    tags: list[str] = []
    energy_groups: dict[Name, Annotated[list[Energy], Field(min_length=1)]] = Field(min_length=1)
    dataset: str | None = None
    signal_mc: ForcedSample | None = None
    background_mc: dict[Name, ForcedBackground] = {}
    reconstruction: Reconstruction | None = None
    ntuples: Ntuples | None = None
    aliases: dict[Name, str | int | float] = {}
    cuts: dict[Name, Cut] = {}
    selections: dict[Name, Selection]
    mc_smearing: dict[str, Smearing] = {}
    corrections: dict[Name, Correction] = {}
    yields: Yields = Yields()
    fits: dict[Name, NamedFit] = {}
    amplitude: AmplitudeSettings | None = None
    toys: dict[Name, ToyStudy] = {}
    yield_toys: dict[Name, YieldStudy] = {}
    # This default is only a placeholder: see has_branching.
    branching: Branching = Branching(subdecays=1)
    binned: dict[Name, Binning] = {}
    constants: dict[Name, Constant] = {}
    form_factors: dict[Name, RateFit] = {}
    derived: dict[Name, FormulaOrText] = {}
    systematics: dict[Name, Source] = {}
    checks: dict[Name, Check] = {}
    figures: Figures = Figures()
    published: Published | None = None

    @pydantic.model_validator(mode="wrap")
    @classmethod
    def _knows_its_aliases(
        cls, given: Any, check: pydantic.ModelWrapValidatorHandler[Self]
    ) -> Self:
        aliases = given.get("aliases") if isinstance(given, dict) else None
        with using_aliases(aliases if isinstance(aliases, dict) else {}):
            return check(_with_inherited_keys(given))

    @property
    def is_toy(self) -> bool:
        return self.ntuples is None

    @property
    def has_branching(self) -> bool:
        return "branching" in self.model_fields_set

    @property
    def backgrounds(self) -> list[str]:
        """The names of its MC samples of single backgrounds."""
        return [*(self.ntuples or self).background_mc]

    @property
    def samples(self) -> list[str]:
        return [*self.ntuples.samples] if self.ntuples else [*SAMPLES, *self.background_mc]

    @property
    def forced_samples(self) -> dict[str, ForcedSample]:
        """Those samples of a toy in which one meson's decay is forced."""
        signal = {SIGNAL_MC: self.signal_mc} if self.signal_mc else {}
        return {**signal, **self.background_mc} if self.is_toy else {}

    def ntuples_of(self, sample: str) -> NtupleSample:
        assert self.ntuples is not None
        return self.ntuples.samples[sample]

    @property
    def energies(self) -> list[float]:
        return [energy for group in self.energy_groups.values() for energy in group]

    @property
    def modes(self) -> dict[str, TagMode]:
        return {name: self.tag_modes[name] for name in self.tags}

    @property
    def mode_ids(self) -> dict[str, int]:
        return {name: mode.id for name, mode in self.modes.items()} or UNTAGGED

    @property
    def cp_tags(self) -> dict[str, list[str]]:
        coherence = self.branching.coherence
        return coherence.cp_tags(self.tags) if coherence else {}

    @property
    def cp_modes(self) -> list[str]:
        return [mode for modes in self.cp_tags.values() for mode in modes]

    @property
    def decay(self) -> Decay:
        """The signal, with particle names in place of any labels."""
        return self.channels().signal.decay if self.is_toy else parse_decay(self.signal)

    def _modes_where(self, holds: Callable[[Decay], bool]) -> list[str]:
        """Return the names of the tag modes whose decay satisfies `holds`.

        Without tags, the signal is the only mode. A mode of an ntuple may name particles that we do
        not know; it is skipped.
        """
        if self.is_toy:
            decays = {name: tree.decay for name, tree in self.channels().tags.items()}
        else:
            decays = {name: parse_decay(mode.decay) for name, mode in self.modes.items()}
        names = []
        for name, decay in (decays or dict.fromkeys(UNTAGGED, self.decay)).items():
            with suppress(ValueError):
                names += [name] * holds(decay)
        return names

    @property
    def tags_like_the_signal(self) -> list[str]:
        """The tag modes that equal the signal, so that either meson of a pair can be the tag."""
        if not self.tags:
            return []
        signal = self.decay
        return self._modes_where(lambda decay: decay.conjugate().same_as(signal))

    @property
    def modes_without_flavour(self) -> list[str]:
        return self._modes_where(lambda decay: decay.is_self_conjugate)

    @property
    def measured_decay(self) -> Decay:
        """The three-body decay whose Dalitz plot is reweighted, or else the signal."""
        return parse_decay(self.branching.dalitz.decay) if self.branching.dalitz else self.decay

    @property
    def signal_kind(self) -> str:
        """The name of the fit that gives the signal yield."""
        return DOUBLE_TAGS if self.tags else "untagged"

    @property
    def signal_table(self) -> str:
        return DOUBLE_TAGS if self.tags else SINGLE_TAGS

    @property
    def signal_fit(self) -> SpectrumSettings:
        return self.yields.spectra[self.signal_kind]

    @property
    def fits_by_key(self) -> dict[tuple[str, str], SpectrumSettings]:
        """All yield fits and named fits, by their keys in the config."""
        spectra = {("yields", kind): fit for kind, fit in self.yields.spectra.items()}
        return spectra | {("fits", name): fit for name, fit in self.fits.items()}

    def fit_in_bins(self, binning: str) -> SpectrumSettings:
        """Return the signal's fit with a binning's changes."""
        if not (changes := self.binned[binning].fit):
            return self.signal_fit
        whole = self.signal_fit.model_dump(exclude_unset=True)
        with using_aliases(self.aliases):
            return SpectrumSettings.model_validate(overlay(whole, changes))

    @property
    def lifetime(self) -> tuple[float, float]:
        """The parent's lifetime and its uncertainty, in seconds."""
        return self.constants.get(LIFETIME) or pdg_lifetime(self.decay.parent)

    @property
    def derivations(self) -> Derivations:
        """Its constants include the lifetime, if anything needs that."""
        used = (parse(derived.formula).names for derived in self.derived.values())
        needs_lifetime = self.binned or any(LIFETIME in names for names in used)
        constants = self.constants | ({LIFETIME: self.lifetime} if needs_lifetime else {})
        return Derivations.model_construct(
            constants=constants, form_factors=self.form_factors, derived=self.derived
        )

    @property
    def title(self) -> str:
        """What it measures, in plain letters. That may say more than the final state does."""
        return as_descriptor(self.label) if self.label else self.decay.text

    @property
    def amplitude_fit(self) -> AmplitudeSettings:
        assert self.amplitude is not None
        return self.amplitude

    @property
    def open_fits(self) -> dict[str, NamedFit]:
        """The named fits that run. A blind analysis leaves out those that could show its signal."""
        return {
            name: fit
            for name, fit in self.fits.items()
            if self.blind is False or self.selections[fit.selection].table != self.signal_table
        }

    @property
    def plotted_fits(self) -> dict[str, SpectrumSettings]:
        """All fits that have a file in yields/, by its name."""
        return {**self.yields.spectra, **self.open_fits}

    @property
    def amplitude_sweights(self) -> str | None:
        """The named fit whose sWeights the amplitude fit takes."""
        return self.amplitude.sample.sweights if self.amplitude and self.amplitude.sample else None

    @property
    def amplitude_selection(self) -> str:
        return (self.amplitude_fit.sample or self.yields.spectra["purity"]).selection

    @property
    def masses(self) -> tuple[list[float], float]:
        """The daughters' masses and the parent's, in GeV. An amplitude model may redefine them."""
        particle = self.amplitude.model.species if self.amplitude else species
        daughters = [particle(name).mass for name in self.decay.daughters]
        return daughters, particle(self.decay.parent).mass

    @property
    def momenta(self) -> str:
        """The prefix of the four-vectors that an ntuple's `daughters` become."""
        return self.amplitude.momenta if self.amplitude else "sig"

    @property
    def optimised_cuts(self) -> dict[str, str]:
        """The cuts that are to be optimised, each with the first selection that applies it."""
        selection_of: dict[str, str] = {}
        for name in in_running_order(self.selections, self.cuts):
            cuts = self.selections[name].cuts
            selection_of |= {
                cut: selection_of.get(cut, name) for cut in cuts if self.cuts[cut].optimise
            }
        return selection_of

    @property
    def selecting(self) -> Selecting:
        names = (name for selection in self.selections.values() for name in selection.cuts)
        cuts = {name: self.cuts[name] for name in names}
        return Selecting(self.selections, cuts, self.mode_ids, sorted(self.energies))

    def tags_among(self, modes: list[str] | None) -> list[str]:
        """Return the modes in use that a setting with these `modes` applies to."""
        return [tag for tag in self.mode_ids if modes is None or tag in modes]

    def channels(self, modes: Iterable[str] | None = None) -> Channels:
        """Return the decays to reconstruct in toy data: the signal, and all tags or `modes`."""
        assert self.reconstruction is not None and self.signal_mc is not None
        tags = {key: mode for key, mode in self.modes.items() if modes is None or key in modes}
        return Channels(self.reconstruction, self.signal, tags, len(self.signal_mc.decay.daughters))
