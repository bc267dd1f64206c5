"""What a model's amplitudes, groups and resonances are called in figures and tables."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from charmtag.amplitude.model.schema import Model
from charmtag.physics.descriptors import Descriptor, parse_chain
from charmtag.physics.notation import chains_math, particle_math
from charmtag.settings.documents import overlay


def _chains_by_name(model: Model) -> dict[str, list[Descriptor]]:
    """Return the chains of each amplitude, of each of its parts, and of each group."""
    chains: dict[str, list[Descriptor]] = {}
    for name, amplitude in model.amplitudes.items():
        parts = {part: [parse_chain(text)] for part, text, _ in amplitude.parts(name)}
        chains |= {name: [chain for [chain] in parts.values()]} | parts
    return chains | {name: _joined(chains, members) for name, members in model.groups.items()}


def _joined(chains: dict[str, list[Descriptor]], names: Iterable[str]) -> list[Descriptor]:
    return [chain for name in names for chain in chains[name]]


def _as_math(label: str) -> str:
    """Turn text with math between dollar signs into math alone."""
    pieces = enumerate(label.split("$"))
    return "".join(p if k % 2 else rf"\mathrm{{{p}}}".replace(" ", r"\ ") for k, p in pieces if p)


def amplitude_labels(model: Model, *, with_parent: bool = False) -> dict[str, str]:
    r"""Return the label of each amplitude, part (`NAME.2`), group and ratio, by its name.

    A label is text with math between dollar signs, such as `$[\phi \rho^{+}]_{S}$`. It is the one
    that the model file gives, or else the decay that the chains describe. Those that would read
    alike show all their daughters, and then their names.

    Args:
        with_parent: whether a decay begins like `D_{s}^{+} \to`. A legend is better without.
    """
    chains = _chains_by_name(model)
    own = {name: _as_math(text) for name, text in model.labels.items() if name in model.resonances}
    math = {name: chains_math(found, own) for name, found in chains.items()}
    for name in _alike(math, model):
        math[name] = chains_math(chains[name], own, in_full=True)
    start = rf"{particle_math(model.parent.name)} \to " * with_parent
    labels = {name: f"${start}{text}$" for name, text in math.items()}
    labels |= {name: f"{labels[name]} ({name})" for name in _alike(math, model)}
    for name, ratio in model.ratios.items():
        sides = (_joined(chains, names) for names in (ratio.numerator, ratio.denominator))
        labels[name] = " / ".join(f"${chains_math(side, own)}$" for side in sides)
    labels |= {name: model.labels[name] for name in model.groups if name in model.labels}
    labels |= {name: one.label for name, one in model.amplitudes.items() if one.label}
    return labels | {name: one.label for name, one in model.ratios.items() if one.label}


def _alike(math: dict[str, str], model: Model) -> list[str]:
    uses = Counter(math[name] for name in model.amplitudes)
    return [name for name in model.amplitudes if uses[math[name]] > 1]


def resonance_labels(model: Model) -> dict[str, str]:
    """Return the label of each resonance, by its name."""
    nodes = {
        node.name: Descriptor(model.parent.name, None, (node,))
        for found in _chains_by_name(model).values()
        for chain in found
        for node in chain.resonances()
    }
    derived = {name: particle_math(name) for name in model.resonances}
    derived |= {
        name: chains_math([node], {})
        for name, node in nodes.items()
        if derived[name].startswith(r"\mathrm")
    }
    return {name: model.labels.get(name) or f"${math}$" for name, math in derived.items()}


def given_labels(model: Model) -> dict[str, Any]:
    """Return the labels that a model's file gives, laid out as there. A dump leaves them out."""
    found: dict[str, Any] = {
        "amplitudes": {k: {"label": a.label} for k, a in model.amplitudes.items() if a.label},
        "ratios": {k: {"label": ratio.label} for k, ratio in model.ratios.items() if ratio.label},
        "labels": model.labels,
    }
    return {key: labels for key, labels in found.items() if labels}


def with_labels(model: Model, labels: dict[str, Any]) -> Model:
    """Return a stored model with the labels that `given_labels` returned of it."""
    return Model.model_validate(overlay(model.model_dump(mode="json"), labels)) if labels else model
