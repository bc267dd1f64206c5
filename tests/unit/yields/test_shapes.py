"""Each shape of a spectrum against SciPy, and the settings that state it."""

import numpy as np
import pytest
from scipy import integrate, special, stats

from charmtag.core.errors import InputError
from charmtag.settings.documents import validate
from charmtag.yields.inference.parameter_table import parameter_table
from charmtag.yields.model.components import Events
from charmtag.yields.model.diagonal import DiagonalBand
from charmtag.yields.model.grid import Grid
from charmtag.yields.model.spaces import Plane
from charmtag.yields.shapes.base import Shape
from charmtag.yields.shapes.settings import ShapeSettings
from spectra import RANGE, component, fitted, fixed, quantiles

MEAN, SIGMA = 1.968, 0.006
PEAK = {"mean": MEAN, "sigma": SIGMA}
X = np.linspace(1.9005, 2.0295, 200)


def in_range(function):
    area = integrate.quad(function, *RANGE, points=[MEAN], limit=200)[0]
    return lambda x: function(x) / area


def mixed(share, first, second):
    first, second = in_range(first), in_range(second)
    return lambda x: (1 - share) * first(x) + share * second(x)


def normal(sigma, mean=MEAN):
    return lambda x: stats.norm.pdf(x, mean, sigma)


def sides(low, high):
    """Join two functions of t ≤ 0, each divided by its value at the mean."""
    return lambda x: np.where(x < MEAN, low(x - MEAN) / low(0), high(MEAN - x) / high(0))


def tail(alpha, power):
    return stats.crystalball(alpha, power, scale=SIGMA).pdf


def unit(x):
    return (x - RANGE[0]) / np.ptp(RANGE)


def bernstein(x):
    return sum(c * stats.beta.pdf(unit(x), k + 1, 3 - k) for k, c in enumerate([0.5, 0.1, 0.4]))


TAILS = {"alpha_low": 1.1, "n_low": 2.5, "alpha_high": 1.8, "n_high": 6}
SPLIT = {"sigma_low": 0.009, "sigma_high": 0.004}
TWO_TAILS, TWO_WIDTHS = (
    sides(tail(1.1, 2.5), tail(1.8, 6)),
    sides(normal(0.009, 0), normal(0.004, 0)),
)
SHAPES = [
    (fixed("gaussian", **PEAK), normal(SIGMA)),
    (
        fixed("gaussian_sum:3", **PEAK, sigma_2=0.01, fraction_2=0.3, sigma_3=0.04, fraction_3=0.1),
        mixed(0.1, mixed(0.3, normal(SIGMA), normal(0.01)), normal(0.04)),
    ),
    (fixed("bifurcated_gaussian", mean=MEAN, **SPLIT), TWO_WIDTHS),
    (fixed("crystal_ball", **PEAK, alpha=1.1, n=2.5), lambda x: tail(1.1, 2.5)(x - MEAN)),
    (fixed("crystal_ball:high", **PEAK, alpha=0.7, n=9), lambda x: tail(0.7, 9)(MEAN - x)),
    (fixed("double_crystal_ball", **PEAK, **TAILS), TWO_TAILS),
    (
        fixed("crystal_ball_sum", **PEAK, **TAILS, **SPLIT, fraction=0.3),
        mixed(0.3, TWO_TAILS, TWO_WIDTHS),
    ),
    (
        fixed("voigtian", **PEAK, width=0.004),
        lambda x: special.wofz((x - MEAN + 0.002j) / (SIGMA * np.sqrt(2))).real,
    ),
    (
        fixed("johnson_su", mean=MEAN, width=0.01, gamma=0.6, delta=1.3),
        stats.johnsonsu(0.6, 1.3, MEAN, 0.01).pdf,
    ),
    (fixed("exponential", slope=-25), stats.expon(1.9, 1 / 25).pdf),
    (
        fixed("chebyshev:2", c1=-0.4, c2=0.2),
        lambda x: 1 - 0.4 * (2 * unit(x) - 1) + 0.2 * special.eval_chebyt(2, 2 * unit(x) - 1),
    ),
    (fixed("bernstein:2", c1=0.1, c2=0.4), bernstein),
    (fixed("polynomial:2", c1=0.1, c2=0.4), bernstein),
    (fixed("argus", slope=-8, endpoint=2.04), stats.argus(4, scale=2.04).pdf),
    # Convolutions, which must not notice that the range ends.
    (fixed("gaussian", mean=1.91, sigma=0.008, shift=0.002, smearing=0.006), normal(0.01, 1.912)),
    (fixed("exponential", slope=-25, smearing=0.005), stats.expon(1.9, 1 / 25).pdf),
    (
        fixed(
            "gaussian",
            **PEAK,
            shift=0,
            smearing=0,
            shift_2=-0.01,
            smearing_2=0.008,
            smeared_fraction_2=0.2,
        ),
        mixed(0.2, normal(SIGMA), normal(0.01, MEAN - 0.01)),
    ),
]


