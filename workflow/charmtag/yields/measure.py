"""A yield and a purity from one spectrum, or net of its sideband regions."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from charmtag.arrays import Table, length
from charmtag.estimates import weighted_sum
from charmtag.expressions import parse
from charmtag.subsets import inside, passing
from charmtag.yields.line import FEWEST_FOR_A_SHAPE, fit_line, peak_size
from charmtag.yields.plane import PlaneFitter
from charmtag.yields.settings import SpectrumSettings

Window = tuple[float, float] | None


def measure(
    settings: SpectrumSettings,
    samples: Mapping[str, Table],
    fitted: str,
    windows: Sequence[Window],
    mode: str | None = None,
) -> dict[str, Any]:
    """Fit the sample `fitted`, with shapes from the MC among `samples` in the signal region."""
    endpoint, beyond = settings.argus_endpoint or np.inf, 0
    for axis in settings.axes:
        beyond += int(np.sum(parse(axis.variable)(samples[fitted]) > endpoint))
        samples = {key: inside(own, axis.variable, axis.range) for key, own in samples.items()}
    cuts = [region.keep for region in settings.regions.values()] or ["true"]
    central = {key: passing(own, cuts[0]) for key, own in samples.items()}
    signal = passing(central[settings.signal.sample], settings.signal.keep)
    if length(signal) < FEWEST_FOR_A_SHAPE:
        problem = f"only {length(signal)} MC candidates give the signal shape; add MC"
        return {"valid": False, "problem": problem}
    fit: Callable[[Table], dict[str, Any]] = (
        PlaneFitter(settings, central[fitted], central, windows).fit
        if settings.second
        else partial(fit_line, settings, mc=central, window=windows[0], mode=mode)
    )
    fits = [fit(passing(samples[fitted], cut)) for cut in cuts]
    result = _net(settings, fits) if settings.regions else fits[0]
    if settings.second and result["valid"]:
        result |= _without_look_alikes(settings, result, central, windows)
    return result | {"beyond_endpoint": beyond}


def _without_look_alikes(
    settings: SpectrumSettings,
    result: dict[str, Any],
    mc: Mapping[str, Table],
    windows: Sequence[Window],
) -> dict[str, Any]:
    """In two dimensions a peaking background has the signal's shape, and a share of its yield."""
    for axis, window in zip(settings.axes, windows, strict=True):
        mc = {key: inside(own, axis.variable, window or axis.range) for key, own in mc.items()}
    found = [(peak, passing(mc[peak.sample], peak.keep)) for peak in settings.peaking.values()]
    sizes = [peak_size(peak, own, mc[peak.sample]) for peak, own in found if length(own)]
    share = 1 / (1 + sum(size for size, _ in sizes))
    signal, purity = (
        {key: share * n for key, n in result[kind].items()} for kind in ("yield", "purity")
    )
    signal["mc_stat"] = abs(signal["value"]) * share * np.linalg.norm([error for _, error in sizes])
    return {"yield": signal, "purity": purity}


def _net(settings: SpectrumSettings, fits: list[dict[str, Any]]) -> dict[str, Any]:
    regions = dict(zip(settings.regions, fits, strict=True))
    problems = [f"in {name}, {fit['problem']}" for name, fit in regions.items() if not fit["valid"]]
    result = {"valid": not problems, "problem": "; ".join(problems) or None, "regions": regions}
    if problems:
        return result
    factors = [region.factor for region in settings.regions.values()]
    # What peaks in the sidebands is background in the signal region too.
    shares = [1.0, *(factor / fits[0]["in_window"] for factor in factors[1:])]
    return result | {
        "yield": weighted_sum(factors, [fit["yield"] for fit in fits]),
        "purity": weighted_sum(shares, [fits[0]["purity"], *(fit["yield"] for fit in fits[1:])]),
    }
