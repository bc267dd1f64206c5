"""The command line. Each command imports its libraries when it runs, so --help is quick."""

from pathlib import Path
from typing import Annotated

import typer

from charmtag.cli import inspect
from charmtag.errors import FitError, exit_on_error
from charmtag.memory import keep_freed_memory

app = typer.Typer(
    help="Amplitude models, and the state of the workflow. The workflow runs with snakemake.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="Model file (YAML).")]
LayoutFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Where a ROOT tree keeps the momenta (YAML).")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
Seed = Annotated[int, typer.Option(help="Seed of the random numbers.")]
EventCount = Annotated[int, typer.Option(min=1, help="Number of events.")]


@app.command(epilog="Example: charmtag intensity model.yaml events.dat")
def intensity(
    model: ModelFile,
    events: Annotated[Path, typer.Argument(metavar="EVENTS", help="A .npy, .dat or ROOT file.")],
    layout: LayoutFile = None,
    as_json: AsJson = False,
) -> None:
    """Print the squared total amplitude of each event."""
    from charmtag import api
    from charmtag.cli import output

    loaded = api.load_model(model)
    output.show_numbers(api.intensity(loaded, api.read_events(loaded, events, layout)), as_json)


@app.command(epilog="Example: charmtag fractions model.yaml")
def fractions(
    model: ModelFile,
    events: Annotated[int, typer.Option(min=1000, help="Events of the integration.")] = 4_000_000,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Print the share of the rate that each amplitude, group and part carries."""
    from charmtag import api
    from charmtag.cli import output

    output.show(api.fractions(api.load_model(model), events, seed), as_json)


@app.command(
    epilog="Example: charmtag generate model.yaml --events 3000 --seed 1 --output toy.root"
)
def generate(
    model: ModelFile,
    events: EventCount,
    destination: Annotated[
        Path, typer.Option("--output", metavar="FILE", help="A .npy, .dat or .root file.")
    ],
    seed: Seed = 0,
    flat: Annotated[bool, typer.Option("--flat", help="Flat phase space instead.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write unweighted toy decays, with the parent at rest."""
    from charmtag import api
    from charmtag.cli import output
    from charmtag.formats.event_files import check_suffix, write_events

    check_suffix(destination)
    write_events(destination, api.generate(api.load_model(model), events, seed, flat))
    output.show({"data": "toy", "events": events, "output": str(destination)}, as_json)


@app.command(epilog="Example: charmtag fit model.yaml --data data.root --norm flat_mc.root")
def fit(
    model: ModelFile,
    data: Annotated[Path, typer.Option(metavar="FILE", help="The events to fit.")],
    norm: Annotated[
        Path,
        typer.Option(metavar="FILE", help="Accepted MC: flat, or with its generator density."),
    ],
    floating: Annotated[
        list[str] | None,
        typer.Option("--float", metavar="NAME", help="A lineshape parameter, like R12.mass."),
    ] = None,
    background: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Events like the data's background.")
    ] = None,
    purity: Annotated[float, typer.Option(help="The data's share of signal.")] = 1.0,
    subtract: Annotated[
        bool, typer.Option("--subtract", help="Subtract the background, instead of its density.")
    ] = False,
    minos: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Asymmetric errors, as of phases.R12.")
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the fitted model.")
    ] = None,
    layout: LayoutFile = None,
    starts: Annotated[int, typer.Option(min=0, help="Random starts, besides the model's.")] = 50,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Fit the couplings. A fit that is not valid exits with status 1."""
    from charmtag import api
    from charmtag.cli import output

    loaded = api.load_model(model)
    events = [api.read_events(loaded, path, layout) for path in (data, norm)]
    control = None if background is None else api.read_events(loaded, background, layout)
    try:
        result = api.fit(
            loaded,
            *events,
            background=control,
            purity=purity,
            subtract=subtract,
            floating=floating or [],
            starts=starts,
            seed=seed,
        )
    except FitError as error:
        output.show({"valid": False, "problem": str(error)}, as_json)
        raise
    for name in minos or []:
        interval = result.interval(name)
        kind, own = name.split(".", 1)
        result.summary[kind][own] |= interval
    if save is not None:
        api.save_model(result.model, save)
    output.show(result.summary, as_json)


@app.command(epilog="Example: charmtag toys model.yaml --events 3000 --toys 100 --seed 1")
def toys(
    model: ModelFile,
    events: EventCount,
    count: Annotated[int, typer.Option("--toys", min=2, help="Number of toys.")],
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Generate toys without a detector, fit each from the truth, and print the pulls."""
    from charmtag import api
    from charmtag.cli import output
    from charmtag.toys.ideal import IdealToys

    study = IdealToys(api.load_model(model), events, seed)
    result = study.summarise(output.with_progress(study.pulls(count), count))
    output.show(result, as_json)
    if result["failed"] == count:
        raise FitError("every toy fit failed; look for amplitudes that are the same function")


@app.command(epilog="Example: charmtag variations my_analysis --configfile config/paper.yaml")
def variations(
    analyses: Annotated[list[str] | None, typer.Argument(help="Default: all of them.")] = None,
    configfile: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="As given to snakemake.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the variations, the stages that each repeats, and whether it is up to date."""
    from charmtag.cli import output
    from charmtag.cli.variations import listed

    output.show_variations(listed(analyses or [], configfile or []), as_json)


app.command(epilog=inspect.EXAMPLE)(inspect.inspect)


def main() -> None:
    keep_freed_memory()
    with exit_on_error():
        app()
