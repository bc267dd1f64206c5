"""Settings of an analysis's amplitude fit. Daughters are numbered from 1, in the model's order."""

from typing import Annotated, Self

import pydantic
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from charmtag.amplitude.model import Model
from charmtag.documents import Interval, Name, Settings
from charmtag.errors import SettingError

Daughters = Annotated[list[PositiveInt], Field(min_length=2)]


class Masses(Settings):
    masses: list[Daughters] = Field(min_length=1)

    @property
    def positions(self) -> list[tuple[int, ...]]:
        return [positions(each) for each in self.masses]


class Background(Masses):
    bandwidth: PositiveFloat = 1.0


class Goodness(Masses):
    events_per_cell: float = Field(10, ge=1)


class Zoom(Settings):
    mass: Daughters
    range: Interval


class AmplitudeSettings(Settings):
    model: Model
    momenta: str
    starts: NonNegativeInt = 100
    phase_space_events: int = Field(2_000_000, ge=1000)
    background: Background
    goodness: Goodness
    zooms: dict[Name, Zoom] = {}

    @pydantic.model_validator(mode="after")
    def _names_real_daughters(self) -> Self:
        count = len(self.model.daughters)
        lists = {
            ("background", "masses"): self.background.masses,
            ("goodness", "masses"): self.goodness.masses,
            **{("zooms", name): [zoom.mass] for name, zoom in self.zooms.items()},
        }
        for key, masses in lists.items():
            for each in masses:
                if max(each) > count or not len(set(each)) == len(each) < count:
                    raise SettingError(
                        key, f"{each}: list some of the daughters 1 to {count}, once"
                    )
            if len({frozenset(each) for each in masses}) < len(masses):
                raise SettingError(key, "a mass is listed twice; remove one")
        return self


def positions(daughters: list[int]) -> tuple[int, ...]:
    return tuple(number - 1 for number in daughters)
