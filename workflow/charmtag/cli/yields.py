"""The `yields` command, which fits a spectrum in any file that we read."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

EXAMPLE = (
    "Example: charmtag yields data.root --variable mass --range 1.9 2.03 --signal gaussian "
    "--background chebyshev:1 --plot fit.png"
)


class LimitMethod(StrEnum):
    bayesian = "bayesian"
    cls = "cls"


def _option(metavar: str, help: str, *names: str) -> object:
    return typer.Option(*names, metavar=metavar, help=help)


def yields(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="A ROOT, text or NumPy file, a pattern or a list."),
    ],
    variable: Annotated[str, _option("EXPR", "A branch, or an expression of branches.")],
    limits: Annotated[tuple[float, float], _option("LOW HIGH", "The range to fit.", "--range")],
    signal: Annotated[
        str, _option("SHAPE", "Such as crystal_ball. An unknown name lists them all.")
    ] = "gaussian",
    background: Annotated[
        str, _option("SHAPE", "Such as exponential, argus, bernstein:3 or none.")
    ] = "chebyshev:1",
    components: Annotated[
        list[str] | None, _option("NAME=SHAPE", "A further component.", "--component")
    ] = None,
    fixed: Annotated[
        list[str] | None,
        _option("NAME=VALUE", "As signal.mean=1.968. VALUE+-ERROR constrains it.", "--fix"),
    ] = None,
    starts: Annotated[
        list[str] | None, _option("NAME=VALUE", "Let it float from there.", "--start")
    ] = None,
    mc: Annotated[
        Path | None, _option("FILE", "Signal MC, for a template or to fix the signal's shape.")
    ] = None,
    gaussians: Annotated[
        int | None, typer.Option(min=0, max=2, help="Convolve the signal with so many Gaussians.")
    ] = None,
    tree: Annotated[str | None, _option("NAME", "Needed if a file has several.")] = None,
    cut: Annotated[str | None, _option("EXPR", "Fit only the rows that pass it.")] = None,
    weight: Annotated[str | None, _option("EXPR", "The weight of each row of the data.")] = None,
    bins: Annotated[int | None, typer.Option(min=2, help="Default: unbinned.")] = None,
    minos: Annotated[
        list[str] | None, _option("NAME", "Asymmetric errors, as of signal.yield.")
    ] = None,
    significance: Annotated[
        bool, typer.Option("--significance", help="The signal's local significance.")
    ] = False,
    limit: Annotated[
        LimitMethod | None, typer.Option(help="An upper limit on the signal yield.")
    ] = None,
    confidence: Annotated[float, typer.Option(help="That of the limit.")] = 0.9,
    toys: Annotated[int, typer.Option(min=0, help="Toys of the fitted model, for pulls.")] = 0,
    seed: Annotated[int, typer.Option(help="Seed of the toys.")] = 0,
    plot: Annotated[Path | None, _option("FILE", "Draw the fit, as .png, .pdf or .svg.")] = None,
    is_log: Annotated[
        bool, typer.Option("--log", help="Give the plot a logarithmic scale.")
    ] = False,
    sweights: Annotated[
        Path | None, _option("FILE", "Write each row's sWeights, as .root, .csv or .npy.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print only JSON on standard output.")
    ] = False,
) -> None:
    """Fit a peak over a background. A fit that is not valid exits with status 1."""
    from charmtag.api import spectra
    from charmtag.api.yield_result import YieldResult
    from charmtag.cli import output
    from charmtag.cli import spectrum_files as files
    from charmtag.cli.spectrum_options import stated_components
    from charmtag.core.errors import FitError, InputError
    from charmtag.settings.documents import Tree
    from charmtag.yields.model.fit import fit_spectrum

    if is_log and plot is None:
        raise InputError("--log: there is no plot to draw so; add --plot FILE")
    files.check_outputs(plot, sweights, inputs=[file, mc])
    stated = stated_components(signal, background, components or [], fixed or [], starts or [])
    if gaussians is not None:
        stated["signal"]["gaussians"] = gaussians
    if mc is not None:
        stated["signal"]["mc"] = files.read_rows(mc, tree, variable, cut, None, limits).values
    rows = files.read_rows(file, tree, variable, cut, weight, limits)
    model: Tree = {"background": None, **stated}
    given = spectra.spectrum(rows.values, limits, weights=rows.weights, bins=bins, **model)
    try:
        fit = fit_spectrum(given)
        if plot is not None:
            files.save_plot(plot, fit, variable, is_log)
        result = YieldResult(fit, {"": given})
        summary = result.summary
        for name in minos or []:
            interval = result.interval(name)
            summary["parameters"][name] |= interval
        if significance:
            summary["significance"] = result.significance()
        if limit is not None:
            value = result.upper_limit(confidence=confidence, method=limit.value)
            summary["limit"] = {"value": value, "confidence": confidence, "method": limit.value}
        if toys:
            summary["toys"] = result.pulls(toys, seed)
        if sweights is not None:
            files.save_sweights(sweights, result, list(given.components), rows.is_kept)
    except FitError as error:
        output.show({"valid": False, "problem": str(error)}, as_json)
        raise
    output.show_yields(summary, as_json)
