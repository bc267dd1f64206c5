"""The factors of sideband regions, given or measured in MC, and the yield net of those regions."""

from collections.abc import Mapping

import numpy as np

from charmtag.core.arrays import Array, Table, effective_size
from charmtag.core.errors import FitError
from charmtag.expressions import parse
from charmtag.formats.subsets import passing
from charmtag.results.quantity import Quantity, weighted_sum
from charmtag.yields.results import YieldFit
from charmtag.yields.settings import Factor, SpectrumSettings


def _measured(name: str, factor: Factor, mc: Mapping[str, Table]) -> Quantity:
    table = passing(mc[factor.sample], factor.keep)
    above, below = (passing(table, cut)["weight"] for cut in (factor.numerator, factor.denominator))
    if not (above.sum() > 0 and below.sum() > 0):
        raise FitError(f"the MC has no candidates for the factor {name}; add MC, or give a number")
    ratio = float(above.sum() / below.sum())
    error = ratio * float(np.sqrt(1 / effective_size(above) + 1 / effective_size(below)))
    return Quantity(ratio + factor.shift * error, mc_stat=error)


class Regions:
    def __init__(self, settings: SpectrumSettings, mc: Mapping[str, Table]) -> None:
        self.regions = settings.regions
        self.measured = {
            name: _measured(name, factor, mc) for name, factor in settings.factors.items()
        }
        self.factors = self._factors()

    def _factors(self, raised: str | None = None) -> Array:
        values = {
            name: factor.value + (name == raised) * factor.error("mc_stat")
            for name, factor in self.measured.items()
        }
        return np.array([parse(region.factor).number(values) for region in self.regions.values()])

    def net(self, fits: list[YieldFit]) -> YieldFit:
        regions = {
            name: fit.replace(factor=float(factor))
            for name, fit, factor in zip(self.regions, fits, self.factors, strict=True)
        }
        problems = [f"in {name}, {fit.problem}" for name, fit in regions.items() if not fit.valid]
        net = YieldFit(valid=not problems, problem="; ".join(problems) or None, regions=regions)
        if problems:
            return net
        central, yields = fits[0], [fit.signal for fit in fits]
        if central.purity and central.in_window is not None:
            # What peaks in the sidebands is background in the signal region too.
            shares = [1.0, *self.factors[1:] / max(central.in_window, 1e-100)]
            net = net.replace(purity=weighted_sum(shares, [central.purity, *yields[1:]]))
        return net.replace(
            signal_yield=weighted_sum(self.factors, yields),
            factors=self.measured,
            # For the errors that the factors cause. Signal in the sidebands makes up for a part.
            raised_factors={name: self._factors(name) for name in self.measured},
        )
