"""The base of the typed records that steps store as JSON, and the parts that several share."""

import math
from typing import Annotated, Any, Literal, Self

import numpy as np
import pydantic

from charmtag.core.arrays import Array

# JSON holds NaN as null, and these read it back.
Number = Annotated[float, pydantic.BeforeValidator(lambda n: math.nan if n is None else n)]
Numbers = Annotated[Array, pydantic.PlainValidator(lambda n: np.asarray(n, dtype=float))]

Origin = Literal["toy", "user"]  # of the data


class Record(pydantic.BaseModel):
    """`write_json` stores the fields that were given, and `read_record` validates them again."""

    model_config = pydantic.ConfigDict(frozen=True, defer_build=True, populate_by_name=True)

    def replace(self, **changes: object) -> Self:
        return self.model_copy(update=changes)

    def given(self, *names: str) -> dict[str, Any]:
        """Return those of these fields, or of all, that were given, for another record."""
        wanted = names or type(self).model_fields
        return {name: getattr(self, name) for name in wanted if name in self.model_fields_set}

    def as_json(self) -> dict[str, Any]:
        """Return the given fields by their stored keys. `plain` converts what they hold."""
        fields = type(self).model_fields
        return {fields[name].alias or name: value for name, value in self.given().items()}


class Matrix(Record):
    """A square matrix, with the names of its rows and columns."""

    names: list[str]
    matrix: Numbers


def correlation_matrix(names: list[str], covariance: Array) -> Matrix:
    errors = np.sqrt(covariance.diagonal())
    return Matrix(names=names, matrix=covariance / np.outer(errors, errors))


class Projection(Record):
    """A histogram of the data with a fit's expectation, ready to be drawn.

    Attributes:
        edges: (bins + 1,), in GeV.
        counts, variances: (bins,), the sums of the data's weights and of their squares.
        total, components: (bins,), the expected counts, in all and by component.
        window: the signal window.
        hidden: the range in which a blind analysis shows neither the data nor the total.
        daughters: the particles whose invariant mass is shown, if the variable is one.
        ranks: each one's number among identical daughters, or 0.
        label: of the axis, in place of that mass's.
    """

    edges: Numbers
    counts: Numbers
    variances: Numbers
    total: Numbers
    components: dict[str, Numbers]
    window: tuple[float, float] | None = None
    hidden: tuple[float, float] | None = None
    daughters: list[str] = []
    ranks: list[int] = []
    label: str = ""


class LikelihoodScan(Record):
    """The rise of the profile NLL above its minimum, at signal `yields` from 0 up."""

    yields: Numbers
    delta_nll: Numbers
    asimov: Numbers | None = None  # the same for the expected background, which CLs needs
