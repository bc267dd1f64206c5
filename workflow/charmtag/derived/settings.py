"""Settings of the results that follow from other results."""

from collections.abc import Collection
from typing import Annotated, Any

import pydantic
from pydantic import NonNegativeFloat, PositiveFloat

from charmtag.core.errors import SettingError, require_known
from charmtag.expressions import ExpressionText, parse
from charmtag.physics.form_factors import FERMI_CONSTANT, HBAR, FormFactor
from charmtag.results.kinds import derived_kind
from charmtag.results.quantity import Kind
from charmtag.settings.documents import Label, Name, Settings

LIFETIME, BRANCHING_FRACTION = "lifetime", "branching_fraction"
EXACT = {"G_F": FERMI_CONSTANT, "hbar": HBAR}
_LONGEST_LIFETIME = 1e-9  # s

Constant = Annotated[
    tuple[float, NonNegativeFloat],
    pydantic.BeforeValidator(
        lambda given: (given, 0) if isinstance(given, int | float | str) else given,
        json_schema_input_type=float | tuple[float, float],
    ),
]


class Formula(Settings):
    formula: ExpressionText
    unit: str = ""
    predicted: float | None = None
    label: Label = None

    @property
    def kind(self) -> Kind:
        return derived_kind(self.unit)


def _as_formula(given: Any) -> Any:
    return {"formula": given} if isinstance(given, str) else given


FormulaOrText = Annotated[
    Formula, pydantic.BeforeValidator(_as_formula, json_schema_input_type=str | Formula)
]


class RateFit(Settings):
    """A fit of `form_factor` to the partial `rates` in q². The form's own numbers are the starts.

    `isospin` multiplies the rate: 0.5 for a π0. A joint fit names its `signals`, or takes all.
    """

    rates: str
    form_factor: FormFactor
    isospin: PositiveFloat = 1.0
    signals: list[str] = []


class Derivations(Settings):
    """A constant is a number, or [value, uncertainty]."""

    constants: dict[Name, Constant] = {}
    form_factors: dict[Name, RateFit] = {}
    derived: dict[Name, FormulaOrText] = {}

    def check_names(self, bare: Collection[str], prefixes: Collection[str] | None = None) -> None:
        """Refuse what can be seen before there are results: a name that has no dot and is not
        `bare` or a constant, or one that starts with none of the `prefixes`, if those are given.
        """
        for name in self.constants:
            if name in (*EXACT, BRANCHING_FRACTION) or not name.isidentifier():
                raise SettingError(("constants", name), "a formula cannot use this name; rename it")
        if not 0 < self.constants.get(LIFETIME, (1e-12, 0))[0] < _LONGEST_LIFETIME:
            raise SettingError(("constants", LIFETIME), "give it in seconds, such as 410.3e-15")
        for number, (name, derived) in enumerate(self.derived.items()):
            if name in (*bare, *self.constants, *EXACT):
                raise SettingError(("derived", name), "a constant has this name; choose another")
            for used in parse(derived.formula).names:
                first, dot, _ = used.partition(".")
                if not dot:
                    known = [*bare, *self.constants, *EXACT, *list(self.derived)[:number]]
                    require_known(("derived", name), "constant or earlier result", used, known)
                elif prefixes is not None:
                    require_known(("derived", name), "signal", first, prefixes)


def pdg_lifetime(name: str) -> tuple[float, float]:
    """Return a particle's lifetime and its uncertainty, in seconds."""
    from particle import Particle

    particle = Particle.from_evtgen_name(name)
    if not particle.width:
        raise SettingError(("constants",), f"the lifetime of {name} is not known; add it")
    lifetime = 1000 * HBAR / particle.width  # The table's widths are in MeV.
    return lifetime, lifetime * (particle.width_upper or 0) / particle.width
