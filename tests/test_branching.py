import numpy as np
import pytest

from charmtag.branching.double_tag import (
    Tag,
    branching_fraction,
    from_printed_inputs,
    printed_tags,
    signal_efficiency,
)
from charmtag.branching.efficiency import efficiency


def test_the_printed_inputs_give_the_printed_results(project):
    analysis = project.analyses["ds_kkpipi0"]
    results = from_printed_inputs("total", analysis.published, analysis.branching)
    tags = printed_tags(analysis.published)

    assert sum(tag.yield_[0] for tag in tags) == 441426
    assert signal_efficiency(tags)["value"] == pytest.approx(0.185, abs=0.0005)
    assert results["total"]["value"] == pytest.approx(0.05419, abs=1e-5)
    assert results["total"]["stat"] == pytest.approx(0.00103, abs=1e-5)
    assert results["total"]["tag_stat"] / results["total"]["value"] == pytest.approx(
        0.0040, abs=1e-4
    )
    assert [results["phi_rho"][key] for key in ("value", "stat")] == pytest.approx(
        [0.0559, 0.0015], abs=1e-4
    )
    assert [results["Kst_Kst"][key] for key in ("value", "stat")] == pytest.approx(
        [0.0564, 0.0023], abs=2e-4
    )


def test_errors_equal_the_spread_of_varied_inputs(rng):
    values = np.array([[1000, 0.4, 0.08], [3000, 0.2, 0.03]])
    errors = values * [[0.03, 0.01, 0.02], [0.01, 0.02, 0.01]]

    def result(numbers):
        tags = [
            Tag("g", "m", *zip(own, error, strict=True))
            for own, error in zip(numbers, errors, strict=True)
        ]
        return branching_fraction({"value": 32.5, "stat": 6.5}, tags, 0.5)

    nominal = result(values)
    spread = np.std([result(rng.normal(values, errors))["value"] for _ in range(3000)])

    assert (nominal["value"], nominal["stat"]) == pytest.approx((0.1, 0.02))
    assert np.hypot(nominal["tag_stat"], nominal["mc_stat"]) == pytest.approx(spread, rel=0.05)


@pytest.mark.parametrize("weight", [1.0, 2.5])
def test_an_efficiency_has_a_binomial_error(weight):
    found = efficiency(400 * weight, 20 * weight, 1000 * weight, {"weight": np.full(400, weight)})

    assert found == pytest.approx((0.4, np.sqrt(0.4 * 0.6 / 1000)))
