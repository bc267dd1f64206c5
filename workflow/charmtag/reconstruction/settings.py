"""Settings of the reconstruction. Its cuts are loose; the selection makes the final ones."""

from typing import Literal, Self

import pydantic
from pydantic import Field, PositiveFloat

from charmtag.core.errors import SettingError, checked_at, require_known
from charmtag.expressions import ExpressionText, parse
from charmtag.physics.modes import KIND_OF_TRACK, TRACK_KINDS, DecayTree, decay_tree
from charmtag.physics.particles import species
from charmtag.settings.documents import Interval, Name, Settings, after_their_needs

_MOMENTUM = ("px", "py", "pz", "p", "pt", "cos_theta")
_IDENTITY = (
    *("pid_pion", "pid_kaon", "pid_electron", "pid_muon", "pid_proton"),
    *("e_over_p", "deposit", "time", "muon", "muon_depth"),
)
TRACK_VARIABLES = (*_MOMENTUM, "charge", "d0", "z0", *_IDENTITY)
PHOTON_VARIABLES = (*_MOMENTUM, "energy", "isolation", "time")
PROPERTIES = {
    "none": ("mass",),
    "mass": ("mass", "chi2", "cos_theta"),
    "vertex": ("mass", "chi2", "flight"),
}
SIDE_VARIABLES = ("mass", "mrec", "mbc", "delta_e", "pion_p")
Extra = Literal[
    "delta_m",
    "conversion_radius",
    "partner_flight",
    "spare_tracks",
    "spare_energy",
    "vertex_chi2",
    "direct_pion_p",
]
SYSTEMS = ("four_momentum", "tag", "signal", "excited")


def _check_cut(key: tuple[str, ...], cut: str | None, variables: tuple[str, ...]) -> None:
    if cut is not None:
        checked_at(key, parse(cut).columns, variables)


class Intermediate(Settings):
    """`tracks` replaces the usual track cuts for its own daughters.

    `tracks_by_kind` does so for one kind of them, such as the `protons`, and takes precedence.
    """

    decay: str
    mass: Interval
    fit: Literal["none", "mass", "vertex"] = "none"
    tracks: ExpressionText | None = None
    tracks_by_kind: dict[str, ExpressionText] = {}
    keep: ExpressionText | None = None

    def track_cut(self, name: str) -> str | None:
        """Return the cut on a daughter, or None if it is no track or has the usual cut."""
        kind = KIND_OF_TRACK.get(name)
        return None if kind is None else self.tracks_by_kind.get(kind, self.tracks)


class Side(Settings):
    """`extras` and each direct track's `track_columns` are stored besides the usual columns."""

    mass: Interval
    keep: ExpressionText | None = None
    extras: list[Extra] = []
    track_columns: list[str] = []

    @pydantic.model_validator(mode="after")
    def _names_real_columns(self) -> Self:
        _check_cut(("keep",), self.keep, SIDE_VARIABLES)
        for name in self.track_columns:
            require_known(("track_columns",), "track variable", name, ("d0", "z0", *_IDENTITY))
        return self


class Recovery(Settings):
    """An electron takes up the `photons` within `angle` of its direction."""

    angle: PositiveFloat
    photons: ExpressionText


class FitSettings(Settings):
    """A kinematic fit of a double tag, or of its signal side alone.

    With `four_momentum` and an `excited` meson, the fit tries each spare photon on each
    side and keeps the best, unless `photon_from` names the fit whose choice it takes.
    """

    constraints: list[str] = Field(min_length=1)
    signal_only: bool = False
    photon_from: str | None = None
    move: list[str] = []  # daughters that change sides, such as sig4
    modes: list[str] | None = None
    keep_momenta: bool = True


