"""The command line. Each command imports its libraries when it runs, so --help is quick."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from charmtag.cli import amplitude_fits, inspect, yields
from charmtag.cli.amplitude_fits import AsJson, EventCount, Seed
from charmtag.core.errors import exit_on_error
from charmtag.core.memory import collect_garbage_rarely, keep_freed_memory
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
ConfigFiles = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="As for snakemake; may be repeated.")
]
Directory = Annotated[Path | None, typer.Option(metavar="DIR", help="As for snakemake.")]
NewFolder = Annotated[
    Path, typer.Argument(metavar="DIR", help="It may exist; no file in it is overwritten.")
]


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
    """Write unweighted toy decays, with the parent at rest. Under CP violation, both charges."""
    import numpy as np

    from charmtag.api import amplitudes
    from charmtag.cli import output
    from charmtag.formats.events.files import check_suffix, write_events

    check_suffix(destination)
    loaded = amplitudes.load_model(model)
    charges = np.sort(np.resize(loaded.charges, events))[::-1]
    drawn = [
        amplitudes.generate(loaded, int((charges == q).sum()), seed, flat, q)
        for q in loaded.charges
    ]
    has_charges = len(drawn) > 1 and (not flat or destination.suffix.lower() == ".root")
    write_events(destination, np.concatenate(drawn), charges if has_charges else None)
    output.show({"data": "toy", "events": events, "output": str(destination)}, as_json)


app.command(epilog=amplitude_fits.FIT_EXAMPLE)(amplitude_fits.fit)
app.command(epilog=amplitude_fits.TOYS_EXAMPLE)(amplitude_fits.toys)


@app.command(
    epilog="Example: charmtag convert config.yml model.yaml --parameters final_params.json"
)
def convert(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="SOURCE",
            help="AmpGen's .opt, amplitude-serialization's .json, TF-PWA's config, or ours.",
        ),
    ],
    target: Annotated[
        Path,
        typer.Argument(metavar="TARGET", help="A model file (.yaml), .json, or EvtGen's .cpp."),
    ],
    parameters: Annotated[
        Path | None, typer.Option(metavar="FILE", help="TF-PWA's fitted values.")
    ] = None,
    distribution: Annotated[
        str | None, typer.Option(metavar="NAME", help="One of several in a .json.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Bring in another fitter's model, or write one for another program."""
    from charmtag.api import conversion
    from charmtag.cli import output

    done = conversion.convert(source, target, parameters=parameters, distribution=distribution)
    if as_json:
        output.show(done, as_json)
        return
    if done["check_values"]:
        print(f"verified {done['check_values']} check values")
    print(*(f"wrote {path}" for path in done["files"]), sep="\n")


@app.command(epilog="Example: charmtag chains model.yaml candidates.yaml")
def chains(
    model: ModelFile,
    candidates: Annotated[
        Path, typer.Argument(metavar="CANDIDATES", help="A file with every_chain_of (YAML).")
    ],
    as_json: AsJson = False,
) -> None:
    """List every chain that some resonances allow, and that the model lacks."""
    from charmtag.api import amplitudes
    from charmtag.cli import output

    output.show_lines(
        "chains", amplitudes.list_chains(amplitudes.load_model(model), candidates), as_json
    )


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
    collect_garbage_rarely()
    with exit_on_error(), on_a_terminal():
        app()
