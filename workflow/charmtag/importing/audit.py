"""Checking imported rows for a wrong unit or order, and counting those that are unusable."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from charmtag.amplitude.samples.screening import Screening
from charmtag.amplitude.samples.unit_checks import vector_layout_mistake
from charmtag.core.arrays import Array, Table
from charmtag.core.errors import InputError
from charmtag.formats.events.decoding import COUNTERS, Decoded, check_dalitz
from charmtag.formats.tables import Rows, place_of
from charmtag.importing.sentinels import USUAL, sentinels_in
from charmtag.importing.settings import Source
from charmtag.physics.particles import Species

_SAMPLE = 2000  # rows kept of each column and four-vector
# From this many rows on, at least one must be a valid decay, however loose the candidates.
_ENOUGH = 20
_ENERGIES_IN_MEV = (1000, 20_000)
INTEGER_COLUMNS = ("file", "run", "event", "mode", "charge")
_MASS_COLUMNS = ("_mass", "_mbc", "_mrec")


def place_in_sample(rows: Rows, key: str, table: str) -> str:
    """Name a tree and its layout in messages. `key` is the sample's in the config, or empty."""
    return f"{place_of(rows)}: {'.'.join(filter(None, [key, table]))}"


def check_values(table: Table, place: str) -> None:
    """Raise InputError if a row has no valid event number, energy, charge, weight or density."""
    faults = {
        f"{key} is not finite": ~np.isfinite(table[key])
        for key in (*INTEGER_COLUMNS, "energy", "weight", "count")
        if key in table
    }
    faults["charge is 0, not positive or negative"] = table["charge"] == 0
    faults["generator_density is not positive"] = ~(table["generator_density"] > 0)
    for fault, rows in faults.items():
        if rows.any():
            raise InputError(
                f"{place}: {fault} in {np.count_nonzero(rows)} rows; "
                "mend its mapping, or drop them with cut"
            )


class Audit:
    """Checks the rows of one layout in all files together, as one file may be too small."""

    def __init__(self, source: Source, parent: Species, daughters: Sequence[Species]) -> None:
        self._true = source.true_names(len(daughters))
        self._screenings = {
            key: Screening(parent, daughters, "")
            for key, is_mapped in (("daughters", source.daughter_count), ("true", self._true))
            if is_mapped
        }
        self._knows_sentinels = bool(source.missing)
        self._place, self._files = "", 0
        self.entries = self.read = self.kept = self._outside = 0
        self._sample: dict[str, Array] = {}
        self._not_finite: Counter[str] = Counter()

    def start_file(self, place: str, entries: int) -> None:
        self.entries += entries
        self._place, self._files = self._place or place, self._files + 1

    @property
    def is_of_one_file(self) -> bool:
        return self._files == 1

    @property
    def place(self) -> str:
        return self._place + (f", with {self._files - 1} more files" if self._files > 1 else "")

    def add(self, chunk: Decoded) -> None:
        is_sampled = self.kept < _SAMPLE
        self.read, self.kept = self.read + chunk.read, self.kept + len(chunk.momenta)
        self._outside += chunk.outside
        for key, screening in self._screenings.items():
            is_true = key == "true"
            true = [chunk.vectors[name] for name in self._true]
            screening.add(np.stack(true, axis=1) if is_true else chunk.momenta)
        mapped = {f"columns.{name}": values for name, values in chunk.columns.items()}
        mapped |= {f"vectors.{name}": p4 for name, p4 in chunk.vectors.items()}
        for key, values in mapped.items():
            self._not_finite[key] += int(
                np.isnan(values if values.ndim == 1 else values[:, 0]).sum()
            )
            if is_sampled:
                earlier = self._sample.get(key, values[:0])
                self._sample[key] = np.concatenate([earlier, values[:_SAMPLE]])
        if is_sampled and self.kept >= _SAMPLE:  # a mistake need not wait for the last row
            self._check(is_final=False)

    def _check(self, is_final: bool) -> None:
        for key, screening in self._screenings.items():
            screening.source = f"{self.place}: {'vectors.true' if key == 'true' else key}"
            screening.check(least_share=0 if is_final and screening.total >= _ENOUGH else -1)
        energy = float(np.median(self._sample["columns.energy"]))
        if _ENERGIES_IN_MEV[0] < energy < _ENERGIES_IN_MEV[1]:
            raise self._in_mev("columns.energy", energy)
        for key, values in self._sample.items():
            if values.ndim > 1 and (cause := vector_layout_mistake(values, energy)):
                raise InputError(f"{self.place}: {key}: {cause}")
            if key.endswith(_MASS_COLUMNS):
                masses = values[np.isfinite(values) & ~np.isin(values, USUAL)]
                if len(masses) and (mass := float(np.median(masses))) > 20 * energy:
                    raise self._in_mev(key, mass)

    def _in_mev(self, key: str, value: float) -> InputError:
        return InputError(
            f"{self.place}: {key}: the unit is wrong: {value:.4g} is in MeV, and unit applies only "
            "to four-vectors; divide it by 1000"
        )

    def finish(self) -> list[str]:
        """Raise InputError for a mistake in the layout, or return warnings."""
        if not self.kept:
            return [f"{self.place}: none of {self.read} rows passes the cut"] if self.read else []
        notes = check_dalitz(self._outside, self.kept, self.place)
        self._check(is_final=True)
        for key, screening in self._screenings.items():
            fate = "" if key == "true" else "; an amplitude fit leaves them out"
            notes += [note + fate for note in screening.notes()]
        if counts := [f"{key} in {count}" for key, count in self._not_finite.items() if count]:
            notes.append(f"{self.place}: of {self.kept} rows, NaN is {', '.join(counts)}")
        return notes + ([] if self._knows_sentinels else self._sentinel_notes())

    def _sentinel_notes(self) -> list[str]:
        by_column = {
            key: sentinels
            for key, values in self._sample.items()
            if key.removeprefix("columns.") not in COUNTERS and (sentinels := sentinels_in(values))
        }
        numbers = sorted(set().union(*by_column.values()))
        note = (
            f"{self.place}: {', '.join(by_column)}: cuts take {numbers} for measured values; "
            "if they are none, list them under missing"
        )
        return [note] if by_column else []
