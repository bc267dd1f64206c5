"""What the models of one fit share: all that can move and has the same name, but no amplitude."""

from collections.abc import Iterator, Mapping
from itertools import combinations

from charmtag.amplitude.model.factors import Factors
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.model.semileptonic import BLOCK

_Key = tuple[str, ...]


def _definitions(model: Model) -> Iterator[tuple[_Key, object]]:
    for name in dict.fromkeys(node.name for node in model.resonant_nodes()):
        # A computed table follows each model's own sub-decays.
        yield ("resonances", name), model.resonances[name].model_dump(exclude={"width_table"})
    for name, coupling in model.couplings.items():
        yield ("couplings", name), coupling
    if model.polarisation:
        yield ("polarisation", model.parent.name), model.polarisation
    if model.form_factors:
        yield (BLOCK,), model.form_factors


def _movable(model: Model) -> set[_Key]:
    free = [name for name, one in Factors(model).couplings.items() if not one.is_fixed]
    inner = [name for name in free if name not in model.amplitudes] + [*model.free_parameters]
    keys: set[_Key] = {
        ("couplings", name) if name in model.couplings else ("resonances", name.rpartition(".")[0])
        for name in inner
    }
    if model.form_factors:
        keys.add((BLOCK,))
    floats = model.polarisation and model.polarisation.floating
    return {*keys, *([("polarisation", model.parent.name)] if floats else [])}


def require_shared_alike(models: Mapping[str, Model]) -> None:
    """Raise ValueError unless each model shares something, and all state it alike.

    The `models` come by the names that messages give them.
    """
    sharing = set()
    for (first, a), (second, b) in combinations(models.items(), 2):
        mine, theirs = dict(_definitions(a)), dict(_definitions(b))
        for key in sorted(mine.keys() & theirs.keys() & (_movable(a) | _movable(b))):
            if mine[key] != theirs[key]:
                raise ValueError(
                    f"{'.'.join(key)} is shared, but {first} and {second} state it differently; "
                    "state it once with from, or rename one"
                )
            sharing |= {first, second}
    for name in (name for name in models if name not in sharing and len(models) > 1):
        raise ValueError(
            f"{name} shares nothing that floats; give a resonance or a coupling the same name in "
            "two models, or fit it alone"
        )


def with_shared_from(partner: Model, varied: Model) -> Model:
    """Return the `partner` with what it shares as a `varied` model states that."""
    tree, stated = partner.model_dump(), dict(_definitions(partner))
    movable = _movable(partner) | _movable(varied)
    changed = [
        key for key, one in _definitions(varied) if key in movable and stated.get(key, one) != one
    ]
    for key in changed:
        if (block := key[0]) in ("polarisation", BLOCK):
            tree[block] = getattr(varied, block)
        else:
            tree[block][key[1]] = getattr(varied, block)[key[1]]
    return Model.model_validate(tree) if changed else partner
