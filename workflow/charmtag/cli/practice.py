"""Toy ntuples laid out like a BOSS job's, on which to follow the tutorial."""

from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from charmtag.cli.new_files import Writer, write_new
from charmtag.core.arrays import Table, concatenate
from charmtag.core.progress import tracked
from charmtag.formats import candidates
from charmtag.formats.candidates import DATA, INCLUSIVE_MC, SAMPLES, SIGNAL_MC
from charmtag.formats.trees import write_root
from charmtag.pipeline.loading import project_from
from charmtag.pipeline.signals import Pipeline
from charmtag.reconstruction.detected import Detected
from charmtag.reconstruction.tables import BlockReconstruction
from charmtag.settings.documents import INCLUDE
from charmtag.simulation.events import simulate_block
from charmtag.simulation.generator.decay_table import TableEntry
from charmtag.simulation.generator.event_generator import EventGenerator
from charmtag.simulation.generator.evtgen import read_decay_table
from charmtag.simulation.generator.sources import ForcedDecays
from charmtag.simulation.plan import Block

_TREES = {
    candidates.SINGLE_TAGS: "STag",
    candidates.DOUBLE_TAGS: "DTag",
    candidates.GENERATED: "Gen",
}
_BRANCHES = {
    "run": "run",
    "evt": "event",
    "ecms": "energy",
    "mode": "mode",
    "iTag": "tag_candidate",
    "mBC": "tag_mbc",
    "deltaE": "tag_delta_e",
    "match": "tag_matched",
    "trueMode": "tag_generated",
    "sigMBC": "sig_mbc",
    "sigDeltaE": "sig_delta_e",
    "sigMatch": "sig_matched",
    "nGen": "count",
}
_NOTE = """These are TOY ntuples of charmtag, not BESIII data. docs/tutorial.md analyses them.
The data were generated with B({signal}) = {branching_fraction}.
The inclusive MC has {inclusive_mc_size} times their luminosity, and no weights.
"""


def _as_branches(table: Table, daughters: int, is_mc: bool) -> Table:
    branches = {branch: table[column] for branch, column in _BRANCHES.items() if column in table}
    if "run" in branches:
        branches["run"] = -branches["run"] if is_mc else branches["run"]
        branches["charm"] = -table["charge"]  # of the tag
    if "sig1_e" in table:
        vectors = candidates.daughter_vectors("sig", daughters)
        rows = [[table[f"{name}_{axis}"] for axis in ("px", "py", "pz", "e")] for name in vectors]
        branches["p4"] = np.array(rows).transpose(2, 0, 1)
    return {
        name: values.astype(float if values.dtype.kind == "f" else np.int32)
        for name, values in branches.items()
    }


class _Toy:
    def __init__(self) -> None:
        project = project_from({INCLUDE: "resources/practice.yaml"}, "practice", [])
        (self.signal,) = Pipeline(project).signals.values()
        self.analysis, self.dataset = self.signal.analysis, self.signal.dataset
        self.channels = self.analysis.channels()

    @cached_property
    def particles(self) -> dict[str, TableEntry]:
        return read_decay_table(self.dataset.decay_table, self.dataset.named_particles)

    def files(self) -> Iterator[tuple[Path, Writer]]:
        for sample in SAMPLES:
            for number, blocks in enumerate(self.signal.toy_jobs(sample)):
                yield Path(f"toy_{sample}_{number}.root"), partial(self._write, sample, blocks)

    def _write(self, sample: str, blocks: list[Block], path: Path) -> None:
        is_mc, forced, cards = sample != DATA, None, self.dataset.detectors
        if sample == SIGNAL_MC and (signal_mc := self.analysis.signal_mc):
            forced = ForcedDecays(signal_mc, self.channels.signal, [*self.channels.tags.values()])
        generator, pieces = EventGenerator(self.dataset, self.particles, forced), []
        for block in tracked(f"Simulating {path.name}", blocks):
            card = cards.mc if is_mc else cards.data
            raw = simulate_block(generator, card, block, self.signal.seed, sample)
            detected = Detected(raw, self.dataset.beam.crossing_angle, is_mc)
            reconstruction = BlockReconstruction(detected, sample, 1.0, 0)
            pieces.append(reconstruction.tables(self.channels, self.analysis.energies))
        with write_root(path, "portable") as writer:
            for name in pieces[0]:
                table = concatenate([piece[name] for piece in pieces])
                daughters = len(self.channels.signal.daughters)
                writer.extend(_TREES[name], _as_branches(table, daughters, is_mc))


def write_practice_files(folder: Path) -> dict[str, object]:
    """Simulate the tutorial's ntuples into `folder`, and return their true parameters."""
    toy = _Toy()
    truth = toy.signal.truth
    assert truth is not None
    about = {
        "signal": toy.analysis.signal,
        "branching_fraction": truth.branching_fraction,
        f"{INCLUSIVE_MC}_size": toy.dataset.inclusive_mc_size,
    }
    note = partial(Path.write_text, data=_NOTE.format(**about), encoding="utf-8")
    write_new(folder, {Path("README.txt"): note, **dict(toy.files())})
    return {"data": "toy", "folder": str(folder), **about}
