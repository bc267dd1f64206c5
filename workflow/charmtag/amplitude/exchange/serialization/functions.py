"""The format's lineshapes, as the keys of resonances."""

import re
from pathlib import Path

import numpy as np

from charmtag.amplitude.exchange.couplings import number_text
from charmtag.amplitude.exchange.formulas import breakup_text, complex_root, damping_text
from charmtag.amplitude.exchange.serialization import schema
from charmtag.amplitude.exchange.sources import at, unsupported
from charmtag.amplitude.lineshapes.barriers import breakup_squared
from charmtag.amplitude.lineshapes.base import Vertex, parse_lineshape
from charmtag.core.arrays import Array
from charmtag.core.errors import suggest
from charmtag.expressions.algebra import parse_algebra
from charmtag.settings.documents import Schema, Tree, validate

_NAME = r"(?<![\w.])[^\W\d]\w*(?!\w|\s*\()"


class Functions:
    """A file's functions. In older files, `gsq` is multiplied by the mass if `has_mass_factor`."""

    def __init__(self, path: Path, functions: list[schema.Function], has_mass_factor: bool) -> None:
        self._path, self._has_mass_factor = path, has_mass_factor
        self.by_name = {function.name: function for function in functions}

    def origin(self, name: str) -> str:
        return f"{self._path}: function {name[:80]}"

    def form_factor(self, name: str) -> schema.FormFactor:
        if not name:
            return schema.FormFactor.model_validate({"type": "MomentumPower", "l": 0})
        return self._as(schema.FormFactor, name)

    def lineshape(self, name: str, masses: tuple[float, float] | None = None) -> Tree:
        """Return the keys for a decay into daughters of these `masses`, or else into its own."""
        kind = self._as(schema.Function, name).type
        with at(self.origin(name)):
            if kind == "BreitWigner":
                return _breit_wigner(self._as(schema.BreitWigner, name), masses)
            if kind == "MultichannelBreitWigner":
                return self._multichannel(self._as(schema.Multichannel, name))
            if kind == "Polynomial":
                numbers = enumerate(self._as(schema.Polynomial, name).coefficients)
                text = " + ".join(number_text(c) + f" * s^{n}" * (n > 0) for n, c in numbers)
                return {"shape": "flat"} if text == "1" else {"shape": "formula", "formula": text}
            if kind == "generic_function":
                return _expression(self._as(schema.Expression, name))
            raise unsupported(f"the type {kind}", "write it as a generic_function")

    def values(self, name: str, s: Array) -> Array:
        """Evaluate a lineshape at squared masses, with the code that a model would use."""
        keys, extra = self.lineshape(name), self.by_name[name].model_extra or {}
        is_running = "shape" not in keys
        sa, sb = (float(extra[key]) ** 2 if is_running else 0.0 for key in ("ma", "mb"))
        vertex = Vertex(
            *(s, sa, sb, keys.get("width_wave", 0), keys.get("radius", 0.0), float),
            lambda mass: breakup_squared(mass**2, sa, sb),
        )
        with at(self.origin(name)), np.errstate(all="ignore"):
            return parse_lineshape({"jp": "0+", **keys}).amplitude(vertex) + np.zeros(len(s))

    def peak(self, name: str, low: float, high: float) -> Tree:
        """Return the mass and the width of a formula's peak, which guide the sampler."""
        masses = np.linspace(low, high, 2001)[1:-1]
        heights = np.nan_to_num(np.abs(self.values(name, masses**2)))
        above = masses[heights > heights.max() / 2**0.5]
        if len(above) < 2 or above[0] == masses[0] or above[-1] == masses[-1]:
            return {}
        peak = {"mass": masses[heights.argmax()], "width": np.ptp(above)}
        return {key: float(f"{value:.3g}") for key, value in peak.items()}

    def _as(self, kind: type[Schema], name: str) -> Schema:
        if name not in self.by_name:
            raise ValueError(f"there is no function '{name}'; {suggest(name[:80], self.by_name)}")
        return validate(kind, self.by_name[name].model_dump(), self.origin(name))

    def _multichannel(self, function: schema.Multichannel) -> Tree:
        scale, channels = function.mass if self._has_mass_factor else 1.0, function.channels
        if not any(channel.orbital for channel in channels):
            listed = [{"daughters": [c.ma, c.mb], "coupling": scale * c.gsq} for c in channels]
            return {"shape": "flatte", "mass": function.mass, "channels": listed}
        widths = " + ".join(f"g{n} * {_rho(channel)}" for n, channel in enumerate(channels, 1))
        return {
            "shape": "formula",
            "formula": f"1 / (mass^2 - s - i * ({widths}))",
            "mass": function.mass,
            "parameters": {f"g{n}": scale * channel.gsq for n, channel in enumerate(channels, 1)},
        }


def _rho(channel: schema.Channel) -> str:
    """Return the phase space times the squared barrier."""
    q2 = breakup_text(channel.ma, channel.mb)
    z2, wave = f"{q2} * {channel.radius}^2", channel.orbital
    barrier = f" * ({z2})^{wave} / {damping_text(z2, wave)}" * bool(wave)
    return f"2 * {complex_root(q2)} / sqrt(s){barrier}"


def _breit_wigner(function: schema.BreitWigner, masses: tuple[float, float] | None) -> Tree:
    pole, stated = {"mass": function.mass, "width": function.width}, (function.ma, function.mb)
    if function.mass > sum(stated) and np.allclose(
        sorted(stated), sorted(masses or stated), 0, 1e-9
    ):
        return pole | {"radius": function.radius, "width_wave": function.orbital}
    at_pole = re.sub(r"\bs\b", "mass^2", rho := _rho(function))
    formula = f"1 / (mass^2 - s - i * mass * width * ({rho}) / ({at_pole}))"
    return {"shape": "formula", "formula": formula, **pole}


def _expression(function: schema.Expression) -> Tree:
    """It is in Julia's syntax. Its other keys are constants, and the one unknown name is s."""
    text = re.sub(
        r"(?<![\w.])(\d[\d.]*(?:e[+-]?\d+)?)im\b", r"(\1 * i)", function.expression[:50_000]
    )
    constants = {"i": "i", "im": "i", "pi": "pi", "π": "pi"}
    for key, value in (function.model_extra or {}).items():
        if isinstance(value, int | float):
            constants[key] = f"({value!r})"
    if len(unknown := {*re.findall(_NAME, text)} - constants.keys()) > 1:
        raise ValueError(f"only one of {', '.join(sorted(unknown))} can be s; define the others")
    formula = re.sub(_NAME, lambda name: constants.get(name[0], "s"), text).replace("(1 * i)", "i")
    parse_algebra(formula).check({"s": np.ones(2)})
    return {"shape": "formula", "formula": formula}
