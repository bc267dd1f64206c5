"""The work that no other program offers in this form, beside our own earlier release."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import uproot

import charmtag
from benchmarks.answers import agreement, answer_of, largest_pull
from benchmarks.calls import Summary, first_fit
from benchmarks.measuring import Finished, Row, command, events, fastest, ratio_row, run, within
from benchmarks.workload import (
    DATA_EVENTS,
    FLOATED,
    FLOATING,
    KKPIPI0,
    MC_EVENTS,
    OURS,
    RELEASE,
    Bench,
)

_LARGE_DATA, _PROFILE_MC, _BASKET = 500_000, 100_000, 100_000


def _same_fit(ours: Summary, theirs: Summary) -> str:
    """Each release integrates the fractions with random numbers of its own."""
    pull = largest_pull(*(answer_of(summary, "fractions") for summary in (ours, theirs)))
    same = agreement(answer_of(ours), answer_of(theirs))
    return same + within(pull, 3, ", fractions {}σ")


def _fit_row(
    work: str, call: str, ours: tuple[float, Summary], theirs: tuple[float, Summary]
) -> Row:
    return ratio_row(work, call, ours[0], RELEASE, theirs[0], _same_fit(ours[1], theirs[1]))


def _first_fit_row(bench: Bench, count: int, starts: int) -> Row:
    mc_count = bench.size(MC_EVENTS)
    files = KKPIPI0, bench.toy(KKPIPI0, count), bench.flat(KKPIPI0, mc_count)
    return _fit_row(
        f"first fit of a model, {events(count)} events, {events(mc_count)} MC",
        f"`fit(starts={starts})`",
        *(first_fit(bench, *files, python, starts=starts) for python in bench.both_releases),
    )


def fit_rows(bench: Bench) -> Iterator[Row]:
    yield _first_fit_row(bench, DATA_EVENTS, starts=0)
    yield _first_fit_row(bench, DATA_EVENTS, starts=50)
    toys = [bench.toy(KKPIPI0, DATA_EVENTS, seed) for seed in (1, 2, 3)]
    arguments = KKPIPI0, toys, bench.flat(KKPIPI0, bench.size(MC_EVENTS)), {"starts": 0}
    runs = [run("calls.fits", *arguments, python=python)[1:] for python in bench.both_releases]
    yield _fit_row(
        "a further fit with the same model and MC, and new data",
        "`fit(starts=0)`",
        *((min(time for time, _ in later), later[-1][1]) for later in runs),
    )


def large_fit_rows(bench: Bench) -> Iterator[Row]:
    yield _first_fit_row(bench, bench.size(_LARGE_DATA), starts=0)


def _generated(bench: Bench, name: str, count: int, *options: str) -> Path:
    path = bench.folder / f"{name}.root"
    command(OURS, "charmtag", "generate", KKPIPI0, "--events", count, "--output", path, *options)
    return path


def _shell_fit(bench: Bench, python: Path, data: Path, norm: Path) -> Finished:
    files = bench.unseen(KKPIPI0), "--data", data, "--norm", norm
    return command(python, "charmtag", "fit", *files, "--starts", 1, "--json")


def shell_rows(bench: Bench) -> Iterator[Row]:
    count = bench.size(MC_EVENTS)
    files = _generated(bench, "data", DATA_EVENTS), _generated(bench, "flat", count, "--flat")
    runs = [fastest(partial(_shell_fit, bench, python, *files)) for python in bench.both_releases]
    yield _fit_row(
        f"fit from the shell, ROOT files, {DATA_EVENTS} events, {events(count)} MC",
        "`charmtag fit --starts 1`",
        *((finished.seconds, json.loads(finished.output)) for finished in runs),
    )


def _write_flat(path: Path, count: int) -> None:
    """Write MC without compression, which would take longer than the fits."""
    model = charmtag.load_model(KKPIPI0)
    names = [f"p{n}_{part}" for n in (1, 2, 3, 4) for part in ("e", "px", "py", "pz")]
    with uproot.recreate(path, compression=None) as file:
        tree = file.mktree("events", dict.fromkeys(names, "f8"))
        for start in range(0, count, _BASKET):
            momenta = charmtag.generate(model, min(_BASKET, count - start), start, flat=True)
            tree.extend(dict(zip(names, momenta.reshape(-1, len(names)).T, strict=True)))


def memory_rows(bench: Bench) -> Iterator[Row]:
    count, norm = bench.size(10 * MC_EVENTS), bench.folder / "large.root"
    data = _generated(bench, "data", DATA_EVENTS)
    _write_flat(norm, count)
    ours, theirs = (_shell_fit(bench, python, data, norm) for python in bench.both_releases)
    norm.unlink()
    row = _fit_row(
        f"fit from the shell, uncompressed ROOT file of {events(count)} MC",
        "`charmtag fit --starts 1`",
        *((finished.seconds, json.loads(finished.output)) for finished in (ours, theirs)),
    )
    yield row
    yield row._replace(
        work="the peak memory of that command",
        ours=f"{ours.gigabytes:.2f} GB",
        peer=f"{RELEASE}: {theirs.gigabytes:.2f} GB",
        ratio=f"{theirs.gigabytes / ours.gigabytes:.2g}×",
    )


def _same_interval(ours: Summary, theirs: Summary) -> str:
    difference = max(abs(theirs[end] / ours[end] - 1) for end in ("lower", "upper"))
    return within(100 * difference, 2, "both ends within {}%")


def _same_scan(ours: Summary, theirs: Summary) -> str:
    """The grids may differ. Between their points, the signed √(2 ΔNLL) is nearly straight."""

    def sigmas(scan: Summary) -> Any:
        rises = np.clip(scan["delta_nll"], 0, None)
        return np.sqrt(2 * rises) * np.sign(np.arange(len(rises)) - rises.argmin())

    between = np.interp(theirs["values"], ours["values"], sigmas(ours), left=np.nan, right=np.nan)
    return within(np.nanmax(np.abs(between - sigmas(theirs))), 0.05, "profiles within {}σ")


def profile_rows(bench: Bench, method: str) -> Iterator[Row]:
    count = bench.size(_PROFILE_MC)
    files = bench.displaced(), bench.toy(KKPIPI0, DATA_EVENTS), bench.flat(KKPIPI0, count)
    (time, ours), (their_time, theirs) = (
        fastest(partial(run, "calls.profile", method, *files, FLOATING, python=python))
        for python in bench.both_releases
    )
    what, compared = {"interval": ("MINOS", _same_interval), "scan": ("scan", _same_scan)}[method]
    work = f"{what} of the {FLOATED} mass, with its width floating too, {events(count)} MC"
    yield ratio_row(
        work, f"`FitResult.{method}`", time, RELEASE, their_time, compared(ours, theirs)
    )


def start_up_rows(bench: Bench) -> Iterator[Row]:
    def intensity(python: Path) -> Finished:
        files = bench.unseen(KKPIPI0), KKPIPI0.with_suffix(".dat")
        return command(python, "charmtag", "intensity", *files)

    ours, theirs = (fastest(partial(intensity, python)) for python in bench.both_releases)
    ratios = np.array(ours.output.split(), float) / np.array(theirs.output.split(), float)
    same = within(np.abs(ratios - 1).max(), 1e-6, "intensities within {}")
    work = "a first answer from a changed model"
    yield ratio_row(work, "`charmtag intensity`", ours.seconds, RELEASE, theirs.seconds, same)
    ours, theirs = (
        fastest(partial(command, python, "charmtag", "--help")) for python in bench.both_releases
    )
    yield ratio_row("the help", "`charmtag --help`", ours.seconds, RELEASE, theirs.seconds, "")
