"""Which plots compare an amplitude fit with its data. Daughters are numbered from 1."""

from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.samples.variables import Combination, all_combinations
from charmtag.core.errors import InputError, SettingError, checked_at, require_known
from charmtag.expressions import ExpressionText, parse
from charmtag.physics.kinematics import vector_columns
from charmtag.settings.documents import Interval, Name, Settings

SEMILEPTONIC_VARIABLES = ("q2", "cos_theta_V", "cos_theta_l", "chi")
PARENT = "parent"
Components = Literal["groups", "amplitudes", "none"] | list[str]
Order = Annotated[int, Field(ge=0, le=20)]


class BuiltIn(NamedTuple):
    """A variable of some daughters: their mass `m`, its square `s`, or a helicity angle's `cos`."""

    kind: str
    daughters: Combination

    @property
    def name(self) -> str:
        return self.kind + "".join(str(position + 1) for position in self.daughters)


def built_in_variables(model: Model) -> dict[str, BuiltIn]:
    """Return the variables with names like m12, s123 and cos21."""
    groups = all_combinations(len(model.daughters))
    pairs = [order for group in groups if len(group) == 2 for order in (group, group[::-1])]
    found = [BuiltIn(kind, group) for kind in ("m", "s") for group in groups]
    return {one.name: one for one in (*found, *(BuiltIn("cos", pair) for pair in pairs))}


def _require_variables(text: str, model: Model) -> None:
    vectors = [PARENT, *(f"p{k + 1}" for k in range(len(model.daughters)))]
    columns = [column for name in vectors for column in vector_columns(name)]
    angles = SEMILEPTONIC_VARIABLES if model.form_factors else ()
    needed = parse(text).columns([*built_in_variables(model), *angles, *columns])
    try:  # One made-up event shows whether the expression gives a number.
        parse(text)(dict.fromkeys(["", *needed], np.ones(1)))
    except InputError as error:
        raise ValueError(str(error)) from None


class Variable(Settings):
    """Without a `range` and `bins`, the events give them."""

    variable: ExpressionText
    label: str | None = None
    range: Interval | None = None
    bins: int | None = Field(None, ge=2, le=500)

    def check(self, model: Model) -> None:
        for key in ("variable", "keep", "weight"):
            if text := getattr(self, key, None):
                checked_at((key,), _require_variables, text, model)


class ProjectionSettings(Variable):
    """With `moments`, the variable is a pair's mass, and there is one plot for each order.

    With `symmetrise`, each event is shared among all orders of its identical daughters. That is
    the default for moments only.
    """

    keep: ExpressionText | None = None
    weight: ExpressionText | None = None
    moments: list[Order] = []
    symmetrise: bool | None = None

    def check(self, model: Model) -> None:
        super().check(model)
        mass = built_in_variables(model).get(self.variable)
        if self.moments and not (mass and mass.kind != "cos" and len(mass.daughters) == 2):
            raise SettingError(
                ("variable",),
                f"moments need the mass of two daughters, like m12 or s12, not '{self.variable}'",
            )


class EfficiencyPlane(Settings):
    x: Variable
    y: Variable

    def check(self, model: Model) -> None:
        checked_at(("x",), self.x.check, model)
        checked_at(("y",), self.y.check, model)


class AmplitudePlots(Settings):
    """`angles` adds the helicity angles of the resonant pairs, and their moments in three bodies.

    Without `efficiency`, its maps are in the Dalitz plot or in some masses of pairs.
    """

    components: Components = "groups"
    scale: Literal["linear", "log"] = "linear"
    angles: bool = True
    projections: dict[Name, ProjectionSettings] = {}
    efficiency: dict[Name, EfficiencyPlane] | None = None

    def check(self, model: Model) -> None:
        """Raise SettingError if a plot needs what the `model` lacks."""
        if isinstance(self.components, list):
            for name in self.components:
                known = [*model.amplitudes, *model.groups]
                require_known(("components",), "amplitude or group", name, known)
                if parts := [one for one in model.groups.get(name, []) if one not in known]:
                    raise SettingError(
                        ("components",),
                        f"'{name}' holds the part {parts[0]}, and a curve sums whole amplitudes; "
                        "remove it",
                    )
        for key, plot in self._plots():
            checked_at(key, plot.check, model)

    def _plots(self) -> Iterator[tuple[tuple[str, str], ProjectionSettings | EfficiencyPlane]]:
        yield from ((("projections", name), plot) for name, plot in self.projections.items())
        yield from ((("efficiency", name), plot) for name, plot in (self.efficiency or {}).items())
