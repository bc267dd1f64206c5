"""The columns that describe one side of a tag: masses, daughters and their properties."""

from collections.abc import Container

import numpy as np

from charmtag.compute.jit import kernel_in_place, kernel_inlined
from charmtag.core.arrays import Array, Table
from charmtag.formats.candidates import daughter_vectors
from charmtag.physics import kinematics
from charmtag.physics.particles import species
from charmtag.reconstruction.builder import Builder, Particles
from charmtag.reconstruction.columns import numbered
from charmtag.reconstruction.extras import EXTRAS, softest_pion
from charmtag.reconstruction.settings import SIDE_VARIABLES, Side


@kernel_in_place
def _fill_masses(p4: Array, events: Array, collisions: Array, mass: float, results: Array) -> None:
    """Fill the squared recoil and beam-constrained masses, and ΔE, in the collision's frame."""
    for i in range(len(p4)):
        meson, total = p4[i], collisions[events[i]]
        energy = np.sqrt(_product(total, total))
        meson_energy = _product(meson, total) / energy
        square = meson_energy**2 - _product(meson, meson)
        results[0, i] = (energy - np.sqrt(square + mass**2)) ** 2 - square
        results[1, i], results[2, i] = energy**2 / 4 - square, meson_energy - energy / 2


@kernel_inlined
def _product(a: Array, b: Array) -> float:
    return a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3]


def side_variables(mesons: Particles, collisions: Array, names: Container[str]) -> Table:
    """Return the mesons' mass, recoil mass, beam-constrained mass and ΔE, in GeV.

    `collisions` holds each event's four-momentum, with the shape (events, 4). If `names` has
    pion_p, the momentum of the softest pion is added.
    """
    recoil, constrained, delta_e = results = np.empty((3, len(mesons)))
    _fill_masses(mesons["p4"], mesons["event"], collisions, species(mesons.tree.name).mass, results)
    variables = {
        "mass": mesons["mass"],
        "mrec": kinematics.signed_root(recoil),
        "mbc": kinematics.signed_root(constrained),
        "delta_e": delta_e,
    }
    if "pion_p" in names:
        variables["pion_p"] = softest_pion(mesons.descendants(), len(mesons))
    return variables


def side_columns(prefix: str, mesons: Particles, side: Side, builder: Builder) -> Table:
    """Return the table columns of one side, whose names start with `prefix`: tag or sig."""
    variables = side_variables(mesons, builder.detected.collision, SIDE_VARIABLES)
    variables |= {name: EXTRAS[name](builder, mesons) for name in side.extras}
    inner = [node for node in mesons.descendants() if node.lists]
    for label, particles in zip(numbered([node.tree.label for node in inner]), inner, strict=True):
        for key in {"mass", "chi2", "flight", "cos_theta"} & particles.columns.keys():
            variables[f"{label}_{key}"] = particles[key]
        if builder.detected.is_mc:
            variables[f"{label}_matched"] = builder.truth(particles) >= 0
    columns = {f"{prefix}_{key}": value for key, value in variables.items()}
    daughters, tracks = mesons.daughters, builder.detected.tracks.table
    for name, daughter in zip(daughter_vectors(prefix, len(daughters)), daughters, strict=True):
        columns |= kinematics.as_columns(name, daughter["p4"])
        for key in side.track_columns if daughter.tree.is_track else ():
            columns[f"{name}_{key}"] = tracks[key][daughter["row"]]
    return columns


def photon_columns(prefix: str, mesons: Particles) -> Table:
    """Return a side's measured photons; of each diphoton the more energetic comes first."""
    photons: list[Array] = []
    for parent in [mesons, *mesons.descendants()]:
        direct = [daughter["p4"] for daughter in parent.daughters if daughter.tree.name == "gamma"]
        if direct:
            stacked = np.stack(direct)
            order = np.argsort(-stacked[:, :, :1], axis=0)
            photons.extend(np.take_along_axis(stacked, order, axis=0))
    columns: Table = {}
    for name, p4 in zip(daughter_vectors(f"{prefix}_gamma", len(photons)), photons, strict=True):
        columns |= kinematics.as_columns(name, p4)
    return columns
