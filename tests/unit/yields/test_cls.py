"""CLs limits, against pyhf and against Poisson's law."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, stats

import charmtag
from spectra import RANGE, falling, fixed, quantiles

REFERENCE = Path(__file__).parents[2] / "reference/other_programs.json"
MEAN, SIGMA, BINS = 1.968, 0.01, 13
EDGES = np.linspace(*RANGE, BINS + 1)
COUNTS = {
    "excess": [21, 18, 23, 17, 22, 26, 31, 28, 19, 20, 16, 24, 19],
    "deficit": [21, 18, 23, 17, 22, 16, 13, 15, 19, 20, 26, 24, 19],
}
SYSTEMATICS = (0.0, 0.2)


@pytest.mark.parametrize("systematic", SYSTEMATICS)
@pytest.mark.parametrize("name", COUNTS)
def test_the_asymptotic_limit_is_pyhfs(name, systematic):
    masses = np.repeat((EDGES[1:] + EDGES[:-1]) / 2, COUNTS[name])
    peak = fixed("gaussian", mean=MEAN, sigma=SIGMA)
    result = charmtag.fit_yields(masses, RANGE, bins=BINS, signal=peak, background="chebyshev:0")
    theirs = json.loads(REFERENCE.read_text())["pyhf"][f"{name} {systematic}"]

    assert result.upper_limit(method="cls", systematic=systematic) == pytest.approx(
        theirs, rel=0.01
    )


@pytest.mark.slow
def test_toys_give_the_limit_of_a_counting_experiment():
    """With a signal as flat as the known background, only the number of events counts."""
    flat = {"shape": "chebyshev:0", "size": {"bounds": [0, None]}}
    result = charmtag.fit_yields([1.95], RANGE, signal=flat, background=flat | {"size": 0.5})
    exact = optimize.brentq(
        lambda signal: stats.poisson.cdf(1, signal + 0.5) / stats.poisson.cdf(1, 0.5) - 0.1, 0, 20
    )

    assert result.upper_limit(method="cls", toys=300) == pytest.approx(exact, rel=0.12)
    assert result.upper_limit(method="cls") < 0.9 * exact  # so few events need the toys


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "frequentist"}, "method: input should be 'bayesian' or 'cls'"),
        ({"confidence": 90}, "confidence: input should be less than or equal to 0.999"),
        ({"toys": 500}, "toys: only the method cls draws toys"),
    ],
)
def test_bad_options_are_named(options, message):
    result = charmtag.fit_yields([1.95], RANGE, signal="chebyshev:0", background=None)

    with pytest.raises(charmtag.InputError, match=message):
        result.upper_limit(**options)


def test_a_limit_on_a_peak_of_unknown_shape_comes_with_a_warning(capsys):
    masses = np.append(falling(1000), quantiles(stats.norm(MEAN, 0.002), 25))
    charmtag.fit_yields(
        masses, RANGE, signal=fixed("gaussian", mean=MEAN, sigma=0.002)
    ).upper_limit()
    assert capsys.readouterr().err == ""

    charmtag.fit_yields(masses, RANGE, signal=fixed("gaussian", mean=MEAN)).upper_limit()
    assert "means little while signal.sigma float" in capsys.readouterr().err
