"""The masses expose a wrong unit or order, and the message says which."""

import numpy as np
import pytest

import charmtag
from charmtag.amplitude.samples.screening import screen
from charmtag.amplitude.samples.unit_checks import layout_mistake
from charmtag.core.errors import InputError
from charmtag.physics import kinematics
from event_writers import EVENTS, MASSES, MODEL, in_flight

UNIT, COMPONENTS, DAUGHTERS = "the unit is", "the component order is", "the daughter order is"


def without_energies(events):
    return kinematics.on_shell(events[..., 1:], np.array(MASSES))


@pytest.mark.parametrize(
    ("events", "faults", "remedy"),
    [
        (1000 * EVENTS, [UNIT], "unit: MeV"),
        (EVENTS / 1000, [UNIT], "are in GeV"),
        (EVENTS[..., [1, 2, 3, 0]], [COMPONENTS], "the energy comes last"),
        (EVENTS[..., [3, 0, 1, 2]], [COMPONENTS], "the energy comes first"),
        (EVENTS[:, [2, 0, 1, 3]], [DAUGHTERS], r"suit pi\+ K. K. pi0"),
        (EVENTS[:, [0, 1, 3, 2]], [DAUGHTERS], "list them as 1, 2, 4, 3"),
        (EVENTS[:1, [2, 1, 0, 3]], [DAUGHTERS], "list them as 3, 2, 1, 4"),
        (in_flight(EVENTS, 60)[:, [2, 1, 0, 3]], [DAUGHTERS], "list them as 3, 2, 1, 4"),
        (1000 * EVENTS[:, ::-1][..., [1, 2, 3, 0]], [UNIT, COMPONENTS, DAUGHTERS], "MeV"),
        (without_energies(1000 * EVENTS), [UNIT], "unit: MeV"),
        (without_energies(EVENTS[:, [0, 2, 1, 3]]), [DAUGHTERS], "list them as 1, 3, 2, 4"),
        (without_energies(EVENTS[..., [3, 0, 1, 2]]), [COMPONENTS], "the energy comes first"),
        (0.7 * EVENTS, [], r"parent mass near 1.378.*check that they are decays D_s\+ ->"),
    ],
    ids=range(13),
)
def test_each_mistake_is_named_and_no_other(events, faults, remedy):
    with pytest.raises(InputError, match=remedy) as refusal:
        charmtag.intensity(MODEL, events)

    assert [text for text in (UNIT, COMPONENTS, DAUGHTERS) if text in str(refusal.value)] == faults


@pytest.mark.parametrize("resolution", [0.002, 0.02, 0.2])
@pytest.mark.parametrize("count", [3, 20, 500])
def test_resolution_and_background_are_no_mistake(rng, resolution, count):
    for _ in range(5):
        events = EVENTS[rng.integers(20, size=count)]
        measured = without_energies(events * rng.normal(1, resolution, (count, 4, 1)))
        if count > 3 or resolution < 0.1:
            assert layout_mistake(MODEL.parent, MODEL.daughters, measured) is None


def test_events_without_a_mass_constraint_are_used_but_not_silently(capsys):
    values = charmtag.intensity(MODEL, np.concatenate([EVENTS, 1.01 * EVENTS[:3]]))

    assert np.isfinite(values).all()
    assert "3 of 23 events have a parent mass more than 0.1% from 1.968" in capsys.readouterr().err


def test_a_blind_analysis_is_warned_without_counts(capsys):
    events = np.concatenate([1.01 * EVENTS, 0.8 * EVENTS[:3]])
    usable = screen(MODEL.parent, MODEL.daughters, events, "data", "left out", is_blind=True)
    warnings = capsys.readouterr().err.splitlines()

    assert usable.sum() == 20
    assert [line.partition(" have ")[0] for line in warnings] == ["warning: data: some events"] * 2
