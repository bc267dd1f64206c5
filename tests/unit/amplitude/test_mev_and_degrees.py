"""Models that are typed in as a paper prints them."""

import pytest

import charmtag
from charmtag.core.errors import InputError
from helpers import TWO_PEAKS, two_peaks


@pytest.mark.parametrize(("key", "value"), [("mass", 1600), ("width", 150)])
def test_a_resonance_in_mev_is_refused(key, value):
    with pytest.raises(
        InputError, match=f"resonances.V.{key}: {value} looks like MeV; write it in GeV"
    ):
        two_peaks(resonances={"V": {key: value}})


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ({"resonances": {"V": {"width": 4.25}}}, "resonances.V.width: 4.25 exceeds the mass"),
        ({"resonances": {"V": {"constrained": {"mass": 7}}}}, "V.constrained.mass: 7 exceeds"),
        ({"amplitudes": {"v": {"phase": -158}}}, "amplitudes.v.phase: -158 is more than a turn"),
    ],
)
def test_a_narrow_width_in_mev_or_a_phase_in_degrees_is_warned_of(change, warning):
    (found,) = two_peaks(**change).warnings()

    assert warning in found
    assert two_peaks(amplitudes={"v": {"phase": 6.28}}).warnings() == []


def test_an_error_from_python_does_not_blame_the_command_line():
    with pytest.raises(InputError, match=r"^model: resonances\.r\.jp: 'x' is no spin"):
        charmtag.load_model(TWO_PEAKS | {"resonances": {"r": {"jp": "x"}}})
