"""The factors of sideband regions, given or measured in MC, and the yield net of those regions."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from charmtag.core.arrays import Array, Table, effective_size
from charmtag.core.errors import FitError
from charmtag.expressions import parse
from charmtag.formats.subsets import passing
from charmtag.results.quantity import Quantity, weighted_sum
from charmtag.yields.settings import Factor, SpectrumSettings


def _measured(name: str, factor: Factor, mc: Mapping[str, Table]) -> dict[str, float]:
    table = passing(mc[factor.sample], factor.keep)
    above, below = (passing(table, cut)["weight"] for cut in (factor.numerator, factor.denominator))
    if not (above.sum() > 0 and below.sum() > 0):
        raise FitError(f"the MC has no candidates for the factor {name}; add MC, or give a number")
    ratio = float(above.sum() / below.sum())
    error = ratio * float(np.sqrt(1 / effective_size(above) + 1 / effective_size(below)))
    return {"value": ratio + factor.shift * error, "mc_stat": error}


class Regions:
    def __init__(self, settings: SpectrumSettings, mc: Mapping[str, Table]) -> None:
        self.regions = settings.regions
        self.measured = {name: _measured(name, own, mc) for name, own in settings.factors.items()}
        self.factors = self._factors()

    def _factors(self, raised: str | None = None) -> Array:
        values = {
            name: own["value"] + (name == raised) * own["mc_stat"]
            for name, own in self.measured.items()
        }
        return np.array([parse(own.factor).number(values) for own in self.regions.values()])

    def net(self, fits: list[dict[str, Any]]) -> dict[str, Any]:
        regions = {
            name: fit | {"factor": factor}
            for name, fit, factor in zip(self.regions, fits, self.factors, strict=True)
        }
        problems = [
            f"in {name}, {fit['problem']}" for name, fit in regions.items() if not fit["valid"]
        ]
        result: dict[str, Any] = {
            "valid": not problems,
            "problem": "; ".join(problems) or None,
            "regions": regions,
        }
        if problems:
            return result
        yields = [Quantity.from_json(fit["yield"]) for fit in fits]
        result |= {"yield": weighted_sum(self.factors, yields).as_json(), "factors": self.measured}
        if "purity" in fits[0]:
            # What peaks in the sidebands is background in the signal region too.
            shares = [1.0, *self.factors[1:] / fits[0]["in_window"]]
            result["purity"] = weighted_sum(
                shares, [Quantity.from_json(fits[0]["purity"]), *yields[1:]]
            ).as_json()
        # For the errors that the factors cause. Signal in the sidebands makes up for a part.
        return result | {"raised_factors": {name: self._factors(name) for name in self.measured}}
