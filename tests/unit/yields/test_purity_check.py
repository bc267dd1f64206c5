"""Purities, on made-up samples whose true share of signal is known."""

import numpy as np
import pytest
from scipy import stats

from charmtag.formats.subsets import CountedCandidates
from charmtag.yields.purity_check import PURITY_CHECKS, purity_checks
from charmtag.yields.settings import SpectrumSettings
from charmtag.yields.tagging import by_group

WINDOW, GROUPS = (2.27, 2.30), {"all": [4.6]}
COUNTED = CountedCandidates("s", [("m", WINDOW)], ["true"], "matched", "true")
RIGHT, WRONG, FLAT = stats.norm(2.286, 0.004), stats.norm(2.286, 0.012), stats.uniform(2.24, 0.1)
CROSS_FEED = {
    "wrong": {
        "sample": "signal_mc",
        "keep": "!matched",
        "size": "relative",
        "relative_to": "matched",
    }
}


def sample(rng, right, wrong=0, flat=0, in_sideband=0.0):
    sizes = {RIGHT: right, WRONG: wrong, FLAT: flat}
    m = np.concatenate([shape.rvs(size, random_state=rng) for shape, size in sizes.items()])
    constants = {"weight": np.ones(len(m)), "energy": np.full(len(m), 4.6)}
    flags = {"matched": np.arange(len(m)) < right, "aside": rng.random(len(m)) < in_sideband}
    return {"m": m} | constants | flags


def fits_of(inclusive_mc, signal_mc, **keys):
    signal = {"sample": "signal_mc", "keep": "matched"}
    settings = SpectrumSettings(
        selection="s",
        variable="m",
        range=(2.24, 2.34),
        signal=signal,
        polynomial=1,
        gaussians=0,
        **keys,
    )
    tables = {"inclusive_mc": inclusive_mc, "signal_mc": signal_mc}
    return list(by_group(settings, tables, ["inclusive_mc"], GROUPS, [(None, (None, [WINDOW]))]))


def check(inclusive_mc, signal_mc, **keys):
    fits = fits_of(inclusive_mc, signal_mc, **keys)
    return purity_checks(fits, inclusive_mc, COUNTED, GROUPS)[PURITY_CHECKS]["all"]


def test_the_check_shows_a_fit_that_counts_misreconstructed_signal(rng):
    inclusive_mc, signal_mc = sample(rng, 20_000, 3000, 4000), sample(rng, 100_000, 15_000)
    inside = [
        size * np.diff(shape.cdf(WINDOW))[0]
        for shape, size in {RIGHT: 20_000, WRONG: 3000, FLAT: 4000}.items()
    ]
    blind_to_it = check(inclusive_mc, signal_mc)
    mended = check(inclusive_mc, signal_mc, peaking=CROSS_FEED)

    assert mended.generated == pytest.approx(inside[0] / sum(inside), abs=0.004)
    assert mended.value == pytest.approx(mended.generated, abs=3 * mended.stat)
    assert blind_to_it.value > blind_to_it.generated + 10 * blind_to_it.stat


@pytest.mark.slow
@pytest.mark.parametrize("flat", [0, 300])
def test_the_check_has_unit_pulls_also_with_a_small_mc_or_no_other_background(flat, rng):
    def pull():
        inclusive_mc = sample(rng, *rng.poisson([1000, 150, flat]))
        found = check(inclusive_mc, sample(rng, *rng.poisson([2000, 300])), peaking=CROSS_FEED)
        return (found.value - found.generated) / found.stat

    pulls = [pull() for _ in range(50)]

    assert np.mean(pulls) == pytest.approx(0, abs=3.5 / np.sqrt(50))
    assert np.std(pulls) == pytest.approx(1, abs=3.5 / np.sqrt(100))


def test_a_purity_without_any_background_is_uncertain_by_an_event(rng):
    (fit,) = fits_of(sample(rng, 500), sample(rng, 50_000))

    assert (fit.purity.value, fit.purity.stat) == pytest.approx((1, 1 / 500), abs=1e-4)


def test_signal_in_the_sidebands_does_not_lower_the_purity(rng):
    regions = {"signal": {"keep": "!aside", "factor": 1}, "side": {"keep": "aside", "factor": -0.5}}
    samples = (sample(rng, size, in_sideband=0.2) for size in (20_000, 100_000))
    (fit,) = fits_of(*samples, regions=regions)

    assert fit.purity.value == pytest.approx(1, abs=3 * fit.purity.stat)
    assert fit.purity.stat < 0.004


def test_a_failed_fit_gives_a_warning_and_no_check(rng, capsys):
    inclusive_mc = sample(rng, 500)
    fits = fits_of(inclusive_mc, sample(rng, 2))

    assert not purity_checks(fits, inclusive_mc, COUNTED, GROUPS).kinds
    assert "the purity of all cannot be checked" in capsys.readouterr().err