def density(shape, mc=None):
    fit = fitted([MEAN], background="chebyshev:0", peak=component(shape, mc, value=1))
    return fit.densities(Events(X))["peak"]


@pytest.mark.parametrize(("shape", "function"), SHAPES, ids=[shape["shape"] for shape, _ in SHAPES])
def test_a_shape_is_scipys(shape, function):
    expected = in_range(function)(X)

    np.testing.assert_allclose(density(shape), expected, atol=3e-4 * expected.max())


def test_every_formula_is_checked():
    checked = {shape["shape"].partition(":")[0] for shape, _ in SHAPES}

    assert Shape.ALL.keys() - checked == {"template", "same_as", "diagonal", "custom"}


def test_a_users_function_is_fitted_like_any_shape(tmp_path):
    (tmp_path / "own.py").write_text(
        "import numpy as np\n"
        "def bell(x, centre=1.96, spread=0.01):\n"
        "    return np.exp(-0.5 * ((x - centre) / spread) ** 2)\n"
        "def root(x, start):\n"
        "    return np.sqrt(x - start)\n"
    )
    masses = np.append(quantiles(stats.norm(MEAN, SIGMA), 500), np.linspace(*RANGE, 500))
    ours, theirs = (
        parameter_table(fitted(masses, signal=shape, background="chebyshev:1"))
        for shape in ("gaussian", f"custom:{tmp_path}/own.py:bell")
    )
    root = f"custom:{tmp_path}/own.py:root"

    assert theirs["signal.spread"][:2] == pytest.approx(ours["signal.sigma"][:2], rel=1e-3)
    assert theirs["signal.yield"][:2] == pytest.approx(ours["signal.yield"][:2], rel=1e-3)
    assert np.isfinite(density(fixed(root, start=1.9, smearing=0.003))).all()
    with pytest.raises(InputError, match=r"root is nan at 1.9 with \{'start': 1.95\}"):
        density(fixed(root, start=1.95))
    with pytest.raises(InputError, match=r"parameters\.start: give it a start or a value"):
        validate(ShapeSettings, {"shape": root}, "")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"shape": "gausian"}, "shape: unknown shape 'gausian'; did you mean 'gaussian'"),
        ({"shape": "gaussian:2"}, "shape: gaussian takes nothing after a colon"),
        ({"shape": "gaussian", "degree": 2}, "degree: the shape gaussian does not use this"),
        ({"shape": "chebyshev:20"}, "degree: input should be less than or equal to 8"),
        (fixed("gaussian", width=1), r"parameters\.width: unknown gaussian parameter 'width'"),
        (fixed("gaussian", sigma=-1), r"parameters\.sigma: it must be positive"),
        (fixed("gaussian", sigma=0), r"parameters\.sigma: it must be positive"),
        (fixed("gaussian", sigma="free"), r"parameters\.sigma: write a number, floating, mc or"),
        (fixed("gaussian_sum", fraction_2=30), r"parameters\.fraction_2: it is a fraction"),
        (fixed("gaussian", mean={"error": 1}), r"mean\.error: a constraint needs its value"),
        (fixed("gaussian", mean={"start": 3, "bounds": [1, 2]}), r"bounds: they leave out 3"),
        (fixed("gaussian", mean={"start": 1, "value": 1}), "only one of start, value and mc"),
    ],
)
def test_a_refused_shape_names_its_key(given, message):
    with pytest.raises(InputError, match=message):
        validate(ShapeSettings, given, "")


@pytest.mark.parametrize("values", [(0, -6.2, 0.5), (-30, -8, 1.0), (20, -4, 0.0)])
@pytest.mark.parametrize("second", [(1.8365, 1.8865), (1.85, 1.88)])
def test_the_diagonal_background_is_normalised(values, second):
    plane = Plane([Grid(1.8365, 1.8865, 200), Grid(*second, 200)])
    cells = DiagonalBand(plane, []).at(np.array([[*values, 1.8865]]), plane.everywhere())

    assert cells.sum() == pytest.approx(1, abs=1e-3)
