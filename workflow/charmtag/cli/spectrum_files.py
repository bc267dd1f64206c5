"""The files that the `yields` command reads and writes."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from charmtag.api.yield_result import YieldResult
from charmtag.core.arrays import Array
from charmtag.core.atomic import atomic_path
from charmtag.core.errors import InputError
from charmtag.formats.columns import check_written_suffix, paths_of, read_columns, write_columns
from charmtag.stats.weights import SWEIGHT
from charmtag.yields.model.components import SIGNAL, Range
from charmtag.yields.model.fit import SpectrumFit

_PICTURES = (".png", ".pdf", ".svg")


class Rows(NamedTuple):
    """The values and weights of the rows that pass the cut, and which of all rows those are."""

    values: Array
    weights: Array
    is_kept: Array


def check_outputs(plot: Path | None, sweights: Path | None, inputs: Sequence[Path | None]) -> None:
    """Refuse before the fit what would fail after it, or would overwrite an input."""
    if plot is not None and plot.suffix.lower() not in _PICTURES:
        raise InputError(f"--plot {plot}: unknown kind of picture; use {', '.join(_PICTURES)}")
    if sweights is None:
        return
    check_written_suffix(sweights)
    for source in filter(None, inputs):
        if sweights.resolve() in (path.resolve() for path in paths_of(source)):
            raise InputError(f"--sweights {sweights}: that is an input; name a new file")


def read_rows(
    source: Path,
    tree: str | None,
    variable: str,
    cut: str | None,
    weight: str | None,
    limits: Range,
) -> Rows:
    formulas = {"--variable": variable, "--weight": weight or "1"}
    table = read_columns(source, tree, formulas, {"--cut": cut or "true"})
    is_kept = table["--cut"]
    values, weights = table["--variable"][is_kept], table["--weight"][is_kept]
    if not is_kept.any():
        raise InputError(f"{source}: none of its {len(is_kept)} rows passes --cut; loosen it")
    known = values[np.isfinite(values)]
    if limits[0] < limits[1] and not ((known >= limits[0]) & (known <= limits[1])).any():
        span = f"from {known.min():.6g} to {known.max():.6g}" if len(known) else "always missing"
        raise InputError(
            f"{source}: no row lies in --range, since {variable} is {span}; check both"
        )
    if not np.isfinite(weights).all():
        raise InputError(f"{source}: --weight is not finite in some rows; remove them with --cut")
    return Rows(values, weights, is_kept)


def save_plot(path: Path, fit: SpectrumFit, label: str, is_log: bool = False) -> None:
    """A fit that failed is drawn too, and says so."""
    from matplotlib.figure import Figure  # slow to import

    from charmtag.api.drawing import draw_spectrum

    figure = Figure(figsize=(6.4, 5.4), layout="constrained")
    axes, pull_axes = figure.subplots(2, sharex=True, height_ratios=(4, 1))
    draw_spectrum(fit, axes, pull_axes, None, log=is_log)
    axes.legend(frameon=False)
    pull_axes.set_xlabel(label, parse_math=False)
    if fit.problem:
        axes.set_title("The fit FAILED", color="red")
    with atomic_path(path) as scratch:
        figure.savefig(scratch, dpi=150)


def save_sweights(
    path: Path, result: YieldResult, components: Sequence[str], is_kept: Array
) -> None:
    """Write one row for each row of the input. Those that were not fitted have the weight 0."""
    weights = {name: result.sweights(name).among(is_kept) for name in components}
    signal = weights.pop(SIGNAL).as_columns()
    others = {f"{SWEIGHT}_{name}": sweights.weights for name, sweights in weights.items()}
    write_columns(path, "sweights", {SWEIGHT: signal[SWEIGHT]} | others | signal)
