"""Print the table of docs/benchmarks.md. It stops if a peer's answer differs from ours."""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from benchmarks.measuring import Row

_ONLY_WHEN_NAMED = ("default_run", "dry_run")


def _works() -> dict[str, Callable[[Any], Iterator[Row]]]:
    from benchmarks import alone, amplitudes, baryons, release, spectra, waves, workflows

    tfpwa = baryons.tfpwa_rows
    return {
        "fit": release.fit_rows,
        "large_fit": release.large_fit_rows,
        "shell": release.shell_rows,
        "memory": release.memory_rows,
        "interval": partial(release.profile_rows, method="interval"),
        "scan": partial(release.profile_rows, method="scan"),
        "toys": amplitudes.toy_rows,
        "floating": amplitudes.floating_rows,
        "lc_pkpi": partial(tfpwa, name="lc_pkpi", decay="Λc → pKπ"),
        "five_bodies": partial(tfpwa, name="five_bodies", decay="Ξc → pK3π"),
        "spline": waves.spline_rows,
        "k_matrix": waves.k_matrix_rows,
        "unbinned": spectra.unbinned_rows,
        "crystal_ball": spectra.crystal_ball_rows,
        "binned": spectra.binned_rows,
        "density": spectra.density_rows,
        "phase_space": spectra.phase_space_rows,
        "simulation": alone.simulation_rows,
        "threads": alone.thread_rows,
        "start_up": release.start_up_rows,
        "default_run": workflows.default_run_rows,
        "dry_run": workflows.dry_run_rows,
    }


def _machine(root: Path) -> str:
    cpu = Path("/proc/cpuinfo").read_text().partition("model name")[2].split("\n")[0].strip("\t: ")
    versions = [f"{name} {version(name)}" for name in ("numpy", "numba")]
    if root.exists():
        found = subprocess.check_output([root.with_name("root-config"), "--version"], text=True)
        versions.append(f"ROOT {found.strip()}")
    python = platform.python_version()
    return f"{cpu}, {os.cpu_count()} cores; Python {python}, {', '.join(versions)}"


def main() -> None:
    for name in ("CHARMTAG", "OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "RAYON_NUM"):
        os.environ[f"{name}_THREADS"] = "1"
    # NumPy must first know the number of threads.
    from benchmarks.workload import Bench

    works = _works()
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "works", nargs="*", help=f"of {', '.join(works)}; default: all but the last two"
    )
    parser.add_argument("--peers", type=Path, required=True, help="the folder of `make bench`")
    parser.add_argument("--scale", type=float, default=1.0, help="a factor for the large samples")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the models and the events")
    arguments = parser.parse_args()
    if unknown := set(arguments.works) - works.keys():
        parser.error(f"no work is called {', '.join(unknown)}; choose from {', '.join(works)}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(arguments.keep or scratch).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        os.environ["PYTHONPATH"] = os.pathsep.join(
            filter(None, [os.environ.get("PYTHONPATH"), str(arguments.peers.absolute() / "laddu")])
        )
        bench = Bench(arguments.peers.absolute(), folder, arguments.scale)
        print(_machine(bench.python("root")), end="\n\n")
        print("| work | command or call | charmtag | peer | ratio | the two answers |")
        print("|---" * len(Row._fields) + "|")
        for name in arguments.works or [name for name in works if name not in _ONLY_WHEN_NAMED]:
            before = sum(os.times()[:4])
            for row in works[name](bench):
                print("|", " | ".join(row), "|", flush=True)
            print(f"{name} took {sum(os.times()[:4]) - before:.0f} CPU seconds", file=sys.stderr)


main()
