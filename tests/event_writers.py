"""The reference events of Ds+ -> K- K+ pi+ pi0, and ways to write them as other people do."""

import awkward as ak
import numpy as np
import uproot

from charmtag.physics import kinematics
from helpers import reference_events, reference_model

MODEL = reference_model("ds_kkpipi0")
MASSES = [daughter.mass for daughter in MODEL.daughters]
EVENTS = reference_events("ds_kkpipi0")
ENERGY_LAST = ("px", "py", "pz", "e")
SIGNS = np.resize([1, -1], len(EVENTS))


def write_trees(path, trees):
    with uproot.recreate(path) as file:
        for name, branches in trees.items():
            types = {key: ak.Array(values).type.content for key, values in branches.items()}
            tree = file.mktree(name, types)
            if len(next(iter(branches.values()))):
                tree.extend(branches)
    return path


def write_tree(path, name, branches):
    return write_trees(path, {name: branches})


def write_rntuple(path, name, branches):
    with uproot.recreate(path) as file:
        file.mkrntuple(name, ak.Array(branches))
    return path


def scalars(names, events=EVENTS):
    return {
        name: events[:, k, mu]
        for k, components in enumerate(names)
        for mu, name in enumerate(components)
    }


def boss_matrix(events=EVENTS, rows=6, columns=6):
    """Energy after px, py, pz; the other rows and columns are zero."""
    matrix = np.zeros((len(events), rows, columns))
    matrix[:, : events.shape[1], :4] = events[..., [1, 2, 3, 0]]
    return matrix


def matrix_rows(name, rows=range(4), axes=ENERGY_LAST):
    return [{axis: f"{name}[{k}][{mu}]" for mu, axis in enumerate(axes)} for k in rows]


def in_flight(events, momentum):
    """Boost decays at rest along x, to a parent of that momentum."""
    mass = kinematics.mass(events.sum(axis=1)).mean()
    return kinematics.to_rest_frame(events, kinematics.on_shell(np.array([-momentum, 0, 0]), mass))
