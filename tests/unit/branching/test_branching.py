import numpy as np
import pytest

from charmtag.branching.double_tag import branching_fraction, signal_efficiency
from charmtag.branching.efficiency import efficiency
from charmtag.branching.printed import from_printed_inputs, printed_products, printed_tags
from charmtag.results.branching_fraction import Tag
from charmtag.results.quantity import Quantity


def test_the_printed_inputs_give_the_printed_results(project):
    analysis = project.analyses["ds_kkpipi0"]
    results = from_printed_inputs("total", analysis.published, analysis.branching)
    tags = printed_tags(analysis.published)

    assert sum(tag.count.value for tag in tags) == 441426
    assert signal_efficiency(tags).value == pytest.approx(0.185, abs=0.0005)
    assert results["total"].value == pytest.approx(0.05419, abs=1e-5)
    assert results["total"].stat == pytest.approx(0.00103, abs=1e-5)
    assert results["total"].tag_stat / results["total"].value == pytest.approx(0.0040, abs=1e-4)
    assert [results["phi_rho"].value, results["phi_rho"].stat] == pytest.approx(
        [0.0559, 0.0015], abs=1e-4
    )
    assert [results["Kst_Kst"].value, results["Kst_Kst"].stat] == pytest.approx(
        [0.0564, 0.0023], abs=2e-4
    )


def test_errors_equal_the_spread_of_varied_inputs(rng):
    values = np.array([[1000, 0.4, 0.08], [3000, 0.2, 0.03]])
    errors = values * [[0.03, 0.01, 0.02], [0.01, 0.02, 0.01]]

    def tag(numbers, errors):
        return Tag(
            group="g",
            mode="m",
            count=Quantity(numbers[0], stat=errors[0]),
            single_tag_efficiency=Quantity(numbers[1], mc_stat=errors[1]),
            double_tag_efficiency=Quantity(numbers[2], mc_stat=errors[2]),
        )

    def result(numbers):
        return branching_fraction(Quantity(32.5, stat=6.5), [*map(tag, numbers, errors)], 0.5)

    nominal = result(values)
    spread = np.std([result(rng.normal(values, errors)).value for _ in range(3000)])

    assert (nominal.value, nominal.stat) == pytest.approx((0.1, 0.02))
    assert np.hypot(nominal.tag_stat, nominal.mc_stat) == pytest.approx(spread, rel=0.05)


@pytest.mark.parametrize("weight", [1.0, 2.5])
def test_an_efficiency_has_a_binomial_error(weight):
    found = efficiency(400 * weight, 20 * weight, 1000 * weight, weight, "it")

    assert (found.value, found.mc_stat) == pytest.approx((0.4, np.sqrt(0.4 * 0.6 / 1000)))


def test_the_printed_sideband_yields_give_the_printed_result(project):
    analysis = project.analyses["dp_kskspi"]
    results = from_printed_inputs("total", analysis.published, analysis.branching)

    assert results["total"].value == pytest.approx(2.975e-3, abs=1e-6)
    assert results["total"].stat == pytest.approx(0.09e-3, abs=0.01e-3)
    assert results["Kst"].value == pytest.approx(2.975e-3 * 0.978 * 3, rel=1e-3)


def test_a_printed_total_gives_its_components_but_is_no_result(project):
    analysis = project.analyses["ds_kskpipi"]
    results = from_printed_inputs("total", analysis.published, analysis.branching)
    products = [
        1000 * product.value
        for product in printed_products(analysis.published, analysis.branching).values()
    ]
    table_6 = [5.01, 1.10, 0.65, 5.93, 0.73, 1.06, 1.57, 0.32, 0.32, 0.72, 3.44, 0.33, 1.58]

    assert list(results) == ["Kst_Kst"]
    # Isospin gives 2/3 for K*bar0 -> K- pi+ and 1/3 for K*+ -> KS pi+. The paper has twice this.
    assert results["Kst_Kst"].value == pytest.approx(5.93e-3 / (2 / 9), abs=1e-4)
    assert products == pytest.approx(table_6, abs=0.01)
