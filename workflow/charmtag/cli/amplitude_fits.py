"""The commands that fit amplitude models: one, or several that share parameters."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from charmtag.core.atomic import atomic_path
from charmtag.core.errors import FitError, InputError, suggest

if TYPE_CHECKING:
    from charmtag.amplitude.model.schema import Model
    from charmtag.api.amplitude_result import FitResult

FIT_EXAMPLE = "Example: charmtag fit model.yaml --data data.root --norm flat_mc.root"
TOYS_EXAMPLE = "Example: charmtag toys model.yaml --events 3000 --toys 100 --seed 1"
_NO_FILE = Path("-")
_Value = TypeVar("_Value")

AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
Seed = Annotated[int, typer.Option(help="Seed of the random numbers.")]
EventCount = Annotated[int, typer.Option(min=1, help="Number of events.")]
ModelFiles = Annotated[
    list[Path], typer.Argument(metavar="MODEL...", help="Model files (YAML), one for each decay.")
]
Floating = Annotated[
    list[str] | None,
    typer.Option("--float", metavar="NAME", help="A lineshape parameter, like R12.mass."),
]


def _files(text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar="FILE", help=text)
    return option


def fit(
    models: ModelFiles,
    data: Annotated[list[Path], _files("The events to fit.")],
    norm: Annotated[list[Path], _files("Accepted MC: flat, or with its generator density.")],
    floating: Floating = None,
    background: Annotated[list[Path] | None, _files("Events like the data's background.")] = None,
    purity: Annotated[
        list[float] | None, typer.Option(help="The data's share of signal. Default: 1.")
    ] = None,
    subtract: Annotated[
        bool, typer.Option("--subtract", help="Subtract the background, instead of its density.")
    ] = False,
    sweights: Annotated[list[Path] | None, _files("The data's, from charmtag yields.")] = None,
    minos: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Asymmetric errors, as of phases.R12.")
    ] = None,
    goodness: Annotated[
        bool, typer.Option("--goodness", help="Test the fit, without bins.")
    ] = False,
    save: Annotated[list[Path] | None, _files("Write the fitted model.")] = None,
    plot: Annotated[
        list[Path] | None, _files("Draw the projections, as .png, .pdf or .svg.")
    ] = None,
    project: Annotated[
        list[str] | None,
        typer.Option(metavar="EXPR", help="Draw this in place of the masses, like cos12."),
    ] = None,
    moments: Annotated[
        list[str] | None,
        typer.Option(metavar="MASS", help="Draw the Legendre moments of a pair, like m12."),
    ] = None,
    components: Annotated[
        str, typer.Option(metavar="CURVES", help="groups, amplitudes, none, or NAME,NAME.")
    ] = "groups",
    layout: Annotated[
        list[Path] | None, _files("Where a ROOT tree keeps the momenta (YAML).")
    ] = None,
    starts: Annotated[int, typer.Option(min=0, help="Random starts, besides the model's.")] = 50,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Fit the couplings. A fit that is not valid exits with status 1.

    With several models, repeat each option that names a file, and --purity, once for each of them.
    Write - for a file that one does without.
    """
    from charmtag.api import amplitude_fits, amplitudes
    from charmtag.api.amplitude_plots import COMPONENT_WORDS, checked_components, wanted_projections
    from charmtag.cli import output
    from charmtag.formats.columns import with_sweights

    loaded, channels = _loaded(models), {}
    given = {"data": data, "norm": norm, "background": background, "sweights": sweights}
    given |= {"save": save, "plot": plot, "layout": layout}
    files = {key: _each(key, paths, loaded) for key, paths in given.items()}
    if (project or moments) and not files["plot"]:
        raise InputError("--project and --moments choose what --plot draws; add --plot FILE")
    curves: Any = components if components in COMPONENT_WORDS else components.split(",")
    for name, picture in files["plot"].items():
        from charmtag.cli.spectrum_files import check_outputs  # it brings the yield fits along

        checked_components(curves, loaded[name], "--components")
        check_outputs(picture, None, [])
        wanted_projections(loaded[name], project or [], moments or [])
    for name, model in loaded.items():
        events = {
            key: amplitudes.read_events(model, path, files["layout"].get(name))
            for key in ("data", "norm", "background")
            if (path := files[key].get(name))
        }
        if not events.keys() >= {"data", "norm"}:
            raise InputError(f"{name}: every model needs --data and --norm; name their files")
        if name in files["sweights"]:
            events["data"] = with_sweights(events["data"], files["sweights"][name])
        share = _each("purity", purity, loaded).get(name, 1.0)
        channels[name] = amplitude_fits.channel(model, **events, purity=share, subtract=subtract)
    try:
        results = amplitude_fits.fit_channels(
            channels, floating=floating or [], starts=starts, seed=seed
        )
    except FitError as error:
        output.show({"valid": False, "problem": str(error)}, as_json)
        raise
    for name in minos or []:
        _add_interval(results, name)
    for name, result in results.items():
        if goodness:
            result.summary["goodness"] = {"unbinned": result.goodness()}
        if name in files["save"]:
            amplitudes.save_model(result.model, files["save"][name])
    output.show_channels({name: result.summary for name, result in results.items()}, as_json)
    for name, picture in files["plot"].items():
        figure = results[name].figure(project or [], moments=moments or [], components=curves)
        with atomic_path(picture) as scratch:
            figure.savefig(scratch, dpi=150)


