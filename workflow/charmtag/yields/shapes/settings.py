"""How a config, the command line or Python states a component's shape, parameters and size.

>>> ShapeSettings.model_validate("chebyshev:2").form
Chebyshev(degree=2)
>>> peak = {"shape": "gaussian", "parameters": {"mean": 1.968, "sigma": {"shared": "resolution"}}}
>>> ShapeSettings.model_validate(peak).parameters["mean"].is_fixed
True
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
import pydantic
from pydantic import PositiveFloat

from charmtag.core.errors import SettingError, require_known
from charmtag.settings.documents import Name, Settings
from charmtag.settings.functions import beside_its_file, movable
from charmtag.stats.parameters import Constraint, Parameter
from charmtag.yields.shapes import peaked, smooth  # noqa: F401  (importing a shape lists it)
from charmtag.yields.shapes.base import ANY_SPECTRUM, Shape, names_of
from charmtag.yields.shapes.custom import Custom
from charmtag.yields.shapes.special import Diagonal, SameAs, Template

# The parameters of the first and of the second Gaussian of a convolution.
CONVOLUTION = (("shift", "smearing"), ("shift_2", "smearing_2", "smeared_fraction_2"))


class ParameterSettings(Settings):
    """A parameter floats from `start`, is fixed at `value`, or is constrained to `value` ± `error`.

    With `mc`, the fit to the component's MC gives the value, and perhaps the error. Parameters that
    are `shared` under one name are one. Either of the `bounds` may be null.
    """

    start: float | None = None
    value: float | None = None
    error: PositiveFloat | None = None
    mc: Literal["fixed", "constrained"] | None = None
    bounds: tuple[float | None, float | None] | None = None
    shared: Name | None = None

    @pydantic.model_validator(mode="after")
    def _is_stated_once(self) -> Self:
        if sum(given is not None for given in (self.start, self.value, self.mc)) > 1:
            raise ValueError("give only one of start, value and mc")
        if self.error is not None and self.value is None:
            raise SettingError(("error",), "a constraint needs its value too; add it")
        low, high = self.limits((-np.inf, np.inf))
        if not low < high:
            raise SettingError(("bounds",), "they are empty; write the lower one first")
        if self.number is not None and not low <= self.number <= high:
            raise SettingError(("bounds",), f"they leave out {self.number:g}; widen them")
        return self

    @property
    def is_fixed(self) -> bool:
        return self.mc == "fixed" or (self.value is not None and self.error is None)

    @property
    def number(self) -> float | None:
        return self.value if self.start is None else self.start

    def limits(self, default: tuple[float, float]) -> tuple[float, float]:
        if self.bounds is None:
            return default
        low, high = self.bounds
        return -np.inf if low is None else low, np.inf if high is None else high

    def applied_to(self, default: Parameter, name: str) -> Parameter:
        """Return the parameter under `name`, with `default`'s settings where none are stated."""
        low, high = self.limits(default.bounds)
        start = min(max(default.value, low), high) if self.number is None else self.number
        constraint = None
        if self.value is not None and self.error is not None:
            constraint = Constraint(self.value, self.error)
        elif self.number is None and self.bounds is None:
            constraint = default.constraint
        bounds = min(low, start), max(high, start)
        return Parameter(
            self.shared or name, start, default.step, bounds, self.is_fixed, constraint
        )


def _spelled_out(given: Any) -> Any:
    if isinstance(given, str) and given.lower() in ("floating", "mc"):
        return {"mc": "fixed"} if given.lower() == "mc" else {}
    if isinstance(given, Mapping | ParameterSettings):
        return given
    try:
        return {"value": float(given)}
    except (TypeError, ValueError):
        raise ValueError(f"write a number, floating, mc or a mapping, not {given!r}") from None


Stated = Annotated[
    ParameterSettings,
    pydantic.BeforeValidator(
        _spelled_out, json_schema_input_type=float | Literal["floating", "mc"] | ParameterSettings
    ),
]


class SizeSettings(ParameterSettings):
    """A component's yield is a parameter, times `factor`, times the yield it is `relative_to`.

    So a branching fraction is a `shared` parameter, with each category's number of tags times
    its efficiency as the `factor`.
    """

    factor: Stated | None = None
    relative_to: str | None = None

    @pydantic.model_validator(mode="after")
    def _has_its_numbers(self) -> Self:
        if self.factor and (self.factor.number is None and not self.factor.shared):
            raise SettingError(("factor",), "give it a value")
        if self.mc:
            raise SettingError(("mc",), "only a shape's parameters are fitted to MC; give a value")
        return self


_KEYS = {key: field for kind in Shape.ALL.values() for key, field in kind.model_fields.items()}
if TYPE_CHECKING:

    class KeysOfAllShapes(Settings): ...

