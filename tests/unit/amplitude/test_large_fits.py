"""What makes large fits fast and small changes none of their answers."""

import mmap
from dataclasses import replace

import numpy as np
import pytest
from iminuit import Minuit

import charmtag
from charmtag.amplitude.fitting.channel import AmplitudeChannel
from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.amplitude.model.coefficients import Couplings, InPolar, Products
from charmtag.amplitude.samples import sample as sample_module
from charmtag.amplitude.samples.sample import Sample
from charmtag.amplitude.sampling import overlaps
from charmtag.compute import cache
from charmtag.core import spill
from charmtag.stats.minimiser import jacobian
from helpers import two_peaks


@pytest.fixture(scope="module")
def events():
    return charmtag.generate(two_peaks(), 150), charmtag.generate(two_peaks(), 3000, flat=True)


def test_a_sample_in_a_temporary_file_gives_the_same_fit(events, monkeypatch, tmp_path):
    data, mc = events
    np.save(tmp_path / "mc.npy", np.concatenate([mc, np.full((1, 3, 4), np.nan)]))
    expected = charmtag.fit(two_peaks(), data, mc, floating=["R.mass"], starts=0).summary
    monkeypatch.setattr(spill, "LARGEST_IN_MEMORY", 1000)

    spilled = charmtag.read_events(two_peaks(), tmp_path / "mc.npy")
    spilled.momenta[0, 0, 0] += 1
    spill.release(spilled.momenta)
    assert spilled.momenta[0, 0, 0] == mc[0, 0, 0] + 1
    spilled.momenta[0] = mc[0]
    found = charmtag.fit(two_peaks(), data, spilled, floating=["R.mass"], starts=0).summary

    assert isinstance(spilled.momenta.base.base.obj, mmap.mmap)
    assert found["events"]["norm"] == {"used": 3000, "left_out": 1}
    assert found | {"events": 0} == expected | {"events": 0}


def test_a_long_integral_is_kept_for_just_that_model(monkeypatch, tmp_path):
    monkeypatch.setattr(cache, "kernel_folder", lambda: tmp_path)
    monkeypatch.setattr(overlaps, "_WORTH_KEEPING", 1000)
    wider = two_peaks(resonances={"R": {"width": 0.2001}})
    asked = [(two_peaks(), 1000), (wider, 1000), (two_peaks(), 1001), (two_peaks(), 1000, 1)]
    first = [overlaps.phase_space_overlaps(*one) for one in asked]
    stored = sorted(tmp_path.iterdir())
    stored[0].write_bytes(b"")

    again = [overlaps.phase_space_overlaps(*one) for one in asked]
    monkeypatch.setattr(overlaps, "_integrated", None)
    other_couplings = overlaps.phase_space_overlaps(two_peaks().with_couplings([1, 2j]), 1000)

    assert len({one[0, 0] for one in first}) == len(stored) == 4
    np.testing.assert_array_equal(first, again)
    np.testing.assert_array_equal(first[0], other_couplings)


def test_a_part_of_the_mc_gives_its_error_although_few_events_carry_it(events, monkeypatch):
    mc, weights = charmtag.generate(two_peaks(), 200_000, flat=True), np.ones(200_000)
    weights[1::997] = 300  # these have 99% of the sum of squares
    sample = Sample.pure(events[0], np.ones(150), mc, weights)
    channel = AmplitudeChannel(amplitude_model(two_peaks()), sample)
    from_part = channel.mc_variance(channel.parameters.start).diagonal()
    assert len(sample.thinned_mc()[0]) < 35_000
    monkeypatch.setattr(sample_module, "_AMPLE_MC_MORE", 10**6)

    from_all = channel.mc_variance(channel.parameters.start).diagonal()

    assert np.sqrt(from_part) == pytest.approx(np.sqrt(from_all), rel=0.03)


def test_the_derivatives_in_polar_parameters(events):
    model = amplitude_model(two_peaks())
    products = Products(Couplings({"r": 1, "v": 1 + 2j, "w": 0.5 - 1j}), [[0], [1, 2]])
    model = replace(model, coefficients=InPolar(products, "v"))
    sample = Sample.pure(events[0], np.ones(150), events[1], np.ones(3000))
    channel = AmplitudeChannel(model, sample).with_fixed_lineshapes()
    start, steps = channel.parameters.start, np.full(6, 1e-5)

    _, gradient, hessian = channel.derivatives(start)

    assert model.couplings == pytest.approx([1, 2.5])
    assert gradient == pytest.approx(jacobian(channel.value, start, steps), rel=1e-5, abs=1e-6)
    assert hessian == pytest.approx(jacobian(channel.gradient, start, steps), rel=1e-5, abs=1e-6)


@pytest.mark.slow
def test_minos_with_floating_lineshapes_against_minuits_own(events):
    """So few events make the intervals asymmetric, and take an expansion beyond its reach."""

    def nll(magnitude, phase, mass, width):
        def scalar(momenta):
            s = (momenta[:, 0] + momenta[:, 1]) ** 2 @ [1, -1, -1, -1]
            return 1 / (mass**2 - s - 1j * mass * width)

        totals = [
            scalar(momenta) + magnitude * np.exp(1j * phase) * vector
            for momenta, vector in zip(events, vectors, strict=True)
        ]
        data, mc = (np.abs(total) ** 2 for total in totals)
        return -np.log(data / mc.mean()).sum()

    vectors = [amplitude_model(two_peaks()).basis(momenta)[:, 0, 1] for momenta in events]
    minuit = Minuit(nll, 3, 1, 1.2, 0.2)
    minuit.errordef, minuit.tol = Minuit.LIKELIHOOD, 1e-3
    minuit.migrad().minos()
    result = charmtag.fit(two_peaks(), *events, floating=["R.mass", "R.width"], starts=0)
    names = {"magnitude": "magnitudes.v", "phase": "phases.v", "width": "parameters.R.width"}
    scan = result.scan("parameters.R.width")
    _, rises, _ = minuit.mnprofile("width", grid=scan["values"])

    for theirs, ours in names.items():
        expected = {"lower": minuit.merrors[theirs].lower, "upper": minuit.merrors[theirs].upper}
        assert result.interval(ours) == pytest.approx(expected, rel=0.01)
    assert minuit.merrors["width"].upper > -1.1 * minuit.merrors["width"].lower
    assert scan["delta_nll"] == pytest.approx(rises - minuit.fval, abs=0.005)