def toys(
    models: ModelFiles,
    events: Annotated[int, typer.Option(min=1, help="Number of events, for each model.")],
    count: Annotated[int, typer.Option("--toys", min=2, help="Number of toys.")],
    floating: Floating = None,
    fixed_lineshapes: Annotated[
        bool, typer.Option("--fixed-lineshapes", help="Let no lineshape parameter float.")
    ] = False,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Generate toys without a detector, fit each from the truth, and print the pulls."""
    from charmtag.api.amplitude_fits import with_floating
    from charmtag.cli import output
    from charmtag.toys.ideal import IdealToys

    loaded = with_floating(_loaded(models), floating or [])
    study = IdealToys(loaded, events, seed, fixed_lineshapes)
    result = study.summarise(study.pulls(count))
    output.show(result, as_json)
    if result["failed"] == count:
        raise FitError("every toy fit failed; look for amplitudes that are the same function")


def _loaded(paths: Sequence[Path]) -> dict[str, "Model"]:
    """Return the models by their files' names. One alone needs no name."""
    from charmtag.api.amplitudes import load_model

    names = [path.stem for path in paths] if len(paths) > 1 else [""]
    for path in (path for k, path in enumerate(paths) if names[k] in names[:k]):
        raise InputError(f"{path}: another model's file has this name; rename one")
    return dict(zip(names, map(load_model, paths), strict=True))


def _each(
    option: str, given: Sequence[_Value] | None, models: dict[str, "Model"]
) -> dict[str, _Value]:
    """Return a repeated option's values by the models' names. With one model, the last counts."""
    values = list(given or [])[-1:] if len(models) == 1 else list(given or [])
    if values and len(values) != len(models):
        raise InputError(f"--{option}: there are {len(models)} models; give it once for each")
    return {name: value for name, value in zip(models, values, strict=False) if value != _NO_FILE}


def _add_interval(results: dict[str, "FitResult"], name: str) -> None:
    """With several models, a parameter's name starts with its model's, as in dp/phases.rho."""
    label, _, key = name.partition("/") if len(results) > 1 else ("", "", name)
    if label not in results:
        raise InputError(
            f"--minos {name}: start with a model's name and /; {suggest(label, results)}"
        )
    interval = results[label].interval(key)
    kind, parameter = key.split(".", 1)
    results[label].summary[kind][parameter] |= interval
