"""Reading a whole file, and verifying each of its check values."""

import cmath
from contextlib import suppress
from pathlib import Path

import numpy as np

from charmtag.amplitude.exchange.draft import Converted
from charmtag.amplitude.exchange.serialization import schema
from charmtag.amplitude.exchange.serialization.functions import Functions
from charmtag.amplitude.exchange.serialization.reading import Reader
from charmtag.amplitude.exchange.serialization.schema import CYCLIC
from charmtag.amplitude.exchange.sources import at, read_json
from charmtag.amplitude.lineshapes.barriers import breakup
from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.amplitude.model.schema import Model
from charmtag.core.arrays import Array
from charmtag.core.errors import InputError, suggest
from charmtag.physics.kinematics import on_shell, to_rest_frame
from charmtag.settings.documents import Tree, validate

TOLERANCE = 1e-8  # relative
_SOME_POINTS = ((0.21, -0.63), (0.47, 0.38), (0.83, 0.71))  # in the mass's range, and cos θ


class _Mismatch(InputError):
    pass


def dalitz_event(model: Model, spectator: int, mass: float, cosine: float) -> Array:
    """Return a decay at rest, with shape (3, 4), in which a pair has this `mass` in GeV.

    The angle is that of the pair's first particle in its frame, from opposite the `spectator`.
    """
    order = [n - 1 for n in (*CYCLIC[spectator], spectator)]
    a, b, c = masses = np.array([model.daughters[n].mass for n in order])
    if not (a + b < mass < model.parent.mass - c and abs(cosine) <= 1):
        raise ValueError("it lies outside the Dalitz plot; check it")
    q, p = breakup(mass**2, a**2, b**2), breakup(mass**2, model.parent.mass**2, c**2)
    first = q * np.array([np.sqrt(1 - cosine**2), 0, cosine])
    event = np.empty((3, 4))
    event[order] = on_shell(np.array([first, -first, [0, 0, -p]]), masses)
    return to_rest_frame(event, event.sum(axis=0))


def some_points(model: Model) -> list[tuple[float, float]]:
    """Return a few masses of the daughters 2 and 3, each with a cosine."""
    low, high = model.threshold((1, 2)), model.parent.mass - model.daughters[0].mass
    return [(low + (high - low) * share, cosine) for share, cosine in _SOME_POINTS]


def intensities(model: Model, points: list[tuple[float, float]], spectator: int = 1) -> Array:
    events = [dalitz_event(model, spectator, *point) for point in points]
    return amplitude_model(model).intensity(np.array(events))


def read_serialization(path: Path, distribution: str | None = None) -> Converted:
    return from_content(path, read_json(path), distribution)


def from_content(path: Path, content: Tree, distribution: str | None = None) -> Converted:
    """No key tells the two meanings of `gsq` apart, so the check values decide."""
    file = validate(schema.File, content, path)
    names = [source.name for source in file.distributions]
    if distribution is not None and distribution not in names:
        raise InputError(
            f"{path}: no distribution '{distribution}'; {suggest(distribution, names)}"
        )
    try:
        verified = _Verified(path, file, has_mass_factor=True)
    except _Mismatch as first:
        try:
            verified = _Verified(path, file, has_mass_factor=False)
        except _Mismatch:
            raise first from None
    name, checks = distribution or names[0], file.misc.amplitude_model_checksums
    converted = verified.converted(name)
    notes = list(converted.notes)
    if len(names) > 1 and not distribution:
        notes.append(f"this is {name}; with --distribution choose from {', '.join(names[1:])}")
    if not any(check.distribution == name for check in checks):
        notes.append(f"{name} has no check values, so nothing confirms this reading of it")
    return converted._replace(notes=notes, check_values=len(checks))


class _Verified:
    def __init__(self, path: Path, file: schema.File, has_mass_factor: bool) -> None:
        self._path, self._functions = path, Functions(path, file.functions, has_mass_factor)
        self._sources = {source.name: source for source in file.distributions}
        self._converted: dict[str, Converted] = {}
        points = {p.name: {x.name: x.value for x in p.parameters} for p in file.parameter_points}
        for check in file.misc.amplitude_model_checksums:
            origin = f"{path}: the check value of {check.distribution[:80]} at {check.point[:80]}"
            with at(origin):
                if not points.get(check.point):
                    raise ValueError("parameter_points has no values for that point; add them")
                ours = self._value(check.distribution, points[check.point])
            if not cmath.isclose(ours, check.value, rel_tol=TOLERANCE):
                raise _Mismatch(
                    f"{origin} is {check.value:.10g}, but its model gives {ours:.10g}; the file "
                    "has been edited, or follows other conventions"
                )

    def converted(self, name: str) -> Converted:
        """Leave the sum over identical daughters to the model, if that gives the same."""
        if name not in self._converted:
            given = self._path, self._sources[name], self._functions
            chosen = Reader(*given, is_symmetrised=False).converted()
            states = self._sources[name].decay_description.kinematics.final_state
            if len({state.name for state in states}) < len(states):
                with suppress(InputError):
                    other, points = Reader(*given, True).converted(), some_points(chosen.model)
                    apart, summed = (
                        intensities(reading.model, points) for reading in (chosen, other)
                    )
                    chosen = other if np.allclose(apart, summed, TOLERANCE, 0) else chosen
            self._converted[name] = chosen
        return self._converted[name]

    def _value(self, name: str, point: dict[str, float]) -> complex:
        if name not in self._sources:
            if len(point) != 1:
                raise ValueError("the point of a function has one value, its squared mass")
            return complex(self._functions.values(name, np.array([*point.values()]))[0])
        for variable in self._sources[name].variables:
            mass, _, cosine = variable.mass_phi_costheta
            for spectator, pair in CYCLIC.items():
                if variable.node == list(pair) and point.keys() >= {mass, cosine}:
                    model = self.converted(name).model
                    return complex(intensities(model, [(point[mass], point[cosine])], spectator)[0])
        raise ValueError("the point lacks the mass and the cosine of a pair in variables; add them")
