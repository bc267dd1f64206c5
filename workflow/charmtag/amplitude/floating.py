"""The likelihood as a function of lineshape parameters, recomputing only what depends on them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from charmtag.amplitude.chains import Node
from charmtag.amplitude.costs import FloatingCost, ReferenceCost
from charmtag.amplitude.evaluate import BLOCK, Block, amplitudes
from charmtag.amplitude.likelihood import FitSample, Likelihood
from charmtag.amplitude.lineshapes import lineshape
from charmtag.amplitude.model import Model
from charmtag.amplitude.samples import Sample
from charmtag.arrays import Array, chunks


class VaryingAmplitudes:
    """The amplitudes of fixed events, while the lineshapes of the resonances `held` change.

    Spin factors, barriers and all other lineshapes are computed once.
    """

    def __init__(self, model: Model, events: Array, held: set[str]) -> None:
        names = list(model.amplitudes)
        varying = {chain.amplitude for chain in model.chains if chain.resonances() & held}
        self.columns = [k for k, name in enumerate(names) if name in varying]
        self.values = amplitudes(model, events)
        trees = [
            (chain, tree)
            for chain in model.chains
            if chain.amplitude in varying
            for tree in chain.trees
        ]
        self.terms = [
            (
                self.columns.index(names.index(chain.amplitude)),
                [n for n in tree.resonant_nodes() if n.name in held],
            )
            for chain, tree in trees
        ]
        self.factors = np.empty((len(trees), len(events)), dtype=complex)
        self.masses: dict[Node, Array] = {
            node: np.empty((3, len(events))) for _, nodes in self.terms for node in nodes
        }
        for rows in chunks(len(events), BLOCK):
            block = Block(model, events[rows], held)
            for k, (chain, tree) in enumerate(trees):
                self.factors[k, rows] = chain.coefficient * block.amplitude(tree)
            for node, masses in self.masses.items():
                masses[:, rows] = block.masses_squared(node)

    def at(self, model: Model) -> Array:
        """Return (events, amplitudes). The next call overwrites the array."""
        shapes = {
            node: lineshape(model, node.name, node.wave, *own) for node, own in self.masses.items()
        }
        varying = np.zeros((len(self.columns), len(self.values)), dtype=complex)
        for (column, nodes), factor in zip(self.terms, self.factors, strict=True):
            for node in nodes:
                factor = factor * shapes[node]
            varying[column] += factor
        self.values[:, self.columns] = varying.T
        return self.values


class _VaryingSample:
    def __init__(self, model: Model, sample: Sample, held: set[str]) -> None:
        self.nominal = sample.for_fit(model)
        self.data = VaryingAmplitudes(model, sample.fitted_events().momenta, held)
        self.mc = VaryingAmplitudes(model, sample.mc, held)
        self.weights = sample.mc_weights / sample.mc_weights.sum()

    def at(self, model: Model) -> FitSample:
        mc, columns = self.mc.at(model), self.mc.columns
        overlaps = self.nominal.overlaps.copy()
        overlaps[columns] = (mc[:, columns].conj().T * self.weights) @ mc
        overlaps[:, columns] = overlaps[columns].conj().T
        return replace(self.nominal, amplitudes=self.data.at(model).copy(), overlaps=overlaps)


def floating_cost(
    model: Model, samples: Sequence[Sample], couplings: Array, reference: int, start: Array
) -> FloatingCost:
    """Return the cost about `couplings` and `start`; constraints centre on the model's values."""
    free = model.free_parameters
    held = {name.rpartition(".")[0] for name in free}
    varying = [_VaryingSample(model, sample, held) for sample in samples]

    def likelihood_at(values: tuple[float, ...]) -> Likelihood:
        moved = model.with_free_values(values)
        return Likelihood([each.at(moved) for each in varying])

    fixed = ReferenceCost(likelihood_at(tuple(start)), couplings, reference)
    centres = np.array([model.parameters[name] for name in free])
    return FloatingCost(fixed, likelihood_at, start, centres, np.array([*free.values()]))
