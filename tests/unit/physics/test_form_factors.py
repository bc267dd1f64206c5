import numpy as np
import pytest

import semileptonic_ntuples as plain
from charmtag.physics.form_factors import HBAR, Masses, ModifiedPole, Pole, Series
from charmtag.physics.kinematics import collision, to_rest_frame
from charmtag.physics.missing import missing_columns, recoil_parent


@pytest.mark.parametrize(
    ("form", "f_plus_v"),
    [
        (Pole(form="pole", pole=1.9207), 0.7209),
        (ModifiedPole(form="modified_pole", pole=2.112, alpha=0.3088), 0.7163),
        (Series(form="z_series", pole=2.112, ratios=[-2.2286]), 0.7172),
    ],
)
def test_published_fits_give_their_papers_branching_fraction(form, f_plus_v):
    # D0 → K− e+ ν in Phys. Rev. D 92, 072012: (3.505 ± 0.014 ± 0.033)%, with τ = 410.1 fs.
    masses = Masses(1.86484, 0.493677, 0.000511)
    q2 = np.linspace(*masses.q2_range, 2000)

    width = f_plus_v**2 * np.trapezoid(form.rate(q2, masses), q2)

    assert width * 410.1e-15 / HBAR == pytest.approx(0.03505, abs=0.00014)


@pytest.mark.parametrize("lepton", [0.000511, 0.10566, 1.0])
def test_the_rate_is_the_trace_over_the_spinors(lepton):
    decays, weights = plain.weighted_decays(50, lepton, 0.28, np.random.default_rng(1))
    form = ModifiedPole(form="modified_pole", pole=plain.POLE, alpha=0.28)
    masses, pair = Masses(plain.D0, plain.PION, lepton), decays[:, 1] + decays[:, 2]
    pion, charged = (to_rest_frame(decays[:, k], pair)[:, 1:] for k in (0, 1))
    cosine = (
        (pion * charged).sum(1) / np.linalg.norm(pion, axis=1) / np.linalg.norm(charged, axis=1)
    )
    q2, (nodes, node_weights) = plain.dot(pair, pair), np.polynomial.legendre.leggauss(3)

    volume = 2 * np.ptp(masses.q2_range)
    assert volume * form.rate(q2, masses, cosine) / weights == pytest.approx(1, rel=1e-6)
    over_angles = form.rate(q2[:, None], masses, nodes) @ node_weights
    assert form.rate(q2, masses) / over_angles == pytest.approx(1)


@pytest.mark.parametrize("has_transition", [False, True])
def test_the_recoil_is_the_parent_whatever_the_tags_energy(has_transition):
    rng, count, mass = np.random.default_rng(1), 20, 1.96835
    beams = np.tile(collision(np.array(4.178), 0.011), (count, 1))
    first = 2.1122 if has_transition else mass
    parent, tag = (
        plain.boosted(p, beams) for p in plain.two_bodies(np.full(count, 4.178), first, mass, rng)
    )
    photon = None
    if has_transition:
        pair = plain.two_bodies(np.full(count, first), mass, 0.0, rng)
        parent, photon = (plain.boosted(p4, parent) for p4 in pair)
    muon, neutrino = (
        plain.boosted(p, parent) for p in plain.two_bodies(np.full(count, mass), 0.1, 0.0, rng)
    )
    mismeasured = plain.boosted(to_rest_frame(tag, beams) + np.array([0.02, 0, 0, 0]), beams)

    found = recoil_parent(beams, mismeasured, mass, photon)
    columns = missing_columns(found, muon, 0 * muon, beams)

    assert found == pytest.approx(parent)
    assert columns["miss_px"] == pytest.approx(neutrino[:, 1])
    assert [*columns["u_miss"], *columns["m2_miss"]] == pytest.approx([0] * 2 * count, abs=1e-9)
    assert columns["q2"] == pytest.approx(mass**2)
