"""The amplitude of a decay chain: its spin factors, barriers and lineshapes."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, reduce
from operator import add, mul

from charmtag.amplitude.lineshapes.dynamics import Dynamics, Moved, moved_of, resonance_of
from charmtag.amplitude.model.chains import Chain, Node
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.model.semileptonic import BLOCK
from charmtag.amplitude.spin.covariant import Covariant
from charmtag.amplitude.spin.currents import Currents
from charmtag.amplitude.spin.helicity import Helicity
from charmtag.amplitude.spin.momenta import Momenta
from charmtag.amplitude.spin.tensors import Vector
from charmtag.amplitude.spin.zemach import zemach_factor
from charmtag.compute.symbols import Complex, Real

Lineshapes = Callable[[Node, Moved], Complex]
# Spin factors by their tree, their Pauli matrix, and the moved parameters that they depend on.
Spins = dict[tuple[Node, str, Moved], list[Complex]]


class Formulas:
    """A model's amplitudes at the four-momenta `daughters`, in GeV, of the decay as written.

    Their components are symbols, or arrays with one entry for each event. `known_spins` are
    any of the `spins` that have been computed for the same daughters already.
    """

    def __init__(
        self,
        model: Model,
        daughters: Sequence[Vector] | Mapping[int, Vector],
        known_spins: Spins | None = None,
    ) -> None:
        self.model, self.momenta = model, Momenta(daughters)
        self.spins: Spins = dict(known_spins or {})
        self._covariant = Covariant(self.momenta, model.contraction, model.parent.name)
        masses = [daughter.mass for daughter in model.daughters]
        self._helicity = Helicity(
            self.momenta, model.daughter_numbers, masses, model.polarisation is not None
        )
        # Chains share most of these.
        for name in ("_terms", "_barrier", "_semileptonic"):
            setattr(self, name, cache(getattr(self, name)))

    def chain(
        self, chain: Chain, moved: Moved = (), lineshape: Lineshapes | None = None
    ) -> list[Complex]:
        """Return a chain's amplitude in each spin state, symmetrised and times its coefficient.

        `moved` gives other values to lineshape parameters. If `lineshape` is given, it is called
        for each resonance in place of the model's.
        """
        by_tree = []
        for tree, sign in zip(chain.trees, chain.signs, strict=True):
            shapes = [
                (lineshape or self.lineshape)(node, moved_of(node, moved))
                for node in tree.resonant_nodes()
            ]
            barriers = [self._barrier(node, moved_of(node, moved)) for node in tree.vertices()]
            shape, barrier = reduce(mul, shapes, 1.0), reduce(mul, barriers)
            of_spin = moved_of(tree, moved) if self.model.projector == "pole" else ()
            if self.model.form_factors and tree.name == self.model.parent.name:
                poles = tuple(pair for pair in moved if resonance_of(pair[0]) == BLOCK)
                factors = self._semileptonic(_without_terms(tree.children[0]), tree.term, poles)
            else:
                factors = self._spin_factors(_without_terms(tree), chain.polarisation, of_spin)
            if len(factors) == 1:  # a real factor, which is cheaper to multiply first
                by_tree.append([shape * (factors[0] * barrier * sign)])
            else:
                by_tree.append([factor * (shape * (barrier * sign)) for factor in factors])
        return [reduce(add, state) * chain.coefficient for state in zip(*by_tree, strict=True)]

    def spin_factors(self, tree: Node, pauli: str = "") -> list[Complex]:
        """Return a chain's angular factor in each spin state, for one order of the daughters."""
        return self._spin_factors(_without_terms(tree), pauli, ())

    def lineshape(self, node: Node, moved: Moved = ()) -> Complex:
        return self._terms(_without_terms(node), moved)[node.term]

    def _terms(self, node: Node, moved: Moved) -> Mapping[str, Complex]:
        dynamics = Dynamics(self.model, moved)
        vertex = dynamics.vertex(node, *self.momenta.masses_squared(node))
        return dynamics.shape(node).amplitudes(vertex)

    def _barrier(self, node: Node, moved: Moved) -> Real:
        return Dynamics(self.model, moved).barrier(node, *self.momenta.masses_squared(node))

    @cached_property
    def _currents(self) -> Currents:
        return Currents(self.momenta, self.model.parent, self.model.daughters)

    def _semileptonic(self, hadrons: Node, term: str, poles: Moved) -> list[Complex]:
        """Return one term of the currents, times the spin factor of the decay of the `hadrons`."""
        assert self.model.form_factors
        form_factors = self.model.form_factors.at(dict(poles))
        if hadrons.spin:
            return self._currents.states(term, self._covariant.polarisation(hadrons), form_factors)
        (factor,) = self._covariant.states(hadrons)
        return [state * factor for state in self._currents.states(term, (), form_factors)]

    def _spin_factors(self, tree: Node, pauli: str, moved: Moved) -> list[Complex]:
        if (key := (tree, pauli, moved)) not in self.spins:
            self.spins[key] = self._new_spin_factors(*key)
        return self.spins[key]

    def _new_spin_factors(self, tree: Node, pauli: str, moved: Moved) -> list[Complex]:
        model = self.model
        if model.formalism == "helicity":
            spin = model.polarisation if tree.name == model.parent.name else None
            return self._helicity.states(tree, pauli, spin.populations if spin else None)
        if model.formalism == "zemach":
            resonance = max(tree.children, key=lambda child: len(child.leaves))
            at_pole = model.projector == "pole"
            mass = Dynamics(model, moved).nominal_mass(resonance) if at_pole else None
            return [zemach_factor(self.momenta, tree, mass)]
        return self._covariant.states(tree)


def _without_terms(node: Node) -> Node:
    return node._replace(term="", children=tuple(map(_without_terms, node.children)))