class Reconstruction(Settings):
    kaons: ExpressionText
    pions: ExpressionText
    electrons: ExpressionText | None = None
    muons: ExpressionText | None = None
    protons: ExpressionText | None = None
    extra_tracks: ExpressionText = "abs(cos_theta) < 0.93 && abs(d0) < 1 && abs(z0) < 10"
    recovery: Recovery | None = None
    photons: ExpressionText
    field: PositiveFloat = 1.0  # tesla
    particles: dict[Name, Intermediate] = {}
    tag: Side | None = None
    signal: Side
    excited: str | None = None
    fits: dict[Name, FitSettings] = {}
    hopeless_chi2: PositiveFloat = 5000.0

    def tree(self, decay: str, label: str = "") -> DecayTree:
        tree = decay_tree(
            decay, {key: particle.decay for key, particle in self.particles.items()}, label
        )
        self._require_track_cuts(tree)
        return tree

    def _require_track_cuts(self, tree: DecayTree) -> None:
        for daughter in tree.daughters:
            kind, parent = KIND_OF_TRACK.get(daughter.name), self.particles.get(tree.label)
            has_own_cut = parent is not None and kind in parent.tracks_by_kind
            if kind and getattr(self, kind) is None and not has_own_cut:
                raise ValueError(f"{kind} have no track cuts; add reconstruction.{kind}")
            self._require_track_cuts(daughter)

    def track_cut(self, name: str) -> str:
        return str(getattr(self, KIND_OF_TRACK[name]))

    @property
    def track_variables(self) -> set[str]:
        """Those that the track cuts read, or that a side stores."""
        cuts = [getattr(self, key) for key in (*TRACK_KINDS, "extra_tracks")]
        for particle in self.particles.values():
            cuts += [particle.tracks, *particle.tracks_by_kind.values()]
        stored = {name for side in (self.tag, self.signal) if side for name in side.track_columns}
        return stored.union(*(parse(cut).names for cut in cuts if cut is not None))

    def objects(self) -> str:
        """Return the settings of tracks, photons and intermediate particles, as text.

        Analyses for which this is equal can share their lists of those particles.
        """
        return self.model_dump_json(exclude={"tag", "signal", "excited", "fits", "hopeless_chi2"})

    def has_photon(self, fit: FitSettings) -> bool:
        return self.excited is not None and "four_momentum" in fit.constraints

    @pydantic.model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for key in (*TRACK_KINDS, "extra_tracks"):
            _check_cut((key,), getattr(self, key), TRACK_VARIABLES)
        _check_cut(("photons",), self.photons, PHOTON_VARIABLES)
        if self.recovery is not None:
            _check_cut(("recovery", "photons"), self.recovery.photons, PHOTON_VARIABLES)
        if self.excited is not None:
            checked_at(("excited",), species, self.excited)
        for label, particle in self.particles.items():
            checked_at(("particles", label), self._check_particle, label, particle)
        for name, fit in self.fits.items():
            checked_at(("fits", name), self._check_fit, fit)
        checked_at(("fits",), self.fit_order)
        return self

    def fit_order(self) -> list[str]:
        needs = {name: filter(None, [fit.photon_from]) for name, fit in self.fits.items()}
        return after_their_needs(needs, "photon_from")

    def _check_particle(self, label: str, particle: Intermediate) -> None:
        for kind, cut in particle.tracks_by_kind.items():
            require_known(("tracks_by_kind",), "kind of track", kind, TRACK_KINDS)
            _check_cut(("tracks_by_kind", kind), cut, TRACK_VARIABLES)
        tree = checked_at(("decay",), self.tree, particle.decay, label)
        _check_cut(("tracks",), particle.tracks, TRACK_VARIABLES)
        _check_cut(("keep",), particle.keep, PROPERTIES[particle.fit])
        are_tracks = [daughter.is_track for daughter in tree.daughters]
        if particle.fit == "vertex" and are_tracks != [True, True]:
            raise SettingError(("fit",), "a vertex fit needs exactly two tracks; use mass or none")

    def _check_fit(self, fit: FitSettings) -> None:
        systems = ["signal"] if fit.signal_only else SYSTEMS
        for constraint in fit.constraints:
            require_known(("constraints",), "constraint", constraint, [*systems, *self.particles])
        if "excited" in fit.constraints and not self.has_photon(fit):
            raise SettingError(
                ("constraints",), "excited needs four_momentum and reconstruction.excited; add them"
            )
        if fit.signal_only and fit.move:
            raise SettingError(("move",), "a fit of the signal alone has no other side; remove one")
        if fit.photon_from is not None:
            choosers = [name for name, other in self.fits.items() if self.has_photon(other)]
            require_known(("photon_from",), "fit with a photon", fit.photon_from, choosers)
