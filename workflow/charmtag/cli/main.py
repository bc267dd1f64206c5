"""The command line. Each command imports its libraries when it runs, so --help is quick."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from charmtag.cli import inspect, yields
from charmtag.core.errors import FitError, exit_on_error
from charmtag.core.memory import keep_freed_memory
from charmtag.core.progress import on_a_terminal
from charmtag.core.threads import THREADS
from charmtag.core.version import VERSION
from charmtag.location import SHIPPED, SNAKEFILE

app = typer.Typer(
    help="Start and check an analysis for snakemake, fit a peak, or work with an amplitude model.",
    epilog="Example: charmtag init my_decay",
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
ConfigFiles = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="As for snakemake; may be repeated.")
]
Directory = Annotated[Path | None, typer.Option(metavar="DIR", help="As for snakemake.")]
NewFolder = Annotated[
    Path, typer.Argument(metavar="DIR", help="It may exist; no file in it is overwritten.")
]
EventCount = Annotated[int, typer.Option(min=1, help="Number of events.")]


@app.command(epilog="Example: charmtag intensity model.yaml events.dat")
def intensity(
    model: ModelFile,
    events: Annotated[Path, typer.Argument(metavar="EVENTS", help="A .npy, .dat or ROOT file.")],
    layout: LayoutFile = None,
    as_json: AsJson = False,
) -> None:
    """Print the squared total amplitude of each event."""
    from charmtag.api import amplitudes
    from charmtag.cli import output

    loaded = amplitudes.load_model(model)
    output.show_numbers(
        amplitudes.intensity(loaded, amplitudes.read_events(loaded, events, layout)), as_json
    )


@app.command(epilog="Example: charmtag fractions model.yaml")
def fractions(
    model: ModelFile,
    events: Annotated[int, typer.Option(min=1000, help="Events of the integration.")] = 4_000_000,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Print the share of the rate that each amplitude, group and part carries."""
    from charmtag.api import amplitudes
    from charmtag.cli import output

    output.show(amplitudes.fractions(amplitudes.load_model(model), events, seed), as_json)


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
    from charmtag.api import amplitudes
    from charmtag.cli import output
    from charmtag.formats.events.files import check_suffix, write_events

    check_suffix(destination)
    write_events(destination, amplitudes.generate(amplitudes.load_model(model), events, seed, flat))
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
    sweights: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The data's, from charmtag yields.")
    ] = None,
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
    from charmtag.api import amplitudes
    from charmtag.cli import output
    from charmtag.formats.columns import with_sweights

    loaded = amplitudes.load_model(model)
    events = [amplitudes.read_events(loaded, path, layout) for path in (data, norm)]
    if sweights is not None:
        events[0] = with_sweights(events[0], sweights)
    control = None if background is None else amplitudes.read_events(loaded, background, layout)
    try:
        result = amplitudes.fit(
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
        kind, parameter = name.split(".", 1)
        result.summary[kind][parameter] |= interval
    if save is not None:
        amplitudes.save_model(result.model, save)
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
    from charmtag.api import amplitudes
    from charmtag.cli import output
    from charmtag.toys.ideal import IdealToys

    study = IdealToys(amplitudes.load_model(model), events, seed)
    result = study.summarise(study.pulls(count))
    output.show(result, as_json)
    if result["failed"] == count:
        raise FitError("every toy fit failed; look for amplitudes that are the same function")


@app.command(epilog="Example: charmtag variations my_analysis --configfile config/paper.yaml")
def variations(
    analyses: Annotated[list[str] | None, typer.Argument(help="Default: all of them.")] = None,
    configfile: ConfigFiles = None,
    directory: Directory = None,
    as_json: AsJson = False,
) -> None:
    """List the variations, the stages that each repeats, and whether it is up to date."""
    from charmtag.cli import output
    from charmtag.cli.variations import listed
    from charmtag.cli.working_folder import working_in

    with working_in(directory, configfile or []) as call:
        output.show_variations(listed(analyses or [], call), as_json)


@app.command(epilog="Example: charmtag init my_decay --name my_decay")
def init(
    folder: NewFolder,
    example: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Default: the smallest. An unknown name lists them all."),
    ] = None,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="The analysis's name. Default: the example's."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write a new analysis, in which snakemake runs on toy data."""
    from charmtag.cli import output
    from charmtag.cli.init import new_analysis

    output.show_new_folder(new_analysis(folder, example, name), as_json)


@app.command(epilog="Example: charmtag check --configfile mine.yaml")
def check(
    configfile: ConfigFiles = None, directory: Directory = None, as_json: AsJson = False
) -> None:
    """Check the config, every variation and every input, without running a job."""
    from charmtag.cli import output
    from charmtag.cli.check import checked
    from charmtag.cli.working_folder import working_in

    with working_in(directory, configfile or []) as call:
        output.show_check(checked(call), as_json)


@app.command(epilog="Example: charmtag verify results/my_decay")
def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Some results.")] = Path("results"),
    as_json: AsJson = False,
) -> None:
    """Compare the workflow's files with their checksums."""
    from charmtag.cli import output
    from charmtag.formats.checksums import verify_all

    output.show({"intact_files": verify_all(folder)}, as_json)


@app.command(epilog="Example: charmtag practice ntuples")
def practice(folder: NewFolder, as_json: AsJson = False) -> None:
    """Simulate the tutorial's toy ntuples, which look like those of a BOSS job."""
    from charmtag.cli import output
    from charmtag.cli.practice import write_practice_files

    output.show(write_practice_files(folder), as_json)


@app.command(epilog="Example: charmtag schema schemas")
def schema(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Its old schemas are replaced.")],
    as_json: AsJson = False,
) -> None:
    """Write JSON Schemas, with which an editor checks the YAML files."""
    from charmtag.cli import output
    from charmtag.config.schema import schemas
    from charmtag.formats.results import write_text

    written = {}
    for kind, text in schemas().items():
        written[kind] = folder / f"{kind}.json"
        write_text(written[kind], text)
    output.show({kind: str(path) for kind, path in written.items()}, as_json)


class Part(StrEnum):
    snakefile = "snakefile"
    manual = "manual"


@app.command(epilog='Example: snakemake --snakefile "$(charmtag where snakefile)" --cores 8')
def where(part: Part) -> None:
    """Print the path of the workflow's Snakefile, or of the manual."""
    print(SNAKEFILE if part is Part.snakefile else SHIPPED / "docs")


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"charmtag {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version."),
    ] = False,
    threads: Annotated[
        int, typer.Option(min=1, envvar=THREADS, help="Threads for integrals, fits and densities.")
    ] = 1,
) -> None:
    os.environ[THREADS] = str(threads)
    # The matrices are too small for the threads of BLAS, which would only hinder ours.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[name] = "1"


app.command(epilog=yields.EXAMPLE)(yields.yields)
app.command(epilog=inspect.EXAMPLE)(inspect.inspect)


def main() -> None:
    keep_freed_memory()
    with exit_on_error(), on_a_terminal():
        app()
