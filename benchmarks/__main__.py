"""Print the table of docs/benchmarks.md. It stops if a peer's answer differs from ours."""

import argparse
import os
import platform
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path

from benchmarks.measuring import Row, run


def _works(events: int, root: Path, tfpwa: Path) -> dict[str, Callable[[], Iterator[Row]]]:
    # NumPy must first know the number of threads.
    from benchmarks import alone, amplitudes, importing, spectra, splines

    return {
        "toys": lambda: amplitudes.toy_rows(events),
        "overlaps": lambda: amplitudes.overlap_rows(events),
        "floating": lambda: amplitudes.floating_rows(events),
        "splines": splines.spline_rows,
        "density": lambda: spectra.density_rows(root),
        "phase_space": lambda: spectra.phase_space_rows(events, root),
        "unbinned": lambda: spectra.unbinned_rows(events, root),
        "crystal_ball": lambda: spectra.crystal_ball_rows(events, root),
        "binned": lambda: spectra.binned_rows(root),
        "simulation": alone.simulation_rows,
        "baskets": importing.basket_rows,
        "threads": lambda: alone.thread_rows(events),
        "start_up": alone.start_up_rows,
        "tfpwa": lambda: amplitudes.tfpwa_rows(events, tfpwa),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("works", nargs="*", help="all but tfpwa, if left out")
    parser.add_argument("--peers", type=Path, required=True, help="the folder of `make bench`")
    parser.add_argument("--events", type=int, default=1_000_000, help="at most a million")
    arguments = parser.parse_args()
    for name in ("CHARMTAG", "OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "RAYON_NUM"):
        os.environ[f"{name}_THREADS"] = "1"
    root, tfpwa = (arguments.peers / name / "bin/python" for name in ("root", "tfpwa"))
    works = _works(arguments.events, root, tfpwa)
    if unknown := set(arguments.works) - works.keys():
        parser.error(f"no work is called {', '.join(unknown)}; choose from {', '.join(works)}")
    cpu = Path("/proc/cpuinfo").read_text().partition("model name")[2].split("\n")[0].strip("\t: ")
    versions = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "laddu"))
    print(f"{cpu}, {os.cpu_count()} cores; Python {platform.python_version()}, {versions}", end="")
    print(f", ROOT {run('peers.with_root.version', python=root)}\n")
    print("| work | charmtag | peer | result | target | the two answers |\n" + "|---" * 6 + "|")
    for name in arguments.works or [name for name in works if name != "tfpwa"]:
        for row in works[name]():
            target = row.target + {True: ", met", False: ", **missed**", None: ""}[row.is_met]
            print("|", " | ".join([*row[:4], target, row.agreement]), "|", flush=True)


main()
