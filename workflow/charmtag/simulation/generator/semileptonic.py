"""Decays of a charm meson into a meson, a lepton and a neutrino, from their form factors."""

import numpy as np
from scipy.spatial.transform import Rotation

from charmtag.core.arrays import Array
from charmtag.physics import kinematics
from charmtag.physics.descriptors import Decay
from charmtag.physics.form_factors import FormFactor, Masses
from charmtag.physics.missing import is_lepton, is_neutrino

_GRID = 400  # points along q² and along the lepton's angle
_HEADROOM = 1.05  # of the envelope above the largest rate on that grid


class SemileptonicDecays:
    """Draws decays at rest, with the shape (decays, 3, 4) and the daughters in their given order.

    The variables are q², and the angle θ between the charged lepton and the hadron in the rest
    frame of the two leptons.
    """

    charges = (1,)  # the conjugate decay is its mirror image

    def __init__(self, decay: Decay, form_factor: FormFactor) -> None:
        self.form_factor, self.masses = form_factor, Masses.of(decay)
        # Each daughter's place among the hadron, the charged lepton and the neutrino.
        self._roles = [int(is_lepton(name)) + int(is_neutrino(name)) for name in decay.daughters]
        steps = (np.arange(_GRID) + 0.5) / _GRID
        q2, cosine = np.interp(steps, [0, 1], self.masses.q2_range)[:, None], 2 * steps - 1
        rates = form_factor.rate(q2, self.masses, cosine)
        self._envelope = _HEADROOM * rates.max()
        self._acceptance = rates.mean() / self._envelope
        self._mean = rates.mean() / self._phase_space(q2).mean()

    def _phase_space(self, q2: Array) -> Array:
        """Return the density of flat phase space in q² and cos θ, up to a constant."""
        return self.masses.recoil_momentum(q2) * (1 - self.masses.lepton**2 / q2)

    def draw(self, count: int, rng: np.random.Generator, charge: int = 1) -> Array:
        kept = np.empty((2, 0))
        while (needed := count - kept.shape[1]) > 0:
            trials = int(1.1 * needed / self._acceptance) + 10
            q2, cosine = rng.uniform(*self.masses.q2_range, trials), rng.uniform(-1, 1, trials)
            rates = self.form_factor.rate(q2, self.masses, cosine)
            is_kept = self._envelope * rng.random(trials) < rates
            kept = np.hstack([kept, [q2[is_kept], cosine[is_kept]]])
        decays = self._in_one_plane(*kept[:, :count])
        turns = Rotation.from_quat(rng.standard_normal((max(count, 1), 4))).as_matrix()[:count]
        decays[..., 1:] = decays[..., 1:] @ turns
        return decays[:, self._roles]

    def _in_one_plane(self, q2: Array, cosine: Array) -> Array:
        """Return the hadron, the charged lepton and the neutrino, with the hadron along z."""
        masses, zero = self.masses, np.zeros_like(q2)
        along_z = np.stack([zero, zero, masses.recoil_momentum(q2)], axis=-1)
        hadron = kinematics.on_shell(along_z, masses.hadron)
        momentum = (q2 - masses.lepton**2) / (2 * np.sqrt(q2))
        p3 = momentum[:, None] * np.stack([np.sqrt(1 - cosine**2), zero, cosine], axis=-1)
        parent_frame = kinematics.on_shell(along_z, np.sqrt(q2))  # as the two leptons see it
        lepton = kinematics.to_rest_frame(kinematics.on_shell(p3, masses.lepton), parent_frame)
        neutrino = [masses.parent, 0, 0, 0] - hadron - lepton
        return np.stack([hadron, lepton, neutrino], axis=1)

    def density(self, decays: Array) -> Array:
        """Return the density of decays at rest, relative to flat phase space."""
        hadron, lepton, neutrino = (decays[:, self._roles.index(role)] for role in range(3))
        pair = lepton + neutrino
        first, second = (kinematics.to_rest_frame(p4, pair) for p4 in (hadron, lepton))
        cosine = np.sum(first[:, 1:] * second[:, 1:], axis=1)
        cosine /= kinematics.momentum(first) * kinematics.momentum(second)
        q2 = kinematics.mass(pair) ** 2
        return self.form_factor.rate(q2, self.masses, cosine) / self._phase_space(q2) / self._mean
