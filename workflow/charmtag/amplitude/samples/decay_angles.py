"""The five variables of a semileptonic decay: the hadrons' mass, q², and three angles."""

import numpy as np

from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.model.semileptonic import Roles
from charmtag.amplitude.spin.currents import on_mass_shell
from charmtag.core.arrays import Array
from charmtag.physics.kinematics import mass, to_rest_frame


def semileptonic_variables(model: Model, events: Array) -> dict[str, Array]:
    """Return `mass` in GeV, `q2` in GeV², `cos_theta_V`, `cos_theta_l`, and `chi` in radians.

    `events` are four-momenta in GeV, with shape (events, daughters, 4). θ_V is the angle of the
    first hadron in the hadrons' rest frame, and θ_l that of the charged lepton in the leptons'.
    Each is measured from its system's flight in the parent's rest frame. χ turns the first
    hadron into the lepton, about the leptons' flight. Among three or more hadrons, the normal to
    the first two stands for the first.
    """
    roles, parent = Roles.of(model.daughters), events.sum(axis=1)
    at_rest = events.copy()
    for position in (roles.lepton, roles.neutrino):
        p4 = on_mass_shell([*events[:, position].T], model.daughters[position].mass, [*parent.T])
        at_rest[:, position] = np.column_stack(p4)
    at_rest = to_rest_frame(at_rest, at_rest.sum(axis=1, keepdims=True))
    hadrons = at_rest[:, list(roles.hadrons)].sum(axis=1)
    leptons = at_rest[:, roles.lepton] + at_rest[:, roles.neutrino]
    first, second = (to_rest_frame(at_rest[:, k], hadrons)[:, 1:] for k in roles.hadrons[:2])
    hadron = _unit(first if len(roles.hadrons) == 2 else np.cross(first, second))
    lepton = _unit(to_rest_frame(at_rest[:, roles.lepton], leptons)[:, 1:])
    axis = _unit(hadrons[:, 1:])
    cos_hadron, cos_lepton = _dot(hadron, axis), -_dot(lepton, axis)
    cos_chi = _dot(hadron, lepton) + cos_hadron * cos_lepton  # times both sines, as is sin χ
    return {
        "mass": mass(hadrons),
        "q2": mass(leptons) ** 2,
        "cos_theta_V": cos_hadron,
        "cos_theta_l": cos_lepton,
        "chi": np.arctan2(_dot(np.cross(lepton, hadron), axis), cos_chi),
    }


def _dot(a: Array, b: Array) -> Array:
    return np.sum(a * b, axis=1)


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
