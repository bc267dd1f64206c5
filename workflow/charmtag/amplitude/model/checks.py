"""What a model file must obey as a whole, and what in it looks like a mistake."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from charmtag.amplitude.lineshapes.flatte import Flatte
from charmtag.amplitude.lineshapes.shapes import BreitWigner, GounarisSakurai, Narrow
from charmtag.amplitude.lineshapes.spline import Spline
from charmtag.amplitude.model.chains import Chain
from charmtag.amplitude.model.coupling_keys import FORMULA, PARTS
from charmtag.amplitude.model.semileptonic import BLOCK, POLES, Roles
from charmtag.core.errors import SettingError, checked_at, require_known
from charmtag.core.units import doubts_about_phase, require_gev
from charmtag.expressions.algebra import parse_algebra
from charmtag.physics.descriptors import Descriptor
from charmtag.physics.missing import is_neutrino
from charmtag.settings.documents import after_their_needs

if TYPE_CHECKING:
    from charmtag.amplitude.model.schema import Model

_FARTHEST_POLE = 10  # in masses of the parent
_HEAVIEST_PARENT = 200.0  # GeV, which admits the Higgs boson but no kaon in MeV
_MEV_POLE = 1000.0  # a lighter pole may stand for a form factor that is nearly constant
_USE_HELICITY = "use formalism: helicity"


def require_consistent(model: "Model") -> None:
    """Raise SettingError at the first key that contradicts the others."""
    checked_at(("decay",), _check_decay, model)
    _check_formalism(model)
    _check_resonances(model)
    require_known(("reference",), "amplitude", model.reference, model.amplitudes)
    reference = model.amplitudes[model.reference]
    if not (reference.magnitude or reference.fraction):
        raise SettingError(("reference",), "its coupling is zero or tied; choose a large amplitude")
    known = [*model.amplitudes, *dict.fromkeys(chain.part for chain in model.chains)]
    for name, members in model.groups.items():
        if name in known:
            raise SettingError(("groups", name), "an amplitude has this name; choose another")
        _require_all(("groups", name), members, known)
    for name, ratio in model.ratios.items():
        _require_all(("ratios", name), ratio.numerator + ratio.denominator, known)
    _check_narrow_particles(model)
    _check_order_of_baryons(model)
    _check_couplings(model)
    _check_poles(model)


def require_in_formalism(model: "Model", chain: Descriptor) -> None:
    """Refuse what only helicity amplitudes can describe."""
    for particle in () if model.formalism == "helicity" else (chain, *chain.resonances()):
        shape = None if particle is chain else model.resonances.get(particle.name)
        if shape and "/" in shape.jp:
            raise ValueError(f"{particle.name} has a half-integer spin; {_USE_HELICITY}")
        has_labels = shape and not all(label[:1].isalpha() for label in shape.wave_couplings())
        if has_labels or (particle.wave and particle.wave.helicities):
            raise ValueError(f"{particle.name} has helicities for a wave; {_USE_HELICITY}")


def _require_all(key: tuple[str, ...], members: list[str], known: list[str]) -> None:
    for member in members:
        require_known(key, "amplitude or part", member, known)


def _check_decay(model: "Model") -> None:
    particles = [model.parent, *model.daughters]
    if model.formalism == "semileptonic":
        Roles.of(model.daughters)
        if model.parent.spin:
            raise ValueError("the form factors are those of a parent without spin; use a meson")
    elif model.formalism != "helicity":
        if any(one.pdg_id and is_neutrino(one.name) for one in model.daughters):
            raise ValueError("it has a neutrino; use formalism: semileptonic")
        for particle in particles:
            if particle.spin != 0:
                raise ValueError(f"{particle.name} has spin; {_USE_HELICITY}")
        if len(model.daughters) < 3:
            raise ValueError("an amplitude model without spins needs at least three daughters")
    if sum(particle.spin for particle in particles) % 1:
        raise ValueError("angular momentum forbids an odd number of fermions; check the names")
    if sum(daughter.mass for daughter in model.daughters) >= model.parent.mass:
        raise ValueError("the daughters outweigh the parent; masses are in GeV")
    charges = [particle.charge for particle in particles if particle.charge is not None]
    if len(charges) == len(particles) and charges[0] != sum(charges[1:]):
        raise ValueError("charge is not conserved; check the daughters' signs")


def _check_formalism(model: "Model") -> None:
    if model.formalism == "zemach" and len(model.daughters) != 3:
        raise SettingError(("formalism",), "zemach is for three daughters; use covariant")
    if model.formalism == "semileptonic" and not model.form_factors:
        raise SettingError((BLOCK,), "this is required; give r_V, r_2, m_V and m_A")
    for key, default, user in (
        (BLOCK, None, "semileptonic"),
        ("contraction", "mixed", "covariant"),
        ("projector", "event", "zemach"),
    ):
        if getattr(model, key) != default and model.formalism != user:
            raise SettingError((key,), f"only formalism: {user} has this choice; remove it")
    if polarisation := model.polarisation:
        states, populations = round(2 * model.parent.spin) + 1, polarisation.populations
        if states == 1:
            raise SettingError(("polarisation",), f"the {model.parent.name} has no spin; remove it")
        if (populations and len(populations) != states) or (polarisation.axes and states > 2):
            raise SettingError(
                ("polarisation",), f"give the populations of its {states} helicities"
            )


def _check_poles(model: "Model") -> None:
    if not model.form_factors:
        return
    if BLOCK in model.resonances:
        raise SettingError(("resonances", BLOCK), "the form factors have this name; rename it")
    for key in POLES:
        mass, least = getattr(model.form_factors, key), model.highest_lepton_mass
        if mass <= least:
            raise SettingError(
                (BLOCK, key), f"the pole lies inside the range of q²; put it above {least:.3f} GeV"
            )
        if mass > _MEV_POLE:
            checked_at((BLOCK, key), require_gev, mass)


def _check_resonances(model: "Model") -> None:
    for name, resonance in model.resonances.items():
        sizes = {key: getattr(resonance, key, None) or 0.0 for key in ("mass", "width", "q0_mass")}
        sizes["knots"] = max(getattr(resonance, "knots", [0]))
        sizes["poles"] = max((pole.mass for pole in getattr(resonance, "poles", [])), default=0)
        for key, value in sizes.items():
            if value > _FARTHEST_POLE * model.parent.mass:
                checked_at(("resonances", name, key), require_gev, value)
        for key, particle in resonance.particles():
            checked_at(("resonances", name, key), model.species, particle)
        for key, leader in resonance.equals.items():
            checked_at(("resonances", name, "equals", key), _check_tie, model, name, key, leader)
    if model.parent.name in model.resonances:
        raise SettingError(("resonances", model.parent.name), "that is the parent; rename it")


def _check_tie(model: "Model", follower: str, key: str, leader: str) -> None:
    leaders = {
        f"{name}.{parameter}": value
        for name, shape in model.resonances.items()
        for parameter, value in shape.values().items()
        if parameter not in shape.equals
    }
    require_known((), "untied parameter", leader, leaders)
    if leaders[leader] != model.resonances[follower].values()[key]:
        raise ValueError(f"{leader} is {leaders[leader]}; give both the same value")


def _narrow_in(model: "Model", chain: Chain) -> set[tuple[str, tuple[int, ...]]]:
    nodes = chain.trees[0].resonant_nodes()
    return {
        (one.name, one.leaves) for one in nodes if isinstance(model.resonances[one.name], Narrow)
    }


def _check_narrow_particles(model: "Model") -> None:
    first, *others = model.chains
    for chain in others:
        for name, _ in sorted(_narrow_in(model, chain) ^ _narrow_in(model, first)):
            raise SettingError(
                ("amplitudes", chain.amplitude),
                f"it differs from {first.amplitude} in the narrow {name}, so they cannot "
                "interfere; give every chain that particle, or give it a width",
            )
    for node in first.trees[0].vertices() if model.narrow_masses else ():
        mass = model.narrow_masses.get(node.leaves, model.parent.mass)
        if sum(model.threshold(child.leaves) for child in node.children) >= mass:
            raise SettingError(
                ("resonances",),
                f"the daughters of {node.name} outweigh it; check the narrow masses",
            )


def _check_order_of_baryons(model: "Model") -> None:
    """Decay asymmetries compare the chains as they are written."""
    orders: dict[tuple[str, ...], list[str]] = {}
    for chain in model.chains:
        for node in (node for node in chain.trees[0].vertices() if node.spin % 1):
            names = [child.name for child in node.children]
            if names != (first := orders.setdefault((node.name, *sorted(names)), names)):
                raise SettingError(
                    ("amplitudes", chain.amplitude),
                    f"an earlier chain has {node.name}{{{','.join(first)}}}; keep that order",
                )


def _check_couplings(model: "Model") -> None:
    for name in model.couplings.keys() & model.amplitudes.keys():
        raise SettingError(("couplings", name), "an amplitude has this name; choose another")
    named, needs = model.named_couplings, {}
    # Any will do, as long as they differ, so that no difference of two is 0.
    everything = {name: 0.6 + 0.1j * (number + 1) for number, name in enumerate(named)}
    inner = {name: value for name, value in everything.items() if name not in model.amplitudes}
    for name, coupling in named.items():
        if coupling.equals:
            block = "amplitudes" if name in model.amplitudes else "couplings"
            is_listed = name in model.amplitudes or name in model.couplings
            key = (block, name, "equals") if is_listed else ("resonances", name.rpartition(".")[0])
            formula = parse_algebra(coupling.equals)
            checked_at(key, formula.check, everything if name in model.amplitudes else inner)
            needs[name] = formula.names & named.keys()
            checked_at(key, after_their_needs, needs, "equals")
    for chain in model.chains:
        for factor in (factor for factor in chain.factors if factor.startswith(FORMULA)):
            formula = parse_algebra(factor.removeprefix(FORMULA))
            checked_at(("amplitudes", chain.amplitude, "chains"), formula.check, inner)
    violation = model.amplitudes[model.reference].cp_violation
    if violation and set(violation.fixed) != set(PARTS):
        raise SettingError(
            ("amplitudes", model.reference, "cp_violation"),
            "the reference sets the scale and phase of both charges; remove this, or fix it",
        )


def doubts(model: "Model") -> list[str]:
    """Point out numbers that look like MeV or degrees, and shapes that do not suit their range."""
    found = [
        f"resonances.{name}.{text}"
        for name, resonance in model.resonances.items()
        for text in resonance.unit_warnings()
    ]
    for name, coupling in model.named_couplings.items():
        block = next(
            (key for key in ("amplitudes", "couplings") if name in getattr(model, key)), ""
        )
        texts = doubts_about_phase(coupling.phase or 0.0)
        found += [f"{block or 'resonances'}.{name}.phase: {text}" for text in texts]
    if model.parent.mass > _HEAVIEST_PARENT:
        found.append(f"particles.{model.parent.name}.mass: it looks like MeV; write all in GeV")
    return [*found, *dict.fromkeys(_doubts_about_ranges(model))]


def _doubts_about_ranges(model: "Model") -> Iterator[str]:
    for node in model.resonant_nodes():
        shape, (low, high), key = (
            model.resonances[node.name],
            model.mass_range(node),
            f"resonances.{node.name}",
        )
        is_running = isinstance(shape, BreitWigner | GounarisSakurai) and len(node.leaves) == 2
        if is_running and shape.peak()[0] < low and model.barrier.below_threshold == "modulus":
            yield (
                f"{key}: its mass lies below the threshold of {low:.4f} GeV, where a running "
                "width has no meaning; consider shape: flatte"
            )
        if isinstance(shape, Spline) and not (shape.knots[1] > low and shape.knots[-2] < high):
            yield f"{key}.knots: keep all but the outer two between {low:.4f} and {high:.4f} GeV"
        for channel in shape.channels if type(shape) is Flatte else ():
            a, b = map(model.mass_of, channel.daughters)
            if abs(a - b) > low:
                yield (
                    f"{key}: below {abs(a - b):.4f} GeV the closed channel "
                    f"{' '.join(map(str, channel.daughters))} absorbs; consider shape: "
                    "dispersive_flatte"
                )
