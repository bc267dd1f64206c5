"""Running the selections over a sample's candidate files."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from charmtag.core.arrays import Table, concatenate
from charmtag.core.errors import InputError
from charmtag.core.seeds import normal_by_key, stream
from charmtag.formats.candidates import GENERATED, GENERATED_COLUMNS
from charmtag.formats.trees import open_root
from charmtag.selection.batches import Preparation, whole_events
from charmtag.selection.cuts import Selector, snapped_energies
from charmtag.selection.duplicates import repeated_file
from charmtag.selection.sample import SampleSelection
from charmtag.selection.settings import Reading, Selection


def select_files(
    paths: Sequence[Path], reading: Reading, selector: Selector, selections: Mapping[str, Selection]
) -> tuple[dict[str, Table], SampleSelection]:
    """Apply all selections to a sample's candidate files.

    Return the selected tables, with the table of generated counts if there is one, and the
    SampleSelection, which holds the cut flows.
    """
    selection = SampleSelection(selector, selections, reading.kept)
    counts = reading.generated_counts
    generated = [_counts_as_table(counts, selector.mode_ids)] if counts else []
    for number, path in enumerate(paths):
        with open_root(path) as file:
            trees = {name: file.tree(name) for name in reading.read}
            smearings = {name: _smearing(reading, number) for name in trees}
            for batch in whole_events(trees, reading.read, smearings):
                selection.add(batch)
            if reading.has_generated:
                tree = file.tree(GENERATED)
                generated.append(tree.read([*GENERATED_COLUMNS, *{"charge"} & {*tree.branches}]))
    tables = selection.tables(reading.sample)
    for table in tables.values() if reading.ntuples else ():
        if pair := repeated_file(table):
            copy, first = (reading.ntuples[number] for number in pair)
            fault = "holds a job's events twice" if copy == first else f"repeats events of {first}"
            raise InputError(f"ntuples.{reading.sample}.files: {copy} {fault}; keep them once")
    if generated:
        if not all("charge" in part for part in generated):  # some may be from an earlier release
            generated = [{key: part[key] for key in GENERATED_COLUMNS} for part in generated]
        table = concatenate(generated)
        table["count"] = table["count"] * (1 + np.isin(table["mode"], reading.counted_by_event))
        tables[GENERATED] = table | {"energy": snapped_energies(table["energy"], selector.energies)}
    return tables, selection


def _smearing(reading: Reading, file: int) -> Preparation:
    """Return a function that smears the columns of one file.

    All candidates of an event get the same random number, because they share their tracks.
    """

    def smeared(table: Table) -> Table:
        for name in reading.smearing.keys() & table.keys():
            smearing, rng = reading.smearing[name], stream(reading.seed, "smearing", name, file)
            normal = normal_by_key([table["run"], table["event"]], rng)
            table[name] = table[name] + smearing.shift + smearing.width * normal
        return table

    return smeared


def _counts_as_table(
    counts: Mapping[float, Mapping[str, float]], mode_ids: Mapping[str, int]
) -> Table:
    rows = [
        (energy, mode_id, by_mode.get(mode, 0))
        for energy, by_mode in counts.items()
        for mode, mode_id in mode_ids.items()
    ]
    return dict(zip(GENERATED_COLUMNS, np.array(rows).T, strict=True))