else:
    KeysOfAllShapes = pydantic.create_model(
        "KeysOfAllShapes",
        __base__=Settings,
        **{key: (field.annotation | None, None) for key, field in _KEYS.items()},
    )


class ShapeSettings(KeysOfAllShapes):
    """A shape with its own keys, such as `degree`. The text NAME:VALUE is short for both.

    `gaussians` says how many Gaussians it is convolved with. In a fit of two variables, `second`
    is the shape along the second one; without it, that has the same kind of shape.
    """

    shape: str = Template.NAME
    parameters: dict[str, Stated] = {}
    gaussians: Literal[0, 1, 2] | None = None
    second: "ShapeSettings | None" = None

    @pydantic.model_validator(mode="before")
    @classmethod
    def _takes_the_short_form(cls, given: Any) -> Any:
        given = {"shape": given} if isinstance(given, str) else given
        if not isinstance(given, dict) or not isinstance(given.get("shape"), str):
            return beside_its_file(given)
        name, _, value = given["shape"].partition(":")
        require_known(("shape",), "shape", name.lower(), Shape.ALL)
        key = Shape.ALL[name.lower()].SHORT_KEY
        if value and key is None:
            raise SettingError(("shape",), f"{name} takes nothing after a colon; remove it")
        return beside_its_file(given | {"shape": name.lower()} | ({key: value} if value else {}))

    @pydantic.field_serializer("function", when_used="json-unless-none", check_fields=False)
    def _may_move_with_the_analysis(self, function: str) -> str:
        return movable(function)

    @property
    def form(self) -> Shape:
        """The function itself, with its keys."""
        kind = Shape.ALL[self.shape]
        keys = {key: getattr(self, key) for key in _KEYS if getattr(self, key) is not None}
        for key in keys.keys() - kind.model_fields.keys():
            raise SettingError((key,), f"the shape {self.shape} does not use this; remove it")
        return kind.model_validate(keys)

    @property
    def convolutions(self) -> int:
        """The number of Gaussians. Naming the parameters of one is enough to have it."""
        named = [k for k, names in enumerate(CONVOLUTION, 1) if self._convolves_by(names)]
        return max(named, default=0) if self.gaussians is None else self.gaussians

    @property
    def has_template(self) -> bool:
        return any(isinstance(part.form, Template) for part in (self, self.second or self))

    @property
    def needs_mc(self) -> bool:
        stated = [p for part in (self, self.second or self) for p in part.parameters.values()]
        return self.has_template or any(parameter.mc for parameter in stated)

    @property
    def needs_two_axes(self) -> bool:
        return self.second is not None or isinstance(self.form, Diagonal)

    @property
    def borrows(self) -> bool:
        return any(isinstance(part.form, SameAs) for part in (self, self.second or self))

    def _convolves_by(self, names: tuple[str, ...]) -> bool:
        return bool((self.parameters.keys() - names_of(self.form)).intersection(names))

    @pydantic.model_validator(mode="after")
    def _knows_its_parameters(self) -> Self:
        convolving = [name for names in CONVOLUTION[: self.convolutions] for name in names]
        defaults = {default.name: default for default in self.form.parameters(ANY_SPECTRUM)}
        if convolving and isinstance(self.form, SameAs | Diagonal):
            raise SettingError(("gaussians",), f"{self.shape} cannot be convolved; remove this")
        if defaults.keys() & convolving:
            raise SettingError(("function",), "shift and smearing are the Gaussian's; rename yours")
        for name, stated in self.parameters.items():
            key = ("parameters", name)
            require_known(key, f"{self.shape} parameter", name, [*defaults, *convolving])
            if name in defaults:
                _check_sign(key, stated, defaults[name])
            elif stated.mc:
                raise SettingError(key, "the Gaussian takes the MC to the data; let it float")
        if isinstance(self.form, Custom):
            for name, start in self.form.defaults.items():
                if start is None and self.parameters.get(name, FLOATING).number is None:
                    raise SettingError(("parameters", name), "give it a start or a value")
        if self.second and (self.second.second or isinstance(self.form, Diagonal)):
            raise SettingError(("second",), "there are two axes at most; remove this")
        return self


def _check_sign(key: tuple[str, ...], stated: ParameterSettings, default: Parameter) -> None:
    """Most default bounds give way to a stated number, but a width must stay positive."""
    low, high = default.bounds
    for number in (stated.number, *(stated.bounds or ())):
        if number is None or low < 0:
            continue
        if number < 0 or (number == 0 and low > 0 and number is stated.number):
            raise SettingError(key, f"it must be positive, not {number:g}")
        if high == 1 and number > 1:
            raise SettingError(key, f"it is a fraction, so {number:g} is too large")


FLOATING = ParameterSettings()
