"""The command line. Each command imports its libraries when it runs, so --help is quick."""

from pathlib import Path
from typing import Annotated

import typer

from charmtag.errors import FitError, exit_on_error
from charmtag.memory import keep_freed_memory

app = typer.Typer(
    help="Amplitude models from the command line. The analysis workflow runs with snakemake.",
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
    from charmtag.cli import commands, output

    output.show_numbers(commands.intensities(model, events, layout), as_json)


@app.command(epilog="Example: charmtag fractions model.yaml")
def fractions(
    model: ModelFile,
    events: Annotated[int, typer.Option(min=1000, help="Events of the integration.")] = 4_000_000,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Print the share of the rate that each amplitude, group and part carries."""
    from charmtag.cli import commands, output

    output.show(commands.fractions(model, events, seed), as_json)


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
    from charmtag.cli import commands, output

    output.show(commands.generate(model, events, seed, destination, flat), as_json)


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
    layout: LayoutFile = None,
    starts: Annotated[int, typer.Option(min=0, help="Random starts, besides the model's.")] = 50,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Fit the couplings. A fit that is not valid exits with status 1."""
    from charmtag.cli import commands, output

    result = commands.fit(model, data, norm, floating or [], layout, starts, seed)
    output.show(result, as_json)
    if not result["valid"]:
        raise FitError(f"the fit is not valid: {result['problem']}")


@app.command(epilog="Example: charmtag toys model.yaml --events 3000 --toys 100 --seed 1")
def toys(
    model: ModelFile,
    events: EventCount,
    count: Annotated[int, typer.Option("--toys", min=2, help="Number of toys.")],
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Generate toys without a detector, fit each from the truth, and print the pulls."""
    from charmtag.cli import commands, output

    result = commands.toys(model, events, count, seed)
    output.show(result, as_json)
    if result["failed"] == count:
        raise FitError("every toy fit failed; look for amplitudes that are the same function")


def main() -> None:
    keep_freed_memory()
    with exit_on_error():
        app()
