"""Quantities, their collections, and their stored form."""

import json
import math

import pytest

from charmtag.core.errors import StorageError
from charmtag.formats.results import read_record, write_json
from charmtag.results.blinding import Blinding
from charmtag.results.collection import RecordWithResults, Results
from charmtag.results.kinds import FRACTIONS, PHASES, SIGNAL_YIELD
from charmtag.results.quantity import BlindingRule, Kind, Quantity, weighted_sum

BLINDING = Blinding("until the review", "signal", is_search=False)


class Stored(RecordWithResults):
    data: str


def test_a_negative_factor_swaps_the_ends_of_an_interval():
    scaled = Quantity(3, stat=1.5, lower=-1, upper=2, generated=4).scaled(-2)

    assert scaled == Quantity(-6, stat=3, lower=-4, upper=2, generated=-8)


def test_a_sum_adds_each_error_in_quadrature():
    signal = Quantity(100, stat=3, lower=-3, upper=12)
    sideband = Quantity(20, stat=8, lower=-10, upper=8)

    assert weighted_sum([1, -0.5], [signal, sideband]) == Quantity(90, stat=5, lower=-5, upper=13)


def test_only_an_angle_goes_the_shorter_way_round():
    phase, fraction = Results({PHASES: {"a": Quantity(3.0)}, FRACTIONS: {"a": Quantity(3.0)}})

    assert phase.distance_to(-3.0) == pytest.approx(2 * math.pi - 6)
    assert fraction.distance_to(-3.0) == -6


def test_a_file_declares_the_kinds_that_are_not_standard(tmp_path):
    lifetimes = Kind("lifetimes", "Lifetimes", "fs", blinding=BlindingRule(offset=(5.0, 9.0)))
    results = Results(
        {lifetimes: {"D0": Quantity(410, stat=1)}, SIGNAL_YIELD: {"": Quantity(7, stat=math.nan)}}
    )
    write_json(tmp_path / "a.json", Stored(data="toy", results=results))
    text = json.loads((tmp_path / "a.json").read_text())
    found = read_record(tmp_path / "a.json", Stored).results

    assert text["lifetimes"] == {"D0": {"value": 410, "stat": 1}}
    assert text["signal_yield"] == {"value": 7, "stat": None}
    assert list(text["kinds"]) == ["lifetimes"]
    assert found.kinds == [lifetimes, SIGNAL_YIELD]
    assert math.isnan(found.single(SIGNAL_YIELD).stat)


@pytest.mark.parametrize("phases", ['{"a": {"stat": 1}}', '{"a": {"value": "one"}}', "3"])
def test_a_damaged_result_names_its_file(tmp_path, phases):
    (tmp_path / "a.json").write_text(f'{{"data": "toy", "phases": {phases}}}')

    with pytest.raises(StorageError, match=r"a\.json: cannot be read"):
        read_record(tmp_path / "a.json", Stored)


def test_a_kind_cannot_take_the_key_of_another():
    with pytest.raises(ValueError, match="two kinds of result have the key phases"):
        Results({Kind("phases", "Strong phases"): {}})


def test_blinding_leaves_out_a_kind_without_a_rule_and_spares_the_reference():
    phases = {"reference": Quantity(0.0), "rho": Quantity(3.1, stat=0.1)}
    results = Results({PHASES: phases, Kind("lifetimes", "Lifetimes"): {"D0": Quantity(410)}})
    reference, rho = results.blinded(BLINDING)

    assert reference == Quantity(0.0)
    assert 0.2 <= abs(rho.distance_to(3.1)) <= 1.0
    assert abs(rho.value) <= math.pi
    assert rho.stat == 0.1
