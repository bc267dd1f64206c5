"""Settings of an analysis's amplitude fit. Daughters are numbered from 1, in the model's order."""

from typing import Annotated, Literal, Self

import pydantic
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from charmtag.amplitude.building.candidates import Candidates
from charmtag.amplitude.model.polar import profiled_names
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.plot_settings import AmplitudePlots
from charmtag.core.arrays import chunks
from charmtag.core.errors import SettingError, checked_at, require_known
from charmtag.expressions import ExpressionText
from charmtag.settings.documents import Interval, Name, Settings, Share

_EVENTS_PER_JOB = 2_000_000
Daughters = Annotated[list[PositiveInt], Field(min_length=2)]


class Masses(Settings):
    masses: list[Daughters] = Field(min_length=1)

    @property
    def positions(self) -> list[tuple[int, ...]]:
        return [positions(daughters) for daughters in self.masses]


class Background(Masses):
    """The background events come from inclusive MC, or from the data's `sidebands`."""

    method: Literal["density", "weights"] = "density"
    sidebands: ExpressionText | None = None
    bandwidth: PositiveFloat = 1.0
    purity_shift: float = 0.0  # in units of each purity's error


class GivenSample(Settings):
    """The events to fit where no fit gives their purity. `signal` says which MC is signal."""

    selection: str
    keep: ExpressionText = "true"
    signal: ExpressionText = "true"
    purity: Share | dict[str, Share] = 1.0  # or by energy group
    purity_error: NonNegativeFloat = 0.0
    sweights: str | None = None  # the named fit whose sWeights take out the background

    def purity_of(self, group: str) -> dict[str, float]:
        value = self.purity[group] if isinstance(self.purity, dict) else self.purity
        return {"value": value, "stat": self.purity_error}


class BiasCorrection(Settings):
    """Shift a result by its mean pull in a toy `study`, where that is so many errors from 0."""

    study: str
    threshold: NonNegativeFloat = 3.0


class ModelBuilding(Settings):
    candidates: Candidates = Candidates()
    starts: NonNegativeInt = 5
    threshold: PositiveFloat = 4.0
    start: list[str] = []


class Goodness(Masses):
    events_per_cell: float = Field(10, ge=1)


class Zoom(Settings):
    mass: Daughters
    range: Interval


class Resolution(Settings):
    """The fit averages the intensity over so many `points` in the true value of one `mass`."""

    mass: Daughters
    points: int = Field(12, ge=2, le=200, multiple_of=2)


class AmplitudeSettings(Settings):
    model: Model
    momenta: str
    together_with: list[str] = []  # other signals, by their folders
    starts: NonNegativeInt = 100
    variation_starts: NonNegativeInt = 10
    phase_space_events: int = Field(2_000_000, ge=1000)
    sample: GivenSample | None = None
    background: Background | None = None
    resolution: Resolution | None = None
    goodness: Goodness
    zooms: dict[Name, Zoom] = {}
    plots: AmplitudePlots = AmplitudePlots()
    intervals: list[str] = []
    scans: list[str] = []
    bias_correction: BiasCorrection | None = None
    model_building: ModelBuilding = ModelBuilding()

    def overlap_batches(self) -> list[int]:
        """Return the events of each job that integrates phase space; none if one job does it."""
        sizes = [job.stop - job.start for job in chunks(self.phase_space_events, _EVENTS_PER_JOB)]
        return sizes if len(sizes) > 1 else []

    @property
    def has_mc_background(self) -> bool:
        return self.background is not None and self.background.sidebands is None

    @pydantic.model_validator(mode="after")
    def _knows_its_background(self) -> Self:
        if self.background is None and not (self.sample and self.sample.purity == 1):
            raise SettingError(("background",), "only a sample of purity 1 does without; add it")
        if self.sample and self.sample.sweights and (self.background or self.sample.purity != 1):
            raise SettingError(
                ("sample", "sweights"), "they take out the background; remove it, and the purity"
            )
        if self.has_mc_background and self.sample and self.sample.signal == "true":
            raise SettingError(
                ("sample", "signal"), "the background is the rest of the inclusive MC; add this"
            )
        return self

    @pydantic.model_validator(mode="after")
    def _names_real_amplitudes(self) -> Self:
        model, building = self.model, self.model_building
        everything = checked_at(
            ("model_building", "candidates"), building.candidates.added_to, model
        )
        for name in building.start:
            require_known(("model_building", "start"), "amplitude", name, everything.amplitudes)
        checked_at(("plots",), self.plots.check, model)
        free = profiled_names(model) if self.intervals or self.scans else []
        for key in ("intervals", "scans"):
            for name in getattr(self, key):
                require_known((key,), "free parameter", name, free)
        return self

    @pydantic.model_validator(mode="after")
    def _names_real_daughters(self) -> Self:
        count = len(self.model.daughters)
        lists = {
            ("background", "masses"): self.background.masses if self.background else [],
            ("resolution", "mass"): [self.resolution.mass] if self.resolution else [],
            ("goodness", "masses"): self.goodness.masses,
            **{("zooms", name): [zoom.mass] for name, zoom in self.zooms.items()},
        }
        for key, masses in lists.items():
            for daughters in masses:
                if max(daughters) > count or not len(set(daughters)) == len(daughters) < count:
                    raise SettingError(
                        key, f"{daughters}: list some of the daughters 1 to {count}, once"
                    )
                if positions(sorted(daughters)) in self.model.narrow_masses:
                    raise SettingError(key, f"{daughters}: that is a narrow particle; remove it")
            if len({frozenset(daughters) for daughters in masses}) < len(masses):
                raise SettingError(key, "a mass is listed twice; remove one")
        return self

    @pydantic.model_validator(mode="after")
    def _resolves_one_mass(self) -> Self:
        names = self.model.daughter_kinds
        inside = positions(self.resolution.mass) if self.resolution else ()
        outside = {name for position, name in enumerate(names) if position not in inside}
        if shared := sorted(outside & {names[position] for position in inside}):
            raise SettingError(
                ("resolution", "mass"),
                f"it holds only some of the identical {shared[0]}, so each event has several such "
                "masses, and the fit can resolve only one; remove the resolution",
            )
        return self


def positions(daughters: list[int]) -> tuple[int, ...]:
    """Turn the numbers of daughters, which start at 1, into array indices."""
    return tuple(number - 1 for number in daughters)
