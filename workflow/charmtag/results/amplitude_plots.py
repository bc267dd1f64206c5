"""The stored plots of an amplitude fit: projections, Dalitz plots, efficiencies and splines."""

import numpy as np

from charmtag.core.arrays import Array
from charmtag.physics.kinematics import dalitz_limits
from charmtag.physics.notation import final_state_math
from charmtag.results.chi2 import Chi2Test
from charmtag.results.records import Numbers, Projection, Record

BACKGROUND = "background"  # among the components of a projection
MOST_STEPPED_CURVES = 4  # more components are drawn as thin lines, which tangle less
LARGEST_PULL = 4  # on a scale of colours


class FitProjection(Projection):
    """A projection of an amplitude fit. Its `components` are by the names of amplitudes or groups.

    Attributes:
        unit: of the variable, if it is known.
        keep, weight: any cut on the events, and any factor on their weights.
        moment: the order of the Legendre polynomial that weights the events, if one does.
        orders: among how many orders of its identical daughters each event is shared.
        is_signed: whether the bins are sums that may be negative, and no Poisson counts.
        pulls: (bins,), with the error of the MC too. They are NaN where the fit expects nothing.
        goodness: the χ² of the bins, which were joined where they expect few events.
    """

    unit: str = ""
    keep: str = ""
    weight: str = ""
    moment: int | None = None
    orders: int = 1
    is_signed: bool = False
    pulls: Numbers | None = None
    goodness: Chi2Test | None = None

    @property
    def height_label(self) -> str:
        """What a bin holds, and its width."""
        width, unit = self.edges[1] - self.edges[0], self.unit
        per_bin = f"{1000 * width:.3g} MeV" if unit == "GeV" else f"{width:.3g} {unit}".strip()
        if self.moment is not None:
            return rf"$\Sigma\,P_{{{self.moment}}}(\cos\theta)$ / {per_bin}"
        return f"{'Sum of weights' if self.weight else 'Candidates'} / {per_bin}"

    @property
    def remarks(self) -> list[str]:
        """The χ², and any cut and weight, as lines of plain text."""
        test = self.goodness
        chi2 = f"χ²/bins = {test.chi2:.0f}/{test.ndof}" if test else ""
        return [*filter(None, [chi2, self.keep, self.weight and f"weight: {self.weight}"])]


class EfficiencyMap(Record):
    """The efficiency in two variables, relative to its mean over phase space.

    Attributes:
        labels: of the two axes.
        efficiency, errors: (bins in x, bins in y). They are NaN where the MC has too few events.
    """

    labels: list[str]
    x_edges: Numbers
    y_edges: Numbers
    efficiency: Numbers
    errors: Numbers

    def colour_range(self) -> tuple[float, float]:
        """Return limits around 1 that hold all but the most extreme cells."""
        known = self.efficiency[np.isfinite(self.efficiency)]
        low, high = np.quantile(np.append(known, 1), [0.01, 0.99])
        return min(low, 0.9), max(high, 1.1)


class DalitzPlot(Record):
    """The data and the fit in the squared masses of two pairs of `daughters`, ab and bc.

    Attributes:
        edges: (2, bins + 1), in GeV².
        data, fit: (bins, bins).
        entries_per_event: the number of orders of identical daughters.
        masses: of the parent, a, b and c, in GeV.
        cells: (cells, 2, 2), the range of each adaptive cell in the two variables, in GeV².
        pulls: (cells,). If a and c are identical, the cells cover the half with m(ab) < m(bc).
            If all three are, they cover the sixth in which m(ac) is the lowest mass.
    """

    daughters: list[list[str]]
    edges: Numbers
    data: Numbers
    fit: Numbers
    entries_per_event: int
    masses: list[float]
    cells: Numbers | None = None
    pulls: Numbers | None = None
    cell_labels: tuple[str, str] = ("", "")

    @property
    def labels(self) -> tuple[str, str]:
        """Those of the two axes. The `cell_labels` also tell identical daughters apart."""
        x, y = (f"$M^2({final_state_math(pair)})$ (GeV$^2$)" for pair in self.daughters)
        return x, y

    def boundary(self) -> Array:
        """Return the kinematic limit in the two variables, with shape (2, points)."""
        parent, a, b, c = self.masses
        low, high = (a + b) ** 2, (parent - c) ** 2
        angle = np.linspace(0, 2 * np.pi, 241)
        x = np.maximum(low + (high - low) * (1 - np.cos(angle)) / 2, 1e-12)
        lowest, highest = dalitz_limits(x, parent, (a, b, c))
        return np.array([x, np.where(angle < np.pi, highest, lowest)])

    def cell_outlines(self) -> list[Array]:
        """Return the part of each cell that decays can reach, each with shape (points, 2)."""
        points = self.boundary().T
        if self.entries_per_event == 2:
            is_beyond = points[:, :1] > points[:, 1:]
            points = np.where(is_beyond, points.mean(axis=1, keepdims=True), points)
        elif self.entries_per_event == 6:
            # The nearest point with m(ac) < m(ab) < m(bc), in the three squared masses.
            total = np.square(self.masses).sum()
            means = np.cumsum([total - points.sum(axis=1), *points.T], axis=0) / [[1], [2], [3]]
            lowest = means.min(axis=0)
            highest = np.max([points[:, 1], points.mean(axis=1), means[2]], axis=0)
            points = np.transpose([total - lowest - highest, highest])
        # Finer points keep the corners of small cells.
        places = np.linspace(0, len(points) - 1, 8 * len(points))
        points = np.transpose([np.interp(places, np.arange(len(points)), x) for x in points.T])
        outlines = []
        for cell in [] if self.cells is None else self.cells:
            inside = np.clip(points, cell[:, 0], cell[:, 1])
            inside = inside[(np.roll(inside, 1, axis=0) != inside).any(axis=1)]
            before, after = (np.roll(inside, step, axis=0) == inside for step in (1, -1))
            outlines.append(inside[~(before & after).any(axis=1)])  # less those along an edge
        return outlines


class ArgandPlot(Record):
    """A fitted spline.

    Attributes:
        masses: (knots,), in GeV.
        knots: (2, knots), their real and imaginary parts.
        covariances: (knots, 2, 2), of those two parts.
        curve: (3, points), the mass and the two parts between the knots.
    """

    masses: Numbers
    knots: Numbers
    covariances: Numbers
    curve: Numbers

    def ellipses(self) -> Array:
        """Return the outline of each knot's errors, with shape (knots, 2, points)."""
        (variances, axes), turn = np.linalg.eigh(self.covariances), np.linspace(0, 2 * np.pi, 41)
        radii = np.sqrt(np.maximum(variances, 0))[:, :, None] * [np.cos(turn), np.sin(turn)]
        return np.asarray(self.knots.T[:, :, None] + axes @ radii)

    def labels(self) -> list[tuple[str, tuple[float, float]]]:
        """Return the masses of a few knots as text, each with its place."""
        shown = range(0, len(self.masses), 1 + len(self.masses) // 8)
        return [(f"{self.masses[k]:.2f}", (self.knots[0, k], self.knots[1, k])) for k in shown]
