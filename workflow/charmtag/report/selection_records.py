"""What the report reads of the selection's files."""

from pydantic import Field

from charmtag.results.records import Numbers, Origin, Record


class Axis(Record):
    """A plotted `variable`, with `lines` at the values where it is cut."""

    variable: str
    range: tuple[float, float] | None = None
    lines: list[float] = []


class Series(Record):
    """The summed weights in each bin, and in one dimension the sums of their squares."""

    counts: Numbers
    variances: Numbers | None = None


class Distribution(Record):
    """One panel of a `figure`, with the `edges` of each axis, and its `series` by sample."""

    figure: str = "cuts"
    title: str
    selection: str
    axes: list[Axis]
    edges: list[Numbers]
    series: dict[str, Series]


class Topologies(Record):
    """The background of a `fit`: its `total`, and its commonest `decays` as (code, count)."""

    fit: str
    column: str
    total: float
    decays: list[tuple[float, float]]


class Diagnosis(Record):
    """selected/diagnosis.json."""

    data: Origin
    cuts: list[Distribution]
    panels: list[Distribution]
    topologies: list[Topologies]


class Optimum(Record):
    """The best `values` of a cut's parameters in one `group` of energy and mode.

    Each of the `scans` is (2, steps): a parameter's values, and the `figure` of merit at each.
    """

    group: dict[str, int | float] = Field(alias="for")
    values: dict[str, float]
    figure: float
    signal: float
    background: float
    scans: dict[str, Numbers]

    def at_limits(self) -> list[str]:
        """Return the parameters whose best value ends their scan, so a better may lie beyond."""
        return [name for name, scan in self.scans.items() if self.values[name] in scan[0, [0, -1]]]


class OptimisedCuts(Record):
    """selected/optimised.json."""

    cuts: dict[str, list[Optimum]]


class Remaining(Record):
    """What is left after one cut."""

    candidates: float
    events: float


class CutFlows(Record):
    """One sample's cut-flows, by selection and cut."""

    sample: str
    selections: dict[str, dict[str, Remaining]]
