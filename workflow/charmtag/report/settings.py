"""The figures that an analysis asks for, and what else the page shows of the configuration."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

import pydantic
from pydantic import Field

from charmtag.core.errors import SettingError
from charmtag.expressions import ExpressionText
from charmtag.report.style_settings import Style
from charmtag.settings.documents import Interval, LabelText, Name, Settings

TEMPLATE = Path(__file__).with_name("page.html.jinja")
ALL_NUMBERS_UP_TO = 20  # rows. The figure of a larger matrix has only the large numbers.


class FigureAxis(Settings):
    """`lines` mark values, such as the edges of a window."""

    variable: ExpressionText
    label: str | None = None
    range: Interval
    bins: int = Field(50, ge=2, le=500)
    lines: list[float] = []


class Distribution(Settings):
    """A selection's candidates, `without` some of its cuts, in one variable or in two.

    Each of the `regions` is a list of boxes, and a box is a range in x and one in y.
    """

    selection: str
    without: list[str] = []
    keep: ExpressionText = "true"
    x: FigureAxis
    y: FigureAxis | None = None
    regions: dict[str, Annotated[list[tuple[Interval, Interval]], Field(min_length=1)]] = {}

    @pydantic.model_validator(mode="after")
    def _has_a_plane_for_its_regions(self) -> Self:
        if self.regions and self.y is None:
            raise SettingError(("regions",), "these are boxes in a plane; add y, or use x.lines")
        if self.y and (self.x.lines or self.y.lines):
            raise SettingError(("y",), "a plane has no lines; write them as regions")
        return self


class Figures(Settings):
    """`sidebands` is the condition under which the data are compared with the inclusive MC.

    `labels` are those of columns and expressions, wherever a figure or a table shows one.
    """

    sidebands: ExpressionText | None = None
    distributions: dict[Name, Distribution] = {}
    labels: dict[ExpressionText, LabelText] = {}
    style: Style = Style()


@dataclass(frozen=True)
class ToySavings:
    """Where a toy dataset is smaller or richer in signal than the real one.

    Attributes:
        scales: each process's share of the luminosity.
        mc_size: the size of the inclusive MC, relative to the data.
        decays: each one's generated and published branching fraction. A blind one hides the first.
    """

    scales: dict[str, float]
    mc_size: float
    decays: dict[str, tuple[float | None, float | None]]
