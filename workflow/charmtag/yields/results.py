"""Reading the results of yield fits, which must all be valid to be used."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from charmtag.core.arrays import Array
from charmtag.core.errors import FitError
from charmtag.formats.results import read_json
from charmtag.results.blinding import Blinding
from charmtag.results.estimates import Estimate


def valid_fits(path: Path) -> list[dict[str, Any]]:
    fits: list[dict[str, Any]] = read_json(path)["fits"]
    failures = [f"{fit_name(fit)}: {fit['problem']}" for fit in fits if not fit["valid"]]
    if failures:
        raise FitError(
            f"{path}: {len(failures)} of {len(fits)} fits failed ({'; '.join(failures)}); "
            "see their plots, and adjust the range, the shapes or the sample sizes"
        )
    return fits


def purities(path: Path, lifted: Blinding | None = None) -> dict[str, Estimate]:
    """Return them as they are shown, or the true ones if the blinding is `lifted`."""
    return {
        fit["group"]: lifted.purity(fit["purity"], lift=True)
        if lifted and fit.get("purity_is_blind")
        else fit["purity"]
        for fit in valid_fits(path)
    }


def named_yields(paths: Iterable[Path]) -> dict[str, Estimate]:
    """Return the yields in data, named like double_tags or single_tags_4178_ks_k."""
    return {
        "_".join(filter(None, [path.stem, fit["group"], fit["mode"]])): fit["yield"]
        for path in paths
        for fit in valid_fits(path)
    }


def region_factors(fit: dict[str, Any]) -> Array:
    """Return what a signal event in each region adds to the yield."""
    factors = [own["factor"] for own in fit.get("regions", {}).values()] or [1.0]
    return np.multiply(factors, fit.get("responses", 1.0))


def fit_name(fit: dict[str, Any]) -> str:
    return " ".join(fit[key] for key in ("sample", "group", "mode") if fit.get(key))
