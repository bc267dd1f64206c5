"""Toys and a floating lineshape beside laddu."""

import json
from collections.abc import Iterator
from functools import partial

import numpy as np

import charmtag
from benchmarks.answers import agreement, answer_of
from benchmarks.calls import first_fit
from benchmarks.measuring import Finished, Row, command, events, fastest, ratio_row, run, within
from benchmarks.workload import DATA_EVENTS, FLOATED, FLOATING, KKPIPI0, OURS, Bench

_MC_EVENTS = 100_000  # laddu's floating fit sums over them at every step; its toys do not
_FEW_TOYS, _MORE_TOYS, _LADDU_TOYS = 2, 500, 10


def toy_rows(bench: Bench) -> Iterator[Row]:
    more = bench.size(_MORE_TOYS, least=40)

    def study(toys: int) -> Finished:
        options = "--events", DATA_EVENTS, "--toys", toys, "--json"
        return command(OURS, "charmtag", "toys", bench.unseen(KKPIPI0), *options)

    few, many = (fastest(partial(study, _FEW_TOYS + extra)) for extra in (0, more))
    printed = json.loads(many.output)
    if printed["failed"] > 0.01 * more:
        raise SystemExit(f"{printed['failed']} of our toy fits failed")
    # The command keeps no events. So laddu's answers are compared with those of charmtag.fit.
    toys = [bench.toy(KKPIPI0, DATA_EVENTS, seed) for seed in range(1, _LADDU_TOYS + 2)]
    norm, model = bench.flat(KKPIPI0, bench.size(_MC_EVENTS)), charmtag.load_model(KKPIPI0)
    their_time, theirs = run("peers.with_laddu.toys", toys, norm)
    ours = answer_of(charmtag.fit(model, np.load(toys[-1]), np.load(norm), starts=0).summary)
    width = np.median([pull["width"] for pull in printed["pulls"].values()])
    same = agreement(ours, theirs) + within(100 * (width - 1), 20, "; pull widths within {}% of 1")
    work = f"one more toy of {DATA_EVENTS} events; only ours includes its generation"
    time = (many.seconds - few.seconds) / more
    yield ratio_row(work, "`charmtag toys`", time, "laddu", their_time, same)


def floating_rows(bench: Bench) -> Iterator[Row]:
    count = bench.size(_MC_EVENTS)
    samples = bench.toy(KKPIPI0, DATA_EVENTS), bench.flat(KKPIPI0, count)
    time, ours = first_fit(bench, bench.displaced(), *samples, floating=FLOATING, starts=0)
    their_time, theirs = run("peers.with_laddu.floating", *samples)
    work = f"fit with the {FLOATED} mass and width floating, {events(count)} MC"
    same = agreement(answer_of(ours), theirs)
    yield ratio_row(work, "`fit(floating=…, starts=0)`", time, "laddu", their_time, same)
