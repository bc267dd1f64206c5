"""Helicity amplitudes beside TF-PWA, from its configurations in models/."""

import json
from collections.abc import Iterator
from pathlib import Path

import yaml

import charmtag
from benchmarks.answers import Answer, agreement, answer_of
from benchmarks.calls import first_fit
from benchmarks.measuring import Row, events, ratio_row, run
from benchmarks.workload import Bench

_MODELS = Path(__file__).with_name("models")
_DATA_EVENTS, _MC_EVENTS = 10_000, 300_000


def _converted(bench: Bench, config: Path, parameters: dict[str, float], name: str) -> Path:
    stated, model = bench.folder / "parameters.json", bench.folder / f"{name}.yaml"
    stated.write_text(json.dumps(parameters))
    charmtag.convert(config, model, parameters=stated)
    return model


def _with_our_names(bench: Bench, config: Path, answer: Answer) -> Answer:
    """Convert TF-PWA's values, and then the values plus their errors."""

    def couplings(sigmas: int) -> dict[str, float]:
        moved = {name: value + sigmas * error for name, (value, error) in answer.items()}
        keys = yaml.safe_load(_converted(bench, config, moved, "fitted").read_text())
        return {
            f"{part}s.{name}": coupling[part]
            for name, coupling in (keys["amplitudes"] | keys["couplings"]).items()
            for part in ("magnitude", "phase")
            if name != keys["reference"]
        }

    values, raised = couplings(0), couplings(1)
    return {name: (value, abs(raised[name] - value)) for name, value in values.items()}


def tfpwa_rows(bench: Bench, name: str, decay: str) -> Iterator[Row]:
    config, count = _MODELS / f"{name}.yml", bench.size(_MC_EVENTS)
    truth = json.loads(config.with_suffix(".json").read_text())
    model = _converted(bench, config, truth, name)
    samples = bench.toy(model, _DATA_EVENTS), bench.flat(model, count)
    time, ours = first_fit(bench, model, *samples, starts=0)
    python = bench.python("tfpwa")
    their_time, theirs = run("peers.with_tfpwa.fit", config, truth, *samples, python=python)
    yield ratio_row(
        f"set-up and fit of {decay}, {len(truth)} parameters, {events(_DATA_EVENTS)} events, "
        f"{events(count)} MC",
        "`fit(starts=0)`",
        time,
        "TF-PWA",
        their_time,
        agreement(answer_of(ours), _with_our_names(bench, config, theirs)),
    )
